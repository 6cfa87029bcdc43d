//! What an agent is told as it starts, and again once it may have lost that.

use super::Answer;
use crate::hosts;
use crate::machine::process;
use crate::model::call::Call;
use crate::model::decision::Verdict;
use crate::policy::Policy;
use crate::store::delivery;

impl Answer<'_> {
    pub(super) fn brief(&self, call: &Call) {
        process::never_refuse();
        let Self { host, payload, system, .. } = *self;
        let policy = Policy::load(&hosts::situation_of(call), system);
        let mut parts = policy.briefing(&call.caller);
        if !parts.is_empty() {
            host.protocol.drop_known(&mut parts, payload, call, system);
            if host.repeats_calls && delivery::is_repeat(system, call, Verdict::Allow) {
                parts.clear();
            }
        }
        // An agent that cannot be told is still guarded.
        let _ = process::reply(&host.protocol.encode_briefing(payload, &parts));
    }
}
