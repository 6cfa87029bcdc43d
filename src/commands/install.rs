//! `hx-hook install` and `uninstall`.

use super::{chosen, no_host_found, screen};
use crate::data::format::condition::HostName;
use crate::setup::HostSetup;
use crate::setup::checkup::Checkup;
use crate::setup::edit::Plan;
use crate::setup::machine::Machine;
use crate::text::one_line;
use anyhow::{Context, Result, ensure};
use std::io::Write;
use std::process::ExitCode;

/// The arguments of `install` and `uninstall`.
#[derive(Debug, clap::Args)]
pub struct InstallArgs {
    /// The hosts to change [default: every host found on this machine]
    #[arg(value_name = "HOST")]
    hosts: Vec<HostName>,
    /// Show the changes as a diff and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Change the machine's managed settings, which no user or project can switch off (needs root)
    #[arg(long)]
    managed: bool,
}

/// Registers this binary as the hook of each chosen host.
pub fn install(args: InstallArgs) -> Result<ExitCode> {
    let machine = Machine::this_one()?;
    let hosts = args.chosen(|host| host.is_present(&machine))?;
    ensure!(!hosts.is_empty(), no_host_found("install"));
    let wording = Wording { changed: "installed", unchanged: "already installed" };
    let status = args.carry_out(&hosts, wording, |host| host.install(&machine))?;
    for host in hosts.iter().filter(|_| !args.dry_run) {
        let mut checkup = Checkup::default();
        host.examine_others(&machine, &mut checkup);
        for (problem, fix) in checkup.faults() {
            warn(&one_line(&format!("{problem}; {fix}")))?;
        }
    }
    Ok(status)
}

/// Removes the hook from each chosen host, whichever copy of hx-hook registered it.
pub fn uninstall(args: InstallArgs) -> Result<ExitCode> {
    let machine = Machine::this_one()?;
    let wording = Wording { changed: "uninstalled", unchanged: "not installed" };
    args.carry_out(&args.chosen(|_| true)?, wording, |host| host.uninstall(&machine))
}

fn warn(text: &str) -> std::io::Result<()> {
    writeln!(anstream::stderr(), "{}", screen::row("warning:", &screen::with_short_home(text)))
}

struct Wording {
    changed: &'static str,
    unchanged: &'static str,
}

impl InstallArgs {
    fn chosen(
        &self,
        by_default: impl Fn(&dyn HostSetup) -> bool,
    ) -> Result<Vec<&'static dyn HostSetup>> {
        if !self.managed {
            return Ok(chosen(&self.hosts, by_default));
        }
        // Under sudo, root's home says nothing of which hosts the users have.
        let hosts = chosen(&self.hosts, |host| host.managed().is_some());
        let managed = |host: &dyn HostSetup| {
            host.managed().with_context(|| format!("`--managed` is not for {}", host.name()))
        };
        hosts.into_iter().map(managed).collect()
    }

    fn carry_out(
        &self,
        hosts: &[&dyn HostSetup],
        wording: Wording,
        plan: impl Fn(&dyn HostSetup) -> Result<Plan>,
    ) -> Result<ExitCode> {
        // Plan everything first, so that one file that cannot be parsed changes no other.
        let plans = hosts.iter().map(|host| plan(*host)).collect::<Result<Vec<_>>>()?;
        let mut out = anstream::stdout();
        for (host, plan) in hosts.iter().zip(plans) {
            let (changed, unchanged) = if plan.is_left_out() {
                ("taken out", "not installed")
            } else {
                (wording.changed, wording.unchanged)
            };
            if plan.changes_nothing() {
                writeln!(out, "{}: {unchanged}", host.name())?;
            } else if self.dry_run {
                plan.show(&mut out)?;
                writeln!(out, "{}: would be {changed}", host.name())?;
            } else {
                screen::relay(|out| plan.apply(out))?;
                writeln!(out, "{}: {changed}", host.name())?;
            }
            for warning in plan.warnings() {
                warn(warning)?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}
