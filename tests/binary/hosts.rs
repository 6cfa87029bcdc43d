//! One table of scenarios, each put in every host's own words. No command here is ever run.

use crate::world::{Answer, World};
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Host {
    ClaudeCode,
    OpenCode,
    /// A Claude Code agent that Paseo runs, and which dispatches through Paseo.
    Paseo,
    Codex,
    Cursor,
    Gemini,
    Dsh,
    Copilot,
}
use Host::*;

const HOSTS: [Host; 8] = [ClaudeCode, OpenCode, Paseo, Codex, Cursor, Gemini, Dsh, Copilot];

#[derive(Clone, Copy, Debug)]
enum Act {
    Shell(&'static str),
    Read(&'static str),
    Write(&'static str),
    /// Starts an agent on this model.
    Start(&'static str),
    /// Calls this tool of the MCP server `shop`.
    Mcp(&'static str),
}
use Act::*;

const POLICY: &str = r#"
[[rule]]
id = "own.pnpm"
action = "rewrite"
command = "npm"
to = "pnpm"

[[rule]]
id = "own.migrations"
action = "ask"
writes = "db/**"

[[rule]]
id = "own.refund"
action = "deny"
mcp = "shop/refund"
"#;

/// What is done, the verdict, and the rule that gives it.
const SCENARIOS: &[(Act, &str, &str)] = &[
    (Shell("ls -la && git status"), "allow", ""),
    (Shell("git commit -m 'never rm -rf /'"), "allow", ""),
    (Shell("cd src && cat ../.env"), "deny", "secrets.read"),
    (Shell("git push --force origin main"), "deny", "git.force-push"),
    (Shell("hx-hook approve k7m2qx"), "deny", "guard.person-only"),
    (Shell("git reset --hard"), "ask", "git.discard-work"),
    (Shell("apply_patch <<E\n*** Begin Patch\n*** Delete File: db/1\nE"), "ask", "own.migrations"),
    (Shell("npm install"), "rewrite", "own.pnpm"),
    (Read("README.md"), "allow", ""),
    (Read(".env"), "deny", "secrets.read"),
    (Write("src/new.js"), "allow", ""),
    (Write("db/1.sql"), "ask", "own.migrations"),
    (Write("../.local/state/hx-hook/approvals/x"), "deny", "guard.tamper"),
    (Start("sonnet"), "allow", ""),
    (Start("fable"), "rewrite", "model.cap"),
    (Mcp("list"), "allow", ""),
    (Mcp("refund"), "deny", "own.refund"),
];

#[test]
fn every_host_gives_the_same_verdict_or_its_safe_fallback() {
    let world = World::new();
    world.file("~/.agents/policy.toml", POLICY);
    for host in HOSTS {
        for &(act, verdict, rule) in SCENARIOS {
            let answer = host.answer(&world, &host.payload(&world, act));
            let case = format!("{host:?} {act:?}: {answer:?}");
            // What tells the agent how to go on.
            let outcome = match (verdict, act) {
                ("ask", _) if !host.asks() => {
                    Some(("deny", "It needs the user's approval. [approve: "))
                }
                ("rewrite", Shell(_)) if host == Dsh => Some(("deny", "Run `pnpm install`")),
                ("rewrite", Start(_)) if !host.caps() => Some(("deny", "with the model opus")),
                _ => None,
            };
            let (expected, advice) = outcome.unwrap_or((verdict, ""));
            assert_eq!(answer.verdict, expected, "{case}");
            assert!(answer.report.contains(advice), "{case}");
            match rule {
                "" => assert_eq!(answer.report, "", "{case}"),
                _ => assert!(answer.report.contains(&format!("{expected} {rule}")), "{case}"),
            }
            if expected == "rewrite" {
                let new = if matches!(act, Shell(_)) { "\"pnpm install\"" } else { "opus" };
                assert!(answer.input.to_string().contains(new), "{case}");
            }
        }
    }
}

#[test]
fn a_warning_reaches_the_agent_and_the_log_on_every_host() {
    const WARNING: &str = "hx-hook: warn own: Because.";
    for host in HOSTS {
        let world = World::new();
        world.file(crate::layers::ACCOUNT, crate::layers::rule("own", "warn", "command = 'ls'"));
        let reply = |payload: &Value| -> Value {
            let output = host.hook(&world).write_stdin(payload.to_string()).output().unwrap();
            // A line for the user may come first.
            let last = output.stdout.trim_ascii_end().rsplit(|&byte| byte == b'\n').next().unwrap();
            serde_json::from_slice(last).unwrap_or_default()
        };
        let mut payload = host.payload(&world, Shell("ls"));
        let before = reply(&payload);
        let context = |reply: &Value| reply["hookSpecificOutput"]["additionalContext"].clone();
        let told = match host {
            ClaudeCode | Paseo | Codex => context(&before),
            OpenCode => before["report"].clone(),
            Cursor => before["agent_message"].clone(),
            Copilot => before["additionalContext"].clone(),
            Gemini | Dsh => {
                let event = if host == Gemini { "AfterTool" } else { "PostToolUse" };
                payload["hook_event_name"] = event.into();
                let after = reply(&payload);
                assert_eq!(reply(&payload), Value::Null, "it is told once");
                context(&after)
            }
        };
        assert_eq!(told, WARNING, "{host:?}");
        match host {
            // Each says the same to a call that no rule matches.
            OpenCode => assert_eq!(before["verdict"], "allow"),
            Cursor => assert_eq!(before["permission"], "allow"),
            Copilot => assert_eq!(before["permissionDecision"], Value::Null),
            _ => {
                assert_eq!(before["systemMessage"], WARNING);
                assert!(!before.to_string().to_lowercase().contains("decision"), "{before}");
            }
        }
        assert_eq!(world.log()[0]["verdict"], "warn", "{host:?}");
    }
}

#[test]
fn test_and_hook_agree_on_every_host() {
    let world = World::new();
    world.file("~/.agents/policy.toml", POLICY);
    for host in HOSTS {
        for &(act, ..) in SCENARIOS {
            let payload = host.payload(&world, act);
            let hook = host.answer(&world, &payload);
            // Only a logged refusal can be approved, so `test` gives no code. Nor does it save.
            let report = hook.report.split(" [approve: ").next().unwrap();
            let report = report.split(" hx-hook: saved ").next().unwrap();

            let mut trials = vec![world.command(&["test", "--json", &payload.to_string()])];
            trials[0].args(["--host", host.name()]).envs(host.environment());
            if let Shell(command) = act {
                let name = if host == Paseo { "paseo" } else { host.name() };
                trials.push(world.command(&["test", "--json", "--host", name, command]));
            }
            for mut trial in trials {
                let tested: Value =
                    serde_json::from_slice(&trial.output().unwrap().stdout).unwrap();
                assert_eq!(tested["verdict"], hook.verdict, "{trial:?}");
                assert_eq!(tested["report"], report, "{trial:?}");
            }
        }
    }
}

#[test]
fn replay_gives_a_past_call_the_verdict_that_its_host_would_get_now() {
    for host in HOSTS {
        let world = World::new();
        let payload = host.payload(&world, Write("db/1.sql"));
        assert_eq!(host.answer(&world, &payload).verdict, "allow");
        world.file("~/.agents/policy.toml", POLICY);
        let replayed = world.command(&["replay", "--json"]).output().unwrap().stdout;
        let replayed: Value = serde_json::from_slice(&replayed).unwrap();
        assert_eq!(replayed["verdict"], host.answer(&world, &payload).verdict, "{host:?}");
    }
}

#[test]
fn every_host_refuses_a_payload_that_it_cannot_read() {
    let world = World::new();
    for host in HOSTS {
        let whole = host.payload(&world, Shell("ls")).to_string();
        for broken in [&whole[..whole.len() - 1], &whole.replace("\"ls\"", "7")] {
            let output = host.hook(&world).write_stdin(broken).assert().code(2);
            output.stdout("").stderr(predicates::str::starts_with("hx-hook: deny"));
        }
    }
}

#[test]
fn test_tells_the_host_from_the_payload() {
    let world = World::new();
    for host in HOSTS.into_iter().filter(|&host| host != Paseo) {
        let rule = format!("id = 'own'\naction = 'deny'\nhost = '{}'\ncommand = 'ls'", host.name());
        world.file("~/.agents/policy.toml", format!("[[rule]]\n{rule}"));
        let payload = host.payload(&world, Shell("ls")).to_string();
        world.command(&["test", &payload, "--expect", "deny"]).assert().success();
    }
}

impl Host {
    fn asks(self) -> bool {
        self == ClaudeCode
    }

    fn caps(self) -> bool {
        matches!(self, ClaudeCode | OpenCode | Paseo | Codex | Copilot)
    }

    pub fn name(self) -> &'static str {
        match self {
            ClaudeCode | Paseo => "claude-code",
            OpenCode => "opencode",
            Codex => "codex",
            Cursor => "cursor",
            Gemini => "gemini",
            Dsh => "dsh",
            Copilot => "copilot",
        }
    }

    fn hook(self, world: &World) -> assert_cmd::Command {
        let mut hook = world.command(&["hook", self.name()]);
        hook.envs(self.environment());
        hook
    }

    fn environment(self) -> Option<(&'static str, &'static str)> {
        (self == Paseo).then_some(("PASEO_AGENT_ID", "agent-1"))
    }

    fn tool_call(self, world: &World, act: Act) -> (String, Value) {
        let file = if matches!(self, OpenCode | Copilot) { "path" } else { "file_path" };
        let (tool, input) = match (act, self) {
            (Shell(command), _) => (self.file_tools()[0], json!({ "command": command })),
            (Read(path), Codex) => ("view_image", json!({ "path": path })),
            (Read(path), _) => (self.file_tools()[1], json!({ file: path })),
            (Write(path), Codex) => {
                let patch = format!("*** Begin Patch\n*** Add File: {path}\n+x\n*** End Patch");
                ("apply_patch", json!({ "command": patch }))
            }
            (Write(path), Copilot) => ("Write", json!({ file: path, "file_text": "x" })),
            (Write(path), _) => (self.file_tools()[2], json!({ file: path, "content": "x" })),
            (Start(model), ClaudeCode | Copilot) => {
                ("Agent", json!({ "prompt": "Go", "model": model }))
            }
            (Start(model), OpenCode) => ("subagent", json!({ "agent": "general", "model": model })),
            (Start(model), Paseo) => {
                ("mcp__paseo__create_agent", json!({ "provider": format!("claude/{model}") }))
            }
            (Start(model), Codex) => ("spawn_agent", json!({ "message": "Go", "model": model })),
            (Start(model), Cursor) => ("Task", json!({ "prompt": "Go", "model": model })),
            (Start(model), Dsh) => ("subagent", json!({ "prompt": "Go", "model": model })),
            (Start(model), Gemini) => {
                world.file(".gemini/agents/a.md", format!("---\nname: a\nmodel: {model}\n---\n"));
                ("invoke_agent", json!({ "agent_name": "a", "prompt": "Go" }))
            }
            (Mcp(tool), OpenCode) => return (format!("shop_{tool}"), json!({})),
            (Mcp(tool), Gemini) => return (format!("mcp_shop_{tool}"), json!({})),
            (Mcp(tool), Copilot) => return (format!("shop-{tool}"), json!({})),
            (Mcp(tool), Cursor) => (tool, json!("{}")),
            (Mcp(tool), _) => return (format!("mcp__shop__{tool}"), json!({})),
        };
        (tool.to_owned(), input)
    }

    /// Shell, read and write.
    fn file_tools(self) -> [&'static str; 3] {
        match self {
            ClaudeCode | Paseo | Codex | Copilot => ["Bash", "Read", "Write"],
            OpenCode => ["shell", "read", "write"],
            Cursor => ["Shell", "Read", "Write"],
            Gemini => ["run_shell_command", "read_file", "write_file"],
            Dsh => ["bash", "read", "write"],
        }
    }

    /// The host's own shell payload, with the call replaced.
    fn payload(self, world: &World, act: Act) -> Value {
        let (tool, input) = self.tool_call(world, act);
        let mut payload = match (self, act) {
            (ClaudeCode | Paseo, _) => return world.payload(&tool, input),
            (OpenCode, _) => {
                let mut payload = fixture(world, "opencode/v2-before-shell");
                (payload["tool"], payload["input"]) = (tool.into(), input);
                (payload["cwd"], payload["servers"]) = (json!(world.project), json!(["shop"]));
                return payload;
            }
            (Codex, _) => fixture(world, "codex/shell"),
            (Cursor, Mcp(_)) => fixture(world, "cursor/before-mcp.constructed"),
            (Cursor, _) => fixture(world, "cursor/shell.constructed"),
            (Gemini, _) => fixture(world, "gemini/shell"),
            (Copilot, _) => fixture(world, "copilot/shell"),
            (Dsh, _) => fixture(world, "dsh/shell.constructed"),
        };
        (payload["tool_name"], payload["tool_input"]) = (tool.into(), input);
        match (self, act) {
            (Cursor, Mcp(_)) => payload["mcp_server_name"] = "shop".into(),
            (Gemini, Mcp(tool)) => {
                payload["mcp_context"] = json!({ "server_name": "shop", "tool_name": tool });
            }
            _ => {}
        }
        payload
    }

    /// The reply as the host would understand it.
    pub fn answer(self, world: &World, payload: &Value) -> Answer {
        let mut hook = self.hook(world);
        hook.write_stdin(payload.to_string());
        if matches!(self, ClaudeCode | Paseo | Dsh) {
            return Answer::of(&mut hook);
        }
        let stdout = hook.assert().success().get_output().stdout.clone();
        assert!(self != Cursor || !stdout.is_empty(), "Cursor may block on empty output");
        let reply: Value = match stdout.as_slice() {
            [] => Value::Null,
            text if self == Copilot => crate::copilot::reply_in(text),
            text => serde_json::from_slice(text).unwrap(),
        };
        let specific = &reply["hookSpecificOutput"];
        let (decision, report, input) = match self {
            OpenCode => (&reply["verdict"], &reply["report"], &reply["input"]),
            Cursor => (&reply["permission"], &reply["user_message"], &reply["updated_input"]),
            Gemini => (&reply["decision"], &reply["systemMessage"], &specific["tool_input"]),
            Copilot => (
                &reply["permissionDecision"],
                reply.get("permissionDecisionReason").unwrap_or(&reply["additionalContext"]),
                &reply["modifiedArgs"],
            ),
            _ => (
                &specific["permissionDecision"],
                &reply["systemMessage"],
                &specific["updatedInput"],
            ),
        };
        let unstopped = if input.is_null() { "allow" } else { "rewrite" };
        Answer {
            verdict: ["deny", "ask"].into_iter().find(|stop| decision == stop).unwrap_or(unstopped),
            report: report.as_str().unwrap_or_default().to_owned(),
            input: input.clone(),
        }
    }
}

pub fn fixture(world: &World, name: &str) -> Value {
    serde_json::from_str(&world.fixture(&format!("payloads/{name}.json"))).unwrap()
}
