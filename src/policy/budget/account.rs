//! How much of one budget is used.

use crate::data::format::policy::{Budget, Override, Per, Rule};
use crate::model::budget::{Charge, Stage};
use crate::model::call::{Action, Dispatch};
use crate::model::effect::{Effect, Kind};
use crate::policy::matching::Scene;
use crate::policy::needs::Need;
use crate::store::budget::{self, LOST_TALLY, SLOT_LIFETIME, meters};
use crate::text::digest;

const DAY: u64 = 24 * 3600;
/// A day's charges lapse in steps of this many seconds, so that they can be added up.
const DAY_STEP: u64 = 10 * 60;
/// Time for an orchestrator to open the agent that a call has asked for.
const TIME_TO_OPEN: u64 = 120;

pub struct Account<'a> {
    scene: &'a Scene<'a>,
    pub budget: Budget,
    /// It holds the file's name, so that no layer can spend or free another's budget.
    pub key: String,
    pub is_built_in: bool,
}

pub struct Balance {
    pub budget: Budget,
    pub used: u64,
    /// The call is charged already, as when it is delivered twice or writes to a live agent.
    pub is_paid: bool,
    pub is_lost: bool,
    /// What the call's other commands and dispatches have been charged.
    pub pending: u64,
    /// Seconds until the first charge lapses.
    pub lapses_in: u64,
    /// Seconds since the latest charge.
    age: u64,
}

impl Balance {
    pub fn is_spent(&self) -> bool {
        !self.is_paid && (self.is_lost || self.used + self.pending >= self.budget.limit())
    }

    pub fn is_fresh(&self) -> bool {
        self.age < TIME_TO_OPEN
    }
}

impl<'a> Account<'a> {
    pub fn of_rule(scene: &'a Scene<'a>, rule: &Rule, budget: Budget) -> Self {
        let key = digest([rule.origin.file.0, rule.id.0]);
        Self { scene, budget, key, is_built_in: rule.origin.is_built_in() }
    }

    /// An override has no id, so its conditions tell it from the rule's others.
    pub fn of_override(scene: &'a Scene<'a>, entry: &Override, budget: Budget) -> Self {
        let when = serde_json::json!([entry.when, budget.per]).to_string();
        let key = digest([entry.origin.file.0, entry.rule.0, &when]);
        Self { scene, budget, key, is_built_in: false }
    }

    /// `None` if the host does not reveal what the budget counts.
    pub fn balance(&self, effect: &Effect) -> Option<Balance> {
        let Scene { call, facts, host_shows, .. } = *self.scene;
        let (budget, per, now) = (self.budget, self.budget.per, facts.now());
        let (lapses_in, age) = (u64::MAX, u64::MAX);
        let mut balance =
            Balance { budget, used: 0, is_paid: false, is_lost: false, pending: 0, lapses_in, age };
        if budget.tokens.is_some() {
            for meter in meters::of_session(facts, &call.session) {
                if per == Per::Session || meter.agent == call.caller.agent {
                    balance.used = balance.used.saturating_add(meter.tokens);
                    balance.is_lost |= meter.agent.as_deref() == Some(LOST_TALLY);
                }
            }
            return host_shows.contains(&Need::Tokens).then_some(balance);
        }
        let woken = if per == Per::Live { &followed(self.scene, effect)?.resumes } else { &None };
        for charge in budget::tally(facts, &call.session, per).iter().filter(|it| it.counts(now)) {
            if charge.budget == LOST_TALLY && !self.is_built_in {
                balance.is_lost = true;
            } else if charge.budget != self.key || charge.per != per {
                continue;
            }
            balance.used += charge.count;
            balance.is_paid |= charge.session == call.session
                && (call.delivery.is_some() && charge.delivery == call.delivery
                    || woken.is_some() && charge.agent == *woken);
            balance.lapses_in = balance.lapses_in.min(charge.until - now);
            balance.age = balance.age.min(now.saturating_sub(charge.since));
        }
        Some(balance)
    }
}

/// The dispatch, if the host will report its end. It reports none for a client that a shell starts.
pub fn followed<'e>(scene: &Scene, effect: &'e Effect) -> Option<&'e Dispatch> {
    let (Action::Start(_), Kind::Start(dispatch)) = (&scene.call.action, &effect.kind) else {
        return None;
    };
    scene.host_shows.contains(&Need::End).then_some(dispatch)
}

pub fn charge(scene: &Scene, key: &str, per: Per, effect: &Effect) -> Charge {
    let (call, now) = (scene.call, scene.facts.now());
    let dispatch = followed(scene, effect).filter(|_| per == Per::Live);
    let agent = dispatch.and_then(|dispatch| dispatch.resumes.clone());
    Charge {
        budget: key.to_owned(),
        per,
        count: 1,
        // A message wakes its agent, and returns.
        stage: if agent.is_some() { Stage::Detached } else { Stage::Made },
        session: call.session.clone(),
        by: call.caller.agent.clone(),
        call: call.id.clone(),
        delivery: call.delivery.clone(),
        agent,
        role: dispatch.and_then(|dispatch| dispatch.role.clone()),
        is_for_a_dispatch: matches!(effect.kind, Kind::Start(_)),
        since: now,
        until: match per {
            Per::Live => now + SLOT_LIFETIME,
            Per::Day => (now + DAY) / DAY_STEP * DAY_STEP,
            Per::Turn | Per::Session | Per::Agent => u64::MAX,
        },
        ..Charge::default()
    }
}
