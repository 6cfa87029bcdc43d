//! What `install`, `doctor` and `sync` ask of a host.

use super::checkup::Checkup;
use super::edit::Plan;
use super::import::Permissions;
use super::inventory::Places;
use super::machine::Machine;
use super::sync::{Piece, SyncRun};
use crate::data::format::condition::HostName;
use anyhow::Result;
use std::path::{Path, PathBuf};

/// Reads a host's files and plans changes to them. It writes nothing itself.
pub trait HostSetup: Sync {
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

    /// For `init`: adds what the user's own settings of this host deny or ask about.
    fn permissions(&self, _: &Machine, _: &mut Permissions) {}

    /// For `sync`: the file of instructions that the host reads in every project, if it has one.
    fn instruction_file(&self, _: &Machine) -> Option<PathBuf> {
        None
    }

    /// For `doctor`: where it looks for agents, skills and MCP servers.
    fn places(&self) -> Places {
        Places::USUAL
    }

    /// Not so for an orchestrator, whose agents are those of other hosts and read their files.
    fn has_own_agents(&self) -> bool {
        true
    }

    /// Whether, for want of such a file, the hook gives it the same text as a session starts.
    fn gets_instructions_by_hook(&self) -> bool {
        false
    }

    /// The files of instructions that it reads in a project, beside `AGENTS.md`.
    fn project_instructions(&self) -> &'static [&'static str] {
        &[]
    }

    /// For `sync`: what it should hold beside its instructions.
    fn pieces(&self, _: &mut SyncRun) -> Result<Vec<Piece>> {
        Ok(Vec::new())
    }

    /// Whether those pieces include a definition for each of the policy's roles.
    fn gets_roles(&self) -> bool {
        false
    }

    /// Whether this is a JSON file of its own that may have comments.
    fn allows_comments(&self, _: &Path) -> bool {
        false
    }

    /// Has it take up the files that `sync` has changed. Returns a note if it did not.
    fn reload(&self, _: &Machine, _changed: &[&Path]) -> Option<String> {
        None
    }

    /// The same host set up for every user of the machine, if it can be.
    fn managed(&self) -> Option<&'static dyn HostSetup> {
        None
    }
}
