//! One folder for each host, with its payloads, abilities, registration, checks and sync targets.
//! The rest of the crate asks a [`Host`] what it can do, and never which one it is.

mod claude_code;
mod codex;
mod common;
mod copilot;
mod cursor;
mod dsh;
mod followed;
mod gemini;
mod lossy_path;
mod opencode;
mod option_slot;
mod outputs;
mod paseo;
mod protocol;
pub mod signs;

pub use followed::Followed;
pub use outputs::{Outputs, Replacement, may_hold_output};
pub use protocol::{Event, Protocol, Reply};

use crate::analyse::Invocation;
use crate::data::format::condition::HostName;
use crate::machine::Facts;
use crate::model::call::Call;
use crate::model::fault::Fault;
use crate::model::output::Output;
use crate::policy::Situation;
use crate::policy::needs::Need;
use crate::setup::HostSetup;
use crate::text::json::Object;
use signs::Signs;

/// The host that commands assume when none is named.
pub static USUAL: &Host = &claude_code::HOST;
/// The host that runs other hosts' agents.
pub static ORCHESTRATOR: &Host = &paseo::HOST;

pub struct Host {
    pub name: HostName,
    pub protocol: &'static dyn Protocol,
    pub setup: &'static dyn HostSetup,
    /// Which of the things that team rules need its events show.
    pub shows: &'static [Need],
    /// Whether it is routine for the hook to get one call twice.
    pub repeats_calls: bool,
    pub signs: Signs,
    /// Reads a run of its own program, where the program table names it as the `client`.
    command_line: Option<fn(&mut Invocation)>,
    /// Set if `replay` can read its own record of past sessions.
    pub transcripts: Option<Transcripts>,
}

#[derive(Clone, Copy)]
pub struct Transcripts {
    pub folder: fn(&dyn Facts) -> String,
    pub row: fn(line: &str, &dyn Facts) -> Result<TranscriptRow, Fault>,
}

#[derive(Default)]
pub struct TranscriptRow {
    pub time: String,
    pub calls: Vec<Call>,
}

impl Host {
    pub fn named(name: HostName) -> &'static Self {
        match name {
            HostName::ClaudeCode => &claude_code::HOST,
            HostName::Opencode => &opencode::HOST,
            HostName::Paseo => &paseo::HOST,
            HostName::Codex => &codex::HOST,
            HostName::Cursor => &cursor::HOST,
            HostName::Gemini => &gemini::HOST,
            HostName::Dsh => &dsh::HOST,
            HostName::Copilot => &copilot::HOST,
        }
    }

    pub fn all() -> impl Iterator<Item = &'static Self> + Clone {
        HostName::ALL.into_iter().map(Self::named)
    }

    /// The host that a payload most likely comes from.
    pub fn guess(payload: &Object) -> &'static Self {
        use HostName::*;
        let surest_first = [Cursor, Opencode, Gemini, Codex, Copilot, Dsh, Paseo].map(Self::named);
        surest_first.into_iter().find(|host| host.protocol.recognises(payload)).unwrap_or(USUAL)
    }

    /// The host whose protocol fits a payload that came in under this one's name.
    pub fn sender_of(&'static self, payload: &Object) -> &'static Self {
        self.protocol.real_sender(payload).map_or(self, |other| other.sender_of(payload))
    }

    pub fn decode(&self, payload: &Object, facts: &dyn Facts) -> Result<Event, Fault> {
        let mut event = self.protocol.decode(payload, facts)?;
        if let Event::Call(call, _) = &mut event {
            paseo::describe_tool(call, facts);
        }
        Ok(event)
    }

    /// The output that the event is about to show the model, with the means to replace it.
    pub fn output_in(&self, payload: &Object) -> Option<(&'static dyn Outputs, Output)> {
        let outputs = self.protocol.outputs()?;
        Some((outputs, outputs.output(payload)?))
    }

    pub fn orchestrates(&self) -> bool {
        self.name == ORCHESTRATOR.name
    }

    /// For an agent that a person starts in `cwd`.
    pub fn situation_in(&self, cwd: &str) -> Situation {
        let orchestrator = self.orchestrates().then_some(self.name);
        Situation { orchestrator, ..Situation::in_folder(self.name, cwd) }
    }
}

pub fn read_client(host: HostName, invocation: &mut Invocation) {
    if let Some(read) = Host::named(host).command_line {
        read(invocation);
    }
}

pub fn situation_of(call: &Call) -> Situation {
    Situation {
        orchestrator: call.caller.orchestrated.then_some(ORCHESTRATOR.name),
        started_in: call.started_in.clone(),
        ..Situation::in_folder(call.host, &call.cwd)
    }
}

/// What `install`, `doctor` and `sync` need of each host.
pub fn setups() -> Vec<&'static dyn HostSetup> {
    Host::all().map(|host| host.setup).collect()
}
