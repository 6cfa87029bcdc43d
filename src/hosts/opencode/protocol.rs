//! A payload is one of the client's own plugin events, beside the facts that
//! the plugin in `adapters/opencode` adds. `docs/hosts/opencode.md` lists those.

use super::{OpenCode, event, reply};
use crate::hosts::{Event, Followed, Outputs, Protocol, Reply, paseo};
use crate::machine::Facts;
use crate::model::abilities::{Abilities, Prompt};
use crate::model::call::{Call, Heard, Said};
use crate::model::fault::Fault;
use crate::text::json::Object;
use serde_json::Value;
use serde_json::json;

/// 2.x has a prompt, but no plugin can tell a person's answer from that of `--auto`.
pub const ABILITIES: Abilities = Abilities { rewrites: true, prompt: Prompt::None };

#[derive(Clone, Copy, PartialEq)]
pub enum Version {
    One,
    Two,
}

impl Version {
    /// A 1.x hook takes two arguments, `input` and `output`.
    pub fn of(payload: &Object) -> Self {
        if payload.get("output").is_some() { Self::One } else { Self::Two }
    }

    /// The part of the payload that names the session and the tool.
    pub fn header(self, payload: &Object) -> Result<Object, Fault> {
        Ok(match self {
            Self::One => payload.require_object("input")?,
            Self::Two => payload.clone(),
        })
    }

    pub fn tool_input(self, payload: &Object) -> Result<Object, Fault> {
        Ok(match self {
            Self::One => payload.require_object("output")?.require_object("args")?,
            Self::Two if payload.get("input").is_none() => Object::default(),
            Self::Two => payload.require_object("input")?,
        })
    }
}

impl Protocol for OpenCode {
    fn recognises(&self, payload: &Object) -> bool {
        let has = |key| payload.get(key).is_some();
        has("sessionID") || has("input") && has("output") || has("type") && has("id")
    }

    fn decode(&self, payload: &Object, facts: &dyn Facts) -> Result<Event, Fault> {
        let mut event = event::decode(payload, facts)?;
        if let Event::Call(call, _) | Event::NeedsBriefing(call) = &mut event {
            paseo::adopt_by_session(call, facts);
        }
        Ok(event)
    }

    fn said(&self, payload: &Object, _: bool, _: &dyn Facts) -> Said {
        fact(payload, "said").map(|text| Said::new(text, Heard::Whole)).unwrap_or_default()
    }

    fn ask_what_was_said(&self, payload: &Object) -> Option<&'static str> {
        payload.is_true("canTellSaid").then_some(r#"{"verdict":"deny","wantsSaid":true}"#)
    }

    fn send_back(&self, payload: &Object, report: &str) -> Option<String> {
        let reply = || json!({ "verdict": "deny", "report": report, "sendsBack": true });
        payload.is_true("canSendBack").then(|| reply().to_string())
    }

    fn abilities(&self, _: &Call) -> Abilities {
        ABILITIES
    }

    /// The plugin leaves out what the system prompt already says.
    fn encode_briefing(&self, _: &Object, parts: &[String]) -> String {
        if parts.is_empty() {
            return String::new();
        }
        json!({ "verdict": "allow", "briefing": parts }).to_string()
    }

    fn shows_reply_to_prompt(&self) -> bool {
        false
    }

    fn followed(&self) -> &'static dyn Followed {
        &OpenCode
    }

    fn outputs(&self) -> Option<&'static dyn Outputs> {
        Some(&OpenCode)
    }

    fn shell_payload(&self, command: &str, cwd: &str) -> Value {
        json!({ "id": "call", "tool": "shell", "input": { "command": command }, "cwd": cwd })
    }

    fn encode(&self, payload: &Object, reply: &Reply) -> String {
        reply::encode(payload, reply)
    }
}

/// A fact that the plugin may have added.
pub fn fact<T: serde::de::DeserializeOwned>(payload: &Object, key: &str) -> Option<T> {
    payload.get(key)?.decode().ok()
}
