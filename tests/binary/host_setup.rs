//! `install`, `uninstall` and `doctor` for Codex, Cursor, Gemini CLI, DSH and Copilot CLI.

use crate::world::World;
use assert_cmd::assert::Assert;
use predicates::str::contains;

/// Each host, a file that `install` edits, and what its user had there.
const HOSTS: [(&str, &str, &str); 5] = [
    ("codex", "~/.codex/hooks.json", "{\n  \"hooks\": {\n    \"Stop\": []\n  }\n}\n"),
    (
        "cursor",
        "~/.cursor/hooks.json",
        "{\n\t\"version\": 1,\n\t\"hooks\": {\n\t\t\"preToolUse\": [\n\
         \t\t\t{ \"command\": \"./mine\" }\n\t\t]\n\t}\n}\n",
    ),
    ("gemini", "~/.gemini/settings.json", "{\r\n  // Mine\r\n  \"ui\": {}\r\n}\r\n"),
    ("dsh", "~/.dsh/cordis.patch.yml", "# Mine\n- id: other\n  disabled: true\n"),
    ("copilot", "~/.copilot/hooks/hx-hook.json", "{\n  \"version\": 1\n}\n"),
];

/// With no real client on PATH.
fn run(world: &World, arguments: &[&str]) -> Assert {
    world.command(arguments).env("PATH", "").assert()
}

#[test]
fn install_is_proved_by_doctor_and_undone_to_the_byte() {
    for (host, file, own) in HOSTS {
        let world = World::new();
        world.file(file, own);
        run(&world, &["doctor", host]).code(1).stdout(contains("not registered"));
        run(&world, &["install"]).success().stdout(contains(format!("{host}: installed")));
        run(&world, &["install", host]).stdout(contains("already installed"));
        if host == "codex" {
            run(&world, &["doctor", host]).code(1).stdout(contains("type /hooks"));
            let key = format!("{}/.codex/hooks.json:pre_tool_use:0:0", world.home);
            world.file("~/.codex/config.toml", format!("hooks.state.'{key}'.trusted_hash = 'x'"));
        }
        run(&world, &["doctor", host]).success().stdout(contains("denies a probe"));
        run(&world, &["uninstall", host]).success();
        assert_eq!(world.text(file), own);
    }
}

#[test]
fn doctor_names_what_switches_a_hook_off() {
    let cases = [
        ("codex", "~/.codex/config.toml", "features.hooks = false", "features.hooks"),
        (
            "gemini",
            ".gemini/settings.json",
            r#"{"hooksConfig":{"enabled":false}}"#,
            "hooksConfig.enabled",
        ),
        (
            "gemini",
            ".gemini/settings.json",
            r#"{"hooksConfig":{"disabled":["hx-hook"]}}"#,
            "hooksConfig.disabled",
        ),
        ("copilot", ".claude/settings.json", r#"{"disableAllHooks":true}"#, "disableAllHooks"),
        (
            "copilot",
            ".github/copilot/settings.json",
            "// Off\n{\"disableAllHooks\":true}",
            "disableAll",
        ),
        ("dsh", "~/.dsh/cordis.patch.yml", "[]", "does not load the hook"),
    ];
    for (host, file, text, fault) in cases {
        let world = World::new();
        run(&world, &["install", host]).success();
        world.file(file, text);
        run(&world, &["doctor", host]).code(1).stdout(contains(fault));
    }
}

#[test]
fn dshs_patch_file_stays_a_list() {
    let (world, file) = (World::new(), "~/.dsh/cordis.patch.yml");
    world.file(file, "# Patches\n[]\n");
    run(&world, &["install", "dsh"]).success();
    assert!(world.text(file).starts_with("# Patches\n\n# hx-hook:begin\n- insert:\n"));
    run(&world, &["uninstall", "dsh"]).success();
    assert_eq!(world.text(file), "# Patches\n[]\n");
    world.file(file, "[{ id: other }]\n");
    run(&world, &["install", "dsh"]).code(2).stderr(contains("is not a list of unindented"));
}
