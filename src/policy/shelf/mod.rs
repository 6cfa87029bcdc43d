//! A hook's copy of the policy files, from which it parses only the rules that concern the call.
//!
//! A rule that does no more than object is *shelved*: it is left in its file, behind a *gate*, which is
//! those of its conditions that can be tested without parsing it. The rest of a file is its *head*,
//! and is parsed as usual. Each list below is a [`Row`].
//!
//! ```text
//! policy  = layer…                      one for each file that may start a layer
//! layer   = pin, repository, file…      empty if there is no such file
//! file    = name, sum, head, sections, rules
//! section = index key, gate…
//! gate    = (kind of condition, patterns)…, (number of a rule, clues)…
//! rules   = sum of the file's text, ((first line, end)…)…
//! head    = (first line, text)…
//! ```

mod excerpt;
mod fetch;
mod gate;
mod stock;

pub(super) use fetch::fetch;
pub(super) use stock::stock;

use super::{Placed, Policy};
use crate::data::format::condition::Condition;
use crate::data::format::list::Text;
use crate::data::format::policy::{Origin, Rule, Verdict};
use crate::machine::{Facts, cache::sum};
use crate::model::fault::FAULT_RULE;
use crate::text::packed::Row;
use gate::Gate;
use std::cell::OnceCell;
use std::collections::BTreeSet;

/// Stands in for a rule whose file was saved in the very moment of the call.
static CHANGED: Rule = Rule {
    id: Text(FAULT_RULE),
    action: Verdict::Deny,
    reason: Text("A policy file changed while this call was judged."),
    instead: Text("Try it again."),
    ..Rule::BLANK
};

/// The shelved rules of one file.
#[derive(Clone, Debug)]
pub struct Shelf {
    file: Text,
    sections: Vec<Section>,
    places: Row<'static>,
    /// Of the file, once a rule is needed. `None` if it has changed.
    lines: OnceCell<Option<Vec<&'static str>>>,
    parsed: OnceCell<Vec<(&'static str, OnceCell<&'static Rule>)>>,
}

#[derive(Clone, Debug)]
struct Section {
    key: &'static str,
    packed: Row<'static>,
    gates: OnceCell<Vec<Gate>>,
}

impl Shelf {
    fn new(file: Text, sections: &'static str, places: &'static str) -> Self {
        let section = |packed| {
            let mut packed = Row(packed);
            Section { key: packed.next().unwrap_or_default(), packed, gates: OnceCell::new() }
        };
        let sections = Row(sections).map(section).collect();
        Self {
            file,
            sections,
            places: Row(places),
            lines: OnceCell::new(),
            parsed: OnceCell::new(),
        }
    }

    fn gates(&self, key: &str) -> &[Gate] {
        let section = self.sections.iter().find(|section| section.key == key);
        section.map_or(&[], |one| one.gates.get_or_init(|| Gate::unpack_all(one.packed)))
    }

    fn rule(&self, number: usize, facts: &dyn Facts) -> &'static Rule {
        let mut places = self.places;
        let stored = places.next();
        let unparsed = || places.map(|place| (place, OnceCell::new())).collect();
        let (place, rule) = &self.parsed.get_or_init(unparsed)[number];
        let read = || {
            let text = facts.read(&self.file).ok().filter(|it| stored == Some(&sum([it, ""])))?;
            Some(text.leak().split_inclusive('\n').collect())
        };
        let parse = || {
            let (mut place, mut ranges) = (Row(place), Vec::new());
            while !place.0.is_empty() {
                ranges.push(place.number()..place.number());
            }
            let text = excerpt::pack(self.lines.get_or_init(read).as_ref()?, &ranges);
            excerpt::parse(&text, self.file)?.rules.0.first()
        };
        rule.get_or_init(|| parse().unwrap_or(&CHANGED))
    }
}

impl Policy {
    /// The shelved rules under an index key whose gate `opens`, and whose clues `are_there`.
    /// `opens` is given the layer and the file too, for looking up lists.
    pub(super) fn shelved_under(
        &self,
        key: &str,
        facts: &dyn Facts,
        opens: &mut dyn FnMut(&[Condition], usize, Origin) -> bool,
        are_there: &dyn Fn(Row) -> bool,
    ) -> Vec<Placed<Rule>> {
        let mut rules = Vec::new();
        for (layer, shelves) in self.layers.iter().map(|layer| &layer.shelves).enumerate() {
            for shelf in shelves {
                let (origin, mut numbers) = (Origin { file: shelf.file, line: 0 }, BTreeSet::new());
                for gate in shelf.gates(key) {
                    if opens(&gate.conditions, layer, origin) {
                        let admitted =
                            gate.rules().filter(|&(_, it)| it.0.is_empty() || are_there(it));
                        numbers.extend(admitted.map(|(number, _)| number));
                    }
                }
                rules.extend(
                    numbers.iter().map(|&at| Placed { layer, item: shelf.rule(at, facts) }),
                );
            }
        }
        rules
    }
}
