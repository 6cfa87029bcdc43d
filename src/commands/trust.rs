//! `hx-hook trust`: a person lets a project's file loosen and rewrite.

use super::person::Person;
use super::{absolute, check, rules, screen, status, style};
use crate::machine::system::System;
use crate::policy::{Layer, LayerKind, Policy, Situation, as_toml};
use crate::text::one_line;
use crate::{hosts, store};
use anstream::println;
use anyhow::{Context, bail};
use std::process::ExitCode;

pub fn run() -> anyhow::Result<ExitCode> {
    let person = Person::at_terminal("trust")?;
    let situation = hosts::ORCHESTRATOR.situation_in(&absolute(None)?);
    review(&person, &situation, &System::new()).map(status)
}

/// Whether the projects are trusted in the end. The files are read once, so what is pinned is
/// what was shown.
pub fn review(person: &Person, situation: &Situation, system: &System) -> anyhow::Result<bool> {
    let policy = Policy::load(situation, system);
    if !policy.broken.is_empty() {
        policy.broken.iter().for_each(|problem| check::show(problem, system));
        bail!("nothing is trusted while a policy file is broken");
    }
    let layers = policy.layers.iter().enumerate();
    let projects: Vec<_> = layers.filter(|(_, layer)| layer.kind == LayerKind::Project).collect();
    if projects.is_empty() {
        println!("This project has no .agents/policy.toml, so there is nothing to trust.");
    }
    for (at, layer) in projects {
        let file = screen::with_short_home(&one_line(&layer.file));
        match &layer.pin {
            None => screen::say(&format!("{file} only tightens, which needs no trust.")),
            Some(_) if layer.trusted => println!("{file} is already trusted."),
            Some(pin) => {
                show(&policy, at, layer);
                if !person.confirms("Trust this version?")? {
                    println!("Nothing is trusted.");
                    return Ok(false);
                }
                store::record(&store::trust_record(system, pin), &layer.file)
                    .context("cannot store the trust")?;
                println!("Trusted, until the file or one that it includes changes.");
            }
        }
    }
    Ok(true)
}

fn show(policy: &Policy, at: usize, layer: &Layer) {
    println!("{} would:", style::bold(one_line(&layer.file)));
    for entry in policy.overrides().filter(|entry| entry.layer == at) {
        println!("  override {}", style::bold(one_line(&entry.item.rule)));
        rules::show_override(entry.item, policy.override_fault(entry));
    }
    for rule in policy.rules().filter(|rule| rule.layer == at && rule.item.waits_for_trust()) {
        println!("  rewrite by {}", style::bold(one_line(&rule.item.id)));
        screen::say(&format!("        {}", one_line(&as_toml::rewrite(rule.item))));
        println!("        {}", style::dim(one_line(&rule.item.origin.to_string())));
    }
    let passages = layer.files.iter().flat_map(|file| file.passages());
    for passage in passages {
        let text = policy.worded(passage, at, true);
        if !passage.waits_for_trust() && text == policy.worded(passage, at, false) {
            continue;
        }
        let reader = passage.role.map_or("top-level", |role| role.name.0);
        println!("  tell the {} agent", style::bold(one_line(reader)));
        text.lines().for_each(|line| screen::say(&format!("        {}", one_line(line))));
    }
    for names in layer.files.iter().map(|file| file.dispatch) {
        for (tool, model) in names.models.entries() {
            println!("  {}", one_line(&format!("take {tool} to start agents on {model}")));
        }
        if let Some(label) = names.role_label {
            println!(
                "  {}",
                one_line(&format!("take an agent's role from `{label}` in its prompt"))
            );
        }
    }
    for (name, patterns) in layer.files.iter().flat_map(|file| file.lists.entries()) {
        let patterns = as_toml::value(&serde_json::json!(patterns));
        screen::say(&one_line(&format!("  define list:{name} = {patterns}")));
    }
}
