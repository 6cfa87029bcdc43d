//! The folders that a call goes to, whose projects may have rules of their own.

use super::world::World;
use crate::data::format::condition::Place;
use crate::model::effect::{Effect, Kind};
use crate::model::run::Run;
use crate::text::marked::MarkedStr;
use crate::text::path;
use std::collections::BTreeMap;

/// How many earlier folders a relative `cd` may start from, since a subshell's `cd` ends with it.
const MOST_STARTS: usize = 8;

/// For each folder other than the call's own, the positions of the effects that may happen there.
pub type Visits = BTreeMap<String, Vec<usize>>;

pub fn visits(world: &World) -> Visits {
    let mut visits = Visits::new();
    let mut trail: Vec<String> = Vec::new();
    let mut own_folder = None;
    let is_here = |(_, effect): &(usize, &Effect)| effect.place == Place::ThisMachine;
    for (at, effect) in world.trace.effects.iter().enumerate().filter(is_here) {
        if let (Kind::Run, Some(run)) = (&effect.kind, &effect.by) {
            own_folder = folder_option(run).and_then(|word| find(world, &trail, word));
            match (&*run.program, run.arguments().last().map(|word| &*word.text)) {
                ("popd", _) => drop(trail.pop()),
                ("cd", Some(word)) if word == "-" => drop(trail.pop()),
                ("cd" | "pushd", Some(word)) => trail.extend(find(world, &trail, word)),
                ("cd", None) => trail.push(world.facts.home().to_owned()),
                _ => {}
            }
        }
        let folder = own_folder.as_ref().or(trail.last());
        if let Some(folder) = folder.filter(|&folder| *folder != world.call.cwd) {
            visits.entry(folder.clone()).or_default().push(at);
        }
    }
    visits
}

fn folder_option(run: &Run) -> Option<&MarkedStr> {
    run.values("-C").last().filter(|_| matches!(&*run.program, "git" | "make"))
}

fn find(world: &World, trail: &[String], word: &MarkedStr) -> Option<String> {
    let word = world.provenances.resolve(word);
    let starts = trail.iter().rev().take(MOST_STARTS).chain([&world.call.cwd]);
    let mut folders = starts.map(|start| path::normalise(&path::join(start, &word.plain())));
    folders.find(|folder| *folder == world.call.cwd || world.facts.is_folder(folder))
}
