//! Tells the client's events apart by their fields, since they carry no name.

use super::dispatch::split_variant;
use super::protocol::{ABILITIES, Version, fact};
use super::tools;
use crate::data::format::condition::HostName;
use crate::hosts::common::cwd_or_own;
use crate::hosts::{Event, paseo};
use crate::machine::Facts;
use crate::model::abilities::Abilities;
use crate::model::call::{Action, Call, Caller};
use crate::model::fault::Fault;
use crate::text::json::Object;
use crate::text::path;
use serde_json::Value;

/// The primary agent of a session that has chosen none.
const DEFAULT_AGENT: &str = "build";
const DISCONNECTED: &str = "[browser.disconnected]";
const NEW_CHILD: &str = "You are a subagent";

pub fn decode(payload: &Object, facts: &dyn Facts) -> Result<Event, Fault> {
    let version = Version::of(payload);
    let header = version.header(payload)?;
    let has = |key| header.get(key).is_some();
    Ok(if has("history") {
        Event::Ignored
    } else if has("briefing") {
        Event::NeedsBriefing(call(payload, &header, String::new()))
    } else if has("type") {
        idle(payload).unwrap_or(Event::Ignored)
    } else if has("error") && is_disconnect(&header) {
        Event::BrowserLost(tool_call(payload, &header, facts)?)
    } else if has("tool") && (has("status") || has("args")) {
        let finished =
            || Event::Finished(call(payload, &header, header.text("tool").unwrap_or_default()));
        end_of_child(payload, &header).unwrap_or_else(finished)
    } else if has("action") {
        permission(payload)?
    } else if has("prompt") || version == Version::One && !has("tool") {
        message(payload, &header).unwrap_or(Event::Ignored)
    } else if has("kind") {
        Event::Ignored
    } else {
        Event::Call(tool_call(payload, &header, facts)?, ABILITIES)
    })
}

fn tool_call(payload: &Object, header: &Object, facts: &dyn Facts) -> Result<Box<Call>, Fault> {
    let mut call = call(payload, header, header.require("tool")?);
    call.input = Version::of(payload).tool_input(payload)?;
    add_action(&mut call, payload, facts)?;
    Ok(call)
}

/// The call that a result, or a part of the history, comes from.
pub fn past_call(payload: &Object, facts: &dyn Facts) -> Box<Call> {
    let header = Version::of(payload).header(payload).unwrap_or_default();
    let mut call = call(payload, &header, header.text("tool").unwrap_or_default());
    let input = header.get("args").or(header.get("input"));
    call.input = input.and_then(|input| input.object().ok()).unwrap_or_default();
    // The output of a call that the client has refused as malformed is masked all the same.
    let _ = add_action(&mut call, payload, facts);
    paseo::adopt_by_session(&mut call, facts);
    call
}

fn add_action(call: &mut Call, payload: &Object, facts: &dyn Facts) -> Result<(), Fault> {
    call.action = tools::action(call, payload, facts)?;
    if let (Action::Shell(_), Some(folder)) = (&call.action, call.input.text("workdir")) {
        let cwd = path::normalise(&path::join(&call.cwd, &folder));
        let start = std::mem::replace(&mut call.cwd, cwd);
        call.started_in = Some(start).filter(|start| *start != call.cwd);
    }
    Ok(())
}

fn call(payload: &Object, header: &Object, tool: String) -> Box<Call> {
    let cwd = cwd_or_own(payload.text("cwd"));
    let mut call = Box::new(Call::new(HostName::Opencode, tool, &cwd, Action::Other));
    let own = header.text("sessionID").unwrap_or_default();
    let ancestors: Option<Vec<String>> = fact(payload, "ancestors");
    let depth = ancestors.as_ref().and_then(|ancestors| ancestors.len().try_into().ok());
    let ancestors = ancestors.unwrap_or_default();
    let is_child = !ancestors.is_empty();
    call.session = root_session(payload, own.clone());
    call.id = header.text("callID").or_else(|| header.text("id"));
    call.caller = Caller {
        agent: is_child.then_some(own),
        role: payload.text("agent").filter(|role| is_child || role != DEFAULT_AGENT),
        model: payload.text("model").map(|model| split_variant(&model).0.to_owned()),
        depth,
        ancestors,
        ..Caller::default()
    };
    call
}

pub fn root_session(payload: &Object, own: String) -> String {
    fact(payload, "ancestors").and_then(|mut all: Vec<String>| all.pop()).unwrap_or(own)
}

/// A code-mode script's `fetch()` fires no tool hook, only this one.
fn permission(payload: &Object) -> Result<Event, Fault> {
    let tool = payload.require("action")?;
    let resources: Vec<String> = fact(payload, "resources").unwrap_or_default();
    let action = match tool.as_str() {
        "webfetch" => Action::Fetch(resources.join("\n")),
        "shell" => Action::Shell(resources.join("\n")),
        _ => return Ok(Event::Ignored),
    };
    let mut call = call(payload, payload, tool);
    call.action = action;
    Ok(Event::Call(call, Abilities::ONLY_DENIES))
}

/// Only a browser tool's own error counts, since any other may quote a page or a file.
fn is_disconnect(event: &Object) -> bool {
    let message = event.require_object("error").ok().and_then(|error| error.text("message"));
    event.text("tool").is_some_and(|tool| tool.starts_with("browser_"))
        && message.is_some_and(|message| message.starts_with(DISCONNECTED))
}

/// A message is the user's unless it goes to a child, or the client wrote it.
fn message(payload: &Object, header: &Object) -> Option<Event> {
    let session = header.text("sessionID")?;
    let is_written = match Version::of(payload) {
        Version::One => {
            let parts: Vec<Value> = fact(&payload.require_object("output").ok()?, "parts")?;
            parts.iter().any(|part| part["synthetic"] != true)
        }
        Version::Two => {
            let text = payload.require_object("prompt").ok()?.text("text");
            !text.is_some_and(|text| text.starts_with(NEW_CHILD))
        }
    };
    let is_root = root_session(payload, session.clone()) == session;
    (is_written && is_root).then(|| Event::UserSpoke(call(payload, header, String::new())))
}

pub fn is_dispatch(header: &Object) -> bool {
    matches!(header.text("tool").as_deref(), Some("subagent" | "task"))
}

/// The child that a dispatch's result names, and whether it still runs.
pub fn child_in_result(payload: &Object, header: &Object) -> Option<(String, bool)> {
    if !is_dispatch(header) {
        return None;
    }
    let result = payload.get("result").or(payload.get("output"))?.object().ok()?;
    let metadata = result.require_object("metadata").ok()?;
    let is_running =
        metadata.text("status").as_deref() == Some("running") || metadata.is_true("background");
    Some((metadata.text("sessionID").or_else(|| metadata.text("sessionId"))?, is_running))
}

/// The event after a tool call, if that has run a child to its end.
fn end_of_child(payload: &Object, header: &Object) -> Option<Event> {
    let (agent, is_running) = child_in_result(payload, header)?;
    let result = payload.get("result").or(payload.get("output"))?.object().ok()?;
    let session = root_session(payload, header.text("sessionID")?);
    let input = header.get("input").or(header.get("args"))?.object().ok()?;
    let role = input.text("agent").or_else(|| input.text("subagent_type"));
    let output =
        result.text("output").or_else(|| result.require_object("output").ok()?.text("output"));
    (!is_running).then(|| {
        ended(payload, session, Caller { agent: Some(agent), role, ..Caller::default() }, output)
    })
}

/// A child that failed, or ran in the background, only shows its end by going idle.
fn idle(payload: &Object) -> Option<Event> {
    payload.text("type").filter(|name| name == "session.idle")?;
    let agent = payload.require_object("properties").ok()?.text("sessionID")?;
    let session = root_session(payload, agent.clone());
    (session != agent)
        .then(|| ended(payload, session, Caller { agent: Some(agent), ..Caller::default() }, None))
}

/// With the role and the model of the session that has gone idle.
pub fn end_of_idle(payload: &Object) -> Option<Box<Call>> {
    payload.text("type")?;
    Some(call(payload, &payload.require_object("properties").ok()?, String::new()))
}

fn ended(payload: &Object, session: String, caller: Caller, last_words: Option<String>) -> Event {
    let (cwd, action) =
        (cwd_or_own(payload.text("cwd")), Action::End(last_words.unwrap_or_default()));
    Event::AgentEnded(Box::new(Call {
        session,
        caller,
        ..Call::new(HostName::Opencode, String::new(), &cwd, action)
    }))
}
