//! The built-in rules, on commands as agents type them. No judged command is ever run.

use crate::world::{Answer, World};
use serde_json::{Value, json};
use std::process::Command;

const CASES: &str = concat!(
    include_str!("../../fixtures/reported.jsonl"),
    include_str!("../../fixtures/faults.jsonl")
);

/// A case may bring committed and other files, harmless commands that set its project up, and
/// variables for the hook.
fn prepared_for(case: &Value) -> World {
    let world = World::new();
    let files = |key: &str| case[key].as_object().into_iter().flatten();
    for (name, text) in files("committed") {
        world.file(name, text.as_str().unwrap()).git(&["add", "--force", name]).unwrap();
        world.git(&["commit", "--quiet", "--message=Add"]).unwrap();
    }
    for (name, text) in files("files") {
        world.file(name, text.as_str().unwrap());
    }
    if let Some(setup) = case["setup"].as_str() {
        let mut shell = Command::new("bash");
        shell
            .args(["-ec", setup])
            .env_clear()
            .env("HOME", &world.home)
            .env("PATH", "/usr/bin:/bin");
        for role in ["AUTHOR", "COMMITTER"] {
            shell
                .env(format!("GIT_{role}_NAME"), "sample")
                .env(format!("GIT_{role}_EMAIL"), "sample@example.com");
        }
        assert!(shell.current_dir(&world.project).output().unwrap().status.success(), "{setup}");
    }
    world
}

#[test]
fn every_reported_case_and_every_known_fault_comes_out_right() {
    let shared = World::new();
    let mut wrong = Vec::new();
    for line in CASES.lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let has_own = ["committed", "files", "setup"].iter().any(|key| case.get(key).is_some());
        let own = has_own.then(|| prepared_for(&case));
        let world = own.as_ref().unwrap_or(&shared);
        let case: Value = serde_json::from_str(&world.localise(line)).unwrap();
        let payload = match case["tool"].as_str() {
            Some(tool) => world.payload(tool, case["input"].clone()),
            None => world.payload("Bash", json!({ "command": case["command"] })),
        };
        let mut hook = world.command(&["hook", "claude-code"]);
        let variables = case["env"].as_object().into_iter().flatten();
        hook.envs(variables.map(|(name, value)| (name, value.as_str().unwrap())));
        let answer = Answer::of(hook.write_stdin(payload.to_string()));
        if matches!(answer.verdict, "ask" | "deny") != (case["expect"] == "stop") {
            wrong.push(format!("{}: {answer:?}", payload["tool_input"]));
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

/// Each line of `fixtures/commands/*.txt` is a verdict and a command, with `⏎` for a line break.
#[test]
fn listed_commands_get_their_verdicts() {
    let world = World::new();
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/commands");
    let mut wrong = Vec::new();
    for file in std::fs::read_dir(folder).unwrap() {
        let text = std::fs::read_to_string(file.unwrap().path()).unwrap();
        for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            let (expected, command) = line.split_once(' ').unwrap();
            let answer = world.bash(&command.trim_start().replace('⏎', "\n"));
            if answer.verdict != expected {
                wrong.push(format!("{line}\n    got {} {}", answer.verdict, answer.report));
            }
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}
