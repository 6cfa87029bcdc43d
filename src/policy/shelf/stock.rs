//! Writes a policy that has been read whole and found sound.

use super::{Gate, excerpt};
use crate::data::format::condition::{self, Condition};
use crate::data::format::list::Text;
use crate::data::format::policy::{PolicyFile, Rule};
use crate::machine::{Facts, cache::sum, stamp};
use crate::policy::load::{Sources, repository_of};
use crate::policy::{Layer, Policy};
use crate::text::packed::{number, pack, push};
use std::ops::Range;

/// Shelving more could cost a call its deadline.
const LONGEST_TEXT: usize = 1 << 20;

/// `sources` has an entry for each file that may start a layer. `None` if there is nothing to keep,
/// or a file may have changed meanwhile.
pub fn stock(policy: &Policy, sources: &[Sources], facts: &dyn Facts) -> Option<String> {
    let length: usize = sources.iter().flatten().map(|(_, text)| text.len()).sum();
    if !policy.broken.is_empty() || !(1..LONGEST_TEXT).contains(&length) {
        return None;
    }
    let mut ids: Vec<_> = policy.rules().map(|rule| rule.item.id.0).collect();
    ids.sort_unstable();
    let is_unique = |id: &str| ids.get(ids.partition_point(|one| *one < id) + 1) != Some(&id);
    let mut row = String::new();
    for own in sources {
        let start = own.first().map(|(name, _)| name);
        let layer = policy.layers.iter().find(|layer| Some(&layer.file) == start);
        let packed = layer.map(|layer| packed_layer(layer, own, &is_unique, facts));
        push(&mut row, &packed.unwrap_or(Some(String::new()))?);
    }
    Some(row)
}

fn packed_layer(
    layer: &Layer,
    sources: &Sources,
    is_unique: &dyn Fn(&str) -> bool,
    facts: &dyn Facts,
) -> Option<String> {
    let mut row = pack(&[layer.pin.clone().unwrap_or_default(), repository_of(facts, &layer.file)]);
    for ((name, text), file) in sources.iter().zip(&layer.files) {
        let mut parts = pack(&[name]);
        if !name.starts_with("preset:") {
            let stamp =
                stamp::of_file(name).filter(|_| facts.read(name).is_ok_and(|it| it == *text))?;
            push(&mut parts, &stamp.to_string());
            parts += &pack(&shelve(file, name.clone().into(), text, is_unique)?);
        }
        push(&mut row, &parts);
    }
    Some(row)
}

/// The file's head, sections and rules.
fn shelve(
    file: &PolicyFile,
    name: Text,
    text: &str,
    is_unique: &dyn Fn(&str) -> bool,
) -> Option<[String; 3]> {
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    let (mut head, mut kept_from, mut rules) = (Vec::new(), 0, Vec::new());
    let mut sections: Vec<(String, String)> = Vec::new();
    let mut named: Vec<Range<usize>> = Vec::new();
    for start in (0..lines.len()).filter(|&at| opens(lines[at], "conditions")) {
        if named.last().is_none_or(|last| last.end <= start) {
            named.push(table_at(&lines, start, "conditions"));
        }
    }
    for rule in file.rules.iter().filter(|rule| only_objects(rule) && is_unique(&rule.id)) {
        let start = rule.origin.line - 1;
        let own = table_at(&lines, start, "rule.");
        let mut ranges = if rule.when.use_names() { named.clone() } else { Vec::new() };
        ranges.push(own.clone());
        // That is only a guess at where its text is, until the text gives the same rule.
        let packed = excerpt::pack(&lines, &ranges);
        let is_same = |alone: PolicyFile| {
            !alone.is_for_a_team
                && matches!(alone.rules.0, [one] if (one.id, one.when) == (rule.id, rule.when))
        };
        if start < kept_from || !excerpt::parse(&packed, name).is_some_and(is_same) {
            continue;
        }
        for choice in condition::choices(&rule.when) {
            for key in condition::index_keys(&choice) {
                let at = sections.iter().position(|(own, _)| *own == key).unwrap_or_else(|| {
                    sections.push((key.clone(), pack(&[key])));
                    sections.len() - 1
                });
                push(&mut sections[at].1, &Gate::pack(rules.len(), &choice));
            }
        }
        let bounds = ranges.iter().flat_map(|range| [number(range.start), number(range.end)]);
        rules.push(pack(&[sum([&packed, ""])]) + &String::from_iter(bounds));
        head.push(kept_from..start);
        kept_from = own.end;
    }
    head.push(kept_from..lines.len());
    if head.iter().flat_map(|range| &lines[range.clone()]).all(|line| is_idle(line)) {
        head.clear();
    }
    let head = excerpt::pack(&lines, &head);
    let is_the_rest = excerpt::parse(&head, name)?.rules.len() + rules.len() == file.rules.len();
    let sections: Vec<_> = sections.into_iter().map(|(_, packed)| packed).collect();
    is_the_rest.then(|| [head, pack(&sections), pack(&rules)])
}

fn opens(line: &str, table: &str) -> bool {
    let line = line.trim_start();
    line.starts_with('[') && line.trim_start_matches('[').starts_with(table)
}

/// The lines of the table that starts there, with those of the tables that are `inner` to it.
fn table_at(lines: &[&str], start: usize, inner: &str) -> Range<usize> {
    let is_its_own = |line: &&&str| !opens(line, "") || opens(line, inner);
    start..start + 1 + lines[start + 1..].iter().take_while(is_its_own).count()
}

/// Such a rule is only ever looked up by an effect that it might match.
fn only_objects(rule: &Rule) -> bool {
    rule.is_countable()
        && !rule.waits_for_trust()
        && !rule.is_about_dispatches()
        && !rule.switch_browser
        && rule.budget.is_none()
        && !rule.has_condition(|one| matches!(one, Condition::Reached(_)))
}

/// The line says nothing that matters once the files have been found.
fn is_idle(line: &str) -> bool {
    let line = line.trim();
    line.is_empty() || ["#", "include", "version"].iter().any(|start| line.starts_with(start))
}
