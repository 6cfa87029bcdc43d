//! What each piece of news does to a tally. A host may tell it twice, late, or out of order.

use super::SLOT_LIFETIME;
use crate::model::budget::{AgentFate, AgentNews, Charge, Per, Stage, Subagent};

/// Renewing on every call would rewrite the tally on every call.
const LEAST_RENEWAL: u64 = 60;
/// How long the calls of agents that are traced to no slot keep alive those that may be theirs.
const LONGEST_UNTRACED: u64 = 6 * 3600;

pub fn named_as_ended(news: &AgentNews) -> Vec<Subagent> {
    let ended = |fate: &AgentFate| match fate {
        AgentFate::Ended(agent) => Some(Subagent { call: None, ..agent.clone() }),
        _ => None,
    };
    news.fates.iter().filter_map(ended).collect()
}

/// Nothing else changes the day's tally.
pub fn may_settle_asks(news: &AgentNews) -> bool {
    news.fates.iter().any(|fate| {
        matches!(fate, AgentFate::Ran(_) | AgentFate::Failed(_) | AgentFate::Stopped(_))
    })
}

/// Returns the agents whose slots it has freed.
pub fn apply(news: &AgentNews, tally: &mut Vec<Charge>, now: u64) -> Vec<Subagent> {
    let mut page = Page { tally, session: &news.session, now, freed: Vec::new() };
    news.fates.iter().for_each(|fate| page.apply(fate));
    page.freed
}

/// One session's charges in a tally.
struct Page<'a> {
    tally: &'a mut Vec<Charge>,
    session: &'a str,
    now: u64,
    freed: Vec<Subagent>,
}

impl Page<'_> {
    fn apply(&mut self, fate: &AgentFate) {
        let displaced = match fate {
            AgentFate::Detached(who) | AgentFate::Alive(who) | AgentFate::Ended(who) => {
                self.take_back_guesses(who)
            }
            _ => None,
        };
        match fate {
            AgentFate::Untraced(agent) => self.free_on_a_guess(agent),
            AgentFate::Ran(call) => {
                for at in self.find(&|one| one.call.as_ref() == Some(call)) {
                    let charge = &mut self.tally[at];
                    if charge.per != Per::Live || charge.stage == Stage::Asked {
                        charge.stage = Stage::Made;
                    }
                }
            }
            AgentFate::Failed(call) => {
                self.free(&|one| one.call.as_ref() == Some(call) && waits(one))
            }
            AgentFate::Detached(agent) => self.detach(agent),
            AgentFate::Alive(agent) => self.renew(agent),
            AgentFate::Ended(agent) => self.end(agent),
            AgentFate::Stopped(by) => self.free(&|one| one.by == *by && waits(one)),
            AgentFate::Running(by, agents) => self.free(&|one| {
                one.by == *by
                    && one.stage == Stage::Detached
                    && one.agent.as_ref().is_some_and(|agent| !agents.contains(agent))
            }),
            AgentFate::UserSpoke => {
                self.tally.retain(|one| one.per != Per::Turn);
                self.free(&|one| {
                    one.per == Per::Live && one.stage == Stage::Asked && one.by.is_none()
                });
            }
        }
        if let Some(agent) = displaced {
            self.free_on_a_guess(&agent);
        }
    }

    /// Only a built-in budget's slot is freed so, and never a scope.
    fn free_on_a_guess(&mut self, agent: &str) {
        let is_own = |one: &Charge| {
            one.freed_by.as_deref() == Some(agent)
                || one.call.is_some() && one.agent.as_deref() == Some(agent)
        };
        let unnamed = self.find(&|one| {
            let is_slot = one.is_built_in && one.per == Per::Live && one.stage == Stage::Made;
            is_slot && one.agent.is_none() && one.counts(self.now)
        });
        if let Some(&oldest) = unnamed.first().filter(|_| self.find(&is_own).is_empty()) {
            let slot = &mut self.tally[oldest];
            (slot.stage, slot.freed_by) = (Stage::Freed, Some(agent.to_owned()));
        }
    }

    /// News that names a call is better than a guess. Returns the other agent, if there is one,
    /// that was taken for this call's.
    fn take_back_guesses(&mut self, who: &Subagent) -> Option<String> {
        who.call.as_ref()?;
        let is_touched = |one: &Charge| one.freed_by == who.agent || one.call == who.call;
        let mut displaced = None;
        for at in self.find(&|one| one.freed_by.is_some() && is_touched(one)) {
            let slot = &mut self.tally[at];
            slot.stage = Stage::Made;
            let guessed = slot.freed_by.take();
            if guessed != who.agent && who.agent.is_some() {
                displaced = guessed;
            }
        }
        displaced
    }

    fn find(&self, fits: &dyn Fn(&Charge) -> bool) -> Vec<usize> {
        let is_wanted =
            |&at: &usize| self.tally[at].session == self.session && fits(&self.tally[at]);
        (0..self.tally.len()).filter(is_wanted).collect()
    }

    fn free(&mut self, fits: &dyn Fn(&Charge) -> bool) {
        self.find(fits).into_iter().for_each(|at| self.free_at(at));
    }

    fn free_at(&mut self, at: usize) {
        let charge = &mut self.tally[at];
        if charge.per == Per::Live && charge.stage != Stage::Freed {
            let (call, agent) = (charge.call.clone(), charge.agent.clone());
            self.freed.push(Subagent { call, agent, role: None });
            charge.until = charge.until.min(self.now);
        }
        charge.stage = Stage::Freed;
    }

    /// The agent's slot in each budget. From here on they bear its id.
    fn slots_of(&mut self, who: &Subagent, may_guess: bool) -> Vec<usize> {
        let is_open = |one: &Charge| one.per == Per::Live && one.stage != Stage::Freed;
        let has_id = |one: &Charge| who.agent.is_some() && one.agent == who.agent;
        let has_call = |one: &Charge| {
            who.call.is_some()
                && one.call == who.call
                && (one.agent.is_none() || who.agent.is_none())
        };
        let mut found = self.find(&|one| is_open(one) && has_id(one));
        if found.is_empty() {
            found = self.find(&|one| is_open(one) && has_call(one));
        }
        if found.is_empty() && may_guess && self.find(&has_id).is_empty() {
            let may_be = |one: &Charge| match (&who.role, &one.role) {
                (Some(own), Some(role)) => own.eq_ignore_ascii_case(role),
                _ => one.call.is_none(),
            };
            found = self.find(&|one| is_open(one) && one.agent.is_none() && may_be(one));
            // One that has lapsed may never have started.
            if found.iter().any(|&at| self.tally[at].counts(self.now)) {
                found.retain(|&at| self.tally[at].counts(self.now));
            }
        }
        // Several dispatches may fit, since some providers use a call's id again.
        let mut slots: Vec<usize> = Vec::new();
        for at in found {
            if slots.iter().all(|&other| self.tally[other].budget != self.tally[at].budget) {
                slots.push(at);
                self.tally[at].agent = who.agent.clone().or(self.tally[at].agent.take());
            }
        }
        slots
    }

    fn detach(&mut self, who: &Subagent) {
        let known = self.find(&|one| who.agent.is_some() && one.agent == who.agent);
        let has_ended = known.last().is_some_and(|&at| self.tally[at].stage == Stage::Freed);
        for at in self.slots_of(who, false) {
            if has_ended {
                self.free_at(at);
            } else {
                // Its ask may have waited long.
                let slot = &mut self.tally[at];
                (slot.stage, slot.until) = (Stage::Detached, self.now + SLOT_LIFETIME);
            }
        }
    }

    fn renew(&mut self, who: &Subagent) {
        let mut slots = self.slots_of(who, who.role.is_some());
        if slots.is_empty() {
            // It was woken by a call that is no dispatch, or its end was taken back.
            slots = self.find(&|one| {
                let has_call = who.call.is_some() && one.call == who.call && one.agent.is_none();
                one.per == Per::Live && (one.agent == who.agent || has_call)
            });
            let latest = slots.last().map(|&at| self.tally[at].call.clone());
            slots.retain(|&at| Some(&self.tally[at].call) == latest.as_ref());
            slots.iter().for_each(|&at| self.tally[at].agent.clone_from(&who.agent));
        }
        if slots.is_empty() && who.call.is_none() && who.role.is_none() {
            let now = self.now;
            slots = self.find(&|one| {
                one.per == Per::Live
                    && one.agent.is_none()
                    && one.counts(now)
                    && one.since + LONGEST_UNTRACED > now
            });
        }
        for at in slots {
            let slot = &mut self.tally[at];
            slot.stage = match slot.stage {
                Stage::Asked if slot.agent.is_some() => Stage::Made,
                Stage::Freed => Stage::Detached,
                stage => stage,
            };
            if slot.until + LEAST_RENEWAL < self.now + SLOT_LIFETIME {
                slot.until = self.now + SLOT_LIFETIME;
            }
        }
    }

    fn end(&mut self, who: &Subagent) {
        let slots = self.slots_of(who, true);
        slots.into_iter().for_each(|at| self.free_at(at));
        if who.agent.is_none() {
            return;
        }
        self.free(&|one| one.by == who.agent && one.per == Per::Live && waits(one));
        // Its dispatch may yet report that it runs in the background.
        let is_awaited = |one: &Charge| one.per == Per::Live && one.agent.is_none() && waits(one);
        if self.find(&|one| one.agent == who.agent).is_empty() && !self.find(&is_awaited).is_empty()
        {
            let (session, agent) = (self.session.to_owned(), who.agent.clone());
            let blank = Charge { stage: Stage::Freed, until: self.now, ..Charge::default() };
            self.tally.push(Charge { session, agent, ..blank });
        }
    }
}

/// Whether its caller still waits for the user's answer, or for the agent.
fn waits(charge: &Charge) -> bool {
    charge.stage == Stage::Asked || charge.per == Per::Live && charge.stage == Stage::Made
}
