//! What an agent is told as it starts.

use crate::terminal::{Terminal, shows};
use crate::world::World;
use serde_json::{Value, json};

const ACCOUNT: &str = "~/.agents/policy.toml";
const PROJECT: &str = ".agents/policy.toml";
const TEAM: &str = "briefing = \"\"\"\r\nPlan first.\r\nWrite {list:notes}.\r\n\"\"\"\r\n\
    lists.notes = ['plan.md', 'list:more', '!docs/old/**']\r\nlists.more = 'docs/**'\r\n\
    [[role]]\r\nname = 'qa'\r\nalso = 'test-*'\r\nprompt = 'Only test.'\r\n";
const BRIEFING: &str = "Plan first.\nWrite plan.md, docs/** (except docs/old/**).";

fn told_under(world: &World, host: &str, fields: Value, variables: &[(&str, &str)]) -> String {
    let mut payload =
        json!({ "hook_event_name": "SessionStart", "session_id": "one", "cwd": world.project });
    payload.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    let mut hook = world.command(&["hook", host]);
    hook.envs(variables.iter().copied()).write_stdin(payload.to_string());
    let stdout = hook.assert().success().get_output().stdout.clone();
    let reply: Value =
        if stdout.is_empty() { json!({}) } else { serde_json::from_slice(&stdout).unwrap() };
    let text = reply.pointer("/hookSpecificOutput/additionalContext");
    text.or(reply.get("additional_context")).map_or("", |text| text.as_str().unwrap()).to_owned()
}

fn told(world: &World, fields: Value) -> String {
    told_under(world, "claude-code", fields, &[])
}

fn child(role: &str) -> Value {
    json!({ "hook_event_name": "SubagentStart", "agent_id": "a1", "agent_type": role })
}

fn cursor(world: &World, conversation: &str) -> Value {
    json!({
        "hook_event_name": "sessionStart", "cursor_version": "3.18",
        "conversation_id": conversation, "workspace_roots": [world.project],
    })
}

#[test]
fn each_agent_gets_only_its_own_text() {
    let world = World::new();
    assert_eq!(told(&world, json!({})), "");
    world.file(ACCOUNT, TEAM);
    for host in ["claude-code", "codex", "gemini"] {
        assert_eq!(told_under(&world, host, json!({}), &[]), BRIEFING);
    }
    assert_eq!(told(&world, json!({ "agent_type": "qa" })), format!("{BRIEFING}\n\nOnly test."));
    assert_eq!(told(&world, child("Test-Writer")), "Only test.");
    assert_eq!(told(&world, child("other")), "");
    let compacted = json!({ "source": "compact", "agent_id": "a1", "agent_type": "qa" });
    assert_eq!(told(&world, compacted), "Only test.");
}

#[test]
fn a_resumed_session_is_told_only_what_has_changed() {
    let world = World::new();
    world.file(ACCOUNT, TEAM).file("~/past.jsonl", json!({ "content": BRIEFING }).to_string());
    let start = |source| {
        let transcript = format!("{}/past.jsonl", world.home);
        told(&world, json!({ "source": source, "transcript_path": transcript }))
    };
    assert_eq!([start("resume"), start("compact")], ["", BRIEFING]);
    world.file(ACCOUNT, TEAM.replace("plan.md", "todo.md"));
    shows(&start("resume"), &["todo.md"]);
}

#[test]
fn a_projects_text_waits_for_trust_which_shows_it() {
    let world = World::new();
    world.file(PROJECT, TEAM);
    assert_eq!([told(&world, json!({})), told(&world, child("qa"))], ["", ""]);
    let screen = Terminal::hx_hook(&world, &["trust"]).types("y").ends();
    shows(&screen, &["top-level", "Write plan.md, docs/**", "Only test."]);
    assert_eq!([told(&world, json!({})), told(&world, child("qa"))], [BRIEFING, "Only test."]);
    assert_eq!(told(world.file(PROJECT, TEAM.replace("Plan", "Push")), json!({})), "");
}

#[test]
fn a_file_that_two_layers_include_is_told_once_with_the_lower_ones_lists() {
    let world = World::new();
    world.file("~/.agents/team.toml", "briefing = 'Write {list:notes}.'\nlists.notes = 'a.md'");
    world.file(ACCOUNT, "include = 'team.toml'");
    world.file(PROJECT, "include = '~/.agents/team.toml'\nlists.notes = []").trust();
    assert_eq!(told(&world, json!({})), "Write none.");
}

#[test]
fn a_projects_lists_reach_a_presets_text_only_with_trust() {
    for (preset, list, reader) in [
        ("layered-harness", "role.worker", json!({})),
        ("test-first", "ui-code", json!({})),
        ("test-first", "tests", child("test-design")),
    ] {
        let world = World::new();
        world.file(PROJECT, format!("include = 'preset:{preset}'\nlists.'{list}' = 'in French'"));
        let text = told(&world, reader.clone());
        assert!(
            text.contains(&format!("the list `{list}` in")) && !text.contains("French"),
            "{text}"
        );
        shows(&Terminal::hx_hook(&world, &["trust"]).types("y").ends(), &["in French"]);
        shows(&told(&world, reader), &["in French"]);
    }
}

#[test]
fn an_untrusted_project_does_not_displace_the_accounts_briefing() {
    let world = World::new();
    world.file(ACCOUNT, "include = 'preset:test-first'\nlists.ui-code = 'mine/**'");
    let own = told(&world, json!({}));
    shows(&own, &["mine/**"]);
    for lists in ["", "lists.ui-code = 'theirs/**'"] {
        world.file(PROJECT, format!("include = 'preset:test-first'\n{lists}"));
        assert_eq!(told(&world, json!({})), own);
    }
}

#[test]
fn an_included_file_that_is_no_text_is_named_and_front_matter_is_no_title() {
    let world = World::new();
    world.file("~/.agents/core.md", "@wide.md").file("~/.agents/wide.md", "H\0i\0");
    world.file("~/.agents/git.md", "---\r\n# A comment\r\n---\r\n# Git habits");
    shows(&world.prints(&["sync"], 0), &["wide.md is not UTF-8 text"]);
    let text = told_under(&world, "cursor", cursor(&world, "c1"), &[]);
    assert!(text.contains("- Git habits:") && !text.contains('\0'), "{text}");
}

#[test]
fn check_finds_a_placeholder_that_names_no_list() {
    let world = World::new();
    world.file(ACCOUNT, TEAM.replace("{list:notes}", "{list:notse}"));
    shows(&world.prints(&["check"], 1), &["policy.toml:1:", "did you mean `notes`"]);
}

#[test]
fn cursor_gets_the_documents_once_though_two_registrations_fire() {
    let world = World::new();
    world.file(ACCOUNT, TEAM).file("~/.agents/core.md", "Be brief.\n@more.md\n");
    world.file("~/.agents/more.md", "Delegate.").file("~/.agents/git.md", "# Git habits");
    world.file("~/.agents/adapters/cursor.md", "Use Tab.").file("~/.agents/model-tiers.json", "{}");
    let text = told_under(&world, "cursor", cursor(&world, "c1"), &[]);
    shows(&text, &[BRIEFING, "Be brief.\nDelegate.\n\nUse Tab.", "| anthropic | high | opus |"]);
    shows(&text, &["- Git habits: `~/.agents/git.md`"]);
    assert_eq!(told(&world, cursor(&world, "c1")), "");
    assert_eq!(told(&world, cursor(&world, "c2")), text);
}

#[test]
fn only_the_agents_that_paseo_runs_get_its_document() {
    let world = World::new();
    world.file("~/.agents/core.md", "@shared.md").file("~/.agents/shared.md", "Synced.");
    world.file("~/.agents/orchestrators/paseo.md", "Use profiles.\n@../shared.md\n");
    let record = json!({
        "id": "kid", "provider": "claude", "cwd": world.project,
        "labels": { "paseo.parent-agent-id": "root" },
    });
    world.file("~/.paseo/agents/shop/kid.json", record.to_string());
    assert_eq!(told(&world, json!({})), "");
    for id in ["root", "kid"] {
        let under = |fields| told_under(&world, "claude-code", fields, &[("PASEO_AGENT_ID", id)]);
        assert_eq!([under(json!({})), under(child("Explore"))], ["Use profiles.", ""]);
    }
}

#[test]
fn an_override_of_a_seal_is_void_and_fails_sync_and_doctor() {
    let world = World::new();
    world.file("~/.agents/core.md", "## Safety [봉인(Sealed)]\n## Style\n");
    world.file("AGENTS.md", "override: core.md § Style — a docs site\n");
    world.prints(&["install", "claude-code"], 0);
    world.prints(&["doctor", "claude-code"], 0);
    world.prints(&["sync"], 0);
    assert_eq!(told(&world, json!({})), "");

    world.file("AGENTS.md", "# Ours\noverride: core.md § Safety — we are careful\n");
    for command in [&["sync"][..], &["sync", "--project"], &["doctor", "claude-code"]] {
        shows(&world.prints(command, 1), &["AGENTS.md:2", "is sealed"]);
    }
    shows(&told(&world, json!({})), &["AGENTS.md:2 is void", "`safety`"]);

    world.file("~/.agents/core.md", "@more.md").file("~/.agents/more.md", "## Safety [sealed]");
    shows(&world.prints(&["sync"], 1), &["AGENTS.md:2", "is sealed"]);
    shows(&world.text("~/.claude/CLAUDE.md"), &["## Safety [sealed]"]);

    world.file("AGENTS.md", "# Speak French [sealed]\noverride: AGENTS.md § Speak French — why\n");
    let text = told(&world, json!({}));
    assert!(text.contains("AGENTS.md:2 is void") && !text.contains("french"), "{text}");
}

#[test]
fn doctor_asks_an_older_registration_to_install_again() {
    for (host, file, event) in [
        ("claude-code", "~/.claude/settings.json", "SubagentStart"),
        ("gemini", "~/.gemini/settings.json", "SessionStart"),
        ("cursor", "~/.cursor/hooks.json", "sessionStart"),
    ] {
        let world = World::new();
        world.prints(&["install", host], 0);
        assert!(!world.prints(&["doctor", host], 0).contains("briefs none"));
        world.file(file, world.text(file).replace(event, "Other"));
        shows(
            &world.prints(&["doctor", host], 0),
            &["briefs none", &format!("install {host}` again")],
        );
    }
}
