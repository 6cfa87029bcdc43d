//! Finds the patterns that cannot match, and so would silently switch their rule off.

use super::matching::DEEPEST_LIST;
use super::{Policy, Problem};
use crate::built_in::RULES;
use crate::format::condition::{self, Condition, Patterns};
use crate::format::parse::closest;
use crate::format::policy::Origin;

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
    pub(super) fn invalid_patterns(&self, own_files: usize) -> Vec<Problem> {
        let layer = self.layers.len() - 1;
        let mut problems = Vec::new();
        for file in &self.layers[layer].files[..own_files] {
            let rules = file.rules.iter().map(|rule| (rule.origin, rule.when));
            let users = rules.chain(file.overrides.iter().map(|entry| (entry.origin, entry.when)));
            for (origin, when) in users.filter(|(origin, _)| !origin.file.starts_with("preset:")) {
                condition::for_each(&when, &mut |condition| {
                    let fault = self.pattern_fault(condition, layer, origin);
                    problems.extend(fault.map(|message| Problem { origin, message }));
                });
            }
        }
        problems
    }

    fn pattern_fault(&self, condition: &Condition, layer: usize, user: Origin) -> Option<String> {
        match self.spelled_out(condition.patterns()?, layer, user) {
            Err(fault) => Some(fault.to_string()),
            Ok(_) if condition.regexes().is_some() => None,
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
                lists.push((
                    list,
                    RULES.lists.get(name).is_some_and(|own| std::ptr::eq(own.0, list.0)),
                ));
            }
        }
        Ok(found)
    }

    fn unknown_list(&self, name: &'static str) -> ListFault {
        let known = self.files().flat_map(|(_, file)| file.lists.entries()).map(|(name, _)| name.0);
        closest(name, known.filter(|&known| known != name))
            .map_or(ListFault::Unknown(name), |likely| ListFault::Misspelt(name, likely))
    }
}
