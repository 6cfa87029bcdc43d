//! What setting up means for each host: one file a host.

mod claude_code;

use anyhow::Result;

use super::edit::Plan;
use super::machine::Machine;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Host {
    ClaudeCode,
}

impl Host {
    pub fn setup(self) -> &'static dyn HostSetup {
        match self {
            Self::ClaudeCode => &claude_code::ClaudeCode,
        }
    }
}

/// Reads a host's files and plans changes to them. It writes nothing itself.
pub trait HostSetup {
    /// The host's name on the command line.
    fn name(&self) -> &'static str;
    fn is_present(&self, machine: &Machine) -> bool;
    fn install(&self, machine: &Machine) -> Result<Plan>;
    fn uninstall(&self, machine: &Machine) -> Result<Plan>;
}
