//! Finds the patterns that cannot match, and so would silently switch their rule off.

use super::matching::DEEPEST_LIST;
use super::{Policy, Problem};
use crate::data::built_in::RULES;
use crate::data::format::condition::{self, Condition, Patterns};
use crate::data::format::parse::closest;
use crate::data::format::policy::{Origin, PolicyFile};
use std::collections::BTreeSet;

#[derive(Debug, thiserror::Error)]
pub enum ListFault {
    #[error("unknown list `{0}`; did you mean `{1}`?")]
    Misspelt(&'static str, &'static str),
    #[error("unknown list `{0}`; define it under [lists]")]
    Unknown(&'static str),
    #[error(
        "the list `{0}` is inside itself, or inside {DEEPEST_LIST} others; spell one of them out"
    )]
    TooDeep(&'static str),
}

impl Policy {
    /// In the first `own_files` files of the lowest layer so far.
    pub fn invalid_patterns(&self, own_files: usize) -> Vec<Problem> {
        let layer = self.layers.len() - 1;
        let written =
            self.layers[layer].files[..own_files].iter().filter(|file| !file.is_shipped());
        written.flat_map(|file| self.faults_in(file, layer)).collect()
    }

    /// Those that come from a redefined list. Presets are large, so only `check` looks.
    pub fn invalid_patterns_of_presets(&self) -> Vec<Problem> {
        let presets = self.files().filter(|(_, file)| file.is_shipped() && file.is_for_a_team);
        presets.flat_map(|(layer, file)| self.faults_in(file, layer)).collect()
    }

    /// Every list that a condition or another list names.
    pub fn list_names_in_use(&self) -> BTreeSet<&'static str> {
        let mut users = Vec::new();
        for (_, file) in self.files() {
            users.extend(file.lists.entries().iter().map(|&(_, list)| list));
            for (_, when) in file.conditions() {
                condition::for_each(&when, &mut |one| {
                    users.extend(one.patterns().into_iter().chain(one.gate_globs()))
                });
            }
        }
        let patterns = users.into_iter().flat_map(|list| list.0);
        patterns.filter_map(|one| one.0.trim_start_matches('!').strip_prefix("list:")).collect()
    }

    fn faults_in(&self, file: &PolicyFile, layer: usize) -> Vec<Problem> {
        let mut problems = Vec::new();
        for (origin, when) in file.conditions() {
            condition::for_each(&when, &mut |one| {
                let own = one.patterns().map(|all| (all, one.regexes().is_some()));
                let patterns =
                    own.into_iter().chain(one.gate_globs().into_iter().map(|all| (all, false)));
                let faults = patterns.filter_map(|(all, are_regexes)| {
                    self.pattern_fault(all, are_regexes, layer, origin)
                });
                let messages = faults.chain(self.gate_fault(one, layer));
                problems.extend(messages.map(|message| Problem { origin, message }));
            });
        }
        problems
    }

    fn gate_fault(&self, condition: &Condition, layer: usize) -> Option<String> {
        match condition {
            Condition::Evidence(record) if record.get("file").is_none() => {
                Some("`evidence` names no `file`; add the one that holds the records".into())
            }
            Condition::Reached(names) => {
                let name =
                    names.iter().find(|name| self.milestones_named(name, layer).is_empty())?;
                let known =
                    self.milestones().map(|one| one.item.name.0).filter(|known| *known != name.0);
                let fix = closest(name, known)
                    .map_or("define it as a [[milestone]]".into(), |likely| {
                        format!("did you mean `{likely}`?")
                    });
                Some(format!("unknown milestone `{name}`; {fix}"))
            }
            _ => None,
        }
    }

    fn pattern_fault(
        &self,
        patterns: Patterns,
        are_regexes: bool,
        layer: usize,
        user: Origin,
    ) -> Option<String> {
        match self.spelled_out(patterns, layer, user) {
            Err(fault) => Some(fault.to_string()),
            Ok(_) if are_regexes => None,
            Ok(globs) => globs.into_iter().find_map(|glob| {
                let error = fast_glob::validate(glob).err()?;
                Some(format!("the pattern `{glob}` is invalid: {error}"))
            }),
        }
    }

    /// The patterns that the user wrote, here and in the lists that these name, without `!`.
    pub fn spelled_out(
        &self,
        patterns: Patterns,
        layer: usize,
        user: Origin,
    ) -> Result<Vec<&'static str>, ListFault> {
        let (mut found, mut lists) = (Vec::new(), vec![(patterns, false)]);
        for depth in 0..=DEEPEST_LIST {
            let mut names = Vec::new();
            for (list, is_built_in) in lists.drain(..) {
                for pattern in list.0.iter().map(|pattern| pattern.0.trim_start_matches('!')) {
                    match pattern.strip_prefix("list:") {
                        Some(name) if depth == DEEPEST_LIST => {
                            return Err(ListFault::TooDeep(name));
                        }
                        Some(name) => names.push(name),
                        None if is_built_in => {}
                        None => found.push(pattern),
                    }
                }
            }
            names.sort_unstable();
            names.dedup();
            for name in names {
                let list = self.list(name, layer, user).ok_or_else(|| self.unknown_list(name))?;
                let is_built_in =
                    RULES.lists.get(name).is_some_and(|own| std::ptr::eq(own.0, list.0));
                lists.push((list, is_built_in));
            }
        }
        Ok(found)
    }

    pub(super) fn unknown_list(&self, name: &'static str) -> ListFault {
        let known = self.files().flat_map(|(_, file)| file.lists.entries()).map(|(name, _)| name.0);
        closest(name, known.filter(|&known| known != name))
            .map_or(ListFault::Unknown(name), |likely| ListFault::Misspelt(name, likely))
    }
}
