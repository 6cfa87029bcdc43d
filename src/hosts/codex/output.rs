//! Codex replaces a result only by the reason of a block, which looks like a failure to the model.

use super::Codex;
use super::protocol::{EVENT, RESULT_EVENT};
use crate::data::format::condition::HostName;
use crate::hosts::outputs::{self, FAILED, Outputs, Replacement, SUCCEEDED};
use crate::machine::Facts;
use crate::model::call::Call;
use crate::model::output::Output;
use crate::text::json::Object;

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
            Ok(result) if result.is_true("isError") => FAILED,
            Ok(_) => SUCCEEDED,
            Err(_) => {
                ". Its exit status is not known, so it may have failed; to see a command's status, \
                 add `; echo $?`."
            }
        };
        replacement.as_refusal("block", status, LONGEST_REASON)
    }
}
