//! A recursive search is judged as a read of each file that it would really print from.

mod reach;
mod sieve;

use super::content::FileText;
use super::decide::Judge;
use super::matching::Matcher;
use super::rewrite;
use crate::data::format::team::ROLE_PREFIX;
use crate::machine::{Facts, git, tree};
use crate::model::call::{Route, Search};
use crate::model::decision::{Edit, Finding, Rewrite, Verdict};
use crate::model::effect::{Data, Effect, Kind, Target};
use crate::text::{packed::Row, path};
use once_cell::unsync::Lazy;
use sieve::Sieve;
use std::time::Instant;

/// With more forbidden files than this, the search is stopped and not narrowed.
const MOST_LEFT_OUT: usize = 16;

impl Judge<'_> {
    pub(super) fn search(&mut self, effect: &Effect, search: &Search, to: &Option<String>) {
        let facts = self.scene.facts;
        let filter = search.is_line_filter.then(|| search.clone().into());
        let (words, patterns) = (Lazy::new(|| search.clues()), Lazy::new(|| search.compiled()));
        let read_of = |file: &str| {
            let target = Target { filter: filter.clone(), ..Target::file(file.to_owned()) };
            let kind = Kind::Reveal { data: Data::File(target), to: to.clone() };
            Effect { kind, ..effect.clone() }
        };
        let (folders, mut named): (Vec<_>, Vec<_>) =
            search.roots.iter().map(String::as_str).partition(|root| facts.is_folder(root));
        // For so few files, the rules themselves are quicker than a sieve.
        named.retain(|file| search.includes(file) && !self.rulings(&read_of(file)).is_empty());
        let reach = (!folders.is_empty()).then(|| {
            let sieve = Sieve::new(Matcher::built_in(self.scene, effect));
            reach::of(search, &folders, follows_links(effect), &sieve, facts)
        });
        let mut sieved = Row(reach.as_deref().map_or("", String::as_str));
        let mut unfinished = sieved.next().filter(|root| !root.is_empty());
        let (mut forbidden, mut objections, started) = (Vec::new(), Vec::new(), Instant::now());
        for file in named.into_iter().chain(sieved) {
            if forbidden.len() > MOST_LEFT_OUT {
                break;
            }
            if started.elapsed() > tree::LONGEST_WALK {
                unfinished = search.roots.first().map(String::as_str);
                break;
            }
            let content = FileText::of(facts, file);
            let has_a_clue = |words: &Vec<String>| content.has_one_of(words.iter().map(|it| &**it));
            let text = match &content.text {
                Ok(text) if words.as_ref().is_none_or(has_a_clue) => Some(text),
                Err(std::io::ErrorKind::FileTooLarge) => None,
                _ => continue,
            };
            let read = read_of(file);
            let mut rulings = self.rulings(&read);
            let has_a_match = |text: &String| {
                patterns.as_ref().is_none_or(|all| all.iter().any(|one| one.is_match(text)))
            };
            if rulings.is_empty()
                || !text.is_none_or(has_a_match)
                || is_skipped(facts, search, file)
            {
                continue;
            }
            // A warning leaves the file in the search.
            for (rule, ruling) in rulings.extract_if(.., |found| found.1.action == Verdict::Warn) {
                self.add(self.finding(rule, ruling, &read));
            }
            if !rulings.is_empty() {
                objections.extend(
                    rulings.into_iter().map(|(rule, ruling)| self.finding(rule, ruling, &read)),
                );
                forbidden.push(read);
            }
        }
        if let Some(root) = unfinished {
            self.unfinished_search(effect, root);
        }
        // What a role may not read is the very thing that it is searching for.
        let may_narrow =
            to.is_none() && !objections.iter().any(|one| one.rule.starts_with(ROLE_PREFIX));
        match self.narrowed(search, &forbidden).filter(|_| may_narrow) {
            Some(finding) => self.add(finding),
            None => objections.into_iter().for_each(|finding| self.add(finding)),
        }
    }

    fn narrowed(&self, search: &Search, forbidden: &[Effect]) -> Option<Finding> {
        let first = forbidden.first().filter(|_| forbidden.len() <= MOST_LEFT_OUT)?;
        let rule = self.scene.policy.rules().find(|rule| rule.item.narrow_search)?;
        let ruling =
            Some(self.ruling(rule, first)).filter(|ruling| ruling.action == Verdict::Rewrite)?;
        let mut names: Vec<_> = forbidden
            .iter()
            .filter_map(|read| Some(name_glob(&read.kind.target()?.path)))
            .collect();
        names.sort_unstable();
        names.dedup();
        let edits: Option<Vec<_>> = match &search.route {
            Route::Input => Some(names.iter().cloned().map(Edit::LeaveOut).collect()),
            Route::Command(slots) => names
                .iter()
                .map(|name| rewrite::fill(self.scene.call, slots.first()?, name))
                .collect(),
            Route::Fixed => None,
        };
        let names = names.join(", ");
        let finding = Finding {
            instead: format!("Search again without {names}."),
            ..self.finding(rule, ruling, first)
        };
        let rewrite = edits.map(|edits| Rewrite {
            edits,
            told: format!("The search leaves out {names}."),
            tier: None,
        });
        // Stopping is left to the rules that forbid the files, with their own seals.
        rewrite.is_some().then(|| rewrite::or_stop(finding, rewrite))
    }
}

fn follows_links(effect: &Effect) -> bool {
    effect.by.as_ref().is_some_and(|run| {
        let spellings: &[_] = match &*run.program {
            "rg" => &["-L", "--follow"],
            "ag" | "ack" => &["-f", "--follow"],
            _ => &["-R", "--dereference-recursive"],
        };
        run.options.iter().any(|option| spellings.contains(&&*option.written))
    })
}

/// A glob for the file's name that no host or shell can misread.
fn name_glob(file: &str) -> String {
    path::name(file)
        .chars()
        .map(|c| if c.is_ascii_alphanumeric() || "._-".contains(c) { c } else { '*' })
        .collect()
}

fn is_skipped(facts: &dyn Facts, search: &Search, file: &str) -> bool {
    search.skips_ignored
        && !search.names_files()
        && git::state_of(facts, file) == Some(Some(git::FileStatus::Ignored))
}
