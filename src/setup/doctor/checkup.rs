//! What one host's setup tells `doctor`.

use serde_json::Value;

/// The shell command that each host's probe payload asks for. It is judged, and never run.
pub const PROBE_COMMAND: &str = "hx-hook approve doctor";

#[derive(Default)]
pub struct Checkup {
    pub(super) probes: Vec<Probe>,
    pub(super) remarks: Vec<Remark>,
}

pub(super) struct Probe {
    pub command: String,
    pub payload: Value,
    /// Part of the report that a working hook gives.
    pub expected: &'static str,
}

pub(super) enum Remark {
    Fine(String),
    Note(String),
    Fault { problem: String, fix: String },
}

impl Checkup {
    /// The host runs the shell line `command`, as `place` says. `payload` asks for [`PROBE_COMMAND`].
    pub fn registered(&mut self, place: &std::path::Path, command: String, payload: Value) {
        self.registered_to(place, command, payload, "deny guard.person-only");
    }

    /// For a hook that sees no shell commands, and answers `payload` with `expected`.
    pub fn registered_to(
        &mut self,
        place: &std::path::Path,
        command: String,
        payload: Value,
        expected: &'static str,
    ) {
        self.fine(format!("registered in {}", place.display()));
        self.probes.push(Probe { command, payload, expected });
    }

    pub fn is_registered(&self) -> bool {
        !self.probes.is_empty()
    }

    pub fn fine(&mut self, text: impl Into<String>) {
        self.remarks.push(Remark::Fine(text.into()));
    }

    /// Worth knowing, but no reason to fail.
    pub fn note(&mut self, text: impl Into<String>) {
        self.remarks.push(Remark::Note(text.into()));
    }

    pub fn fault(&mut self, problem: impl Into<String>, fix: impl Into<String>) {
        self.remarks.push(Remark::Fault { problem: problem.into(), fix: fix.into() });
    }

    /// A fault that installing again cures.
    pub fn needs_install(&mut self, host: &str, problem: impl Into<String>) {
        self.fault(problem, format!("run `hx-hook install {host}`"));
    }
}
