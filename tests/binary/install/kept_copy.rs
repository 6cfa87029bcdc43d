//! The registered path outlives the place from which `install` ran.

use super::home::{BINARY, COPY, Home, SETTINGS};
use crate::terminal::Terminal;
use crate::world::World;
use anyhow::Result;
use predicates::prelude::*;
use predicates::str::contains;
use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::Path;

/// Another program appends, so that no other test's fork holds the file open when it runs.
fn make_another_build(binary: impl AsRef<Path>) {
    let mut shell = assert_cmd::Command::new("sh");
    shell.args(["-c", r#"echo >> "$0""#]).arg(binary.as_ref()).assert().success();
}

#[test]
fn the_hook_outlives_the_folder_that_it_came_from() -> Result<()> {
    for (folder, binary) in [
        (".npm", "_npx/0a1b/node_modules/hx-hook/native/hx-hook"),
        (".nvm", "versions/node/v22.1.0/lib/node_modules/hx-hook/native/hx-hook"),
        ("Cellar", "hx-hook/0.1.0/bin/hx-hook"),
        ("code", "target/release/hx-hook"),
    ] {
        let home = Home::new()?;
        // A link in a lasting folder does not make its target last.
        let link = home.place(".local/bin/hx-hook")?;
        symlink(home.place_binary(&format!("{folder}/{binary}"))?, &link)?;
        home.command(link).args(["install", "claude-code", "opencode"]).ok()?;
        fs::remove_dir_all(home.path(folder))?;
        home.assert_guards(&home.registered_command()?);
        assert!(home.read(".config/opencode/plugins/hx-hook.js")?.contains(COPY));
        home.run("doctor").success().stdout(contains("build").not());
    }
    Ok(())
}

#[test]
fn another_build_is_told_of_and_replaced_by_a_rename() -> Result<()> {
    let home = Home::with_settings("{}")?;
    home.run("install").success().stdout(contains("copied this binary"));
    home.run("install").success().stdout(contains("copied").not());
    make_another_build(home.path(COPY));
    let old = fs::File::open(home.path(COPY))?;
    home.run("doctor").success().stdout(contains("is another build"));
    home.run("install --dry-run").success().stdout(contains("would copy"));
    home.run("install").success().stdout(contains("copied this binary"));
    assert_ne!(fs::metadata(home.path(COPY))?.ino(), old.metadata()?.ino());
    assert!(fs::read(home.path(COPY))? == fs::read(BINARY)?);
    home.run("doctor").success().stdout(contains("another build").not());
    Ok(())
}

#[test]
fn a_person_hears_of_another_build_from_any_command() {
    let world = World::new();
    world.command(&["install", "claude-code"]).assert().success();
    let is_told = || Terminal::hx_hook(&world, &["check"]).ends().contains("another build");
    assert!(!is_told());
    make_another_build(format!("{}/{COPY}", world.home));
    assert!(is_told());
    world.command(&["check"]).assert().stderr("");
}

#[test]
fn the_copy_goes_with_the_last_host() -> Result<()> {
    let home = Home::new()?;
    let at_work = |words: &str| {
        home.command(BINARY).env("CODEX_HOME", home.path("work")).args(words.split(' ')).assert()
    };
    home.run("install claude-code opencode").success();
    at_work("install codex").success();
    for words in ["uninstall claude-code", "uninstall"] {
        home.run(words).success();
        assert!(home.path(COPY).exists(), "{words}");
    }
    at_work("uninstall --dry-run").success().stdout(contains("would remove"));
    assert!(home.path(COPY).exists());
    at_work("uninstall").success().stdout(contains("Restart"));
    assert!(!home.path(".local").exists());
    Ok(())
}

#[test]
fn settings_from_another_machine_keep_the_copy_too() -> Result<()> {
    let (first, second) = (Home::new()?, Home::new()?);
    first.run("install claude-code").success();
    fs::copy(first.path(SETTINGS), second.place(SETTINGS)?)?;
    second.run("install codex").success();
    second.run("uninstall codex").success();
    second.assert_guards(&second.registered_command()?);
    Ok(())
}

#[test]
fn no_agent_may_change_the_copy() {
    let world = World::new();
    world.command(&["install", "claude-code"]).assert().success();
    for command in [
        format!("cp /bin/true ~/{COPY}"),
        format!("chmod -x ~/{COPY}"),
        "mv ~/.local/share/hx-hook /tmp/x".into(),
        "mv ~/.local/share ~/old".into(),
        "npx hx-hook@0.0.1 install".into(),
    ] {
        assert_eq!(world.bash(&command).verdict, "deny", "{command}");
    }
    assert_eq!(world.bash("mkdir -p ~/.local/share/fonts").verdict, "allow");
}

#[cfg(target_os = "linux")]
#[test]
fn doctor_tells_of_a_dynamic_link() -> Result<()> {
    let home = Home::with_settings("{}")?;
    home.run("install").success();
    home.run("doctor").stdout(contains("linked dynamically").not());
    fs::copy("/usr/bin/true", home.path(COPY))?;
    home.run("doctor").stdout(contains("linked dynamically"));
    Ok(())
}
