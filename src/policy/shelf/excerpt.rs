//! Some lines of a policy file, parsed as if they stood in their places.

use crate::data::format::list::Text;
use crate::data::format::policy::{Origin, Override, PolicyFile, Rule};
use crate::data::format::team::{Milestone, TeamRole};
use crate::text::packed::{self, Row};
use std::ops::Range;

/// `lines` have their line ends, and the ranges count from 0.
pub fn pack(lines: &[&str], ranges: &[Range<usize>]) -> String {
    let mut row = String::new();
    for range in ranges.iter().filter(|range| !range.is_empty()) {
        packed::push(
            &mut row,
            &packed::pack(&[range.start.to_string(), lines[range.clone()].concat()]),
        );
    }
    row
}

pub fn parse(excerpt: &str, file: Text) -> Option<PolicyFile> {
    let (mut text, mut numbers) = (String::new(), Vec::new());
    for [first, part] in Row(excerpt).map(|one| Row(one).parts()) {
        numbers.extend((first.parse::<usize>().ok()? + 1..).take(part.lines().count()));
        text += part;
    }
    if text.is_empty() {
        return Some(PolicyFile::default());
    }
    let parsed = PolicyFile::parse(&text, file).ok()?;
    let moved = |origin: Origin| Origin {
        line: numbers.get(origin.line.wrapping_sub(1)).copied().unwrap_or(1),
        ..origin
    };
    let PolicyFile { rules, overrides, roles, milestones, .. } = parsed;
    Some(PolicyFile {
        briefing_origin: moved(parsed.briefing_origin),
        rules: rules.iter().map(|&it| Rule { origin: moved(it.origin), ..it }).collect(),
        overrides: overrides
            .iter()
            .map(|&it| Override { origin: moved(it.origin), ..it })
            .collect(),
        roles: roles.iter().map(|&it| TeamRole { origin: moved(it.origin), ..it }).collect(),
        milestones: milestones
            .iter()
            .map(|&it| Milestone { origin: moved(it.origin), ..it })
            .collect(),
        ..parsed
    })
}
