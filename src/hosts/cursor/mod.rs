//! Cursor.

mod output;
mod protocol;
mod setup;

use super::{Host, Signs};
use crate::data::format::condition::HostName;
use crate::policy::needs::Need;

pub static HOST: Host = Host {
    name: HostName::Cursor,
    protocol: &Cursor,
    setup: &Cursor,
    shows: &[Need::UnloggedContext],
    repeats_calls: true,
    signs: Signs {
        variables: &["CURSOR_AGENT", "CURSOR_SANDBOX"],
        // The editor is left out, because people use its terminal too.
        programs: &["cursor-agent"],
        folders: &["/cursor-agent/versions/"],
    },
    command_line: None,
    transcripts: None,
};

struct Cursor;
