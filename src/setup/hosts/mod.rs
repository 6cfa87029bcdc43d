//! What setting up means for each host: one file a host.

mod claude_code;
mod codex;
mod cursor;
mod dsh;
mod gemini;
mod hooks_file;
mod opencode;
pub mod paseo;

use anyhow::Result;

use super::doctor::Checkup;
use super::edit::Plan;
use super::machine::Machine;
use crate::host::HostName;

impl HostName {
    pub(crate) fn setup(self) -> &'static dyn HostSetup {
        match self {
            Self::ClaudeCode => &claude_code::ClaudeCode,
            Self::Opencode => &opencode::OpenCode,
            Self::Paseo => &paseo::Paseo,
            Self::Codex => &codex::Codex,
            Self::Cursor => &cursor::Cursor,
            Self::Gemini => &gemini::Gemini,
            Self::Dsh => &dsh::Dsh,
        }
    }
}

/// The hosts named or, if none is, those that `by_default` picks.
pub fn chosen(
    named: &[HostName],
    by_default: impl Fn(&dyn HostSetup) -> bool,
) -> Vec<&'static dyn HostSetup> {
    let is_chosen = |host: &&HostName| match named {
        [] => by_default(host.setup()),
        named => named.contains(host),
    };
    HostName::ALL.iter().filter(is_chosen).map(|host| host.setup()).collect()
}

/// Reads a host's files and plans changes to them. It writes nothing itself.
pub trait HostSetup {
    fn host(&self) -> HostName;
    fn is_present(&self, machine: &Machine) -> bool;
    fn install(&self, machine: &Machine) -> Result<Plan>;
    fn uninstall(&self, machine: &Machine) -> Result<Plan>;

    /// The host's name on the command line.
    fn name(&self) -> &'static str {
        self.host().name()
    }

    /// For `doctor`: tells `checkup` of the registered command, with a probe payload, and of any
    /// setting or other hook that works against it. `doctor` runs the probe and reads the log.
    fn examine(&self, machine: &Machine, checkup: &mut Checkup) -> Result<()>;

    /// For `doctor`, and after `install`: the faults of other hosts that this one relies on.
    fn examine_others(&self, _: &Machine, _: &mut Checkup) {}

    /// For `sync`: the file of instructions that the host reads in every project, if it has one.
    fn instruction_file(&self, _: &Machine) -> Option<std::path::PathBuf> {
        None
    }

    /// The same host set up for every user of the machine, if it can be.
    fn managed(&self) -> Option<&'static dyn HostSetup> {
        None
    }
}
