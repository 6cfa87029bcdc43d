//! What each of the client's tools does.

use super::protocol::{Version, fact};
use super::{dispatch, script};
use crate::hosts::common::browsing;
use crate::machine::Facts;
use crate::model::call::{Action, Call, Change, FileChange, Route, Search};
use crate::model::fault::Fault;
use crate::model::patch;
use crate::text::json::Object;

pub fn action(call: &Call, payload: &Object, facts: &dyn Facts) -> Result<Action, Fault> {
    let input = &call.input;
    let (file_key, other_key) = match Version::of(payload) {
        Version::One => ("filePath", "path"),
        Version::Two => ("path", "filePath"),
    };
    let file = || input.require(file_key).or_else(|missing| input.text(other_key).ok_or(missing));
    let change = |text, how| {
        Ok(Action::Change(vec![FileChange::new(file()?, how, input.get(text).cloned())]))
    };
    Ok(match call.tool.as_str() {
        "shell" | "bash" => Action::Shell(input.require("command")?),
        "read" => Action::Read(file()?),
        "write" => return change("content", Change::Replace),
        // With nothing to look for, 1.x writes the whole file.
        "edit" if input.text("oldString").is_none() => return change("newString", Change::Replace),
        "edit" => return change("newString", Change::Edit),
        "patch" | "apply_patch" => Action::Change(patch::changes(&input.require("patchText")?)),
        "grep" => Action::Search(search(input)?),
        "webfetch" => Action::Fetch(input.require("url")?),
        "subagent" | "task" => Action::Start(vec![dispatch::decode(call, payload)]),
        "skill" => {
            let name = input.require("id").or_else(|missing| input.text("name").ok_or(missing))?;
            Action::Skill { name, starts: Vec::new() }
        }
        // Any other script is judged by its inner calls, whose tool cannot be changed.
        "execute" if Version::of(payload) == Version::Two => {
            browser_script(call, &input.require("code")?, facts).unwrap_or(Action::Other)
        }
        tool if tool.starts_with("browser_") && Version::of(payload) == Version::Two => {
            browsing(call, tool, input, Route::Fixed, facts).unwrap_or(Action::Other)
        }
        tool => mcp_name(tool, payload).map_or(Action::Other, Action::Mcp),
    })
}

fn browser_script(call: &Call, code: &str, facts: &dyn Facts) -> Option<Action> {
    let (tool, input) = script::sole_browser_call(code)?;
    let mut action = browsing(call, &tool, &input, Route::Input, facts)?;
    // The inner call or the shell command is judged for its address, and one prompt is enough.
    if let Action::Browser(browsing) = &mut action {
        browsing.url = None;
    }
    Some(action)
}

fn search(input: &Object) -> Result<Search, Fault> {
    let pattern = input.require("pattern")?;
    let include = input.text("include");
    Ok(Search {
        roots: vec![input.text("path").unwrap_or_else(|| ".".into())],
        patterns: vec![if input.is_true("literal") { regex::escape(&pattern) } else { pattern }],
        ignore_case: fact(input, "caseSensitive") == Some(false),
        // The tool takes a single glob, so only a search that has none can leave files out.
        route: if include.is_none() { Route::Input } else { Route::Fixed },
        globs: Vec::from_iter(include),
        skips_hidden: false,
        skips_ignored: true,
        is_line_filter: true,
    })
}

/// The client joins server and tool with `_`, which either name may hold too.
fn mcp_name(tool: &str, payload: &Object) -> Option<String> {
    let servers: Vec<String> = fact(payload, "servers").unwrap_or_default();
    let split_after = |server: &String| {
        let joined = server.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
        let name = tool.strip_prefix(&joined)?.strip_prefix('_')?;
        Some((server.len(), format!("{server}/{name}")))
    };
    let known = servers.iter().filter_map(split_after).max().map(|(_, name)| name);
    known.or_else(|| tool.contains('_').then(|| tool.replacen('_', "/", 1)))
}
