//! `hx-hook doctor`: proves, host by host, that the hook runs.

mod binary;
mod probe;
mod team;
mod undo;

use super::{absolute, chosen, no_host_found, style};
use crate::data::format::condition::HostName;
use crate::hosts;
use crate::machine::Facts;
use crate::machine::system::System;
use crate::setup::HostSetup;
use crate::setup::checkup::{Checkup, Remark};
use crate::setup::machine::Machine;
use crate::setup::sync::override_lines;
use crate::store::log::{Record, files};
use crate::text::one_line;
use anstyle::AnsiColor;
use anyhow::{Result, ensure};
use std::io::Write;
use std::process::ExitCode;
use std::time::Duration;

#[derive(Debug, clap::Args)]
pub struct DoctorArgs {
    /// The hosts to examine [default: every host found on this machine]
    #[arg(value_name = "HOST")]
    hosts: Vec<HostName>,
}

pub fn doctor(args: DoctorArgs) -> Result<ExitCode> {
    let machine = Machine::this_one()?;
    let hosts = chosen(&args.hosts, |host| host.is_present(&machine));
    ensure!(!hosts.is_empty(), no_host_found("doctor"));
    let mut out = anstream::stdout();
    let mut is_healthy = true;
    let of_hosts = hosts.into_iter().map(|host| (host.name(), examine(host, &machine)));
    let of_the_rest = std::iter::once_with(|| ("undo", undo::examine())).chain(seals()?);
    for (title, checkup) in of_hosts.chain(of_the_rest) {
        writeln!(out, "{title}")?;
        is_healthy &= checkup.faults().next().is_none();
        checkup.remarks.iter().try_for_each(|remark| print(remark, &mut out))?;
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
    let field = format!(r#""host":"{host}""#);
    let time = files::list(System::new().state()).iter().rev().find_map(|file| {
        let bytes = std::fs::read(file).ok()?;
        let text = String::from_utf8_lossy(&bytes);
        let mut lines = text.lines().rev().filter(|line| line.contains(&field));
        lines.find_map(|line| Some(serde_json::from_str::<Record>(line).ok()?.time))
    })?;
    Some(humantime::parse_rfc3339(&time).ok()?.elapsed().unwrap_or_default())
}

fn print(remark: &Remark, out: &mut impl Write) -> std::io::Result<()> {
    let mut line = |colour: AnsiColor, label: &str, text: &str| {
        let style = colour.on_default().bold();
        writeln!(out, "  {style}{label:5}{style:#} {}", one_line(text))
    };
    match remark {
        Remark::Fine(text) => line(AnsiColor::Green, "ok", text),
        Remark::Note(text) => line(AnsiColor::Yellow, "note", text),
        Remark::Fault { problem, fix } => {
            line(AnsiColor::Red, "fault", problem)?;
            line(AnsiColor::Cyan, "fix", fix)
        }
    }
}
