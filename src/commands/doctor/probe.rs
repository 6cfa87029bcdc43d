//! Runs a registered command as its host would.

use crate::secrets::redact::excerpt;
use crate::setup::checkup::{Probe, Trial};
use crate::setup::machine::{Machine, wait_at_most};
use anyhow::{Result, ensure};
use std::fs::{self, File};
use std::process::Command;
use std::time::Duration;

const LONGEST_ANSWER: usize = 300;

/// What a host has when a desktop or a service starts it.
const BARE_PATH: &str = "/usr/bin:/bin";
const PATIENCE: Duration = Duration::from_secs(crate::model::fault::DEADLINE_SECONDS as u64 + 2);

impl Probe {
    /// The probe has a state folder of its own, so the user's log never hears of it.
    pub fn run(&self, machine: &Machine) -> Result<()> {
        let scratch = tempfile::tempdir()?;
        let (payload, answer) = (scratch.path().join("payload"), scratch.path().join("answer"));
        fs::write(&payload, self.payload.to_string())?;
        let (home, expected) = match self.tries {
            Trial::Command => (machine.home(), "deny guard.person-only"),
            Trial::Dispatch => (scratch.path(), "deny model.cap"),
        };
        let output = File::create(&answer)?;
        let hook = Command::new("/bin/sh")
            .args(["-c", &format!("exec {}", self.command)])
            .env_clear()
            .env("HOME", home)
            .env("PATH", BARE_PATH)
            .env("XDG_STATE_HOME", scratch.path())
            .current_dir(scratch.path())
            .stdin(File::open(&payload)?)
            .stdout(output.try_clone()?)
            .stderr(output)
            .spawn()?;
        let status = wait_at_most(hook, PATIENCE)?;
        ensure!(status.is_some(), "it gave no answer in {} s", PATIENCE.as_secs());
        let answer = fs::read(answer)?;
        let answer = String::from_utf8_lossy(&answer);
        ensure!(!answer.trim().is_empty(), "it raised no objection");
        ensure!(answer.contains(expected), "it said: {}", excerpt(answer.trim(), LONGEST_ANSWER));
        Ok(())
    }
}
