//! Registering hx-hook with hosts. Each host plans its edits; only `edit` touches the disk.

mod edit;
mod hosts;
mod json_file;
mod machine;
mod nested_hooks;

use std::io::Write;
use std::process::ExitCode;

use anyhow::{Result, ensure};

use edit::Plan;
use hosts::{Host, HostSetup};
use machine::Machine;

/// The arguments of `install` and `uninstall`.
#[derive(Debug, clap::Args)]
pub struct InstallArgs {
    /// The hosts to change [default: every host found on this machine]
    #[arg(value_name = "HOST")]
    hosts: Vec<Host>,
    /// Show the changes as a diff and write nothing
    #[arg(long)]
    dry_run: bool,
}

/// Registers this binary as the hook of each chosen host.
pub fn install(args: InstallArgs) -> Result<ExitCode> {
    let machine = Machine::this_one()?;
    let hosts = args.chosen(|host| host.is_present(&machine));
    ensure!(
        !hosts.is_empty(),
        "found no supported host on this machine; name one, as in `hx-hook install claude-code`"
    );
    let wording = Wording { changed: "installed", unchanged: "already installed" };
    args.carry_out(&hosts, wording, |host| host.install(&machine))
}

/// Removes the hook from each chosen host, whichever copy of hx-hook registered it.
pub fn uninstall(args: InstallArgs) -> Result<ExitCode> {
    let machine = Machine::this_one()?;
    let wording = Wording { changed: "uninstalled", unchanged: "not installed" };
    args.carry_out(&args.chosen(|_| true), wording, |host| host.uninstall(&machine))
}

struct Wording {
    changed: &'static str,
    unchanged: &'static str,
}

impl InstallArgs {
    fn chosen(&self, by_default: impl Fn(&dyn HostSetup) -> bool) -> Vec<&'static dyn HostSetup> {
        let is_chosen = |host: &&Host| match self.hosts.as_slice() {
            [] => by_default(host.setup()),
            named => named.contains(host),
        };
        let all = <Host as clap::ValueEnum>::value_variants();
        all.iter().filter(is_chosen).map(|host| host.setup()).collect()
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
            if plan.changes_nothing() {
                writeln!(out, "{}: {}", host.name(), wording.unchanged)?;
            } else if self.dry_run {
                plan.show(&mut out)?;
                writeln!(out, "{}: would be {}", host.name(), wording.changed)?;
            } else {
                plan.apply(&mut out)?;
                writeln!(out, "{}: {}", host.name(), wording.changed)?;
            }
            for warning in plan.warnings() {
                writeln!(anstream::stderr(), "warning: {warning}")?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}
