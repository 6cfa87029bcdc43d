//! `hx-hook undo`: lists what calls have deleted or replaced, and brings it back.

mod bring_back;
mod list;
mod preview;

use super::busy::Busy;
use super::person::Person;
use super::{absolute, status, style};
use crate::engine::shortest;
use crate::hosts::USUAL;
use crate::machine::Facts;
use crate::machine::system::System;
use crate::policy::Policy;
use crate::store::undo::{self, Extent, FileVersion, Purge, SECOND, Wanted};
use crate::text::{one_line, path};
use anstream::println;
use anyhow::{Result, bail, ensure};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::process::ExitCode;
use std::time::{Duration, Instant};

/// How long a command waits for hooks that are saving.
const PATIENCE: Duration = Duration::from_secs(30);
const READING: &str = "Reading what is saved";

#[derive(clap::Args)]
pub struct UndoArgs {
    /// An id from the list, paths, or an id and some of its paths
    #[arg(value_name = "ID|PATH")]
    targets: Vec<OsString>,
    /// Show what would change, and change nothing
    #[arg(long, short = 'n', requires = "targets", group = "mode")]
    dry_run: bool,
    /// List each path's saved versions
    #[arg(long, requires = "targets", group = "mode")]
    list: bool,
    /// Drop each path's saved copies (for a person only)
    #[arg(long, requires = "targets", group = "mode")]
    forget: bool,
    /// List every call, not only the latest
    #[arg(long, conflicts_with = "targets")]
    all: bool,
    /// Print a list as JSON, one value a line
    #[arg(long, conflicts_with_all = ["dry_run", "forget"])]
    json: bool,
}

/// Where the command runs.
struct Here {
    system: System,
    policy: Policy,
    folder: String,
}

pub fn run(arguments: UndoArgs) -> Result<ExitCode> {
    let (system, named) = (System::new(), absolute(None)?);
    let policy = Policy::load(&USUAL.situation_in(&named), &system);
    let here = Here { folder: system.real_path(&named), system, policy };
    let absolute =
        |target| path::normalise(&path::join(&named, &crate::text::file_name::from_system(target)));
    let targets: Vec<_> = arguments.targets.iter().map(absolute).collect();
    if targets.is_empty() {
        return here.list_incidents(arguments.all, arguments.json).map(|()| ExitCode::SUCCESS);
    }
    if arguments.forget {
        return here.forget(&targets);
    }
    ensure!(arguments.list || !arguments.json, "--json goes with a list; add --list");
    let busy = Busy::with(READING);
    let wanted = here.wanted(&targets)?;
    if arguments.list {
        drop(busy);
        wanted.iter().try_for_each(|one| here.list_versions(one, arguments.json))?;
        return Ok(ExitCode::SUCCESS);
    }
    let files: BTreeMap<&str, &FileVersion> = wanted.iter().flat_map(Wanted::differing).collect();
    drop(busy);
    if files.is_empty() {
        let is_folder = wanted.iter().all(|one| one.extent == Extent::Folder);
        println!(
            "{}",
            if is_folder {
                "No saved file is missing there. To go back in a file, name it."
            } else {
                "Nothing differs from what was saved."
            }
        );
        return Ok(ExitCode::SUCCESS);
    }
    if arguments.dry_run { here.preview(&files) } else { here.bring_back(&files) }.map(status)
}

impl Here {
    fn wanted(&self, targets: &[String]) -> Result<Vec<Wanted>> {
        let mut all = Vec::new();
        for (at, target) in targets.iter().enumerate() {
            let mut wanted = undo::wanted(&self.system, target);
            let picks = &targets[at + 1..];
            let is_picked_from = wanted.extent == Extent::Incident
                && picks.first().is_some_and(|next| {
                    undo::wanted(&self.system, next).extent != Extent::Incident
                });
            if is_picked_from {
                let (mut left, id) = (std::mem::take(&mut wanted.files), path::name(target));
                for pick in picks {
                    let places = undo::spellings(&self.system, pick);
                    let fits = |file: &str| places.iter().any(|it| path::below(it, file).is_some());
                    wanted.files.extend(left.extract_if(.., |file, _| fits(file)));
                    ensure!(
                        wanted.files.keys().any(|file| fits(file)),
                        "{id} has no such file as `{}`; `hx-hook undo --list {id}` lists its files",
                        self.name(pick)
                    );
                }
            }
            if wanted.files.is_empty() {
                bail!(
                    "nothing is saved under `{}`; `hx-hook undo` lists what is",
                    self.name(target)
                );
            }
            all.push(wanted);
            if is_picked_from {
                break;
            }
        }
        Ok(all)
    }

    fn forget(&self, targets: &[String]) -> Result<ExitCode> {
        Person::at_terminal("undo --forget")?;
        let paths: Vec<_> =
            targets.iter().flat_map(|target| undo::spellings(&self.system, target)).collect();
        let purge = Purge { paths: &paths, ..Purge::default() };
        let busy = Busy::with("Dropping the copies");
        let dropped = undo::purge(
            self.system.state(),
            self.policy.undo(),
            &purge,
            Instant::now() + PATIENCE * 10,
        )?;
        drop(busy);
        ensure!(
            dropped > 0,
            "nothing is saved there; --forget takes paths, which `hx-hook undo` lists"
        );
        println!("The saved copies are gone. To keep a file from being saved again, add it to");
        println!("`skip` under `[undo]` in ~/.agents/policy.toml.");
        Ok(ExitCode::SUCCESS)
    }

    /// As short as it can be written here, and safe to print.
    fn name(&self, file: &str) -> String {
        one_line(&shortest(file, &self.folder, &self.system))
    }
}

fn ago(time: u64) -> String {
    format!(
        "{} ago",
        style::roughly(Duration::from_secs(undo::now().saturating_sub(time) / SECOND))
    )
}
