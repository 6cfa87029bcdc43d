//! What `sync` gives OpenCode: agent definitions, and the depth that the policy allows.

use super::OpenCode;
use crate::data::format::condition::HostName;
use crate::setup::json_file::JsonFile;
use crate::setup::sync::roles::{definition, description, lacking, note_unused_model};
use crate::setup::sync::{Content, Piece, SyncRun};
use anyhow::Result;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

/// Its `plan` is left out: that one cannot be started until a definition says so.
const BUILT_IN_AGENTS: [&str; 3] = ["build", "general", "explore"];
/// Of 1.x and of 2.x. Each passes over the other's.
const DEPTH_KEYS: [&[&str]; 2] = [&["subagent_depth"], &["experimental", "subagent_depth"]];

pub fn pieces(SyncRun { agents, notes, .. }: &mut SyncRun) -> Result<Vec<Piece>> {
    let Some(folder) = agents.folder_of(&OpenCode) else { return Ok(Vec::new()) };
    let policy = agents.policy(HostName::Opencode);
    let (roles, depth) = (lacking(&policy, &BUILT_IN_AGENTS, notes), policy.max_depth());
    if roles.is_empty() && depth.is_none() {
        return Ok(Vec::new());
    }
    let configs = configs_in(&folder)?;
    let holding = |keys: &[&str]| {
        let pointer = format!("/{}", keys.join("/"));
        configs.iter().find(|(_, config)| config.pointer(&pointer).is_some()).map(|(path, _)| path)
    };

    let mut pieces = Vec::new();
    for role in roles {
        let is_configured =
            ["agent", "agents"].iter().any(|key| holding(&[key, &role.name]).is_some());
        if is_configured || folder.join(format!("agent/{}.md", role.name)).exists() {
            continue;
        }
        let model = role.model.map(|model| model.0).filter(|model| model.contains('/'));
        note_unused_model(role, model, "opencode", notes);
        let starts_others = role.starts.is_some_and(|starts| !starts.is_empty());
        let fields = json!({
            "description": description(role),
            "mode": if role.name.0 == "plan" { "all" } else { "subagent" },
            "model": model,
            // Without a model the hook fills the effort in, once it knows which one is inherited.
            "variant": model.and(role.effort).map(|effort| effort.0),
            "permission": starts_others.then(|| json!({ "task": "allow" })),
        });
        // A body would replace the client's own system prompt.
        pieces.push(definition(&folder, role, &fields, ""));
    }
    let usual = configs.first().map_or(folder.join("opencode.json"), |(path, _)| path.clone());
    for (keys, depth) in DEPTH_KEYS.into_iter().filter_map(|keys| Some((keys, depth?))) {
        let path = holding(keys).unwrap_or(&usual).clone();
        pieces.push(Piece { path, content: Content::Setting(keys, depth.into()) });
    }
    Ok(pieces)
}

fn configs_in(folder: &Path) -> Result<Vec<(PathBuf, Value)>> {
    let paths = ["opencode.jsonc", "opencode.json"].map(|name| folder.join(name));
    let read = |path: PathBuf| {
        let config = JsonFile::open_with_comments(path.clone())?.root().to_serde_value();
        Ok((path, config.unwrap_or_default()))
    };
    paths.into_iter().filter(|path| path.exists()).map(read).collect()
}
