//! OpenCode's events, as recorded and with the facts that the plugin adds.

use crate::world::World;
use hx_hook::data::format::condition::HostName;
use hx_hook::hosts::Event;
use predicates::str::contains;
use serde_json::{Value, json};

const PLUGIN: &str = ".config/opencode/plugins/hx-hook.js";

impl World {
    /// The reply as the plugin understands it.
    pub fn opencode(&self, payload: &Value) -> Value {
        let mut hook = self.command(&["hook", "opencode"]);
        // A stand-in for playwright-cli may be put here.
        hook.env("PATH", format!("{}/bin", self.home));
        let output = hook.write_stdin(payload.to_string()).output().unwrap();
        match (output.status.code(), output.stdout.as_slice()) {
            (Some(2), _) => {
                json!({"verdict": "deny", "report": String::from_utf8_lossy(&output.stderr)})
            }
            (Some(0), []) => json!({"verdict": "allow"}),
            (Some(0), reply) => serde_json::from_slice(reply).unwrap(),
            _ => panic!("{output:?}"),
        }
    }

    pub fn opencode_event(&self, name: &str) -> Value {
        serde_json::from_str(&self.fixture(&format!("payloads/opencode/{name}.json"))).unwrap()
    }
}

pub fn v2(tool: &str, input: Value) -> Value {
    json!({"tool": tool, "sessionID": "ses_root", "agent": "build", "id": "call_1", "input": input})
}

fn v1(tool: &str, args: Value) -> Value {
    json!({
        "input": {"tool": tool, "sessionID": "ses_root", "callID": "call_1"},
        "output": {"args": args},
    })
}

pub fn with(mut payload: Value, facts: Value) -> Value {
    payload.as_object_mut().unwrap().extend(facts.as_object().unwrap().clone());
    payload
}

#[test]
fn every_recorded_event_is_recognised_and_none_is_a_fault() {
    let world = World::new();
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/payloads/opencode");
    for file in std::fs::read_dir(folder).unwrap() {
        let name = file.unwrap().path().file_stem().unwrap().to_string_lossy().into_owned();
        let event = world.opencode_event(&name);
        // With no facts, the model that these children would inherit is unknown.
        let is_hidden = matches!(&*name, "v2-before-subagent" | "v2-before-subagent-resume");
        let expected = if is_hidden { "deny" } else { "allow" };
        world.command(&["test", "--expect", expected, &event.to_string()]).assert().success();
        if !name.contains("disconnected") {
            assert_eq!(world.opencode(&event)["verdict"], expected, "{name}");
        }
    }
}

#[test]
fn both_versions_of_each_tool_get_the_same_verdict() {
    let world = World::new();
    world.file(".env", "API_TOKEN=dummy\n").file("api/app.js", "");
    let patch = json!({"patchText": "*** Begin Patch\n\
        *** Add File: ~/.local/state/hx-hook/x\n+x\n*** End Patch"});
    let from_below = json!({"command": "cat ../.env", "workdir": "api"});
    let state = "~/.local/state/hx-hook/x";
    let pairs = [
        (v2("shell", from_below.clone()), v1("bash", from_below), "secrets.read"),
        (
            v2("read", json!({"path": ".env"})),
            v1("read", json!({"filePath": ".env", "path": "x"})),
            "secrets.read",
        ),
        (
            v2("write", json!({"path": state})),
            v1("edit", json!({"filePath": state})),
            "guard.tamper",
        ),
        (v2("patch", patch.clone()), v1("apply_patch", patch), "guard.tamper"),
        (v2("shell", json!({})), v1("read", json!({"filePath": 7})), "guard.fault"),
        (json!({}), json!({"output": {}}), "guard.fault"),
    ];
    for (new, old, rule) in pairs {
        for payload in [new, old] {
            let report = world.opencode(&payload)["report"].to_string();
            assert!(report.contains(&format!("deny {rule}")), "{payload}: {report}");
        }
    }
}

#[test]
fn no_ask_goes_to_a_prompt_that_auto_could_answer() {
    let world = World::new();
    let verdict = |payload| world.opencode(&payload)["verdict"].clone();
    assert_eq!(verdict(v2("shell", json!({"command": "npm publish"}))), "deny");
    assert_eq!(verdict(v1("bash", json!({"command": "npm publish"}))), "deny");
    assert_eq!(verdict(v2("write", json!({"path": ".agents/policy.toml"}))), "deny");
}

#[test]
fn a_search_is_narrowed_only_if_its_one_glob_is_free() {
    let world = World::new();
    world.file(".gitignore", "").file(".env", "API_TOKEN=a.b(\n");
    let grep = |input| world.opencode(&v2("grep", input));
    let narrowed = grep(json!({"pattern": "A.B(", "literal": true, "caseSensitive": false}));
    assert!(narrowed["input"]["include"].as_str().unwrap().starts_with("!{.env"), "{narrowed}");
    assert_eq!(grep(json!({"pattern": "API_TOKEN", "include": ".env*"}))["verdict"], "deny");
    assert_eq!(grep(json!({"pattern": "API_TOKEN", "include": "*.js"}))["verdict"], "allow");
}

#[test]
fn a_child_is_capped_to_a_model_and_variant_that_the_client_has() {
    let world = World::new();
    let models = json!({
        "a/claude-fable-5": ["low", "xhigh", "deep"],
        "a/claude-opus-4": [],
        "a/claude-opus-5": ["medium", "high", "max"],
        "b/claude-opus-9": [],
        "c/claude-fable-5": [],
        "c/claude-sonnet-5": [],
    });
    let (top, light) = ("a/claude-fable-5", "a/claude-haiku-5");
    let cases = [
        (json!({"model": "a/claude-fable-5#xhigh"}), json!({}), json!("a/claude-opus-5#high")),
        (json!({"model": "a/claude-fable-5#low"}), json!({}), json!("a/claude-opus-5")),
        (json!({"model": "a/claude-fable-5#deep"}), json!({}), json!("a/claude-opus-5")),
        (json!({"model": "c/claude-fable-5"}), json!({}), json!("c/claude-sonnet-5")),
        (json!({"model": light}), json!({"agentModel": top}), Value::Null),
        (json!({"model": ""}), json!({"agentModel": top}), json!("a/claude-opus-5")),
        (json!({}), json!({"agentModel": light, "inheritedModel": top}), Value::Null),
        (json!({}), json!({"inheritedModel": top}), json!("a/claude-opus-5")),
        (
            json!({}),
            json!({"agentModel": light, "resumedAgent": "deep", "resumedModel": top}),
            json!("a/claude-opus-5"),
        ),
        (
            json!({}),
            json!({"agentModel": light, "resumedAgent": "other", "resumedModel": top}),
            Value::Null,
        ),
    ];
    for (input, child, capped) in cases {
        let call = v2("subagent", with(input, json!({"agent": "deep", "prompt": "Look."})));
        let payload = with(call, json!({"child": with(child, json!({"models": models}))}));
        let reply = world.opencode(&payload);
        assert_eq!(reply["input"]["model"], capped, "{payload}");
        assert_eq!(reply["verdict"], if capped.is_null() { "allow" } else { "rewrite" });
    }
}

#[test]
fn the_caller_and_a_resumed_child_are_identified() {
    let world = World::new();
    let facts = json!({
        "ancestors": ["ses_mid", "ses_top"],
        "agent": "lead",
        "model": "a/claude-opus-5#high",
    });
    for (name, own, resumed) in [
        ("v2-before-subagent-resume", "/sessionID", "/input/sessionID"),
        ("v1-before-task-resume", "/input/sessionID", "/output/args/task_id"),
    ] {
        let event = with(world.opencode_event(name), facts.clone());
        world.opencode(&event);
        let record = world.log().pop().unwrap();
        let caller = json!({
            "agent": event.pointer(own),
            "depth": 2,
            "role": "lead",
            "model": "a/claude-opus-5",
            "ancestors": facts["ancestors"],
        });
        assert_eq!((&record["session"], &record["caller"]), (&json!("ses_top"), &caller));
        assert_eq!(record.pointer("/action/start/0/resumes"), event.pointer(resumed));
    }
}

#[test]
fn a_child_has_ended_when_its_result_is_final_or_it_goes_idle() {
    let world = World::new();
    let ended = |event: Value| {
        let event = with(event, json!({"ancestors": ["ses_top"]}));
        let payload = hx_hook::engine::parse_payload(event.to_string()).unwrap();
        let system = hx_hook::machine::system::System::isolated(&world.home);
        match hx_hook::hosts::Host::named(HostName::Opencode).decode(&payload, &system).unwrap() {
            Event::AgentEnded(call) => Some(format!("{} {}", call.session, call.caller.agent?)),
            _ => None,
        }
    };
    let mut after = world.opencode_event("v2-after-subagent");
    assert_eq!(ended(after.clone()).unwrap(), "ses_top ses_d2a4dc76fffeze1Ks3hO25uxWZ");
    after["result"]["metadata"]["status"] = "running".into();
    assert_eq!(ended(after), None);
    let after = world.opencode_event("v1-after-task");
    assert_eq!(ended(after).unwrap(), "ses_top ses_d2a4c8c97ffeUQhqpzcwYZyzg0");
    let idle = json!({"type": "session.idle", "properties": {"sessionID": "ses_child"}});
    assert_eq!(ended(idle).unwrap(), "ses_top ses_child");
}

#[test]
fn an_mcp_name_is_split_after_the_longest_known_server() {
    let world = World::new();
    for (servers, name) in
        [(json!([]), "my/notes_erase"), (json!(["my", "my.notes"]), "my.notes/erase")]
    {
        world.opencode(&with(v1("my_notes_erase", json!({})), json!({"servers": servers})));
        assert_eq!(world.log().pop().unwrap()["action"]["mcp"], name);
    }
}

#[test]
fn install_writes_a_plugin_that_doctor_checks_and_uninstall_removes() {
    let world = World::new();
    let run = |command| world.command(&[command, "opencode"]).assert();
    let plugin = format!("{}/{PLUGIN}", world.home);
    run("doctor").failure().stdout(contains("not registered"));
    run("install").success().stdout(contains("opencode: installed"));
    run("install").success().stdout(contains("already installed"));
    run("doctor").success().stdout(contains("denies a probe"));

    let text = std::fs::read_to_string(&plugin).unwrap();
    let starting = |word| text.lines().filter(move |line| line.starts_with(word));
    assert!(starting("import").all(|line| line.contains("from \"node:")));
    assert_eq!(starting("export").count(), 1);
    std::fs::write(&plugin, format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap();
    run("doctor").success();
    std::fs::write(&plugin, text + "syntax error").unwrap();
    run("doctor").failure().stdout(contains("was edited"));

    world.file("opencode.jsonc", "// ours\n{\"plugins\": [\"-hx-hook\"]}");
    run("install").success().stderr(contains("will not run until"));
    run("doctor").failure().stdout(contains("switches the plugin off"));
    run("uninstall").success();
    assert!(!std::path::Path::new(&plugin).exists());
}

#[test]
fn another_file_of_the_same_name_is_left_alone() {
    let world = World::new();
    world.file(&format!("~/{PLUGIN}"), "export default {};\n");
    world.command(&["install", "opencode"]).assert().failure().stderr(contains("not hx-hook's"));
    world.command(&["uninstall", "opencode"]).assert().success().stdout(contains("not installed"));
}
