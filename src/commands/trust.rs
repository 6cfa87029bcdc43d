//! `hx-hook trust`: a person lets a project's file loosen and rewrite.

use super::person::Person;
use super::{absolute, check, screen, status, style};
use crate::machine::system::System;
use crate::model::decision::Verdict;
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
            Some(_) if layer.trusted => screen::say(&format!("{file} is already trusted.")),
            Some(pin) => {
                screen::say(&format!("{} would:", style::bold(&file)));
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
    let place = |origin: String| screen::with_short_home(&one_line(&origin));
    for entry in policy.overrides().filter(|entry| entry.layer == at) {
        heading(&format!("override {}", style::bold(one_line(&entry.item.rule))));
        detail(&one_line(&as_toml::change(entry.item)));
        let (origin, reason) = (place(entry.item.origin.to_string()), one_line(&entry.item.reason));
        detail(&style::dim(format!("{origin}: {reason}")));
        if let Some(refusal) = policy.override_fault(entry) {
            detail(&format!("{} {}", style::verdict_as(Verdict::Deny, "refused:"), place(refusal)));
        }
    }
    for rule in policy.rules().filter(|rule| rule.layer == at && rule.item.waits_for_trust()) {
        heading(&format!("rewrite by {}", style::bold(one_line(&rule.item.id))));
        detail(&one_line(&as_toml::rewrite(rule.item)));
        detail(&style::dim(place(rule.item.origin.to_string())));
    }
    let passages = layer.files.iter().flat_map(|file| file.passages());
    for passage in passages {
        let text = policy.worded(passage, at, true);
        if !passage.waits_for_trust() && text == policy.worded(passage, at, false) {
            continue;
        }
        let reader = passage.role.map_or("top-level", |role| role.name.0);
        heading(&format!("tell the {} agent", style::bold(one_line(reader))));
        text.lines().for_each(|line| detail(&one_line(line)));
    }
    for names in layer.files.iter().map(|file| file.dispatch) {
        for (tool, model) in names.models.entries() {
            heading(&one_line(&format!("take {tool} to start agents on {model}")));
        }
        if let Some(label) = names.role_label {
            heading(&one_line(&format!("take an agent's role from `{label}` in its prompt")));
        }
    }
    for (name, patterns) in layer.files.iter().flat_map(|file| file.lists.entries()) {
        let patterns = as_toml::value(&serde_json::json!(patterns));
        heading(&one_line(&format!("define list:{name} = {patterns}")));
    }
}

fn heading(text: &str) {
    screen::say(&["  ", text].concat());
}

fn detail(text: &str) {
    screen::say(&["        ", text].concat());
}
