//! Claude Code takes a result only in the tool's own shape, and lets nothing replace a failure.

use super::ClaudeCode;
use super::protocol::is_the_clients_own;
use crate::data::format::condition::HostName;
use crate::hosts::outputs::{self, Outputs, Replacement};
use crate::machine::Facts;
use crate::model::call::Call;
use crate::model::output::{self, Output};
use crate::text::json::{Json, Object};

impl Outputs for ClaudeCode {
    fn output(&self, payload: &Object) -> Option<Output> {
        let (key, is_replaceable) = match payload.text("hook_event_name")?.as_str() {
            "PostToolUse" => ("tool_response", true),
            "PostToolUseFailure" => ("error", false),
            // What a monitor has seen comes as a prompt.
            "UserPromptSubmit" if is_the_clients_own(payload) => ("prompt", false),
            _ => return None,
        };
        Some(Output { json: payload.get(key)?.clone(), is_replaceable })
    }

    fn past_call(&self, payload: &Object, facts: &dyn Facts) -> Box<Call> {
        outputs::as_before(HostName::ClaudeCode, "PreToolUse", payload, facts)
    }

    fn replace(&self, payload: &Object, replacement: &Replacement) -> String {
        let withheld = || Some(output::emptied(payload.get("tool_response")?, replacement.note));
        let output = replacement.output.cloned().or_else(withheld);
        let notes = replacement.notes();
        let for_user = if replacement.output.is_some() { replacement.report } else { &notes };
        let (message, notes) = (outputs::message_field(for_user), outputs::quoted(&notes));
        let output = output.as_ref().map_or("null", Json::raw);
        let fields = format_args!(r#""additionalContext":{notes},"updatedToolOutput":{output}"#);
        format!(r#"{{{message}"hookSpecificOutput":{{"hookEventName":"PostToolUse",{fields}}}}}"#)
    }
}
