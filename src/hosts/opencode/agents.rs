//! How OpenCode's child sessions end, and what they use. Only the result of a dispatch tells which
//! child it started.

use super::OpenCode;
use super::event::{child_in_result, end_of_idle, is_dispatch, root_session};
use super::protocol::Version;
use crate::hosts::followed::{Followed, sum};
use crate::machine::Facts;
use crate::model::budget::{AgentFate, AgentNews, Meter, Subagent};
use crate::model::call::Call;
use crate::text::json::Object;

impl Followed for OpenCode {
    fn news(&self, payload: &Object, _: &dyn Facts) -> Option<AgentNews> {
        let (own, fates) = if payload.text("type").as_deref() == Some("session.idle") {
            let own = payload.require_object("properties").ok()?.text("sessionID")?;
            let agent = Some(own.clone()).filter(|_| root_session(payload, own.clone()) != own);
            // Version 1 sends no result for a dispatch that fails.
            let fates = match agent {
                Some(_) => vec![
                    AgentFate::Ended(Subagent { agent, ..Subagent::default() }),
                    AgentFate::Untraced(own.clone()),
                ],
                None => vec![AgentFate::Stopped(None)],
            };
            (own, fates)
        } else if Version::of(payload) == Version::Two {
            let fate = after_dispatch(payload, payload)?;
            (payload.text("sessionID")?, vec![fate])
        } else {
            let header = Version::One.header(payload).ok()?;
            (header.text("sessionID")?, vec![after_dispatch(payload, &header)?])
        };
        // The plugin itself tells a parent why its child was ended.
        Some(AgentNews { session: root_session(payload, own), fates, reaches_parent: false })
    }

    fn read_usage(&self, payload: &Object, meter: &mut Meter, _: &dyn Facts) {
        // A child's end that comes as its parent's result has the parent's tokens.
        let header = Version::of(payload).header(payload).unwrap_or_default();
        if let Ok(tokens) = payload.require_object("tokens")
            && child_in_result(payload, &header).is_none()
        {
            let cached =
                sum(&tokens.require_object("cache").unwrap_or_default(), &["read", "write"]);
            meter.rise_to(sum(&tokens, &["input", "output", "reasoning"]).saturating_add(cached));
        }
    }

    /// Only a child's going idle has its own tokens.
    fn end_of(&self, payload: &Object, _: &str, _: &dyn Facts) -> Option<Box<Call>> {
        end_of_idle(payload)
    }

    fn can_end_agents(&self) -> bool {
        true
    }
}

fn after_dispatch(payload: &Object, header: &Object) -> Option<AgentFate> {
    if !is_dispatch(header) || header.get("status").or(header.get("args")).is_none() {
        return None;
    }
    // A dispatch that was denied has no slot, and its id may be a sibling's too.
    let error = header.require_object("error").ok().and_then(|error| error.text("message"));
    if error.is_some_and(|message| message.starts_with("hx-hook: deny")) {
        return None;
    }
    let call = Some(header.text("callID").or_else(|| header.text("id"))?);
    let (agent, is_running) = child_in_result(payload, header).unzip();
    let child = Subagent { call, agent, role: None };
    Some(if is_running == Some(true) {
        AgentFate::Detached(child)
    } else {
        AgentFate::Ended(child)
    })
}
