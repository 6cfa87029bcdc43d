//! Restores files, after saving what they replace.

use super::{Here, PATIENCE};
use crate::commands::busy::Busy;
use crate::commands::{screen, style};
use crate::hosts::signs;
use crate::machine::{Facts, process};
use crate::model::decision::{Decision, Verdict};
use crate::store::log::Record;
use crate::store::undo::{
    self, Cause, Fate, FileVersion, Incident, Purge, Sharing, Status, Tracker, Unsavable, footprint,
};
use crate::text::one_line;
use anstream::{eprintln, println};
use anyhow::{Context, Result};
use std::collections::BTreeMap;
use std::io;
use std::time::Instant;

const MOST_NAMED: usize = 20;
/// For the lines of the history.
const ROOM_A_FILE: u64 = 1 << 10;

impl Here {
    /// Returns whether every file is back.
    pub(super) fn bring_back(&self, files: &BTreeMap<&str, &FileVersion>) -> Result<bool> {
        let (state, deadline) = (self.system.state(), Instant::now() + PATIENCE);
        let busy = Busy::with("Restoring");
        let _turn = undo::lock(&(undo::folder(state) + "/restoring"), Sharing::Alone, deadline)
            .context("cannot lock the store")?;
        self.make_room(files)?;
        let root = self.policy.register_root(&self.folder, &self.system);
        let mut tracker =
            Tracker::open(state, &root, self.policy.undo(), Sharing::Shared, deadline)?;
        let agent = if signs::of_an_agent().is_some() { "an agent" } else { "you" };
        let incident = Incident::new(Some(Cause {
            agent: agent.into(),
            session: String::new(),
            call: "hx-hook undo".into(),
        }));
        let mut watched = tracker.register.watched();
        let (mut restored, mut has_replaced) = (0, false);
        for (&file, version) in files {
            let mut known = watched.remove(file).unwrap_or_default();
            known.path = file.to_owned();
            let mut make_way = || {
                tracker.copies.deadline = Instant::now() + PATIENCE * 10;
                tracker.observe(&mut known, true)?;
                has_replaced |= known.version.is_some();
                tracker.list(Some(&incident), &mut known, Fate::Destroyed.into());
                (known.author, known.due) = (None, None);
                tracker.note(known.clone());
                tracker.commit()
            };
            let explained = |cause: Unsavable| {
                io::Error::other(format!(
                    "what is there cannot be saved first ({cause}); move it away"
                ))
            };
            let outcome = match version.later_journal(file) {
                Some(journal) if !files.contains_key(&*journal) => Err(io::Error::other(format!(
                    "a newer database has left {}, which would damage this one; stop the program \
                     that uses it, and move that file away",
                    self.name(&journal)
                ))),
                _ => undo::restore(&self.system, file, version, &mut || {
                    make_way().map_err(explained)
                }),
            };
            match outcome {
                Ok(()) if restored >= MOST_NAMED => restored += 1,
                Ok(()) => {
                    restored += 1;
                    let label = style::verdict_as(Verdict::Allow, "restored");
                    busy.aside(&|| println!("{label} {}", self.name(file)));
                }
                Err(error) => {
                    let label = style::verdict_as(Verdict::Deny, "refused") + " ";
                    let text = format!("{}: {}", self.name(file), one_line(&error.to_string()));
                    busy.aside(&|| eprintln!("{}", screen::row(&label, &text)));
                }
            }
        }
        drop(busy);
        self.log(restored);
        if restored > MOST_NAMED {
            println!("         and {} more", restored - MOST_NAMED);
        }
        if has_replaced {
            println!(
                "{}",
                style::dim(format!(
                    "What was there is saved. `hx-hook undo {}` goes back.",
                    incident.id
                ))
            );
        }
        Ok(restored == files.len())
    }

    fn log(&self, restored: usize) {
        if restored > 0 {
            // Not earlier, since the restored files' folders are made as the user's own are.
            process::create_privately();
            let (blank, restored_in) =
                (Record::new(&Decision::default()), Some(self.folder.clone()));
            Record { restored, restored_in, ..blank }.append(self.system.state());
        }
    }

    fn make_room(&self, files: &BTreeMap<&str, &FileVersion>) -> Result<(), Unsavable> {
        let (state, settings) = (self.system.state(), self.policy.undo());
        let size =
            |file| Status::of_file(file).ok().flatten().map_or(0, |found| footprint(found.size));
        let room = files.keys().map(|file| size(file) + ROOM_A_FILE).sum();
        let limit = u64::from(settings.store_mib) << 20;
        if undo::size_of_store(state) + room > limit && room < limit {
            let spared: Vec<_> = files.values().map(|version| version.content.clone()).collect();
            undo::purge(
                state,
                settings,
                &Purge { room, spared: &spared, ..Purge::default() },
                Instant::now() + PATIENCE,
            )?;
        }
        Ok(())
    }
}
