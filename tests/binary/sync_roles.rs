//! The agent definitions that `hx-hook sync` writes.

use crate::sync::{home, json_of, sync};
use crate::world::World;
use predicates::str::contains;
use serde_json::json;

const POLICY: &str = "~/.agents/policy.toml";
const TEAM: &str = "include = 'preset:specialist-team'";

fn defined(world: &World, host: &str) -> Vec<String> {
    let files = std::fs::read_dir(format!("{}/{host}/agents", world.home)).unwrap();
    let names = files.map(|file| file.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<_> =
        names.filter_map(|name| Some(name.strip_suffix(".md")?.into())).collect();
    names.sort();
    names
}

#[test]
fn a_host_gets_only_the_roles_that_it_lacks_and_loses_them_with_the_policy() {
    let world = home();
    let own_config = "{\n  // Mine\n  \"agent\": { \"design\": {} }\n}\n";
    world.file(POLICY, TEAM).file("~/.config/opencode/opencode.jsonc", own_config);
    world.file("~/.claude/agents/mine.md", "---\nname: Critic\n---\n");
    sync(&world, &[]).success();
    sync(&world, &["--check"]).success();
    assert_eq!(defined(&world, ".claude"), ["design", "engineer", "general", "mine", "research"]);
    assert_eq!(defined(&world, ".config/opencode"), ["critic", "engineer", "plan", "research"]);
    let config = world.text("~/.config/opencode/opencode.jsonc");
    assert_eq!(config.matches("\"subagent_depth\": 3").count(), 2, "{config}");

    let edited = world.text("~/.claude/agents/design.md") + "Use our colours.\n";
    world.file("~/.claude/agents/design.md", &edited);
    sync(&world, &[]).success().stdout(contains("design.md is yours"));
    sync(world.file(POLICY, ""), &[]).success();
    assert_eq!(defined(&world, ".claude"), ["design", "mine"]);
    assert_eq!(world.text("~/.claude/agents/design.md"), edited);
    assert!(defined(&world, ".config/opencode").is_empty());
    assert_eq!(world.text("~/.config/opencode/opencode.jsonc"), own_config);
}

#[test]
fn the_users_own_depth_stays() {
    let (world, config) = (home(), "~/.config/opencode/opencode.json");
    world.file(POLICY, TEAM).file(config, r#"{"experimental":{"subagent_depth":1}}"#);
    sync(&world, &[]).success().stdout(contains("`experimental.subagent_depth` in"));
    assert_eq!(json_of(&world, config)["experimental"], json!({ "subagent_depth": 1 }));
}

#[test]
fn a_roles_words_stay_text() {
    let world = home();
    let roles = "[[role]]\nname = 'qa'\nmodel = 'anthropic/claude-sonnet-5'\neffort = 'low'\n\
                 description = \"a: b\\nmodel: fable\"\n[[role]]\nname = '../out'";
    sync(world.file(POLICY, roles), &[]).success().stdout(contains("`../out` gets no definition"));
    let description = r#"description: "a: b\nmodel: fable""#;
    let claude = format!("{description}\nmodel: \"claude-sonnet-5\"\neffort: \"low\"\n---\n");
    assert!(world.text("~/.claude/agents/qa.md").contains(&claude));
    let opencode = "model: \"anthropic/claude-sonnet-5\"\nvariant: \"low\"\n---\n";
    assert!(world.text("~/.config/opencode/agents/qa.md").ends_with(opencode));
}

const AUDITOR: &str = "lists.reports = ['reports/*.md']\n[[role]]\nname = 'auditor'\n\
    prompt = 'Report in {list:reports}.'\nread_only = true\nwrites = 'list:reports'\nstarts = []";

#[test]
fn a_definition_has_the_prompt_and_the_limits() {
    let world = home();
    sync(world.file(POLICY, AUDITOR), &[]).success();
    let body = "---\nReport in reports/*.md.\n\nA hook enforces these limits:\n\n\
        - You may start no agents.\n\
        - You may change only these files, apart from temp files: reports/*.md.\n\
        - You may run no commands, apart from those that only read.\n";
    for host in [".claude", ".config/opencode"] {
        let text = world.text(&format!("~/{host}/agents/auditor.md"));
        assert!(text.ends_with(body), "{text}");
    }
}

#[test]
fn a_projects_roles_go_into_the_project_and_neither_run_undoes_the_other() {
    let world = home();
    world.file(POLICY, "[[role]]\nname = 'mine'").file(".agents/policy.toml", AUDITOR);
    sync(&world, &[]).success();
    sync(&world, &["--project"]).success().stdout(contains("is not trusted"));
    assert!(!std::path::Path::new(&world.project).join(".claude/agents/auditor.md").exists());
    world.trust();
    sync(&world, &["--project", "--check"]).code(1).stdout(contains("`hx-hook sync --project`"));
    sync(&world, &["--project"]).success();
    sync(&world, &["--check"]).success();
    assert_eq!(defined(&world, ".claude"), ["mine"]);
    let files = [".claude/agents/auditor.md", ".opencode/agents/auditor.md"];
    assert!(files.iter().all(|file| world.text(file).contains("Report in")));
    let exists = |file: &str| std::path::Path::new(&world.project).join(file).exists();
    assert!(!exists(".claude/agents/mine.md"));
    sync(world.file(".agents/policy.toml", ""), &["--project"]).success();
    assert_eq!(files.map(exists), [false; 2]);
}

#[test]
fn a_projects_link_does_not_lead_its_roles_into_the_home() {
    let world = home();
    world.file(".agents/policy.toml", AUDITOR).trust();
    let own = format!("{}/.claude", world.home);
    std::os::unix::fs::symlink(&own, format!("{}/.opencode", world.project)).unwrap();
    sync(&world, &["--project"]).failure().stderr(contains("out of the project"));
    assert!(!std::path::Path::new(&own).join("agents").exists());
}

#[test]
fn an_untrusted_projects_lists_stay_out_of_a_presets_definitions() {
    let world = home();
    world.file(".agents/policy.toml", "include = 'preset:test-first'\nlists.tests = 'in French'");
    sync(&world, &["--project"]).success().stdout(contains("is not trusted"));
    for role in ["test-design", "implementation"] {
        let text = world.text(&format!(".claude/agents/{role}.md"));
        assert!(text.contains("the list `tests` in") && !text.contains("French"), "{text}");
    }
}

#[test]
fn another_checkout_knows_an_unedited_definition_whatever_its_line_ends() {
    let (policy, qa, old) =
        (".agents/policy.toml", ".claude/agents/qa.md", ".claude/agents/old.md");
    let roles = "[[role]]\nname = 'qa'\ndescription = 'Tests.'\n";
    let both = format!("{roles}[[role]]\nname = 'old'");
    let first = home();
    sync(first.file(policy, &both), &["--project"]).success();
    let checkout = |text: &str| {
        let world = home();
        for file in [qa, old, ".opencode/agents/qa.md", ".opencode/agents/old.md"] {
            world.file(file, first.text(file).replace('\n', "\r\n"));
        }
        world.file(policy, text);
        world
    };
    sync(&checkout(&both), &["--project", "--check"]).success();
    sync(&checkout(roles), &["--project", "--check"]).code(1).stdout(contains(old));
    let world = checkout(&both.replace("Tests", "Checks"));
    sync(&world, &["--project", "--check"]).code(1).stdout(contains(qa));
    world.file(qa, world.text(qa) + "Mine.");
    sync(&world, &["--project"]).success().stdout(contains("qa.md is yours"));
    assert!(world.text(".opencode/agents/qa.md").contains("Checks"));
}

#[test]
fn a_role_whose_list_is_redefined_goes_by_its_new_name() {
    let world = home();
    sync(world.file(POLICY, TEAM), &[]).success();
    let renamed = format!("{TEAM}\n[lists]\n'role.critic' = ['*-auditor', 'reviewer']");
    sync(world.file(POLICY, &renamed), &[]).success();
    assert_eq!(
        defined(&world, ".claude"),
        ["design", "engineer", "general", "research", "reviewer"]
    );
    assert_eq!(
        defined(&world, ".config/opencode"),
        ["design", "engineer", "plan", "research", "reviewer"]
    );
    assert!(world.text("~/.claude/agents/reviewer.md").contains("name: \"reviewer\""));
    let engineer = world.text("~/.claude/agents/engineer.md");
    assert!(engineer.contains("design, reviewer.") && !engineer.contains("critic"), "{engineer}");
    world.command(&["install", "claude-code"]).assert().success();
    world.command(&["doctor", "claude-code"]).assert().stdout(contains("an agent for each role"));

    let answer = world.hook(&world.payload("Agent", json!({ "subagent_type": "critic" })));
    let advice = "It may start: plan, engineer, design, general, explore, research, reviewer.";
    assert!(answer.report.contains(advice), "{answer:?}");
}
