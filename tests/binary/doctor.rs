//! `hx-hook doctor`, and what `install` sets up for Paseo.

use crate::world::World;
use assert_cmd::assert::Assert;
use predicates::prelude::*;
use predicates::str::contains;
use serde_json::{Value, json};
use std::fs;

const SETTINGS: &str = "~/.claude/settings.json";
const PASEO_CONFIG: &str = "~/.paseo/config.json";
const HOSTS: [&str; 8] =
    ["claude-code", "opencode", "paseo", "codex", "cursor", "gemini", "dsh", "copilot"];

/// With only the home's `bin` on its PATH, so that this machine's own hosts are not found.
fn run(world: &World, arguments: &str) -> Assert {
    let mut command = world.command(&arguments.split(' ').collect::<Vec<_>>());
    command.env("PATH", format!("{}/bin", world.home)).assert()
}

/// Puts a stand-in for `paseo` on PATH, which tells this version and lists these plugins.
fn with_paseo(world: &World, version: &str, plugins: Value) {
    let program = format!("{}/bin/paseo", world.home);
    let script = format!("[ \"$1\" = --version ] && echo {version} || echo '{plugins}'");
    // Written by a child, so that no other test's fork holds it open when it runs.
    let mut writer = std::process::Command::new("sh");
    let line = r#"mkdir -p "${0%/*}" && printf '#!/bin/sh\n%s\n' "$1" > "$0" && chmod +x "$0""#;
    assert!(writer.args(["-c", line, &program, &script]).status().unwrap().success());
}

fn with_new_paseo() -> World {
    let world = World::new();
    with_paseo(&world, "0.18.1", json!([{ "id": "hx-hook", "status": "running" }]));
    world
}

fn installed(host: &str) -> World {
    let world = World::new();
    run(&world, &format!("install {host}")).success();
    world
}

fn read(world: &World, file: &str) -> String {
    fs::read_to_string(file.replacen('~', &world.home, 1)).unwrap()
}

fn edit(world: &World, file: &str, change: impl FnOnce(&mut Value)) {
    let mut settings = serde_json::from_str(&read(world, file)).unwrap();
    change(&mut settings);
    world.file(file, settings.to_string());
}

#[track_caller]
fn assert_fault(world: &World, problem: &str, fix: &str) {
    let output = run(world, "doctor").code(1).get_output().stdout.clone();
    let output = String::from_utf8(output).unwrap();
    let lines: Vec<_> = output.lines().map(str::trim).collect();
    let is_it = |pair: &[&str]| {
        pair[0].starts_with("fault") && pair[0].contains(problem) && pair[1].contains(fix)
    };
    assert!(lines.windows(2).any(is_it), "{problem} / {fix}:\n{output}");
}

#[test]
fn every_host_is_probed_and_the_probe_leaves_no_trace() {
    for host in HOSTS {
        let world = with_new_paseo();
        let doctor = format!("doctor {host}");
        run(&world, &doctor).code(1).stdout(contains(format!("run `hx-hook install {host}`")));
        run(&world, &format!("install {host}")).success();
        for _ in 0..2 {
            run(&world, &doctor)
                .stdout(contains("denies a probe").and(contains("no call from it")));
        }
        assert!(world.log().is_empty());
    }
}

#[test]
fn it_tells_when_each_host_last_fired() {
    let world = installed("claude-code opencode");
    world.bash(r#"echo '"host":"opencode"'"#);
    run(&world, "doctor claude-code").success().stdout(contains("last fired"));
    run(&world, "doctor opencode").success().stdout(contains("no call from it"));
}

#[test]
fn a_command_that_does_not_deny_is_a_fault() {
    for (command, cause) in [
        ("hx-hook hook claude-code", "not found"),
        ("/moved/hx-hook hook claude-code", "not found"),
        ("$HOME/stub/hx-hook hook claude-code", "no objection"),
    ] {
        let world = installed("claude-code");
        fs::create_dir(format!("{}/stub", world.home)).unwrap();
        std::os::unix::fs::symlink("/usr/bin/true", format!("{}/stub/hx-hook", world.home))
            .unwrap();
        edit(&world, SETTINGS, |it| {
            it["hooks"]["PreToolUse"][0]["hooks"][0]["command"] = command.into()
        });
        assert_fault(&world, cause, "hx-hook install claude-code");
        run(&world, "install").success();
        run(&world, "doctor").success();
    }
}

#[test]
fn a_weakened_registration_is_a_fault_that_install_cures() {
    for (pointer, value, problem) in [
        ("/PreToolUse/0/matcher", json!("Bash"), "PreToolUse is hooked only in part"),
        ("/PreToolUse/0/hooks/0/onFailure", json!("allow"), "goes on if the hook fails"),
        ("/ConfigChange", json!([]), "ConfigChange is not hooked"),
        ("/UserPromptExpansion/0/matcher", json!("other"), "UserPromptExpansion is hooked only"),
    ] {
        let world = installed("claude-code");
        edit(&world, SETTINGS, |it| *it["hooks"].pointer_mut(pointer).unwrap() = value);
        assert_fault(&world, problem, "hx-hook install claude-code");
        run(&world, "install").success();
        run(&world, "doctor").success();
    }
}

#[test]
fn a_setting_that_switches_the_hook_off_is_a_fault() {
    for (text, problem, fix) in [
        ("\u{feff}{\"disableAllHooks\": true}\r\n", "disableAllHooks", "install --managed"),
        (r#"{"env": {"CLAUDE_CODE_SIMPLE": "1"}}"#, "CLAUDE_CODE_SIMPLE", "remove it"),
        ("{\n\"a\": 1,\n}", "line 3", "correct the file"),
    ] {
        let world = installed("claude-code");
        assert_fault(world.file(".claude/settings.local.json", text), problem, fix);
    }
    let world = installed("claude-code");
    edit(&world, SETTINGS, |it| it["model"] = 5.into());
    assert_fault(&world, "drops the hooks", "in quotes");
}

#[test]
fn another_hook_is_a_fault_only_if_it_rewrites_the_same_calls() {
    let hooks = |matcher: &str, command: &str| {
        let entry = json!({ "type": "command", "command": command });
        json!({ "hooks": { "PreToolUse": [{ "matcher": matcher, "hooks": [entry] }] } }).to_string()
    };
    let world = installed("claude-code");
    let theirs = "sh \"$CLAUDE_PROJECT_DIR\"/.claude/theirs.sh";
    world.file(".claude/settings.json", hooks("Bash|Read", theirs));
    world.file(".claude/theirs.sh", "touch ran");
    run(&world, "doctor").success().stdout(contains("theirs.sh"));
    world.file(".claude/theirs.sh", "touch ran; jq '{updatedInput: .tool_input}'");
    assert_fault(&world, "theirs.sh", "remove that hook");
    world.file(".claude/settings.json", hooks("Edit|Write", theirs));
    run(&world, "doctor").success().stdout(contains("theirs.sh").not());
    assert!(!fs::exists(format!("{}/ran", world.project)).unwrap());

    let plugin = "~/.claude/plugins/cache/shop/short/1.0.0/hooks";
    world.file(
        &format!("{plugin}/hooks.json"),
        hooks("mcp__.*", "${CLAUDE_PLUGIN_ROOT}/hooks/cut.py"),
    );
    world.file(&format!("{plugin}/cut.py"), "updatedInput");
    edit(&world, SETTINGS, |it| it["enabledPlugins"] = json!({ "short@shop": true }));
    assert_fault(&world, "cut.py", "remove that hook");
}

#[test]
fn managed_settings_are_only_for_claude_code() {
    let refusal = contains("`--managed` is not for paseo");
    run(&World::new(), "install --managed --dry-run paseo").code(2).stderr(refusal);
}

#[test]
fn a_new_paseo_config_keeps_the_relay_off() {
    let world = with_new_paseo();
    run(&world, "install paseo").success();
    let config: Value = serde_json::from_str(&read(&world, PASEO_CONFIG)).unwrap();
    assert_eq!(config["daemon"]["relay"]["enabled"], false);
    assert_eq!(config["daemon"]["cors"]["allowedOrigins"], json!(["https://app.paseo.sh"]));
    run(&world, "install").success().stdout(contains("paseo: already installed"));
    run(&world, "doctor").success();
}

#[test]
fn uninstall_restores_paseos_config_and_other_plugins_stay_off() {
    let world = with_new_paseo();
    let plain = "{\r\n  \"version\": 1\r\n}\r\n";
    let with_others = "{\n  \"plugins\": {\n    \"notes\": {}\n  }\n}\n";
    for original in [plain, with_others] {
        world.file(PASEO_CONFIG, original);
        run(&world, "install paseo").success();
        if original == with_others {
            assert_fault(&world, "plugins switched off", "pluginsEnabled");
        }
        run(&world, "uninstall paseo").success();
        assert_eq!(read(&world, PASEO_CONFIG), original);
        assert!(!fs::exists(format!("{}/.paseo/plugins/hx-hook", world.home)).unwrap());
    }
}

#[test]
fn paseos_providers_need_hooks_of_their_own() {
    let world = with_new_paseo();
    world
        .file(PASEO_CONFIG, world.fixture("payloads/paseo/config.built.json"))
        .file(SETTINGS, "{}");
    run(&world, "install paseo").success().stderr(contains("provider claude has no hook"));
    run(&world, "install").success().stderr(contains("provider claude has no hook").not());
    assert_fault(&world, "claude-work", ".claude-work hx-hook install claude-code");
    let mut install = world.command(&["install", "claude-code"]);
    install.env("CLAUDE_CONFIG_DIR", format!("{}/.claude-work", world.home)).ok().unwrap();
    run(&world, "doctor").success();

    edit(&world, PASEO_CONFIG, |it| it["plugins"]["hx-hook"]["enabled"] = false.into());
    assert_fault(&world, "disabled", "hx-hook install paseo");
}

#[test]
fn an_old_or_unknown_paseo_gets_no_key_that_would_stop_its_daemon() {
    let (world, plain) = (World::new(), "{\n  \"version\": 1\n}\n");
    world.file(PASEO_CONFIG, plain);
    run(&world, "install paseo")
        .success()
        .stdout("paseo: not installed\n")
        .stderr(contains("on PATH"));
    assert_eq!(read(&world, PASEO_CONFIG), plain);

    for old in ["0.4.0", "v0.5.0-beta.4"] {
        with_paseo(&world, "0.14.0", json!([]));
        run(&world, "install").success().stdout(contains("paseo: installed"));
        with_paseo(&world, old, json!([]));
        assert_fault(&world, "older than 0.14", "takes the plugin out");
        run(&world, "install").success().stdout(contains("paseo: taken out"));
        assert_eq!(read(&world, PASEO_CONFIG), plain);
        run(&world, "doctor").success().stdout(contains("older than 0.14"));
    }
}

#[test]
fn a_plugin_that_paseos_daemon_does_not_run_is_a_fault() {
    let world = with_new_paseo();
    run(&world, "install").success();
    run(&world, "doctor").success().stdout(contains("the daemon runs the plugin"));
    let failed = json!([{ "id": "hx-hook", "status": "failed", "error": "bad manifest" }]);
    with_paseo(&world, "0.18.1", failed);
    assert_fault(&world, "failed (bad manifest)", "paseo plugin logs");
    with_paseo(&world, "0.18.1", json!([]));
    assert_fault(&world, "has not loaded", "restart");
    with_paseo(&world, "0.18.1", Value::Null);
    run(&world, "doctor").success().stdout(contains("may not be running"));
}

#[test]
fn a_state_folder_that_cannot_be_written_is_a_fault() {
    use std::os::unix::fs::PermissionsExt;
    let world = installed("claude-code");
    world.bash("ls");
    let state = format!("{}/.local/state/hx-hook", world.home);
    for place in [state.clone(), hx_hook::store::log::files::of_today(&state)] {
        let set_mode =
            |mode| fs::set_permissions(&place, fs::Permissions::from_mode(mode)).unwrap();
        set_mode(0o500);
        let is_root =
            fs::write(format!("{place}/x"), "").or_else(|_| fs::write(&place, "")).is_ok();
        if !is_root {
            assert_fault(&world, &format!("{place} cannot be written"), "make it writable");
        }
        set_mode(0o700);
    }
    run(&world, "doctor").success();
    for name in ["asks", "trusted"] {
        world.file(&format!("~/.local/state/hx-hook/{name}"), "");
        assert_fault(&world, &format!("{name} cannot be"), "writable");
        fs::remove_file(format!("{state}/{name}")).unwrap();
    }
    assert_fault(
        world.file("~/.local/state/hx-hook/approvals", ""),
        "approvals cannot be",
        "writable",
    );
}

#[test]
fn a_missing_event_that_masking_or_undo_needs_gets_a_note() {
    let of_claude_code =
        "UserPromptSubmit SubagentStop PostToolUse PostToolUseFailure Interrupt Stop StopFailure";
    for (host, file, events) in [
        ("claude-code", SETTINGS, of_claude_code),
        ("codex", "~/.codex/hooks.json", "UserPromptSubmit PostToolUse"),
        ("cursor", "~/.cursor/hooks.json", "beforeSubmitPrompt postToolUse"),
        ("gemini", "~/.gemini/settings.json", "BeforeAgent AfterTool"),
        ("dsh", "~/.dsh/hx-hooks.json", "UserPromptSubmit PostToolUse"),
    ] {
        let world = installed(host);
        let note = || contains("as masking, undo and the log need");
        for event in events.split(' ') {
            edit(&world, file, |settings| {
                settings["hooks"].as_object_mut().unwrap().remove(event).unwrap();
            });
            run(&world, &format!("doctor {host}")).stdout(note());
            run(&world, &format!("install {host}")).success();
        }
        run(&world, &format!("doctor {host}")).stdout(note().not());
    }
}
