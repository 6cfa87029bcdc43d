//! Analysis and decision together, repeated for as long as rules rewrite the call.

use super::{Judgement, unjudged};
use crate::analyse::{Analysis, analyse};
use crate::hosts::read_client;
use crate::machine::Facts;
use crate::model::call::Call;
use crate::model::decision::{Decision, Edit, Finding, Verdict};
use crate::policy::needs::Need;
use crate::policy::{Policy, decide, rewrite};

/// Rewrites that keep setting each other off are cut short here.
const MOST_REWRITES: usize = 4;

pub fn judge_until_settled(
    policy: &Policy,
    call: &Call,
    shows: &[Need],
    facts: &dyn Facts,
) -> Judgement {
    let analysis = match analyse(call, facts, read_client) {
        Ok(analysis) => analysis,
        Err(fault) => {
            return Judgement { analysis: Analysis::default(), decision: unjudged(fault) };
        }
    };
    let mut latest = decide(policy, call, &analysis.effects, shows, facts);
    let mut decision = Decision { team: std::mem::take(&mut latest.team), ..Decision::default() };
    for round in 0..=MOST_REWRITES {
        // A rule that adds to a command would match its own result for ever.
        let has_applied = |finding: &Finding| {
            decision.findings.iter().any(|done| done.rule == finding.rule && is_users_splice(done))
        };
        latest.findings.retain(|finding| !(is_users_splice(finding) && has_applied(finding)));
        let action = decision.rewritten.as_ref().unwrap_or(&call.action);
        let rewritten = rewrite::apply(action, &mut latest.findings);
        if round == MOST_REWRITES {
            for finding in latest.findings.iter_mut().filter(|one| one.rewrite.is_some()) {
                finding.verdict = Verdict::Deny;
            }
        }
        decision.findings.append(&mut latest.findings);
        decision.notes.append(&mut latest.notes);
        let Some(action) = rewritten.filter(|_| decision.verdict() < Verdict::Deny) else { break };
        let next = Call { action, ..call.clone() };
        latest = analyse(&next, facts, read_client)
            .map_or_else(unjudged, |found| decide(policy, &next, &found.effects, shows, facts));
        decision.rewritten = Some(next.action);
    }
    Judgement { analysis, decision }
}

fn is_users_splice(finding: &Finding) -> bool {
    let splices = |edits: &[Edit]| matches!(edits.first(), Some(Edit::Splice(..)));
    !finding.origin.is_built_in()
        && finding
            .rewrite
            .as_ref()
            .is_some_and(|rewrite| rewrite.tier.is_none() && splices(&rewrite.edits))
}
