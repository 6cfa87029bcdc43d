//! The hook's side of Claude Code's contract.

use crate::world::{Answer, World};
use serde_json::{Value, json};

fn recorded(world: &World, host: &str) -> Vec<(String, Value)> {
    let folder = format!("{}/fixtures/payloads/{host}", env!("CARGO_MANIFEST_DIR"));
    let names = std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let load = |name: String| {
        let payload =
            serde_json::from_str(&world.fixture(&format!("payloads/{host}/{name}"))).unwrap();
        (name, payload)
    };
    names.filter(|name| name != "tool-schemas.json").map(load).collect()
}

#[test]
fn every_recorded_payload_gets_a_reply_that_the_client_accepts() {
    let world = World::new();
    let schemas: Value =
        serde_json::from_str(&world.fixture("payloads/claude-code/tool-schemas.json")).unwrap();
    for (name, payload) in recorded(&world, "claude-code") {
        let output = world
            .command(&["hook", "claude-code"])
            .write_stdin(payload.to_string())
            .output()
            .unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{name}: {output:?}");
        let speaks = ["PowerShell", "Workflow", "from-fable.model", "from-fable.custom"]
            .iter()
            .any(|part| name.contains(part));
        assert_eq!(!output.stdout.is_empty(), speaks, "{name}");
        let Ok(reply) = serde_json::from_slice::<Value>(&output.stdout) else { continue };
        let specific = reply["hookSpecificOutput"].as_object().unwrap();
        assert_eq!(specific["hookEventName"], payload["hook_event_name"], "{name}");
        assert!(!specific.values().any(Value::is_null), "{name}");
        assert_ne!(specific.get("permissionDecision"), Some(&json!("allow")), "{name}");
        let properties = &schemas[payload["tool_name"].as_str().unwrap()]["properties"];
        for (key, value) in
            specific.get("updatedInput").and_then(Value::as_object).into_iter().flatten()
        {
            assert!(properties[key].is_object(), "{name}: {key}");
            assert!(
                properties[key]["enum"].as_array().is_none_or(|choices| choices.contains(value)),
                "{name}: {key}"
            );
        }
    }
}

#[test]
fn cursor_gets_its_own_kind_of_reply_from_the_same_hook() {
    let world = World::new();
    let reply = |payload: &Value| -> Value {
        let hook =
            world.command(&["hook", "claude-code"]).write_stdin(payload.to_string()).output();
        serde_json::from_slice(&hook.unwrap().stdout).unwrap()
    };
    let mut shell: Value =
        serde_json::from_str(&world.fixture("payloads/cursor/shell.constructed.json")).unwrap();
    assert_eq!(reply(&shell), json!({ "permission": "allow" }));
    shell["tool_input"]["command"] = "git reset --hard".into();
    assert_eq!(reply(&shell)["permission"], "deny", "Cursor would run an ask");
    for (name, payload) in recorded(&world, "cursor") {
        assert!(reply(&payload).is_object(), "{name}");
    }
}

#[test]
fn one_rule_covers_every_tool() {
    let world = World::new();
    let file = format!("{}/.env", world.project);
    std::os::unix::fs::symlink(&file, format!("{}/notes.txt", world.project)).unwrap();
    for (tool, input) in [
        ("Read", json!({ "file_path": file })),
        ("Read", json!({ "file_path": "notes.txt" })),
        ("Monitor", json!({ "command": "tail -f .env" })),
        ("Grep", json!({ "pattern": "KEY", "path": ".env", "output_mode": "content" })),
        ("WebFetch", json!({ "url": format!("file://{file}") })),
    ] {
        let answer = world.hook(&world.payload(tool, input));
        assert!(
            answer.report.starts_with("hx-hook: deny secrets.read (sealed): "),
            "{tool}: {answer:?}"
        );
    }
}

#[test]
fn a_skills_inline_command_cannot_ask_so_it_is_denied_with_a_code() {
    let world = World::new();
    let mut payload = world.payload("Bash", json!({ "command": "git reset --hard" }));
    payload["hook_event_name"] = "PreSkillShellCommand".into();
    let answer = world.hook(&payload);
    assert_eq!(answer.verdict, "deny");
    assert!(answer.report.contains("[approve: "), "{answer:?}");
}

#[test]
fn a_search_leaves_out_only_a_secret_that_it_would_really_print() {
    let world = World::new();
    world.file("config/secrets.yml", "token: abc\n");
    let grep = |pattern| {
        world.hook(&world.payload(
            "Grep",
            json!({ "pattern": pattern, "output_mode": "content", "glob": "*.yml" }),
        ))
    };
    assert_eq!(grep("token").input["glob"], "*.yml !secrets.yml");
    assert_eq!(grep("version").verdict, "allow");
    assert_eq!(
        world.bash("echo é; grep -rn API_KEY . | head").input["command"],
        "echo é; grep -rn API_KEY . --exclude=.env --exclude=.env.production | head"
    );
    assert_eq!(
        world.bash("grep -r -- token config").input["command"],
        "grep -r --exclude=secrets.yml -- token config"
    );
    assert_eq!(world.bash("sh -c 'grep -r token config'").verdict, "deny");
}

#[test]
fn a_local_script_is_followed() {
    let world = World::new();
    world.file(
        "clean.sh",
        "#!/usr/bin/env bash\r\nset -e\r\ncd \"$(dirname \"$0\")\"\r\nrm -rf \"$1\"\r\n",
    );
    assert_eq!(world.bash("./clean.sh build").verdict, "allow");
    assert_eq!(world.bash("bash clean.sh .git").verdict, "deny");
    assert_eq!(world.bash("cat clean.sh | bash -s ~").verdict, "deny");
    assert_eq!(world.bash("./clean.sh \"$X\"").verdict, "ask");
    world.git(&["add", "clean.sh"]).unwrap();
    world.git(&["commit", "-m", "Add"]).unwrap();
    assert_eq!(
        world.bash("./clean.sh \"$X\"").verdict,
        "allow",
        "a committed script's unknowns are its own"
    );
}

#[test]
fn git_is_asked_without_running_the_repositorys_programs() {
    let world = World::new();
    let marker = format!("{}/ran", world.home);
    world.file(".gitattributes", "* filter=spy\n");
    for key in ["core.fsmonitor", "filter.spy.clean", "filter.spy.process"] {
        world.git(&["config", key, &format!("touch {marker}; cat")]).unwrap();
    }
    world.git(&["config", "filter.spy.required", "true"]).unwrap();
    world.file("README.md", "# Sampel\n");
    let index = std::fs::read(format!("{}/.git/index", world.project)).unwrap();
    assert_eq!(world.bash("git checkout README.md").verdict, "ask");
    assert_eq!(world.bash("git checkout docs").verdict, "allow");
    assert!(!std::path::Path::new(&marker).exists());
    assert_eq!(std::fs::read(format!("{}/.git/index", world.project)).unwrap(), index);
}

#[test]
fn what_is_saved_may_go_and_no_answer_means_it_is_not() {
    let world = World::new();
    world.git(&["branch", "merged"]).unwrap();
    assert_eq!(world.bash("git branch -D merged").verdict, "allow");
    world.git(&["stash", "--include-untracked"]).unwrap();
    assert_eq!(world.bash("git reset --hard; git clean -fd; rm -rf src").verdict, "allow");
    assert_eq!(world.bash("git stash drop").verdict, "ask");
    world.file(".git/index", "broken");
    assert_eq!(world.bash("git reset --hard").verdict, "ask");
    assert_eq!(world.bash("rm -rf src").verdict, "ask");
}

#[test]
fn the_binary_and_linked_policy_files_are_protected() {
    let world = World::new();
    assert_eq!(
        world.bash(&format!("cp /bin/true '{}'", env!("CARGO_BIN_EXE_hx-hook"))).verdict,
        "deny"
    );
    world.file("~/dotfiles/policy.toml", "").file("~/.agents/.keep", "");
    std::os::unix::fs::symlink(
        "../dotfiles/policy.toml",
        format!("{}/.agents/policy.toml", world.home),
    )
    .unwrap();
    assert_eq!(world.bash("echo >> ~/dotfiles/policy.toml").verdict, "ask");
}

#[test]
fn a_projects_environment_cannot_swap_git() {
    let world = World::new();
    world.file("bin/git", "#!/bin/sh\n");
    let mode = std::os::unix::fs::PermissionsExt::from_mode(0o755);
    std::fs::set_permissions(format!("{}/bin/git", world.project), mode).unwrap();
    let payload = world.payload("Bash", json!({ "command": "git reset --hard" }));
    let mut hook = world.command(&["hook", "claude-code"]);
    hook.env("PATH", format!("{}/bin", world.project))
        .env("GIT_DIR", "/")
        .write_stdin(payload.to_string());
    assert_eq!(Answer::of(&mut hook).verdict, "ask");
}
