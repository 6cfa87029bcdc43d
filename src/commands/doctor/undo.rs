//! Shows the store of saved copies, and proves that a file comes back from it.

use crate::commands::style;
use crate::data::format::policy::UndoSettings;
use crate::hosts::USUAL;
use crate::machine::Facts;
use crate::machine::system::System;
use crate::policy::Policy;
use crate::setup::checkup::Checkup;
use crate::store::undo::{self, Copies};
use anyhow::{Context, ensure};
use std::fs;
use std::time::{Duration, Instant};

const TRIAL: &[u8] = b"hx-hook doctor saves this, and brings it back.\n";
const PATIENCE: Duration = Duration::from_secs(10);

pub fn examine() -> Checkup {
    let (system, mut checkup) = (System::new(), Checkup::default());
    let policy = Policy::load(&USUAL.situation_in(system.home()), &system);
    let settings = policy.undo();
    let (folder, size) =
        (undo::folder(system.state()), style::size(undo::size_of_store(system.state())));
    if !settings.enabled {
        checkup.note(format!("it is switched off in ~/.agents/policy.toml; {folder} holds {size}"));
        return checkup;
    }
    let (most, days) = (
        style::size(u64::from(settings.store_mib) << 20),
        style::count(settings.days as usize, "day"),
    );
    if policy.is_account_broken() {
        checkup.note(format!("{folder} holds {size}; nothing expires until the policy is mended"));
    } else {
        checkup.fine(format!("{folder} holds {size} of {most}, for {days}"));
    }
    match save_and_restore(&system, settings) {
        Ok(()) => checkup.fine("a trial file was saved, deleted and brought back"),
        Err(error) => checkup.fault(
            format!("a trial file was not saved and brought back: {error:#}"),
            "make that folder writable for you, or free some space",
        ),
    }
    checkup
}

fn save_and_restore(system: &System, settings: UndoSettings) -> anyhow::Result<()> {
    let scratch = tempfile::tempdir()?;
    let file = system.real_path(&scratch.path().join("trial").to_string_lossy());
    fs::write(&file, TRIAL)?;
    // A hook makes room when the store is full, which a trial is no reason for.
    let settings = UndoSettings { store_mib: u32::MAX, file_mib: 1, ..settings };
    let copies = Copies::open(system.state(), settings, Instant::now() + PATIENCE)?;
    let version = copies.save(&file, None, true)?.context("it has vanished")?;
    fs::remove_file(&file)?;
    undo::restore(system, &file, &version, &mut || Ok(()))?;
    ensure!(fs::read(&file)? == TRIAL, "it came back changed");
    Ok(())
}
