//! What must hold for a shelved rule to match. A rule with `any` has a gate for each choice.

use crate::data::format::condition::{Condition, Patterns};
use crate::data::format::list::{List, Text};
use crate::model::effect::Kind;
use crate::policy::matching::Matcher;
use crate::text::clues;
use crate::text::packed::{self, Row};

/// The conditions that a gate can hold. A rule's others are tested once it is parsed.
const KINDS: [fn(Patterns) -> Condition; 17] = {
    use Condition::*;
    [
        Role, Tool, Mcp, Skill, Cwd, Command, Flags, Args, Env, Typed, Variables, Hosts, Starts,
        Reads, Writes, Deletes, Overwrites,
    ]
};

#[derive(Clone, Debug)]
pub struct Gate {
    pub(super) rule: usize,
    pub conditions: List<Condition>,
    /// For `contains`: words of which the file must hold one.
    clues: Row<'static>,
}

impl Gate {
    pub(super) fn pack(rule: usize, conditions: &[Condition]) -> String {
        let words = conditions.iter().find_map(|condition| match condition {
            Condition::Contains(patterns) => clues_of(*patterns),
            _ => None,
        });
        let mut row =
            packed::number(rule) + &packed::pack(&[packed::pack(&words.unwrap_or_default())]);
        for (condition, patterns) in conditions.iter().filter_map(|it| Some((it, it.patterns()?))) {
            if let Some(kind) = KINDS.iter().position(|make| make(patterns) == *condition) {
                let texts: Vec<_> = patterns.iter().map(|pattern| pattern.to_string()).collect();
                row += &(packed::number(kind) + &packed::pack(&[packed::pack(&texts)]));
            }
        }
        row
    }

    pub(super) fn unpack(packed: &'static str) -> Self {
        let mut row = Row(packed);
        let (rule, clues) = (row.number(), Row(row.next().unwrap_or_default()));
        let mut conditions = Vec::with_capacity(2);
        while let (kind, Some(texts)) = (row.number(), row.next()) {
            conditions.push(KINDS[kind](Row(texts).map(Text).collect()));
        }
        Self { rule, conditions: List(conditions.leak()), clues }
    }

    pub fn opens_for(&self, matcher: Matcher) -> bool {
        matcher.all(&self.conditions)
            && (self.clues.0.is_empty()
                || matches!(matcher.effect.kind, Kind::Entry(_))
                || matcher.content().is_some_and(|content| content.has_one_of(self.clues)))
    }
}

fn clues_of(patterns: Patterns) -> Option<Vec<String>> {
    let mut words = Vec::new();
    for pattern in patterns.iter() {
        let is_special = ["!", "list:", "built-in:"].iter().any(|start| pattern.starts_with(start));
        words.extend(clues::of(pattern).filter(|_| !is_special)?);
    }
    Some(words)
}
