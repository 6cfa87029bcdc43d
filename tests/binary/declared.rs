//! Rules on what an agent has said: `declared` before a call, and `ends` when it is done.

use crate::layers::ACCOUNT;
use crate::teams::{by_child, on, with_preset};
use crate::world::World;
use serde_json::{Value, json};

const LINE: &str = "[triage] fix | light | haiku | direct | one line";

fn user(content: Value) -> Value {
    json!({ "type": "user", "promptId": "now", "message": { "content": content } })
}

fn agent(block: Value) -> Value {
    json!({ "type": "assistant", "message": { "content": [block] } })
}

fn says(text: &str) -> Value {
    agent(json!({ "type": "text", "text": text }))
}

fn result(text: &str) -> Value {
    user(json!([{ "type": "tool_result", "content": text }]))
}

fn write_after(world: &World, rows: &[Value]) -> &'static str {
    let call = agent(json!({ "type": "tool_use", "id": "this", "input": { "content": LINE } }));
    let rows: String = rows.iter().chain([&call]).map(|row| format!("{row}\n")).collect();
    let mut payload = world.payload("Write", json!({ "file_path": "new.js", "content": "" }));
    payload["transcript_path"] = format!("{}/session.jsonl", world.home).into();
    (payload["tool_use_id"], payload["prompt_id"]) = ("this".into(), "now".into());
    world.file("~/session.jsonl", rows).hook(&payload).verdict
}

#[test]
fn only_the_agents_own_words_since_the_user_spoke_count() {
    let world = with_preset("layered-harness");
    let typed = json!({ "attachment": { "type": "queued_command", "commandMode": "prompt" } });
    let mut skill = user("A skill's text.".into());
    skill["isMeta"] = true.into();
    for (expected, rows) in [
        ("allow", vec![says(LINE)]),
        ("allow", vec![says(LINE), result(&"x".repeat(300_000)), says("Now the file.")]),
        ("allow", vec![says(LINE), user("<task-notification>".into()), skill]),
        ("deny", vec![says("Now the file.")]),
        ("deny", vec![user(LINE.into())]),
        ("deny", vec![result(LINE)]),
        ("deny", vec![agent(json!({ "type": "thinking", "thinking": LINE }))]),
        ("deny", vec![says(LINE), user(json!([{ "type": "text", "text": "And this." }]))]),
        ("deny", vec![says(LINE), typed]),
    ] {
        let rows = [vec![user("Fix it.".into())], rows].concat();
        assert_eq!(write_after(&world, &rows), expected, "{:.300}", json!(rows).to_string());
    }
}

#[test]
fn words_beyond_the_end_that_is_read_never_turn_a_stop_into_a_pass() {
    let rows = [user("Fix it.".into()), says(LINE), result(&"x".repeat(17 << 20))];
    let world = with_preset("layered-harness");
    assert_eq!(write_after(&world, &rows), "deny");
    world.file(ACCOUNT, "[[rule]]\nid = 'a'\naction = 'deny'\nwrites = '*'\ndeclared = 'triage'");
    assert_eq!(write_after(&world, &rows), "deny");
    assert_eq!(write_after(&world, &rows[..1]), "allow");
}

#[test]
fn a_host_that_hides_the_words_leaves_nobody_stuck() {
    let world = with_preset("layered-harness");
    let mut touch = world.payload("Bash", json!({ "command": "touch a" }));
    assert_eq!(on("codex", &world, &touch).verdict, "allow");
    touch["transcript_path"] = format!("{}/never-saved.jsonl", world.home).into();
    assert_eq!(world.hook(&touch).verdict, "allow");
}

fn reply(world: &World, host: &str, payload: &Value) -> Value {
    let output = world.command(&["hook", host]).write_stdin(payload.to_string()).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    serde_json::from_slice(&output.stdout).unwrap_or_default()
}

#[test]
fn the_opencode_plugin_is_asked_for_words_only_when_a_rule_needs_them() {
    let world = with_preset("layered-harness");
    let shell = |command: &str| {
        let call = json!({ "tool": "shell", "input": { "command": command }, "canTellSaid": true });
        reply(&world, "opencode", &call)
    };
    assert_eq!(shell("touch a")["wantsSaid"], true);
    assert_eq!(shell("ls"), Value::Null);
    assert_eq!(world.log().len(), 1, "a call that is not judged yet is not logged");
}

#[test]
fn an_agent_is_sent_back_once_and_keeps_its_scope_meanwhile() {
    let world = with_preset("layered-harness");
    let start = |id: &str| {
        let input = json!({ "subagent_type": "worker", "prompt": "write_set: src" });
        let mut payload = by_child(&world, "lead", "lead", "Agent", input);
        payload["tool_use_id"] = id.into();
        world.hook(&payload).verdict
    };
    assert_ne!(start("a"), "deny");
    let mut end = by_child(&world, "a", "worker", "", Value::Null);
    end["hook_event_name"] = "SubagentStop".into();
    end["last_assistant_message"] = "Private words.".into();
    let first = reply(&world, "claude-code", &end);
    assert_eq!(first["decision"], "block");
    assert!(first["reason"].as_str().unwrap().contains("`Verification:`"), "{first}");
    let logged = world.log().pop().unwrap();
    assert!(logged["rule"] == "harness.report" && !logged.to_string().contains("Private"));
    assert_eq!(start("b"), "deny");
    end["stop_hook_active"] = true.into();
    assert_eq!(reply(&world, "claude-code", &end), Value::Null);
    assert_ne!(start("c"), "deny");
}

#[test]
fn no_other_rule_and_no_broken_policy_keeps_an_agent_from_ending() {
    for policy in ["[[rule]]\nid = 'a'\naction = 'deny'\nsubagent = true", "[[rule"] {
        let world = World::new();
        let mut end = by_child(world.file(ACCOUNT, policy), "a", "worker", "", Value::Null);
        end["hook_event_name"] = "SubagentStop".into();
        assert_eq!(reply(&world, "claude-code", &end), Value::Null);
    }
}
