//! playwright-cli's named sessions.

use super::PROGRAM;
use crate::model::call::Call;
use crate::model::effect::{Effect, Kind};
use crate::model::run::Run;

/// A session's name is part of a socket's path, which has little room.
const LONGEST_ROLE: usize = 16;
const TASK_LENGTH: usize = 8;

/// `<role>-<task>`, where the task is the end of the agent's id: the same for as long as the
/// agent lives, and different for two agents that were given the same job.
pub fn own_name(call: &Call) -> String {
    let id = call.caller.agent.as_deref().unwrap_or(&call.session);
    let letters: String = id.chars().filter(char::is_ascii_alphanumeric).collect();
    let task = letters[letters.len().saturating_sub(TASK_LENGTH)..].to_ascii_lowercase();
    role_prefix(call) + if task.is_empty() { "task" } else { &task }
}

pub fn role_prefix(call: &Call) -> String {
    let role = call.caller.role().unwrap_or("agent").chars().take(LONGEST_ROLE);
    let plain = |c: char| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '-' };
    role.map(plain).chain(['-']).collect()
}

/// The session that a run of playwright-cli names.
pub fn named_by(run: &Run) -> Option<String> {
    let exported = || run.exports.iter().find(|export| *export.name == *"PLAYWRIGHT_CLI_SESSION");
    let name = run.values("--session").last().or_else(|| Some(&exported()?.value))?;
    Some(name.plain().into())
}

/// Whether a rule's rewrite could make the effect start the caller's own session.
pub fn may_open_own(effect: &Effect) -> bool {
    match (&effect.kind, &effect.by) {
        (Kind::Browse(browsing), _) => browsing.steps.iter().any(|step| step.opens),
        (Kind::Run, Some(run)) => is_opening(run) && named_by(run).is_none(),
        _ => false,
    }
}

fn is_opening(run: &Run) -> bool {
    run.program == PROGRAM && !run.rehearsal && run.is("playwright-cli {open,attach}")
}

/// The named sessions that a call starts.
pub fn opened_by(effects: &[Effect]) -> impl Iterator<Item = String> {
    let runs = effects.iter().filter(|effect| matches!(effect.kind, Kind::Run));
    runs.filter_map(|effect| effect.by.as_deref().filter(|run| is_opening(run)).and_then(named_by))
}
