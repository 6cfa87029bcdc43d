//! `hx-hook check`: shows each fault in the policy files at its place.

pub mod examples;
mod faults;
mod never;
mod spelling;
mod team;

use super::busy::Busy;
use super::{absolute, screen, status, style};
use crate::machine::Facts;
use crate::machine::system::System;
use crate::model::decision::Verdict;
use crate::policy::Problem;
use crate::secrets::redact;
use crate::text;
use anstream::println;
use anyhow::Context;
use std::process::ExitCode;

const LONGEST_LINE: usize = 600;

pub fn run() -> anyhow::Result<ExitCode> {
    let system = System::new();
    let busy = Busy::with("Judging the rules' examples");
    let report = faults::check(&absolute(None)?, &system)
        .context("cannot set up the sample project, which needs git and a temp folder")?;
    drop(busy);
    report.problems.iter().for_each(|problem| show(problem, &system));
    for note in &report.notes {
        show_note(note);
    }
    let outcome = match report.problems.len() {
        0 => style::verdict_as(Verdict::Allow, "ok:"),
        faults => style::verdict_as(Verdict::Deny, style::count(faults, "fault") + ":"),
    };
    println!("{outcome} checked {} rules and {} examples", report.rules, report.examples);
    Ok(status(report.problems.is_empty()))
}

pub fn show_note(note: &str) {
    let label = style::verdict_as(Verdict::Ask, "note:");
    screen::say_row(&label, &screen::with_short_home(&text::one_line(note)));
}

pub fn show(problem: &Problem, facts: &dyn Facts) {
    let shown = |text: &str| text::one_line(&redact::excerpt(text, LONGEST_LINE));
    let offending = offending_line(problem, facts);
    let line = offending.as_ref().map_or(problem.origin.line, |(line, _)| *line);
    let file = screen::with_short_home(&text::one_line(&problem.origin.file));
    screen::say(&format!("{} {}", style::bold(format!("{file}:{line}:")), shown(&problem.message)));
    if let Some((_, text)) = offending {
        screen::say_row(&style::dim(format!("{line:>5} |")), &shown(&text.replace('\t', " ")));
    }
}

/// A fault of a whole table is placed at its header, so the line that it quotes is looked for.
fn offending_line(problem: &Problem, facts: &dyn Facts) -> Option<(usize, String)> {
    let file = problem.origin.file;
    // A cloned project's file may be a link to a secret.
    let real = facts.real_path(&file).to_lowercase();
    if !file.starts_with('/') || real.rsplit('.').next() != file.to_lowercase().rsplit('.').next() {
        return None;
    }
    let text = facts.read(&file).ok()?;
    let mut lines = (1..).zip(text.lines()).skip(problem.origin.line.saturating_sub(1));
    let first = lines.next()?;
    let is_header = |line: &str| line.trim_start().starts_with("[[");
    let quoted = problem.message.split('`').nth(1).filter(|_| is_header(first.1));
    let table: Vec<_> = lines.take_while(|(_, line)| !is_header(line)).collect();
    let holding = |wanted: String| table.iter().find(|(_, line)| line.contains(&wanted)).copied();
    let inside = quoted
        .filter(|quoted| !first.1.contains(quoted))
        .and_then(|quoted| holding(format!("\"{quoted}\"")).or_else(|| holding(quoted.to_owned())));
    let (number, line) = inside.unwrap_or(first);
    Some((number, line.to_owned()))
}
