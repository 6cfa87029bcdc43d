//! `sync` still owns what a release wrote, and nothing else.

use super::home::OldHome;
use std::fs;
use std::path::Path;

const SKILL_LINK: &str = ".claude/skills/release-notes";

/// Each synced file, with a text in it and what an edit of the sources makes of that text.
const SYNCED: [(&str, &str, &str); 13] = [
    (".claude/CLAUDE.md", "Run the tests", "Run the linter"),
    (".codex/AGENTS.md", "Run the tests", "Run the linter"),
    (".config/opencode/AGENTS.md", "Run the tests", "Run the linter"),
    (".dsh/AGENTS.md", "Run the tests", "Run the linter"),
    (".gemini/GEMINI.md", "Run the tests", "Run the linter"),
    (".claude/agents/auditor.md", "writes a report", "writes a memo"),
    (".config/opencode/agents/auditor.md", "writes a report", "writes a memo"),
    (".config/opencode/opencode.json", "depth\": 2", "depth\": 4"),
    (".claude/settings.json", "mcp__shop__refund", "mcp__shop__cancel"),
    (".claude/settings.json", "Edit(~/notes/**)", "Edit(~/diary/**)"),
    (".agents/model-tiers.md", "Long jobs", "Short jobs"),
    (".paseo/config.json", "Long jobs", "Short jobs"),
    (".paseo/config.json", "hx-mixed-lead", "hx-blend-lead"),
];

fn sync(home: &OldHome) {
    // A host on the PATH would be reloaded.
    home.command(&["sync"]).env("PATH", &home.home).assert().success();
    assert!(home.now(".claude/CLAUDE.md").contains("My own words."));
    assert!(home.now(".claude/settings.json").contains("Bash(my-own-entry)"));
}

#[test]
fn unchanged_sources_lose_and_repeat_nothing() {
    for home in OldHome::of_each_release() {
        sync(&home);
        for (file, text, _) in SYNCED {
            assert!(home.now(file).contains(text), "{file} lost `{text}`");
        }
        assert_eq!(home.now(".claude/CLAUDE.md").matches("Run the tests").count(), 1);
        assert_eq!(home.now(".claude/settings.json").matches("mcp__shop__refund").count(), 1);
        assert_eq!(home.now(".paseo/config.json").matches("\"hx-mixed-lead\"").count(), 1);
        assert!(Path::new(&home.home).join(SKILL_LINK).is_dir());
    }
}

#[test]
fn edited_sources_replace_what_the_release_wrote() {
    for home in OldHome::of_each_release() {
        for (source, old, new) in [
            ("core.md", "Run the tests", "Run the linter"),
            ("rules/crew.toml", "writes a report", "writes a memo"),
            ("rules/crew.toml", "depth = 2", "depth = 4"),
            ("policy.toml", "shop/refund", "shop/cancel"),
            ("policy.toml", "~/notes", "~/diary"),
            ("model-tiers.json", "Long jobs", "Short jobs"),
            ("model-tiers.json", "mixed", "blend"),
        ] {
            let source = format!("~/.agents/{source}");
            home.file(&source, home.text(&source).replace(old, new));
        }
        sync(&home);
        for (file, old, new) in SYNCED {
            let text = home.now(file);
            assert!(text.contains(new) && !text.contains(old), "{file} is:\n{text}");
        }
    }
}

#[test]
fn what_the_release_wrote_goes_with_its_sources() {
    for home in OldHome::of_each_release() {
        let sources = Path::new(&home.home).join(".agents");
        for file in ["core.md", "policy.toml", "model-tiers.json"] {
            fs::remove_file(sources.join(file)).unwrap();
        }
        for folder in ["adapters", "skills"] {
            fs::remove_dir_all(sources.join(folder)).unwrap();
        }
        sync(&home);
        for (file, text, _) in SYNCED {
            assert!(home.stored[file].contains(text), "the release wrote no `{text}` to {file}");
            assert!(!home.now(file).contains(text), "{file} still has `{text}`");
        }
        assert!(!Path::new(&home.home).join(SKILL_LINK).is_symlink());
    }
}
