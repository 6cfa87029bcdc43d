//! A throw-away home in which the real binary runs with an empty environment.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use assert_cmd::Command;
use assert_cmd::assert::Assert;
use predicates::str::contains;
use serde_json::{Value, json};
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_hx-hook");
pub const COPY: &str = ".local/share/hx-hook/bin/hx-hook";
pub const SETTINGS: &str = ".claude/settings.json";

pub struct Home(TempDir);

impl Home {
    /// On the binary's file system, so that it can be hard-linked into the home.
    pub fn new() -> Result<Self> {
        Ok(Self(TempDir::new_in(env!("CARGO_TARGET_TMPDIR"))?))
    }

    pub fn with_settings(text: impl AsRef<[u8]>) -> Result<Self> {
        let home = Self::new()?;
        fs::write(home.place(SETTINGS)?, text)?;
        Ok(home)
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.0.path().join(relative)
    }

    /// A path whose folder exists.
    pub fn place(&self, relative: &str) -> Result<PathBuf> {
        let path = self.path(relative);
        fs::create_dir_all(path.with_file_name(""))?;
        Ok(path)
    }

    pub fn place_binary(&self, relative: &str) -> Result<PathBuf> {
        let path = self.place(relative)?;
        fs::hard_link(BINARY, &path)?;
        Ok(path)
    }

    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.env_clear().env("HOME", self.0.path()).env("PATH", self.path("bin"));
        command.current_dir(self.0.path());
        command
    }

    pub fn run(&self, arguments: &str) -> Assert {
        self.command(BINARY).args(arguments.split(' ')).assert()
    }

    pub fn read(&self, relative: &str) -> Result<String> {
        Ok(fs::read_to_string(self.path(relative))?)
    }

    pub fn settings(&self) -> Result<Value> {
        Ok(serde_json::from_str(self.read(SETTINGS)?.trim_start_matches('\u{feff}'))?)
    }

    pub fn registered_command(&self) -> Result<String> {
        let entry = &self.settings()?["hooks"]["PreToolUse"][0]["hooks"][0];
        Ok(serde_json::from_value(entry["command"].clone())?)
    }

    /// Runs `command` as a host would, and expects it to refuse reading a secret.
    pub fn assert_guards(&self, command: &str) {
        let payload = json!({
            "session_id": "s", "cwd": self.0.path(), "hook_event_name": "PreToolUse",
            "tool_name": "Read", "tool_input": {"file_path": self.path(".env")},
        });
        let mut shell = self.command("/bin/sh");
        let reply = shell.args(["-c", command]).write_stdin(payload.to_string()).assert();
        reply.stdout(contains("deny secrets.read"));
    }
}
