//! A recursive search is judged as a read of each file that it would really print from.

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

/// With more forbidden files than this, the search is stopped and not narrowed.
const MOST_LEFT_OUT: usize = 16;

impl Judge<'_> {
    pub(super) fn search(&mut self, effect: &Effect, search: &Search, to: &Option<String>) {
        let facts = self.scene.facts;
        let patterns = Lazy::new(|| search.compiled());
        let filter = search.is_line_filter.then(|| search.clone().into());
        let mut forbidden = Vec::new();
        let mut objections = Vec::new();
        let mut consider = |file: &str| {
            if forbidden.len() > MOST_LEFT_OUT || !search.includes(file) {
                return;
            }
            let target = Target { filter: filter.clone(), ..Target::file(file.to_owned()) };
            let kind = Kind::Reveal { data: Data::File(target), to: to.clone() };
            let read = Effect { kind, ..effect.clone() };
            let rulings = self.rulings(&read);
            if !rulings.is_empty() && would_print(facts, search, &patterns, file) {
                objections.extend(
                    rulings.into_iter().map(|(rule, ruling)| self.finding(rule, ruling, &read)),
                );
                forbidden.push(read);
            }
        };
        for root in &search.roots {
            if !facts.is_folder(root) {
                consider(root);
                continue;
            }
            tree::walk(facts, root, |entry| {
                let name = path::name(entry.path);
                let is_skipped = search.skips_hidden && name.starts_with('.');
                if entry.kind == FileKind::File && (!is_skipped || search.names_files()) {
                    consider(entry.path);
                }
                entry.kind == FileKind::Folder
                    && !is_skipped
                    && name != ".git"
                    && !search.excludes(entry.path)
            });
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
