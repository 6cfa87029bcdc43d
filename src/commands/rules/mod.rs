//! `hx-hook rules`: the rules in force here.

mod explain;

use super::{absolute, style};
use crate::commands::screen;
use crate::data::format::condition::HostName;
use crate::data::format::parse::closest;
use crate::data::format::policy::{Override, Rule};
use crate::data::format::tiers::Tier;
use crate::hosts::{self, Host};
use crate::machine::Facts;
use crate::machine::system::System;
use crate::policy::precedence::Ruling;
use crate::policy::{Placed, Policy, as_toml};
use crate::text::order;
use crate::text::{json_line, one_line, path};
use anstream::{eprintln, println};
use serde_json::{Value, json};
use std::process::ExitCode;

/// What a report may name in place of a rule.
const FIXED_IDS: [(&str, &str); 4] = [
    ("guard.budget", "stops a call whose budget cannot be counted on disk"),
    ("guard.fault", "denies a call that could not be judged"),
    ("policy.broken", "asks while a policy file cannot be read"),
    ("undo.unsaved", "asks before a call destroys work of which no copy can be made"),
];
const MOST_NEAR: usize = 8;

#[derive(clap::Args)]
pub struct RulesArgs {
    /// Explain this rule
    id: Option<String>,
    /// The host whose runtime file applies; `paseo` adds the orchestrator's
    #[arg(long, value_enum, default_value_t = hosts::USUAL.name)]
    host: HostName,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: RulesArgs) -> anyhow::Result<ExitCode> {
    let situation = Host::named(arguments.host).situation_in(&absolute(None)?);
    let system = System::new();
    let policy = Policy::load(&situation, &system);
    let mut rules: Vec<_> = policy.rules().collect();
    for problem in &policy.broken {
        let place = one_line(&problem.origin.to_string());
        eprintln!("hx-hook: {place} is broken, so every call asks; see `hx-hook check`");
    }
    order::sort_by_key(&mut rules, |rule| (rule.layer, source(rule.item), rule.item.id));
    if let Some(id) = &arguments.id {
        rules.retain(|rule| *rule.item.id == **id);
        anyhow::ensure!(!rules.is_empty(), unknown_rule(&policy, id));
    }
    let rows: Vec<_> =
        rules.into_iter().map(|rule| Row::new(&policy, rule, system.home())).collect();
    match (arguments.json, arguments.id) {
        (true, None) => println!("{}", json_line(&rows.iter().map(Row::json).collect())),
        (true, Some(_)) => println!("{}", json_line(&rows[0].json())),
        (false, None) => list(&rows),
        (false, Some(_)) => rows[0].explain(),
    }
    Ok(ExitCode::SUCCESS)
}

/// Its file, or nothing for all the built-in ones.
fn source(rule: &Rule) -> &'static str {
    if rule.origin.is_built_in() { "" } else { rule.origin.file.0 }
}

fn unknown_rule(policy: &Policy, id: &str) -> String {
    if let Some((_, meaning)) = FIXED_IDS.iter().find(|(own, _)| *own == id) {
        return format!("`{id}` is not a rule, so no policy can change it; it {meaning}");
    }
    let ids = || policy.rules().map(|rule| rule.item.id.0);
    let part = id.to_lowercase();
    let mut near: Vec<_> = ids().filter(|known| known.contains(&part)).take(MOST_NEAR).collect();
    if near.is_empty() {
        near.extend(closest(id, ids()));
    }
    let unknown = format!("there is no rule `{}` here", one_line(id));
    if near.is_empty() {
        return format!("{unknown}; `hx-hook rules` lists them");
    }
    format!("{unknown}; did you mean {}?", one_line(&near.join(", ")))
}

fn list(rows: &[Row]) {
    let place = |row: &Row| (row.rule.layer, source(row.rule.item));
    for group in rows.chunk_by(|a, b| place(a) == place(b)) {
        let title = match place(&group[0]) {
            (_, "") => "Built in".into(),
            (_, file) => format!("{} ({} layer)", group[0].brief(file), group[0].layer),
        };
        println!("{}", style::bold(title));
        group.iter().for_each(Row::show);
        println!();
    }
    println!("{}", style::dim("`hx-hook rules <id>` explains one rule."));
}

struct Row<'a> {
    policy: &'a Policy,
    rule: Placed<Rule>,
    /// After the overrides that hold for every call.
    ruling: Ruling,
    layer: String,
    waits: bool,
    home: &'a str,
}

impl<'a> Row<'a> {
    fn new(policy: &'a Policy, rule: Placed<Rule>, home: &'a str) -> Self {
        let layer = &policy.layers[rule.layer];
        Self {
            policy,
            rule,
            home,
            ruling: policy.ruling(rule, Tier::High, |entry| entry.item.always_holds()),
            layer: format!("{:?}", layer.kind).to_lowercase(),
            waits: !layer.trusted && rule.item.waits_for_trust(),
        }
    }

    fn json(&self) -> Value {
        let entry = |entry: Placed<Override>| {
            let Override { action, ceiling, sealed, reason, when, origin, .. } = *entry.item;
            json!({
                "layer": self.policy.layers[entry.layer].kind,
                "action": action, "ceiling": ceiling, "sealed": sealed,
                "conditions": when, "budget": entry.item.budget, "reason": reason,
                "refused": self.policy.refusal_of(entry),
                "file": origin.file, "line": origin.line,
            })
        };
        let Rule { id, action, reason, when, origin, .. } = *self.rule.item;
        json!({
            "id": id, "layer": self.layer,
            "action": self.ruling.action, "written_action": action,
            "sealed": self.ruling.sealed, "waits_for_trust": self.waits,
            "conditions": when, "budget": self.rule.item.budget, "reason": reason,
            "instead": self.policy.spell_out_lists(&self.rule.item.instead, self.rule),
            "file": origin.file, "line": origin.line,
            "overrides": self.policy.overrides_of(self.rule).map(entry).collect::<Value>(),
        })
    }

    /// A path from the home, fit for a terminal.
    fn brief(&self, file: &str) -> String {
        one_line(&path::shorten_home(self.home, file))
    }

    fn show(&self) {
        let Rule { id, origin, .. } = *self.rule.item;
        let line = format!("line {}", origin.line);
        let notes = [
            (self.ruling.sealed, "sealed"),
            (origin.file.starts_with('/'), &line),
            (self.waits, "waits for `hx-hook trust`"),
        ];
        let notes: Vec<_> = notes.iter().filter(|note| note.0).map(|note| note.1).collect();
        let rest = format!("{:29} {}", one_line(&id), notes.join(", "));
        println!("  {} {}", style::verdict(self.ruling.action), rest.trim_end());
        self.overrides().iter().for_each(|line| screen::explain(&" ".repeat(10), line));
    }

    /// For each override, what it changes, why, and what refuses it.
    fn overrides(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for entry in self.policy.overrides_of(self.rule) {
            let Override { origin, reason, .. } = *entry.item;
            lines.push(as_toml::change(entry.item));
            lines.push(format!("  {}: {reason}", self.brief(&origin.to_string())));
            lines.extend(self.policy.refusal_of(entry).map(|why| format!("  refused: {why}")));
        }
        lines
    }
}
