//! Cursor. It enforces no `ask` before a tool, and may ignore a rewritten dispatch.

use super::Cursor;
use crate::data::format::condition::HostName;
use crate::hosts::common::{self, cwd_or_own};
use crate::hosts::{Event, Outputs, Protocol, Reply};
use crate::machine::Facts;
use crate::model::abilities::{Abilities, Prompt};
use crate::model::call::{Action, Call, Change, Dispatch, Model, Search};
use crate::model::decision::Verdict;
use crate::model::fault::Fault;
use crate::text::json::{Json, Object};
use crate::text::path;
use serde_json::Value;
use serde_json::json;

const TOOL_EVENT: &str = "preToolUse";
pub const PROMPT_EVENT: &str = "beforeSubmitPrompt";
pub const RESULT_EVENT: &str = "postToolUse";
pub const START_EVENT: &str = "sessionStart";
pub const MCP_PREFIX: &str = "MCP:";
/// The only event that names an MCP tool's server.
const MCP_EVENT: &str = "beforeMCPExecution";

impl Protocol for Cursor {
    fn recognises(&self, payload: &Object) -> bool {
        payload.get("cursor_version").is_some()
            || payload.get("hook_event_name").is_some_and(|name| name.raw() == "\"preToolUse\"")
    }

    fn decode(&self, payload: &Object, facts: &dyn Facts) -> Result<Event, Fault> {
        let event = payload.text("hook_event_name").unwrap_or_else(|| TOOL_EVENT.into());
        let (tool, input) = match event.as_str() {
            TOOL_EVENT => (payload.require("tool_name")?, payload.require_object("tool_input")?),
            MCP_EVENT => {
                (format!("{MCP_PREFIX}{}", payload.require("tool_name")?), mcp_input(payload)?)
            }
            "beforeShellExecution" => ("Shell".into(), payload.clone()),
            "beforeReadFile" => ("Read".into(), payload.clone()),
            PROMPT_EVENT | RESULT_EVENT => Default::default(),
            START_EVENT => return Ok(Event::NeedsBriefing(start(payload, facts))),
            _ => return Ok(Event::Ignored),
        };
        if event == TOOL_EVENT && tool.starts_with(MCP_PREFIX) && gets_mcp_event(facts) {
            return Ok(Event::Ignored);
        }
        let mut call = bare_call(tool, payload, facts);
        match event.as_str() {
            PROMPT_EVENT => return Ok(Event::UserSpoke(call)),
            RESULT_EVENT => return Ok(Event::Finished(call)),
            _ => call.input = input,
        }
        call.action = action(&call, payload, facts)?;
        let is_shell = matches!(call.action, Action::Shell(_));
        let own_folder = call.input.text("cwd").or_else(|| call.input.text("working_directory"));
        common::run_in(&mut call, own_folder.filter(|_| is_shell).or_else(|| payload.text("cwd")));
        let abilities =
            if event == TOOL_EVENT { self.abilities(&call) } else { Abilities::ONLY_DENIES };
        Ok(Event::Call(call, abilities))
    }

    fn abilities(&self, call: &Call) -> Abilities {
        let rewrites = matches!(call.action, Action::Shell(_));
        Abilities { rewrites, prompt: Prompt::None }
    }

    fn encode_briefing(&self, _: &Object, parts: &[String]) -> String {
        let text = parts.join("\n\n");
        if text.is_empty() { json!({}) } else { json!({ "additional_context": text }) }.to_string()
    }

    fn shows_reply_to_prompt(&self) -> bool {
        false
    }

    fn outputs(&self) -> Option<&'static dyn Outputs> {
        Some(&Cursor)
    }

    fn shell_payload(&self, command: &str, cwd: &str) -> Value {
        let mut payload = common::shell_payload(TOOL_EVENT, "Shell", command, cwd);
        payload["workspace_roots"] = json!([cwd]);
        payload
    }

    /// Empty output can block a call here, so there is always JSON. Its `allow` skips no prompt.
    fn encode(&self, payload: &Object, reply: &Reply) -> String {
        match payload.text("hook_event_name").as_deref() {
            Some(PROMPT_EVENT) => return json!({ "continue": true }).to_string(),
            Some(RESULT_EVENT) if reply.report.is_empty() => return json!({}).to_string(),
            Some(RESULT_EVENT) => return json!({ "additional_context": reply.report }).to_string(),
            _ => {}
        }
        let permission = if reply.verdict > Verdict::Rewrite { "deny" } else { "allow" };
        let mut output = json!({ "permission": permission });
        if !reply.report.is_empty() {
            output["user_message"] = reply.report.into();
            output["agent_message"] = reply.report.into();
        }
        if let Some(input) = common::with_new_command(payload, reply) {
            output["updated_input"] = json!(input);
        }
        output.to_string()
    }
}

/// Everything but the input and the action.
fn bare_call(tool: String, payload: &Object, facts: &dyn Facts) -> Box<Call> {
    let roots = payload.get("workspace_roots").and_then(|roots| roots.decode().ok());
    let root = cwd_or_own(roots.and_then(|roots: Vec<String>| roots.into_iter().next()));
    let mut call = Box::new(Call::new(HostName::Cursor, tool, &root, Action::Other));
    call.session = payload.text("conversation_id").unwrap_or_default();
    call.caller.model = payload.text("model_id").or_else(|| payload.text("model"));
    crate::hosts::paseo::adopt(&mut call, facts);
    call.caller.anonymous = true;
    call.delivery = payload.text("tool_use_id");
    call.id = call.delivery.clone();
    call
}

/// The event comes twice if Cursor imports Claude Code's hooks too.
fn start(payload: &Object, facts: &dyn Facts) -> Box<Call> {
    let mut call = bare_call(String::new(), payload, facts);
    call.caller.anonymous = false;
    call.delivery = Some(call.session.clone()).filter(|session| !session.is_empty());
    call
}

pub fn past_call(payload: &Object, facts: &dyn Facts) -> Box<Call> {
    let mut call = bare_call(payload.text("tool_name").unwrap_or_default(), payload, facts);
    call.input = mcp_input(payload).unwrap_or_default();
    call.action = action(&call, payload, facts).unwrap_or(Action::Other);
    call
}

/// The arguments come as JSON inside a string.
fn mcp_input(payload: &Object) -> Result<Object, Fault> {
    match payload.text("tool_input") {
        Some(text) => Ok(Json::new(text).object()?),
        None => Ok(payload.require_object("tool_input").unwrap_or_default()),
    }
}

/// Whether the same call will come again, with its server's name.
fn gets_mcp_event(facts: &dyn Facts) -> bool {
    let entries = || {
        let text = facts.read(&path::join(facts.home(), ".cursor/hooks.json")).ok()?;
        Json::new(text).object().ok()?.require_object("hooks").ok()?.get(MCP_EVENT).cloned()
    };
    entries().is_some_and(|entries| entries.raw().contains(" hook cursor\""))
}

fn action(call: &Call, payload: &Object, facts: &dyn Facts) -> Result<Action, Fault> {
    let input = &call.input;
    let file = if input.get("path").is_some() { "path" } else { "file_path" };
    Ok(match call.tool.as_str() {
        "Shell" => Action::Shell(input.require("command")?),
        "Read" => Action::Read(input.require(file)?),
        "Write" if input.get("content").is_some() => {
            common::change(input, file, "content", Change::Replace)?
        }
        "Write" | "Edit" => common::change(input, file, "new_string", Change::Edit)?,
        "Delete" => common::change(input, file, "content", Change::Delete)?,
        // With no pattern it only lists files.
        "Grep" if input.text("pattern").is_some() => Action::Search(Search {
            roots: vec![input.text(file).unwrap_or_else(|| ".".into())],
            patterns: vec![input.require("pattern")?],
            globs: Vec::from_iter(input.text("glob")),
            skips_ignored: true,
            ..Search::default()
        }),
        "WebFetch" => Action::Fetch(input.require("url")?),
        "Task" => Action::Start(vec![dispatch(call, facts)]),
        tool => tool.strip_prefix(MCP_PREFIX).map_or(Action::Other, |name| {
            Action::Mcp(format!("{}/{name}", payload.text("mcp_server_name").unwrap_or_default()))
        }),
    })
}

fn dispatch(call: &Call, facts: &dyn Facts) -> Dispatch {
    let role = call.input.text("subagent_type");
    let named = call.input.text("model").filter(|model| model != "inherit");
    let model = named
        .or_else(|| common::defined_model(call, facts, ".cursor", role.as_deref()?))
        .or_else(|| call.caller.model.clone());
    Dispatch {
        model: model.map_or(Model::Hidden, Model::Known),
        role,
        resumes: call.input.text("resume"),
        prompt: call.input.text("prompt").unwrap_or_default(),
        ..Dispatch::default()
    }
}
