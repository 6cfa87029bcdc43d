//! A person's word: it lifts one refusal once, or one unsealed rule for a session.

use super::{forget_older, is_younger, record};
use crate::machine::Facts;
use crate::model::call::{Action, Call};
use crate::model::decision::Decision;
use crate::text::digest;
use serde::{Deserialize, Serialize};
use std::time::Duration;
use std::{fs, io};

pub const CODE_LENGTH: usize = 6;
const LIFETIME: Duration = Duration::from_secs(10 * 60);
const SESSION_LIFETIME: Duration = Duration::from_secs(7 * 24 * 3600);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Approval {
    Once,
    Session,
}

/// Identifies the action, the folder and the role, but neither the session nor how the agent
/// describes the call.
pub fn fingerprint(call: &Call) -> String {
    digest_of(call, &[call.caller.role().unwrap_or_default()])
}

/// Release 0.1.0 stored an approval under the session and the agent.
fn fingerprint_in_session(call: &Call) -> String {
    digest_of(call, &[&call.session, call.caller.agent.as_deref().unwrap_or_default()])
}

fn digest_of(call: &Call, caller: &[&str]) -> String {
    let who = [&[call.host.name()], caller, &[&call.cwd, &call.tool]].concat();
    if let Action::Shell(command) | Action::Powershell(command) = &call.action {
        return digest(who.into_iter().chain([command.as_str()]));
    }
    let mut fields: Vec<_> = call
        .input
        .fields()
        .filter(|(key, _)| *key != "description")
        .map(|(key, value)| [key, value.raw()])
        .collect();
    fields.sort_unstable();
    let action = serde_json::to_string(&call.action).unwrap_or_default();
    digest(who.into_iter().chain([&*action]).chain(fields.into_iter().flatten()))
}

pub fn folder(facts: &dyn Facts) -> String {
    [facts.state(), "/approvals"].concat()
}

fn session_file(folder: &str, call: &Call, rule: &str) -> String {
    format!("{folder}/session-{}", digest([call.host.name(), &call.session, rule]))
}

pub fn grant_once(facts: &dyn Facts, fingerprint: &str, report: &str) -> io::Result<()> {
    let folder = folder(facts);
    forget_older(&folder, SESSION_LIFETIME);
    record(&format!("{folder}/{}", crate::text::path::name(fingerprint)), report)
}

pub fn grant_session(facts: &dyn Facts, call: &Call, rule: &str) -> io::Result<()> {
    record(&session_file(&folder(facts), call, rule), rule)
}

/// Takes out of the decision whatever a person has approved, and spends a single approval.
pub fn apply(
    facts: &dyn Facts,
    call: &Call,
    fingerprint: &str,
    decision: &mut Decision,
) -> Option<Approval> {
    let folder = Some(folder(facts)).filter(|folder| facts.exists(folder))?;
    let spends = |print: &str| spend(&format!("{folder}/{print}"), call.delivery.as_deref());
    if spends(fingerprint) || spends(&fingerprint_in_session(call)) {
        *decision = Decision::default();
        return Some(Approval::Once);
    }
    let is_granted = |finding: &crate::model::decision::Finding| {
        !finding.sealed
            && !call.session.is_empty()
            && is_younger(session_file(&folder, call, finding.rule), SESSION_LIFETIME)
    };
    let before = decision.findings.len();
    // The rewritten call holds every rule's edits, so they are lifted together or not at all.
    let keeps_rewrites =
        decision.findings.iter().any(|finding| finding.rewrite.is_some() && !is_granted(finding));
    decision
        .findings
        .retain(|finding| !is_granted(finding) || keeps_rewrites && finding.rewrite.is_some());
    decision.rewritten.take_if(|_| !keeps_rewrites);
    (decision.findings.len() < before).then_some(Approval::Session)
}

/// Of racing calls only one can remove or rename the file. A second delivery finds it renamed.
fn spend(file: &str, delivery: Option<&str>) -> bool {
    let Some(delivery) = delivery else {
        return is_younger(file, LIFETIME) && fs::remove_file(file).is_ok();
    };
    let spent = format!("{file}.{}", digest([delivery]));
    let _ = fs::rename(file, &spent);
    is_younger(spent, LIFETIME)
}
