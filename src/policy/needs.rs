//! What a rule must know that not every host, and no log, can tell.

use super::{Placed, Policy};
use crate::data::format::condition::{self, Condition};
use crate::data::format::policy::Rule;
use crate::data::format::team::{Milestone, Resumed};
use std::collections::BTreeSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    /// Which agent makes the call.
    Caller,
    Depth,
    /// Whom a message wakes.
    Waking,
    /// That an agent has ended.
    End,
    /// How many tokens an agent has used.
    Tokens,
    /// What the caller has said.
    Said,
    /// A prompt, a written text or the team's state, as it was at the time of the call.
    UnloggedContext,
}

impl Need {
    pub const ALL: [Self; 7] = [
        Self::Caller,
        Self::Depth,
        Self::Waking,
        Self::End,
        Self::Tokens,
        Self::Said,
        Self::UnloggedContext,
    ];
}

impl Policy {
    pub fn needs(&self, rule: Placed<Rule>) -> BTreeSet<Need> {
        let mut needs = needs_of(&rule.item.when);
        if rule.item.owns.is_some() {
            needs.extend([Need::Caller, Need::End, Need::UnloggedContext]);
        }
        let overrides = self.overrides_of(rule).filter_map(|entry| entry.item.budget);
        for budget in overrides.chain(rule.item.budget) {
            needs.extend(budget.need());
            needs.insert(Need::UnloggedContext);
        }
        condition::for_each(&rule.item.when, &mut |one| {
            if let Condition::Reached(names) = one {
                let named = names.iter().flat_map(|name| self.milestones_named(name, rule.layer));
                needs.extend(named.flat_map(|milestone| needs_of(&milestone.item.when)));
            }
        });
        needs
    }

    /// Whether a logged call lacks what the rule with this id would need to judge it.
    pub fn needs_unlogged_context(&self, id: &str) -> bool {
        self.rule_needs(id, Need::UnloggedContext) || self.rule_needs(id, Need::Said)
    }

    /// Whether the rule with this id, or an override of it, looks at a tool's arguments.
    pub fn needs_input(&self, id: &str) -> bool {
        let looks =
            |when: &[Condition]| condition::has(when, |one| matches!(one, Condition::Input(_)));
        self.rules().any(|rule| *rule.item.id == *id && looks(&rule.item.when))
            || self.overrides().any(|entry| *entry.item.rule == *id && looks(&entry.item.when))
    }

    fn rule_needs(&self, id: &str, need: Need) -> bool {
        self.rules().any(|rule| *rule.item.id == *id && self.needs(rule).contains(&need))
    }

    /// Whether the rule with this id has `ends`, and so may send an agent back.
    pub fn is_about_ends(&self, id: &str) -> bool {
        self.rules()
            .any(|rule| *rule.item.id == *id && needs_of(&rule.item.when).contains(&Need::End))
    }

    /// A rule sees its own layer's milestones, or else the account's.
    pub fn milestones_named(&self, name: &str, layer: usize) -> Vec<Placed<Milestone>> {
        let defined_in = |layer| {
            Vec::from_iter(
                self.milestones().filter(|one| one.layer == layer && *one.item.name == *name),
            )
        };
        let own = defined_in(layer);
        if own.is_empty() { defined_in(0) } else { own }
    }
}

pub(super) fn needs_of(conditions: &[Condition]) -> BTreeSet<Need> {
    use Condition::*;
    let mut needs = BTreeSet::new();
    condition::for_each(conditions, &mut |one| {
        needs.extend(match one {
            Role(_) | Subagent(_) => Some(Need::Caller),
            Depth(_) => Some(Need::Depth),
            Resumes(whom) if !whom.contains(&Resumed::Nobody) => Some(Need::Waking),
            Ends(_) => Some(Need::End),
            Declared(_) => Some(Need::Said),
            Says(_) | Adds(_) | Removes(_) | Reached(_) | Marked(_) | Evidence(_) => {
                Some(Need::UnloggedContext)
            }
            _ => None,
        });
    });
    needs
}
