//! GitHub Copilot CLI.

mod cli;
mod dispatch;
mod output;
mod protocol;
mod session;
mod setup;
mod tools;

use super::{Host, Signs};
use crate::data::format::condition::HostName;
use crate::policy::needs::Need;

pub static HOST: Host = Host {
    name: HostName::Copilot,
    protocol: &Copilot,
    setup: &Copilot,
    shows: &[Need::Caller, Need::End, Need::Tokens, Need::UnloggedContext],
    repeats_calls: false,
    signs: Signs {
        variables: &["COPILOT_CLI", "COPILOT_AGENT_SESSION_ID"],
        programs: &["copilot"],
        folders: &["/@github/copilot/"],
    },
    command_line: Some(cli::read),
    transcripts: None,
};

const HOME_VARIABLE: &str = "COPILOT_HOME";
const USUAL_HOME: &str = ".copilot";
/// Below a project's root, the stronger first.
const PROJECT_SETTINGS: [&str; 2] =
    [".github/copilot/settings.local.json", ".github/copilot/settings.json"];

struct Copilot;

fn own_folder(facts: &dyn crate::machine::Facts) -> String {
    facts.host_folder(HOME_VARIABLE, USUAL_HOME)
}
