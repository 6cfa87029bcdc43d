//! A recursive search is judged as a read of each file that it would really print from.

mod sieve;

use super::decide::Judge;
use super::rewrite;
use crate::data::format::team::ROLE_PREFIX;
use crate::machine::{Facts, FileKind, git, tree};
use crate::model::call::{Route, Search};
use crate::model::decision::{Edit, Finding, Rewrite, Verdict};
use crate::model::effect::{Data, Effect, Kind, Target};
use crate::text::path;
use once_cell::unsync::Lazy;
use regex::Regex;
use std::collections::BTreeSet;

/// With more forbidden files than this, the search is stopped and not narrowed.
const MOST_LEFT_OUT: usize = 16;
/// Past this many files it pays to build the sieve.
const MOST_UNSIFTED: usize = 1_000;

impl Judge<'_> {
    pub(super) fn search(&mut self, effect: &Effect, search: &Search, to: &Option<String>) {
        let facts = self.scene.facts;
        let patterns = Lazy::new(|| search.compiled());
        let filter = search.is_line_filter.then(|| search.clone().into());
        let mut forbidden = Vec::new();
        let mut objections = Vec::new();
        let sieve = Lazy::new(|| sieve::build(self.scene.policy, to.is_some()));
        let mut warnings: Vec<Finding> = Vec::new();
        let mut considered = 0;
        let mut consider = |file: &str| {
            considered += 1;
            let is_harmless = considered > MOST_UNSIFTED
                && sieve.as_ref().is_some_and(|sieve| !sieve.is_match(file.as_bytes()));
            if is_harmless || forbidden.len() > MOST_LEFT_OUT || !search.includes(file) {
                return;
            }
            let target = Target { filter: filter.clone(), ..Target::file(file.to_owned()) };
            let kind = Kind::Reveal { data: Data::File(target), to: to.clone() };
            let read = Effect { kind, ..effect.clone() };
            let mut rulings = self.rulings(&read);
            // A warning leaves the file in the search, and is given once.
            for (rule, ruling) in rulings.extract_if(.., |found| found.1.action == Verdict::Warn) {
                let is_new = warnings.iter().all(|given| given.origin != rule.item.origin);
                if is_new && would_print(facts, search, &patterns, file) {
                    warnings.push(self.finding(rule, ruling, &read));
                }
            }
            if !rulings.is_empty() && would_print(facts, search, &patterns, file) {
                objections.extend(
                    rulings.into_iter().map(|(rule, ruling)| self.finding(rule, ruling, &read)),
                );
                forbidden.push(read);
            }
        };
        let mut unfinished = None;
        let follows_links = follows_links(effect);
        let mut roots = search.roots.clone();
        let mut linked = BTreeSet::new();
        while let Some(root) = roots.pop() {
            if !facts.is_folder(&root) {
                consider(&root);
                continue;
            }
            let is_complete = tree::walk_far(facts, &root, |entry| {
                let name = path::name(entry.path);
                let is_skipped = search.skips_hidden && name.starts_with('.');
                if entry.kind == FileKind::File && (!is_skipped || search.names_files()) {
                    consider(entry.path);
                }
                let is_searched = || !is_skipped && name != ".git" && !search.excludes(entry.path);
                if entry.kind == FileKind::Symlink && follows_links && is_searched() {
                    let real = facts.real_path(entry.path);
                    let is_new = path::below(&root, &real).is_none() && linked.insert(real.clone());
                    roots.extend(is_new.then_some(real));
                }
                entry.kind == FileKind::Folder && is_searched()
            });
            if is_complete {
                continue;
            }
            // git lists what is not ignored faster than a walk can find it.
            let is_listed = search.skips_ignored && !search.names_files() && !follows_links;
            let Some(files) = is_listed.then(|| git::unignored(facts, &root)).flatten() else {
                unfinished = Some(root);
                break;
            };
            let is_hidden = |file: &str| file.starts_with('.') || file.contains("/.");
            let files = files.split_terminator('\0');
            let files = files.filter(|file| !search.skips_hidden || !is_hidden(file));
            files.for_each(|file| consider(&path::join(&root, file)));
        }
        warnings.into_iter().for_each(|finding| self.add(finding));
        if let Some(root) = unfinished {
            self.unfinished_search(effect, &root);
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

fn would_print(
    facts: &dyn Facts,
    search: &Search,
    patterns: &Option<Vec<Regex>>,
    file: &str,
) -> bool {
    let has_match = match facts.read(file) {
        Ok(text) => {
            patterns.as_ref().is_none_or(|all| all.iter().any(|pattern| pattern.is_match(&text)))
        }
        Err(error) => error.kind() == std::io::ErrorKind::FileTooLarge,
    };
    let is_skipped = || {
        search.skips_ignored
            && !search.names_files()
            && git::state_of(facts, file) == Some(Some(git::FileStatus::Ignored))
    };
    has_match && !is_skipped()
}
