//! Gemini CLI replaces a result only by the reason of a deny, which the model gets as an error.

use super::Gemini;
use super::protocol::{EVENT, RESULT_EVENT, SHELL_TOOL};
use crate::data::format::condition::HostName;
use crate::hosts::outputs::{self, Outputs, Replacement};
use crate::machine::Facts;
use crate::model::call::Call;
use crate::model::output::Output;
use crate::text::json::{Json, Object};
use serde_json::json;

/// The status is among the last lines of a command's result.
const LONGEST_TRAILER: usize = 256;

impl Outputs for Gemini {
    fn output(&self, payload: &Object) -> Option<Output> {
        payload.text("hook_event_name").filter(|event| event == RESULT_EVENT)?;
        let result = payload.require_object("tool_response").ok()?;
        // The model gets an error's message in place of the content, and never `returnDisplay`.
        let message = result.require_object("error").ok().and_then(|it| it.get("message").cloned());
        let content = result.get("llmContent").cloned();
        let json = match (content, message) {
            (Some(content), Some(message)) if content.raw() != message.raw() => {
                Json::new(format!("[{content:?},{message:?}]"))
            }
            (content, message) => content.or(message)?,
        };
        Some(Output { json, is_replaceable: true })
    }

    fn past_call(&self, payload: &Object, facts: &dyn Facts) -> Box<Call> {
        outputs::as_before(HostName::Gemini, EVENT, payload, facts)
    }

    fn replace(&self, payload: &Object, replacement: &Replacement) -> String {
        let result = payload.require_object("tool_response").unwrap_or_default();
        let is_shell = payload.text("tool_name").is_some_and(|tool| tool == SHELL_TOOL);
        let trailer = result.get("llmContent").filter(|_| is_shell).map_or("", |content| {
            let text = content.raw();
            &text[text.floor_char_boundary(text.len().saturating_sub(LONGEST_TRAILER))..]
        });
        let code = trailer.rsplit_once("\\nExit Code: ").and_then(|(_, rest)| {
            rest.split(['\\', '"']).next()?.parse::<u32>().ok().filter(|&code| code != 0)
        });
        let status = match code {
            Some(code) => format!("failed with exit code {code}"),
            None if result.get("error").is_some() || trailer.contains("\\nSignal: ") => {
                "failed".into()
            }
            None => "reported no error".into(),
        };
        let mut reason =
            format!("The call was not blocked: it ran and {status}. {}", replacement.notes());
        if let Some(output) = replacement.output {
            reason.extend([" Its output:\n", &outputs::as_text(output)]);
        }
        let mut reply = json!({ "decision": "deny", "reason": reason });
        if !replacement.report.is_empty() {
            reply["systemMessage"] = replacement.report.into();
        }
        reply.to_string()
    }
}
