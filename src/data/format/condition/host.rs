//! The agent hosts, by name.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum HostName {
    ClaudeCode,
    Opencode,
    Paseo,
    Codex,
    Cursor,
    Gemini,
    Dsh,
    Copilot,
}

impl HostName {
    pub const ALL: [Self; 8] = [
        Self::ClaudeCode,
        Self::Opencode,
        Self::Paseo,
        Self::Codex,
        Self::Cursor,
        Self::Gemini,
        Self::Dsh,
        Self::Copilot,
    ];

    pub const fn name(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude-code",
            Self::Opencode => "opencode",
            Self::Paseo => "paseo",
            Self::Codex => "codex",
            Self::Cursor => "cursor",
            Self::Gemini => "gemini",
            Self::Dsh => "dsh",
            Self::Copilot => "copilot",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|host| host.name() == name)
    }
}
