//! An output that cannot be scanned is withheld, with the cause.

use super::{random, shape, token, updated};
use crate::layers::ACCOUNT;
use crate::world::World;
use hx_hook::model::fault::PAYLOAD_LIMIT;
use serde_json::{Value, json};
use std::io::Write;
use std::process::{Command, Stdio};

const SLOW_RULE: &str =
    "[[rule]]\nid = 'slow'\naction = 'rewrite'\nmask = '[a-m][[:alnum:]]{9000}[^[:alnum:]]{2}'";

fn read_of(world: &World, content: &str) -> Value {
    let file = json!({ "filePath": "/a/b.txt", "content": content, "numLines": 4 });
    world.result(
        "Read",
        json!({ "file_path": "/a/b.txt" }),
        json!({ "type": "text", "file": file }),
    )
}

fn assert_withheld(payload: &Value, reply: &Value, cause: &str) {
    assert_eq!(shape(updated(reply)), shape(&payload["tool_response"]));
    assert_eq!(updated(reply)["type"], "text");
    for text in [&updated(reply)["file"]["content"], &reply["systemMessage"]] {
        let text = text.as_str().unwrap();
        assert!(
            text.starts_with("hx-hook: the output is withheld") && text.contains(cause),
            "{text}"
        );
    }
}

#[test]
fn at_the_deadline() {
    let world = World::new();
    let payload = read_of(world.file(ACCOUNT, SLOW_RULE), &random(4 << 20));
    assert_withheld(&payload, &world.after("claude-code", &payload), "limit of 3 seconds");
    assert!(world.stdout_of(&["log"]).contains("(output withheld)"));
    assert!(world.stdout_of(&["log", "--summary", "--json"]).contains(r#""calls":0,"#));
}

#[test]
fn in_a_crash() {
    let world = World::new();
    let payload = read_of(world.file(ACCOUNT, SLOW_RULE), &random(4 << 20));
    let mut hook = Command::new(env!("CARGO_BIN_EXE_hx-hook"));
    hook.args(["hook", "claude-code"]).env_clear().env("HOME", &world.home);
    let mut child = hook.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(payload.to_string().as_bytes()).unwrap();
    std::thread::sleep(std::time::Duration::from_secs(1));
    Command::new("sh").args(["-c", &format!("kill -ABRT {}", child.id())]).status().unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success());
    assert_withheld(&payload, &serde_json::from_slice(&output.stdout).unwrap(), "crashed");
}

#[test]
fn over_the_size_limit() {
    let world = World::new();
    let payload = read_of(&world, "TEXT");
    let text = "a \\\"line\\\\\\n".repeat(PAYLOAD_LIMIT / 11);
    let reply = world.after("claude-code", payload.to_string().replace("TEXT", &text));
    assert_withheld(&payload, &reply, "over the limit of 64 MiB");
}

#[test]
fn in_a_damaged_payload() {
    let world = World::new();
    let payload = read_of(&world, "a DAMAGE b");
    let text = payload.to_string();
    let (before, after) = text.split_once("DAMAGE").unwrap();
    for damage in [&b"\xff\xfe"[..], b"\\uZZ", b"\\q", b"\x01"] {
        let bytes = [before.as_bytes(), damage, after.as_bytes()].concat();
        let output = world.command(&["hook", "claude-code"]).write_stdin(bytes).output().unwrap();
        assert_withheld(&payload, &serde_json::from_slice(&output.stdout).unwrap(), "the payload");
    }
}

#[test]
fn on_each_host_when_a_shape_is_invalid() {
    let (world, token) = (World::new(), token());
    world.file(ACCOUNT, "[[rule]]\nid = 'own'\naction = 'rewrite'\nmask = '('\nreason = 'r'");
    for (host, name, place, status) in [
        ("codex", "PostToolUse.Bash", "reason", "it ran"),
        ("gemini", "AfterTool.shell-exit-3", "reason", "exit code 3"),
        ("opencode", "v2-after-shell", "report", "itself ran"),
    ] {
        let payload = world.fixture(&format!("outputs/{host}/{name}.json"));
        let reply = world.after(host, payload.replace("FAKESECRET", &token));
        let text = reply[place].as_str().unwrap();
        assert!(text.contains("rule `own` is invalid") && text.contains(status), "{text}");
        assert!(!reply.to_string().contains(&token));
    }
    assert!(crate::check::faults(&world).contains("the regular expression `(` is invalid"));
}

#[test]
fn neither_a_broken_policy_nor_an_odd_input_lets_a_secret_through() {
    let (world, token) = (World::new(), token());
    world.file(ACCOUNT, "[[rule");
    for input in [json!({}), json!("text"), Value::Null] {
        let reply =
            world.after("claude-code", world.result("Bash", input, json!({ "stdout": token })));
        assert!(updated(&reply)["stdout"].as_str().unwrap().starts_with("[hx-hook: secret "));
    }
}
