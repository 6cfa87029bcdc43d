//! Random sequences of real writes, moves, deletes, prompts and undos.
//! `SEQUENCES=500 cargo test --test binary undo::sequences` runs more of them.

use super::Session;
use crate::world::World;
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;

const FILES: [&str; 7] =
    ["a.md", "b.md", "lib/c.md", "lib/d.md", "data/e.db", "README.md", "../Documents/f.md"];
const COMMITTED: &str = "# Sample\n";
const STEPS: usize = 30;

type Disk = BTreeMap<&'static str, String>;

struct Trial<'w> {
    session: Session<'w>,
    random: fastrand::Rng,
    /// What must be possible to get back, or still be there.
    promised: BTreeSet<(&'static str, String)>,
    story: Vec<String>,
}

fn disk(world: &World) -> Disk {
    FILES
        .into_iter()
        .filter_map(|file| Some((file, fs::read_to_string(world.at(file)).ok()?)))
        .collect()
}

impl Trial<'_> {
    fn promise(&mut self, holds_for: impl Fn(&str, &str) -> bool) {
        self.promised.extend(
            disk(self.session.world).into_iter().filter(|(file, text)| holds_for(file, text)),
        );
    }

    fn step(&mut self, number: usize) {
        let world = self.session.world;
        let [file, other] = [(); 2].map(|()| self.random.choice(FILES).unwrap());
        // All texts are equally long, so that no size gives a change away.
        let text = format!("text {number:03}");
        let is_unsaved = |file: &str, text: &str| {
            !file.starts_with("..") && (file, text) != ("README.md", COMMITTED)
        };
        let folders = "mkdir -p lib data;";
        let (kind, exists) = (self.random.usize(..11), world.has(file));
        self.story.push(format!("{number}: kind {kind}, {file}, {other}"));
        match kind {
            0 => {
                self.session.prompt();
                self.promise(is_unsaved);
            }
            1 => _ = world.file(file, &text),
            2..=6 => {
                let command = match kind {
                    3 if exists && file != other => format!("{folders} mv {file} {other}"),
                    4 if exists && file != other => format!("{folders} cp {file} {other}"),
                    5 => format!("rm -f {file}"),
                    6 => "rm -rf lib".to_owned(),
                    _ => format!("{folders} echo {text} > {file}"),
                };
                let target = command.rsplit(' ').next().unwrap();
                self.promise(|file, _| file.starts_with(target));
                match kind {
                    2 => self.session.writes(file, &text),
                    _ => self.session.runs(&command),
                };
                if self.session.hears_results || kind < 5 {
                    self.promise_written(target, is_unsaved);
                }
            }
            7 | 8 if !file.starts_with("..") => {
                let command = if kind == 7 {
                    format!("rm -f {file}")
                } else {
                    format!("{folders} printf '{text}' > {file}")
                };
                self.session
                    .call("Bash", json!({ "command": "tidy-up" }), || world.really(&command));
            }
            _ => self.undo(file, kind == 9),
        }
    }

    /// The user may overwrite it before any hook runs again, which is no call's doing.
    fn promise_written(&mut self, target: &str, is_unsaved: impl Fn(&str, &str) -> bool) {
        if !self.session.hears_results {
            self.session.proposes("tidy-up --check");
        }
        self.promise(|file, text| file == target && is_unsaved(file, text));
    }

    fn undo(&mut self, file: &str, by_id: bool) {
        let (world, before) = (self.session.world, disk(self.session.world));
        let incident = self.random.choice(world.incidents()).filter(|_| by_id);
        let target = incident.as_ref().map_or(file, |incident| incident["id"].as_str().unwrap());
        let status = world.command(&["undo", target]).output().unwrap().status.code();
        assert!(status == Some(0) || status == Some(2) && incident.is_none());
        let after = disk(world);
        for (file, text) in before {
            let now = after.get(file).expect("undo has deleted a file");
            self.promised.extend((*now != text).then_some((file, text)));
        }
    }

    /// Brings back each version of each file in turn.
    fn recoverable(&self) -> BTreeSet<(&'static str, String)> {
        let world = self.session.world;
        let mut found = BTreeSet::from_iter(disk(world));
        world.undo(&[]);
        for file in FILES {
            let versions =
                world.command(&["undo", "--list", "--json", file]).output().unwrap().stdout;
            for version in serde_json::Deserializer::from_slice(&versions).into_iter::<Value>() {
                if let Some(id) = version.unwrap()["id"].as_str() {
                    world.undo(&[id, file]);
                    found.insert((file, world.text(file)));
                }
            }
        }
        found
    }
}

#[test]
fn the_promise_holds_and_undo_loses_nothing() {
    let count = std::env::var("SEQUENCES").map_or(12, |count| count.parse().unwrap());
    let mut kept = 0;
    for seed in 0..count {
        let world = World::new();
        world.file(".git/info/exclude", "data/\n").really(if seed % 3 == 0 {
            "rm -rf .git"
        } else {
            "true"
        });
        let session = Session { hears_results: seed % 2 == 0, ..Session::prompted(&world) };
        let mut trial = Trial {
            session,
            random: fastrand::Rng::with_seed(seed),
            promised: BTreeSet::new(),
            story: Vec::new(),
        };
        (0..STEPS).for_each(|number| trial.step(number));
        let recoverable = trial.recoverable();
        let lost: Vec<_> = trial.promised.difference(&recoverable).collect();
        assert!(lost.is_empty(), "seed {seed} lost {lost:?} after {:#?}", trial.story);
        kept += trial.promised.len() as u64;
    }
    assert!(kept > 5 * count, "{kept}");
}
