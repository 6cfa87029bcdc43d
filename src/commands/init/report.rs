//! What `init` tells the user.

use super::IMPORTED;
use crate::commands::screen::say;
use crate::commands::{check, style};
use crate::machine::Facts;
use crate::model::decision::Verdict;
use crate::policy::Problem;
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
        say(&format!("{}: {translated} of {} translated", style::bold(shown(file)), own().count()));
        let cause = |entry: &Permission| entry.meaning.as_ref().err().copied();
        let mut told = Vec::new();
        for why in own().filter_map(cause) {
            if !told.contains(&why) {
                told.push(why);
                for entry in own().filter(|entry| cause(entry) == Some(why)) {
                    let label = style::verdict_as(Verdict::Ask, "left out:");
                    say(&format!("  {label} {}", one_line(&entry.written)));
                }
                say(&format!("    {}", style::dim(why)));
            }
        }
    }
    for (file, cause) in &found.unread {
        let label = style::verdict_as(Verdict::Deny, "cannot be read");
        say(&format!("{}: {label}", style::bold(shown(file))));
        say(&format!("    {}", one_line(cause)));
    }
    if files.is_empty() && found.unread.is_empty() {
        println!("found no deny or ask rule to bring over");
    }
    println!();
}

pub fn broken(problems: &[Problem], facts: &dyn Facts) {
    if !problems.is_empty() {
        println!("\n{}", style::verdict_as(Verdict::Deny, "Your policy is broken:"));
    }
    problems.iter().for_each(|problem| check::show(problem, facts));
}

pub fn next_steps(is_dry_run: bool, lacks_include: bool) {
    println!("{}", style::bold("Next:"));
    let step = |what: &str, why: &str| say(&format!("  {what:17}{why}"));
    if is_dry_run {
        step("hx-hook init", "write these files");
    }
    if lacks_include {
        say(&format!(
            "  {} until ~/.agents/policy.toml includes them. Add the file to its `include`, or put \
             this above its tables:",
            style::verdict_as(Verdict::Ask, "The imported rules do not hold"),
        ));
        println!("\n    include = [\"{IMPORTED}\"]\n");
    }
    if !is_dry_run {
        step("hx-hook check", "prove each rule with its examples");
        step("hx-hook install", "register the hook with your agents");
        step("hx-hook sync", "give every agent what you write in ~/.agents/core.md");
    }
}
