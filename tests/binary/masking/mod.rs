//! Secrets in a call's output are replaced before the model reads them.

mod faults;
mod hosts;
mod known_values;
mod policy;
mod writes;

use crate::world::World;
use fastrand::Rng;
use serde_json::{Value, json};
use std::cell::RefCell;

const PLACEHOLDER: &str = "[hx-hook: secret ";

fn random(length: usize) -> String {
    thread_local!(static RANDOM: RefCell<Rng> = const { RefCell::new(Rng::with_seed(1)) });
    RANDOM.with_borrow_mut(|random| (0..length).map(|_| random.alphanumeric()).collect())
}

fn token() -> String {
    format!("ghp_7{}", random(35))
}

/// As any server issues one, the agent's own too.
fn jwt() -> String {
    format!("eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiI{}.{}", random(41), random(43))
}

impl World {
    /// The reply, which is null if there is none.
    fn after(&self, host: &str, payload: impl ToString) -> Value {
        let mut hook = self.command(&["hook", host]);
        let output = hook.write_stdin(payload.to_string()).output().unwrap();
        assert!(output.status.success(), "{:?}", String::from_utf8_lossy(&output.stderr));
        if output.stdout.is_empty() {
            return Value::Null;
        }
        serde_json::from_slice(&output.stdout).unwrap()
    }

    /// A Claude Code payload after a call.
    fn result(&self, tool: &str, input: Value, response: Value) -> Value {
        let mut payload = self.payload(tool, input);
        payload["hook_event_name"] = "PostToolUse".into();
        payload["tool_response"] = response;
        payload
    }

    fn printed(&self, command: &str, stdout: &str) -> Value {
        let response = json!({ "stdout": stdout, "stderr": "", "interrupted": false });
        self.result("Bash", json!({ "command": command }), response)
    }

    /// What the model reads of a command's output.
    fn seen(&self, command: &str, stdout: &str) -> String {
        let reply = self.after("claude-code", self.printed(command, stdout));
        updated(&reply)["stdout"].as_str().unwrap_or(stdout).to_owned()
    }

    fn stdout_of(&self, arguments: &[&str]) -> String {
        String::from_utf8(self.command(arguments).output().unwrap().stdout).unwrap()
    }
}

fn updated(reply: &Value) -> &Value {
    &reply["hookSpecificOutput"]["updatedToolOutput"]
}

/// The value with each string emptied.
fn shape(value: &Value) -> Value {
    match value {
        Value::String(_) => "".into(),
        Value::Array(items) => items.iter().map(shape).collect(),
        Value::Object(fields) => fields.iter().map(|(key, one)| (key, shape(one))).collect(),
        other => other.clone(),
    }
}

#[test]
fn a_clean_result_gets_no_reply_and_no_line_in_the_log() {
    let world = World::new();
    for text in ["", "all 3 tests pass\n", "token=[hx-hook: secret API_TOKEN]\n"] {
        assert_eq!(world.after("claude-code", world.printed("make", text)), Value::Null);
    }
    assert_eq!(world.log(), [Value::Null; 0]);
}

#[test]
fn only_the_secret_changes() {
    let (world, token) = (World::new(), token());
    let (before, after) = ("\u{1b}[1m\"é\"\\\r\n\t😀 ", " \\\"\r\nend\\");
    let seen = world.seen("make", &[before, &token, after].concat());
    let middle = seen.strip_prefix(before).unwrap().strip_suffix(after).unwrap();
    assert!(middle.starts_with(PLACEHOLDER) && middle.ends_with(']'), "{seen}");
}

#[test]
fn an_output_that_was_cut_inside_a_character_is_masked() {
    let (world, token) = (World::new(), token());
    let payload = world.printed("make", &format!("{token}\nHALF")).to_string();
    let reply = world.after("claude-code", payload.replace("HALF", "\\ud83d"));
    assert!(updated(&reply)["stdout"].as_str().unwrap().starts_with(PLACEHOLDER));
}

#[test]
fn a_value_is_seen_beside_its_key_and_an_image_is_left_alone() {
    let (world, password) = (World::new(), format!("7{}", random(23)));
    let image = format!("iVBORw0KGgo{}/AKIA{}", random(40), random(16).to_uppercase());
    let parts = json!([{ "type": "image", "data": image }, { "user": "a", "password": password }]);
    let reply = world.after("claude-code", world.result("mcp__v__get", json!({}), parts.clone()));
    assert_eq!(updated(&reply)[0], parts[0]);
    assert_eq!(updated(&reply)[1]["user"], "a");
    assert!(updated(&reply)[1]["password"].as_str().unwrap().starts_with(PLACEHOLDER));
}

#[test]
fn a_field_is_paired_with_a_name_in_its_own_record() {
    let (world, value) = (World::new(), "Xk9mP2vL5qR8wZt4Nb7c");
    for (result, is_masked) in [
        (
            json!({ "key": "API_SECRET", "type": "encrypted", "updated": "today", "value": value }),
            true,
        ),
        (json!({ "db_password": { "sensitive": true, "type": "string", "value": value } }), true),
        (json!({ "password": format!("a\"{value}") }), true),
        (json!({ "password": format!("a\\{value}") }), true),
        (json!([{ "key": "API_SECRET" }, { "value": value }]), false),
    ] {
        let reply =
            world.after("claude-code", world.result("mcp__v__get", json!({}), result.clone()));
        let seen = if reply.is_null() { &result } else { updated(&reply) };
        assert_eq!(!seen.to_string().contains(value), is_masked, "{result}");
        assert_eq!(shape(seen), shape(&result));
    }
}

#[test]
fn a_private_key_is_masked_across_a_list_of_lines() {
    let world = World::new();
    let body = [random(64), random(64), random(64)];
    let edge = |word| format!("-----{word} RSA PRIVATE {}-----", "KEY");
    let lines = [&[edge("BEGIN")], &body[..], &[edge("END")]].concat();
    let response = json!({ "lines": lines, "type": "update" });
    let reply = world.after("claude-code", world.result("Other", json!({}), response.clone()));
    assert_eq!(shape(updated(&reply)), shape(&response));
    assert_eq!(updated(&reply)["type"], "update");
    assert!(body.iter().all(|line| !reply.to_string().contains(line)), "{reply}");
}

#[test]
fn the_log_names_the_secret_in_a_line_that_is_no_call() {
    let (world, token) = (World::new(), token());
    world.bash("make");
    world.seen("make", &token);
    let log = world.log();
    let name = log[1]["masked"][0].as_str().unwrap();
    assert_eq!(log[1]["rule"], "secrets.mask");
    assert!(!json!(log).to_string().contains(&token[4..]));
    assert!(world.stdout_of(&["log"]).contains(&format!("secrets.mask (masked {name}) make")));
    let summary: Value = world.stdout_of(&["log", "--summary", "--json"]).parse().unwrap();
    assert_eq!([&summary["calls"], &summary["outputs_masked"]], [1, 1]);
    assert_eq!(summary["verdicts"], json!({ "allow": 1 }));
    assert!(world.stdout_of(&["replay"]).starts_with("0 of 1 call "));
}

#[test]
fn test_shows_what_would_be_masked_and_stores_nothing() {
    let (world, token) = (World::new(), token());
    let payload = world.printed("make", &format!("one\nusing {token} now\nthree")).to_string();
    let shown = world.stdout_of(&["test", &payload]);
    assert!(shown.starts_with("rewrite") && shown.contains("using [hx-hook: secret "), "{shown}");
    let json = world.stdout_of(&["test", "--json", &payload]);
    assert_eq!(json.parse::<Value>().unwrap()["masked"].as_array().unwrap().len(), 1);
    assert!(![shown, json].concat().contains(&token[4..]));
    let clean = world.printed("make", "done").to_string();
    world.command(&["test", "--expect", "allow", &clean]).assert().success();
    world.command(&["test", "--expect", "allow", &payload]).assert().failure();
    assert_eq!(world.log(), [Value::Null; 0]);
}

#[test]
fn the_summary_counts_different_secrets_of_one_name() {
    let world = World::new();
    let [one, other] = [(); 2].map(|()| format!("postgres://app:{}@db.shop.dev/a\n", random(20)));
    world.seen("./settings", &[&*one, &other, &one].concat());
    assert_eq!(world.log()[0]["masked"].as_array().unwrap().len(), 1);
    let totals: Value = world.prints(&["log", "--summary", "--json"], 0).parse().unwrap();
    assert_eq!([&totals["outputs_masked"], &totals["secrets_masked"]], [1, 2]);
}
