//! `hx-hook rules`: the rules in force here.

use super::{absolute, style};
use crate::data::format::condition::HostName;
use crate::data::format::policy::{Override, Rule};
use crate::data::format::tiers::Tier;
use crate::hosts::{self, Host};
use crate::machine::system::System;
use crate::model::decision::Verdict;
use crate::policy::precedence::Ruling;
use crate::policy::{Placed, Policy, as_toml};
use crate::text::{json_line, one_line};
use anstream::{eprintln, println};
use serde_json::{Value, json};
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct RulesArgs {
    /// The host whose runtime file applies; `paseo` adds the orchestrator's
    #[arg(long, value_enum, default_value_t = hosts::USUAL.name)]
    host: HostName,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: RulesArgs) -> anyhow::Result<ExitCode> {
    let situation = Host::named(arguments.host).situation_in(&absolute(None)?);
    let policy = Policy::load(&situation, &System::new());
    let mut rules: Vec<_> = policy.rules().collect();
    rules.sort_by_key(|rule| (rule.layer, !rule.item.origin.is_built_in(), rule.item.id));
    let rows = rules.into_iter().map(|rule| Row::new(&policy, rule));
    if arguments.json {
        println!("{}", json_line(&rows.map(|row| row.json()).collect()));
    } else {
        rows.for_each(|row| row.show());
    }
    for problem in &policy.broken {
        let place = one_line(&problem.origin.to_string());
        eprintln!("hx-hook: {place} is broken, so every call asks; see `hx-hook check`");
    }
    Ok(ExitCode::SUCCESS)
}

struct Row<'a> {
    policy: &'a Policy,
    rule: Placed<Rule>,
    /// After the overrides that hold for every call.
    ruling: Ruling,
    layer: String,
    waits: bool,
}

impl<'a> Row<'a> {
    fn new(policy: &'a Policy, rule: Placed<Rule>) -> Self {
        let layer = &policy.layers[rule.layer];
        Self {
            policy,
            rule,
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
            "file": origin.file, "line": origin.line,
            "overrides": self.policy.overrides_of(self.rule).map(entry).collect::<Value>(),
        })
    }

    fn show(&self) {
        println!(
            "{} {:26} {:6} {:12} {}{}",
            style::verdict(self.ruling.action),
            one_line(&self.rule.item.id),
            if self.ruling.sealed { "sealed" } else { "" },
            self.layer,
            style::dim(one_line(&self.rule.item.origin.to_string())),
            if self.waits { " (waits for `hx-hook trust`)" } else { "" },
        );
        for entry in self.policy.overrides_of(self.rule) {
            show_override(entry.item, self.policy.refusal_of(entry));
        }
    }
}

pub fn show_override(entry: &Override, refusal: Option<String>) {
    println!("        {}", one_line(&as_toml::change(entry)));
    println!("        {}", style::dim(one_line(&format!("{}: {}", entry.origin, entry.reason))));
    if let Some(refusal) = refusal {
        println!("        {} {}", style::verdict_as(Verdict::Deny, "refused:"), one_line(&refusal));
    }
}
