//! What `sync` gives Claude Code: links to the skills, agent definitions and permissions.

use super::{ClaudeCode, permissions};
use crate::data::format::condition::HostName;
use crate::machine::front_matter::FrontMatter;
use crate::policy::tiers::Tiers;
use crate::setup::sync::roles::{SIGNATURE, definition, description, lacking, note_unused_model};
use crate::setup::sync::{AgentsFolder, Content, Piece, SyncRun};
use serde_json::json;
use std::path::{Path, PathBuf};

const BUILT_IN_AGENTS: [&str; 4] = ["general-purpose", "explore", "plan", "claude"];

pub fn pieces(SyncRun { agents, copies_rules, notes }: &mut SyncRun) -> Vec<Piece> {
    let Some(folder) = agents.folder_of(&ClaudeCode) else { return Vec::new() };
    let mut pieces = skills(agents, &folder);
    pieces.extend(roles(agents, &folder, notes));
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

fn roles(agents: &AgentsFolder, folder: &Path, notes: &mut Vec<String>) -> Vec<Piece> {
    let tiers = Tiers::load(agents.facts);
    let is_claude =
        |model: &&str| tiers.classify(model).is_some_and(|class| class.provider == "anthropic");
    let mut pieces = Vec::new();
    for role in lacking(&agents.policy(HostName::ClaudeCode), &BUILT_IN_AGENTS, notes) {
        let folders = [folder.display().to_string()];
        let found = FrontMatter::of_agent(agents.facts, &folders, &role.name);
        if found.is_some_and(|found| !found.has_line(SIGNATURE)) {
            continue;
        }
        let model = role.model.map(|model| crate::text::path::name(model.0)).filter(is_claude);
        note_unused_model(role, model, "claude-code", notes);
        let fields = json!({
            "name": role.name.0,
            "description": description(role),
            "model": model,
            "effort": role.effort.map(|effort| effort.0),
        });
        pieces.push(definition(folder, role, &fields, &format!("{}\n", description(role))));
    }
    pieces
}
