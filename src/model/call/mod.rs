//! A tool call, the same whichever host makes it.

mod action;
mod dispatch;
pub mod edit;
mod route;
mod said;
mod search;

pub use action::{Action, Change, FileChange};
pub use dispatch::{Dispatch, EffortOption, Field, Model, Orchestration};
pub use route::{Route, Slot};
pub use said::{Heard, Said};
pub use search::Search;

use crate::data::format::condition::HostName;
use crate::text::json::Object;
use serde::{Deserialize, Serialize};

/// The tool of a dispatch that is seen only as its agent opens: too little for any rule but a cap.
pub const BACKSTOP_TOOL: &str = "agent.open";
/// The role of a top-level agent whose host names none.
pub const ROOT_ROLE: &str = "main";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Call {
    pub host: HostName,
    #[serde(default)]
    pub session: String,
    /// The host's own name for the tool.
    pub tool: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub caller: Caller,
    pub cwd: String,
    /// The folder that the session started in.
    #[serde(default, skip_serializing_if = "is_default")]
    pub started_in: Option<String>,
    pub action: Action,
    #[serde(skip)]
    pub said: Said,
    /// The tool's input as the host sent it.
    #[serde(skip)]
    pub input: Object,
    /// The host's id for it, which the event after the call repeats.
    #[serde(skip)]
    pub id: Option<String>,
    /// Identifies the call on a host that may deliver it twice.
    #[serde(skip)]
    pub delivery: Option<String>,
    /// What an orchestrator has on record for the caller.
    #[serde(skip)]
    pub placement: Option<Box<Placement>>,
}

impl Call {
    pub fn new(host: HostName, tool: String, cwd: &str, action: Action) -> Self {
        Self {
            host,
            session: String::new(),
            tool,
            caller: Caller::default(),
            cwd: crate::text::path::normalise(cwd),
            started_in: None,
            action,
            said: Said::default(),
            input: Object::default(),
            id: None,
            delivery: None,
            placement: None,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Caller {
    /// Set for a sub-agent.
    #[serde(skip_serializing_if = "is_default")]
    pub agent: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub role: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub model: Option<String>,
    /// Levels below the root agent, where the host tells.
    #[serde(skip_serializing_if = "is_default")]
    pub depth: Option<u32>,
    /// The ids of the agents above it, nearest first and ending with the root,
    /// where the host tells.
    #[serde(skip_serializing_if = "is_default")]
    pub ancestors: Vec<String>,
    /// The id of the call that started it, where the host tells.
    #[serde(skip)]
    pub dispatch: Option<String>,
    /// Its host does not tell a sub-agent from the root.
    #[serde(skip_serializing_if = "is_default")]
    pub anonymous: bool,
    /// Whether an orchestrator runs the agent.
    #[serde(skip_serializing_if = "is_default")]
    pub orchestrated: bool,
}

/// An agent's place under an orchestrator.
#[derive(Clone, Debug)]
pub struct Placement {
    /// How many of the orchestrator's agents stand above it.
    pub depth: u32,
    pub parent_session: Option<String>,
    pub provider: Option<String>,
    /// The model that last ran, then the configured one if that differs.
    pub models: Vec<String>,
}

impl Caller {
    /// `None` where the host does not reveal it.
    pub fn role(&self) -> Option<&str> {
        self.role.as_deref().or((self.agent.is_none() && !self.anonymous).then_some(ROOT_ROLE))
    }
}

pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
