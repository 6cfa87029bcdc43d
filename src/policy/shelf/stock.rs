//! Writes a policy that has been read whole and found sound.

use super::{Gate, excerpt};
use crate::data::format::condition::{self, Condition};
use crate::data::format::list::Text;
use crate::data::format::policy::{PolicyFile, Rule};
use crate::machine::Facts;
use crate::machine::cache::{CacheEntry, sum, sum_of_file};
use crate::policy::load::{Sources, repository_of};
use crate::policy::{Layer, Policy};
use crate::text::packed::{number, pack, push};
use std::collections::BTreeMap;
use std::ops::Range;
use std::time::{Duration, Instant};

/// What is not shelved by then stays in the head, so that the call meets its deadline.
const PATIENCE: Duration = Duration::from_millis(400);

/// Puts a text into the entry's annex, and returns its ticket.
type Annexing<'a> = &'a mut dyn FnMut(&str) -> String;

/// `sources` has an entry for each file that may start a layer. Nothing is written if there is nothing
/// to keep, or a file may have changed meanwhile.
pub fn stock(cache: &CacheEntry, policy: &Policy, sources: &[Sources], facts: &dyn Facts) {
    let mut annex = String::new();
    if let Some(text) = packed(policy, sources, &mut |text| cache.add_to(&mut annex, text), facts) {
        cache.write(facts, &text, &annex);
    }
}

fn packed(
    policy: &Policy,
    sources: &[Sources],
    annex: Annexing,
    facts: &dyn Facts,
) -> Option<String> {
    let deadline = Instant::now() + PATIENCE;
    if !policy.broken.is_empty() || sources.iter().all(Vec::is_empty) {
        return None;
    }
    let mut ids: Vec<_> = policy.rules().map(|rule| rule.item.id.0).collect();
    ids.sort_unstable();
    let is_unique = |id: &str| ids.get(ids.partition_point(|one| *one < id) + 1) != Some(&id);
    let may_shelve =
        |rule: &Rule| only_objects(rule) && is_unique(&rule.id) && Instant::now() < deadline;
    let mut row = String::new();
    for own in sources {
        let start = own.first().map(|(name, _)| name);
        let layer = policy.layers.iter().find(|layer| Some(&layer.file) == start);
        let packed = layer.map(|layer| packed_layer(layer, own, &may_shelve, annex, facts));
        push(&mut row, &packed.unwrap_or(Some(String::new()))?);
    }
    Some(row)
}

fn packed_layer(
    layer: &Layer,
    sources: &Sources,
    may_shelve: &dyn Fn(&Rule) -> bool,
    annex: Annexing,
    facts: &dyn Facts,
) -> Option<String> {
    let mut row = pack(&[layer.pin.clone().unwrap_or_default(), repository_of(facts, &layer.file)]);
    for ((name, text), file) in sources.iter().zip(&layer.files) {
        let mut parts = pack(&[name]);
        if !name.starts_with("preset:") {
            let on_disk =
                sum_of_file(name).filter(|_| facts.read(name).is_ok_and(|it| it == *text))?;
            push(&mut parts, &number(on_disk));
            parts += &pack(&shelve(file, name.clone().into(), text, may_shelve, annex)?);
        }
        push(&mut row, &parts);
    }
    Some(row)
}

/// The file's head, its sections, and its sum with the ticket for its places.
fn shelve(
    file: &PolicyFile,
    name: Text,
    text: &str,
    may_shelve: &dyn Fn(&Rule) -> bool,
    annex: Annexing,
) -> Option<[String; 3]> {
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    let (mut head, mut kept_from, mut rules) = (Vec::new(), 0, Vec::new());
    // By index key and by conditions, the rules behind each gate.
    let mut sections: BTreeMap<String, BTreeMap<String, String>> = BTreeMap::new();
    let named: Vec<_> = (0..lines.len()).filter(|&at| opens(lines[at], "conditions")).collect();
    for rule in file.rules.iter().filter(|rule| may_shelve(rule)) {
        let start = rule.origin.line - 1;
        if !opens(lines[start], "rule") {
            continue;
        }
        let (own, mut names) = (table_at(&lines, start, Some("rule.")), Vec::new());
        condition::for_each(&rule.when, &mut |one| {
            if let Condition::Meets(named) = one {
                names.extend(named.names.iter().map(|name| name.0));
            }
        });
        let defines = |at: &&usize| {
            names.iter().any(|name| lines[**at].contains(name) || opens(lines[**at], "conditions]"))
        };
        let mut ranges =
            Vec::from_iter(named.iter().filter(defines).map(|&at| table_at(&lines, at, None)));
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
            let (conditions, entry) = Gate::pack(rules.len(), &choice);
            for key in condition::index_keys(&choice) {
                *sections.entry(key).or_default().entry(conditions.clone()).or_default() += &entry;
            }
        }
        let bounds = ranges.iter().flat_map(|range| [number(range.start), number(range.end)]);
        rules.push(String::from_iter(bounds));
        head.push(kept_from..start);
        kept_from = own.end;
    }
    head.push(kept_from..lines.len());
    if head.iter().flat_map(|range| &lines[range.clone()]).all(|line| is_idle(line)) {
        head.clear();
    }
    let head = excerpt::pack(&lines, &head);
    let is_the_rest = excerpt::parse(&head, name)?.rules.len() + rules.len() == file.rules.len();
    let mut packed = String::new();
    for (key, gates) in sections {
        let gates = gates.into_iter().map(|(conditions, rules)| pack(&[conditions, rules]));
        packed += &pack(&[key, annex(&String::from_iter(gates))]);
    }
    is_the_rest.then(|| [head, packed, number(sum(text)) + &annex(&pack(&rules))])
}

fn opens(line: &str, table: &str) -> bool {
    let line = line.trim_start();
    line.starts_with('[') && line.trim_start_matches('[').starts_with(table)
}

/// The lines of the table that starts there, with those of the tables that are `inner` to it.
fn table_at(lines: &[&str], start: usize, inner: Option<&str>) -> Range<usize> {
    let is_its_own =
        |line: &&&str| !opens(line, "") || inner.is_some_and(|inner| opens(line, inner));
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
