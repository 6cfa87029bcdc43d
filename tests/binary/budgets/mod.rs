//! Budgets, through the hook and its state.

mod calls;
mod layers;
mod slots;
mod tokens;

use crate::layers::ACCOUNT;
use crate::opencode::with;
use crate::world::{Answer, World};
use serde_json::{Value, json};

const STATE: &str = "~/.local/state/hx-hook/team/budgets";
const SENDS_BACK: &str = "[[rule]]\nid = 'my.end'\naction = 'deny'\nends = '*'\nreason = 'More.'\n";

fn budgeted(conditions: &str, budget: &str) -> String {
    let head = "[[rule]]\nid = 'my.budget'\naction = 'deny'\nreason = 'Enough.'";
    format!("{head}\n{conditions}\nbudget = {{ {budget} }}\n")
}

fn at_once(most: u32) -> String {
    budgeted("starts = '*'", &format!("most = {most}, per = 'live'"))
}

fn under(policy: &str) -> World {
    let world = World::new();
    world.file(ACCOUNT, policy);
    world
}

/// One of Claude Code's events.
fn event(world: &World, name: &str, fields: Value) -> Value {
    let common = json!({
        "hook_event_name": name,
        "transcript_path": format!("{}/transcript.jsonl", world.home),
        "session_id": "session-1",
        "cwd": world.project,
        "model": "claude-opus-5-6",
    });
    with(common, fields)
}

fn call(world: &World, id: &str, tool: &str, input: Value) -> Value {
    event(world, "PreToolUse", json!({ "tool_use_id": id, "tool_name": tool, "tool_input": input }))
}

fn dispatch(world: &World, id: &str) -> Value {
    call(world, id, "Agent", json!({ "prompt": "write_set: src/" }))
}

fn start(world: &World, id: &str) -> &'static str {
    world.hook(&dispatch(world, id)).verdict
}

fn bash(world: &World, id: &str, command: &str) -> Value {
    call(world, id, "Bash", json!({ "command": command }))
}

/// The event after the dispatch `id`, whose agent is `of-<id>`.
fn result(world: &World, id: &str, status: &str) -> Value {
    let response = json!({ "status": status, "agentId": format!("of-{id}") });
    with(
        dispatch(world, id),
        json!({ "hook_event_name": "PostToolUse", "tool_response": response }),
    )
}

/// Makes the event one of the agent that the dispatch `id` started.
fn by_child(world: &World, id: &str, event: Value) -> Value {
    let record = json!({ "agentType": "general-purpose", "toolUseId": id, "spawnDepth": 1 });
    world.file(&format!("~/transcript/subagents/agent-of-{id}.meta.json"), record.to_string());
    with(event, json!({ "agent_id": format!("of-{id}"), "agent_type": "general-purpose" }))
}

fn racing(world: &World, payload: impl Fn(&str) -> Value) -> Vec<Answer> {
    let payloads: Vec<_> = (0..64).map(|id| payload(&id.to_string())).collect();
    std::thread::scope(|scope| {
        let racers: Vec<_> = payloads.iter().map(|one| scope.spawn(|| world.hook(one))).collect();
        racers.into_iter().map(|racer| racer.join().unwrap()).collect()
    })
}

fn state_files(world: &World) -> Vec<std::path::PathBuf> {
    let entries = std::fs::read_dir(STATE.replacen('~', &world.home, 1)).into_iter().flatten();
    entries.map(|entry| entry.unwrap().path()).collect()
}

/// Moves every charge into the past.
fn let_pass(world: &World, minutes: u64) {
    for file in state_files(world) {
        let mut tally: Value = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
        for charge in tally.as_array_mut().unwrap() {
            for key in ["since", "until"] {
                charge[key] = (charge[key].as_u64().unwrap() - minutes * 60).into();
            }
        }
        std::fs::write(file, tally.to_string()).unwrap();
    }
}
