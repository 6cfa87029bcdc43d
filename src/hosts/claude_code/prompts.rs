//! Who answers Claude Code's permission prompt, and what the answer was.

use super::plugins;
use super::settings::{MANAGED_SETTINGS, user_folder};
use crate::hosts::{common, signs};
use crate::machine::Facts;
use crate::model::call::Call;
use crate::setup::checkup::Checkup;
use crate::setup::hook_file::{Hook, HookFile};
use crate::store::asks::{AskNews, Asker};
use crate::text::json::Object;
use std::path::PathBuf;

const ATTENDED: &str = "CLAUDE_CODE_SESSION_ATTENDED";
const ANSWERING_EVENT: &str = "PermissionRequest";

pub fn is_attended(facts: &dyn Facts) -> bool {
    facts.env(ATTENDED).is_some_and(|value| value == "1")
}

/// An agent that starts a client in a terminal of its own can type into it.
pub fn is_nested(facts: &dyn Facts) -> bool {
    facts.env("CLAUDE_PID").and_then(|id| id.parse().ok()).is_some_and(signs::started)
}

/// A headless run hands its prompts to a program, if it has one, and `dontAsk` refuses them all.
pub fn lacks_a_person(payload: &Object, call: &Call, facts: &dyn Facts) -> bool {
    let is_headless = match facts.env(ATTENDED) {
        Some(_) => !is_attended(facts),
        // An older client only tells how it was started.
        None => facts.env("CLAUDE_CODE_ENTRYPOINT").is_some_and(|entry| entry != "cli"),
    };
    is_headless
        || payload.text("permission_mode").as_deref() == Some("dontAsk")
        || is_nested(facts)
        || has_an_answering_hook(call, facts)
}

/// Whether another hook could say yes in the person's place. Nothing waits for an `async` one.
fn has_an_answering_hook(call: &Call, facts: &dyn Facts) -> bool {
    let mut paths = Vec::from(account_files(facts));
    for folder in common::project_folders(call, facts, ".claude") {
        paths.extend(["settings", "settings.local"].map(|name| format!("{folder}/{name}.json")));
    }
    let mut files: Vec<_> = paths.into_iter().map(read).collect();
    files.extend(plugins::hook_files(user_folder(facts).as_ref(), &files));
    let mut hooks = files.iter().flat_map(|file| file.hooks(ANSWERING_EVENT));
    hooks.any(|hook| hook.sees(&call.tool) && hook.entry["async"] != true)
}

fn account_files(facts: &dyn Facts) -> [String; 2] {
    [MANAGED_SETTINGS.to_owned(), user_folder(facts) + "/settings.json"]
}

fn read(path: impl Into<PathBuf>) -> HookFile {
    HookFile::read(path.into(), &mut Checkup::default())
}

/// Release 0.1.0 hooked the results of a few tools only, so with its entries a yes leaves no trace.
fn misses_results(facts: &dyn Facts) -> bool {
    let files = account_files(facts).map(read);
    let mut ours: Vec<_> = files.iter().flat_map(|file| file.hooks("PostToolUse")).collect();
    ours.retain(|hook| hook.command().ends_with(" hook claude-code"));
    !ours.is_empty() && !ours.iter().any(Hook::sees_every_tool)
}

/// A yes shows as the call's result. A no names no call: it interrupts the agent or, with a
/// comment, leaves the ask without a result when the agent stops.
pub fn news(payload: &Object, facts: &dyn Facts) -> Option<(Asker, AskNews)> {
    let news = match payload.text("hook_event_name")?.as_str() {
        "PreToolUse" => AskNews::Proposed(payload.text("tool_use_id")?),
        "PostToolUse" | "PostToolUseFailure" => AskNews::Ran(payload.text("tool_use_id")?),
        "Interrupt" if payload.text("reason")? == "permission_denied" => AskNews::Stopped,
        "Stop" => AskNews::Stopped,
        "SubagentStop" if !misses_results(facts) => AskNews::Stopped,
        _ => return None,
    };
    Some((Asker { session: payload.text("session_id")?, agent: payload.text("agent_id") }, news))
}
