//! Undo. These tests really delete and overwrite, with their own commands in a throw-away home.

mod agents;
mod bounds;
mod commands;
mod faults;
mod notices;
mod own_work;
mod places;
mod promise;
mod questions;
mod sequences;

use crate::world::{Answer, World};
use serde_json::{Value, json};
use std::cell::Cell;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

/// File times come from a coarse clock, and a real call is never this close to its hooks.
const TICK: Duration = Duration::from_millis(25);

/// A Claude Code session whose calls are really carried out.
struct Session<'w> {
    world: &'w World,
    id: &'static str,
    /// An earlier release's registration hears of no result.
    hears_results: bool,
    calls: Cell<usize>,
}

impl<'w> Session<'w> {
    fn new(world: &'w World, id: &'static str) -> Self {
        Self { world, id, hears_results: true, calls: Cell::new(0) }
    }

    fn prompted(world: &'w World) -> Self {
        let session = Self::new(world, "one");
        std::thread::sleep(TICK);
        assert_eq!(session.prompt(), "");
        session
    }

    fn prompt(&self) -> String {
        let event = json!({ "hook_event_name": "UserPromptSubmit", "session_id": self.id, "cwd": self.world.project, "prompt": "Go on" });
        let answer = self.world.hook(&event);
        assert_eq!(answer.verdict, "allow");
        answer.report
    }

    fn payload(&self, tool: &str, input: Value) -> Value {
        let mut payload = self.world.payload(tool, input);
        payload["session_id"] = self.id.into();
        payload["tool_use_id"] =
            format!("call-{}", self.calls.replace(self.calls.get() + 1)).into();
        payload
    }

    fn proposes(&self, command: &str) -> Answer {
        self.world.hook(&self.payload("Bash", json!({ "command": command })))
    }

    /// The person says yes to an ask. The report joins those before and after the call.
    fn call(&self, tool: &str, input: Value, act: impl FnOnce()) -> Answer {
        let mut payload = self.payload(tool, input);
        let mut answer = self.world.hook(&payload);
        assert_ne!(answer.verdict, "deny", "{answer:?}");
        act();
        if self.hears_results {
            payload["hook_event_name"] = "PostToolUse".into();
            answer.report += &self.world.hook(&payload).report;
        } else {
            std::thread::sleep(TICK);
        }
        answer
    }

    fn runs(&self, command: &str) -> Answer {
        self.call("Bash", json!({ "command": command }), || self.world.really(command))
    }

    /// A program that no table knows does what `command` does.
    fn runs_unknown(&self, command: &str) -> Answer {
        self.call("Bash", json!({ "command": "tidy-up --all" }), || {
            std::thread::sleep(TICK);
            self.world.really(command);
        })
    }

    fn writes(&self, file: &str, text: &str) -> Answer {
        let input = json!({ "file_path": self.world.at(file), "content": text });
        self.call("Write", input, || _ = self.world.file(file, text))
    }
}

impl World {
    fn really(&self, command: &str) {
        let mut shell = Command::new("/bin/sh");
        shell.env_clear().env("HOME", &self.home).env("PATH", "/usr/bin:/bin");
        let output = shell.current_dir(&self.project).args(["-ec", command]).output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }

    fn at(&self, file: &str) -> PathBuf {
        Path::new(&self.project).join(file)
    }

    fn has(&self, file: &str) -> bool {
        self.at(file).symlink_metadata().is_ok()
    }

    #[track_caller]
    fn undo(&self, arguments: &[&str]) -> String {
        self.prints(&[&["undo"], arguments].concat(), 0)
    }

    fn incidents(&self) -> Vec<Value> {
        self.undo(&["--json"]).lines().map(|line| line.parse().unwrap()).collect()
    }

    fn store(&self) -> PathBuf {
        Path::new(&self.home).join(".local/state/hx-hook/undo")
    }

    fn copies(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.store().join("copies")).into_iter().flatten();
        entries.map(|entry| entry.unwrap().path()).collect()
    }

    fn copy_of(&self, content: impl AsRef<[u8]>) -> Option<PathBuf> {
        self.copies().into_iter().find(|copy| fs::read(copy).unwrap() == content.as_ref())
    }

    fn with_settings(self, settings: &str) -> Self {
        self.file("~/.agents/policy.toml", format!("[undo]\n{settings}\n"));
        self
    }
}

/// The id in the line that tells how to get files back.
#[track_caller]
fn id_in(answer: &Answer) -> &str {
    let (_, rest) = answer.report.split_once("`hx-hook undo ").expect(&answer.report);
    &rest[..6]
}

fn noise(seed: u64, length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}
