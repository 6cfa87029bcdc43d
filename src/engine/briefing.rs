//! What an agent is told as it starts, and again once it may have lost that.

use super::Answer;
use crate::hosts::{self, ORCHESTRATOR};
use crate::machine::process;
use crate::model::call::Call;
use crate::model::decision::Verdict;
use crate::policy::Policy;
use crate::setup::sync::{Documents, override_lines};
use crate::store::delivery;
use crate::text::{one_line, path};

const MOST_VOID_LINES: usize = 20;

impl Answer<'_> {
    pub(super) fn brief(&self, call: &Call) {
        process::never_refuse();
        let Self { host, payload, system, .. } = *self;
        let mut parts = self.void_overrides(call);
        parts.extend(Policy::load(&hosts::situation_of(call), system).briefing(&call.caller));
        parts.extend(self.documents(call));
        parts.retain(|part| !part.is_empty());
        if !parts.is_empty() {
            host.protocol.drop_known(&mut parts, payload, call, system);
            if host.repeats_calls && delivery::is_repeat(system, call, Verdict::Allow) {
                parts.clear();
            }
        }
        // An agent that cannot be told is still guarded.
        let _ = process::reply(&host.protocol.encode_briefing(payload, &parts));
    }

    /// Those that `sync` has no file for.
    fn documents(&self, call: &Call) -> Vec<String> {
        let by_hook = self.host.setup.gets_instructions_by_hook();
        if !by_hook && !is_run_by_the_orchestrator(call) {
            return Vec::new();
        }
        let mut documents = Documents::new(self.system);
        // Also where it is synced, so that the orchestrator's document includes none of it again.
        let shared = documents.instructions(Some(self.host.name.name()));
        let own = is_run_by_the_orchestrator(call)
            .then(|| documents.text(&format!("orchestrators/{}.md", ORCHESTRATOR.name.name())));
        by_hook.then_some(shared).into_iter().chain(own).collect()
    }

    fn void_overrides(&self, call: &Call) -> Vec<String> {
        let mut lines = override_lines::against_seals(&call.cwd, &[self.host.setup], self.system);
        lines.retain(|line| match path::parent(&line.origin.file).map(path::name) {
            Some("adapters") => path::name(&line.origin.file).starts_with(self.host.name.name()),
            Some("orchestrators") => is_run_by_the_orchestrator(call),
            _ => true,
        });
        let told = lines.iter().take(MOST_VOID_LINES).map(|line| {
            one_line(&format!(
                "hx-hook: the override at {} is void: {}. Follow the sealed section.",
                line.origin, line.message
            ))
        });
        told.collect()
    }
}

/// Not so for a sub-agent that such an agent starts with its own client's tool.
fn is_run_by_the_orchestrator(Call { caller, placement, .. }: &Call) -> bool {
    let is_its_child = placement
        .as_ref()
        .is_some_and(|place| place.depth > 0 && caller.depth == Some(place.depth));
    caller.orchestrated && (caller.agent.is_none() || is_its_child)
}
