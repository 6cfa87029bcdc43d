//! What the hosts' own settings deny or ask about, in a policy's terms. Each host reads its files.

mod example;
mod rule;

pub use rule::{ImportedRule, merged};

use super::json_file::JsonFile;
use crate::data::format::policy::Verdict;
use serde_json::Value;
use std::path::{Path, PathBuf};

pub const BLANKET: &str = "It is a blanket default, which would stop ordinary work on every host.";

/// All that has been found so far.
#[derive(Default)]
pub struct Permissions {
    pub entries: Vec<Permission>,
    /// Each file with the cause.
    pub unread: Vec<(PathBuf, String)>,
}

/// One entry of a host's settings.
pub struct Permission {
    pub file: PathBuf,
    /// As the user would know it.
    pub written: String,
    pub action: Verdict,
    /// Or why a policy cannot say the same.
    pub meaning: Result<Stop, &'static str>,
}

/// The calls that an entry stops.
#[derive(Clone)]
pub struct Stop {
    pub aim: Aim,
    /// In a policy's syntax.
    pub patterns: Vec<String>,
    pub exceptions: Vec<String>,
    /// A call that it stops, if the pattern would not do as one.
    pub example: Option<String>,
    /// The user's own words on why.
    pub justification: String,
}

/// What a [`Stop`]'s patterns are held against.
#[derive(Clone, Copy, PartialEq)]
pub enum Aim {
    Command,
    Reads,
    Writes,
    ReadsAndWrites,
    /// Reads, and the writes that no program makes.
    ReadsAndEdits,
    Hosts,
    Mcp,
    Skill,
    Starts,
    Tool,
}

impl Permissions {
    pub fn add(
        &mut self,
        file: &Path,
        written: String,
        action: Verdict,
        meaning: Result<Stop, &'static str>,
    ) {
        self.entries.push(Permission { file: file.to_owned(), written, action, meaning });
    }

    pub fn cannot_read(&mut self, file: &Path, error: &anyhow::Error) {
        self.unread.push((file.to_owned(), error.root_cause().to_string()));
    }

    /// A file that is missing or cannot be read holds nothing.
    pub fn json(&mut self, file: &Path) -> Value {
        let opened = JsonFile::open_with_comments(file.to_owned());
        let opened = opened.inspect_err(|error| self.cannot_read(file, error));
        opened.ok().and_then(|json| json.root().to_serde_value()).unwrap_or_default()
    }
}

impl Stop {
    pub fn new(aim: Aim, pattern: &str) -> Self {
        Self::of_any(aim, vec![pattern.to_owned()])
    }

    pub fn of_any(aim: Aim, mut patterns: Vec<String>) -> Self {
        // In a policy, these would start an exception, a list's name and a built-in pattern.
        for pattern in &mut patterns {
            if ["!", "list:", "built-in:"].iter().any(|start| pattern.starts_with(start)) {
                pattern.insert(pattern.find(['!', ':']).unwrap_or_default(), '\\');
            }
        }
        Self { aim, patterns, exceptions: Vec::new(), example: None, justification: String::new() }
    }

    /// Every use of a tool that is not one for commands or files. To ask about each is a default.
    pub fn of_tool(name: &str, action: Verdict) -> Result<Self, &'static str> {
        Ok(match &*name.to_lowercase() {
            _ if action != Verdict::Deny || is_everything(name) => return Err(BLANKET),
            "webfetch" => Self::new(Aim::Tool, "{WebFetch,web_fetch}"),
            "websearch" => Self::new(Aim::Tool, "{WebSearch,web_search,google_web_search}"),
            "agent" | "subagent" | "task" => Self::new(Aim::Starts, "*"),
            "skill" => Self::new(Aim::Skill, "*"),
            _ => Self::new(Aim::Tool, name),
        })
    }
}

/// Whether a host's pattern stands for every command, name or file.
pub fn is_everything(pattern: &str) -> bool {
    pattern.trim_start_matches("./").chars().all(|c| "*/~ ".contains(c))
}
