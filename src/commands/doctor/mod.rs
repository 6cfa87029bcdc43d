//! `hx-hook doctor`: proves, host by host, that the hook runs.

mod binary;
mod probe;
mod report;
mod team;
mod undo;

use super::busy::Busy;
use super::{absolute, chosen, no_host_found, style};
use crate::data::format::condition::HostName;
use crate::hosts;
use crate::machine::Facts;
use crate::machine::system::System;
use crate::setup::HostSetup;
use crate::setup::checkup::Checkup;
use crate::setup::machine::Machine;
use crate::setup::sync::override_lines;
use crate::store::log::Record;
use crate::store::log::part::LogPart;
use anyhow::{Result, ensure};
use std::process::ExitCode;
use std::time::{Duration, UNIX_EPOCH};

#[derive(Debug, clap::Args)]
pub struct DoctorArgs {
    /// The hosts to examine [default: every host found on this machine]
    #[arg(value_name = "HOST")]
    hosts: Vec<HostName>,
    /// List all that a note is about, not only the first few
    #[arg(long)]
    all: bool,
}

pub fn doctor(args: DoctorArgs) -> Result<ExitCode> {
    let machine = Machine::this_one()?;
    let hosts = chosen(&args.hosts, |host| host.is_present(&machine));
    ensure!(!hosts.is_empty(), no_host_found("doctor"));
    let busy = Busy::with("Trying the hook");
    let mut is_healthy = true;
    let of_hosts = hosts.into_iter().map(|host| (host.name(), examine(host, &machine)));
    let of_the_rest =
        std::iter::once_with(|| ("undo", undo::examine())).chain(seals()?).chain(imported());
    for (title, checkup) in of_hosts.chain(of_the_rest) {
        is_healthy &= checkup.faults().next().is_none();
        busy.aside(&|| report::print(title, &checkup.remarks, args.all));
    }
    Ok(if is_healthy { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// `None` unless a line overrides a sealed section.
fn seals() -> Result<Option<(&'static str, Checkup)>> {
    let mut checkup = Checkup::default();
    for line in override_lines::against_seals(&absolute(None)?, &hosts::setups(), &System::new()) {
        checkup.fault(line.to_string(), "take that line out");
    }
    Ok((!checkup.remarks.is_empty()).then_some(("seals", checkup)))
}

/// `None` unless the rules that `init` has brought over are out of force.
fn imported() -> Option<(&'static str, Checkup)> {
    let mut checkup = Checkup::default();
    checkup.note(super::init::note_on_include(&System::new())?);
    Some(("policy", checkup))
}

fn examine(host: &dyn HostSetup, machine: &Machine) -> Checkup {
    let mut checkup = Checkup::default();
    if let Err(error) = host.examine(machine, &mut checkup) {
        checkup.fault(format!("{error:#}"), "correct that, and run `hx-hook doctor` again");
        return checkup;
    }
    host.examine_others(machine, &mut checkup);
    if checkup.takes_no_hook {
        return checkup;
    }
    if !checkup.is_registered() {
        checkup.needs_install(host.name(), "the hook is not registered");
        return checkup;
    }
    for probe in std::mem::take(&mut checkup.probes) {
        let command = &probe.command;
        match probe.run(machine) {
            Ok(()) => checkup.fine(format!("`{command}` denies a probe under a bare PATH")),
            Err(error) => checkup
                .needs_install(host.name(), format!("`{command}` did not deny a probe: {error:#}")),
        }
        binary::examine(command, machine, &mut checkup);
    }
    if let Some((place, error)) = crate::store::unwritable(&System::new()) {
        checkup.fault(
            format!(
                "{} cannot be written ({error}), so the log, approvals and scopes do not work",
                place.display()
            ),
            "make it writable for you, or free some space",
        );
    }
    team::examine(host, machine, &mut checkup);
    match last_fired(host.name()) {
        Some(ago) => checkup.fine(format!("last fired {} ago", style::roughly(ago))),
        None => {
            checkup.note("the log has no call from it yet; a running session may need a restart")
        }
    }
    checkup
}

fn last_fired(host: &str) -> Option<Duration> {
    let (field, mut last) = (format!(r#""host":"{host}""#), None);
    let mut is_found = |line: &str| {
        last = line.contains(&field).then(|| serde_json::from_str::<Record>(line).ok()).flatten();
        last.is_some()
    };
    let parts = LogPart::since(System::new().state(), UNIX_EPOCH);
    parts.iter().rev().find(|part| part.backwards(&mut is_found))?;
    Some(humantime::parse_rfc3339(&last?.time).ok()?.elapsed().unwrap_or_default())
}
