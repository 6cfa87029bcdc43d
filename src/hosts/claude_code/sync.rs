//! What `sync` gives Claude Code: links to the skills, agent definitions and permissions.

use super::{ClaudeCode, permissions};
use crate::data::format::condition::HostName;
use crate::machine::front_matter::FrontMatter;
use crate::setup::sync::roles::{Roster, SIGNATURE, definition, description};
use crate::setup::sync::{AgentsFolder, Content, Piece, SyncRun};
use serde_json::json;
use std::path::{Path, PathBuf};

const BUILT_IN_AGENTS: [&str; 4] = ["general-purpose", "explore", "plan", "claude"];
const PROVIDER: &str = "anthropic";

pub fn pieces(SyncRun { agents, copies_rules, notes }: &mut SyncRun) -> Vec<Piece> {
    let Some(folder) = agents.folder_of(&ClaudeCode) else { return Vec::new() };
    if let Some(project) = agents.in_project(".claude") {
        return roles(agents, &[&project, &folder], notes);
    }
    let mut pieces = skills(agents, &folder);
    pieces.extend(roles(agents, &[&folder], notes));
    if *copies_rules {
        pieces.extend(permissions::pieces(agents, &folder, notes));
    }
    pieces
}

/// Every other host reads `~/.agents/skills` itself.
fn skills(agents: &AgentsFolder, folder: &Path) -> Vec<Piece> {
    let link = |skill: &PathBuf| {
        let path = folder.join("skills").join(skill.file_name()?);
        Some(Piece { path, content: Content::Link(skill.clone()) })
    };
    agents.skills.iter().filter_map(link).collect()
}

/// They go into the first folder, unless one of the folders has the user's own.
fn roles(agents: &AgentsFolder, folders: &[&Path], notes: &mut Vec<String>) -> Vec<Piece> {
    let roster = Roster::new(agents, HostName::ClaudeCode);
    let tiers = &roster.tiers;
    let is_claude =
        |model: &&str| tiers.classify(model).is_some_and(|class| class.provider == PROVIDER);
    let mut pieces = Vec::new();
    for (placed, name) in roster.lacking(&BUILT_IN_AGENTS, notes) {
        let role = placed.item;
        let has_own = |folder: &&Path| {
            FrontMatter::of_agent(agents.facts, &[folder.display().to_string()], name)
                .is_some_and(|found| !found.has_line(SIGNATURE))
        };
        if folders.iter().any(has_own) {
            continue;
        }
        let seat = roster.seat(role, Some(PROVIDER));
        let of_seat = seat.and_then(|seat| tiers.best_of(PROVIDER, seat.tier));
        let model = if role.names_a_seat() { of_seat } else { role.model };
        let model = model.map(|model| crate::text::path::name(model.0)).filter(is_claude);
        roster.note_unused_model(role, model, notes);
        let fields = json!({
            "name": name,
            "description": description(role),
            "model": model,
            "effort": role.effort.or(seat.and_then(|seat| seat.effort)).map(|effort| effort.0),
        });
        pieces.push(definition(folders[0], name, &fields, &roster.body(placed)));
    }
    pieces
}
