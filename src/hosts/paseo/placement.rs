//! A caller's place among Paseo's agents.

use super::record::Agent;
use super::{AGENT_VARIABLE, tools};
use crate::machine::Facts;
use crate::model::call::{Action, Call, Placement};

/// Fills in what Paseo knows of the caller, for a host with one process an agent.
pub fn adopt(call: &mut Call, facts: &dyn Facts) {
    let Some(id) = facts.env(AGENT_VARIABLE) else { return };
    call.caller.orchestrated = true;
    let near = facts.env("PASEO_AGENT_CWD").unwrap_or_else(|| call.cwd.clone());
    if let Some(agent) = Agent::with_id(facts, &id, &near) {
        // A client that the agent started inherits its variables, but not its model.
        let is_itself = agent.session.as_ref().is_none_or(|session| *session == call.session);
        place_under(call, agent, is_itself, facts);
    }
}

/// The same for OpenCode, whose one server may hold many agents, so that only the session tells.
pub fn adopt_by_session(call: &mut Call, facts: &dyn Facts) {
    call.caller.orchestrated = facts.env(AGENT_VARIABLE).is_some()
        || facts.env("OPENCODE_CONFIG_CONTENT").is_some_and(|config| config.contains("paseo"));
    let is_its_tool = matches!(&call.action, Action::Mcp(name) if name.starts_with(tools::SERVER));
    let near = call.started_in.as_ref().unwrap_or(&call.cwd);
    if (call.caller.orchestrated || is_its_tool)
        && let Some(agent) = Agent::with_session(facts, &call.session, near)
    {
        place_under(call, agent, true, facts);
    }
}

pub fn place_under(call: &mut Call, mut agent: Agent, is_itself: bool, facts: &dyn Facts) {
    let caller = &mut call.caller;
    caller.orchestrated = true;
    let is_top_level = caller.agent.is_none();
    agent.trace_parents(facts);
    if agent.depth > 0 {
        caller.depth = Some(agent.depth + caller.depth.unwrap_or(u32::from(!is_top_level)));
        caller.agent.get_or_insert_with(|| agent.id.clone());
    }
    if is_top_level {
        caller.role = agent.role.clone().or(caller.role.take());
    }
    if is_top_level && is_itself && caller.model.is_none() {
        caller.model = agent.models.first().cloned();
    }
    let Agent { depth, parent_session, provider, models, .. } = agent;
    call.placement = Some(Box::new(Placement { depth, parent_session, provider, models }));
}
