//! What `check` and `doctor` say about a team's policy.

use crate::check::faults;
use crate::layers::ACCOUNT;
use crate::teams::with_preset;
use crate::world::World;
use predicates::prelude::*;
use predicates::str::contains;

const RULE: &str = "[[rule]]\nid = 'a'\naction = 'deny'\nreason = 'No.'\nstarts = '*'\n";
const MILESTONE: &str = "[[milestone]]\nname = 'reviewed'\n";

#[test]
fn a_slip_that_would_switch_something_off_is_a_fault() {
    let world = World::new();
    let policy = [
        format!("{MILESTONE}ends = 'critic'\n{RULE}reached = 'reviwed'"),
        format!("{MILESTONE}ends = 'list:critics'"),
        format!("{MILESTONE}says = '(pass'"),
        "[[milestone]]\nname = 'done'\nundo = true\nstarts = '*'".into(),
        format!("{RULE}unless.evidence.kind = 'x'"),
        format!("{RULE}unless.marked = {{ file = 'list:plans', text = 'x' }}"),
        "[[rule]]\nid = 'b'\naction = 'ask'\nreason = 'No.'\nends = '*'".into(),
        "[[role]]\nname = 'twin'\n[[role]]\nname = 'twin'".into(),
        "[[role]]\nname = 'free'\nexamples.match = 'ls'".into(),
    ];
    let found = faults(world.file(ACCOUNT, policy.join("\n")));
    for fault in [
        "unknown milestone `reviwed`; did you mean `reviewed`?",
        "unknown list `critics`",
        "`(pass` is invalid",
        "nothing reaches the milestone `done`",
        "names no `file`",
        "unknown list `plans`",
        "only a deny sends an agent back",
        "`twin` is also defined",
        "`free` has no limit",
    ] {
        assert!(found.contains(fault), "{fault}:\n{found}");
    }
    assert!(faults(world.file(ACCOUNT, MILESTONE)).contains("`reviewed` has no condition"));
    let impossible = format!("{MILESTONE}ends = '*'\nwrites = '*'");
    assert!(faults(world.file(ACCOUNT, impossible)).contains("never hold together"));
}

#[test]
fn a_slip_in_a_presets_list_is_found() {
    let world = World::new();
    let lists = "[lists]\n'role.writter' = ['coder']\nplan = ['list:plans']\n";
    world.file(ACCOUNT, format!("include = ['preset:orchestrated-plan']\n{lists}"));
    let told = contains("did you mean `role.writer`?").and(contains("unknown list `plans`"));
    world.command(&["check"]).assert().code(1).stdout(told);
}

fn doctor(world: &World, host: &str) -> assert_cmd::assert::Assert {
    world.command(&["install", host]).env("PATH", "/nonexistent").assert().success();
    world.command(&["doctor", host]).env("PATH", "/nonexistent").assert()
}

#[test]
fn doctor_names_the_roles_skills_and_servers_that_a_host_lacks() {
    let role = "[[role]]\nname = 'qa'\nskills = ['lint', 'test-*', '!deploy']\n\
                mcp = ['notes/*', '*docs/*']";
    let claude = [
        (".claude/agents/any.md", "\u{feff}---\r\nname: QA\r\n---\r\n"),
        ("~/.claude/skills/lint/SKILL.md", ""),
        (".mcp.json", r#"{"mcpServers": {"notes": {}}}"#),
    ];
    let opencode = [
        ("~/.config/opencode/agents/qa.md", ""),
        ("~/.agents/skills/lint/SKILL.md", ""),
        ("opencode.jsonc", r#"{"mcp": {"servers": {"notes": {}}}} // ours"#),
    ];
    let codex = [
        ("~/.codex/agents/any.toml", "name = 'qa'"),
        (".agents/skills/lint/SKILL.md", ""),
        ("~/.codex/config.toml", "[mcp_servers.notes]"),
    ];
    for (host, files) in [("claude-code", claude), ("opencode", opencode), ("codex", codex)] {
        let world = World::new();
        let fix = if host == "codex" { "define each" } else { "run `hx-hook sync`" };
        doctor(world.file(ACCOUNT, role), host)
            .code(1)
            .stdout(contains(format!("policy's roles: qa\n  fix   {fix}")))
            .stdout(contains("skills that roles may use: lint;"))
            .stdout(contains("servers that roles may use: notes;"));
        for (file, text) in files {
            world.file(file, text);
        }
        doctor(&world, host)
            .stdout(contains("an agent for each role").and(contains("lacks").not()));
    }
}

#[test]
fn doctor_says_which_rules_a_host_cannot_enforce() {
    let team = with_preset("specialist-team");
    doctor(&team, "codex").stdout(contains("does not reveal an agent's depth: team.depth"));
    doctor(&team, "claude-code").stdout(contains("not enforced").not());
    doctor(&with_preset("orchestrated-plan"), "dsh")
        .stdout(contains("which agent makes a call: every role's limits, plan."))
        .stdout(contains("plan.review-before-tick").and(contains("plan.confirm-first").not()));
    doctor(&with_preset("layered-harness"), "codex")
        .stdout(contains("does not reveal what an agent has said: harness.triage-first"));
    doctor(&World::new(), "dsh").stdout(contains("not enforced").not());
}

#[test]
fn after_sync_a_host_has_every_role_of_a_preset() {
    for preset in ["specialist-team", "orchestrated-plan", "test-first", "layered-harness"] {
        for host in ["claude-code", "opencode"] {
            let world = with_preset(preset);
            doctor(&world, host).code(1);
            world.command(&["sync"]).env("PATH", "/nonexistent").assert().success();
            doctor(&world, host).success();
        }
    }
}
