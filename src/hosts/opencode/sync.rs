//! What `sync` gives OpenCode: agent definitions, and the depth that the policy allows.

use super::OpenCode;
use crate::data::format::condition::HostName;
use crate::data::format::team::TeamRole;
use crate::setup::json_file::JsonFile;
use crate::setup::sync::roles::{Roster, SIGNATURE, definition, description};
use crate::setup::sync::{Content, Piece, SyncRun};
use anyhow::Result;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

/// Its `plan` is left out: that one cannot be started until a definition says so.
const BUILT_IN_AGENTS: [&str; 3] = ["build", "general", "explore"];
/// Of 1.x and of 2.x. Each passes over the other's.
const DEPTH_KEYS: [&[&str]; 2] = [&["subagent_depth"], &["experimental", "subagent_depth"]];

pub fn pieces(SyncRun { agents, notes, .. }: &mut SyncRun) -> Result<Vec<Piece>> {
    let Some(global) = agents.folder_of(&OpenCode) else { return Ok(Vec::new()) };
    let roster = Roster::new(agents, HostName::Opencode);
    let (roles, depth) = (roster.lacking(&BUILT_IN_AGENTS, notes), roster.policy.max_depth());
    // The account's depth is in the global config already.
    let depth = depth.filter(|_| agents.project.is_none() || !roles.is_empty());
    if roles.is_empty() && depth.is_none() {
        return Ok(Vec::new());
    }
    let folder = agents.in_project(".opencode").unwrap_or(global.clone());
    let mut configs = configs_in(&folder)?;
    let mut above = Vec::new();
    if let Some(root) = &agents.project {
        configs.extend(configs_in(Path::new(root))?);
        above = configs_in(&global)?;
    }
    let setting = |pointer: &str| {
        configs.iter().chain(&above).find_map(|(_, config)| config.pointer(pointer))
    };
    let holding = |keys: &[&str]| {
        let pointer = format!("/{}", keys.join("/"));
        configs.iter().find(|(_, config)| config.pointer(&pointer).is_some()).map(|(path, _)| path)
    };

    let mut pieces = Vec::new();
    for (placed, name) in roles {
        let role = placed.item;
        let is_configured =
            ["agent", "agents"].iter().any(|key| setting(&format!("/{key}/{name}")).is_some());
        let in_global = agents.facts.read(&format!("{}/agents/{name}.md", global.display()));
        let has_file =
            [&folder, &global].iter().any(|it| it.join(format!("agent/{name}.md")).exists())
                || folder != global && in_global.is_ok_and(|text| !text.contains(SIGNATURE));
        if is_configured || has_file {
            continue;
        }
        let (model, effort) =
            model_and_effort(&roster, role, setting("/model").and_then(Value::as_str));
        roster.note_unused_model(role, model.as_deref(), notes);
        let starts_others = role.starts.is_some_and(|starts| !starts.is_empty());
        let is_primary = name == "plan";
        let fields = json!({
            "description": description(role),
            "mode": if is_primary { "all" } else { "subagent" },
            "model": model,
            // Without a model the hook fills the effort in, once it knows which one is inherited.
            "variant": effort.filter(|_| model.is_some()),
            "permission": starts_others.then(|| json!({ "task": "allow" })),
        });
        // A body replaces the client's own system prompt, which only a role's prompt is worth.
        let body = roster.prompt(placed).filter(|_| !is_primary).map(|_| roster.body(placed));
        pieces.push(definition(&folder, name, &fields, &body.unwrap_or_default()));
    }
    let usual = configs.first().map_or(folder.join("opencode.json"), |(path, _)| path.clone());
    for (keys, depth) in DEPTH_KEYS.into_iter().filter_map(|keys| Some((keys, depth?))) {
        let path = holding(keys).unwrap_or(&usual).clone();
        pieces.push(Piece { path, content: Content::Setting(keys, depth.into()) });
    }
    Ok(pieces)
}

/// A tier is reached through the account or gateway of the `usual` model, if that has its maker.
fn model_and_effort(
    roster: &Roster,
    role: &TeamRole,
    usual: Option<&str>,
) -> (Option<String>, Option<&'static str>) {
    let own_effort = role.effort.map(|effort| effort.0);
    let maker = usual.and_then(|model| roster.tiers.classify(model)).map(|class| class.provider);
    let Some(seat) = roster.seat(role, maker) else {
        let named = role.model.filter(|model| model.contains('/') && !role.names_a_seat());
        return (named.map(|model| model.to_string()), own_effort);
    };
    let route = usual.filter(|_| maker == Some(seat.provider.0)).and_then(|it| it.rsplit_once('/'));
    let route = route.map_or(seat.provider.0, |(route, _)| route);
    let model = roster.tiers.best_of(&seat.provider, seat.tier);
    let model = model.map(|model| roster.tiers.reference(route, model));
    (model, own_effort.or(seat.effort.map(|effort| effort.0)))
}

fn configs_in(folder: &Path) -> Result<Vec<(PathBuf, Value)>> {
    let paths = ["opencode.jsonc", "opencode.json"].map(|name| folder.join(name));
    let read = |path: PathBuf| {
        let config = JsonFile::open_with_comments(path.clone())?.root().to_serde_value();
        Ok((path, config.unwrap_or_default()))
    };
    paths.into_iter().filter(|path| path.exists()).map(read).collect()
}
