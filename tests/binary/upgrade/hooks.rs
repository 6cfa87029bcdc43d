//! The hooks that a release installed work with this binary in its place.

use super::home::OldHome;
use crate::terminal::shows;
use serde_json::{Value, json};

const HOOK_FILES: [(&str, &str); 5] = [
    ("claude-code", ".claude/settings.json"),
    ("codex", ".codex/hooks.json"),
    ("cursor", ".cursor/hooks.json"),
    ("gemini", ".gemini/settings.json"),
    ("dsh", ".dsh/hx-hooks.json"),
];
const PLUGINS: [(&str, &str); 2] = [
    ("opencode", ".config/opencode/plugins/hx-hook.js"),
    ("paseo", ".paseo/plugins/hx-hook/index.server.ts"),
];
const DSH_PATCH: &str = ".dsh/cordis.patch.yml";
const PASEO_CONFIG: &str = ".paseo/config.json";

fn upgraded_homes() -> impl Iterator<Item = OldHome> {
    OldHome::of_each_release().map(OldHome::with_new_binary)
}

#[derive(Clone, Debug, PartialEq)]
struct Registration {
    event: String,
    matcher: Value,
    command: String,
}

/// hx-hook's entries in a host's JSON, whether or not they are in groups.
fn registrations(text: &str) -> Vec<Registration> {
    let settings: Value = if text.is_empty() { Value::Null } else { text.parse().unwrap() };
    let mut found = Vec::new();
    for (event, groups) in settings["hooks"].as_object().into_iter().flatten() {
        for group in groups.as_array().unwrap() {
            let entries = group["hooks"].as_array().map_or(std::slice::from_ref(group), |all| all);
            let commands = entries.iter().filter_map(|entry| entry["command"].as_str());
            found.extend(commands.filter(|command| command.contains("hx-hook")).map(|command| {
                let (event, matcher) = (event.clone(), group["matcher"].clone());
                Registration { event, matcher, command: command.into() }
            }));
        }
    }
    found
}

/// A call that the user's policy denies, if the event comes before a tool call.
fn denied_call(home: &OldHome, host: &str, event: &str) -> Option<Value> {
    let tool = match (host, event) {
        ("claude-code" | "codex", "PreToolUse") | (_, "PreSkillShellCommand") => "Bash",
        ("dsh", "PreToolUse") => "bash",
        ("cursor", "preToolUse") => "Shell",
        ("gemini", "BeforeTool") => "run_shell_command",
        _ => return None,
    };
    let mut payload = home.payload(tool, json!({ "command": "shopctl deploy" }));
    payload["hook_event_name"] = event.into();
    Some(payload)
}

fn printed(home: &OldHome, line: &str, input: &str) -> String {
    let output = home.shell(line).write_stdin(input).output().unwrap();
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

#[test]
fn each_registered_command_answers() {
    for home in upgraded_homes() {
        for (host, file) in HOOK_FILES {
            let mut denials = 0;
            for Registration { event, command, .. } in registrations(&home.stored[file]) {
                if let Some(call) = denied_call(&home, host, &event) {
                    shows(&printed(&home, &command, &call.to_string()), &["deny my.deploy"]);
                    denials += 1;
                } else {
                    let mut harmless = home.payload("status", json!({}));
                    harmless["hook_event_name"] = event.into();
                    home.shell(&command).write_stdin(harmless.to_string()).assert().success();
                }
            }
            assert!(denials > 0, "{host}");
        }
    }
}

/// An old plugin keeps running until the user installs again.
#[test]
fn each_plugin_gets_the_reply_that_it_reads() {
    for home in upgraded_homes() {
        let (cwd, input) = (&home.project, json!({ "command": "shopctl deploy" }));
        let call =
            json!({ "sessionID": "s", "id": "c", "cwd": cwd, "tool": "shell", "input": input });
        let labels = json!({ "paseo.parent-agent-id": "lead" });
        let request =
            json!({ "reason": "create", "provider": "claude", "cwd": cwd, "labels": labels });
        let dispatch = json!({ "request": request, "model": "fable" });
        let cases = [(call, "my.deploy"), (dispatch, "model.cap")];
        for ((host, file), (payload, rule)) in PLUGINS.into_iter().zip(cases) {
            shows(
                &home.stored[file],
                &["\".local/bin/hx-hook\"", &format!("[\"hook\", \"{host}\"]")],
            );
            let reply = printed(&home, &format!("hx-hook hook {host}"), &payload.to_string());
            let reply: Value = reply.parse().unwrap();
            assert_eq!(reply["verdict"], "deny");
            shows(reply["report"].as_str().unwrap(), &[rule]);
        }
    }
}

/// Its status is left open, since it may ask for a new `install`.
#[test]
fn doctor_finds_and_probes_each_registration() {
    for home in upgraded_homes() {
        for (host, file) in [&HOOK_FILES[..], &[PLUGINS[0], ("paseo", PASEO_CONFIG)]].concat() {
            let report = printed(&home, &format!("hx-hook doctor {host}"), "");
            shows(&report, &[&format!("registered in {}/{file}", home.home), "denies a probe"]);
        }
    }
}

#[test]
fn installing_again_keeps_each_event_and_repeats_none() {
    for home in upgraded_homes() {
        home.shell("hx-hook install").assert().success();
        for (_, file) in HOOK_FILES {
            let (before, after) =
                (registrations(&home.stored[file]), registrations(&home.now(file)));
            for old in &before {
                assert!(after.iter().any(|new| new.event == old.event), "{file} lost {old:?}");
            }
            for one in &after {
                let overlaps = |other: &&Registration| {
                    other.event == one.event
                        && (other.matcher == one.matcher || other.matcher == "*")
                };
                assert_eq!(after.iter().filter(overlaps).count(), 1, "{file} repeats {one:?}");
            }
        }
        assert_eq!(home.now(DSH_PATCH).matches("id: hx-hook").count(), 1);
        let paseo: Value = home.now(PASEO_CONFIG).parse().unwrap();
        assert_eq!(paseo["plugins"].as_object().unwrap().len(), 1);
        shows(&home.now(".claude/settings.json"), &["my-own-hook", "Bash(my-own-entry)"]);
        let report = printed(&home, "hx-hook doctor", "");
        assert!(!report.contains("run `hx-hook install"), "{report}");
    }
}

#[test]
fn uninstall_removes_all_that_the_release_installed() {
    for home in upgraded_homes() {
        home.shell("hx-hook uninstall").assert().success();
        for (_, file) in HOOK_FILES {
            assert_eq!(registrations(&home.now(file)), [], "{file}");
        }
        let others = [DSH_PATCH, PASEO_CONFIG, ".claude/skills/hx-approve/SKILL.md"];
        for file in PLUGINS.map(|(_, file)| file).into_iter().chain(others) {
            assert!(home.stored[file].contains("hx-hook"), "the release did not write {file}");
            assert!(!home.now(file).contains("hx-hook"), "{file} is:\n{}", home.now(file));
        }
        shows(&home.now(".claude/settings.json"), &["my-own-hook", "Bash(my-own-entry)"]);
    }
}
