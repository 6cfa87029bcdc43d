//! What hosts' payloads have in common. Most of them took over Claude Code's.

use super::{Event, Host, Reply};
use crate::data::format::condition::HostName;
use crate::machine::Facts;
use crate::machine::front_matter::FrontMatter;
use crate::model::call::{Action, Call, Caller, Change, FileChange, Route};
use crate::model::fault::{FILE_LIMIT, Fault};
use crate::policy::needs::Need;
use crate::text::json::Object;
use crate::text::path;
use serde_json::{Value, json};

/// On which a session, and a sub-agent, can be briefed.
pub const START_EVENTS: [&str; 2] = ["SessionStart", "SubagentStart"];

/// Everything but the action.
pub fn call(host: HostName, payload: &Object, facts: &dyn Facts) -> Result<Box<Call>, Fault> {
    let mut call = by_caller(host, payload, Action::Other, facts);
    call.tool = payload.require("tool_name")?;
    call.input = payload.require_object("tool_input")?;
    call.id = payload.text("tool_use_id");
    Ok(call)
}

/// The end of a sub-agent, from a `SubagentStop` event.
pub fn end(host: HostName, payload: &Object, facts: &dyn Facts) -> Box<Call> {
    let message = payload.text("last_assistant_message").unwrap_or_default();
    by_caller(host, payload, Action::End(message), facts)
}

/// The reply to `SubagentStop` that keeps the agent working, unless a hook has done so already.
pub fn send_back(payload: &Object, report: &str) -> Option<String> {
    let reply = || json!({ "decision": "block", "reason": report }).to_string();
    (!payload.is_true("stop_hook_active")).then(reply)
}

/// The start of a session or of a sub-agent.
pub fn start(host: HostName, payload: &Object, facts: &dyn Facts) -> Event {
    let mut call = by_caller(host, payload, Action::Other, facts);
    // Even a host that hides who makes a call starts a session with its top-level agent.
    call.caller.anonymous = false;
    Event::NeedsBriefing(call)
}

/// The reply that adds texts to what the model reads, and shows the user nothing.
pub fn added_context(payload: &Object, parts: &[String]) -> String {
    if parts.is_empty() {
        return String::new();
    }
    let (event, text) = (payload.text("hook_event_name"), parts.join("\n\n"));
    json!({ "hookSpecificOutput": { "hookEventName": event, "additionalContext": text } })
        .to_string()
}

/// The record of an agent that may be carrying on, and so still holds what it was told.
pub fn earlier_transcript(payload: &Object) -> Option<String> {
    let carries_on = matches!(payload.text("source").as_deref(), None | Some("resume" | "fork"));
    payload.text("transcript_path").filter(|_| carries_on)
}

/// Of a very long transcript only the start is read, where a briefing is.
pub fn drop_what_was_told(parts: &mut Vec<String>, transcript: Option<String>, facts: &dyn Facts) {
    let Some(Ok(bytes)) = transcript.map(|file| facts.head(&file, FILE_LIMIT)) else { return };
    let rows = String::from_utf8_lossy(&bytes);
    parts.retain(|part| {
        let quoted = Value::from(part.as_str()).to_string();
        !rows.contains(&quoted[1..quoted.len() - 1])
    });
}

/// The event after a tool call.
pub fn finished(host: HostName, payload: &Object, facts: &dyn Facts) -> Event {
    call(host, payload, facts).map_or(Event::Ignored, Event::Finished)
}

/// A prompt, which is the user's unless it goes to a sub-agent.
pub fn prompt(host: HostName, payload: &Object, facts: &dyn Facts) -> Event {
    let call = by_caller(host, payload, Action::Other, facts);
    if call.caller.agent.is_none() { Event::UserSpoke(call) } else { Event::Ignored }
}

pub fn by_caller(host: HostName, payload: &Object, action: Action, facts: &dyn Facts) -> Box<Call> {
    let mut call =
        Box::new(Call::new(host, String::new(), &cwd_or_own(payload.text("cwd")), action));
    call.session = payload.text("session_id").unwrap_or_default();
    let marks_children = Host::named(host).shows.contains(&Need::Caller);
    call.caller = Caller {
        agent: payload.text("agent_id"),
        role: payload.text("agent_type"),
        model: payload.text("model"),
        depth: (marks_children && payload.get("agent_id").is_none()).then_some(0),
        anonymous: !marks_children,
        ..Caller::default()
    };
    super::paseo::adopt(&mut call, facts);
    call
}

/// A payload that names no event is taken for a call, so that it is judged.
pub fn is_event(payload: &Object, name: &str) -> bool {
    payload.text("hook_event_name").is_none_or(|event| event == name)
}

/// A payload that asks for a shell command through this tool.
pub fn shell_payload(event: &str, tool: &str, command: &str, cwd: &str) -> Value {
    json!({
        "hook_event_name": event,
        "cwd": cwd,
        "tool_name": tool,
        "tool_input": { "command": command },
    })
}

/// Notes the folder that the session started in, if the call runs in another.
pub fn start_in(call: &mut Call, start: Option<String>) {
    let start = start.map(|folder| path::normalise(&super::lossy_path::restore(folder)));
    call.started_in = start.filter(|folder| *folder != call.cwd);
}

/// Moves the call from the session's folder to the one that its input names.
pub fn run_in(call: &mut Call, folder: Option<String>) {
    let Some(folder) = folder else { return };
    let cwd = path::normalise(&path::join(&call.cwd, &folder));
    if cwd != call.cwd {
        call.started_in.get_or_insert(std::mem::replace(&mut call.cwd, cwd));
    }
}

pub fn change(
    input: &Object,
    path: &'static str,
    text: &str,
    how: Change,
) -> Result<Action, Fault> {
    let text = input.get(text).cloned();
    Ok(Action::Change(vec![FileChange::new(input.require(path)?, how, text)]))
}

/// For a name such as `mcp__server__tool`.
pub fn mcp_or_other(tool: &str) -> Action {
    let name = tool.strip_prefix("mcp__");
    name.map_or(Action::Other, |name| Action::Mcp(name.replacen("__", "/", 1)))
}

/// The whole input, if the reply rewrites its shell command.
pub fn with_new_command(payload: &Object, reply: &Reply) -> Option<Object> {
    let (_, Action::Shell(command)) = reply.rewrite? else { return None };
    let mut input = payload.require_object("tool_input").ok()?;
    input.set("command", command.as_str());
    Some(input)
}

/// A folder such as `.gemini` in each project above the session's folder, nearest first.
pub fn project_folders(call: &Call, facts: &dyn Facts, name: &str) -> Vec<String> {
    let start = call.started_in.as_deref().unwrap_or(&call.cwd);
    path::possible_projects(start, facts.home()).map(|folder| path::join(folder, name)).collect()
}

/// The model that a role's Markdown definition names, in a project's or the home's `folder`.
pub fn defined_model(call: &Call, facts: &dyn Facts, folder: &str, role: &str) -> Option<String> {
    let mut folders = project_folders(call, facts, folder);
    folders.push(path::join(facts.home(), folder));
    FrontMatter::of_agent(facts, &folders, role)?.get("model").filter(|model| model != "inherit")
}

/// `None` unless `tool` is a native browser's, with an equivalent in playwright-cli.
pub fn browsing(
    call: &Call,
    tool: &str,
    input: &Object,
    route: Route,
    facts: &dyn Facts,
) -> Option<Action> {
    let mut browsing = crate::model::browser::translate(tool, input, route)?;
    browsing.disconnected = crate::store::browser::is_disconnected(facts, call);
    Some(Action::Browser(Box::new(browsing)))
}

/// The hook's own folder stands in when the payload names none.
pub fn cwd_or_own(named: Option<String>) -> String {
    match named {
        Some(folder) if folder.starts_with('/') => super::lossy_path::restore(folder),
        other => path::join(&super::lossy_path::own_folder(), &other.unwrap_or_default()),
    }
}
