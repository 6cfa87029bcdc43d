//! Gemini CLI replaces a result only by the reason of a deny, which the model gets as an error.

use super::Gemini;
use super::protocol::{EVENT, RESULT_EVENT, SHELL_TOOL};
use crate::data::format::condition::HostName;
use crate::hosts::outputs::{self, FAILED, Outputs, Replacement, SUCCEEDED};
use crate::machine::Facts;
use crate::model::call::Call;
use crate::model::output::Output;
use crate::text::json::{Json, Object};

/// The status is among the last lines of a command's result.
const TRAILER_LINES: usize = 5;

impl Outputs for Gemini {
    fn output(&self, payload: &Object) -> Option<Output> {
        payload.text("hook_event_name").filter(|event| event == RESULT_EVENT)?;
        let result = payload.require_object("tool_response").ok()?;
        // The model gets an error's message in place of the content, and never `returnDisplay`.
        let message = result.require_object("error").ok().and_then(|it| it.get("message").cloned());
        let content = result.get("llmContent").cloned();
        let json = match (content, message) {
            (Some(content), Some(message)) if content.raw() != message.raw() => {
                Json::new(["[", content.raw(), ",", message.raw(), "]"].concat())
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
        let content = result.get("llmContent").filter(|_| is_shell).map_or("", Json::raw);
        let mut ending = if result.get("error").is_some() { FAILED } else { SUCCEEDED }.to_owned();
        // It is still JSON, so each line but the first starts with the `n` of its escape.
        for line in content.rsplit('\\').take(TRAILER_LINES) {
            let code = line.strip_prefix("nExit Code: ").map(|code| code.trim_end_matches('"'));
            match code.and_then(|code| code.parse::<u32>().ok()) {
                Some(code @ 1..) => ending = format!(" and failed with exit code {code}."),
                _ if line.starts_with("nSignal: ") => ending = FAILED.into(),
                _ => continue,
            }
            break;
        }
        replacement.as_refusal("deny", &ending, usize::MAX)
    }
}
