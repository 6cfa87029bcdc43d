//! Keeps the budgets' state around a decision: it counts tokens before it, and charges after it.

use super::Request;
use crate::hosts::{Followed, Host};
use crate::machine::{Facts, process};
use crate::model::budget::{AgentFate, AgentNews, Meter, Per, Stage, Subagent};
use crate::model::call::{Action, Call};
use crate::model::decision::{Decision, Finding, TeamUpdate, Verdict};
use crate::policy::Policy;
use crate::store::budget::{self, meters};
use crate::store::log::Record;
use crate::store::team;
use crate::text::json::Object;
use std::io;

const HAND_BACK: &str = "Make no more calls: hand back what you have, and say what is left to do.";
/// A host's count may be one response behind, so one more could be the very one that was told.
const RESPONSES_TO_HAND_BACK: u64 = 2;
const UNSTORED_RULE: &str = "guard.budget";
pub const UNSTORED_ADVICE: &str = "Ask the user to run `hx-hook doctor`.";

pub struct Bookkeeper<'a> {
    host: &'static dyn Followed,
    payload: &'a Object,
    facts: &'a dyn Facts,
}

impl<'a> Bookkeeper<'a> {
    pub fn new(host: &Host, payload: &'a Object, facts: &'a dyn Facts) -> Self {
        Self { host: host.protocol.followed(), payload, facts }
    }

    /// If this fails, the slots lapse with time.
    fn hear(&self, call: &Call, fates: Vec<AgentFate>) {
        if !fates.is_empty() {
            let _ = budget::hear(self.facts, &AgentNews::of(call, fates));
        }
    }

    pub fn user_spoke(&self, call: &Call) {
        self.hear(call, vec![AgentFate::UserSpoke]);
    }

    pub fn ask_was_granted(&self, session: String, call: String) {
        let news = AgentNews { session, fates: vec![AgentFate::Ran(call)], reaches_parent: false };
        let _ = budget::hear(self.facts, &news);
    }

    /// For an event that is no call. Returns why agents were ended, if it reaches their parent.
    pub fn hear_event(&self) -> Vec<String> {
        let Some(news) = self.host.news(self.payload, self.facts) else { return Vec::new() };
        process::never_refuse();
        let _ = budget::hear(self.facts, &news);
        for fate in &news.fates {
            if let AgentFate::Ended(Subagent { agent: Some(id), .. }) = fate {
                let _ = self.log_tokens(&news.session, id);
            }
        }
        let mut notices = Vec::new();
        let (true, [AgentFate::Ended(ended), ..]) = (news.reaches_parent, &news.fates[..]) else {
            return notices;
        };
        for meter in meters::of_session(self.facts, &news.session) {
            if meter.notice.is_some() && (meter.is_untraced || meter.agent == ended.agent) {
                let take = &mut |meter: &mut Meter| notices.extend(meter.notice.take());
                let _ = meters::change(self.facts, &news.session, &meter.agent, take);
            }
        }
        notices
    }

    fn caller(&self, call: &Call) -> Subagent {
        let role = call.caller.role.clone().filter(|_| self.host.knows_agents_by_role());
        Subagent { call: call.caller.dispatch.clone(), agent: call.caller.agent.clone(), role }
    }

    /// Brings the caller's tokens and slot up to date, if a budget of the user's follows them.
    /// It fails if the tokens cannot be stored.
    pub fn note_caller(&self, request: &mut Request, policy: &Policy) -> io::Result<()> {
        if !policy.is_for_a_team() {
            return Ok(());
        }
        request.trace(self.facts);
        let call = &request.call;
        if policy.keeps_slot_of(call) && !matches!(call.action, Action::End(_)) {
            self.hear(call, vec![AgentFate::Alive(self.caller(call))]);
        }
        if !policy.counts_tokens_of(call) {
            return Ok(());
        }
        let read = |meter: &mut Meter| self.host.read_usage(self.payload, meter, self.facts);
        self.read_meter(&call.session, &call.caller.agent, &read)
    }

    /// Stores the agent's meter, if `read` changes it.
    fn read_meter(
        &self,
        session: &str,
        agent: &Option<String>,
        read: &dyn Fn(&mut Meter),
    ) -> io::Result<()> {
        // A first reading may be long, so it is made before the lock is taken.
        let before = meters::of_agent(self.facts, session, agent);
        let mut after = before.clone();
        read(&mut after);
        if after == before {
            return Ok(());
        }
        meters::change(self.facts, session, agent, &mut |meter| {
            if *meter == before { meter.clone_from(&after) } else { read(meter) }
        })
    }

    /// An end may be told twice, and an agent may be woken to end again, so the meter keeps what
    /// has been logged.
    fn log_tokens(&self, session: &str, id: &str) -> io::Result<()> {
        let Some(mut end) = self.host.end_of(self.payload, id, self.facts) else { return Ok(()) };
        let (agent, mut tokens) = (Some(id.to_owned()), 0);
        let read = |meter: &mut Meter| self.host.read_last_usage(self.payload, meter, self.facts);
        self.read_meter(session, &agent, &read)?;
        let known = meters::of_agent(self.facts, session, &agent);
        if known.tokens > known.logged {
            meters::change(self.facts, session, &agent, &mut |meter| {
                tokens = meter.tokens.saturating_sub(meter.logged);
                meter.logged = meter.tokens;
            })?;
        }
        if tokens > 0 {
            (end.action, end.caller.model) =
                (Action::End(String::new()), known.model.or(end.caller.model));
            let record = Record { tokens, call: Some(*end), ..Record::new(&Decision::default()) };
            record.append(self.facts.state());
        }
        Ok(())
    }

    /// Before a call is charged, frees what has ended without an event.
    pub fn catch_up(&self, call: &Call, update: &TeamUpdate) {
        let mut open = budget::tally(self.facts, &call.session, Per::Session);
        if update.charges.iter().any(|charge| charge.per == Per::Day) {
            open.extend(budget::tally(self.facts, &call.session, Per::Day));
        }
        open.retain(|charge| {
            charge.session == call.session
                && charge.counts(self.facts.now())
                && (charge.per == Per::Live || charge.stage == Stage::Asked)
        });
        if !open.is_empty() {
            self.hear(call, self.host.unreported(self.payload, &open, self.facts));
        }
    }

    /// Stores what follows from a call that is not denied. The lock must still be held.
    /// Returns an objection if a budget of the user's could not be charged.
    pub fn commit(
        &self,
        mut update: TeamUpdate,
        metered: io::Result<()>,
        decision: &mut Decision,
    ) -> Option<Finding> {
        for charge in &mut update.charges {
            if decision.verdict() == Verdict::Ask {
                charge.stage = Stage::Asked;
            } else if charge.per == Per::Live && self.host.knows_agents_by_role() {
                // No event would tell that it never started.
                (charge.stage, charge.until) = (Stage::Detached, charge.since + team::START_TIME);
            }
        }
        let is_binding = update.binds_to_a_budget || update.relies_on_tokens && metered.is_err();
        let metered = if update.relies_on_tokens { metered } else { Ok(()) };
        if let Err(error) = metered.and_then(|()| budget::charge(self.facts, &update.charges)) {
            let fault = format!("{} cannot be written: {error}", budget::folder(self.facts));
            decision.notes.push(format!("budgets cannot be counted, as {fault}"));
            if is_binding {
                let reason = format!("The call cannot be counted against its budget, as {fault}.");
                return Some(Finding::fixed(Verdict::Ask, UNSTORED_RULE, reason, UNSTORED_ADVICE));
            }
        }
        if let Err(error) = team::update(self.facts, update) {
            decision.notes.push(format!("scopes and milestones cannot be stored: {error}"));
        }
        None
    }

    pub fn was_told_to_hand_back(&self, call: &Call) -> bool {
        meters::of_agent(self.facts, &call.session, &call.caller.agent).told_at.is_some()
    }

    /// Tells an agent that is over its tokens to hand back. If it has carried on since, and the
    /// host can end it, this returns what its parent is to be told.
    pub fn rein_in(&self, call: &Call, rules: &[&str], decision: &mut Decision) -> Option<String> {
        let is_overdrawn =
            |one: &Finding| one.verdict == Verdict::Deny && rules.contains(&one.rule);
        let finding = decision.findings.iter().find(|one| is_overdrawn(one))?.clone();
        let (agent, mut notice) = (&call.caller.agent, None);
        if let Some(id) = agent {
            let _ = meters::change(self.facts, &call.session, agent, &mut |meter| {
                let told_at = *meter.told_at.get_or_insert(meter.responses);
                if self.host.can_end_agents() && meter.responses >= told_at + RESPONSES_TO_HAND_BACK
                {
                    let role = call.caller.role.as_deref().unwrap_or("the agent");
                    notice = Some(crate::text::one_line(&format!(
                        "hx-hook: {role} ({id}) was ended by {}, as it carried on past its token \
                         budget. {} Its work is unfinished; check what it has changed.",
                        finding.rule, finding.reason
                    )));
                    meter.notice.clone_from(&notice);
                    meter.is_untraced = call.caller.dispatch.is_none();
                }
            });
        }
        let advice = if notice.is_some() { "This agent is ended." } else { HAND_BACK };
        // Another rule may be the one that is reported.
        for one in &mut decision.findings {
            let reason = if is_overdrawn(one) { "" } else { &finding.reason };
            let parts = [&*one.instead, reason, advice].into_iter().filter(|part| !part.is_empty());
            one.instead = Vec::from_iter(parts).join(" ");
        }
        if notice.is_some() {
            decision.notes.push("the agent is ended".into());
            self.hear(call, vec![AgentFate::Ended(self.caller(call))]);
        }
        notice
    }
}
