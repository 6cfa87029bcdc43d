//! Conditions that a file names once and uses often. A name is looked up only in its own file, and
//! as that is parsed, so no other layer can change what it stands for.

use super::super::list::{Keys, List, Table, Text};
use super::super::parse::closest;
use super::{Condition, Conditions, Patterns, has};
use serde::{Deserialize, Serialize, Serializer};

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(from = "Patterns")]
pub struct Named {
    pub names: List<Text>,
    /// What each name stands for.
    pub choices: List<Conditions>,
}

impl From<Patterns> for Named {
    fn from(names: Patterns) -> Self {
        Self { names, choices: List::default() }
    }
}

/// A person who is asked to trust a rule must see more than the names.
impl Serialize for Named {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(self.names.iter().zip(self.choices.iter()))
    }
}

impl Conditions {
    pub fn use_names(&self) -> bool {
        has(self, |one| matches!(one, Condition::Meets(_)))
    }
}

impl Table<Conditions> {
    /// Gives each name in the conditions what it stands for in this table.
    pub fn fill_in(&self, conditions: &mut Conditions) -> Result<(), String> {
        let filled = conditions.to_vec().leak();
        for condition in &mut *filled {
            match condition {
                Condition::Any(nested) | Condition::Unless(nested) => {
                    let sets = nested.to_vec().leak();
                    sets.iter_mut().try_for_each(|set| self.fill_in(set))?;
                    *nested = List(sets);
                }
                Condition::Meets(Named { names, choices }) => {
                    *choices =
                        names.iter().map(|name| self.definition(name)).collect::<Result<_, _>>()?;
                }
                _ => {}
            }
        }
        *conditions = Keys(List(filled));
        Ok(())
    }

    fn definition(&self, name: &str) -> Result<Conditions, String> {
        Err(match self.get(name) {
            Some(set) if set.is_empty() => format!("the condition `{name}` is empty; add a key"),
            // Names within names could multiply the work without end.
            Some(set) if set.use_names() => {
                format!("the condition `{name}` has `meets` itself; spell that one out")
            }
            Some(&set) => return Ok(set),
            None => match closest(name, self.entries().iter().map(|(known, _)| known.0)) {
                Some(likely) => format!("unknown condition `{name}`; did you mean `{likely}`?"),
                None => {
                    format!("unknown condition `{name}`; define [conditions.{name}] in this file")
                }
            },
        })
    }
}
