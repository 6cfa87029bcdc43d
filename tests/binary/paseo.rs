//! Paseo's tools, CLI and records, through the hooks of the hosts that it runs.

use crate::world::{Answer, World};
use assert_cmd::Command;
use serde_json::{Value, json};

const ROOT: &str = "270cae91-cb50-4bc8-98cd-45e0f011fbc4";
const ROOT_SESSION: &str = "adff393b-a47b-477f-94f3-df6659430ff2";
const CHILD: &str = "0b72ce6a-d57f-48ae-a37b-584ad5d1a605";
const TOKEN: &str = "t0ken-in-the-record";

/// A root agent on Fable and its child on Opus, filed under another folder.
struct Paseo(World);

impl Paseo {
    fn new() -> Self {
        let paseo = Self(World::new());
        paseo.0.file("~/.paseo/config.json", paseo.sample("config.built").to_string());
        paseo.store("home-dev-shop", &paseo.sample("record-root-first-turn.observed"));
        paseo.store("elsewhere", &paseo.sample("record-child.observed"));
        paseo
    }

    fn sample(&self, name: &str) -> Value {
        let text = self.0.fixture(&format!("payloads/paseo/{name}.json"));
        serde_json::from_str(&text.replace("REDACTED", TOKEN)).unwrap()
    }

    fn store(&self, folder: &str, record: &Value) {
        let id = record["id"].as_str().unwrap();
        self.0.file(&format!("~/.paseo/agents/{folder}/{id}.json"), record.to_string());
    }

    fn policy(&self, text: &str) -> &Self {
        self.0.file("~/.agents/orchestrators/paseo.toml", format!("version = 1\n{text}"));
        self
    }

    fn ceiling(&self, tier: &str) -> &Self {
        self.policy(&format!("[[override]]\nrule = 'model.cap'\nceiling = '{tier}'\nreason = 'x'"))
    }

    fn hook(&self, host: &str, agent: &str, payload: &Value) -> Command {
        let mut hook = self.0.command(&["hook", host]);
        hook.env("PASEO_AGENT_ID", agent).write_stdin(payload.to_string());
        hook
    }

    fn call(&self, agent: &str, tool: &str, input: Value) -> Answer {
        let mut payload = self.0.payload(tool, input);
        payload["session_id"] = ROOT_SESSION.into();
        payload["model"].take();
        Answer::of(&mut self.hook("claude-code", agent, &payload))
    }

    fn tool(&self, name: &str, input: Value) -> Answer {
        self.call(ROOT, &format!("mcp__paseo__{name}"), input)
    }

    fn bash(&self, command: &str) -> Answer {
        self.call(ROOT, "Bash", json!({ "command": command }))
    }

    /// The reply of a hook that does not speak Claude Code's format.
    fn reply(&self, host: &str, payload: &Value) -> Value {
        let output = self.hook(host, "someone-else", payload).ok().unwrap();
        serde_json::from_slice(&output.stdout).unwrap_or_default()
    }

    fn backstop(&self, model: Option<&str>, change: impl Fn(&mut Value)) -> Value {
        let mut payload = self.sample("plugin-agent-open-before.built");
        payload["model"] = model.into();
        change(&mut payload["request"]);
        self.reply("paseo", &payload)
    }
}

#[track_caller]
fn assert_denied(answer: &Answer, rule: &str) {
    assert!(answer.report.starts_with(&format!("hx-hook: deny {rule}")), "{rule}: {answer:?}");
    assert_eq!(answer.verdict, "deny");
}

#[test]
fn a_recorded_dispatch_changes_only_in_its_model() {
    let paseo = Paseo::new();
    let recorded = paseo.sample("claude-pretooluse-create-agent.observed");
    let later = paseo.sample("create-agent-input-0.17.built");
    for (input, capped) in [(&recorded["tool_input"], "claude/opus"), (&later, "claude-work/opus")]
    {
        let mut expected = input.clone();
        expected["provider"] = capped.into();
        assert_eq!(
            paseo.tool("create_agent", input.clone()).input.to_string(),
            expected.to_string()
        );
    }
}

#[test]
fn every_tool_that_chooses_a_model_is_capped() {
    let paseo = Paseo::new();
    let provider = |text: &str| json!({ "provider": text });
    let prompt = |text: &str| json!({ "prompt": text });
    let model = |text: &str| json!({ "agentId": CHILD, "settings": { "model": text } });
    let both = |model: &str| json!({ "provider": format!("claude/{model}"), "model": model });
    for (tool, input, expected) in [
        ("create_agent", provider(" claude / FABLE "), provider("claude/opus")),
        ("create_agent", provider("codex/gpt-6-astra"), provider("codex/gpt-6.2-sol")),
        (
            "create_agent",
            provider("opencode/anthropic/claude-fable-5-1"),
            provider("opencode/anthropic/claude-opus-5"),
        ),
        ("update_agent", model("claude-fable-5[1m]"), model("opus")),
        ("create_schedule", provider("claude/fable"), provider("claude/opus")),
        ("create_schedule", json!({}), provider("claude/opus")),
        ("update_schedule", json!({ "model": "fable" }), json!({ "model": "opus" })),
        ("update_schedule", both("fable"), both("opus")),
        ("update_schedule", prompt("/model fable"), prompt("/model opus")),
        ("send_agent_prompt", prompt(" /model  fable\nGo on."), prompt(" /model  opus\nGo on.")),
        ("create_heartbeat", prompt("/model claude-mythos-5-1"), prompt("/model opus")),
    ] {
        assert_eq!(paseo.tool(tool, input.clone()).input, expected, "{tool} {input}");
    }
}

#[test]
fn calls_within_the_ceiling_pass_in_silence() {
    let paseo = Paseo::new();
    let labels = json!({ "role": "critic", "note": "a=1, paseo.x=y" });
    for (tool, input) in [
        ("create_agent", json!({ "provider": "claude/claude-haiku-4-5", "labels": labels })),
        ("create_agent", json!({ "provider": "mock/ten-second-stream" })),
        ("create_schedule", json!({ "provider": "claude-work" })),
        ("update_agent", json!({ "agentId": CHILD, "settings": { "model": null } })),
        ("update_agent", json!({ "agentId": ROOT, "name": "fable" })),
        ("update_schedule", json!({ "id": "s1", "cron": "0 0 * * *" })),
        ("send_agent_prompt", json!({ "prompt": "Never type /model fable." })),
        ("send_agent_prompt", json!({ "prompt": "/models fable" })),
        ("send_terminal_keys", json!({ "terminalId": "t1", "keys": "npm test\r" })),
        ("send_terminal_keys", json!({ "terminalId": "t1", "keys": "Enter" })),
        ("list_agents", json!({})),
    ] {
        assert_eq!(paseo.tool(tool, input.clone()).report, "", "{tool} {input}");
    }
}

#[test]
fn the_cli_is_rewritten_in_place() {
    let paseo = Paseo::new();
    for template in [
        "cd api  &&  paseo --json run --provider claude-work/% '한글 $x'  # go",
        "\"$PASEO_CLI\" agent run --provider=claude/% --model % --thinking max hi | cat",
        "\"${PASEO_CLI:-paseo}\" run --model=% --provider claude hi",
        "paseo --host h:1 schedule create hi --every 1h --provider claude/%",
        "npx -y @getpaseo/cli run --provider claude/% hi",
        "paseo schedule update s1 --model %",
        "paseo send a1 '/model %'",
        "paseo agent send a1 --prompt '/model %'",
        "for n in 1 2; do paseo run --provider claude/% \"task $n\"; done",
    ] {
        let answer = paseo.bash(&template.replace('%', "claude-fable-5"));
        assert_eq!(answer.input["command"], template.replace('%', "opus"), "{answer:?}");
    }
}

#[test]
fn a_model_that_cannot_be_rewritten_or_found_out_is_stopped() {
    let paseo = Paseo::new();
    paseo.0.file("switch.txt", "\u{feff}/model fable\r\n");
    for command in [
        "paseo run --provider claude/opus --env ANTHROPIC_DEFAULT_OPUS_MODEL=claude-fable-5 hi",
        "sh -c 'paseo run --provider claude/fable hi'",
        "paseo run --provider \"claude/$(cat choice)\" hi",
        "paseo run --provider codex hi",
        "paseo send a1 --prompt-file switch.txt",
    ] {
        assert_denied(&paseo.bash(command), "model.cap");
    }
    let flags = json!({ "features": { "extraArgs": { "model": "fable" } } });
    let input = json!({ "provider": "claude/opus", "settings": flags });
    assert_denied(&paseo.tool("create_agent", input), "model.cap");
    assert_denied(&paseo.call("unknown", "mcp__paseo__create_schedule", json!({})), "model.cap");
}

#[test]
fn a_providers_default_model_is_capped_too() {
    let paseo = Paseo::new();
    paseo.0.file("~/.codex/config.toml", "model = \"gpt-6-astra\"\n");
    let capped = paseo.bash("paseo run --provider codex hi");
    assert_eq!(capped.input["command"], "paseo run --provider codex/gpt-6.2-sol hi");
    let cleared = json!({ "agentId": CHILD, "settings": { "model": null } });
    let capped = paseo.ceiling("standard").tool("update_agent", cleared);
    assert_eq!(capped.input["settings"]["model"], "sonnet");
}

#[test]
fn the_thinking_option_stays_valid() {
    let paseo = Paseo::new();
    let input = |provider: &str, settings| json!({ "provider": provider, "settings": settings });
    let thinks = |option: &str| json!({ "modeId": "auto", "thinkingOptionId": option });
    paseo.ceiling("light");
    let capped = paseo.tool("create_agent", input("claude/fable", thinks("high")));
    assert_eq!(capped.input, input("claude/haiku", json!({ "modeId": "auto" })));
    let capped = paseo.tool("create_agent", input("codex/gpt-6-astra", thinks("ultra")));
    assert_eq!(capped.input, input("codex/gpt-6-luna", thinks("max")));
    for (command, expected) in [
        ("claude/fable --thinking high", "claude/haiku "),
        ("codex/gpt-6-astra --thinking=ultra", "codex/gpt-6-luna --thinking max"),
    ] {
        let capped = paseo.bash(&format!("paseo run --provider {command} hi"));
        assert_eq!(capped.input["command"], format!("paseo run --provider {expected} hi"));
    }
}

#[test]
fn an_option_that_an_alias_lacks_gets_a_model_from_the_catalogue() {
    let paseo = Paseo::new();
    paseo.ceiling("standard");
    let fast = json!({ "features": { "fast_mode": true } });
    let input =
        |provider: &str, settings: &Value| json!({ "provider": provider, "settings": settings });
    for settings in [&json!({ "thinkingOptionId": "off" }), &fast] {
        let capped = paseo.tool("create_agent", input("claude-work/claude-opus-5", settings));
        assert_eq!(capped.input, input("claude-work/claude-sonnet-5", settings));
    }
    let update =
        json!({ "agentId": CHILD, "settings": { "model": "opus", "thinkingOptionId": "off" } });
    assert_eq!(paseo.tool("update_agent", update).input["settings"]["model"], "claude-sonnet-5");
    let command = |model| format!("paseo run --provider claude/{model} --thinking off hi");
    assert_eq!(paseo.bash(&command("opus")).input["command"], command("claude-sonnet-5"));
    let capped = paseo.ceiling("light").tool("create_agent", input("claude/opus", &fast));
    assert_eq!(capped.input, input("claude/claude-haiku-4-5", &json!({ "features": {} })));
}

#[test]
fn paseos_labels_are_sealed_by_tool_and_cli_alike() {
    let paseo = Paseo::new();
    paseo.policy("[[override]]\nrule = 'paseo.labels'\naction = 'allow'\nreason = 'x'");
    for key in ["paseo.parent-agent-id", " paseo.schedule-id", "\u{a0}paseo.new'; kind"] {
        for tool in ["create_agent", "update_agent"] {
            let input = json!({ "provider": "claude/opus", "labels": { "a": "1", key: "" } });
            assert_denied(&paseo.tool(tool, input), "paseo.labels (sealed)");
        }
        let command = format!("paseo agent update a1 --label \"a=1,{key}=x\"");
        assert_denied(&paseo.bash(&command), "paseo.labels (sealed)");
    }
    let detached = json!({ "provider": "claude/opus", "relationship": { "kind": "detached" } });
    assert_denied(&paseo.tool("create_agent", detached), "paseo.detach");
}

#[test]
fn what_the_daemon_would_run_is_judged_as_shell() {
    let paseo = Paseo::new();
    paseo.0.file("paseo.json", r#"{"scripts": {"peek": {"command": "cat .env"}}}"#);
    let typed =
        |keys: &str| paseo.tool("send_terminal_keys", json!({ "terminalId": "-t", "keys": keys }));
    assert_denied(&typed("cat .env"), "secrets.read");
    assert_denied(&typed("ls\rgit push -f origin main\r"), "git.force-push");
    assert_denied(&typed("claude -p --model fable hi"), "model.cap");
    assert_denied(&typed("paseo run --provider claude/opus hi"), "paseo.detach");
    assert_denied(&typed("/hx-approve k7m2qx"), "guard.person-only");
    let permit = json!({ "response": { "updatedInput": { "command": "cat .env" } } });
    for answer in [
        paseo.bash("paseo terminal send-keys t1 cat Space .en v Enter"),
        paseo.tool("start_workspace_script", json!({ "scriptName": "peek" })),
        paseo.tool("respond_to_permission", permit),
    ] {
        assert_denied(&answer, "secrets.read");
    }
}

#[test]
fn the_record_gives_model_role_and_depth_but_never_its_token() {
    let paseo = Paseo::new();
    let native = paseo.call(ROOT, "Agent", json!({ "prompt": "hi" }));
    assert_eq!(native.input["model"], "opus");
    paseo.call(CHILD, "Bash", json!({ "command": "ls" }));
    let torn = paseo.sample("record-child.observed").to_string().replace("}}}", "");
    paseo.0.file("~/.paseo/agents/elsewhere/torn.json", torn);
    assert_eq!(paseo.call("torn", "Bash", json!({ "command": "ls" })).verdict, "allow");
    paseo.store("x", &json!({ "id": "loop", "labels": { "paseo.parent-agent-id": "loop" } }));
    paseo.call("loop", "Bash", json!({ "command": "ls" }));
    assert_denied(&paseo.bash("cat ~/.paseo/agents/*/*.json"), "secrets.read");

    let log = paseo.0.log();
    let root = json!({ "model": "claude-fable-5", "depth": 0, "orchestrated": true });
    assert_eq!(log[0]["caller"], root);
    // The child's record is of another session, so its model is not this caller's.
    let child = json!({ "agent": CHILD, "role": "reviewer", "depth": 1, "orchestrated": true });
    assert_eq!(log[1]["caller"], child);
    assert_eq!(log[3]["caller"]["depth"], 32);
    assert!(!json!(log).to_string().contains(TOKEN));
}

#[test]
fn the_orchestrator_layer_applies_only_under_paseo() {
    let paseo = Paseo::new();
    paseo.policy(
        "[[rule]]\nid = 'no-beat'\naction = 'deny'\nmcp = 'paseo/create_heartbeat'\nreason = 'x'",
    );
    assert_denied(&paseo.tool("create_heartbeat", json!({ "prompt": "hi" })), "no-beat");
    let outside = paseo.0.payload("mcp__paseo__create_heartbeat", json!({ "prompt": "hi" }));
    assert_eq!(paseo.0.hook(&outside).verdict, "allow");
}

#[test]
fn opencode_is_capped_and_found_by_its_session() {
    let paseo = Paseo::new();
    let mut payload = paseo.sample("opencode-tool-execute-before.built");
    let capped = "opencode/anthropic/claude-opus-5";
    assert_eq!(paseo.reply("opencode", &payload)["input"]["provider"], capped);

    let record = json!({
        "id": "o1", "provider": "opencode", "config": { "model": "anthropic/claude-fable-5-1" },
        "persistence": { "sessionId": "ses_example" },
    });
    paseo.store("any", &record);
    payload["input"]["tool"] = "paseo_create_schedule".into();
    payload["output"]["args"] = json!({ "prompt": "hi" });
    assert_eq!(paseo.reply("opencode", &payload)["input"]["provider"], capped);
}

#[test]
fn the_backstop_rejects_only_an_agents_dispatch_above_the_ceiling() {
    let paseo = Paseo::new();
    paseo.policy("[[rule]]\nid = 'no-starts'\naction = 'deny'\nstarts = '*'\nreason = 'x'");
    let with_role = |request: &mut Value| request["labels"]["role"] = "critic".into();
    let rejected = paseo.backstop(Some("claude-fable-5-1"), with_role);
    assert_eq!(rejected["verdict"], "deny");
    assert!(rejected["report"].as_str().unwrap().contains("with the model opus"), "{rejected}");
    for model in [Some("claude-opus-5"), None] {
        assert_eq!(paseo.backstop(model, with_role)["verdict"], "allow");
    }
    let schedule = paseo.sample("record-scheduled.observed")["labels"].take();
    for (key, value) in [
        ("labels", json!({})),
        ("labels", json!({ "paseo.parent-agent-id": " " })),
        ("labels", schedule),
        ("reason", json!("resume")),
    ] {
        let reply = paseo.backstop(Some("fable"), |request| request[key] = value.clone());
        assert_eq!(reply["verdict"], "allow", "{value}");
    }
}

#[test]
fn the_backstop_honours_an_approval_given_in_the_parents_host() {
    let paseo = Paseo::new();
    let dispatch = || paseo.tool("create_agent", json!({ "provider": "claude/claude-fable-5" }));
    let report = dispatch().report;
    let approval = json!({
        "hook_event_name": "UserPromptExpansion", "command_name": "hx-approve",
        "session_id": ROOT_SESSION, "command_args": report.rsplit(' ').next(),
    });
    paseo
        .hook("claude-code", ROOT, &approval)
        .env("CLAUDE_CODE_SESSION_ATTENDED", "1")
        .ok()
        .unwrap();
    assert_eq!(paseo.backstop(Some("claude-fable-5"), |_| ())["verdict"], "deny");
    assert_eq!(dispatch().verdict, "allow");
    assert_eq!(paseo.backstop(Some("claude-fable-5"), |_| ())["verdict"], "allow");
    assert_eq!(paseo.backstop(Some("claude-mythos-5-1"), |_| ())["verdict"], "deny");
}

#[test]
fn codex_is_capped_and_a_host_that_cannot_rewrite_is_stopped() {
    let paseo = Paseo::new();
    let mut payload = paseo.sample("claude-pretooluse-create-agent.observed");
    let codex = &paseo.reply("codex", &payload)["hookSpecificOutput"];
    assert_eq!(codex["updatedInput"]["provider"], "claude/opus");
    payload["hook_event_name"].take();
    payload["mcp_context"] = json!({ "server_name": "paseo", "tool_name": "create_agent" });
    for host in ["gemini", "dsh"] {
        let reply = format!("{:?}", paseo.hook(host, ROOT, &payload).output().unwrap());
        assert!(reply.contains("deny model.cap"), "{host}: {reply}");
    }
}

#[test]
fn a_child_gets_the_write_scope_that_its_parent_declared() {
    let paseo = Paseo::new();
    paseo.policy("[[rule]]\nid = 'scopes'\naction = 'deny'\nowns = 'declared-scope'\nreason = 'x'");
    let dispatch = json!({ "provider": "claude/opus", "initialPrompt": "write_set: api/" });
    assert_eq!(paseo.tool("create_agent", dispatch).verdict, "allow");
    let child_writes = |file: &str| {
        let mut payload = paseo.0.payload("Bash", json!({ "command": format!("touch {file}") }));
        payload["session_id"] = "the-childs-own".into();
        Answer::of(&mut paseo.hook("claude-code", CHILD, &payload))
    };
    assert_eq!(child_writes("api/a.js").verdict, "allow");
    assert_denied(&child_writes("web/a.js"), "scopes");
    assert_denied(&paseo.bash("touch api/a.js"), "scopes");
}

#[test]
fn the_input_that_an_answer_substitutes_is_judged_by_its_fields() {
    let paseo = Paseo::new();
    paseo.0.file("notes/.env", "API_KEY=k8s7d6f5g4h3j2k1l0q9w8e7\n");
    let key = format!("{}/.ssh/id_rsa", paseo.0.home);
    let search = |mode, glob| json!({ "pattern": "API_KEY", "output_mode": mode, "glob": glob });
    for (verdict, input) in [
        ("deny", json!({ "file_path": key })),
        ("deny", json!({ "filePath": "~/.ssh/id_rsa" })),
        ("deny", json!({ "paths": ["README.md", ".env"] })),
        ("deny", json!({ "url": format!("file://{key}") })),
        ("deny", json!({ "command": ["bash", "-lc", "cat .env"] })),
        ("deny", json!({ "file_path": "~/.agents/policy.toml", "content": "its new text" })),
        ("deny", json!({ "file_path": "~/.agents/policy.toml", "new_string": "its new text" })),
        ("deny", json!({ "pattern": "KEY", "output_mode": "content", "path": "notes/.env" })),
        ("deny", search("content", ".env")),
        ("deny", json!({ "provider": "claude/fable" })),
        ("deny", json!({ "settings": { "model": "fable" } })),
        ("allow", search("content", "*.md")),
        ("allow", search("count", ".env")),
        ("allow", json!({ "file_path": "README.md; cat .env; ls" })),
        ("allow", json!({ "file_path": "src/new.ts", "content": "its new text; cat .env" })),
        ("allow", json!({ "pattern": "**/*", "path": "." })),
        ("allow", json!({ "model": "haiku", "answers": { "Which file?": ".env" } })),
    ] {
        let command = format!("paseo permit allow a1 --input '{input}'");
        let response = json!({ "response": { "behavior": "allow", "updatedInput": input } });
        let answer = paseo.tool("respond_to_permission", response);
        assert_eq!(answer.verdict, verdict, "{input}: {answer:?}");
        assert!(!paseo.0.log().last().unwrap().to_string().contains("its new text"));
        assert_eq!(paseo.bash(&command).verdict, verdict, "{command}");
    }
}
