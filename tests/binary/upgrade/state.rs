//! Trust, approvals, scopes and milestones still count.

use super::home::{CODE_LENGTH, OldHome, SCOPES, keeps};
use crate::terminal::{Terminal, shows};
use crate::world::Answer;
use serde_json::{Value, json};

/// A call in the session that the release saw.
fn resumed(home: &OldHome, tool: &str, input: Value) -> Value {
    let mut payload = home.payload(tool, input);
    payload["session_id"] = "work".into();
    payload
}

fn run(home: &OldHome, command: &str) -> Answer {
    home.hook(&resumed(home, "Bash", json!({ "command": command })))
}

fn write(home: &OldHome, file: &str) -> Value {
    let path = format!("{}/{file}", home.project);
    resumed(home, "Write", json!({ "file_path": path, "content": "x" }))
}

fn write_as(home: &OldHome, role: &str, file: &str) -> Answer {
    let mut payload = write(home, file);
    (payload["agent_id"], payload["agent_type"]) = (format!("{role}-1").into(), role.into());
    home.hook(&payload)
}

#[track_caller]
fn assert_allowed(answer: Answer) {
    assert_eq!(answer.verdict, "allow", "{answer:?}");
}

#[track_caller]
fn assert_denied(answer: Answer, cause: &str) {
    assert!(answer.verdict == "deny" && answer.report.contains(cause), "{answer:?}");
}

#[test]
fn a_trusted_project_is_trusted_until_it_changes() {
    for home in OldHome::of_each_release() {
        assert_allowed(home.bash("shopctl deploy --preview"));
        home.file(".agents/previews.toml", home.text(".agents/previews.toml") + "# Edited.\n");
        assert_denied(home.bash("shopctl deploy --preview"), "my.deploy");
    }
}

#[test]
fn a_single_approval_lets_its_call_run_once() {
    for home in OldHome::of_each_release() {
        assert_allowed(run(&home, "shopctl eu deploy"));
        assert_denied(run(&home, "shopctl eu deploy"), "my.deploy");
        assert_allowed(home.hook(&write(&home, "gen/api.js")));
        assert_denied(home.hook(&write(&home, "gen/api.js")), "my.generated");
    }
}

#[test]
fn a_sessions_approval_still_lifts_its_rule() {
    for home in OldHome::of_each_release() {
        assert_allowed(run(&home, "shopctl seed"));
        assert_allowed(run(&home, "shopctl seed --again"));
    }
}

#[test]
fn a_refusal_from_before_the_upgrade_can_be_approved() {
    for home in OldHome::of_each_release() {
        let (command, log) = ("shopctl asia deploy", home.stored_log());
        let refusal = log.iter().find(|line| line["action"]["shell"] == command).unwrap();
        let code = &refusal["fingerprint"].as_str().unwrap()[..CODE_LENGTH];
        let screen = Terminal::hx_hook(&home, &["approve", code]).types("y").ends();
        shows(&screen, &[command, "[status 0]"]);
        assert_allowed(run(&home, command));
    }
}

#[test]
fn every_scope_is_listed() {
    for home in OldHome::of_each_release() {
        let table: Value = home.stored[SCOPES].parse().unwrap();
        let listed = Value::from(home.json_printed_by(&["scopes", "--json"]));
        assert!(keeps(&listed, &table["scopes"]), "{table}\nbecame\n{listed}");
        shows(&home.prints(&["scopes"], 0), &["writer-1", "src/api", "styles", "docs/guide.md"]);
    }
}

#[test]
fn scopes_hold_for_their_agents_and_against_others() {
    for home in OldHome::of_each_release() {
        assert_allowed(write_as(&home, "writer", "src/api/order.js"));
        assert_denied(write_as(&home, "writer", "src/app.js"), "crew.scopes");
        assert_denied(write_as(&home, "general", "src/api/cart.js"), "writer-1");
        assert_denied(write_as(&home, "general", "docs/guide.md"), "ses_child");
        // The release saw this agent's dispatch, and no call of its own.
        assert_denied(write_as(&home, "design", "README.md"), "styles");
        assert_allowed(write_as(&home, "design", "styles/app.css"));
    }
}

#[test]
fn a_milestone_is_reached_until_it_is_taken_back() {
    for home in OldHome::of_each_release() {
        assert_allowed(run(&home, "shopctl release"));
        assert_allowed(home.hook(&write(&home, "src/new.js")));
        assert_denied(run(&home, "shopctl release"), "crew.audit-first");
    }
}

#[test]
fn a_failed_browser_is_remembered() {
    for home in OldHome::of_each_release() {
        let input = json!({ "url": "http://localhost:3000" });
        let navigation = resumed(&home, "mcp__claude-in-chrome__navigate", input);
        assert_denied(home.hook(&navigation), "browser.switch");
    }
}
