//! The policy's roles as agent definitions, and its depth as OpenCode's.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::{Content, Piece, Sources};
use crate::format::team::TeamRole;
use crate::host::HostName;
use crate::host::front_matter::FrontMatter;
use crate::policy::Policy;
use crate::policy::tiers::Tiers;
use crate::setup::json_file::JsonFile;

const SIGNATURE: &str = "# Written by `hx-hook sync`. Once you edit it, sync leaves it alone.";
const IN_CLAUDE_CODE: [&str; 4] = ["general-purpose", "explore", "plan", "claude"];
/// Its `plan` is left out: that one cannot be started until a definition says so.
const IN_OPENCODE: [&str; 3] = ["build", "general", "explore"];
/// Of 1.x and of 2.x. Each passes over the other's.
const DEPTH_KEYS: [&[&str]; 2] = [&["subagent_depth"], &["experimental", "subagent_depth"]];

pub(super) fn for_claude_code(sources: &Sources, notes: &mut Vec<String>) -> Vec<Piece> {
    let Some(folder) = sources.folder_of(HostName::ClaudeCode) else { return Vec::new() };
    let tiers = Tiers::load(sources.facts);
    let is_claude =
        |model: &&str| tiers.classify(model).is_some_and(|class| class.provider == "anthropic");
    let mut pieces = Vec::new();
    for role in lacking(&sources.policy(HostName::ClaudeCode), &IN_CLAUDE_CODE, notes) {
        let folders = [folder.display().to_string()];
        let found = FrontMatter::of_agent(sources.facts, &folders, &role.name);
        if found.is_some_and(|found| !found.has_line(SIGNATURE)) {
            continue;
        }
        let model = role.model.map(|model| crate::path::name(model.0)).filter(is_claude);
        note_unused_model(role, model, "claude-code", notes);
        let fields = json!({
            "name": role.name.0,
            "description": description(role),
            "model": model,
            "effort": role.effort.map(|effort| effort.0),
        });
        pieces.push(definition(&folder, role, &fields, &format!("{}\n", description(role))));
    }
    pieces
}

pub(super) fn for_opencode(sources: &Sources, notes: &mut Vec<String>) -> Result<Vec<Piece>> {
    let Some(folder) = sources.folder_of(HostName::Opencode) else { return Ok(Vec::new()) };
    let policy = sources.policy(HostName::Opencode);
    let (roles, depth) = (lacking(&policy, &IN_OPENCODE, notes), policy.max_depth());
    if roles.is_empty() && depth.is_none() {
        return Ok(Vec::new());
    }
    let configs = opencode_configs(&folder)?;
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

fn opencode_configs(folder: &Path) -> Result<Vec<(PathBuf, Value)>> {
    let paths = ["opencode.jsonc", "opencode.json"].map(|name| folder.join(name));
    let read = |path: PathBuf| {
        let config = JsonFile::open_with_comments(path.clone())?.root().to_serde_value();
        Ok((path, config.unwrap_or_default()))
    };
    paths.into_iter().filter(|path| path.exists()).map(read).collect()
}

/// The roles that can be started and are not built in. Of two with one name, the higher layer's.
fn lacking(policy: &Policy, built_in: &[&str], notes: &mut Vec<String>) -> Vec<&'static TeamRole> {
    let mut seen: BTreeSet<_> = built_in.iter().map(|&name| name.to_owned()).collect();
    let is_root = |role: &TeamRole| role.names().1.iter().any(|name| name.0 == "main");
    let is_file_name = |role: &&TeamRole| {
        let fits = !role.name.is_empty()
            && role.name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
        let note = format!("the role `{}` gets no definition: its name is no file name", role.name);
        notes.extend(Some(note).filter(|note| !fits && !notes.contains(note)));
        fits
    };
    let roles =
        policy.roles().filter(|role| !is_root(role) && seen.insert(role.name.to_lowercase()));
    roles.filter(is_file_name).collect()
}

fn description(role: &TeamRole) -> String {
    match role.description.trim() {
        "" => format!("The {} role.", role.name),
        text => text.to_owned(),
    }
}

fn note_unused_model(role: &TeamRole, used: Option<&str>, host: &str, notes: &mut Vec<String>) {
    notes.extend(role.model.filter(|_| used.is_none()).map(|model| {
        format!("{host} has no model called {model}, so its {} inherits one", role.name)
    }));
}

/// Each value is written as JSON, which YAML reads too.
fn definition(folder: &Path, role: &TeamRole, fields: &Value, body: &str) -> Piece {
    let fields = fields.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    let lines: String = fields.map(|(key, value)| format!("{key}: {value}\n")).collect();
    Piece {
        path: folder.join(format!("agents/{}.md", role.name)),
        content: Content::File(format!("---\n{SIGNATURE}\n{lines}---\n{body}")),
    }
}
