//! What Paseo's own files say: its agents' records, and its providers' models.

mod models;
mod record;

pub use models::{Choice, Providers, model_switch, thinking_for};
pub use record::{Agent, parent_in};

use super::Facts;
use crate::path;

/// Set for every agent that Paseo runs.
pub const AGENT_VARIABLE: &str = "PASEO_AGENT_ID";

fn home(facts: &dyn Facts) -> String {
    let named = facts.env("PASEO_HOME").filter(|folder| !folder.is_empty());
    path::expand_home(facts.home(), named.as_deref().unwrap_or("~/.paseo"))
}
