//! The tool calls in a row of one of Claude Code's own transcripts.

use crate::hosts::{Event, TranscriptRow};
use crate::machine::Facts;
use crate::model::call::Call;
use crate::model::fault::Fault;
use crate::text::json::{Json, Object};
use crate::text::path;
use serde_json::value::RawValue;

pub fn folder(facts: &dyn Facts) -> String {
    path::join(&super::settings::user_folder(facts), "projects")
}

pub fn row(line: &str, facts: &dyn Facts) -> Result<TranscriptRow, Fault> {
    if !line.contains("\"tool_use\"") {
        return Ok(TranscriptRow::default());
    }
    let row = Json::new(line.to_owned()).object()?;
    let mut calls = Vec::new();
    if row.text("type").as_deref() == Some("assistant") {
        let message = row.require_object("message")?;
        let blocks = message.get("content").and_then(|all| all.decode::<Vec<Box<RawValue>>>().ok());
        for block in blocks.unwrap_or_default() {
            let block = Json::new(block.get().to_owned()).object()?;
            if block.text("type").as_deref() == Some("tool_use") {
                let payload = payload(&row, &message, &block)?;
                let Event::Call(call, _) = super::HOST.decode(&payload, facts)? else { continue };
                // These two come from the environment, which is not that session's.
                let caller =
                    crate::model::call::Caller { orchestrated: false, ..call.caller.clone() };
                calls.push(Call { started_in: None, caller, ..*call });
            }
        }
    }
    Ok(TranscriptRow { time: row.text("timestamp").unwrap_or_default(), calls })
}

/// What the hook would have been sent.
fn payload(row: &Object, message: &Object, block: &Object) -> Result<Object, Fault> {
    let mut payload = Object::default();
    payload.set("cwd", row.require("cwd")?);
    payload.set("session_id", row.text("sessionId"));
    let agent = row.text("agentId").or_else(|| row.is_true("isSidechain").then(|| "agent".into()));
    payload.set("agent_id", agent);
    payload.set("model", message.text("model"));
    payload.set("tool_name", block.require("name")?);
    payload.set("tool_input", serde_json::to_value(block.require_object("input")?)?);
    Ok(payload)
}
