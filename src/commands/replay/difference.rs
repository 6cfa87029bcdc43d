//! Judges past calls again, against the machine as it is now.

use crate::data::format::condition::HostName;
use crate::engine::Request;
use crate::machine::Facts;
use crate::machine::memo::remembered;
use crate::machine::snapshot::Snapshot;
use crate::machine::system::System;
use crate::model::abilities::Abilities;
use crate::model::call::Action;
use crate::model::decision::{Decision, Verdict};
use crate::model::effect::Kind;
use crate::policy::{Policy, Situation};
use crate::store::log::Record;

pub struct Replay<'a> {
    machine: Snapshot<'a>,
    candidate: Option<String>,
    /// By the hosts and projects that they are for.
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

impl<'a> Replay<'a> {
    pub fn new(system: &'a System, candidate: Option<String>) -> Self {
        Self { machine: Snapshot { system }, candidate, policies: Vec::new() }
    }

    /// `line` is the record's own, if it is from the log.
    pub fn difference(&mut self, past: Record, line: Option<&str>) -> Option<Difference> {
        // Agents repeat themselves. Only a delete's verdict may hang on whose session it is.
        let rest = line.and_then(|line| Some(line.split_once(",\"tool\":")?.1));
        let (Some(rest), Some(call)) = (rest, &past.call) else {
            return self.judged(past, line.is_some(), &mut false);
        };
        let (key, session, time) =
            ([call.host.name(), rest], call.session.clone(), past.time.clone());
        let (mut past, system) = (Some(past), self.machine.system);
        let earlier = remembered(system.memo(), key, || {
            let mut deletes = false;
            let difference = past.take().and_then(|past| self.judged(past, true, &mut deletes));
            let bytes = if difference.is_some() { size_of::<Difference>() + rest.len() } else { 0 };
            ((difference.map(Box::new), deletes), bytes)
        });
        if let (Some(past), (_, true)) = (past, &*earlier) {
            return self.judged(past, true, &mut false);
        }
        let mut difference = *earlier.0.clone()?;
        difference.now.time = time;
        if let Some(call) = &mut difference.now.call {
            call.session = session;
        }
        Some(difference)
    }

    fn judged(
        &mut self,
        mut past: Record,
        is_logged: bool,
        deletes: &mut bool,
    ) -> Option<Difference> {
        let (before, is_unjudgeable) = (past.verdict, past.redacted);
        let Some(call) = past.call.take() else {
            return is_unjudgeable.then_some(Difference { before, now: past, is_unjudgeable });
        };
        // A tool's input is not logged, so what stopped it is gone.
        let lacks_input = call.input.fields().next().is_none();
        let is_unjudgeable = is_unjudgeable
            || before > Verdict::Allow
                && matches!(call.action, Action::Mcp(_) | Action::Other)
                && lacks_input;
        let situation =
            Situation { candidate: self.candidate.clone(), ..crate::hosts::situation_of(&call) };
        let hosts = [situation.host.name(), situation.orchestrator.map_or("", HostName::name)];
        let key = hosts.join(" ") + &situation.projects(&self.machine).join("\0");
        let at = self.policies.iter().rposition(|(own, _)| *own == key).unwrap_or_else(|| {
            self.policies.push((key, Policy::load(&situation, &self.machine)));
            self.policies.len() - 1
        });
        let policy = &self.policies[at].1;
        self.machine.system.next_call();
        let mut request = Request::recalled(call);
        let mut judgement = request.judge(policy, &self.machine);
        let mut kinds = judgement.analysis.effects.iter().map(|effect| &effect.kind);
        *deletes = kinds.any(|kind| matches!(kind, Kind::Delete { .. } | Kind::Discard(_)));
        // Gates and scopes cannot be judged after the fact, so their verdicts stand.
        let is_blind = |rule: &str| {
            policy.needs_unlogged_context(rule) || lacks_input && policy.needs_input(rule)
        };
        judgement.decision.findings.retain(|finding| !is_blind(finding.rule));
        let stands = |rule| is_blind(rule) && judgement.decision.verdict() <= before;
        let is_same =
            is_same(&past, &judgement.decision) || past.rule.as_deref().is_some_and(stands);
        if is_same && !is_unjudgeable {
            return None;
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
        Some(Difference { before, now, is_unjudgeable })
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
