//! The policy's roles as agent definitions.

use super::{Content, Piece};
use crate::data::format::team::TeamRole;
use crate::policy::Policy;
use serde_json::Value;
use std::collections::BTreeSet;
use std::path::Path;

pub const SIGNATURE: &str = "# Written by `hx-hook sync`. Once you edit it, sync leaves it alone.";

/// The roles that can be started and are not built in. Of two with one name, the higher layer's.
pub fn lacking(
    policy: &Policy,
    built_in: &[&str],
    notes: &mut Vec<String>,
) -> Vec<&'static TeamRole> {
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

pub fn description(role: &TeamRole) -> String {
    match role.description.trim() {
        "" => format!("The {} role.", role.name),
        text => text.to_owned(),
    }
}

pub fn note_unused_model(role: &TeamRole, used: Option<&str>, host: &str, notes: &mut Vec<String>) {
    notes.extend(role.model.filter(|_| used.is_none()).map(|model| {
        format!("{host} has no model called {model}, so its {} inherits one", role.name)
    }));
}

/// Each value is written as JSON, which YAML reads too.
pub fn definition(folder: &Path, role: &TeamRole, fields: &Value, body: &str) -> Piece {
    let fields = fields.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    let lines: String = fields.map(|(key, value)| format!("{key}: {value}\n")).collect();
    Piece {
        path: folder.join(format!("agents/{}.md", role.name)),
        content: Content::File(format!("---\n{SIGNATURE}\n{lines}---\n{body}")),
    }
}
