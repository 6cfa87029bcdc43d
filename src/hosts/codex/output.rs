//! Codex replaces a result only by the reason of a block, which looks like a failure to the model.

use super::Codex;
use super::protocol::{EVENT, RESULT_EVENT};
use crate::data::format::condition::HostName;
use crate::hosts::outputs::{self, Outputs, Replacement};
use crate::machine::Facts;
use crate::model::call::Call;
use crate::model::output::Output;
use crate::text::json::Object;
use serde_json::json;

/// Codex cuts a reason at about 10,000 bytes.
const LONGEST_REASON: usize = 9_600;

impl Outputs for Codex {
    fn output(&self, payload: &Object) -> Option<Output> {
        payload.text("hook_event_name").filter(|event| event == RESULT_EVENT)?;
        Some(Output { json: payload.get("tool_response")?.clone(), is_replaceable: true })
    }

    fn past_call(&self, payload: &Object, facts: &dyn Facts) -> Box<Call> {
        outputs::as_before(HostName::Codex, EVENT, payload, facts)
    }

    fn replace(&self, payload: &Object, replacement: &Replacement) -> String {
        let status = match payload.require_object("tool_response") {
            Ok(result) if result.is_true("isError") => " and failed.",
            Ok(_) => " and reported no error.",
            Err(_) => {
                ". Its exit status is not known, so it may have failed; to see a command's status, \
                 add `; echo $?`."
            }
        };
        let mut reason =
            format!("The call was not blocked: it ran{status} {}", replacement.notes());
        if let Some(output) = replacement.output {
            let room = LONGEST_REASON.saturating_sub(reason.len());
            reason.extend([" Its output:\n", &shortened(outputs::as_text(output), room)]);
        }
        let mut reply = json!({ "decision": "block", "reason": reason });
        if !replacement.report.is_empty() {
            reply["systemMessage"] = replacement.report.into();
        }
        reply.to_string()
    }
}

/// Keeps both ends, since a failure shows at the last.
fn shortened(mut text: String, room: usize) -> String {
    if text.len() > room {
        let start = text.floor_char_boundary(room / 2);
        let end = text.floor_char_boundary(text.len() - room / 2);
        let gap =
            format!("\n[hx-hook: {} bytes are left out; print a smaller part]\n", end - start);
        text.replace_range(start..end, &gap);
    }
    text
}
