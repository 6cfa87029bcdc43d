//! What is particular to GitHub Copilot CLI, on payloads that it has sent. No command here is ever run.

use crate::hosts::{Host::Copilot, fixture};
use crate::world::World;
use serde_json::{Value, json};

const ANSWER: &str = r#"{"type":"assistant.message","data":{"model":"claude-fable-5"}}"#;
const OWN_PROVIDER: &str = r#"{"type":"session.usage_record","data":{"usage":{"isByok":true}}}"#;

/// The reply without the line for the user, as the client reads it.
pub fn reply_in(stdout: &[u8]) -> Value {
    let lines = serde_json::Deserializer::from_slice(stdout).into_iter::<Value>();
    let replies: Vec<_> =
        lines.map(Result::unwrap).filter(|line| line["type"] != "progress").collect();
    assert!(replies.len() <= 1 && replies.iter().all(|one| one["permissionDecision"] != "allow"));
    replies.into_iter().next().unwrap_or_default()
}

fn reply(world: &World, payload: &Value) -> Value {
    let mut hook = world.command(&["hook", "copilot"]);
    reply_in(&hook.write_stdin(payload.to_string()).assert().success().get_output().stdout)
}

fn recorded(world: &World, name: &str) -> Value {
    fixture(world, &format!("copilot/{name}"))
}

fn write_record(world: &World, session: &Value, rows: &[&str]) {
    let file = format!("~/.copilot/session-state/{}/events.jsonl", session.as_str().unwrap());
    world.file(&file, rows.join("\n") + "\n");
}

#[test]
fn each_tool_is_judged_by_what_it_does() {
    for (name, condition) in [
        ("shell", "command = 'pwd'"),
        ("view", "reads = 'a.txt'"),
        ("create", "writes = 'b'"),
        ("edit", "writes = 'b'"),
        ("apply-patch", "writes = 'new.txt'"),
        ("rg", "reads = 'a.txt'"),
        ("skill", "skill = 'sk'"),
        ("web-fetch", "hosts = '127.0.0.1'"),
        ("mcp", "mcp = 'my-shop/get_it'"),
        ("task-in-subagent", "role = 'general-purpose'\nstarts = 'general-purpose'"),
    ] {
        let world = World::new();
        world.file("a.txt", "alpha\n");
        let policy = format!("[[rule]]\nid = 'own'\naction = 'deny'\n{condition}");
        world.file("~/.agents/policy.toml", policy);
        let mut payload = recorded(&world, name);
        if payload["tool_name"] == "Agent" {
            payload["tool_input"]["model"] = "claude-sonnet-5".into();
        }
        let report = Copilot.answer(&world, &payload).report;
        assert!(report.contains("deny own"), "{name}: {report}");
    }
}

#[test]
fn input_is_read_in_each_of_its_shapes() {
    let world = World::new();
    for (tool, input) in [
        ("Bash", json!(r#"{"command":"cat .env"}"#)),
        ("Edit", json!({ "command": "view", "path": ".env" })),
        ("Edit", json!({ "command": "create", "path": "../.copilot/settings.json" })),
        ("Read", json!({ "path": "../.copilot/config.json" })),
        ("Grep", json!({ "pattern": ".", "path": ".env", "output_mode": "content" })),
        ("Grep", json!({ "pattern": ".", "paths": ["src", ".env"], "output_mode": "content" })),
    ] {
        let mut payload = recorded(&world, "shell");
        (payload["tool_name"], payload["tool_input"]) = (tool.into(), input);
        assert_eq!(Copilot.answer(&world, &payload).verdict, "deny", "{payload}");
    }
}

#[test]
fn a_configured_server_settles_where_an_mcp_name_is_split() {
    let world = World::new();
    world.file("~/.copilot/mcp-config.json", r#"{"mcpServers": {"my.notes": {}}}"#);
    world.file("~/.agents/policy.toml", "[[rule]]\nid = 'own'\naction = 'deny'\nmcp = '*/drop-*'");
    let mut payload = recorded(&world, "mcp");
    for (tool, verdict) in [("my-notes-drop-page", "deny"), ("my-notes-get-drop-page", "allow")] {
        payload["tool_name"] = tool.into();
        assert_eq!(Copilot.answer(&world, &payload).verdict, verdict);
    }
}

#[test]
fn an_unknown_server_may_end_at_any_hyphen() {
    let world = World::new();
    let mut payload = recorded(&world, "mcp");
    for (keys, tool, verdict) in [
        ("mcp = 'slack/*post_message'", "slack-slack-post_message", "deny"),
        ("mcp = 'slack-slack/*'", "slack-slack-post_message", "deny"),
        ("mcp = 'mail/*'", "slack-slack-post_message", "allow"),
        ("mcp = '*'\nunless.mcp = 'slack/*'", "slack-other-post", "deny"),
        ("mcp = '!slack/*'", "slack-other-post", "deny"),
        ("mcp = '*'\nunless.mcp = 'slack*post'", "slack-other-post", "allow"),
        ("mcp = '*'\nunless.mcp = 'slack/*'", "slack-post", "allow"),
        ("mcp = '*'\nunless.mcp = 'github-mcp-server/*'", "github-mcp-server-get_me", "allow"),
    ] {
        world.file("~/.agents/policy.toml", crate::layers::rule("own", "deny", keys));
        payload["tool_name"] = tool.into();
        assert_eq!(Copilot.answer(&world, &payload).verdict, verdict, "{keys} {tool}");
    }
}

#[test]
fn a_task_is_capped_to_a_model_as_copilot_spells_it() {
    let switched = r#"{"type":"session.model_change","data":{"newModel":"gpt-6-astra"}}"#;
    let of_child = r#"{"type":"assistant.message","data":{"model":"haiku"},"agentId":"a"}"#;
    for (rows, role, outcome) in [
        (&[ANSWER, of_child][..], "general-purpose", "claude-opus-5"),
        (&[ANSWER, switched], "general-purpose", "gpt-6.1-sol"),
        (&[ANSWER], "explore", "allow"),
        (&[OWN_PROVIDER, ANSWER], "explore", "claude-opus-5"),
        (&[ANSWER], "small", "allow"),
        (&[ANSWER], "listed", "deny"),
        (&[], "general-purpose", "deny"),
    ] {
        let world = World::new();
        world.file(".github/agents/small.agent.md", "\u{feff}---\r\nmodel: gpt-6-luna\r\n---\r\n");
        world.file(".github/agents/listed.md", "---\nmodel: [gpt-6-luna, gpt-6-astra]\n---\n");
        let mut payload = recorded(&world, "task");
        payload["tool_input"]["agent_type"] = role.into();
        if !rows.is_empty() {
            write_record(&world, &payload["session_id"], rows);
        }
        let answer = Copilot.answer(&world, &payload);
        assert_eq!(answer.input["model"].as_str().unwrap_or(answer.verdict), outcome, "{rows:?}");
    }
}

#[test]
fn a_command_that_starts_copilot_is_capped() {
    let world = World::new();
    world.file("~/.copilot/settings.json", "// Mine\n{\"model\": \"gpt-6-astra\"}");
    world.file(".github/agents/big.md", "---\nmodel: claude-fable-5\n---\n");
    for (command, capped) in [
        ("copilot -p hi --model claude-fable-5.1", "copilot -p hi --model claude-opus-5"),
        ("npx @github/copilot -p hi", "npx @github/copilot -p hi --model=gpt-6.1-sol"),
        ("gh copilot -p hi", "gh copilot -p hi --model=gpt-6.1-sol"),
        ("copilot --agent big -p hi", "copilot --agent big -p hi --model=claude-opus-5"),
        ("COPILOT_MODEL=claude-haiku-4.5 copilot -p hi", ""),
        ("copilot -p hi --model claude-sonnet-5", ""),
        ("copilot --version", ""),
        ("copilot svc ls", ""),
    ] {
        let answer = world.bash(command);
        assert_eq!(answer.input["command"].as_str().unwrap_or_default(), capped, "{answer:?}");
        assert_eq!(answer.verdict == "allow", capped.is_empty(), "{answer:?}");
    }
    let tiers = r#"{"providers": {"openai": {"high": {"model": "gpt-7-sol"}}}}"#;
    world.file("~/.agents/model-tiers.json", tiers);
    assert_eq!(world.bash("copilot -p hi").input["command"], "copilot -p hi --model=gpt-7-sol");
}

#[test]
fn a_grandchild_belongs_to_the_session_whose_record_has_its_parent() {
    let world = World::new();
    let (root, call) = (recorded(&world, "session-start"), recorded(&world, "shell-in-grandchild"));
    let started = json!({ "type": "subagent.started", "agentId": call["parent_agent_id"] });
    write_record(&world, &json!("another"), &[ANSWER]);
    write_record(&world, &root["session_id"], &[&started.to_string()]);
    assert_eq!(Copilot.answer(&world, &call).verdict, "allow");
    assert_eq!(world.log()[0]["session"], root["session_id"]);
}

#[test]
fn agents_are_briefed_and_sent_back() {
    let world = World::new();
    let policy = "briefing = 'Lead.'\n[[role]]\nname = 'general-purpose'\nprompt = 'Work.'\n\
                  [[rule]]\nid = 'own'\naction = 'deny'\nends = '*'";
    world.file("~/.agents/policy.toml", policy);
    let to = |name| reply(&world, &recorded(&world, name));
    assert_eq!(to("session-start"), json!({ "additionalContext": "Lead." }));
    assert_eq!(to("subagent-start"), json!({ "additionalContext": "Work." }));
    assert_eq!(to("subagent-stop")["decision"], "block");
}

#[test]
fn a_failing_command_is_masked_and_a_tools_error_is_reported() {
    let world = World::new();
    let token = ["ghp_", "7Qm2xVb9LkT4", "nWc8RzH1pYs6", "DfJ3gAe5Ku0B"].concat();
    let with_token = |name: &str, text: &str| -> Value {
        let payload = world.fixture(&format!("outputs/copilot/{name}.json"));
        reply(&world, &payload.replace(text, &format!("{token} {text}")).parse().unwrap())
    };
    let masked = with_token("PostToolUse.shell-exit-3", "<shellId");
    let text = masked["modifiedResult"]["textResultForLlm"].as_str().unwrap();
    assert!(text.contains("[hx-hook: secret") && text.contains("exit code 3"), "{text}");
    assert!(!masked.to_string().contains(&token));
    let shown = with_token("PostToolUseFailure.mcp", "called fail");
    assert!(shown["additionalContext"].as_str().unwrap().contains("was shown a secret"));
}

#[test]
fn uninstall_removes_the_file_that_install_made() {
    let world = World::new();
    let folder = format!("{}/moved", world.home);
    for (command, exists) in [("install", true), ("uninstall", false)] {
        world.command(&[command, "copilot"]).env("COPILOT_HOME", &folder).assert().success();
        assert_eq!(std::fs::exists(format!("{folder}/hooks/hx-hook.json")).unwrap(), exists);
    }
}
