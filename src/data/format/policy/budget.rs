//! The `budget` of a rule or an override.

use serde::{Deserialize, Serialize};

/// A rule with a budget objects only once it is spent. An override holds only until then.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Budget {
    /// How many calls may pass, per `live`, `turn`, `session` or `day`.
    pub most: Option<u64>,
    /// How many tokens may be used, per `agent` or `session`.
    pub tokens: Option<u64>,
    pub per: Per,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize, PartialEq)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Per {
    /// The session's sub-agents that have not ended.
    #[default]
    Live,
    /// From one prompt of the user's to the next.
    Turn,
    Session,
    /// The last 24 hours, in all sessions.
    Day,
    /// The agent that makes the call.
    Agent,
}

impl Budget {
    pub fn limit(self) -> u64 {
        self.most.or(self.tokens).unwrap_or_default()
    }

    /// Whether it follows single agents, which takes their every call.
    pub fn follows_agents(self) -> bool {
        self.tokens.is_some() || self.per == Per::Live
    }

    /// Why it could never work.
    pub(super) fn fault(self) -> Option<&'static str> {
        Some(match (self.most, self.tokens, self.per) {
            (None, None, _) => "has a budget with no limit; add `most` or `tokens`",
            (Some(_), Some(_), _) => {
                "has a budget with both `most` and `tokens`; keep one, and write a second rule"
            }
            _ if self.limit() == 0 => "has a budget of 0; raise it, or take `budget` out",
            (Some(_), _, Per::Agent) => {
                "counts calls per `agent`; use `live`, `turn`, `session` or `day`"
            }
            (_, Some(_), Per::Live | Per::Turn | Per::Day) => {
                "counts tokens, which needs `per = \"agent\"` or `per = \"session\"`"
            }
            _ => return None,
        })
    }
}
