//! MCP tools and the clients' own. No call here is ever run.

use crate::layers::{ACCOUNT, rule};
use crate::terminal::shows;
use crate::world::World;
use serde_json::{Value, json};

#[test]
fn listed_calls_are_stopped_by_their_rules() {
    let world = World::new();
    let mut wrong = Vec::new();
    let calls = world.fixture("tool-calls.txt");
    for line in calls.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let (expected, call) = line.split_once(' ').unwrap();
        let (tool, input) = call.split_once(' ').unwrap();
        let report = world.hook(&world.payload(tool, input.parse().unwrap())).report;
        let rule = report.split([' ', ':']).nth(3).unwrap_or("pass");
        if rule != expected {
            wrong.push(format!("{line}\n    got {report}"));
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

#[test]
fn a_tool_is_known_in_each_hosts_spelling() {
    let world = World::new();
    for (file, is_stopped) in [(".env", true), ("README.md", false)] {
        let input = json!({ "path": file });
        let plain = world.payload("mcp__my_files__read_text_file", input.clone());
        let with = |changes: Value| {
            let mut payload = plain.clone();
            payload.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
            payload
        };
        let gemini = with(json!({
            "hook_event_name": "BeforeTool",
            "tool_name": "mcp_my_files_read_text_file",
            "mcp_context": { "server_name": "my_files", "tool_name": "read_text_file" },
        }));
        let cursor =
            with(json!({ "hook_event_name": "preToolUse", "tool_name": "MCP:read_text_file" }));
        let opencode = json!({
            "cwd": world.project, "sessionID": "s", "tool": "my_files_read_text_file", "input": input,
        });
        for (host, payload) in [
            ("codex", &plain),
            ("dsh", &plain),
            ("gemini", &gemini),
            ("cursor", &cursor),
            ("opencode", &opencode),
        ] {
            let output = world.command(&["hook", host]).write_stdin(payload.to_string()).unwrap();
            let reply = String::from_utf8_lossy(&output.stdout);
            assert_eq!(reply.contains("deny secrets.read"), is_stopped, "{host}: {reply}");
        }
    }
}

#[test]
fn a_clean_worktree_may_be_removed_until_it_has_commits_of_its_own() {
    let world = World::new();
    let git = |arguments: &str| {
        let mut git = std::process::Command::new("git");
        git.env_clear().env("HOME", &world.home).current_dir(&world.project);
        git.args(["-c", "user.name=a", "-c", "user.email=a@example.com"]);
        assert!(git.args(arguments.split(' ')).output().unwrap().status.success());
    };
    git("worktree add -b side ../side");
    let input = json!({ "action": "remove", "discard_changes": true });
    let mut payload = world.payload("ExitWorktree", input);
    payload["cwd"] = format!("{}/side", world.home).into();
    assert_eq!(world.hook(&payload).verdict, "allow");
    world.file("~/side/new.txt", "work");
    git("-C ../side add new.txt");
    git("-C ../side commit -m work");
    shows(&world.hook(&payload).report, &["git.discard-work"]);
}

#[test]
fn rules_see_the_commands_that_a_tool_runs_but_not_its_stand_in() {
    let world = World::new();
    world.file(ACCOUNT, rule("mine", "deny", "command = '{cat,bash,deploy}'"));
    let call = |tool, input| world.hook(&world.payload(tool, input)).verdict;
    assert_eq!(call("mcp__fs__read_file", json!({ "path": "README.md" })), "allow");
    assert_eq!(call("mcp__sh__run_command", json!({ "command": "ls" })), "allow");
    assert_eq!(call("mcp__sh__run_command", json!({ "command": "deploy" })), "deny");
}

#[test]
fn the_input_of_a_stopped_tool_stays_out_of_the_log() {
    let world = World::new();
    world.file(ACCOUNT, rule("pnpm", "rewrite", "command = 'npm install'\nto = 'pnpm add'"));
    for (tool, input) in [
        ("mcp__db__execute_sql", json!({ "sql": "drop table PLANTED" })),
        ("mcp__sh__run_command", json!({ "command": "git push -f origin PLANTED" })),
        ("mcp__sh__run_command", json!({ "command": "npm install PLANTED" })),
        ("mcp__fs__write_file", json!({ "path": ".env", "content": "PLANTED" })),
        ("mcp__github__delete_repository", json!({ "repo": "PLANTED" })),
    ] {
        assert_ne!(world.hook(&world.payload(tool, input)).verdict, "allow", "{tool}");
    }
    let log = json!(world.log()).to_string();
    assert!(log.contains("db/execute_sql") && !log.contains("PLANTED"), "{log}");
}

#[test]
fn an_oversized_command_is_denied_and_an_oversized_text_is_not() {
    let world = World::new();
    let long = "a".repeat(5 << 20);
    let call = |tool, input| world.hook(&world.payload(tool, input));
    shows(&call("mcp__sh__run_command", json!({ "command": long })).report, &["guard.fault"]);
    let write = json!({ "path": "a.txt", "content": long });
    assert_eq!(call("mcp__fs__write_file", write).verdict, "allow");
}
