//! Which of Claude Code's events mean what.

use super::definitions::Definitions;
use super::prompts::{self, is_attended, is_nested};
use super::settings::{self, MANAGED_SETTINGS};
use super::{ClaudeCode, browser, lineage, reply, said, tools};
use crate::data::format::condition::HostName;
use crate::hosts::{Event, Followed, Host, Outputs, Protocol, Reply, common, cursor};
use crate::machine::Facts;
use crate::model::abilities::{Abilities, Prompt};
use crate::model::call::{Call, Said};
use crate::model::fault::Fault;
use crate::store::asks::{AskNews, Asker};
use crate::text::json::Object;
use serde_json::Value;

/// The skill through which a person approves a refusal.
pub const APPROVE_SKILL: &str = "hx-approve";
const PROJECT: &str = "CLAUDE_PROJECT_DIR";
/// How the prompts start that the client writes itself.
pub const NOTICES: [&str; 2] = ["<task-notification", "<agent-message"];
const INLINE_COMMAND: &str = "PreSkillShellCommand";
/// The client saves a longer text to a file, and shows the model only its start.
const LONGEST_CONTEXT: usize = 10_000;
const READ_IT_ALL: &str =
    "These are your instructions. Read the whole saved file before you start.";
const ONLY_A_PERSON: &str =
    "hx-hook: only a person can approve a call, in a terminal session that no agent started.";

impl Protocol for ClaudeCode {
    fn recognises(&self, payload: &Object) -> bool {
        payload.get("permission_mode").is_some()
    }

    fn decode(&self, payload: &Object, facts: &dyn Facts) -> Result<Event, Fault> {
        let event = payload.text("hook_event_name");
        Ok(match event.as_deref().unwrap_or("PreToolUse") {
            "PreToolUse" => {
                let call = call(payload, facts)?;
                let abilities =
                    if is_attended(facts) { Abilities::ALL } else { self.abilities(&call) };
                Event::Call(call, abilities)
            }
            INLINE_COMMAND => Event::Call(call(payload, facts)?, Abilities::ONLY_DENIES),
            "UserPromptExpansion"
                if payload.text("command_name").as_deref() == Some(APPROVE_SKILL) =>
            {
                approval(payload, facts)?
            }
            "PostToolUse" | "PostToolUseFailure" => {
                if browser::tells_of_disconnect(payload) {
                    Event::BrowserLost(call(payload, facts)?)
                } else {
                    common::finished(HostName::ClaudeCode, payload, facts)
                        .started_in(facts.env(PROJECT))
                }
            }
            "UserPromptSubmit" if !is_the_clients_own(payload) => {
                common::prompt(HostName::ClaudeCode, payload, facts).started_in(facts.env(PROJECT))
            }
            "SubagentStop" => {
                let call = common::end(HostName::ClaudeCode, payload, facts);
                Event::AgentEnded(in_project(call, facts))
            }
            "SessionStart" | "SubagentStart" => {
                common::start(HostName::ClaudeCode, payload, facts).started_in(facts.env(PROJECT))
            }
            "ConfigChange" => settings::change(payload, facts),
            _ => Event::Ignored,
        })
    }

    /// Registered in both managed and user settings, the hook gets each call twice.
    fn delivery(&self, payload: &Object, facts: &dyn Facts) -> Option<String> {
        payload.text("tool_use_id").filter(|_| facts.exists(MANAGED_SETTINGS))
    }

    fn encode_briefing(&self, payload: &Object, parts: &[String]) -> String {
        let length: usize = parts.iter().map(|part| part.encode_utf16().count() + 2).sum();
        let warning = (length > LONGEST_CONTEXT).then(|| READ_IT_ALL.to_owned());
        common::added_context(payload, &[warning.as_slice(), parts].concat())
    }

    fn drop_known(
        &self,
        parts: &mut Vec<String>,
        payload: &Object,
        call: &Call,
        facts: &dyn Facts,
    ) {
        let own = |root: String| match payload.text("agent_id") {
            Some(id) => format!("{}/subagents/agent-{id}.jsonl", root.trim_end_matches(".jsonl")),
            None => root,
        };
        common::drop_what_was_told(parts, common::earlier_transcript(payload).map(own), facts);
        let role = call.caller.role.as_deref();
        if let Some(own) = role.and_then(|role| Definitions { call, facts }.agent_definition(role))
        {
            parts.retain(|part| !own.says(part));
        }
    }

    fn lacks_a_person(&self, payload: &Object, call: &Call, facts: &dyn Facts) -> bool {
        prompts::lacks_a_person(payload, call, facts)
    }

    fn ask_news(&self, payload: &Object, facts: &dyn Facts) -> Option<(Asker, AskNews)> {
        prompts::news(payload, facts)
    }

    fn trace(&self, payload: &Object, call: &mut Call, facts: &dyn Facts) {
        lineage::trace(payload, call, facts);
    }

    fn said(&self, payload: &Object, may_wait: bool, facts: &dyn Facts) -> Said {
        said::read(payload, may_wait, facts)
    }

    fn send_back(&self, payload: &Object, report: &str) -> Option<String> {
        common::send_back(payload, report)
    }

    fn abilities(&self, _: &Call) -> Abilities {
        Abilities { rewrites: true, prompt: Prompt::Unattended }
    }

    fn followed(&self) -> &'static dyn Followed {
        &ClaudeCode
    }

    fn outputs(&self) -> Option<&'static dyn Outputs> {
        Some(&ClaudeCode)
    }

    fn shell_payload(&self, command: &str, cwd: &str) -> Value {
        common::shell_payload("PreToolUse", "Bash", command, cwd)
    }

    /// Cursor runs Claude Code's hooks too, with its own payload.
    fn real_sender(&self, payload: &Object) -> Option<&'static Host> {
        Some(&cursor::HOST).filter(|cursor| cursor.protocol.recognises(payload))
    }

    fn encode(&self, payload: &Object, reply: &Reply) -> String {
        reply::encode(payload, reply)
    }
}

pub fn is_the_clients_own(prompt: &Object) -> bool {
    prompt.text("prompt").is_some_and(|text| NOTICES.iter().any(|start| text.starts_with(start)))
}

fn approval(payload: &Object, facts: &dyn Facts) -> Result<Event, Fault> {
    if !is_attended(facts) || payload.get("agent_id").is_some() || is_nested(facts) {
        return Ok(Event::Block(ONLY_A_PERSON.into()));
    }
    let words = payload.text("command_args").unwrap_or_default();
    Ok(Event::Approve { session: payload.require("session_id")?, words })
}

pub fn call(payload: &Object, facts: &dyn Facts) -> Result<Box<Call>, Fault> {
    let mut call = in_project(common::call(HostName::ClaudeCode, payload, facts)?, facts);
    call.action = tools::action(&call, facts)?;
    Ok(call)
}

pub fn in_project(mut call: Box<Call>, facts: &dyn Facts) -> Box<Call> {
    common::start_in(&mut call, facts.env(PROJECT));
    call
}
