//! `tools.toml`: the command that a call of an MCP tool, or of a host's own, amounts to.

use super::list::{List, Table, Text};
use serde::Deserialize;

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ToolTable {
    /// Choices of arguments or of servers that several entries share, used as `$name`.
    pub shared: Table<Text>,
    /// Hosts' own tools, by their exact names.
    pub own: List<ToolEntry>,
    /// MCP tools, by globs for the end of their names.
    pub mcp: List<ToolEntry>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ToolEntry {
    pub names: List<Text>,
    /// Globs of which one must occur in the server's or the tool's name.
    pub only: List<Text>,
    pub except: List<Text>,
    /// Arguments, each with a glob for its value.
    pub when: Table<Text>,
    /// Arguments that must be absent.
    pub without: Option<Text>,
    /// The arguments that name the folder to run in.
    pub folder: Option<Text>,
    /// Commands that have the same effects as the tool.
    pub like: List<Text>,
    /// Commands that the tool runs, so that rules see the program too.
    pub runs: List<Text>,
    /// The arguments that the commands get as standard input.
    pub input: Option<Text>,
    /// The text may be meant for a program other than a shell, so it need not parse.
    pub typed: bool,
    /// It deletes something that a service holds.
    pub destroys: bool,
}

impl ToolTable {
    /// What `$name` stands for. Any other text stands for itself.
    pub fn spelled_out(&self, text: &'static str) -> &'static str {
        text.strip_prefix('$').and_then(|name| self.shared.get(name)).map_or(text, |found| found.0)
    }

    /// A `$name` that is not defined, and so would silently match nothing.
    pub fn undefined_name(&self) -> Option<&'static str> {
        let texts = self.own.0.iter().chain(self.mcp.0).flat_map(|entry| {
            let lists = [entry.only, entry.except, entry.like, entry.runs];
            let single = [entry.without, entry.folder, entry.input].into_iter().flatten();
            let keys = entry.when.entries().iter().map(|(key, _)| *key);
            lists.into_iter().flat_map(|list| list.0).copied().chain(single).chain(keys)
        });
        let mut words = texts.flat_map(|text| text.0.split([' ', '<', '>', '|']));
        words.find(|&word| self.spelled_out(word).starts_with('$'))
    }
}
