//! DeepSeek Harness.

mod protocol;
mod setup;

use super::{Host, Signs};
use crate::data::format::condition::HostName;
use crate::policy::needs::Need;

pub static HOST: Host = Host {
    name: HostName::Dsh,
    protocol: &Dsh,
    setup: &Dsh,
    shows: &[Need::UnloggedContext],
    repeats_calls: false,
    signs: Signs {
        variables: &["DSH_SHELL", "DSH_SESSION_ID"],
        programs: &["dsh"],
        folders: &["/@deepseek-ai/dsh"],
    },
    command_line: None,
    transcripts: None,
};

struct Dsh;
