//! `hx-hook sync`.

use super::{absolute, check, screen, status, style};
use crate::hosts;
use crate::machine::Facts;
use crate::machine::system::System;
use crate::model::decision::Verdict;
use crate::setup::sync::{AgentsFolder, Update, override_lines};
use crate::text::one_line;
use anstream::println;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct SyncArgs {
    /// Show the changes as a diff and write nothing
    #[arg(long, group = "mode")]
    dry_run: bool,
    /// Only check the sources
    #[arg(long, group = "mode")]
    validate: bool,
    /// Write nothing, and exit with 1 if a host's files are out of date
    #[arg(long, group = "mode")]
    check: bool,
    /// Write this project's roles into its own .claude and .opencode folders, and nothing else
    #[arg(long, conflicts_with_all = ["permissions", "no_permissions"])]
    project: bool,
    /// From now on, copy the rules that fit into Claude Code's own permissions
    #[arg(long)]
    permissions: bool,
    /// Take those copies out again
    #[arg(long, conflicts_with = "permissions")]
    no_permissions: bool,
}

pub fn run(arguments: SyncArgs) -> anyhow::Result<ExitCode> {
    let system = System::new();
    let (cwd, agents) = (absolute(None)?, AgentsFolder::load(&system, hosts::setups())?);
    let agents = if arguments.project { agents.for_project(&cwd)? } else { agents };
    let mut problems = agents.problems();
    let flawed_lines =
        if arguments.validate { override_lines::problems } else { override_lines::against_seals };
    // A project's void line is no reason to leave the account's files out of date.
    let is_for_the_account = !arguments.project && !arguments.validate;
    let folder = if is_for_the_account { system.home() } else { &cwd };
    problems.extend(flawed_lines(folder, &agents.hosts, &system));
    if !problems.is_empty() {
        problems.iter().for_each(|problem| check::show(problem, &system));
        let faults = style::verdict_as(Verdict::Deny, style::count(problems.len(), "fault") + ":");
        println!("{faults} nothing was changed");
        return Ok(ExitCode::FAILURE);
    }
    if arguments.validate {
        show_notes(&agents.notes);
        return Ok(outcome(true, "the sources are valid"));
    }

    let asked = arguments.permissions || arguments.no_permissions;
    let update = Update::plan(&agents, asked.then_some(arguments.permissions))?;
    show_notes(&update.notes);
    let stale = update.paths();
    let count = style::count(stale.len(), "file");
    if arguments.dry_run {
        update.show(&mut anstream::stdout())?;
    } else if arguments.check {
        for path in &stale {
            println!(
                "out of date: {}",
                screen::with_short_home(&one_line(&path.to_string_lossy()))
            );
        }
    } else {
        show_notes(&screen::relay(|out| update.apply(out))?);
    }
    let code = if stale.is_empty() {
        outcome(true, "everything is up to date")
    } else if arguments.dry_run {
        outcome(true, &format!("{count} would change"))
    } else if arguments.check {
        let option = if arguments.project { " --project" } else { "" };
        outcome(false, &format!("`hx-hook sync{option}` would change {count}"))
    } else {
        outcome(true, &format!("{count} changed"))
    };
    let void_lines = override_lines::against_seals(&cwd, &agents.hosts, &system);
    void_lines.iter().for_each(|problem| check::show(problem, &system));
    Ok(if void_lines.is_empty() { code } else { ExitCode::FAILURE })
}

fn show_notes(notes: &[String]) {
    for note in notes {
        check::show_note(note);
    }
}

fn outcome(is_fine: bool, text: &str) -> ExitCode {
    let (colour, label) = if is_fine { (Verdict::Allow, "ok:") } else { (Verdict::Deny, "drift:") };
    println!("{} {text}", style::verdict_as(colour, label));
    status(is_fine)
}
