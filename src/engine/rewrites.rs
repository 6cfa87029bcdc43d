//! Analysis and decision together, repeated for as long as rules rewrite the call.

use super::saving::add_effects_of_undo;
use super::{Judgement, unjudged};
use crate::analyse::{Analysis, analyse};
use crate::hosts::{read_client, situation_of};
use crate::machine::Facts;
use crate::model::call::{Action, Call};
use crate::model::decision::{Decision, Edit, Finding, Verdict};
use crate::policy::needs::Need;
use crate::policy::{Policy, Situation, decide, rewrite};
use std::collections::BTreeMap;
use std::mem::take;

/// Rewrites that keep setting each other off are cut short here.
const MOST_REWRITES: usize = 4;

pub fn judge_until_settled(
    policy: &Policy,
    call: &Call,
    shows: &[Need],
    facts: &dyn Facts,
) -> Judgement {
    let analysis = match analyse(call, facts, read_client) {
        Ok(mut analysis) => {
            add_effects_of_undo(&mut analysis.effects, facts);
            analysis
        }
        Err(fault) => {
            return Judgement { analysis: Analysis::default(), decision: unjudged(fault) };
        }
    };
    let mut latest = decide_everywhere(policy, call, &analysis, shows, facts);
    let (milestones, scopes) = (take(&mut latest.team.milestones), latest.team.scopes.take());
    let mut decision = Decision::default();
    for round in 0..=MOST_REWRITES {
        // A rule that adds to a command would match its own result for ever.
        let has_applied = |finding: &Finding| {
            decision.findings.iter().any(|done| done.rule == finding.rule && is_users_splice(done))
        };
        latest.findings.retain(|finding| !(is_users_splice(finding) && has_applied(finding)));
        let is_repeated = |finding: &Finding| {
            finding.verdict == Verdict::Warn
                && decision.warnings().any(|it| it.rule == finding.rule)
        };
        latest.findings.retain(|finding| !is_repeated(finding));
        let action = decision.rewritten.as_ref().unwrap_or(&call.action);
        let rewritten = rewrite::apply(action, &mut latest.findings);
        if round == MOST_REWRITES {
            for finding in latest.findings.iter_mut().filter(|one| one.rewrite.is_some()) {
                finding.verdict = Verdict::Deny;
            }
        }
        let changes_a_model = latest.findings.iter().any(changes_a_model);
        decision.findings.append(&mut latest.findings);
        decision.notes.append(&mut latest.notes);
        decision.team.add_budgets(take(&mut latest.team));
        let Some(action) = rewritten.filter(|_| decision.verdict() < Verdict::Deny) else { break };
        if changes_a_model {
            // The next round charges each dispatch at the tier that it runs on.
            decision.team.charges.retain(|charge| !charge.is_for_a_dispatch);
        }
        let next = Call { action, ..call.clone() };
        latest = analyse(&next, facts, read_client)
            .map_or_else(unjudged, |found| decide_everywhere(policy, &next, &found, shows, facts));
        decision.rewritten = Some(next.action);
    }
    (decision.team.milestones, decision.team.scopes) = (milestones, scopes);
    if matches!(call.action, Action::Mcp(_) | Action::Other) {
        decision.findings.iter_mut().for_each(|finding| leave_out_input(finding, &analysis));
    }
    Judgement { analysis, decision }
}

/// A project that the call goes to adds its objections, and lifts none.
fn decide_everywhere(
    policy: &Policy,
    call: &Call,
    analysis: &Analysis,
    shows: &[Need],
    facts: &dyn Facts,
) -> Decision {
    let mut decision = decide(policy, call, &analysis.effects, shows, facts);
    let mut by_project: BTreeMap<String, Vec<usize>> = BTreeMap::new();
    for (folder, effects) in &analysis.visits {
        let there = Situation { cwd: folder.clone(), started_in: None, ..situation_of(call) };
        if let Some(root) = policy.unread_project(&there, facts) {
            by_project.entry(root).or_default().extend(effects);
        }
    }
    for (root, positions) in by_project {
        let effects: Vec<_> = positions.iter().map(|&at| analysis.effects[at].clone()).collect();
        let wider = policy.with_project(&root, facts);
        let there = decide(&wider, &Call { cwd: root, ..call.clone() }, &effects, shows, facts);
        // Two checkouts of one project have the same rules, and a rewrite must apply only once.
        let gist = |one: &Finding| {
            (one.rule, one.verdict, one.rewrite.as_ref().map(|rewrite| rewrite.edits.clone()))
        };
        let known: Vec<_> = decision.findings.iter().map(gist).collect();
        let new = there.findings.into_iter().filter(|finding| !known.contains(&gist(finding)));
        decision.findings.extend(new);
        decision.team.add_budgets(there.team);
    }
    decision
}

/// A report is logged and a tool's input must not be, so a command in it is cut to its program.
fn leave_out_input(finding: &mut Finding, analysis: &Analysis) {
    let Some((program, _)) = finding.subject.split_once(' ') else { return };
    let mut runs = analysis.effects.iter().filter_map(|effect| effect.by.as_ref());
    if runs.any(|run| run.words[0].text.plain() == program) {
        let short = format!("{program} …");
        finding.reason = finding.reason.replace(&finding.subject, &short);
        finding.instead = finding.instead.replace(&finding.subject, &short);
        finding.subject = short;
    }
}

fn changes_a_model(finding: &Finding) -> bool {
    finding.rewrite.as_ref().is_some_and(|rewrite| {
        rewrite.tier.is_some() || rewrite.edits.iter().any(|edit| matches!(edit, Edit::Model(..)))
    })
}

fn is_users_splice(finding: &Finding) -> bool {
    let splices = |edits: &[Edit]| matches!(edits.first(), Some(Edit::Splice(..)));
    !finding.origin.is_built_in()
        && finding
            .rewrite
            .as_ref()
            .is_some_and(|rewrite| rewrite.tier.is_none() && splices(&rewrite.edits))
}
