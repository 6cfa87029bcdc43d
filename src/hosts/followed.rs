//! What a host reveals of its sub-agents' lives and tokens. By default it is nothing.

use crate::machine::Facts;
use crate::model::budget::{AgentFate, AgentNews, Charge, Meter};
use crate::model::call::Call;
use crate::text::json::Object;

pub trait Followed: Sync {
    /// What an event that is no call tells. It must cost an ordinary call's result no look-up.
    fn news(&self, _payload: &Object, _facts: &dyn Facts) -> Option<AgentNews> {
        None
    }

    /// What the host's own files tell of these charges' calls and agents, where no event does.
    fn unreported(
        &self,
        _payload: &Object,
        _open: &[Charge],
        _facts: &dyn Facts,
    ) -> Vec<AgentFate> {
        Vec::new()
    }

    /// Adds what the event's agent has used since the meter was last read.
    fn read_usage(&self, _payload: &Object, _meter: &mut Meter, _facts: &dyn Facts) {}

    /// The end of this sub-agent, which the event tells of. `None` if it hides what the agent used.
    fn end_of(&self, _payload: &Object, _agent: &str, _facts: &dyn Facts) -> Option<Box<Call>> {
        None
    }

    /// Adds what the meter's agent has used, on the event of [`Self::end_of`].
    fn read_last_usage(&self, payload: &Object, meter: &mut Meter, facts: &dyn Facts) {
        self.read_usage(payload, meter, facts);
    }

    /// Whether it obeys [`super::Reply::ends_agent`].
    fn can_end_agents(&self) -> bool {
        false
    }

    /// Whether its agents run in the background, and only a role ties one to its dispatch.
    fn knows_agents_by_role(&self) -> bool {
        false
    }
}

pub struct Unfollowed;

impl Followed for Unfollowed {}

/// The sum of those of the fields that are counts.
pub fn sum(object: &Object, fields: &[&str]) -> u64 {
    let counts = fields.iter().filter_map(|field| object.get(field)?.raw().parse().ok());
    counts.fold(0, u64::saturating_add)
}
