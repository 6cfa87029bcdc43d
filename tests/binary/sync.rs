//! `hx-hook sync`.

use crate::world::World;
use assert_cmd::assert::Assert;
use predicates::prelude::*;
use predicates::str::contains;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

const INSTRUCTIONS: [&str; 5] = [
    "~/.claude/CLAUDE.md",
    "~/.config/opencode/AGENTS.md",
    "~/.codex/AGENTS.md",
    "~/.gemini/GEMINI.md",
    "~/.dsh/AGENTS.md",
];
const PASEO: &str = "~/.paseo/config.json";
const SETTINGS: &str = "~/.claude/settings.json";
const TIERS: &str = r#"{
  "providers": { "anthropic": { "high": { "model": "claude-opus-5-5" } } },
  "paseo": { "openai": "codex-work" },
  "routing": {
    "mixed": {
      "lead": { "provider": "anthropic", "tier": "high", "effort": "xhigh" },
      "work": { "provider": "openai", "tier": "standard" },
      "notes": "Long | plain jobs."
    }
  }
}"#;

/// A home with every host, and a source of each kind.
pub fn home() -> World {
    let world = World::new();
    for file in INSTRUCTIONS {
        world.file(file, "My own words.\n");
    }
    world.file("~/.agents/core.md", "Be brief.\n").file("~/.agents/adapters/codex.md", "Patch.\n");
    world.file("~/.agents/skills/review/SKILL.md", "Review.\n");
    world.file("~/.agents/model-tiers.json", TIERS);
    world.file(
        PASEO,
        "{\n  \"daemon\": {\n    \"agentProfiles\": [\n      { \"id\": \"mine\" }\n    ]\n  }\n}\n",
    );
    world
}

fn at(world: &World, file: &str) -> PathBuf {
    Path::new(&world.home).join(file.trim_start_matches("~/"))
}

/// With no real client on PATH.
pub fn sync(world: &World, options: &[&str]) -> Assert {
    world.command(&["sync"]).args(options).env("PATH", at(world, "bin")).assert()
}

pub fn json_of(world: &World, file: &str) -> Value {
    serde_json::from_str(&world.text(file)).unwrap()
}

/// Each file's content, or a link's target, with its inode.
fn snapshot(folder: &Path) -> BTreeMap<PathBuf, (Vec<u8>, u64)> {
    let mut found = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let (path, metadata) = (entry.path(), entry.metadata().unwrap());
        if metadata.is_dir() {
            found.extend(snapshot(&path));
            continue;
        }
        let target = path.read_link().map(|to| to.into_os_string().into_encoded_bytes());
        found.insert(path.clone(), (target.or_else(|_| fs::read(path)).unwrap(), metadata.ino()));
    }
    found
}

#[test]
fn each_host_gets_the_core_and_its_own_adapter() {
    let world = home();
    sync(&world, &[]).success();
    for file in INSTRUCTIONS {
        let text = world.text(file);
        assert!(text.starts_with("My own words.\n\n<!-- hx-hook:begin"), "{text}");
        assert!(text.contains("\nBe brief.\n"), "{text}");
        assert_eq!(text.contains("Patch."), file.contains("codex"), "{text}");
    }
    assert_eq!(world.text("~/.claude/skills/review/SKILL.md"), "Review.\n");
    assert!(!at(&world, ".codex/skills").exists());
}

#[test]
fn only_hosts_that_are_there_get_files() {
    let world = World::new();
    world.file("~/.agents/core.md", "Be brief.").file("~/.agents/model-tiers.json", TIERS);
    sync(&world, &[]).success().stdout(contains("2 files changed"));
    assert!(world.text("~/.claude/CLAUDE.md").contains("Be brief."));
}

#[test]
fn a_second_run_and_the_read_only_modes_write_nothing() {
    let world = home();
    let untouched = snapshot(world.home.as_ref());
    sync(&world, &["--dry-run"])
        .success()
        .stdout(contains("+Be brief.").and(contains("would link")));
    sync(&world, &["--validate"]).success();
    sync(&world, &["--check"]).code(1).stdout(contains("out of date:"));
    assert_eq!(snapshot(world.home.as_ref()), untouched);

    sync(&world, &[]).success();
    let synced = snapshot(world.home.as_ref());
    sync(&world, &[]).success().stdout(contains("up to date"));
    sync(&world, &["--check"]).success();
    assert_eq!(snapshot(world.home.as_ref()), synced);

    world.file(INSTRUCTIONS[0], world.text(INSTRUCTIONS[0]).replace("brief", "long"));
    sync(&world, &["--check"]).code(1).stdout(contains("CLAUDE.md"));
}

#[test]
fn with_the_sources_gone_only_the_users_own_is_left() {
    let world = home();
    world.file(INSTRUCTIONS[2], "\u{feff}Saved on\r\nWindows\r\n");
    world
        .file("~/.agents/skills/own/SKILL.md", "Shared")
        .file("~/.claude/skills/own/SKILL.md", "Mine");
    let files = [&INSTRUCTIONS[..], &[PASEO, "~/.claude/skills/own/SKILL.md"]].concat();
    let texts = || files.iter().map(|file| world.text(file)).collect::<Vec<_>>();
    let before = texts();
    sync(&world, &[]).success().stdout(contains("skills/own is yours"));
    assert!(world.text(INSTRUCTIONS[2]).contains("Be brief.\r\n"));
    fs::remove_dir_all(at(&world, ".agents")).unwrap();
    sync(&world, &[]).success();
    assert_eq!(texts(), before);
    assert!(!at(&world, ".claude/skills/review").is_symlink());
}

#[test]
fn text_after_the_block_stays_after_it() {
    let world = home();
    sync(&world, &[]).success();
    let text = world.text(INSTRUCTIONS[0]) + "Added later.\n";
    world.file(INSTRUCTIONS[0], &text).file("~/.agents/core.md", "Be kind.");
    sync(&world, &[]).success();
    assert_eq!(world.text(INSTRUCTIONS[0]), text.replace("brief", "kind"));
}

#[test]
fn links_that_the_user_made_are_respected() {
    let world = home();
    let link = |file, to| {
        let _ = fs::remove_file(at(&world, file));
        symlink(at(&world, to), at(&world, file)).unwrap();
    };
    link(INSTRUCTIONS[0], "~/.agents/core.md");
    link(INSTRUCTIONS[2], INSTRUCTIONS[3]);
    link("~/.claude/skills", "~/.agents/skills");
    sync(&world, &[]).success().stdout(contains("gets no adapters/codex.md"));
    assert_eq!(world.text("~/.agents/core.md"), "Be brief.\n");
    assert_eq!(world.text(INSTRUCTIONS[3]).matches("Be brief.").count(), 1);
    assert!(at(&world, INSTRUCTIONS[2]).is_symlink());
    sync(&world, &["--check"]).success();
}

#[test]
fn tiers_become_a_table_and_paseos_profiles() {
    let world = home();
    sync(&world, &[]).success().stdout(contains("`paseo daemon reload` did not succeed"));
    let table = world.text("~/.agents/model-tiers.md");
    assert!(
        table.contains("| anthropic | high | claude-opus-5-5 |\n| anthropic | standard | sonnet |")
    );
    assert!(table.contains("gpt-5.6-terra (openai, standard) | Long \\| plain jobs. |"), "{table}");

    let daemon = json_of(&world, PASEO)["daemon"].clone();
    assert_eq!(daemon.as_object().unwrap().len(), 1, "the daemon refuses unknown keys");
    let profiles = daemon["agentProfiles"].as_array().unwrap();
    let profile = |id| {
        let found = profiles.iter().find(|profile| profile["id"] == id).unwrap();
        json!([
            found["provider"],
            found["model"],
            found.get("thinkingOptionId").unwrap_or(&json!("-"))
        ])
    };
    assert_eq!(profiles[0], json!({ "id": "mine" }));
    assert_eq!(profile("hx-mixed-lead"), json!(["claude", "claude-opus-5-5", "xhigh"]));
    assert_eq!(profile("hx-mixed-work"), json!(["codex-work", "gpt-5.6-terra", "-"]));
    assert_eq!(profile("hx-anthropic-light"), json!(["claude", "claude-haiku-4-5", "-"]));
}

#[test]
fn a_new_paseo_config_keeps_the_relay_off_and_is_reloaded_once() {
    let world = home();
    fs::remove_file(at(&world, PASEO)).unwrap();
    world.file("~/bin/paseo", "#!/bin/sh\necho \"$@\" >> \"$HOME/calls\"\n");
    fs::set_permissions(at(&world, "bin/paseo"), fs::Permissions::from_mode(0o755)).unwrap();
    sync(&world, &[]).success().stdout(contains("reload").not());
    sync(&world, &[]).success();
    assert_eq!(world.text("~/calls"), "daemon reload\n");
    assert_eq!(json_of(&world, PASEO)["daemon"]["relay"]["enabled"], false);
    assert_eq!(fs::metadata(at(&world, PASEO)).unwrap().mode() & 0o777, 0o600);
}

#[test]
fn a_users_profile_with_one_of_our_ids_stays() {
    let world = home();
    world.file(PASEO, r#"{"daemon":{"agentProfiles":[{"id":"hx-mixed-lead"}]}}"#);
    sync(&world, &[]).success().stdout(contains("`hx-mixed-lead` in"));
    world.file("~/.agents/model-tiers.json", "{}");
    sync(&world, &[]).success();
    assert_eq!(
        json_of(&world, PASEO)["daemon"]["agentProfiles"],
        json!([{ "id": "hx-mixed-lead" }])
    );
}

#[test]
fn a_fault_anywhere_changes_no_file() {
    let tiers = "~/.agents/model-tiers.json";
    let cases = [
        (tiers, TIERS.replace("\"work\"", "\"wrok\""), "unknown"),
        (tiers, TIERS.replace("\"openai\", \"tier", "\"opneai\", \"tier"), "model-tiers.json:5:"),
        ("~/.agents/policy.toml", "[[rule".into(), "policy.toml:1:"),
        ("~/.agents/core.md", "a\n<!-- hx-hook:end -->".into(), "core.md:2:"),
        (INSTRUCTIONS[4], "<!-- hx-hook:end -->".into(), "it needs one line"),
        (PASEO, "{".into(), "cannot parse"),
        (PASEO, r#"{"daemon":[]}"#.into(), "`daemon` is not an object"),
    ];
    for (file, text, message) in cases {
        let world = home();
        let before = snapshot(world.file(file, text).home.as_ref());
        let output = sync(&world, &[]).failure().get_output().clone();
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(said.contains(message), "{said}");
        assert_eq!(snapshot(world.home.as_ref()), before);
    }
}

#[test]
fn permissions_are_written_on_request_and_only_where_exact() {
    let world = home();
    let rules = [
        "action = 'deny'\nmcp = ['shop/refund', 'bank/*']",
        "action = 'ask'\nany = [{ skill = 'deploy' }, { writes = '~/notes/**' }]",
        "action = 'deny'\ntool = 'WebSearch'",
        "action = 'deny'\ntool = 'WebFetch'",
        "action = 'deny'\ntool = 'Workflow'\nsubagent = true",
        "action = 'deny'\nmcp = ['docs/*', '!docs/read']",
        "action = 'deny'\ncommand = 'fly deploy'",
    ];
    let rules =
        rules.iter().enumerate().map(|(id, rule)| format!("[[rule]]\nid = 'r{id}'\n{rule}\n"));
    let lifted =
        "[[override]]\nrule = 'r3'\naction = 'allow'\nrole = 'research'\nreason = 'Its job'";
    world.file("~/.agents/policy.toml", rules.collect::<String>() + lifted);
    let own = json!({ "permissions": { "deny": ["WebSearch"] } });
    world.file(SETTINGS, own.to_string());

    sync(&world, &[]).success();
    assert_eq!(json_of(&world, SETTINGS), own);
    sync(&world, &["--permissions"]).success();
    sync(&world, &["--check"]).success();
    let expected = json!({
        "deny": ["WebSearch", "mcp__bank", "mcp__shop__refund"],
        "ask": ["Edit(~/notes/**)", "Skill(deploy)"],
    });
    assert_eq!(json_of(&world, SETTINGS)["permissions"], expected);
    sync(&world, &["--no-permissions"]).success();
    assert_eq!(json_of(&world, SETTINGS), own);
}

/// A limit on the size of files makes the kernel kill it in the middle of a write: of the
/// manifest, of one file or another, or of a backup, as the limit grows.
#[test]
fn a_run_that_is_killed_leaves_every_file_whole_and_the_next_one_finishes() {
    let prepare = || {
        let world = home();
        for (blocks, file) in (1..).zip(INSTRUCTIONS) {
            world.file(file, "A line of my own.\n".repeat(200 * blocks));
        }
        world
    };
    let files = [&INSTRUCTIONS[..], &[PASEO]].concat();
    let texts = |world: &World| files.iter().map(|file| world.text(file)).collect::<Vec<_>>();
    let whole_run = prepare();
    let old = texts(&whole_run);
    sync(&whole_run, &[]).success();
    let new = texts(&whole_run);

    let mut was_midway = false;
    for blocks in ["1", "7", "12", "16", "24"] {
        let world = prepare();
        let mut shell = std::process::Command::new("/bin/sh");
        shell.args([
            "-c",
            "ulimit -c 0; ulimit -f $1; exec \"$0\" sync",
            env!("CARGO_BIN_EXE_hx-hook"),
            blocks,
        ]);
        let output = shell.env_clear().env("HOME", &world.home).env("PATH", "").output().unwrap();
        assert_eq!(output.status.code(), None, "it was not killed at {blocks} blocks");
        let left = texts(&world);
        assert!((0..files.len()).all(|at| left[at] == old[at] || left[at] == new[at]));
        was_midway |= left != old && left != new;
        sync(&world, &[]).success();
        assert_eq!(texts(&world), new);
    }
    assert!(was_midway);
}

#[test]
fn paseos_profiles_have_ids_that_their_provider_accepts() {
    let world = home();
    let config = json!({ "agents": { "providers": { "other": { "extends": "opencode" } } } });
    world.file(PASEO, config.to_string());
    let placed = json!({ "paseo": { "google": "opencode", "anthropic": "other" } });
    sync(world.file("~/.agents/model-tiers.json", placed.to_string()), &[]).success();
    let profiles = json_of(&world, PASEO)["daemon"]["agentProfiles"].clone();
    let model =
        |id| &profiles.as_array().unwrap().iter().find(|it| it["id"] == id).unwrap()["model"];
    assert_eq!(model("hx-google-high"), "google/gemini-3.1-pro-preview");
    assert_eq!(model("hx-anthropic-standard"), "anthropic/claude-sonnet-5");
}

#[test]
fn each_host_gets_the_includes_the_tiers_and_a_list_of_the_rest() {
    let world = home();
    let core = "Be brief.\n@rules/delegate.md\n@model-tiers.md\n```\n@style.md\n```\n\n    @style.md\n\
                @../private.md\n@link.md\n@absent.md\n";
    world.file("~/.agents/core.md", core).file("~/private.md", "Private words.");
    let delegate = "\u{feff}Slice work.\r\n@../core.md\r\n@~/.agents/report.md\r\n";
    world.file("~/.agents/rules/delegate.md", delegate).file("~/.agents/report.md", "Report.");
    world.file("~/.agents/style.md", "# House style\nNo tabs.");
    world.file("~/.agents/orchestrators/paseo.md", "# Under Paseo");
    symlink(at(&world, "private.md"), at(&world, ".agents/link.md")).unwrap();
    let notes = contains("private.md is outside").and(contains("absent.md cannot be read"));
    sync(&world, &[]).success().stdout(notes);
    sync(&world, &["--check"]).success();
    for file in INSTRUCTIONS {
        let text = world.text(file);
        let once = [
            "Be brief.",
            "Slice work.\n\nReport.",
            "| mixed |",
            "- House style: `~/.agents/style.md`",
        ];
        assert_eq!(once.map(|part| text.matches(part).count()), [1; 4], "{text}");
        let left_out = ["No tabs.", "Private words.", "Paseo", "report.md", "model-tiers.md"];
        assert_eq!(left_out.map(|part| text.contains(part)), [false; 5], "{text}");
    }
}
