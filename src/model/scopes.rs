//! The table of who holds which paths, as it is stored.

use super::budget::Subagent;
use crate::text::path;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scopes {
    pub scopes: Vec<Scope>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scope {
    pub id: String,
    pub session: String,
    /// `None` until the dispatched agent shows up.
    pub agent: Option<String>,
    /// The id of the call that declared it.
    pub dispatch: Option<String>,
    pub role: Option<String>,
    pub paths: Vec<String>,
    /// Declared at dispatch, and not gathered by writing first.
    pub declared: bool,
    /// Seconds since 1970. After that it holds nothing.
    pub until: u64,
}

impl Scopes {
    /// Ends the scopes of an agent, and the one that its dispatch declared if it never showed up.
    pub fn release(&mut self, session: &str, ended: &Subagent, now: u64) {
        for scope in self.scopes.iter_mut().filter(|scope| scope.session == session) {
            let is_awaited =
                scope.agent.is_none() && ended.call.is_some() && scope.dispatch == ended.call;
            if is_awaited || scope.belongs_to(session, ended.agent.as_deref()) {
                scope.until = scope.until.min(now);
                scope.agent = scope.agent.take().or_else(|| ended.agent.clone());
            }
        }
    }
}

impl Scope {
    pub fn overlap(&self, other: &str) -> Option<&String> {
        self.paths.iter().find(|own| path::below(own, other).or(path::below(other, own)).is_some())
    }

    pub fn covers(&self, file: &str) -> bool {
        self.paths.iter().any(|own| path::below(own, file).is_some())
    }

    pub fn belongs_to(&self, session: &str, agent: Option<&str>) -> bool {
        self.session == session && agent.is_some() && self.agent.as_deref() == agent
    }
}
