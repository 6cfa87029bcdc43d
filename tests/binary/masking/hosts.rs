//! Each host's recorded results, with a made-up token where the recording has a stand-in.

use super::{PLACEHOLDER, shape, token, updated};
use crate::world::World;
use regex::Regex;
use serde_json::{Value, json};

/// The payload, and the reply to it, which holds no token.
fn recorded(world: &World, host: &str, name: &str) -> (Value, Value) {
    let (token, text) = (token(), world.fixture(&format!("outputs/{host}/{name}")));
    // What a local server answers is not masked.
    let text = text.replace("127.0.0.1", "example.com");
    let text = Regex::new("FAKESECRET_[a-z]+").unwrap().replace_all(&text, &token);
    let reply = world.after(host, &text);
    assert!(!reply.to_string().contains(&token[4..]), "{name}: {reply}");
    (text.parse().unwrap(), reply)
}

fn each_recorded(host: &str, check: impl Fn(&str, Value, Value)) {
    let world = World::new();
    let folder = format!("{}/fixtures/outputs/{host}", env!("CARGO_MANIFEST_DIR"));
    for entry in std::fs::read_dir(folder).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        let (payload, reply) = recorded(&world, host, &name);
        check(&name, payload, reply);
    }
    assert!(world.log().len() > 3);
}

#[test]
fn claude_code_gets_the_same_shape_or_else_the_user_is_told() {
    each_recorded("claude-code", |name, payload, reply| {
        if payload["hook_event_name"] == "PostToolUse" {
            assert_eq!(shape(updated(&reply)), shape(&payload["tool_response"]), "{name}");
            assert!(updated(&reply).to_string().contains(PLACEHOLDER), "{name}");
            assert!(reply["hookSpecificOutput"]["additionalContext"].is_string());
            assert_eq!(reply["systemMessage"], Value::Null);
        } else {
            assert!(reply["systemMessage"].as_str().unwrap().contains("was shown a secret"));
            assert_eq!(reply["hookSpecificOutput"]["hookEventName"], payload["hook_event_name"]);
        }
    });
}

#[test]
fn opencode_gets_the_same_shape() {
    each_recorded("opencode", |name, payload, reply| {
        let sent = ["result", "error", "output"].iter().find_map(|key| payload.get(key)).unwrap();
        assert_eq!(shape(&reply["output"]), shape(sent), "{name}");
        assert!(reply["output"].to_string().contains(PLACEHOLDER), "{name}");
    });
}

#[test]
fn opencodes_children_and_browser_errors_are_masked_too() {
    let (world, token) = (World::new(), token());
    for (name, place) in [
        ("v2-after-subagent", "/result/content/0/text"),
        ("v1-after-task", "/output/output"),
        ("v2-after-browser-disconnected", "/error/message"),
    ] {
        let text = world.fixture(&format!("payloads/opencode/{name}.json"));
        let mut payload: Value = text.replace("127.0.0.1", "example.com").parse().unwrap();
        let text = payload.pointer_mut(place).unwrap();
        *text = format!("{} {token}", text.as_str().unwrap()).into();
        let output = world.after("opencode", payload)["output"].to_string();
        assert!(output.contains(PLACEHOLDER) && !output.contains(&token), "{name}");
    }
}

#[test]
fn codex_and_gemini_get_text_that_says_the_call_ran() {
    for (host, decision) in [("codex", "block"), ("gemini", "deny")] {
        each_recorded(host, |name, _, reply| {
            let reason = reply["reason"].as_str().unwrap();
            assert_eq!(reply["decision"], decision);
            assert!(reason.starts_with("The call was not blocked: it ran"), "{name}");
            assert!(reason.split_once("Its output:\n").unwrap().1.contains("token=[hx-hook: "));
        });
    }
    let world = World::new();
    for (host, name, status) in [
        ("codex", "PostToolUse.Bash-exit-3", "ran. Its exit status is not known"),
        ("codex", "PostToolUse.mcp", "ran and reported no error."),
        ("gemini", "AfterTool.shell", "ran and reported no error."),
        ("gemini", "AfterTool.shell-exit-3", "ran and failed with exit code 3."),
        ("gemini", "AfterTool.mcp-error", "ran and failed."),
    ] {
        let (_, reply) = recorded(&world, host, &format!("{name}.json"));
        assert!(reply["reason"].as_str().unwrap().contains(status), "{name}: {reply}");
    }
}

#[test]
fn a_long_output_keeps_both_ends_within_what_codex_takes() {
    let world = World::new();
    let output = format!("{}\n{}error: the end", token(), "é line\n".repeat(5000));
    let reply =
        world.after("codex", world.result("Bash", json!({ "command": "make" }), output.into()));
    let reason = reply["reason"].as_str().unwrap();
    assert!(reason.len() < 10_000 && reason.ends_with("error: the end"));
    assert!(reason.contains("Its output:\n[hx-hook: ") && reason.contains("bytes are left out"));
}

#[test]
fn cursor_gets_mcp_results_masked_and_a_warning_about_others() {
    let (world, token) = (World::new(), token());
    let result = json!({ "content": [{ "type": "text", "text": token }] });
    let reply_to = |tool| {
        let payload = json!({
            "hook_event_name": "postToolUse", "cursor_version": "2", "tool_name": tool,
            "workspace_roots": [world.project], "tool_input": {}, "tool_output": result.to_string(),
        });
        let reply = world.after("cursor", payload);
        assert!(!reply.to_string().contains(&token));
        reply
    };
    assert_eq!(shape(&reply_to("MCP:get")["updated_mcp_tool_output"]), shape(&result));
    let reply = reply_to("Shell");
    assert_eq!(reply["updated_mcp_tool_output"], Value::Null);
    assert!(reply["additional_context"].as_str().unwrap().contains("was shown a secret"));
}
