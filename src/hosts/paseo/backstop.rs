//! The plugin in Paseo's daemon, which can reject a new agent but not change it.

use super::Paseo;
use super::placement::place_under;
use super::providers::{Choice, Providers};
use super::record::{Agent, parent_in};
use crate::data::format::condition::HostName;
use crate::hosts::common::cwd_or_own;
use crate::hosts::{Event, Host, Protocol, Reply, claude_code};
use crate::machine::Facts;
use crate::model::abilities::Abilities;
use crate::model::call::{Action, BACKSTOP_TOOL, Call, Dispatch};
use crate::model::fault::Fault;
use crate::store::approval;
use crate::store::log::eventful_records;
use crate::text::json::Object;
use serde_json::Value;
use serde_json::json;
use std::time::{Duration, SystemTime};

/// Time for the parent's own host to ask, and for Paseo to make a worktree.
const APPROVAL_TO_START: Duration = Duration::from_secs(120);

impl Protocol for Paseo {
    fn recognises(&self, payload: &Object) -> bool {
        payload.get("request").is_some()
    }

    fn decode(&self, payload: &Object, facts: &dyn Facts) -> Result<Event, Fault> {
        let request = payload.require_object("request")?;
        let labels = request.require_object("labels").unwrap_or_default();
        // With no parent, the agent or its schedule may be a person's own.
        let is_new = request.text("reason").as_deref() == Some("create");
        let Some(parent_id) = parent_in(&labels).filter(|_| is_new) else {
            return Ok(Event::Ignored);
        };
        let (provider, model) = (request.require("provider")?, payload.text("model"));
        let cwd = cwd_or_own(request.text("cwd"));
        let parent = Agent::with_id(facts, &parent_id, &cwd);
        if parent
            .as_ref()
            .zip(model.as_ref())
            .is_some_and(|(by, model)| was_approved(by, model, facts))
        {
            return Ok(Event::Ignored);
        }

        let choice = Choice { provider: Some(&provider), model: model.as_deref() };
        let dispatch =
            Dispatch { role: labels.text("role"), ..Providers::load(facts).dispatch(choice) };
        let cwd = parent.as_ref().and_then(|parent| parent.cwd.as_ref()).unwrap_or(&cwd);
        let mut call =
            Call::new(HostName::Paseo, BACKSTOP_TOOL.into(), cwd, Action::Start(vec![dispatch]));
        call.session = parent_id;
        call.caller.orchestrated = true;
        if let Some(parent) = parent {
            place_under(&mut call, parent, true, facts);
        }
        Ok(Event::Call(Box::new(call), Abilities::ONLY_DENIES))
    }

    fn abilities(&self, _: &Call) -> Abilities {
        Abilities::ONLY_DENIES
    }

    fn shell_payload(&self, command: &str, cwd: &str) -> Value {
        claude_code::HOST.protocol.shell_payload(command, cwd)
    }

    /// Any payload but the plugin's comes from one of its agents.
    fn real_sender(&self, payload: &Object) -> Option<&'static Host> {
        (!self.recognises(payload)).then_some(&claude_code::HOST)
    }

    fn encode(&self, _: &Object, reply: &Reply) -> String {
        json!({ "verdict": reply.plugin_verdict(), "report": reply.report }).to_string()
    }
}

/// Whether a person has just let this dispatch past the parent's own hook.
fn was_approved(parent: &Agent, model: &str, facts: &dyn Facts) -> bool {
    let is_this_one = |call: Call| {
        parent.session.as_ref() == Some(&call.session) && call.action.to_string().contains(model)
    };
    facts.exists(&approval::folder(facts))
        && eventful_records(facts.state(), SystemTime::now() - APPROVAL_TO_START)
            .into_iter()
            .any(|record| record.approved.is_some() && record.call.is_some_and(is_this_one))
}
