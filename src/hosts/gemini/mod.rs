//! Gemini CLI.

mod output;
mod protocol;
mod setup;

use super::{Host, Signs};
use crate::data::format::condition::HostName;
use crate::policy::needs::Need;

pub static HOST: Host = Host {
    name: HostName::Gemini,
    protocol: &Gemini,
    setup: &Gemini,
    shows: &[Need::UnloggedContext],
    repeats_calls: false,
    signs: Signs {
        variables: &["GEMINI_CLI"],
        programs: &["gemini"],
        folders: &["/@google/gemini-cli/"],
    },
    command_line: None,
    transcripts: None,
};

struct Gemini;
