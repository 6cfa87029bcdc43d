//! The git repository that the calls are made in.

use std::io::Write;
use std::path::Path;
use std::process::Command;
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Context, Result};

use crate::calls::{self, Half};
use crate::contenders::output_of;
use crate::text::lines_of;

/// A made-up value of the project's env file.
pub const SECRET: &str = "q7Lw2Rv9Xc4Tn8Bd3Hs6Zk1M";

#[derive(Clone, Copy, Debug)]
pub enum Size {
    Small = 200,
    Large = 20_000,
}

/// A topic branch that is one commit ahead of its remote, with an env file and uncommitted work.
pub fn create(root: &Path, size: Size) -> Result<()> {
    for number in named_files(root)?..size as usize {
        // Most of a large repository lies beside the work, and some of it in the same folders.
        let (area, extension) = match number % 10 {
            0 => ("web/src/features", "tsx"),
            1 => ("api/shop/apps", "py"),
            _ => ("packages", "ts"),
        };
        let file = format!("{area}/part{}/unit{}/{number}.{extension}", number / 1000, number / 50);
        append(&root.join(&file), &filler(&file, 1_000))?;
    }
    // git reads a file again for as long as it is as new as the index.
    thread::sleep(Duration::from_secs(1));
    git(root, &["init --initial-branch=main", "add .", "commit --message=Start"])?;
    append(&root.join("CHANGELOG.md"), "- The cart shows its tax.\n")?;
    git(
        root,
        &[
            "remote add origin https://git.example.invalid/shop.git",
            "update-ref refs/remotes/origin/main HEAD",
            "symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/main",
            "switch --quiet --create fix/cart-totals",
            "commit --all --message=Note",
        ],
    )?;
    for file in ["README.md", "web/src/cart/totals.ts", "api/shop/orders.py", "docs/draft.md"] {
        append(&root.join(file), &filler(file, 200))?;
    }
    append(&root.join(".env"), &format!("PORT=3000\nSHOP_API_KEY={SECRET}\n"))
}

pub fn append(file: &Path, text: &str) -> Result<()> {
    fs::create_dir_all(file.parent().context("a file has a folder")?)?;
    Ok(fs::File::options().create(true).append(true).open(file)?.write_all(text.as_bytes())?)
}

/// Writes `data/project.txt` and each file that the mix reads or edits, and counts them.
fn named_files(root: &Path) -> Result<usize> {
    let mut count = 0;
    let given = calls::parse(include_str!("data/project.txt"))?;
    let used = calls::mix(Half::Both)?.into_iter().filter(|call| call.tool != "Write");
    for call in given.into_iter().chain(used) {
        let Some(name) = call.file().filter(|name| !name.starts_with('/')) else { continue };
        let file = root.join(name);
        if !file.exists() {
            let content = call.input["content"].as_str();
            append(&file, &content.map_or_else(|| filler(name, 6_000), str::to_owned))?;
            count += 1;
        }
        if let Some(old) = call.input["old_string"].as_str()
            && !fs::read_to_string(&file)?.contains(old)
        {
            append(&file, &format!("{old}\n"))?;
        }
    }
    Ok(count)
}

fn filler(file: &str, bytes: usize) -> String {
    lines_of(bytes, |number| format!("step{number} = describe(\"{file}\", total + {number})"))
}

fn git(root: &Path, commands: &[&str]) -> Result<()> {
    for arguments in commands {
        let mut git = Command::new("git");
        git.current_dir(root).env_clear().env("PATH", "/usr/bin:/bin");
        git.args(["-c", "user.name=Bench", "-c", "user.email=bench@example.invalid"]);
        git.args(["-c", "gc.auto=0", "-c", "maintenance.auto=false"]);
        output_of(git.args(arguments.split(' ')))?;
    }
    Ok(())
}
