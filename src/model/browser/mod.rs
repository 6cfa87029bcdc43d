//! A host's own browser, and playwright-cli, which stands in for it.

pub mod session;
mod translate;

pub use translate::translate;

use super::call::Route;
use serde::{Deserialize, Serialize};

pub const PROGRAM: &str = "playwright-cli";

/// A call of a native browser tool that playwright-cli has an equivalent for.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Browsing {
    /// The host's name for the tool; for an MCP tool, `server/tool`.
    pub tool: String,
    /// The page that it opens.
    pub url: Option<String>,
    pub steps: Vec<Step>,
    /// Whether the caller's native browser has failed since the user last spoke.
    pub disconnected: bool,
    /// `Input` if the host can run the steps in the call's place.
    pub route: Route,
}

/// One run of playwright-cli.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Step {
    pub subcommand: String,
    /// As shell words, each after a blank.
    pub arguments: String,
    /// The same with a blank for text that is typed, if there is any.
    #[serde(skip)]
    pub without_text: Option<String>,
    /// Whether it can start the session.
    pub opens: bool,
    /// Whether the agent has something to fill in or to leave out.
    pub is_rough: bool,
}

impl Step {
    pub fn leave_out_text(&mut self) {
        if let Some(arguments) = self.without_text.take() {
            self.arguments = arguments;
        }
    }
}
