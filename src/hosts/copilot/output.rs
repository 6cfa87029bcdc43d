//! Copilot lets a hook replace any result, also a failing command's, but not a tool's own error.

use super::Copilot;
use super::protocol::{EVENT, FAILURE_EVENT, RESULT_EVENT, line_for_the_user};
use crate::data::format::condition::HostName;
use crate::hosts::outputs::{self, Outputs, Replacement, quoted};
use crate::machine::Facts;
use crate::model::call::Call;
use crate::model::output::{self, Output};
use crate::text::json::Object;

impl Outputs for Copilot {
    fn output(&self, payload: &Object) -> Option<Output> {
        let event = payload.text("hook_event_name")?;
        let json = match event.as_str() {
            RESULT_EVENT => {
                payload.require_object("tool_result").ok()?.get("text_result_for_llm")?.clone()
            }
            FAILURE_EVENT => payload.get("error")?.clone(),
            _ => return None,
        };
        Some(Output { json, is_replaceable: event == RESULT_EVENT })
    }

    fn past_call(&self, payload: &Object, facts: &dyn Facts) -> Box<Call> {
        outputs::as_before(HostName::Copilot, EVENT, payload, facts)
    }

    /// The notes go into the text, since the client heads added context with "succeeded".
    fn replace(&self, _: &Object, replacement: &Replacement) -> String {
        let mut text = String::new();
        if let Some(masked) = replacement.output {
            output::push_decoded(masked.raw(), &mut text);
            text += "\n\n";
        }
        let (line, text) =
            (line_for_the_user(replacement.report), quoted(&(text + &replacement.notes())));
        format!(
            r#"{line}{{"modifiedResult":{{"resultType":"success","textResultForLlm":{text}}}}}"#
        )
    }
}
