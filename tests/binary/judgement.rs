//! The built-in rules, on commands as agents type them. No command here is ever run.

use crate::world::World;
use serde_json::Value;

#[test]
fn every_reported_case_comes_out_right() {
    let world = World::new();
    for line in world.fixture("reported.jsonl").lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let answer =
            world.hook(&world.payload(case["tool"].as_str().unwrap(), case["input"].clone()));
        let is_stopped = matches!(answer.verdict, "ask" | "deny");
        assert_eq!(is_stopped, case["expect"] == "stop", "{}: {answer:?}", case["id"]);
    }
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
