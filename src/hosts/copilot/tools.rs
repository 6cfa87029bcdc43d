//! What Copilot's tools ask for, apart from a dispatch. Most come under Claude Code's names.

use super::{Copilot, own_folder};
use crate::data::built_in;
use crate::hosts::common;
use crate::machine::Facts;
use crate::model::call::{Action, Call, Change, Search};
use crate::model::fault::Fault;
use crate::model::patch;
use crate::setup::HostSetup;
use crate::setup::inventory::{Inventory, Places};
use crate::text::json::Object;

/// The field that is given the input of `apply_patch`, which comes as bare text.
pub const PATCH: &str = "patch";

pub fn action(call: &Call, facts: &dyn Facts) -> Result<Action, Fault> {
    let input = &call.input;
    // Three tools come as `Edit`, and `str_replace_editor` says in `command` what it does.
    let command = input.text("command").filter(|_| call.tool == "Edit");
    Ok(match (call.tool.as_str(), command.as_deref()) {
        ("Bash", _) => Action::Shell(input.require("command")?),
        ("Read", _) | (_, Some("view")) => Action::Read(input.require("path")?),
        ("Write", _) | (_, Some("create")) => {
            common::change(input, "path", "file_text", Change::Replace)?
        }
        ("Edit", _) if input.get("path").is_none() => {
            Action::Change(patch::changes(&input.require(PATCH)?))
        }
        ("Edit", _) => common::change(input, "path", "new_str", Change::Edit)?,
        ("Grep", _) if input.text("output_mode").as_deref() == Some("content") => {
            Action::Search(search(input)?)
        }
        ("WebFetch", _) => Action::Fetch(input.require("url")?),
        ("skill", _) => Action::Skill { name: input.require("skill")?, starts: Vec::new() },
        _ => mcp_tool(call, facts).map_or(Action::Other, Action::Mcp),
    })
}

fn search(input: &Object) -> Result<Search, Fault> {
    let list = input.get("paths").and_then(|paths| paths.decode().ok());
    let mut roots: Vec<String> = list.unwrap_or_default();
    roots.extend(["paths", "path"].into_iter().filter_map(|key| input.text(key)));
    if roots.is_empty() {
        roots.push(".".into());
    }
    Ok(Search {
        roots,
        patterns: vec![input.require("pattern")?],
        ignore_case: input.is_true("-i"),
        globs: Vec::from_iter(input.text("glob")),
        skips_ignored: true,
        is_line_filter: ["-A", "-B", "-C", "multiline"].iter().all(|key| input.get(key).is_none()),
        ..Search::default()
    })
}

/// The name is `server-tool`, and either part may hold hyphens. It stays whole if that leaves it open.
fn mcp_tool(call: &Call, facts: &dyn Facts) -> Option<String> {
    let name = &call.tool;
    let mut end = name.rfind('-')?;
    if name[..end].contains('-') {
        let places = Places { agents: &[], skills: &[], ..Copilot.places() };
        let servers = Inventory::of(&places, &own_folder(facts), &call.cwd, facts).servers;
        // A hyphen also stands for each sign that a tool's name may not have.
        let is_server = |&end: &usize| {
            servers.has(&name[..end].replace('-', "?"))
                || built_in::list("copilot-servers").iter().any(|own| own.0 == &name[..end])
        };
        let known = name.rmatch_indices('-').map(|(at, _)| at).find(is_server);
        let Some(known) = known else { return Some(name.clone()) };
        end = known;
    }
    Some([&name[..end], "/", &name[end + 1..]].concat())
}
