//! Claude Code.

mod agents;
mod aliases;
mod browser;
mod cli;
mod definitions;
mod examine;
mod import;
mod lineage;
mod output;
mod permissions;
mod plugins;
mod prompts;
mod protocol;
mod reply;
mod said;
mod session_settings;
mod settings;
mod setup;
mod sync;
mod tools;
mod transcript;
mod workflow;

pub use settings::MANAGED_SETTINGS;

use super::{Host, Signs, Transcripts};
use crate::data::format::condition::HostName;
use crate::policy::needs::Need;

pub static HOST: Host = Host {
    name: HostName::ClaudeCode,
    protocol: &ClaudeCode,
    setup: &ClaudeCode,
    shows: &Need::ALL,
    repeats_calls: false,
    signs: Signs {
        variables: &["CLAUDECODE", "CLAUDE_CODE_SESSION_ATTENDED"],
        programs: &["claude", "claude-code"],
        folders: &["/@anthropic-ai/claude-code/", "/claude/versions/"],
    },
    command_line: Some(cli::read),
    transcripts: Some(Transcripts { folder: transcript::folder, row: transcript::row }),
};

struct ClaudeCode;
