//! OpenCode 2.x and 1.x.

mod agents;
mod dispatch;
mod event;
mod import;
mod output;
mod protocol;
mod reply;
mod script;
mod setup;
mod sync;
mod tools;

use super::{Host, Signs};
use crate::data::format::condition::HostName;
use crate::policy::needs::Need;

pub static HOST: Host = Host {
    name: HostName::Opencode,
    protocol: &OpenCode,
    setup: &OpenCode,
    shows: &Need::ALL,
    repeats_calls: false,
    signs: Signs {
        variables: &["OPENCODE", "OPENCODE_SESSION_ID"],
        programs: &["opencode"],
        folders: &[],
    },
    command_line: None,
    transcripts: None,
};

struct OpenCode;
