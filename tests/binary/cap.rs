//! The model cap on Claude Code's routes.

use crate::world::{Answer, World};
use serde_json::{Value, json};

fn call(world: &World, caller: Option<&str>, tool: &str, input: Value) -> Answer {
    let mut payload = world.payload(tool, input);
    payload["model"] = json!(caller);
    world.hook(&payload)
}

fn agent(world: &World, caller: &str, input: Value) -> Answer {
    call(world, Some(caller), "Agent", input)
}

#[test]
fn a_top_model_is_capped_and_the_rest_of_the_input_kept() {
    let answer = agent(
        &World::new(),
        "claude-sonnet-5-6",
        json!({ "prompt": "p", "model": "fable", "effort": "low" }),
    );
    assert_eq!(answer.verdict, "rewrite");
    assert_eq!(answer.input, json!({ "prompt": "p", "model": "opus", "effort": "low" }));
    assert!(
        answer.report.starts_with("hx-hook: rewrite model.cap: fable is above the high ceiling."),
        "{answer:?}"
    );
}

#[test]
fn a_family_is_recognised_in_any_spelling() {
    let world = World::new();
    for caller in [
        "claude-fable-5-2",
        "claude-fable-5-2[1m]",
        "us.anthropic.claude-mythos-5-20261101-v1:0",
        "gateway/Claude-Fable-5",
    ] {
        assert_eq!(agent(&world, caller, json!({})).input["model"], "opus", "{caller}");
    }
}

#[test]
fn it_never_upgrades_and_leaves_forks_alone() {
    let world = World::new();
    world.file(
        ".claude/agents/deep/x.md",
        "\u{feff}---\r\nname: Quick\r\nmodel: \"haiku\" # cheap\r\n---\r\n",
    );
    for input in [
        json!({ "model": "haiku" }),
        json!({ "subagent_type": "quick" }),
        json!({ "subagent_type": "fork" }),
    ] {
        assert_eq!(agent(&world, "claude-fable-5-2", input.clone()).verdict, "allow", "{input}");
    }
    assert_eq!(agent(&world, "claude-haiku-5-5", json!({})).verdict, "allow");
}

#[test]
fn a_configured_model_counts_in_the_clients_order() {
    let world = World::new();
    world.file("~/.claude/agents/a.md", "---\nname: deep\nmodel: fable\n---\n");
    assert_eq!(agent(&world, "sonnet", json!({ "subagent_type": "deep" })).input["model"], "opus");
    world.file(".claude/agents/b.md", "---\nname: deep\nmodel: inherit\n---\n");
    assert_eq!(agent(&world, "sonnet", json!({ "subagent_type": "deep" })).verdict, "allow");
    let mut hook = world.command(&["hook", "claude-code"]);
    hook.env("CLAUDE_CODE_SUBAGENT_MODEL", "fable")
        .write_stdin(world.payload("Agent", json!({})).to_string());
    assert_eq!(Answer::of(&mut hook).input["model"], "opus");
}

#[test]
fn a_model_that_cannot_be_found_out_is_stopped_naming_the_permitted_one() {
    let world = World::new();
    for answer in [
        call(&world, None, "Agent", json!({})),
        agent(&world, "fable", json!({ "subagent_type": "from-a-flag" })),
    ] {
        assert_eq!(answer.verdict, "deny");
        assert!(answer.report.contains("opus"), "{answer:?}");
    }
}

#[test]
fn an_unrecognised_model_passes_with_a_note_until_the_user_ranks_it() {
    let world = World::new();
    assert_eq!(agent(&world, "my-gateway/big", json!({})).verdict, "allow");
    assert!(world.log()[0]["notes"][0].as_str().unwrap().contains("my-gateway/big"));
    world.file(
        "~/.agents/model-tiers.json",
        r#"{"providers": {"anthropic": {"top": {"model": "fable", "families": ["big"]}}}}"#,
    );
    assert_eq!(agent(&world, "my-gateway/big", json!({})).input["model"], "opus");
}

#[test]
fn a_ceiling_can_be_set_for_a_role_or_to_the_caller() {
    let world = World::new();
    let rule =
        |id, rest| format!("[[rule]]\nid = '{id}'\naction = 'rewrite'\nreason = 'Cost.'\n{rest}\n");
    world.file(
        "~/.agents/policy.toml",
        rule("a", "ceiling = 'caller'") + &rule("b", "ceiling = 'light'\nstarts = 'explore'"),
    );
    assert_eq!(agent(&world, "sonnet", json!({ "model": "fable" })).input["model"], "sonnet");
    assert_eq!(
        agent(&world, "opus", json!({ "subagent_type": "Explore" })).input["model"],
        "haiku"
    );
}

#[test]
fn a_nested_client_is_rewritten_in_place_or_stopped() {
    let world = World::new();
    for (command, capped) in [
        (
            "cd src &&  claude -p 'é  b' --model 'fable' | tail",
            "cd src &&  claude -p 'é  b' --model opus | tail",
        ),
        ("claude --model=claude-fable-5-2 -p hi", "claude --model=opus -p hi"),
        ("ANTHROPIC_MODEL=fable claude -p hi", "ANTHROPIC_MODEL=fable claude -p hi --model=opus"),
    ] {
        assert_eq!(world.bash(command).input["command"], capped);
    }
    for command in [
        "sh -c 'claude -p --model fable hi'",
        "for m in haiku fable; do claude -p --model $m hi; done",
        "claude -p --model \"$M\" hi",
    ] {
        assert_eq!(world.bash(command).verdict, "deny", "{command}");
    }
    world.file("~/.claude/settings.json", r#"{"model": "fable"}"#);
    assert_eq!(world.bash("claude -p hi").input["command"], "claude -p hi --model=opus");
    assert_eq!(world.bash("claude --version; claude mcp list").verdict, "allow");
}

#[test]
fn a_workflow_is_wrapped_only_if_it_may_go_above_the_ceiling() {
    let world = World::new();
    let script = |body| format!("export const meta = {{name: 'a}}'}}\n{body}");
    let run = |caller, body| {
        call(&world, Some(caller), "Workflow", json!({ "script": script(body) })).verdict
    };
    assert_eq!(run("opus", "await agent('tell a fable', {model: 'haiku'})"), "allow");
    assert_eq!(run("fable", "await agent('x', {model: 'haiku'})"), "allow");
    assert_eq!(run("opus", "await agent('x', {model: pick()})"), "rewrite");
    assert_eq!(run("fable", "await agent('x')"), "rewrite");
    world.file("flow.js", script("await agent('x', {model: 'fable'})"));
    assert_eq!(
        call(&world, Some("opus"), "Workflow", json!({ "scriptPath": "flow.js" })).verdict,
        "deny"
    );
}

#[test]
fn a_definitions_model_is_read_as_yaml() {
    let world = World::new();
    for (fields, verdict) in [
        ("name: deep\nmodel: 'fable' # the best", "rewrite"),
        ("\"name\": \"deep\"\nmodel: >-\n  fable", "rewrite"),
        ("name: deep\r\nmodel:\r\n  fable\r", "rewrite"),
        ("name: deep\ndescription: Use it: when [stuck\nmodel: fable", "rewrite"),
        ("name: deep\ndescription: |\n  model: fable\nmodel: haiku", "allow"),
        ("name: deep\nhooks:\n  model: fable\nmodel: haiku # not fable", "allow"),
    ] {
        world.file(".claude/agents/a.md", format!("---\n{fields}\n---\nmodel: fable\n"));
        let answer = agent(&world, "claude-sonnet-5-6", json!({ "subagent_type": "deep" }));
        assert_eq!(answer.verdict, verdict, "{fields}");
    }
}

fn with_variable(world: &World, variable: (&str, &str), tool: &str, input: Value) -> Answer {
    let mut hook = world.command(&["hook", "claude-code"]);
    hook.env(variable.0, variable.1).write_stdin(world.payload(tool, input).to_string());
    Answer::of(&mut hook)
}

#[test]
fn a_nested_client_is_capped_wherever_its_model_comes_from() {
    let world = World::new();
    world.file(".claude/agents/deep.md", "---\nname: deep\nmodel: fable\n---\n");
    world.file(".claude/agents/quick.md", "---\nname: quick\nmodel: haiku\n---\n");
    assert_eq!(world.bash("claude --model best").input["command"], "claude --model opus");
    for command in [
        "ANTHROPIC_DEFAULT_MODEL=fable claude -p hi",
        "export ANTHROPIC_DEFAULT_MODEL=best; claude -p hi",
        "claude --agent deep -p hi",
        r#"claude --settings '{"agent":"deep"}' -p hi"#,
        r#"claude --settings '{"env":{"ANTHROPIC_MODEL":"fable"}}' -p hi"#,
    ] {
        assert_eq!(world.bash(command).input["command"], format!("{command} --model=opus"));
    }
    for (verdict, command) in [
        ("rewrite", "ANTHROPIC_DEFAULT_MODEL=fable claude --model default -p hi"),
        ("deny", r#"claude --agents '{"a":{"model":"fable"}}' -p hi"#),
        ("allow", r#"claude --agents '{"a":{"model":"inherit"}}' -p hi"#),
        ("allow", "ANTHROPIC_DEFAULT_MODEL=fable claude --model haiku -p hi"),
        ("allow", "ANTHROPIC_DEFAULT_MODEL=sonnet claude -p hi"),
        ("allow", "claude --agent quick -p hi"),
        ("allow", "claude --agent deep --model sonnet -p hi"),
    ] {
        assert_eq!(world.bash(command).verdict, verdict, "{command}");
    }
    let inherited = ("ANTHROPIC_DEFAULT_MODEL", "fable");
    let answer = with_variable(&world, inherited, "Bash", json!({ "command": "claude -p hi" }));
    assert_eq!(answer.verdict, "rewrite");
}

#[test]
fn an_alias_counts_as_the_higher_model_that_it_stands_for() {
    let world = World::new();
    let start = |target, model| {
        let variable = ("ANTHROPIC_DEFAULT_OPUS_MODEL", target);
        with_variable(&world, variable, "Agent", json!({ "model": model }))
    };
    assert_eq!(start("claude-fable-5-2", "opus").input["model"], "sonnet");
    assert_eq!(start("claude-fable-5-2", "fable").input["model"], "sonnet");
    assert_eq!(start("claude-fable-5-2", "haiku").verdict, "allow");
    assert_eq!(start("claude-opus-4-6", "opus").verdict, "allow");
    assert_eq!(start("my-gateway/big", "fable").input["model"], "opus");
    let script = json!({ "script": "export const meta = {}\nagent('x', {model: 'opus'})" });
    let raised = ("ANTHROPIC_DEFAULT_OPUS_MODEL", "claude-fable-5-2");
    assert_eq!(with_variable(&world, raised, "Workflow", script).verdict, "deny");
}

#[test]
fn a_paseo_providers_configured_model_counts() {
    let world = World::new();
    let providers = json!({
        "claude": { "additionalModels": [{ "id": "claude-fable-5", "isDefault": true }] },
        "work": { "extends": "claude" },
        "cheap": { "extends": "claude", "models": [{ "id": "claude-haiku-4-5" }] },
        "big": { "extends": "claude", "env": { "ANTHROPIC_DEFAULT_OPUS_MODEL": "claude-fable-5" } },
    });
    world.file("~/.paseo/config.json", json!({ "agents": { "providers": providers } }).to_string());
    let run = |provider| world.bash(&format!("paseo run --provider {provider} hi"));
    for (provider, capped) in
        [("claude", "claude/"), ("work", "work/"), ("big/opus", "big/claude-")]
    {
        let command = run(provider).input["command"].to_string();
        assert!(command.contains(capped) && command.contains("opus"), "{provider}: {command}");
    }
    assert_eq!([run("cheap").verdict, run("claude/sonnet").verdict], ["allow"; 2]);
}

#[test]
fn an_override_that_asks_keeps_the_cap() {
    let world = World::new();
    let asks = "[[override]]\nrule = 'model.cap'\naction = 'ask'\nreason = 'r'\n";
    world.file(".agents/policy.toml", asks);
    let start =
        |input| with_variable(&world, ("CLAUDE_CODE_SESSION_ATTENDED", "1"), "Agent", input);
    let answer = start(json!({ "model": "fable" }));
    assert_eq!((answer.verdict, &answer.input["model"]), ("ask", &json!("opus")));
    assert_eq!(start(json!({ "model": "opus" })).verdict, "allow");
    assert_eq!(world.bash("claude --agents '{\"a\":{\"model\":\"fable\"}}'").verdict, "deny");
}

#[test]
fn an_untrusted_projects_ceiling_rewrites_nothing() {
    let world = World::new();
    let own = |action| format!("[[rule]]\nid = 'low'\naction = '{action}'\nceiling = 'light'\n");
    let lowered = "[[override]]\nrule = 'model.cap'\nceiling = 'light'\nreason = 'r'\n";
    let start = |model| agent(&world, "opus", json!({ "model": model }));
    for policy in [own("rewrite"), lowered.into()] {
        world.file(".agents/policy.toml", policy);
        assert_eq!(start("opus").verdict, "allow");
        assert_eq!(start("fable").input["model"], "opus");
        world.trust();
        assert_eq!(start("opus").input["model"], "haiku");
    }
    world.file(".agents/policy.toml", own("deny"));
    assert_eq!(start("opus").verdict, "deny");
}
