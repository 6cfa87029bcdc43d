//! OpenCode 2.x and 1.x. A payload is one of the client's own plugin events, beside the facts that
//! the plugin in `adapters/opencode` adds. `docs/hosts/opencode.md` lists those.

mod dispatch;
mod event;
mod reply;
mod script;
mod tools;

use super::{Event, Host, Reply, paseo};
use crate::facts::Facts;
use crate::fault::Fault;
use crate::json::Object;

pub struct OpenCode;

#[derive(Clone, Copy, PartialEq)]
enum Version {
    One,
    Two,
}

impl Version {
    /// A 1.x hook takes two arguments, `input` and `output`.
    fn of(payload: &Object) -> Self {
        if payload.get("output").is_some() { Self::One } else { Self::Two }
    }

    /// The part of the payload that names the session and the tool.
    fn header(self, payload: &Object) -> Result<Object, Fault> {
        Ok(match self {
            Self::One => payload.require_object("input")?,
            Self::Two => payload.clone(),
        })
    }

    fn tool_input(self, payload: &Object) -> Result<Object, Fault> {
        Ok(match self {
            Self::One => payload.require_object("output")?.require_object("args")?,
            Self::Two if payload.get("input").is_none() => Object::default(),
            Self::Two => payload.require_object("input")?,
        })
    }
}

pub fn is_its_payload(payload: &Object) -> bool {
    let has = |key| payload.get(key).is_some();
    has("sessionID") || has("input") && has("output") || has("type") && has("id")
}

impl Host for OpenCode {
    fn decode(&self, payload: &Object, facts: &dyn Facts) -> Result<Event, Fault> {
        let mut event = event::decode(payload, facts)?;
        if let Event::Call(call, _) = &mut event {
            paseo::adopt_by_session(call, facts);
            paseo::describe_tool(call, facts);
        }
        Ok(event)
    }

    fn encode(&self, payload: &Object, reply: &Reply) -> String {
        reply::encode(payload, reply)
    }
}

/// A fact that the plugin may have added.
fn fact<T: serde::de::DeserializeOwned>(payload: &Object, key: &str) -> Option<T> {
    payload.get(key)?.decode().ok()
}
