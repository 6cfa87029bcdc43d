//! Claude Code.

mod browser;
mod definitions;
mod lineage;
mod reply;
mod settings;
mod tools;
pub mod transcript;
mod workflow;

pub use browser::TOOL_PREFIX as BROWSER_TOOL_PREFIX;
pub use settings::MANAGED_SETTINGS;

use super::{Abilities, Event, Host, HostName, Prompt, Reply, common, paseo};
use crate::call::Call;
use crate::facts::Facts;
use crate::fault::Fault;
use crate::json::Object;
use crate::path;

/// The skill through which a person approves a refusal.
pub const APPROVE_SKILL: &str = "hx-approve";
const INLINE_COMMAND: &str = "PreSkillShellCommand";
const ONLY_A_PERSON: &str =
    "hx-hook: only a person can approve a call, in a terminal session that no agent started.";

pub struct ClaudeCode;

impl Host for ClaudeCode {
    fn decode(&self, payload: &Object, facts: &dyn Facts) -> Result<Event, Fault> {
        let event = payload.text("hook_event_name");
        Ok(match event.as_deref().unwrap_or("PreToolUse") {
            "PreToolUse" => {
                let call = call(payload, facts)?;
                let prompt = if call.caller.orchestrated {
                    Prompt::Machine
                } else if is_attended(facts) {
                    Prompt::Person
                } else {
                    Prompt::Unattended
                };
                Event::Call(call, Abilities { rewrites: true, prompt })
            }
            INLINE_COMMAND => Event::Call(
                call(payload, facts)?,
                Abilities { rewrites: false, prompt: Prompt::None },
            ),
            "UserPromptExpansion"
                if payload.text("command_name").as_deref() == Some(APPROVE_SKILL) =>
            {
                approval(payload, facts)?
            }
            "PostToolUse" | "PostToolUseFailure" => browser::after_call(payload, facts)?,
            "UserPromptSubmit" => browser::prompt(payload),
            "SubagentStop" => {
                let call = common::end(HostName::ClaudeCode, payload, facts);
                Event::AgentEnded(in_project(call, facts))
            }
            "ConfigChange" => settings::change(payload, facts),
            _ => Event::Ignored,
        })
    }

    /// Registered in both managed and user settings, the hook gets each call twice.
    fn delivery(&self, payload: &Object, facts: &dyn Facts) -> Option<String> {
        payload.text("tool_use_id").filter(|_| facts.exists(MANAGED_SETTINGS))
    }

    fn trace(&self, payload: &Object, call: &mut Call, facts: &dyn Facts) {
        lineage::trace(payload, call, facts);
    }

    fn encode(&self, payload: &Object, reply: &Reply) -> String {
        reply::encode(payload, reply)
    }
}

fn is_attended(facts: &dyn Facts) -> bool {
    facts.env("CLAUDE_CODE_SESSION_ATTENDED").is_some_and(|value| value == "1")
}

fn approval(payload: &Object, facts: &dyn Facts) -> Result<Event, Fault> {
    let client = facts.env("CLAUDE_PID").and_then(|id| id.parse().ok());
    let is_nested = client.is_some_and(crate::system::agent::started);
    if !is_attended(facts) || payload.get("agent_id").is_some() || is_nested {
        return Ok(Event::Block(ONLY_A_PERSON.into()));
    }
    let words = payload.text("command_args").unwrap_or_default();
    Ok(Event::Approve { session: payload.require("session_id")?, words })
}

fn call(payload: &Object, facts: &dyn Facts) -> Result<Box<Call>, Fault> {
    let mut call = in_project(common::call(HostName::ClaudeCode, payload, facts)?, facts);
    call.action = tools::action(&call, facts)?;
    paseo::describe_tool(&mut call, facts);
    Ok(call)
}

fn in_project(mut call: Box<Call>, facts: &dyn Facts) -> Box<Call> {
    let start = facts.env("CLAUDE_PROJECT_DIR").map(|folder| path::normalise(&folder));
    call.started_in = start.filter(|folder| *folder != call.cwd);
    call
}
