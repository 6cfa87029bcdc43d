//! What budgets have been charged and agents have used, and the news that changes it.

pub use crate::data::format::policy::Per;

use super::call::Call;
use serde::{Deserialize, Serialize};

/// Calls that count against one budget. For a `live` budget, it is one agent's slot.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Charge {
    /// Empty if it counts against none, and only follows an agent.
    pub budget: String,
    pub per: Per,
    pub count: u64,
    pub stage: Stage,
    pub session: String,
    /// The sub-agent that made the call.
    pub by: Option<String>,
    /// The host's id for the call.
    pub call: Option<String>,
    /// Set on a host that may deliver the call twice.
    pub delivery: Option<String>,
    /// The agent that the call started, once that is known.
    pub agent: Option<String>,
    pub role: Option<String>,
    /// Seconds since 1970. It counts from `since` to `until`.
    pub since: u64,
    pub until: u64,
    pub is_built_in: bool,
    /// The agent whose end has freed it on a guess, which later news may put right.
    pub freed_by: Option<String>,
    #[serde(skip)]
    pub is_for_a_dispatch: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    /// It waits for the user's answer, and counts meanwhile.
    Asked,
    #[default]
    Made,
    /// Its agent runs on after the call has returned.
    Detached,
    /// The call was declined, or its agent has ended.
    Freed,
}

impl Charge {
    pub fn counts(&self, now: u64) -> bool {
        self.stage != Stage::Freed && self.until > now
    }
}

/// A sub-agent, by whichever names an event has for it.
#[derive(Clone, Default)]
pub struct Subagent {
    /// The call that started it.
    pub call: Option<String>,
    pub agent: Option<String>,
    /// Only from a host that never tells which call started an agent.
    pub role: Option<String>,
}

pub enum AgentFate {
    /// The call with this id had asked, and has run.
    Ran(String),
    /// The call with this id was refused, or has failed.
    Failed(String),
    /// Its call has returned, and it runs on.
    Detached(Subagent),
    /// It makes a call.
    Alive(Subagent),
    Ended(Subagent),
    /// This agent has ended, and no event may ever tell which call started it.
    Untraced(String),
    /// This sub-agent, or the top-level one, has stopped, and with it all that it waited for.
    Stopped(Option<String>),
    /// Of the detached agents that this one started, only these still run.
    Running(Option<String>, Vec<String>),
    UserSpoke,
}

/// What a host's event tells about a session's agents.
pub struct AgentNews {
    pub session: String,
    pub fates: Vec<AgentFate>,
    /// The reply to the event reaches the parent of the agent that has ended.
    pub reaches_parent: bool,
}

impl AgentNews {
    pub fn of(call: &Call, fates: Vec<AgentFate>) -> Self {
        Self { session: call.session.clone(), fates, reaches_parent: false }
    }
}

/// The tokens that one agent has used.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Meter {
    /// `None` for the top-level agent.
    pub agent: Option<String>,
    pub tokens: u64,
    /// How many of them the log has.
    pub logged: u64,
    /// Of the latest response, where the host's transcript tells.
    pub model: Option<String>,
    /// How many times `tokens` has grown.
    pub responses: u64,
    /// How many bytes of its transcript have been counted.
    pub offset: u64,
    /// The latest response's id, and `tokens` before it, since a transcript may repeat a response.
    pub latest: String,
    pub before_latest: u64,
    /// `responses` when it was first told that its budget is spent.
    pub told_at: Option<u64>,
    /// Why it was ended, until its parent has been told.
    pub notice: Option<String>,
    /// No call is known to have started it, so no event will name it.
    pub is_untraced: bool,
}

impl Meter {
    /// For a host that keeps the sum itself.
    pub fn rise_to(&mut self, tokens: u64) {
        self.responses += u64::from(tokens > self.tokens);
        self.tokens = self.tokens.max(tokens);
    }
}
