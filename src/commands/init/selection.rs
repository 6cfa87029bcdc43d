//! Picks the rules that are new, and proves each with an example.

use super::{IMPORTED, IMPORTED_START};
use crate::commands::check::examples::ExampleJudge;
use crate::data::format::policy::{PolicyFile, Rule, Verdict};
use crate::hosts;
use crate::machine::sample::Sample;
use crate::policy::{Layer, Policy};
use crate::setup::edit::TextFile;
use crate::setup::import::{Permissions, merged};
use crate::text::line_end;
use anyhow::{Context, Result, bail};
use std::path::Path;

const UNPROVEN: &str = "No example shows that a rule would stop the same calls.";

#[derive(Default)]
pub struct NewRules {
    pub count: usize,
    pub tables: String,
    /// On the entries that have become milder than their rules.
    pub notes: Vec<String>,
}

/// An entry whose rule cannot be proved gets that as its reason for being left out.
pub fn new_rules(
    found: &mut Permissions,
    in_force: &Policy,
    imported: &TextFile,
    shown: &dyn Fn(&Path) -> String,
) -> Result<NewRules> {
    let (rules, mut new, mut unproven) = (merged(&found.entries), NewRules::default(), Vec::new());
    if rules.is_empty() {
        return Ok(new);
    }
    let sample =
        Sample::new().context("cannot try the rules, which needs git and a temp folder")?;
    let judge = ExampleJudge::new(&sample);
    let proved = |table: String| {
        let file = PolicyFile::parse(&table, IMPORTED.to_owned().into()).ok()?;
        let layers = vec![Layer { files: vec![file], ..in_force.layers[0].clone() }];
        let alone = Policy { layers, broken: Vec::new(), projects: Vec::new() };
        let rule = alone.rules().next()?;
        let is_sound = alone.invalid_patterns(1).is_empty()
            && judge.failures(&alone, rule, hosts::USUAL.name).is_empty();
        is_sound.then_some((table, *rule.item))
    };
    let account = || in_force.rules().filter(|rule| rule.layer == 0).map(|rule| rule.item);
    for rule in &rules {
        let id = rule.id();
        // Also in a comment, which is how the user drops a rule.
        let is_written = imported.text.as_ref().is_some_and(|text| text.contains(&id));
        if is_written || account().any(|old| old.id.0 == id) {
            continue;
        }
        let examples = rule.stop.examples();
        match examples.iter().find_map(|it| proved(rule.table(&found.entries, it, shown))) {
            Some((_, parsed)) if account().any(|old| says_as_much(old, &parsed)) => {}
            Some((table, _)) => {
                new.count += 1;
                new.tables += &table;
            }
            None => unproven.extend_from_slice(&rule.entries),
        }
    }
    let file = shown(&imported.path);
    let written = match PolicyFile::parse(&with_tables(imported, &new.tables), Default::default()) {
        Ok(written) => written,
        Err(error) => {
            let (line, cause) = (error.line, error.message);
            bail!("nothing was changed, since {file} would be broken: line {line}: {cause}");
        }
    };
    for rule in rules.iter().filter(|rule| rule.action < Verdict::Deny) {
        let id = rule.id_with(Verdict::Deny);
        for old in written.rules.iter().filter(|old| old.id.0 == id && old.action > rule.action) {
            new.notes.push(format!(
                "{} now only asks, but the rule at {file}:{} still denies; change its `action` \
                 if it should ask too",
                found.entries[rule.entries[0]].written, old.origin.line,
            ));
        }
    }
    unproven.into_iter().for_each(|at| found.entries[at].meaning = Err(UNPROVEN));
    Ok(new)
}

fn says_as_much(old: &Rule, new: &Rule) -> bool {
    let is_limited = old.budget.is_some() || old.times.is_some() || old.owns.is_some();
    old.when == new.when && old.action >= new.action && !is_limited
}

pub fn with_tables(imported: &TextFile, tables: &str) -> String {
    let old = imported.text.as_deref().unwrap_or(IMPORTED_START);
    [old, &tables.replace('\n', line_end(old))].concat()
}
