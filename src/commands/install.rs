//! `hx-hook install` and `uninstall`.

use super::{chosen, no_host_found, screen};
use crate::data::format::condition::HostName;
use crate::hosts;
use crate::setup::checkup::Checkup;
use crate::setup::edit::Plan;
use crate::setup::footprint::Footprint;
use crate::setup::machine::Machine;
use crate::setup::{HostSetup, kept_copy};
use crate::text::one_line;
use anyhow::{Context, Result, ensure};
use std::io::{IsTerminal, Write};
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

/// Registers this build as the hook of each chosen host.
pub fn install(args: InstallArgs) -> Result<ExitCode> {
    let machine = Machine::this_one()?;
    let hosts = args.chosen(|host| host.is_present(&machine))?;
    ensure!(!hosts.is_empty(), no_host_found("install"));
    let wording = Wording { changed: "installed", unchanged: "already installed" };
    let plans = plan_all(&hosts, |host| host.install(&machine))?;
    let mut footprint = Footprint::read(&machine);
    plans.iter().flat_map(Plan::paths).for_each(|file| footprint.add_if_missing(file));
    footprint.add_missing_folders(&machine.kept_copy());
    let outcome =
        args.keep_copy(&plans, &machine).and_then(|()| args.carry_out(&hosts, wording, &plans));
    // After a failure too, which may have left some folders.
    if !args.dry_run && !args.managed {
        footprint.add_registrations(&hosts, &machine);
        warn_unless_recorded(footprint.save());
    }
    outcome?;
    for host in hosts.iter().filter(|_| !args.dry_run) {
        let mut checkup = Checkup::default();
        host.examine_others(&machine, &mut checkup);
        for (problem, fix) in checkup.faults() {
            warn(&one_line(&format!("{problem}; {fix}")))?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// Removes the hook from each chosen host, whichever copy of hx-hook registered it.
pub fn uninstall(args: InstallArgs) -> Result<ExitCode> {
    let machine = Machine::this_one()?;
    let wording = Wording { changed: "uninstalled", unchanged: "not installed" };
    let hosts = args.chosen(|_| true)?;
    let mut plans = plan_all(&hosts, |host| host.uninstall(&machine))?;
    let footprint = Footprint::read(&machine);
    plans.iter_mut().for_each(|plan| plan.remove_emptied(&|file| footprint.has_created(file)));
    args.carry_out(&hosts, wording, &plans)?;
    if !args.managed {
        args.clear_up(&plans, &machine)?;
    }
    Ok(ExitCode::SUCCESS)
}

/// An upgrade through npm or Homebrew leaves the kept copy as it was. Replacing it unasked would
/// let any old build that happens to be run become the guard.
pub fn tell_of_another_build() {
    if std::io::stderr().is_terminal()
        && let Ok(machine) = Machine::this_one()
        && machine.kept_copy().exists()
        && kept_copy::is_due(&machine)
    {
        anstream::eprintln!(
            "note: your agents run another build; `hx-hook install` gives them this one"
        );
    }
}

/// Everything is planned first, so that one file that cannot be parsed changes no other.
fn plan_all(
    hosts: &[&dyn HostSetup],
    plan: impl Fn(&dyn HostSetup) -> Result<Plan>,
) -> Result<Vec<Plan>> {
    hosts.iter().map(|host| plan(*host)).collect()
}

fn warn_unless_recorded(outcome: Result<()>) {
    if let Err(error) = outcome {
        let cause = one_line(&format!("{error:#}"));
        anstream::eprintln!("warning: cannot note what `uninstall` should remove: {cause}");
    }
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

    fn keep_copy(&self, plans: &[Plan], machine: &Machine) -> Result<()> {
        if self.managed || plans.iter().all(Plan::is_left_out) || !kept_copy::is_due(machine) {
            return Ok(());
        }
        let copy = machine.kept_copy();
        let copy = copy.display();
        if !self.dry_run {
            kept_copy::write(machine).with_context(|| format!("cannot write {copy}"))?;
        }
        let done = if self.dry_run { "would copy" } else { "copied" };
        screen::say_of_files(&format!("{done} this binary to {copy}"));
        Ok(())
    }

    /// Removes what `install` made and no host needs any more.
    fn clear_up(&self, plans: &[Plan], machine: &Machine) -> Result<()> {
        let mut footprint = Footprint::read(machine);
        footprint.add_registrations(&hosts::setups(), machine);
        plans.iter().flat_map(Plan::paths).for_each(|file| footprint.forget(file));
        let copy = machine.kept_copy();
        if copy.exists() && !footprint.needs_kept_copy() {
            let shown = copy.display();
            if self.dry_run {
                screen::say_of_files(&format!("would remove {shown}"));
            } else {
                std::fs::remove_file(&copy).with_context(|| format!("cannot remove {shown}"))?;
                screen::say_of_files(&format!("removed {shown}"));
                screen::say("Restart any agent that is still running.");
            }
        }
        if !self.dry_run {
            warn_unless_recorded(footprint.tidy());
        }
        Ok(())
    }

    fn carry_out(&self, hosts: &[&dyn HostSetup], wording: Wording, plans: &[Plan]) -> Result<()> {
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
        Ok(())
    }
}
