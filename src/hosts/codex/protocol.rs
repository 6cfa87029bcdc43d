//! Codex. It has no `ask`, and one key too many in a reply makes the hook count as failed.

use super::{Codex, dispatch};
use crate::data::format::condition::HostName;
use crate::hosts::common::{self, cwd_or_own};
use crate::hosts::{Event, Followed, Outputs, Protocol, Reply, paseo};
use crate::machine::Facts;
use crate::model::abilities::{Abilities, Prompt};
use crate::model::call::{Action, Call};
use crate::model::decision::Verdict;
use crate::model::fault::Fault;
use crate::model::patch;
use crate::text::json::Object;
use serde_json::Value;
use serde_json::json;

pub const EVENT: &str = "PreToolUse";
pub const RESULT_EVENT: &str = "PostToolUse";
const PATCH_TOOL: &str = "apply_patch";

impl Protocol for Codex {
    fn recognises(&self, payload: &Object) -> bool {
        payload.get("turn_id").is_some()
    }

    fn decode(&self, payload: &Object, facts: &dyn Facts) -> Result<Event, Fault> {
        let host = HostName::Codex;
        // `cwd` is the command's folder, while the hook starts in the session's.
        let start = cwd_or_own(None);
        match payload.text("hook_event_name").as_deref().unwrap_or(EVENT) {
            EVENT => {}
            "SubagentStop" => return Ok(Event::AgentEnded(common::end(host, payload, facts))),
            "UserPromptSubmit" => return Ok(common::prompt(host, payload, facts)),
            "SessionStart" | "SubagentStart" => return Ok(common::start(host, payload, facts)),
            RESULT_EVENT => {
                return Ok(common::finished(host, payload, facts).started_in(Some(start)));
            }
            _ => return Ok(Event::Ignored),
        }
        let mut call = common::call(host, payload, facts)?;
        common::start_in(&mut call, Some(start));
        call.action = action(&call, facts)?;
        match &call.action {
            Action::Change(_) => call.delivery = payload.text("parent_tool_use_id"),
            Action::Shell(command) => {
                if let Some((folder, text)) = patch_in_heredoc(command) {
                    // It comes again as a patch. As one call, it needs one approval.
                    let (folder, text) = (folder.map(str::to_owned), text.to_owned());
                    common::run_in(&mut call, folder);
                    call.action = Action::Change(patch::changes(&text));
                    call.input.set("command", text);
                    call.tool = PATCH_TOOL.into();
                    call.delivery = payload.text("tool_use_id");
                }
            }
            _ => {}
        }
        let abilities = self.abilities(&call);
        Ok(Event::Call(call, abilities))
    }

    fn abilities(&self, call: &Call) -> Abilities {
        let rewrites = matches!(
            call.action,
            Action::Shell(_) | Action::Start(_) | Action::Mcp(_) | Action::Orchestrate(_)
        );
        Abilities { rewrites, prompt: Prompt::None }
    }

    fn followed(&self) -> &'static dyn Followed {
        &Codex
    }

    fn send_back(&self, payload: &Object, report: &str) -> Option<String> {
        common::send_back(payload, report)
    }

    fn drop_known(&self, parts: &mut Vec<String>, payload: &Object, _: &Call, facts: &dyn Facts) {
        common::drop_what_was_told(parts, common::earlier_transcript(payload), facts);
    }

    fn outputs(&self) -> Option<&'static dyn Outputs> {
        Some(&Codex)
    }

    fn shell_payload(&self, command: &str, cwd: &str) -> Value {
        common::shell_payload(EVENT, "Bash", command, cwd)
    }

    fn encode(&self, payload: &Object, reply: &Reply) -> String {
        if reply.report.is_empty() {
            return String::new();
        }
        let mut output =
            json!({ "hookEventName": payload.text("hook_event_name").as_deref().unwrap_or(EVENT) });
        let input = match reply.rewrite {
            Some((Action::Start(before), Action::Start(after))) => {
                dispatch::updated_input(payload, before, after)
            }
            Some((_, Action::Orchestrate(tool))) => payload
                .require_object("tool_input")
                .ok()
                .map(|input| paseo::updated_input(&input, tool)),
            _ => common::with_new_command(payload, reply),
        };
        if reply.verdict > Verdict::Rewrite {
            output["permissionDecision"] = "deny".into();
            output["permissionDecisionReason"] = reply.report.into();
        } else {
            if let Some(input) = input {
                // A rewrite needs `allow`, which here does not skip the user's own prompt.
                output["permissionDecision"] = "allow".into();
                output["updatedInput"] = json!(input);
            }
            output["additionalContext"] = reply.report.into();
        }
        json!({ "systemMessage": reply.report, "hookSpecificOutput": output }).to_string()
    }
}

fn action(call: &Call, facts: &dyn Facts) -> Result<Action, Fault> {
    let input = &call.input;
    Ok(match call.tool.as_str() {
        "Bash" => Action::Shell(input.require("command")?),
        PATCH_TOOL => Action::Change(patch::changes(&input.require("command")?)),
        "view_image" => Action::Read(input.require("path")?),
        // The prefix is configurable.
        tool if tool.ends_with("spawn_agent") && !tool.starts_with("mcp__") => {
            Action::Start(vec![dispatch::of(call, facts)])
        }
        tool => common::mcp_or_other(tool),
    })
}

/// The folder and the patch of a command that can be nothing but `[cd DIR &&] apply_patch <<'END'`.
/// Any other form is analysed as shell.
fn patch_in_heredoc(command: &str) -> Option<(Option<&str>, &str)> {
    let is_plain = |word: &str| !word.starts_with('-') && crate::text::shell_word(word) == word;
    let (first, body) = command.trim_end_matches('\n').split_once('\n')?;
    let (folder, program) = match first.strip_prefix("cd ") {
        Some(rest) => rest.split_once(" && ").map(|(folder, rest)| (Some(folder), rest))?,
        None => (None, first),
    };
    let quoted = program.strip_prefix("apply_patch <<")?.trim_matches(' ');
    let (text, end) = body.rsplit_once('\n')?;
    let is_whole = [format!("'{end}'"), format!("\"{end}\"")].iter().any(|form| form == quoted)
        && text.lines().all(|line| line != end);
    (is_whole && is_plain(end) && folder.is_none_or(is_plain)).then_some((folder, text))
}
