//! Roles, scopes and gates, through the hook and its state.

use crate::world::{Answer, World};
use predicates::str::contains;
use serde_json::{Value, json};
use std::io::Write;
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};

pub fn with_preset(name: &str) -> World {
    let world = World::new();
    world.file("~/.agents/policy.toml", format!("include = ['preset:{name}']\n"));
    world.file("PLAN.md", "Status: confirmed\n");
    world
}

fn dispatch(world: &World, id: &str, scope: &str) -> Value {
    let input = json!({
        "subagent_type": "writer",
        "effort": "low",
        "prompt": format!("write_set: {scope}"),
    });
    let mut payload = world.payload("Agent", input);
    payload["tool_use_id"] = id.into();
    payload["transcript_path"] = format!("{}/transcript.jsonl", world.home).into();
    payload
}

/// A call by the agent that the dispatch `id` started, with the record that the client keeps of it.
pub fn by_child(world: &World, id: &str, role: &str, tool: &str, input: Value) -> Value {
    let record = json!({ "agentType": role, "toolUseId": id, "spawnDepth": 1 });
    world.file(&format!("~/transcript/subagents/agent-of-{id}.meta.json"), record.to_string());
    let mut payload = world.payload(tool, input);
    payload["transcript_path"] = format!("{}/transcript.jsonl", world.home).into();
    (payload["agent_id"], payload["agent_type"]) = (format!("of-{id}").into(), role.into());
    payload
}

fn write(world: &World, id: &str, file: &str) -> Answer {
    world.hook(&by_child(world, id, "writer", "Write", json!({ "file_path": file, "content": "" })))
}

fn end(world: &World, id: &str) {
    let mut payload = by_child(world, id, "writer", "", Value::Null);
    payload["hook_event_name"] = "SubagentStop".into();
    assert_eq!(world.hook(&payload).report, "");
}

#[test]
fn every_presets_examples_hold() {
    for name in [
        "specialist-team-hand-off",
        "specialist-team-fresh-critic",
        "orchestrated-plan",
        "test-first",
        "layered-harness",
    ] {
        with_preset(name).command(&["check"]).assert().success();
    }
}

#[test]
fn an_agent_is_held_to_its_own_dispatchs_scope_and_not_its_siblings() {
    let world = with_preset("orchestrated-plan");
    assert_eq!(world.hook(&dispatch(&world, "a", "src/api/")).verdict, "allow");
    assert_eq!(world.hook(&dispatch(&world, "b", "docs")).verdict, "allow");
    let strayed = write(&world, "a", "docs/guide.md");
    assert!(
        strayed.verdict == "deny" && strayed.report.contains("scope is src/api"),
        "{strayed:?}"
    );
    assert_eq!(write(&world, "a", "src/api/user.js").verdict, "allow");
    let overlapping = world.hook(&dispatch(&world, "c", "src"));
    assert!(overlapping.report.contains("src/api is held by writer (of-a)"), "{overlapping:?}");
}

#[test]
fn a_scope_ends_with_its_agent_and_waking_it_takes_the_scope_again() {
    let world = with_preset("orchestrated-plan");
    world.hook(&dispatch(&world, "a", "src"));
    end(&world, "a");
    assert_eq!(world.hook(&dispatch(&world, "b", "src")).verdict, "allow");
    let mut wake = dispatch(&world, "m", "");
    (wake["tool_name"], wake["tool_input"]) =
        ("SendMessage".into(), json!({ "to": "of-a", "message": "Fix it." }));
    assert_eq!(world.hook(&wake).verdict, "deny");
    end(&world, "b");
    assert_eq!(world.hook(&wake).verdict, "allow");
    assert_eq!(world.hook(&dispatch(&world, "c", "src")).verdict, "deny");
}

#[test]
fn a_crashed_agents_scope_expires_or_a_person_releases_it() {
    let world = with_preset("orchestrated-plan");
    world.hook(&dispatch(&world, "a", "src"));
    let file = format!("{}/.local/state/hx-hook/team/scopes.json", world.home);
    let mut table: Value = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
    table["scopes"][0]["until"] = (table["scopes"][0]["until"].as_u64().unwrap() - 31 * 60).into();
    std::fs::write(&file, table.to_string()).unwrap();
    assert_eq!(world.hook(&dispatch(&world, "b", "src")).verdict, "allow");

    let listed = world.command(&["scopes", "--json"]).output().unwrap().stdout;
    let id = serde_json::from_slice::<Value>(&listed).unwrap()["id"].as_str().unwrap().to_owned();
    assert_eq!(world.bash(&format!("hx-hook scopes --release {id}")).verdict, "deny");
    world.command(&["scopes", "--release", &id]).assert().success();
    world.command(&["scopes"]).assert().stdout(contains("no agent holds anything"));
    assert_eq!(world.hook(&dispatch(&world, "c", "src")).verdict, "allow");
}

#[test]
fn of_32_racing_dispatches_exactly_one_gets_the_scope() {
    let world = with_preset("orchestrated-plan");
    let verdicts: Vec<_> = std::thread::scope(|scope| {
        let world = &world;
        let racers: Vec<_> = (0..32)
            .map(|id| scope.spawn(move || world.hook(&dispatch(world, &id.to_string(), "src"))))
            .collect();
        racers.into_iter().map(|racer| racer.join().unwrap().verdict).collect()
    });
    assert_eq!(verdicts.iter().filter(|&&verdict| verdict == "allow").count(), 1, "{verdicts:?}");
}

#[test]
fn a_kill_at_any_moment_leaves_usable_state() {
    let world = with_preset("orchestrated-plan");
    let started = SystemTime::now();
    world.hook(&dispatch(&world, "first", "src"));
    let whole_run = started.elapsed().unwrap();
    for step in 0..60 {
        let mut hook = Command::new(env!("CARGO_BIN_EXE_hx-hook"));
        hook.args(["hook", "claude-code"]).env_clear().env("HOME", &world.home);
        let mut hook = hook.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
        let payload = dispatch(&world, &format!("k{step}"), &format!("part{step}"));
        hook.stdin.take().unwrap().write_all(payload.to_string().as_bytes()).unwrap();
        std::thread::sleep(whole_run * step / 50);
        hook.kill().unwrap();
        hook.wait().unwrap();
    }
    assert_eq!(world.hook(&dispatch(&world, "x", "src")).verdict, "deny");
    // So many dispatches may have got through that the next one asks.
    let free = world.hook(&dispatch(&world, "y", "docs"));
    assert!(free.verdict == "allow" || free.report.contains("agents.fan-out"), "{free:?}");
}

#[test]
fn only_the_latest_runs_evidence_opens_the_gate() {
    let world = with_preset("test-first");
    let edit = || {
        world.hook(&by_child(
            &world,
            "a",
            "implementation",
            "Edit",
            json!({ "file_path": "src/app.js" }),
        ))
    };
    assert!(edit().report.contains("test.unit.red-proof"));
    world.file(
        ".harness/runs/b/evidence.yaml",
        "\u{feff}- kind: test.unit.red-proof\r\n  status: passed\r\n",
    );
    assert_eq!(edit().verdict, "allow");
    world.file(".harness/runs/a/notes.md", "");
    let newer = std::fs::File::open(format!("{}/.harness/runs/a", world.project)).unwrap();
    newer.set_modified(SystemTime::now() + Duration::from_secs(5)).unwrap();
    assert_eq!(edit().verdict, "deny");
}

#[test]
fn a_file_that_includes_a_preset_adapts_it_and_a_lower_layer_cannot() {
    let world = with_preset("specialist-team");
    let edit = |role| {
        world.hook(&by_child(&world, "a", role, "Edit", json!({ "file_path": "src/app.js" })))
    };
    world.file(".agents/policy.toml", "[lists]\n'role.critic' = ['nobody']\n");
    assert!(
        edit("critic")
            .report
            .contains("Hand the change to one of: build, engineer, design, general.")
    );
    world.file(
        "~/.agents/policy.toml",
        "include = ['preset:specialist-team']\n[lists]\n'role.critic' = ['auditor']\n",
    );
    assert_eq!((edit("auditor").verdict, edit("critic").verdict), ("deny", "allow"));
}

#[test]
fn a_default_effort_is_filled_in_but_never_replaces_one() {
    let world = with_preset("specialist-team");
    let start = |input| world.hook(&world.payload("Agent", input));
    assert_eq!(start(json!({ "subagent_type": "Explore" })).input["effort"], "low");
    assert_eq!(start(json!({ "subagent_type": "Plan", "effort": "low" })).verdict, "allow");
}

#[test]
fn a_tools_name_can_fix_the_model_and_a_prompt_the_role() {
    let world = World::new();
    world.file(
        "~/.agents/policy.toml",
        "include = ['preset:orchestrated-plan']\ndispatch.models.subagent_big = 'gpt-6-astra'\n",
    );
    let on_dsh = |tool: &str, input: Value| {
        Answer::of(
            world.command(&["hook", "dsh"]).write_stdin(world.payload(tool, input).to_string()),
        )
    };
    assert!(
        on_dsh("subagent_big", json!({ "prompt": "Role: explorer" }))
            .report
            .contains("deny model.cap")
    );
    assert!(
        on_dsh("subagent", json!({ "prompt": "**Role:** writer\nwrite_set: src" }))
            .report
            .contains("plan.confirm-first")
    );
    let write = on_dsh("write", json!({ "file_path": "src/a.js", "content": "" }));
    assert_eq!(
        write.verdict, "allow",
        "its sub-agents look like the main one, so roles are not enforced"
    );
}

#[test]
fn a_read_only_role_writes_through_no_listed_command() {
    let world = with_preset("orchestrated-plan");
    let verdict = |command: &str| {
        world
            .hook(&by_child(&world, "a", "explorer", "Bash", json!({ "command": command })))
            .verdict
    };
    for line in world.fixture("read-only-commands.txt").lines().filter(|line| !line.is_empty()) {
        let (expected, command) = line.split_once(' ').unwrap();
        assert_eq!(verdict(command), expected, "{command}");
    }
}

#[test]
fn an_edit_is_judged_by_the_lines_that_it_leaves() {
    let world = with_preset("orchestrated-plan");
    world.file("PLAN.md", "Status: draft\r\nRun on: no\r\n- [x] One\r\n- [ ] Two\r\n");
    let edit = |old, new| json!({ "file_path": "PLAN.md", "old_string": old, "new_string": new });
    for (old, new, expected) in [
        ("draft", "confirmed", "ask"),
        ("no\n", "yes\n", "ask"),
        (" ] Two", "x] Two", "deny"),
        ("- [x] One", "- [x] One, done", "allow"),
        ("Two", "confirmed", "allow"),
    ] {
        assert_eq!(world.hook(&world.payload("Edit", edit(old, new))).verdict, expected, "{new}");
        let several = json!({ "file_path": "PLAN.md", "edits": [edit(old, new)] });
        assert_eq!(world.hook(&world.payload("MultiEdit", several)).verdict, expected, "{new}");
    }
}

#[test]
fn an_agent_in_its_own_worktree_keeps_its_scope() {
    let world = with_preset("orchestrated-plan");
    world.git(&["worktree", "add", "--quiet", "../tree"]).unwrap();
    world.hook(&dispatch(&world, "a", "src"));
    for (file, expected) in [("src/new.js", "allow"), ("docs/new.md", "deny")] {
        let mut call = by_child(&world, "a", "writer", "Write", json!({ "file_path": file }));
        call["cwd"] = format!("{}/tree", world.home).into();
        let mut hook = world.command(&["hook", "claude-code"]);
        hook.env("CLAUDE_PROJECT_DIR", &world.project).write_stdin(call.to_string());
        assert_eq!(Answer::of(&mut hook).verdict, expected, "{file}");
    }
}

pub fn on(host: &str, world: &World, payload: &Value) -> Answer {
    Answer::of(world.command(&["hook", host]).write_stdin(payload.to_string()))
}

#[test]
fn what_a_host_hides_leaves_nobody_stuck() {
    let world = with_preset("orchestrated-plan");
    let start = ("subagent", json!({ "prompt": "Role: writer\nwrite_set: src" }));
    let write = |file, text| ("write", json!({ "file_path": file, "content": text }));
    let tick = write("PLAN.md", "Status: confirmed\n- [x] One");
    world.file("PLAN.md", "Status: confirmed\n- [review] One");
    for (tool, input) in [start.clone(), write("src/app.js", ""), tick, start] {
        assert_eq!(on("dsh", &world, &world.payload(tool, input)).verdict, "allow");
    }
    let world = with_preset("orchestrated-plan");
    let spawn = |message| {
        let input = json!({
            "task_name": "a",
            "agent_type": "writer",
            "reasoning_effort": "low",
            "message": message,
        });
        on("codex", &world, &world.payload("spawn_agent", input)).verdict
    };
    assert_eq!((spawn("gAAAAABencrypted=="), spawn("Fix it.")), ("allow", "deny"));
}

#[test]
fn the_log_tells_of_milestones_and_a_replay_leaves_gates_as_they_were() {
    let world = with_preset("orchestrated-plan");
    world.hook(&dispatch(&world, "a", "src"));
    assert_eq!(world.hook(&dispatch(&world, "b", "src")).verdict, "deny");
    assert_eq!(write(&world, "a", "src/a.js").verdict, "allow");
    let mut verdict = by_child(&world, "r", "code-reviewer", "", Value::Null);
    verdict["hook_event_name"] = "SubagentStop".into();
    verdict["last_assistant_message"] = "Private words.\nVerdict: pass".into();
    world.hook(&verdict);
    let last = world.log().pop().unwrap();
    assert_eq!(last["notes"], json!(["reaches the milestone reviewed"]));
    assert!(!last.to_string().contains("Private"));

    world.file("PLAN.md", "Status: draft");
    world.command(&["replay"]).assert().stdout(contains("0 of 4 calls would change"));
    world.file("~/.agents/policy.toml", "[[role]]\nname = 'writer'\nread_only = true\n");
    world.command(&["replay"]).assert().stdout(contains("2 of 4 calls would change"));
}
