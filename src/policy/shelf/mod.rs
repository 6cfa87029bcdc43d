//! A hook's copy of the policy files, from which it parses only the rules that concern the call.
//!
//! A rule that does no more than object is *shelved*: it is left in its file, behind a *gate*, which is
//! those of its conditions that can be tested without parsing it. The rest of a file is its *head*,
//! and is parsed as usual. Each list below is a [`Row`].
//! Gates and places are in the cache entry's annex, so a call reads only those that it needs.
//!
//! ```text
//! policy  = layer…                      one for each file that may start a layer
//! layer   = pin, repository, file…      empty if there is no such file
//! file    = name, sum on disk, head, (index key, ticket for its gates)…, (sum as text, ticket for places)
//! gate    = (kind of condition, patterns)…, (number of a rule, clues)…
//! places  = ((first line, end)…)…       one for each rule
//! head    = (first line, text)…
//! ```

mod excerpt;
mod fetch;
mod gate;
mod stock;

pub(super) use fetch::fetch;
pub(super) use stock::stock;

use super::{Layer, Placed, Policy};
use crate::data::format::condition::Condition;
use crate::data::format::list::Text;
use crate::data::format::policy::{Origin, PolicyFile, Rule, Verdict};
use crate::machine::Facts;
use crate::machine::cache::{Annex, Ticket, sum};
use crate::model::fault::FAULT_RULE;
use crate::text::packed::Row;
use gate::Gate;
use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::rc::Rc;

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
    /// Of its text.
    sum: usize,
    annex: Rc<Annex>,
    sections: Vec<Section>,
    places: Ticket<'static>,
    /// Once a rule is needed.
    opened: OnceCell<Option<Opened>>,
    whole: OnceCell<Option<PolicyFile>>,
}

#[derive(Clone, Debug)]
struct Section {
    key: &'static str,
    ticket: Ticket<'static>,
    gates: OnceCell<Option<Vec<Gate>>>,
}

#[derive(Clone, Debug)]
struct Opened {
    lines: Vec<&'static str>,
    /// Each one's place, and the rule once it is parsed.
    rules: Vec<(Row<'static>, OnceCell<Option<&'static Rule>>)>,
}

impl Shelf {
    fn new(file: Text, sections: &'static str, places: &'static str, annex: Rc<Annex>) -> Self {
        let (mut row, mut sections) = (Row(sections), Vec::new());
        while let (Some(key), Some(ticket)) = (row.next(), row.next()) {
            sections.push(Section { key, ticket: Row(ticket), gates: OnceCell::new() });
        }
        let (mut places, (opened, whole)) = (Row(places), Default::default());
        Self { file, sum: places.number(), annex, sections, places, opened, whole }
    }

    fn stored(&self, ticket: Ticket) -> Option<Row<'static>> {
        Some(Row(self.annex.text(ticket)?.leak()))
    }

    fn gates(&self, key: &str) -> Option<&[Gate]> {
        let Some(own) = self.sections.iter().find(|one| one.key == key) else { return Some(&[]) };
        own.gates.get_or_init(|| self.stored(own.ticket).map(Gate::unpack_all)).as_deref()
    }

    fn rule(&self, number: usize, facts: &dyn Facts) -> Option<&'static Rule> {
        let open = || {
            let (places, text) = (self.stored(self.places)?, self.text(facts)?);
            let rules = places.map(|place| (Row(place), OnceCell::new())).collect();
            Some(Opened { lines: text.leak().split_inclusive('\n').collect(), rules })
        };
        let Opened { lines, rules } = self.opened.get_or_init(open).as_ref()?;
        let (place, rule) = &rules[number];
        *rule.get_or_init(|| {
            let (mut place, mut ranges) = (*place, Vec::new());
            while !place.0.is_empty() {
                ranges.push(place.number()..place.number());
            }
            excerpt::parse(&excerpt::pack(lines, &ranges), self.file)?.rules.0.first()
        })
    }

    /// Without the annex, for when that is damaged.
    fn all_under(&self, key: &str, facts: &dyn Facts) -> Vec<&'static Rule> {
        let parse = || PolicyFile::parse(&self.text(facts)?, self.file).ok();
        let Some(file) = self.whole.get_or_init(parse) else { return vec![&CHANGED] };
        file.index.find(key).map(|at| &file.rules.0[at]).collect()
    }

    /// `None` if it has changed since the head was parsed.
    fn text(&self, facts: &dyn Facts) -> Option<String> {
        facts.read(&self.file).ok().filter(|text| sum(text) == self.sum)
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
        let mut all = Vec::new();
        for (layer, Layer { shelves, files, .. }) in self.layers.iter().enumerate() {
            for shelf in shelves {
                let admitted = shelf.gates(key).and_then(|gates| {
                    let (origin, mut numbers) =
                        (Origin { file: shelf.file, line: 0 }, BTreeSet::new());
                    for gate in gates.iter().filter(|gate| opens(&gate.conditions, layer, origin)) {
                        let rules =
                            gate.rules().filter(|&(_, it)| it.0.is_empty() || are_there(it));
                        numbers.extend(rules.map(|(number, _)| number));
                    }
                    numbers.into_iter().map(|number| shelf.rule(number, facts)).collect()
                });
                let rules = admitted.unwrap_or_else(|| {
                    let in_heads = || files.iter().flat_map(|file| file.rules.0);
                    let mut rules = shelf.all_under(key, facts);
                    rules.retain(|rule| !in_heads().any(|other| other.origin == rule.origin));
                    rules
                });
                all.extend(rules.into_iter().map(|item| Placed { layer, item }));
            }
        }
        all
    }
}
