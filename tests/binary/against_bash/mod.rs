//! Generated scripts, run in real bash inside a throw-away home and held against the analysis.
//! `SCRIPTS=20000 cargo test against_bash` tries more of them.

mod commands;
mod files;

use crate::world::World;
use fastrand::Rng;
use hx_hook::analyse::{Analysis, analyse};
use hx_hook::data::format::condition::{HostName, Unknown};
use hx_hook::hosts::read_client;
use hx_hook::machine::system::System;
use hx_hook::model::call::{Action, Call};
use hx_hook::model::effect::{Effect, Kind};
use std::fs;

struct Generator(Rng);

impl Generator {
    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.0.usize(..choices.len())]
    }
}

fn script_count() -> u64 {
    std::env::var("SCRIPTS").map_or(250, |count| count.parse().unwrap())
}

/// Puts them into `~/bin`, which is all of a script's PATH.
fn link_programs(world: &World, names: &[&str]) {
    fs::create_dir_all(format!("{}/bin", world.home)).unwrap();
    for name in names {
        let places = ["/usr/bin", "/bin"].map(|folder| format!("{folder}/{name}"));
        let found = places.into_iter().find(|file| fs::exists(file).unwrap()).unwrap();
        std::os::unix::fs::symlink(found, format!("{}/bin/{name}", world.home)).unwrap();
    }
}

/// The script's effects, and whether the analysis gave up, which stops the call.
fn analysed(world: &World, cwd: &str, script: &str) -> (Vec<Effect>, bool) {
    let call = Call::new(HostName::ClaudeCode, "Bash".into(), cwd, Action::Shell(script.into()));
    let Ok(Analysis { effects, .. }) = analyse(&call, &System::isolated(&world.home), read_client)
    else {
        return (Vec::new(), true);
    };
    let gave_up = effects.iter().any(|effect| {
        matches!(effect.kind, Kind::Unknown(Unknown::TooComplex) | Kind::Unparsed(_))
    });
    (effects, gave_up)
}

/// Fails with the shortest of them.
fn report(mut missed: Vec<String>) {
    missed.sort_by_key(String::len);
    let shortest = &missed[..missed.len().min(12)];
    assert!(missed.is_empty(), "{} missed:\n{}", missed.len(), shortest.join("\n"));
}
