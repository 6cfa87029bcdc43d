//! Copilot's events. Registered under Claude Code's names, they come in much the same shape.
//! No payload says whether a person would answer an `ask`, and an `allow` skips the user's prompt.

use super::{Copilot, dispatch, session, tools};
use crate::data::format::condition::HostName;
use crate::hosts::outputs::quoted;
use crate::hosts::{Event, Followed, Outputs, Protocol, Reply, common, paseo};
use crate::machine::Facts;
use crate::model::abilities::{Abilities, Prompt};
use crate::model::call::{Action, Call};
use crate::model::decision::Verdict;
use crate::model::fault::Fault;
use crate::text::json::{Json, Object};
use serde_json::{Value, json};

pub const EVENT: &str = "PreToolUse";
pub const PROMPT_EVENT: &str = "UserPromptSubmit";
pub const RESULT_EVENT: &str = "PostToolUse";
pub const FAILURE_EVENT: &str = "PostToolUseFailure";
pub const END_EVENT: &str = "SubagentStop";
const PROJECT: &str = "COPILOT_PROJECT_DIR";
/// How the prompts start that the client writes itself.
const NOTICE: &str = "<system_notification>";

impl Protocol for Copilot {
    fn recognises(&self, payload: &Object) -> bool {
        payload.get("timestamp").is_some() && payload.get("transcript_path").is_none()
    }

    fn decode(&self, payload: &Object, facts: &dyn Facts) -> Result<Event, Fault> {
        let (host, payload) = (HostName::Copilot, &in_the_usual_shape(payload, facts));
        // Only the start of a sub-agent does not name its event.
        let unnamed = if payload.get("agentName").is_some() { "SubagentStart" } else { EVENT };
        let is_notice = || payload.text("prompt").is_some_and(|text| text.starts_with(NOTICE));
        let event = match payload.text("hook_event_name").as_deref().unwrap_or(unnamed) {
            EVENT => {
                let call = call(payload, facts)?;
                let abilities = self.abilities(&call);
                return Ok(Event::Call(call, abilities));
            }
            RESULT_EVENT | FAILURE_EVENT => common::finished(host, payload, facts),
            PROMPT_EVENT if !is_notice() => common::prompt(host, payload, facts),
            "SessionStart" | "SubagentStart" => common::start(host, payload, facts),
            END_EVENT => Event::AgentEnded(common::end(host, payload, facts)),
            _ => Event::Ignored,
        };
        Ok(event.started_in(facts.env(PROJECT)))
    }

    fn abilities(&self, call: &Call) -> Abilities {
        let rewrites = matches!(
            call.action,
            Action::Shell(_) | Action::Start(_) | Action::Mcp(_) | Action::Orchestrate(_)
        );
        Abilities { rewrites, prompt: Prompt::None }
    }

    fn followed(&self) -> &'static dyn Followed {
        &Copilot
    }

    fn outputs(&self) -> Option<&'static dyn Outputs> {
        Some(&Copilot)
    }

    fn send_back(&self, payload: &Object, report: &str) -> Option<String> {
        common::send_back(payload, report)
    }

    fn shell_payload(&self, command: &str, cwd: &str) -> Value {
        common::shell_payload(EVENT, "Bash", command, cwd)
    }

    fn encode_briefing(&self, _: &Object, parts: &[String]) -> String {
        if parts.is_empty() {
            return String::new();
        }
        json!({ "additionalContext": parts.join("\n\n") }).to_string()
    }

    fn encode(&self, payload: &Object, reply: &Reply) -> String {
        let report = reply.report;
        if report.is_empty() {
            return String::new();
        }
        if reply.verdict > Verdict::Rewrite {
            return json!({ "permissionDecision": "deny", "permissionDecisionReason": report })
                .to_string();
        }
        let mut output = json!({ "additionalContext": report });
        if let Some(input) = updated_input(payload, reply) {
            output["modifiedArgs"] = json!(input);
        }
        line_for_the_user(report) + &output.to_string()
    }
}

fn call(payload: &Object, facts: &dyn Facts) -> Result<Box<Call>, Fault> {
    let mut call = common::call(HostName::Copilot, payload, facts)?;
    common::start_in(&mut call, facts.env(PROJECT));
    call.action = if call.tool == "Agent" {
        let has_run = payload.get("tool_result").or(payload.get("error")).is_some();
        let agent = payload.text("agent_id");
        let caller = session::model_of(&call.session, agent.as_deref(), !has_run, facts);
        call.caller.model = caller.name.or(call.caller.model.take());
        Action::Start(vec![dispatch::of(&call, caller.is_githubs, facts)])
    } else {
        tools::action(&call, facts)?
    };
    Ok(call)
}

/// The client takes such a line out of the reply, and shows it.
pub fn line_for_the_user(report: &str) -> String {
    if report.is_empty() {
        return String::new();
    }
    format!("{{\"type\":\"progress\",\"message\":{}}}\n", quoted(report))
}

/// With the root's session in place of a sub-agent's own, and an object for the input.
fn in_the_usual_shape(payload: &Object, facts: &dyn Facts) -> Object {
    let mut usual = payload.clone();
    if let Some(root) = session::root(payload, facts) {
        usual.set("session_id", root);
    }
    if let Some(text) = payload.text("tool_input") {
        let object = text.parse().ok().filter(Value::is_object);
        usual.set("tool_input", object.unwrap_or_else(|| json!({ tools::PATCH: text })));
    }
    usual
}

fn updated_input(payload: &Object, reply: &Reply) -> Option<Object> {
    let (before, after) = reply.rewrite?;
    let text = payload.text("tool_input").map(Json::new);
    let mut input = text.as_ref().or(payload.get("tool_input"))?.object().ok()?;
    match after {
        Action::Shell(command) => input.set("command", command.as_str()),
        Action::Orchestrate(tool) => input = paseo::updated_input(&input, tool),
        _ => {
            dispatch::update(&mut input, before.dispatches().first()?, after.dispatches().first()?)
        }
    }
    Some(input)
}
