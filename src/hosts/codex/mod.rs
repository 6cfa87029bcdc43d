//! Codex.

mod agents;
mod cli;
mod dispatch;
mod import;
mod output;
mod protocol;
mod setup;
mod starlark;
mod trust;

use super::{Host, Signs};
use crate::data::format::condition::HostName;
use crate::policy::needs::Need;

pub static HOST: Host = Host {
    name: HostName::Codex,
    protocol: &Codex,
    setup: &Codex,
    shows: &[Need::Caller, Need::End, Need::Tokens, Need::UnloggedContext],
    repeats_calls: true,
    signs: Signs {
        variables: &["CODEX_THREAD_ID", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED"],
        programs: &["codex"],
        folders: &["/@openai/codex"],
    },
    command_line: Some(cli::read),
    transcripts: None,
};

struct Codex;
