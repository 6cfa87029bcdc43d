//! A throw-away home and project, and the binary run inside them.

use assert_cmd::Command;
use hx_hook::machine::sample::Sample;
use serde_json::{Value, json};
use std::ops::Deref;

pub struct World(Sample);

impl Deref for World {
    type Target = Sample;

    fn deref(&self) -> &Sample {
        &self.0
    }
}

/// A reply as Claude Code would understand it.
#[derive(Debug)]
pub struct Answer {
    pub verdict: &'static str,
    pub report: String,
    pub input: Value,
}

impl World {
    pub fn new() -> Self {
        Self(Sample::new().unwrap())
    }

    /// Writes a file, relative to the project or, after `~/`, to the home.
    pub fn file(&self, name: &str, text: impl AsRef<[u8]>) -> &Self {
        self.write(&name.replacen("~/", "../", 1), text).unwrap();
        self
    }

    /// Reads a file, named in the same way.
    pub fn text(&self, name: &str) -> String {
        std::fs::read_to_string(format!("{}/{}", self.project, name.replacen("~/", "../", 1)))
            .unwrap()
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_hx-hook"));
        command.env_clear().env("HOME", &self.home).env("PATH", "/usr/local/bin:/usr/bin:/bin");
        command.env("TZ", "UTC");
        command.current_dir(&self.project).args(arguments);
        command
    }

    /// A Claude Code payload.
    pub fn payload(&self, tool: &str, input: Value) -> Value {
        json!({
            "session_id": "session-1",
            "cwd": self.project,
            "model": "claude-opus-5-6",
            "hook_event_name": "PreToolUse",
            "tool_name": tool,
            "tool_input": input,
        })
    }

    /// Recorded payloads and cases call the home `/home/dev`.
    pub fn localise(&self, text: &str) -> String {
        text.replace("/home/dev", &self.home)
    }

    pub fn fixture(&self, name: &str) -> String {
        let file = format!("{}/fixtures/{name}", env!("CARGO_MANIFEST_DIR"));
        self.localise(&std::fs::read_to_string(file).unwrap())
    }

    pub fn hook(&self, payload: &Value) -> Answer {
        Answer::of(self.command(&["hook", "claude-code"]).write_stdin(payload.to_string()))
    }

    pub fn bash(&self, command: &str) -> Answer {
        self.hook(&self.payload("Bash", json!({ "command": self.localise(command) })))
    }

    pub fn log(&self) -> Vec<Value> {
        let files =
            hx_hook::store::log::files::list(&format!("{}/.local/state/hx-hook", self.home));
        let text: String =
            files.iter().map(|file| std::fs::read_to_string(file).unwrap()).collect();
        text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

impl Answer {
    pub fn of(hook: &mut Command) -> Self {
        let output = hook.output().unwrap();
        if output.status.code() == Some(2) {
            let report = String::from_utf8_lossy(&output.stderr).trim_end().to_owned();
            return Self { verdict: "deny", report, input: Value::Null };
        }
        assert!(output.status.success(), "{output:?}");
        let reply: Value = match output.stdout.as_slice() {
            [] => Value::Null,
            text => serde_json::from_slice(text).unwrap(),
        };
        let specific = &reply["hookSpecificOutput"];
        let input = specific["updatedInput"].clone();
        let verdict = match specific["permissionDecision"].as_str() {
            Some("deny") => "deny",
            Some("ask") => "ask",
            Some(other) => panic!("`{other}` would skip the user's own prompt"),
            None if input.is_null() => "allow",
            None => "rewrite",
        };
        Self {
            verdict,
            report: reply["systemMessage"].as_str().unwrap_or_default().to_owned(),
            input,
        }
    }
}
