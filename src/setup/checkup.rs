//! What one host's setup tells `doctor`.

use serde_json::Value;

/// The shell command that each host's probe payload asks for. It is judged, and never run.
pub const PROBE_COMMAND: &str = "hx-hook approve doctor";

#[derive(Default)]
pub struct Checkup {
    pub probes: Vec<Probe>,
    pub remarks: Vec<Remark>,
    /// This version of the host cannot run the hook, so a missing one is no fault.
    pub takes_no_hook: bool,
}

pub struct Probe {
    pub command: String,
    pub payload: Value,
    pub tries: Trial,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Trial {
    /// The payload asks for [`PROBE_COMMAND`].
    Command,
    /// It starts a top-tier agent. The user's policy may allow that, so it is left out.
    Dispatch,
}

#[derive(PartialEq)]
pub enum Remark {
    Fine(String),
    Note(String),
    /// One note about several things.
    NoteOnEach {
        text: String,
        things: Vec<String>,
    },
    Fault {
        problem: String,
        fix: String,
    },
}

impl Checkup {
    /// The host runs the shell line `command`, as `place` says.
    /// `payload` asks for [`PROBE_COMMAND`].
    pub fn registered(&mut self, place: &std::path::Path, command: String, payload: Value) {
        self.registered_to(place, command, payload, Trial::Command);
    }

    /// For a hook that sees no shell commands.
    pub fn registered_to(
        &mut self,
        place: &std::path::Path,
        command: String,
        payload: Value,
        tries: Trial,
    ) {
        self.fine(format!("registered in {}", place.display()));
        self.probes.push(Probe { command, payload, tries });
    }

    pub fn takes_no_hook(&mut self, why: &str) {
        self.takes_no_hook = true;
        self.note(why);
    }

    pub fn is_registered(&self) -> bool {
        !self.probes.is_empty()
    }

    /// Each problem with its fix.
    pub fn faults(&self) -> impl Iterator<Item = (&str, &str)> {
        self.remarks.iter().filter_map(|remark| match remark {
            Remark::Fault { problem, fix } => Some((&**problem, &**fix)),
            _ => None,
        })
    }

    pub fn fine(&mut self, text: impl Into<String>) {
        self.remarks.push(Remark::Fine(text.into()));
    }

    /// Worth knowing, but no reason to fail.
    pub fn note(&mut self, text: impl Into<String>) {
        self.remarks.push(Remark::Note(text.into()));
    }

    /// Joins the note with the same text, if there is one.
    pub fn note_on(&mut self, thing: String, text: String) {
        for remark in &mut self.remarks {
            if let Remark::NoteOnEach { text: known, things } = remark
                && *known == text
            {
                let is_new = !things.contains(&thing);
                return things.extend(is_new.then_some(thing));
            }
        }
        self.remarks.push(Remark::NoteOnEach { text, things: vec![thing] });
    }

    pub fn fault(&mut self, problem: impl Into<String>, fix: impl Into<String>) {
        self.remarks.push(Remark::Fault { problem: problem.into(), fix: fix.into() });
    }

    /// The hook works, but an earlier release has registered it for fewer events.
    pub fn lacks_events(&mut self, host: &str) {
        self.note(format!("it does not hear of every prompt and result, as masking, undo and the log need; run `hx-hook install {host}` again"));
    }

    pub fn lacks_start_events(&mut self, host: &str) {
        self.note(format!("it does not hear when an agent starts, so it briefs none; run `hx-hook install {host}` again"));
    }

    /// A fault that installing again cures.
    pub fn needs_install(&mut self, host: &str, problem: impl Into<String>) {
        self.fault(problem, format!("run `hx-hook install {host}`"));
    }
}
