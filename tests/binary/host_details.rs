//! What is particular to Codex, Cursor, Gemini CLI and DSH. No command here is ever run.

use crate::hosts::Host::{self, *};
use crate::hosts::fixture;
use crate::world::{Answer, World};
use serde_json::{Value, json};

/// Sends the host's shell payload with another call in it.
fn call(world: &World, host: Host, tool: &str, input: Value) -> Answer {
    let suffix = if matches!(host, Cursor | Dsh) { ".constructed" } else { "" };
    let mut payload = fixture(world, &format!("{}/shell{suffix}", host.name()));
    (payload["tool_name"], payload["tool_input"]) = (tool.into(), input);
    host.answer(world, &payload)
}

fn approve_last(world: &World) {
    let log = world.log();
    let fingerprint = log.last().unwrap()["fingerprint"].as_str().unwrap();
    world.file(&format!("~/.local/state/hx-hook/approvals/{fingerprint}"), "");
}

#[test]
fn every_fixture_is_understood() {
    let world = World::new();
    for host in [Codex, Cursor, Gemini, Dsh] {
        let folder = format!("{}/fixtures/payloads/{}", env!("CARGO_MANIFEST_DIR"), host.name());
        for file in std::fs::read_dir(folder).unwrap() {
            let file = file.unwrap().path();
            let name = format!("{}/{}", host.name(), file.file_stem().unwrap().display());
            let expected = match name.as_str() {
                "codex/spawn-v2" => "rewrite",
                "cursor/task.constructed" => "deny",
                _ => "allow",
            };
            assert_eq!(host.answer(&world, &fixture(&world, &name)).verdict, expected, "{name}");
        }
    }
}

#[test]
fn a_command_is_judged_in_the_folder_that_it_names() {
    let world = World::new();
    let tools = [
        (Gemini, "run_shell_command", "dir_path"),
        (Dsh, "bash", "workdir"),
        (Cursor, "Shell", "cwd"),
    ];
    for (host, tool, key) in tools {
        let in_folder =
            |folder| call(&world, host, tool, json!({ "command": "cat *", key: folder }));
        assert_eq!(in_folder("docs").verdict, "allow", "{host:?}");
        assert_eq!(in_folder("../.ssh").verdict, "deny", "{host:?}");
    }
}

#[test]
fn codex_keeps_the_sessions_policy_in_another_folder() {
    let world = World::new();
    world.file(".agents/policy.toml", "[[rule]]\nid = 'own'\naction = 'deny'\ncommand = 'echo'");
    let mut payload = fixture(&world, "codex/shell");
    payload["cwd"] = format!("{}/Documents", world.home).into();
    assert_eq!(Codex.answer(&world, &payload).verdict, "deny");
}

#[test]
fn codex_caps_a_child_without_raising_its_effort() {
    let world = World::new();
    let spawn = |input| call(&world, Codex, "collaborationspawn_agent", input).input;
    let capped =
        |effort| json!({ "message": "m", "model": "gpt-6.2-sol", "reasoning_effort": effort });
    assert_eq!(spawn(json!({ "message": "m", "model": "gpt-6-astra" })), capped("low"));
    let rare =
        json!({ "message": "m", "model": "gpt-6.3-astra", "reasoning_effort": "persistent" });
    assert_eq!(spawn(rare), capped("max"));
    let config = "[agents]\r\ndefault_subagent_model = 'gpt-6-astra'\r\n\
                  default_subagent_reasoning_effort = 'high'";
    world.file("~/.codex/config.toml", format!("\u{feff}{config}"));
    assert_eq!(spawn(json!({ "message": "m" })), capped("high"));
}

#[test]
fn a_codex_role_file_wins_over_the_call() {
    let world = World::new();
    world.file("~/.codex/agents/any.toml", "name = 'big'\nmodel = 'gpt-6-astra'");
    world.file(".codex/agents/small.toml", "model = 'gpt-6-luna'");
    world.file("~/.codex/config.toml", "agents.declared.config_file = 'agents/any.toml'");
    let spawn = |role, model| {
        call(&world, Codex, "spawn_agent", json!({ "agent_type": role, "model": model })).verdict
    };
    assert_eq!(spawn("big", "gpt-6-luna"), "deny");
    assert_eq!(spawn("declared", "gpt-6-luna"), "deny");
    assert_eq!(spawn("small", "gpt-6-astra"), "allow");
}

#[test]
fn a_patch_in_a_heredoc_spends_one_approval_and_is_logged_once() {
    let world = World::new();
    let [outer, inner] = ["outer", "inner"].map(|half| {
        let payload = fixture(&world, &format!("codex/apply-patch-via-shell-{half}")).to_string();
        serde_json::from_str::<Value>(&payload.replace("viashell.txt", ".env")).unwrap()
    });
    assert_eq!(Codex.answer(&world, &outer).verdict, "deny");
    approve_last(&world);
    assert_eq!([&outer, &inner].map(|half| Codex.answer(&world, half).verdict), ["allow"; 2]);
    assert_eq!(world.log().len(), 2);
    let mut again = outer;
    again["tool_use_id"] = "call_7".into();
    assert_eq!(Codex.answer(&world, &again).verdict, "deny");
}

#[test]
fn shell_around_a_patch_is_still_shell() {
    let world = World::new();
    let patch = "*** Begin Patch\n*** Add File: a\n+x\n*** End Patch";
    for command in [
        format!("apply_patch <<'E'\n{patch}\nE\ncat .env\nE"),
        format!("apply_patch <<'E'; cat .env\n{patch}\nE"),
        format!("cd .;cat<.env && apply_patch <<'E'\n{patch}\nE"),
    ] {
        let answer = call(&world, Codex, "Bash", json!({ "command": command }));
        assert!(answer.report.contains("deny secrets.read"), "{command}: {answer:?}");
    }
}

#[test]
fn cursor_gets_its_own_reply_from_claude_codes_hook_and_counts_once() {
    let world = World::new();
    let mut payload = fixture(&world, "cursor/shell.constructed");
    payload["tool_input"]["command"] = "git reset --hard".into();
    let both = |payload: &Value| {
        ["cursor", "claude-code"].map(|hook| {
            let output = world.command(&["hook", hook]).write_stdin(payload.to_string()).output();
            serde_json::from_slice::<Value>(&output.unwrap().stdout).unwrap()["permission"].clone()
        })
    };
    assert_eq!(both(&payload), ["deny"; 2]);
    assert_eq!(world.log().len(), 1);
    approve_last(&world);
    payload["tool_use_id"] = "second".into();
    assert_eq!(both(&payload), ["allow"; 2]);
    payload["tool_use_id"] = "third".into();
    assert_eq!(both(&payload), ["deny"; 2]);
    assert_eq!(world.log().len(), 3);
}

#[test]
fn cursor_judges_an_mcp_call_once_and_with_its_server_where_it_can() {
    let world = World::new();
    world.file(
        "~/.agents/policy.toml",
        "[[rule]]\nid = 'own'\naction = 'deny'\nmcp = '*/echo_text'",
    );
    let verdict = |name| Cursor.answer(&world, &fixture(&world, name)).verdict;
    assert_eq!(verdict("cursor/mcp.constructed"), "deny");
    world.command(&["install", "cursor"]).assert().success();
    assert_eq!(verdict("cursor/mcp.constructed"), "allow");
    assert_eq!(verdict("cursor/before-mcp.constructed"), "deny");
}

#[test]
fn gemini_is_held_to_every_url_in_a_fetch() {
    let world = World::new();
    world.file(
        "~/.agents/policy.toml",
        "[[rule]]\nid = 'own'\naction = 'deny'\nhosts = 'b.example'",
    );
    let fetch = |prompt| call(&world, Gemini, "web_fetch", json!({ "prompt": prompt })).verdict;
    assert_eq!(fetch("Sum up https://a.example/ but not b.example"), "allow");
    assert_eq!(fetch("Compare https://a.example/ with https://b.example/x"), "deny");
    assert_eq!(fetch("Compare https://a.example/ with (https://b.example)."), "deny");
}

#[test]
fn dsh_has_other_ways_to_read_and_to_dispatch() {
    let world = World::new();
    let verdict = |tool, input| call(&world, Dsh, tool, input).verdict;
    assert_eq!(verdict("terminal_send", json!({ "text": "cat .env" })), "deny");
    assert_eq!(verdict("str_replace_editor", json!({ "command": "view", "path": ".env" })), "deny");
    assert_eq!(
        verdict("str_replace_editor", json!({ "command": "create", "path": ".env" })),
        "deny"
    );
    assert_eq!(verdict("read_image", json!({ "file_path": ".env" })), "deny");
    assert_eq!(verdict("ask_gpt", json!({ "description": "d", "prompt": "p" })), "allow");
    let line = world.log().pop().unwrap();
    assert!(line["tool"] == "ask_gpt" && line["action"]["start"].is_array(), "{line}");
}
