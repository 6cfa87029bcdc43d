//! `browser.toml`: what each native browser tool becomes in playwright-cli.

use super::list::{List, Table, Text};
use serde::Deserialize;

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BrowserTable {
    /// Input fields that no command can honour.
    pub untranslated: List<Text>,
    pub tools: List<BrowserTool>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BrowserTool {
    /// The host's name for the tool; for an MCP tool, `server/tool`.
    pub name: Text,
    /// An input field that lists several inputs, each with its own command.
    pub each: Option<Text>,
    /// Patterns for input fields.
    #[serde(default)]
    pub when: Table<Text>,
    /// The subcommand, its options and its operands. Each word may name one `{field}`.
    pub runs: List<Text>,
    /// Whether the subcommand is `open` for as long as the session is not running.
    #[serde(default)]
    pub opens: bool,
}
