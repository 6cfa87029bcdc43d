//! What must hold for a shelved rule to match. A rule with `any` is behind a gate for each choice,
//! and rules with the same cheap conditions share one.

use crate::data::format::condition::{Condition, Patterns};
use crate::data::format::list::{List, Text};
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
    pub conditions: List<Condition>,
    rules: Row<'static>,
}

impl Gate {
    /// The gate's conditions, and the rule's entry behind them.
    pub fn pack(rule: usize, conditions: &[Condition]) -> (String, String) {
        let words = conditions.iter().find_map(|condition| match condition {
            Condition::Contains(patterns) => clues_of(*patterns),
            _ => None,
        });
        let mut row = String::new();
        for (condition, patterns) in conditions.iter().filter_map(|it| Some((it, it.patterns()?))) {
            if let Some(kind) = KINDS.iter().position(|make| make(patterns) == *condition) {
                let texts: Vec<_> = patterns.iter().map(|pattern| pattern.to_string()).collect();
                row += &(packed::number(kind) + &packed::pack(&[packed::pack(&texts)]));
            }
        }
        (row, packed::number(rule) + &packed::pack(&[packed::pack(&words.unwrap_or_default())]))
    }

    /// All gates of a section. They share two lists, since allocating is much of the work.
    pub fn unpack_all(mut section: Row<'static>) -> Vec<Self> {
        let (mut texts, mut kinds, mut gates) = (Vec::new(), Vec::new(), Vec::new());
        while let (Some(conditions), Some(rules)) = (section.next(), section.next()) {
            let (mut row, first) = (Row(conditions), kinds.len());
            while let (kind, Some(patterns)) = (row.number(), row.next()) {
                let first = texts.len();
                texts.extend(Row(patterns).map(Text));
                kinds.push((kind, first..texts.len()));
            }
            gates.push((first..kinds.len(), Row(rules)));
        }
        let texts = &*texts.leak();
        let all: List<_> =
            kinds.into_iter().map(|(kind, own)| KINDS[kind](List(&texts[own]))).collect();
        gates
            .into_iter()
            .map(|(own, rules)| Self { conditions: List(&all.0[own]), rules })
            .collect()
    }

    /// Each one's number, and for `contains` its *clues*: words of which the file must hold one.
    pub fn rules(&self) -> impl Iterator<Item = (usize, Row<'static>)> {
        let mut row = self.rules;
        std::iter::from_fn(move || Some((row.number(), Row(row.next()?))))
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
