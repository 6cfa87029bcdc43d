//! Judges past calls again, against the machine as it is now.

use crate::engine::Request;
use crate::machine::Facts;
use crate::machine::memo;
use crate::machine::snapshot::Snapshot;
use crate::machine::system::System;
use crate::model::abilities::Abilities;
use crate::model::call::Action;
use crate::model::decision::{Decision, Verdict};
use crate::model::effect::Kind;
use crate::policy::{Policy, Situation};
use crate::store::log::Record;
use std::rc::Rc;

pub struct Replay<'a> {
    machine: Snapshot<'a>,
    candidate: Option<String>,
    /// By their keys. A parsed policy is never freed, so none is loaded twice.
    policies: Vec<(String, Policy)>,
}

/// A call whose verdict differs now, or that is not whole enough to tell.
#[derive(Clone)]
pub struct Difference {
    pub before: Verdict,
    /// The call with its new verdict, and with the rule that makes the difference.
    pub now: Record,
    /// Redaction took out something that may have decided it.
    pub is_unjudgeable: bool,
}

struct Outcome {
    difference: Option<Box<Difference>>,
    /// A session may delete what it has made itself.
    may_hang_on_session: bool,
}

impl<'a> Replay<'a> {
    pub fn new(system: &'a System, candidate: Option<String>) -> Self {
        Self { machine: Snapshot { system }, candidate, policies: Vec::new() }
    }

    /// `line` is the record's own, if it is from the log.
    pub fn difference(&mut self, past: Record, line: Option<&str>) -> Option<Difference> {
        // Agents repeat themselves, and such lines differ only before the tool's name.
        let rest = line.and_then(|line| Some(line.split_once(",\"tool\":")?.1));
        let (Some(rest), Some(call)) = (rest, &past.call) else {
            return self.judged(past, line.is_some()).difference.map(|it| *it);
        };
        let (memo, key) = (self.machine.system.memo(), memo::key([call.host.name(), rest]));
        if let Some(known) = memo.and_then(|memo| memo.get::<Option<Box<Difference>>>(&key)) {
            let mut difference = Difference::clone(known.as_deref()?);
            difference.now.time = past.time;
            difference.now.call.as_mut()?.session.clone_from(&call.session);
            return Some(difference);
        }
        let Outcome { difference, may_hang_on_session } = self.judged(past, true);
        if let Some(memo) = memo.filter(|_| !may_hang_on_session) {
            let bytes = difference.as_ref().map_or(0, |_| size_of::<Difference>() + rest.len());
            memo.put(key, Rc::new(difference.clone()), bytes);
        }
        difference.map(|it| *it)
    }

    fn judged(&mut self, mut past: Record, is_logged: bool) -> Outcome {
        let (before, is_unjudgeable) = (past.verdict, past.redacted);
        let Some(call) = past.call.take() else {
            let difference = || Box::new(Difference { before, now: past, is_unjudgeable });
            return Outcome {
                difference: is_unjudgeable.then(difference),
                may_hang_on_session: false,
            };
        };
        // A tool's input is not logged, so what stopped it is gone.
        let lacks_input = call.input.fields().next().is_none();
        let is_unjudgeable = is_unjudgeable
            || before > Verdict::Allow
                && matches!(call.action, Action::Mcp(_) | Action::Other)
                && lacks_input;
        let situation =
            Situation { candidate: self.candidate.clone(), ..crate::hosts::situation_of(&call) };
        let starts = situation.starts(&self.machine);
        let at =
            self.policies.iter().rposition(|(key, _)| *key == starts.key).unwrap_or_else(|| {
                self.policies.push((starts.key.clone(), starts.load(&self.machine)));
                self.policies.len() - 1
            });
        let policy = &self.policies[at].1;
        self.machine.system.next_call();
        let mut request = Request::recalled(call);
        let mut judgement = request.judge(policy, &self.machine);
        let mut kinds = judgement.analysis.effects.iter().map(|effect| &effect.kind);
        let may_hang_on_session =
            kinds.any(|kind| matches!(kind, Kind::Delete { .. } | Kind::Discard(_)));
        // Gates and scopes cannot be judged after the fact, so their verdicts stand.
        let is_blind = |rule: &str| {
            policy.needs_unlogged_context(rule) || lacks_input && policy.needs_input(rule)
        };
        judgement.decision.findings.retain(|finding| !is_blind(finding.rule));
        let stands = |rule| is_blind(rule) && judgement.decision.verdict() <= before;
        let is_same =
            is_same(&past, &judgement.decision) || past.rule.as_deref().is_some_and(stands);
        if is_same && !is_unjudgeable {
            return Outcome { difference: None, may_hang_on_session };
        }
        let now = Record::new(&judgement.decision);
        let verdict = if is_same { before } else { now.verdict };
        let now = Record { time: past.time, rule: now.rule.or(past.rule), verdict, ..now };
        // A transcript's calls have not been redacted yet.
        let now = if is_logged {
            Record { call: Some(request.call), redacted: past.redacted, ..now }
        } else {
            now.with_call(request.call, &judgement.analysis.effects, &self.machine)
        };
        let difference = Some(Box::new(Difference { before, now, is_unjudgeable }));
        Outcome { difference, may_hang_on_session }
    }
}

/// The log holds what the host was told, after approvals and within what the host can do.
fn is_same(past: &Record, decision: &Decision) -> bool {
    let verdict = decision.verdict();
    let rule = decision.deciding().map(|finding| finding.rule);
    let was_limited = || {
        let mut limited = decision.clone();
        Abilities::ONLY_DENIES.limit(&mut limited);
        past.verdict == Verdict::Deny && past.report.starts_with(&limited.report())
    };
    verdict == past.verdict
        || rule.is_some()
            && (past.approved.is_some() && rule == past.rule.as_deref() || was_limited())
}
