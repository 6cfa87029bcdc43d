//! Where a sub-agent comes from. No payload says, but the client writes a small record beside the
//! transcript before the agent's first call.

use crate::machine::Facts;
use crate::model::call::{Action, Call, Dispatch};
use crate::text::json::{Json, Object};

const MOST_ANCESTORS: usize = 16;

pub fn record(payload: &Object, agent: &str, facts: &dyn Facts) -> Option<Object> {
    let transcript = payload.text("transcript_path")?;
    let file = format!("{}/subagents/agent-{agent}.meta.json", transcript.strip_suffix(".jsonl")?);
    Json::new(facts.read(&file).ok()?).object().ok()
}

pub fn trace(payload: &Object, call: &mut Call, facts: &dyn Facts) {
    let record = |agent: &str| record(payload, agent, facts);
    if let Some(own) = call.caller.agent.as_deref().and_then(record) {
        call.caller.dispatch = own.text("toolUseId");
        let above_session = call.placement.as_ref().map_or(0, |placement| placement.depth);
        let depth = own.get("spawnDepth").and_then(|depth| depth.decode::<u32>().ok());
        call.caller.depth = depth.map(|depth| depth.saturating_add(above_session));
        let parents = std::iter::successors(own.text("parentAgentId"), |child| {
            record(child)?.text("parentAgentId")
        });
        call.caller.ancestors = parents.take(MOST_ANCESTORS).collect();
    }
    // A message to an earlier agent wakes it.
    if let Some(agent) = call.input.text("to").filter(|_| call.tool == "SendMessage")
        && let Some(known) = record(&agent)
    {
        let prompt = call.input.text("message").unwrap_or_default();
        call.action = Action::Start(vec![Dispatch {
            role: known.text("agentType"),
            resumes: Some(agent),
            prompt,
            ..Dispatch::default()
        }]);
    }
    call.action
        .dispatches_mut()
        .iter_mut()
        .for_each(|dispatch| dispatch.id = payload.text("tool_use_id"));
}
