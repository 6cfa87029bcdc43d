//! `hx-hook install` and `uninstall`, run as the real binary under a throw-away home.

mod folders;
mod home;
mod kept_copy;

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};

use anyhow::Result;
use predicates::str::contains;
use serde_json::{Value, json};

use home::{BINARY, COPY, Home, SETTINGS};

const BACKUP: &str = ".claude/settings.json.hx-hook.bak";
const INSTALL: &str = "install claude-code";
const LIVED_IN: &str = r#"{
  "theme": "caf\u00e9 한글",
  "cleanupPeriodDays": 1e2,
  "permissions": { "allow": ["Bash(ls:*)", "Read"] },

  "hooks": {
    "Notification": [],
    "PreToolUse": [
      {
        "matcher": "Bash",
        "hooks": [{ "type": "command", "command": "echo hx-hook hook claude-code" }]
      }
    ]
  },
  "alwaysThinkingEnabled": true
}
"#;

fn our_entry() -> Value {
    let command = format!("\"$HOME/{COPY}\" hook claude-code");
    json!({"type": "command", "command": command, "timeout": 10, "onFailure": "block"})
}

fn our_group() -> Value {
    json!({"matcher": "*", "hooks": [our_entry()]})
}

/// For an event that must never block anything.
fn informing(matcher: &str) -> Value {
    let entry = json!({"type": "command", "command": our_entry()["command"], "timeout": 10});
    json!([{"matcher": matcher, "hooks": [entry]}])
}

fn fresh_settings() -> Value {
    json!({"hooks": {
        "PreToolUse": [our_group()],
        "PreSkillShellCommand": [our_group()],
        "ConfigChange": [our_group()],
        "UserPromptExpansion": [{"matcher": "hx-approve", "hooks": [our_entry()]}],
        "UserPromptSubmit": informing("*"),
        "SubagentStop": informing("*"),
        "PostToolUse": informing("*"),
        "PostToolUseFailure": informing("*"),
        "Interrupt": informing("*"),
        "Stop": informing("*"),
        "StopFailure": informing("*"),
        "SessionStart": informing("*"),
        "SubagentStart": informing("*"),
    }})
}

#[test]
fn a_missing_or_blank_file_gets_fail_closed_entries() -> Result<()> {
    let blank = ["", " \r\n", "\u{feff}", "{}"].map(Home::with_settings);
    for home in blank.into_iter().chain([Home::new()]) {
        let home = home?;
        let had_file = home.path(SETTINGS).exists();
        home.run(INSTALL).success().stdout(contains("claude-code: installed"));
        assert_eq!(home.settings()?, fresh_settings());
        home.run("uninstall").success().stdout(contains("claude-code: uninstalled"));
        assert_eq!(home.settings().ok(), had_file.then(|| json!({})));
    }
    Ok(())
}

#[test]
fn a_file_keeps_its_style_and_uninstall_restores_every_byte() -> Result<()> {
    let styles: [fn(&str) -> String; 6] = [
        str::to_owned,
        |text| text.replace("  ", "\t"),
        |text| text.replace("  ", "    "),
        |text| text.replace('\n', "\r\n"),
        |text| format!("\u{feff}{text}"),
        |text| text.trim_end().to_owned(),
    ];
    for original in [LIVED_IN, "{\n  \"model\": \"opus\"\n}\n"] {
        let plain = Home::with_settings(original)?;
        plain.run(INSTALL).success();
        for style in styles {
            let home = Home::with_settings(style(original))?;
            home.run(INSTALL).success();
            assert_eq!(home.read(SETTINGS)?, style(&plain.read(SETTINGS)?));
            assert_eq!(home.read(BACKUP)?, style(original));
            home.run("uninstall claude-code").success();
            assert_eq!(home.read(SETTINGS)?, style(original));
        }
    }
    Ok(())
}

#[test]
fn other_hooks_and_settings_stay_in_their_order() -> Result<()> {
    let home = Home::with_settings(LIVED_IN)?;
    let mut expected = home.settings()?;
    let theirs = expected["hooks"]["PreToolUse"][0].clone();
    for (event, groups) in fresh_settings()["hooks"].as_object().into_iter().flatten() {
        expected["hooks"][event] = groups.clone();
    }
    expected["hooks"]["PreToolUse"] = json!([theirs, our_group()]);
    home.run(INSTALL).success();
    assert_eq!(home.settings()?.to_string(), expected.to_string());
    Ok(())
}

#[test]
fn a_second_run_writes_nothing() -> Result<()> {
    let home = Home::with_settings(LIVED_IN)?;
    let state = || -> Result<_> {
        Ok((home.read(SETTINGS)?, home.read(BACKUP)?, fs::metadata(home.path(SETTINGS))?.ino()))
    };
    for (command, answer) in [("install", "already installed"), ("uninstall", "not installed")] {
        home.run(command).success();
        let before = state()?;
        home.run(command).success().stdout(contains(answer));
        assert_eq!(state()?, before);
    }
    Ok(())
}

#[test]
fn a_dry_run_shows_the_diff_and_writes_nothing() -> Result<()> {
    let empty = Home::new()?;
    empty.run("install claude-code --dry-run").success().stdout(contains("--- /dev/null\n"));
    empty.run("uninstall").success();
    assert_eq!(fs::read_dir(empty.path(""))?.count(), 0);

    let home = Home::with_settings(LIVED_IN)?;
    home.run("install --dry-run").success().stdout(contains("\n+    \"PreSkillShellCommand\""));
    assert_eq!(home.read(SETTINGS)?, LIVED_IN);
    assert!(!home.path(BACKUP).exists());

    home.run("install").success();
    let installed = home.read(SETTINGS)?;
    home.run("uninstall --dry-run").success().stdout(contains("\n-    \"PreSkillShellCommand\""));
    assert_eq!(home.read(SETTINGS)?, installed);
    Ok(())
}

#[test]
fn a_file_that_cannot_be_understood_is_refused_with_the_cause() -> Result<()> {
    let cases: [(&[u8], &str); 8] = [
        (b"{\n\"a\": 1,\n}", "trailing comma at line 3"),
        (b"{\n// note\n}", "line 2"),
        (b"[]", "expected a map"),
        (b"\xff\xfe{\0}\0", "UTF-8"),
        (br#"{"hooks": []}"#, "`hooks` is not an object"),
        (
            br#"{"hooks": {"PreSkillShellCommand": {}}}"#,
            "`hooks.PreSkillShellCommand` is not a list",
        ),
        (br#"{"hooks": {}, "hooks": {}}"#, "\"hooks\" appears twice"),
        (br#"{"hooks": {"PreToolUse": [], "PreToolUse": []}}"#, "\"PreToolUse\" appears twice"),
    ];
    for (bytes, cause) in cases {
        let home = Home::with_settings(bytes)?;
        home.run(INSTALL).failure().stderr(contains(cause)).stderr(contains(SETTINGS));
        assert_eq!(fs::read(home.path(SETTINGS))?, bytes);
        assert_eq!(fs::read_dir(home.path(".claude"))?.count(), 1);
    }
    Ok(())
}

#[test]
fn symlinks_stay_and_their_target_is_edited() -> Result<()> {
    for target_exists in [true, false] {
        let home = Home::new()?;
        let target = home.place("dotfiles/claude.json")?;
        if target_exists {
            fs::write(&target, "{}")?;
        }
        symlink("dotfiles/claude.json", home.path("hop"))?;
        symlink("../hop", home.place(SETTINGS)?)?;
        home.run(INSTALL).success();
        assert!(home.path(SETTINGS).is_symlink() && home.path("hop").is_symlink());
        assert_eq!(home.settings()?, fresh_settings());
        assert_eq!(fs::read_dir(home.path("dotfiles"))?.count(), 1);
    }
    Ok(())
}

#[test]
fn the_file_and_its_backup_keep_the_mode() -> Result<()> {
    for mode in [0o600, 0o664] {
        let home = Home::with_settings(LIVED_IN)?;
        fs::set_permissions(home.path(SETTINGS), PermissionsExt::from_mode(mode))?;
        home.run(INSTALL).success();
        for file in [SETTINGS, BACKUP] {
            assert_eq!(fs::metadata(home.path(file))?.mode() & 0o777, mode);
        }
    }
    Ok(())
}

#[test]
fn a_read_only_file_is_refused() -> Result<()> {
    let home = Home::with_settings(LIVED_IN)?;
    fs::set_permissions(home.path(SETTINGS), PermissionsExt::from_mode(0o444))?;
    home.run(INSTALL).failure().stderr(contains("read-only"));
    assert_eq!(home.read(SETTINGS)?, LIVED_IN);
    Ok(())
}

#[test]
fn stale_narrowed_and_repeated_entries_become_one() -> Result<()> {
    let theirs = json!({"type": "command", "command": "other-guard hook claude-code"});
    let moved =
        json!({"type": "command", "command": "/old/hx-hook hook claude-code", "timeout": 30});
    let with_args =
        json!({"type": "command", "command": "hx-hook", "args": ["hook", "claude-code"]});
    let before = json!({"hooks": {
        "PreToolUse": [{"matcher": "Bash", "hooks": [with_args, theirs]}],
        "PreSkillShellCommand": [{"hooks": [moved, theirs]}, our_group()],
    }});
    let home = Home::with_settings(before.to_string())?;
    let mut tuned = our_entry();
    tuned["timeout"] = json!(30);

    home.run(INSTALL).success();
    let mut expected = fresh_settings()["hooks"].take();
    expected["PreToolUse"] = json!([{"matcher": "Bash", "hooks": [theirs]}, our_group()]);
    expected["PreSkillShellCommand"] = json!([{"hooks": [tuned, theirs]}]);
    assert_eq!(home.settings()?["hooks"], expected);

    home.run("uninstall").success();
    let expected = json!({
        "PreToolUse": [{"matcher": "Bash", "hooks": [theirs]}],
        "PreSkillShellCommand": [{"hooks": [theirs]}],
    });
    assert_eq!(home.settings()?["hooks"], expected);
    Ok(())
}

#[test]
fn shared_settings_work_under_another_home() -> Result<()> {
    let (first, second) = (Home::new()?, Home::new()?);
    first.command(first.place_binary(".cargo/bin/hx-hook")?).args(INSTALL.split(' ')).ok()?;
    let command = first.registered_command()?;
    assert_eq!(command, r#""$HOME/.cargo/bin/hx-hook" hook claude-code"#);

    fs::rename(first.path(SETTINGS), second.place(SETTINGS)?)?;
    drop(first);
    let binary = second.place_binary(".cargo/bin/hx-hook")?;
    second.assert_guards(&command);
    let shared = second.read(SETTINGS)?;
    second.command(binary).arg("install").ok()?;
    assert_eq!(second.read(SETTINGS)?, shared);
    Ok(())
}

#[test]
fn an_awkward_path_stays_one_word_of_text() -> Result<()> {
    let (home, elsewhere) = (Home::new()?, Home::new()?);
    for owner in [&home, &elsewhere] {
        let binary = owner.place_binary("my 도구 \"$x\" `y` it's \\/bin/guard")?;
        let cargo_home = binary.ancestors().nth(2).unwrap();
        home.command(&binary).env("CARGO_HOME", cargo_home).args(INSTALL.split(' ')).ok()?;
        assert!(!home.path(COPY).exists());
        home.assert_guards(&home.registered_command()?);
        home.command(&binary).arg("uninstall").ok()?;
        assert_eq!(home.settings()?, json!({}));
    }
    Ok(())
}

#[test]
fn claude_config_dir_replaces_the_default_folder() -> Result<()> {
    let home = Home::new()?;
    home.command(BINARY)
        .env("CLAUDE_CONFIG_DIR", home.path("work"))
        .args(INSTALL.split(' '))
        .ok()?;
    assert_eq!(serde_json::from_str::<Value>(&home.read("work/settings.json")?)?, fresh_settings());
    assert!(!home.path(".claude").exists());
    Ok(())
}

#[test]
fn with_no_host_named_it_installs_only_into_those_found() -> Result<()> {
    let home = Home::new()?;
    home.run("install").failure().stderr(contains("hx-hook install claude-code"));
    assert!(!home.path(".claude").exists());
    fs::write(home.place("bin/claude")?, "")?;
    home.run("install").success();
    assert_eq!(home.settings()?, fresh_settings());
    Ok(())
}

#[test]
fn it_warns_when_hooks_are_switched_off() -> Result<()> {
    let home = Home::with_settings(r#"{"disableAllHooks": true}"#)?;
    home.run(INSTALL).success().stderr(contains("disableAllHooks"));
    Ok(())
}
