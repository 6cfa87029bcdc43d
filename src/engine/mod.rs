//! The pipeline from a call to its decision. `hook`, `test`, `check` and `replay` all judge through
//! [`Request`]; only `hook` goes on to [`Answer`], which remembers and replies.
//! A call's output goes through [`Masking`] in the same way.

mod answer;
mod briefing;
mod budgets;
mod masking;
mod oversized;
mod rewrites;
mod saving;

pub use answer::Answer;
pub use masking::Masking;
pub use oversized::{abridged, mended};
pub use saving::shortest;

use crate::analyse::Analysis;
use crate::hosts::{self, Host};
use crate::machine::Facts;
use crate::model::abilities::{Abilities, Prompt};
use crate::model::call::Call;
use crate::model::decision::{Decision, Finding, Verdict};
use crate::model::fault::{FAULT_ADVICE, FAULT_RULE, Fault};
use crate::policy::Policy;
use crate::secrets::redact;
use crate::text::BYTE_ORDER_MARK;
use crate::text::json::{Json, Object};

const LONGEST_CAUSE: usize = 300;

/// A call, with what its host can do about it.
pub struct Request<'p> {
    pub call: Call,
    pub abilities: Abilities,
    payload: Option<&'p Object>,
    /// Whether the caller's relatives have been looked up.
    is_traced: bool,
    /// Whether what the caller has said was waited for.
    has_listened: bool,
}

#[derive(Default)]
pub struct Judgement {
    /// Of the call as it came.
    pub analysis: Analysis,
    pub decision: Decision,
}

impl<'p> Request<'p> {
    pub fn new(call: Call, abilities: Abilities, payload: Option<&'p Object>) -> Self {
        // Under an orchestrator, another agent can answer any prompt.
        let prompt = if call.caller.orchestrated { Prompt::None } else { abilities.prompt };
        let abilities = Abilities { prompt, ..abilities };
        Self { abilities, call, payload, is_traced: false, has_listened: false }
    }

    /// A past call, whose payload is gone.
    pub fn recalled(call: Call) -> Self {
        let abilities = Host::named(call.host).protocol.abilities(&call);
        Self::new(call, abilities, None)
    }

    pub fn policy(&self, facts: &dyn Facts) -> Policy {
        Policy::load(&hosts::situation_of(&self.call), facts)
    }

    fn trace(&mut self, facts: &dyn Facts) {
        if let Some(payload) = self.payload.filter(|_| !self.is_traced) {
            self.is_traced = true;
            Host::named(self.call.host).protocol.trace(payload, &mut self.call, facts);
        }
    }

    /// What the host would be told if nobody had approved anything. It stores nothing.
    pub fn judge(&mut self, policy: &Policy, facts: &dyn Facts) -> Judgement {
        let host = Host::named(self.call.host);
        if policy.is_for_a_team() {
            self.trace(facts);
            policy.name_dispatch(&mut self.call);
        }
        let mut judgement = rewrites::judge_until_settled(policy, &self.call, host.shows, facts);
        for may_wait in [false, true] {
            let is_wanted = self.call.said.is_wanted.get() && !self.has_listened;
            let Some(payload) = self.payload.filter(|_| is_wanted) else { break };
            self.has_listened = may_wait;
            self.call.said = host.protocol.said(payload, may_wait, facts);
            judgement = rewrites::judge_until_settled(policy, &self.call, host.shows, facts);
        }
        self.abilities.limit(&mut judgement.decision);
        judgement
    }
}

pub fn parse_payload(text: String) -> Result<Object, Fault> {
    Ok(payload_json(text).object()?)
}

pub fn payload_json(mut text: String) -> Json {
    if text.starts_with(BYTE_ORDER_MARK) {
        text.remove(0);
    }
    Json::new(text)
}

/// The denial of a call that could not be judged.
pub fn unjudged(fault: Fault) -> Decision {
    let reason = format!("{}.", redact::excerpt(&fault.to_string(), LONGEST_CAUSE));
    let findings = vec![Finding::fixed(Verdict::Deny, FAULT_RULE, reason, FAULT_ADVICE)];
    Decision { findings, ..Decision::default() }
}
