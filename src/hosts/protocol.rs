//! How the hook talks to a host: events in, replies out.

use super::followed::{Followed, Unfollowed};
use super::{Host, Outputs, common};
use crate::machine::Facts;
use crate::model::abilities::Abilities;
use crate::model::call::{Action, Call, Said};
use crate::model::decision::Verdict;
use crate::model::fault::Fault;
use crate::store::asks::{AskNews, Asker};
use crate::text::json::Object;

pub trait Protocol: Sync {
    /// Whether a payload that comes with no host's name looks like this one's.
    fn recognises(&self, payload: &Object) -> bool;
    fn decode(&self, payload: &Object, facts: &dyn Facts) -> Result<Event, Fault>;
    /// What goes to stdout, with status 0.
    fn encode(&self, payload: &Object, reply: &Reply) -> String;
    /// The most that the host can do with such a call. One event may allow less.
    fn abilities(&self, call: &Call) -> Abilities;
    /// What the host sends when its agent runs a shell command.
    fn shell_payload(&self, command: &str, cwd: &str) -> serde_json::Value;

    /// Set if its events show what a call has returned.
    fn outputs(&self) -> Option<&'static dyn Outputs> {
        None
    }

    fn followed(&self) -> &'static dyn Followed {
        &Unfollowed
    }

    /// Whether the user sees a report in the reply to [`Event::UserSpoke`].
    fn shows_reply_to_prompt(&self) -> bool {
        true
    }

    /// Whether the agent reads the report on a call that goes ahead. If not, a warning waits for
    /// [`Event::Finished`].
    fn tells_agent_before_a_call(&self) -> bool {
        true
    }

    /// The reply to [`Event::NeedsBriefing`].
    fn encode_briefing(&self, payload: &Object, parts: &[String]) -> String {
        common::added_context(payload, parts)
    }

    /// Takes out the parts of a briefing that the agent has from elsewhere.
    fn drop_known(&self, _parts: &mut Vec<String>, _: &Object, _: &Call, _: &dyn Facts) {}

    /// Another host that has sent this payload through this one's registration.
    fn real_sender(&self, _payload: &Object) -> Option<&'static Host> {
        None
    }

    /// [`Call::delivery`], where that takes a look-up which only a stopped call should pay for.
    fn delivery(&self, _payload: &Object, _facts: &dyn Facts) -> Option<String> {
        None
    }

    /// Whether this run's prompt could be answered by a machine, or by nobody. It takes look-ups
    /// that only a call which asks should pay for.
    fn lacks_a_person(&self, _payload: &Object, _call: &Call, _facts: &dyn Facts) -> bool {
        false
    }

    /// What the caller has said. The first look does not wait for the host to catch up.
    fn said(&self, _payload: &Object, _may_wait: bool, _facts: &dyn Facts) -> Said {
        Said::default()
    }

    /// The reply that has the host send the call again, with what the caller has said.
    fn ask_what_was_said(&self, _payload: &Object) -> Option<&'static str> {
        None
    }

    /// The reply to [`Event::AgentEnded`] that sends the agent back to work, if it still can be.
    fn send_back(&self, _payload: &Object, _report: &str) -> Option<String> {
        None
    }

    /// What the event tells about asks, on a host that prompts.
    fn ask_news(&self, _payload: &Object, _facts: &dyn Facts) -> Option<(Asker, AskNews)> {
        None
    }

    /// Adds what only team rules need and takes further look-ups: how agents are related.
    fn trace(&self, _payload: &Object, _call: &mut Call, _facts: &dyn Facts) {}
}

pub enum Event {
    Call(Box<Call>, Abilities),
    /// A person typed an approval into this session.
    Approve {
        session: String,
        words: String,
    },
    /// A sub-agent's dispatch has ended. It may be told more than once.
    AgentEnded(Box<Call>),
    /// This call of the native browser has failed as not connected.
    BrowserLost(Box<Call>),
    /// The user has written to this root session.
    UserSpoke(Box<Call>),
    /// This caller starts, is resumed, or has had its context compacted.
    NeedsBriefing(Box<Call>),
    /// This call has run. Its action is not decoded.
    Finished(Box<Call>),
    /// Something other than a call that must be blocked, with the report.
    Block(String),
    Ignored,
}

impl Event {
    pub(super) fn call_mut(&mut self) -> Option<&mut Call> {
        match self {
            Self::Call(call, _)
            | Self::AgentEnded(call)
            | Self::BrowserLost(call)
            | Self::UserSpoke(call)
            | Self::NeedsBriefing(call)
            | Self::Finished(call) => Some(call),
            Self::Approve { .. } | Self::Block(_) | Self::Ignored => None,
        }
    }

    /// For a host whose session may have started in another folder than the event's.
    pub(super) fn started_in(mut self, start: Option<String>) -> Self {
        if let Some(call) = self.call_mut() {
            common::start_in(call, start);
        }
        self
    }
}

pub struct Reply<'a> {
    pub verdict: Verdict,
    /// Empty when there is nothing to say.
    pub report: &'a str,
    /// The action before and after a rewrite.
    pub rewrite: Option<(&'a Action, &'a Action)>,
    /// With a deny: the caller is ended, and this is what its parent is to be told.
    pub ends_agent: Option<&'a str>,
}

impl Reply<'_> {
    pub const SILENT: Reply<'static> =
        Reply { verdict: Verdict::Allow, report: "", rewrite: None, ends_agent: None };

    /// For hx-hook's own plugins, to which a warning is no objection but a report to pass on.
    pub fn plugin_verdict(&self) -> Verdict {
        if self.verdict == Verdict::Warn { Verdict::Allow } else { self.verdict }
    }
}
