//! What each of Claude Code's tools asks for.

use super::definitions::Definitions;
use super::workflow;
use crate::hosts::common::{self, browsing};
use crate::machine::Facts;
use crate::model::call::{Action, Call, Change, Route, Search};
use crate::model::fault::Fault;
use crate::text::json::Object;

pub fn action(call: &Call, facts: &dyn Facts) -> Result<Action, Fault> {
    let input = &call.input;
    let definitions = Definitions { call, facts };
    let change = |path, text, how| common::change(input, path, text, how);
    Ok(match call.tool.as_str() {
        "Monitor" if input.get("command").is_none() => {
            Action::Fetch(input.require_object("ws")?.require("url")?)
        }
        "Bash" | "Monitor" => Action::Shell(input.require("command")?),
        "PowerShell" => Action::Powershell(input.require("command")?),
        "Read" => Action::Read(input.require("file_path")?),
        "Write" => return change("file_path", "content", Change::Replace),
        "Edit" => return change("file_path", "new_string", Change::Edit),
        "MultiEdit" => return change("file_path", "edits", Change::Edit),
        "NotebookEdit" => return change("notebook_path", "new_source", Change::Edit),
        "Grep" if input.text("output_mode").as_deref() == Some("content") => {
            Action::Search(search(input)?)
        }
        "WebFetch" => Action::Fetch(input.require("url")?),
        "Agent" | "Task" => {
            let mut dispatch = definitions.agent(input.text("subagent_type"), input.text("model"));
            dispatch.effort = input.text("effort").or(dispatch.effort);
            dispatch.names_no_model = input.text("model").is_none();
            dispatch.prompt = input.text("prompt").unwrap_or_default();
            Action::Start(vec![dispatch])
        }
        "Workflow" => Action::Start(workflow::dispatches(&definitions)),
        "Skill" => {
            let name = input.require("skill")?.trim_start_matches('/').to_owned();
            Action::Skill { starts: Vec::from_iter(definitions.skill(&name)), name }
        }
        tool => {
            let action = common::mcp_or_other(tool);
            let as_browsing = |name| browsing(call, name, input, Route::Fixed, facts);
            action.mcp_tool().and_then(as_browsing).unwrap_or(action)
        }
    })
}

fn search(input: &Object) -> Result<Search, Fault> {
    let written = input.text("glob").unwrap_or_default();
    let globs = written
        .split_whitespace()
        .flat_map(|glob| glob.split(if glob.contains('{') { ' ' } else { ',' }));
    let of_type = input.text("type").filter(|_| written.is_empty()).map(|name| format!("*.{name}"));
    Ok(Search {
        roots: vec![input.text("path").unwrap_or_else(|| ".".into())],
        patterns: vec![input.require("pattern")?],
        ignore_case: input.is_true("-i"),
        globs: globs.filter(|glob| !glob.is_empty()).map(str::to_owned).chain(of_type).collect(),
        skips_hidden: false,
        skips_ignored: true,
        is_line_filter: ["-A", "-B", "-C", "context", "multiline"]
            .iter()
            .all(|key| input.get(key).is_none()),
        route: Route::Input,
    })
}
