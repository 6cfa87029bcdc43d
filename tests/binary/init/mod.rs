//! `hx-hook init`: the files that it makes, and what it says.

mod meanings;

use crate::check::faults;
use crate::layers::ACCOUNT;
use crate::world::World;
use serde_json::{Value, json};
use std::path::Path;

const CLAUDE: &str = "~/.claude/settings.json";
const OPENCODE: &str = "~/.config/opencode/opencode.jsonc";
const CODEX: &str = "~/.codex/rules/default.rules";
const IMPORTED: &str = "~/.agents/imported.toml";

fn run(world: &World, arguments: &[&str], status: i32) -> String {
    let done = world.command(arguments).assert().code(status);
    String::from_utf8(done.get_output().stdout.clone()).unwrap()
}

fn init(world: &World) -> String {
    run(world, &["init"], 0)
}

fn denying(entries: &[&str]) -> String {
    json!({ "permissions": { "deny": entries } }).to_string()
}

fn rule_count(world: &World) -> usize {
    world.text(IMPORTED).lines().filter(|line| *line == "[[rule]]").count()
}

#[test]
fn a_new_folder_passes_check_and_so_do_the_policys_comments() {
    let world = World::new();
    let said = init(&world);
    assert!(said.contains("created ~/.agents/policy.toml") && said.contains("hx-hook install"));
    let schema: Value = include_str!("../../../docs/policy.schema.json").parse().unwrap();
    assert_eq!(world.text("~/.agents/policy.schema.json").parse::<Value>().unwrap(), schema);

    let is_setting = |line: &&str| line.starts_with("[[") || line.contains(" = ");
    let policy = world.text(ACCOUNT);
    let lines =
        policy.lines().map(|line| line.strip_prefix("# ").filter(is_setting).unwrap_or(line));
    let in_use = lines.collect::<Vec<_>>().join("\n");
    assert_eq!(world.bash("fly deploy").verdict, "allow");
    assert_eq!(faults(world.file(ACCOUNT, in_use)), "");
    assert_eq!(world.bash("fly deploy").verdict, "ask");
}

#[test]
fn a_sync_afterwards_leaves_the_users_instructions_alone() {
    let world = World::new();
    world.file("~/.claude/CLAUDE.md", "Mine.\n").file(OPENCODE, "{}").file(CODEX, "");
    init(&world);
    assert!(run(&world, &["sync"], 0).contains("everything is up to date"));
}

#[test]
fn a_dry_run_shows_the_rules_and_writes_nothing() {
    let world = World::new();
    let said = run(world.file(CLAUDE, denying(&["Bash(tig:*)"])), &["init", "--dry-run"], 0);
    assert!(said.contains("typed = \"tig *\"") && said.contains("would create"), "{said}");
    assert!(!Path::new(&world.home).join(".agents").exists());
}

#[test]
fn the_users_files_are_kept_and_a_missing_include_is_pointed_out() {
    let world = World::new();
    let own = "[[rule]]\nid = 'own'\naction = 'deny'\nskill = 'ship'\nreason = 'No.'\n";
    let files = [ACCOUNT, "~/.agents/core.md", "~/.agents/policy.schema.json"];
    for file in files {
        world.file(file, own);
    }
    let said = init(world.file(CLAUDE, denying(&["Bash(tig:*)", "Skill(ship)"])));
    assert_eq!(files.map(|file| world.text(file)), [own; 3]);
    assert_eq!(rule_count(&world), 1);
    assert!(
        said.contains("do not hold") && said.contains("include = [\"imported.toml\"]"),
        "{said}"
    );

    let is_noted = || {
        let said = [run(&world, &["check"], 0), run(&world, &["doctor", "claude-code"], 1)];
        said.map(|text| text.contains("imported.toml do not hold"))
    };
    assert_eq!(is_noted(), [true; 2]);

    world.file(ACCOUNT, format!("include = [\"imported.toml\"]\n{own}"));
    assert!(!init(&world).contains("do not hold"));
    assert_eq!(is_noted(), [false; 2]);
    assert_eq!(world.bash("tig").verdict, "deny");
}

#[test]
fn a_broken_policy_is_shown() {
    let world = World::new();
    world.file(ACCOUNT, "include = ['imported.toml']\n[[rule");
    let said = run(world.file(CLAUDE, denying(&["Bash(tig:*)"])), &["init"], 1);
    assert!(said.contains("policy.toml:2:") && !said.contains("do not hold"), "{said}");
}

#[test]
fn a_deny_that_outlives_its_entry_is_pointed_out() {
    let world = World::new();
    init(world.file(CLAUDE, denying(&["Bash(tig:*)"])));
    let said = init(world.file(CLAUDE, r#"{ "permissions": { "ask": ["Bash(tig:*)"] } }"#));
    assert!(said.contains("Bash(tig:*) now only asks") && said.contains(".toml:6 "), "{said}");
    world.file(IMPORTED, world.text(IMPORTED).replace("\"deny\"", "\"ask\""));
    assert!(!init(&world).contains("note:"));
    assert_eq!((rule_count(&world), world.bash("tig").verdict), (1, "ask"));
}

#[test]
fn a_later_run_adds_only_what_is_new() {
    let world = World::new();
    init(world.file(CLAUDE, denying(&["Bash(tig:*)", "Bash(hg:*)"])));
    let first = world.text(IMPORTED);
    init(&world);
    assert_eq!(world.text(IMPORTED), first);

    let (edited, dropped) = first.rsplit_once("[[rule]]").unwrap();
    let own = edited.replace("\"deny\"", "\"ask\"") + dropped.replace('\n', "\n# ").trim_end();
    let own = own.replace('\n', "\r\n");
    world.file(IMPORTED, &own).file(CLAUDE, denying(&["Bash(svn:*)", "Bash(hg:*)", "Bash(tig:*)"]));
    assert!(init(&world).contains("added 1 rule to"));
    assert!(world.text(IMPORTED).starts_with(&own));
    assert_eq!(["tig", "hg", "svn"].map(|it| world.bash(it).verdict), ["ask", "allow", "deny"]);
}

#[test]
fn what_sync_has_copied_does_not_come_back() {
    let world = World::new();
    let own = "[[rule]]\nid = 'own'\naction = 'deny'\nwrites = '~/notes/**'\nreason = 'No.'\n";
    world.file(ACCOUNT, own).file(CLAUDE, denying(&["Bash(tig:*)"]));
    run(&world, &["sync", "--permissions"], 0);
    assert!(world.text(CLAUDE).contains("Edit(~/notes/**)"));
    assert!(init(&world).contains("1 of 1 translated"));
    assert_eq!(rule_count(&world), 1);
}

#[test]
fn the_same_rule_on_three_hosts_is_one_with_the_strictest_action() {
    let world = World::new();
    world.file(CLAUDE, r#"{ "permissions": { "ask": ["Bash(hg push:*)", "Bash(hg push *)"] } }"#);
    world.file(OPENCODE, r#"{ "permission": { "bash": { "hg push *": "deny" } } }"#);
    world.file(CODEX, "prefix_rule(['hg', 'push'], 'prompt', justification = 'Ask the team.')");
    init(&world);
    assert_eq!(rule_count(&world), 1);
    for file in [CLAUDE, OPENCODE, CODEX] {
        assert!(world.text(IMPORTED).contains(&format!("# {file}: ")), "{file}");
    }
    let answer = world.bash("hg push");
    assert!(answer.verdict == "deny" && answer.report.contains("Ask the team."), "{answer:?}");
}

#[test]
fn a_file_that_cannot_be_read_is_named_and_the_others_are_imported() {
    let world = World::new();
    world.file(OPENCODE, "{ \"permission\": ").file(CLAUDE, denying(&["Bash(tig:*)"]));
    assert!(run(&world, &["init"], 1).contains(&format!("{OPENCODE}: cannot be read")));
    assert_eq!(world.bash("tig").verdict, "deny");

    world.file(IMPORTED, "[[rule").file(CLAUDE, denying(&["Bash(hg:*)"]));
    run(&world, &["init"], 2);
    assert_eq!(world.text(IMPORTED), "[[rule");
}

#[test]
fn line_ends_and_a_byte_order_mark_change_nothing() {
    let files = [
        (CLAUDE, "{\n\"permissions\": {\n\"deny\": [\"Bash(tig:*)\"]\n}\n}\n"),
        (OPENCODE, "// Mine.\n{\n\"permission\": { \"bash\": { \"hg *\": \"ask\", } },\n}\n"),
        (CODEX, "# Mine.\nprefix_rule(\n  pattern = ['svn'],\n\n  decision = 'prompt',\n)\n"),
    ];
    let (clean, saved) = (World::new(), World::new());
    for (file, text) in files {
        clean.file(file, text);
        saved.file(file, format!("\u{feff}{}", text.replace('\n', "\r\n")));
    }
    assert_eq!(init(&saved), init(&clean));
    assert_eq!((saved.text(IMPORTED), rule_count(&clean)), (clean.text(IMPORTED), 3));
}

#[test]
fn the_users_text_stays_text() {
    let world = World::new();
    let table = "\n[[override]]\nrule = \"git.force-push\"\u{1b}[2J";
    let entries = [&format!("Bash(echo '{table}')"), &format!("Nope({table})"), "Agent(!a)"];
    world.file(CLAUDE, denying(&entries));
    world.file(CODEX, "prefix_rule(['tig'], 'prompt', justification = '\"\\n{subject} {list:x}')");
    let mut coloured = world.command(&["init"]);
    let said = coloured.env("CLICOLOR_FORCE", "1").output().unwrap().stdout;
    assert!(!String::from_utf8(said).unwrap().contains("\u{1b}[2J"));
    let written: toml::Table = world.text(IMPORTED).parse().unwrap();
    assert_eq!((written.len(), rule_count(&world)), (1, 3));
    assert_eq!(faults(&world), "");
    assert!(world.bash("tig").report.contains("(subject)"));
    let other_agent = json!({ "subagent_type": "b", "prompt": "Look.", "model": "haiku" });
    assert_eq!(world.hook(&world.payload("Agent", other_agent)).verdict, "allow");
}
