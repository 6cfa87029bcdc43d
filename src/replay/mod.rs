//! Judges past calls again, against the machine as it is now.

pub mod history;
mod snapshot;

use crate::decision::{Decision, Verdict};
use crate::host::{Abilities, Prompt};
use crate::judge::judge;
use crate::log::Record;
use crate::policy::{Policy, Sources};
use crate::system::System;
use snapshot::Snapshot;
use std::collections::BTreeMap;

pub struct Replay<'a> {
    machine: Snapshot<'a>,
    candidate: Option<String>,
    policies: BTreeMap<Sources, Policy>,
}

/// A call whose verdict differs now, or that is not whole enough to tell.
pub struct Difference {
    pub before: Verdict,
    /// The call with its new verdict, and with the rule that makes the difference.
    pub now: Record,
    /// Redaction took out something that may have decided it.
    pub is_unjudgeable: bool,
}

impl<'a> Replay<'a> {
    pub fn new(system: &'a System, candidate: Option<String>) -> Self {
        Self { machine: Snapshot::new(system), candidate, policies: BTreeMap::new() }
    }

    pub fn difference(&mut self, past: Record) -> Option<Difference> {
        let (before, is_unjudgeable) = (past.verdict, past.redacted);
        let Some(call) = &past.call else {
            return is_unjudgeable.then_some(Difference { before, now: past, is_unjudgeable });
        };
        let sources = Sources { candidate: self.candidate.clone(), ..Sources::of(call) };
        let policy = (self.policies.entry(sources))
            .or_insert_with_key(|sources| Policy::load(sources, &self.machine));
        self.machine.system.next_call();
        let mut judgement = judge(policy, call, &self.machine);
        // Gates and scopes cannot be judged after the fact, so their verdicts stand.
        judgement.decision.findings.retain(|finding| !policy.needs_the_moment(finding.rule));
        let stands = |rule| policy.needs_the_moment(rule) && judgement.decision.verdict() <= before;
        let is_same =
            is_same(&past, &judgement.decision) || past.rule.as_deref().is_some_and(stands);
        if is_same && !is_unjudgeable {
            return None;
        }
        let now = Record::new(&judgement.decision);
        let verdict = if is_same { before } else { now.verdict };
        let now = Record { time: past.time, rule: now.rule.or(past.rule), verdict, ..now };
        // A transcript's calls have not been redacted yet.
        let now = now.with_call(past.call?, &judgement.analysis.file_text);
        Some(Difference { before, now, is_unjudgeable })
    }
}

/// The log holds what the host was told, after approvals and within what the host can do.
fn is_same(past: &Record, decision: &Decision) -> bool {
    let verdict = decision.verdict();
    let rule = decision.deciding().map(|finding| finding.rule);
    let was_limited = || {
        let mut limited = decision.clone();
        Abilities { rewrites: false, prompt: Prompt::None }.limit(&mut limited);
        past.verdict == Verdict::Deny && past.report.starts_with(&limited.report())
    };
    verdict == past.verdict
        || rule.is_some()
            && (past.approved.is_some() && rule == past.rule.as_deref() || was_limited())
}
