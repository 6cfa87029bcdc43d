//! The commands that people run.

mod approve;
mod busy;
mod check;
mod doctor;
pub mod hook;
mod init;
mod install;
mod keys;
mod log;
mod manual;
mod person;
mod quieting;
mod replay;
mod rules;
mod scopes;
mod screen;
mod style;
mod sync;
mod test;
mod test_output;
mod trust;
mod undo;

use crate::data::format::condition::HostName;
use crate::model::decision::Verdict;
use crate::setup::HostSetup;
use crate::text::one_line;
use anstream::eprintln;
use clap::builder::PossibleValue;
use clap::{Parser, Subcommand, ValueEnum};
use std::ffi::OsStr;
use std::io::Write;
use std::process::ExitCode;

/// One guard for every coding agent: it allows, rewrites, asks or denies each tool call.
#[derive(Parser)]
#[command(name = "hx-hook", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Create ~/.agents, and bring over your agents' deny and ask rules
    Init(init::InitArgs),
    /// Register the hook with your coding agents
    Install(install::InstallArgs),
    /// Remove the hook from your coding agents
    Uninstall(install::InstallArgs),
    /// Prove that the hook runs in each of your coding agents
    Doctor(doctor::DoctorArgs),
    /// Render ~/.agents into each coding agent's own files
    Sync(sync::SyncArgs),
    /// Judge a call and explain the verdict, without running or recording anything
    Test(test::TestArgs),
    /// Validate every policy file, and run each rule's examples
    Check,
    /// List the rules in force here, or explain one
    Rules(rules::RulesArgs),
    /// List what calls have deleted or replaced here, or bring it back
    Undo(undo::UndoArgs),
    /// Show past calls and their verdicts, or sum up the week
    Log(log::LogArgs),
    /// Judge past calls again, and list the verdicts that change
    Replay(replay::ReplayArgs),
    /// Let a refused call through (for a person only)
    Approve(approve::ApproveArgs),
    /// Let this project's policy loosen and rewrite (for a person only)
    Trust,
    /// List or release the files and browser sessions that agents hold
    Scopes(scopes::ScopesArgs),
    /// List the names in an env file, without their values
    Keys(keys::KeysArgs),
    /// Print a completion script for a shell
    Completions {
        /// The shell to write it for
        shell: clap_complete::Shell,
    },
    /// Write the man pages into a folder
    Man {
        /// Where to put them, such as ~/.local/share/man/man1
        folder: std::path::PathBuf,
    },
    /// Answer one payload on stdin; this is what hosts call
    Hook {
        /// The host that sends it
        host: HostName,
    },
}

impl ValueEnum for HostName {
    fn value_variants<'a>() -> &'a [Self] {
        &Self::ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(self.name()))
    }
}

/// Returns the exit status: 0, 1 for a check that failed, or 2 for an error.
pub fn run<'a>(arguments: impl Iterator<Item = &'a OsStr>) -> i32 {
    let command = Cli::parse_from(arguments).command;
    if !matches!(command, Command::Install(_) | Command::Uninstall(_) | Command::Doctor(_)) {
        install::tell_of_another_build();
    }
    let outcome = match command {
        Command::Init(arguments) => init::run(arguments),
        Command::Install(arguments) => install::install(arguments),
        Command::Uninstall(arguments) => install::uninstall(arguments),
        Command::Doctor(arguments) => doctor::doctor(arguments),
        Command::Sync(arguments) => sync::run(arguments),
        Command::Test(arguments) => test::run(arguments),
        Command::Check => check::run(),
        Command::Rules(arguments) => rules::run(arguments),
        Command::Undo(arguments) => undo::run(arguments),
        Command::Log(arguments) => log::run(arguments),
        Command::Replay(arguments) => replay::run(arguments),
        Command::Approve(arguments) => approve::run(arguments),
        Command::Trust => trust::run(),
        Command::Scopes(arguments) => scopes::run(arguments),
        Command::Keys(arguments) => keys::run(arguments),
        Command::Completions { shell } => manual::completions(shell),
        Command::Man { folder } => manual::pages(&folder),
        Command::Hook { host } => hook::run(host),
    };
    let _ = std::io::stdout().flush();
    match outcome {
        Ok(status) => i32::from(status != ExitCode::SUCCESS),
        Err(error) if is_closed_pipe(&error) => 0,
        Err(error) => {
            let label = style::verdict_as(Verdict::Deny, "hx-hook:");
            eprintln!("{}", screen::row(&label, &one_line(&format!("{error:#}"))));
            2
        }
    }
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let cause = error.downcast_ref::<std::io::Error>();
    cause.is_some_and(|cause| cause.kind() == std::io::ErrorKind::BrokenPipe)
}

/// The hosts named or, if none is, those that `by_default` picks.
fn chosen(
    named: &[HostName],
    by_default: impl Fn(&dyn HostSetup) -> bool,
) -> Vec<&'static dyn HostSetup> {
    let mut setups = crate::hosts::setups();
    setups.retain(
        |host| if named.is_empty() { by_default(*host) } else { named.contains(&host.host()) },
    );
    setups
}

fn no_host_found(command: &str) -> String {
    let usual = crate::hosts::USUAL.name.name();
    format!("found no supported host on this machine; name one, as in `hx-hook {command} {usual}`")
}

/// The absolute form of a folder or a file given on the command line, or the present folder.
fn absolute(given: Option<&str>) -> anyhow::Result<String> {
    let here = std::env::current_dir()?;
    Ok(crate::text::path::normalise(&crate::text::path::join(
        &crate::text::file_name::from_system(here),
        given.unwrap_or("."),
    )))
}

fn status(is_fine: bool) -> ExitCode {
    if is_fine { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
