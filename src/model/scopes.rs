//! The table of who holds which paths, as it is stored.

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
