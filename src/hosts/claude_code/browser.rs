//! The events that tell whether Claude in Chrome is connected.

use crate::data::format::condition::HostName;
use crate::hosts::Event;
use crate::machine::Facts;
use crate::model::fault::Fault;
use crate::text::json::Object;
use serde_json::Value;

/// The start of the name of each of its tools.
const TOOL_PREFIX: &str = "mcp__claude-in-chrome__";
const NOT_CONNECTED: &str = "Browser extension is not connected";
/// How the prompts start that the client writes itself.
const NOTICES: [&str; 2] = ["<task-notification", "<agent-message"];

/// The tools report a missing extension as an error or as their result. Only the start of the
/// text counts, since a page can hold any words.
pub fn after_call(payload: &Object, facts: &dyn Facts) -> Result<Event, Fault> {
    if !payload.text("tool_name").is_some_and(|tool| tool.starts_with(TOOL_PREFIX)) {
        return Ok(Event::Ignored);
    }
    let outcome = payload.get("error").or(payload.get("tool_response"));
    let outcome: Value = outcome.and_then(|outcome| outcome.decode().ok()).unwrap_or_default();
    let text =
        ["", "/0/text", "/content/0/text"].iter().find_map(|at| outcome.pointer(at)?.as_str());
    Ok(if text.is_some_and(|text| text.starts_with(NOT_CONNECTED)) {
        Event::BrowserLost(super::protocol::call(payload, facts)?)
    } else {
        Event::Ignored
    })
}

pub fn prompt(payload: &Object) -> Event {
    let text = payload.text("prompt").unwrap_or_default();
    let is_users =
        payload.get("agent_id").is_none() && !NOTICES.iter().any(|start| text.starts_with(start));
    match payload.text("session_id").filter(|_| is_users) {
        Some(session) => Event::UserSpoke { host: HostName::ClaudeCode, session },
        None => Event::Ignored,
    }
}
