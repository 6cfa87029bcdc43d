//! Cursor. It enforces no `ask` before a tool, and may ignore a rewritten dispatch.

use super::{Abilities, Event, Host, HostName, Prompt, Reply, cwd_or_own};
use crate::call::{Action, Call, Change, Dispatch, FileChange, Model, Search};
use crate::decision::Verdict;
use crate::facts::Facts;
use crate::fault::Fault;
use crate::json::Object;
use crate::path;
use serde_json::json;

pub struct Cursor;

pub fn is_its_payload(payload: &Object) -> bool {
    payload.get("cursor_version").is_some()
        || payload.get("hook_event_name").is_some_and(|name| name.raw() == "\"preToolUse\"")
}

impl Host for Cursor {
    fn decode(&self, payload: &Object, _: &dyn Facts) -> Result<Event, Fault> {
        let event = payload.text("hook_event_name").unwrap_or_else(|| "preToolUse".into());
        let (tool, input) = match event.as_str() {
            "preToolUse" => (payload.require("tool_name")?, payload.require_object("tool_input")?),
            "beforeShellExecution" => ("Shell".into(), payload.clone()),
            "beforeReadFile" => ("Read".into(), payload.clone()),
            _ => return Ok(Event::Ignored),
        };
        let roots: Vec<String> = payload
            .get("workspace_roots")
            .and_then(|roots| roots.decode().ok())
            .unwrap_or_default();
        let root = cwd_or_own(roots.into_iter().next());
        let folder = ["cwd", "working_directory"]
            .iter()
            .find_map(|key| input.text(key))
            .or_else(|| payload.text("cwd"));
        let model = payload.text("model_id").or_else(|| payload.text("model"));
        let action = action(&tool, &input, model.clone())?;
        let abilities = Abilities { rewrites: event == "preToolUse", prompt: Prompt::None };
        let mut call = Call::new(
            HostName::Cursor,
            tool,
            &path::join(&root, &folder.unwrap_or_default()),
            action,
        );
        call.session = payload.text("conversation_id").unwrap_or_default();
        call.started_in = Some(path::normalise(&root)).filter(|root| *root != call.cwd);
        call.caller.model = model;
        call.delivery = payload.text("tool_use_id");
        call.input = input;
        Ok(Event::Call(Box::new(call), abilities))
    }

    /// Empty output can block a call here, so there is always JSON. Its `allow` skips no prompt.
    fn encode(&self, payload: &Object, reply: &Reply) -> String {
        if payload.text("hook_event_name").as_deref() == Some("beforeSubmitPrompt") {
            return json!({ "continue": true }).to_string();
        }
        let mut output = json!({ "permission": if reply.verdict > Verdict::Rewrite { "deny" } else { "allow" } });
        if !reply.report.is_empty() {
            output["user_message"] = reply.report.into();
            output["agent_message"] = reply.report.into();
        }
        if let Some((_, Action::Shell(command))) = reply.rewrite {
            let mut input = payload.require_object("tool_input").unwrap_or_default();
            input.set("command", command.as_str());
            output["updated_input"] = json!(input);
        }
        output.to_string()
    }
}

fn action(tool: &str, input: &Object, caller_model: Option<String>) -> Result<Action, Fault> {
    let file = || input.require("file_path").or_else(|missing| input.text("path").ok_or(missing));
    let change = |how| {
        let text = input.get("content").or_else(|| input.get("new_string")).cloned();
        Ok(Action::Change(vec![FileChange { path: file()?, how, text }]))
    };
    Ok(match tool {
        "Shell" => Action::Shell(input.require("command")?),
        "Read" => Action::Read(file()?),
        "Write" if input.get("content").is_some() => return change(Change::Replace),
        "Write" | "Edit" => return change(Change::Edit),
        "Delete" => return change(Change::Delete),
        // With no pattern it only lists files.
        "Grep" if input.text("pattern").is_some() => Action::Search(Search {
            roots: vec![file().unwrap_or_else(|_| ".".into())],
            patterns: vec![input.require("pattern")?],
            globs: Vec::from_iter(input.text("glob")),
            skips_ignored: true,
            ..Search::default()
        }),
        "WebFetch" => Action::Fetch(input.require("url")?),
        "Task" => Action::Start(vec![Dispatch {
            role: input.text("subagent_type"),
            model: input
                .text("model")
                .filter(|model| model != "inherit")
                .or(caller_model)
                .map_or(Model::Hidden, Model::Known),
            prompt: input.text("prompt").unwrap_or_default(),
            ..Dispatch::default()
        }]),
        _ => {
            tool.strip_prefix("MCP:").map_or(Action::Other, |name| Action::Mcp(format!("/{name}")))
        }
    })
}
