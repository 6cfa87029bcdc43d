//! What a host reveals of its sub-agents' lives and tokens. By default it is nothing.

use crate::machine::Facts;
use crate::model::budget::{AgentFate, AgentNews, Charge, Meter};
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
