//! Reads a shelved policy, if each of its files is as it was.

use super::{Shelf, excerpt};
use crate::data::built_in::PRESETS;
use crate::data::format::list::Text;
use crate::machine::cache::{Annex, sum_of_file};
use crate::machine::{Facts, is_absent};
use crate::policy::load::repository_of;
use crate::policy::{Layer, LayerKind};
use crate::text::packed::Row;
use std::rc::Rc;

/// `starts` are the files that may start a layer.
pub fn fetch(
    (stored, annex): (String, Annex),
    starts: &[(LayerKind, String)],
    facts: &dyn Facts,
) -> Option<Vec<Layer>> {
    let (stored, annex, mut layers) = (&*stored.leak(), Rc::new(annex), Vec::new());
    for ((kind, start), packed) in starts.iter().zip(Row(stored)) {
        let mut row = Row(packed);
        let (pin, repository) = (row.next().filter(|pin| !pin.is_empty()), row.next());
        let is_as_before = match repository {
            None => facts.head(start, 0).is_err_and(|error| is_absent(&error)),
            Some(repository) => pin.is_none() || repository == repository_of(facts, start),
        };
        let (mut files, mut paths, mut shelves) =
            is_as_before.then(<(Vec<_>, Vec<_>, Vec<_>)>::default)?;
        for [name, on_disk, head, sections, places] in row.map(|file| Row(file).parts()) {
            if let Some(preset) = name.strip_prefix("preset:") {
                files.push(*PRESETS.get(preset)?);
                continue;
            }
            if Row(on_disk).number() != sum_of_file(name)? {
                return None;
            }
            files.push(excerpt::parse(head, Text(name))?);
            paths.push(name.to_owned());
            shelves.push(Shelf::new(Text(name), sections, places, Rc::clone(&annex)));
        }
        let layer = Layer::new(*kind, start, files, pin.map(str::to_owned), facts);
        layers.extend(layer.map(|layer| Layer { paths, shelves, ..layer }));
    }
    Some(layers)
}
