//! What `init` tells the user.

use super::IMPORTED;
use crate::commands::style;
use crate::model::decision::Verdict;
use crate::setup::import::{Permission, Permissions};
use crate::text::one_line;
use anstream::println;
use std::path::Path;

/// For each file, how many entries have a rule, and why the others have none.
pub fn entries(found: &Permissions, shown: &dyn Fn(&Path) -> String) {
    let mut files: Vec<&Path> = Vec::new();
    for entry in &found.entries {
        if !files.contains(&&*entry.file) {
            files.push(&entry.file);
        }
    }
    for &file in &files {
        let own = || found.entries.iter().filter(|entry| entry.file == file);
        let translated = own().filter(|entry| entry.meaning.is_ok()).count();
        println!("{}: {translated} of {} translated", style::bold(shown(file)), own().count());
        let cause = |entry: &Permission| entry.meaning.as_ref().err().copied();
        let mut told = Vec::new();
        for why in own().filter_map(cause) {
            if !told.contains(&why) {
                told.push(why);
                for entry in own().filter(|entry| cause(entry) == Some(why)) {
                    let label = style::verdict_as(Verdict::Ask, "left out:");
                    println!("  {label} {}", one_line(&entry.written));
                }
                println!("    {}", style::dim(why));
            }
        }
    }
    for (file, cause) in &found.unread {
        let label = style::verdict_as(Verdict::Deny, "cannot be read");
        println!("{}: {label}\n    {}", style::bold(shown(file)), one_line(cause));
    }
    if files.is_empty() && found.unread.is_empty() {
        println!("found no deny or ask rule to bring over");
    }
    println!();
}

pub fn next_steps(is_dry_run: bool, lacks_include: bool) {
    println!("{}", style::bold("Next:"));
    let step = |what: &str, why: &str| println!("  {what:17}{why}");
    if is_dry_run {
        step("hx-hook init", "write these files");
    }
    if lacks_include {
        println!(
            "  {} until ~/.agents/policy.toml\n  includes them. Add the file to its `include`, or \
             put this above its tables:\n\n    include = [\"{IMPORTED}\"]\n",
            style::verdict_as(Verdict::Ask, "The imported rules do not hold"),
        );
    }
    if !is_dry_run {
        step("hx-hook check", "prove each rule with its examples");
        step("hx-hook install", "register the hook with your agents");
        step("hx-hook sync", "give every agent what you write in ~/.agents/core.md");
    }
}
