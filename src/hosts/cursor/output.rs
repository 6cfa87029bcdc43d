//! Cursor shows every result, and lets a hook replace only an MCP tool's.

use super::Cursor;
use super::protocol::{MCP_PREFIX, RESULT_EVENT, past_call};
use crate::hosts::outputs::{Outputs, Replacement, quoted};
use crate::machine::Facts;
use crate::model::call::Call;
use crate::model::output::Output;
use crate::text::json::{Json, Object};

impl Outputs for Cursor {
    fn output(&self, payload: &Object) -> Option<Output> {
        payload.text("hook_event_name").filter(|event| event == RESULT_EVENT)?;
        // The result comes as JSON inside a string.
        let inner = payload.text("tool_output").map(Json::new).filter(|it| it.object().is_ok());
        Some(Output {
            json: inner.or_else(|| payload.get("tool_output").cloned())?,
            is_replaceable: payload.text("tool_name")?.starts_with(MCP_PREFIX),
        })
    }

    fn past_call(&self, payload: &Object, facts: &dyn Facts) -> Box<Call> {
        past_call(payload, facts)
    }

    fn replace(&self, _: &Object, replacement: &Replacement) -> String {
        let notes = quoted(&replacement.notes());
        let withheld = format!(r#"{{"content":[{{"type":"text","text":{notes}}}]}}"#);
        let output = replacement.output.map_or(&*withheld, Json::raw);
        format!(r#"{{"updated_mcp_tool_output":{output},"additional_context":{notes}}}"#)
    }
}
