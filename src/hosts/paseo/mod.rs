//! Paseo runs agents of other hosts, whose decoders call on this folder for the caller's place
//! in Paseo and for Paseo's tools. As a host of its own it is only the backstop plugin.

mod backstop;
mod cli;
mod daemon;
mod options;
mod permit;
mod placement;
mod providers;
mod record;
mod setup;
mod sync;
mod tools;

pub use placement::{adopt, adopt_by_session};
pub use tools::{describe_tool, updated_input};

use super::{Host, Signs};
use crate::data::format::condition::HostName;
use crate::machine::Facts;
use crate::policy::needs::Need;
use crate::text::path;

/// Set for every agent that Paseo runs.
pub const AGENT_VARIABLE: &str = "PASEO_AGENT_ID";
const HOME_VARIABLE: &str = "PASEO_HOME";
const USUAL_HOME: &str = "~/.paseo";

pub static HOST: Host = Host {
    name: HostName::Paseo,
    protocol: &Paseo,
    setup: &Paseo,
    // Its agents show what their own clients do.
    shows: &Need::ALL,
    repeats_calls: false,
    signs: Signs { variables: &[AGENT_VARIABLE], programs: &["paseo"], folders: &["/@getpaseo/"] },
    command_line: Some(cli::read),
    transcripts: None,
};

struct Paseo;

fn home(facts: &dyn Facts) -> String {
    let named = facts.env(HOME_VARIABLE).filter(|folder| !folder.is_empty());
    path::expand_home(facts.home(), named.as_deref().unwrap_or(USUAL_HOME))
}
