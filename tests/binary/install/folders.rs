//! `uninstall` removes the empty files and folders that `install` made, and no others.

use super::home::Home;
use anyhow::Result;
use std::fs;

#[test]
fn an_empty_home_is_empty_again() -> Result<()> {
    let home = Home::new()?;
    home.run("install opencode claude-code").success();
    home.run("install claude-code codex cursor gemini dsh copilot").success();
    home.run("uninstall codex").success();
    assert!(!home.path(".codex").exists());
    home.run("uninstall").success();
    assert_eq!(fs::read_dir(home.path(""))?.count(), 0);
    Ok(())
}

#[test]
fn a_file_that_the_user_had_or_has_added_to_stays() -> Result<()> {
    let home = Home::with_settings("{}")?;
    home.run("install claude-code codex cursor gemini").success();
    let [commented, filled, linked] =
        [".gemini/settings.json", ".cursor/hooks.json", ".codex/hooks.json"];
    fs::write(home.path(commented), format!("// Mine.\n{}", home.read(commented)?))?;
    fs::write(home.path(filled), home.read(filled)?.replacen('{', r#"{"mine":1,"#, 1))?;
    fs::rename(home.path(linked), home.path("dotfile"))?;
    std::os::unix::fs::symlink(home.path("dotfile"), home.path(linked))?;
    home.run("uninstall").success();
    for file in [".claude/settings.json", commented, filled, linked] {
        assert!(!home.read(file)?.contains("hx-hook"), "{file}");
    }
    // It is the user's from then on.
    fs::write(home.path(commented), "{}")?;
    home.run("install gemini").success();
    home.run("uninstall").success();
    assert!(home.path(commented).exists());
    Ok(())
}

#[test]
fn a_folder_that_the_user_had_or_has_filled_stays() -> Result<()> {
    let home = Home::new()?;
    let had = [".config/opencode/plugins", ".local/share"];
    had.iter().try_for_each(|folder| fs::create_dir_all(home.path(folder)))?;
    home.run("install claude-code opencode").success();
    fs::create_dir(home.path(".claude/skills/mine"))?;
    home.run("uninstall").success();
    for folder in had {
        assert_eq!(fs::read_dir(home.path(folder))?.count(), 0);
    }
    assert!(home.path(".claude/skills/mine").exists());
    Ok(())
}

#[test]
fn each_host_takes_its_own_folders_with_it() -> Result<()> {
    let home = Home::with_settings("{}")?;
    let binary = home.place_binary(".cargo/bin/hx-hook")?;
    for words in [["install", "claude-code"], ["install", "opencode"], ["uninstall", "claude-code"]]
    {
        home.command(&binary).args(words).ok()?;
    }
    assert!(!home.path(".claude/skills").exists());
    // Once it is gone, a folder of that name is the user's.
    fs::create_dir(home.path(".claude/skills"))?;
    home.command(&binary).arg("uninstall").ok()?;
    assert!(home.path(".claude/skills").exists());
    assert!(!home.path(".config").exists() && !home.path(".local").exists());
    Ok(())
}
