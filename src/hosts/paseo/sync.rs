//! The tiers and routing pairs as Paseo's agent profiles.

use super::daemon;
use super::providers::{Providers, thinking_for};
use super::setup::{config_file, new_config};
use crate::data::format::list::Text;
use crate::data::format::tiers::{Seat, TiersFile};
use crate::setup::machine::Machine;
use crate::setup::sync::models::{lineup, model_of};
use crate::setup::sync::{Content, Piece, SyncRun};
use serde_json::json;
use std::cmp::Reverse;
use std::collections::BTreeSet;

const PROFILES: &[&str] = &["daemon", "agentProfiles"];
const USUAL_PROVIDERS: [(&str, &str); 2] = [("anthropic", "claude"), ("openai", "codex")];

pub(super) fn profiles(SyncRun { agents, notes, .. }: &mut SyncRun) -> Vec<Piece> {
    let path = config_file(&agents.machine);
    let is_present =
        path.parent().is_some_and(|folder| folder.is_dir()) || agents.machine.has_program("paseo");
    let Some(tiers) = agents.tiers.as_ref().filter(|_| is_present) else { return Vec::new() };
    let (own, lineup) = (&tiers.own, lineup(tiers));

    let mut seats = Vec::new();
    for &(provider, Reverse(tier)) in lineup.keys() {
        if own.providers.get(provider).is_some() || own.orchestrator_ids.get(provider).is_some() {
            let seat = Seat { provider: Text(provider), tier, effort: None };
            let notes = format!("The {tier} tier of {provider}.");
            seats.push((format!("{provider}-{tier}"), seat, notes));
        }
    }
    for (name, pair) in own.routing.entries() {
        let notes = |job: String| format!("{job} {}", pair.notes).trim_end().to_owned();
        let leads = notes(format!("Leads, and hands the work to hx-{name}-work."));
        let works = notes(format!("Does the work for hx-{name}-lead."));
        seats.push((format!("{name}-lead"), pair.lead, leads));
        seats.push((format!("{name}-work"), pair.work, works));
    }

    let providers = Providers::load(agents.facts);
    let mut unplaced = BTreeSet::new();
    let mut pieces = Vec::new();
    for (name, seat, notes) in seats {
        let (Some(provider), Some(model)) = (provider_id(own, &seat), model_of(&lineup, seat))
        else {
            unplaced.insert(seat.provider.0);
            continue;
        };
        // Paseo's catalogues hold no aliases, and only OpenCode's ids name their provider.
        let model = match providers.base(provider) {
            "opencode" => tiers.reference(&seat.provider, model),
            "claude" | "codex" => {
                tiers.full_id(model).trim_start_matches(&format!("{}/", seat.provider)).to_owned()
            }
            _ => tiers.full_id(model).to_string(),
        };
        let mut profile = json!({
            "id": format!("hx-{name}"), "name": name, "provider": provider,
            "model": model, "notes": notes,
        });
        // The daemon refuses a `null`.
        if let Some(effort) = seat.effort.and_then(|effort| thinking_for(&model, effort.0)) {
            profile["thinkingOptionId"] = effort.into();
        }
        pieces.push(Piece { path: path.clone(), content: Content::Entry(PROFILES, profile) });
    }
    if !pieces.is_empty() {
        pieces.insert(0, Piece { path, content: Content::Preamble(new_config().into()) });
    }
    notes.extend(unplaced.iter().map(|name| {
        format!("{name} gets no Paseo profile until `paseo` in model-tiers.json names its provider")
    }));
    pieces
}

fn provider_id(file: &TiersFile, seat: &Seat) -> Option<&'static str> {
    let usual = USUAL_PROVIDERS.iter().find(|(provider, _)| *provider == seat.provider.0);
    file.orchestrator_ids.get(&seat.provider).map(|id| id.0).or(usual.map(|(_, id)| *id))
}

/// Returns a note if the daemon did not take the new profiles.
pub fn reload(machine: &Machine) -> Option<String> {
    daemon::run(machine, &["daemon", "reload"], None).is_none().then(|| {
        "`paseo daemon reload` did not succeed; \
         a daemon that is down reads the profiles when it starts"
            .to_owned()
    })
}
