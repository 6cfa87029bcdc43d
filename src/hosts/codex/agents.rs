//! How Codex's sub-agents end, and what they use. Each has a transcript of its own.

use super::Codex;
use crate::data::format::condition::HostName;
use crate::hosts::common;
use crate::hosts::followed::Followed;
use crate::machine::{Facts, appended};
use crate::model::budget::{AgentFate, AgentNews, Charge, Meter, Subagent};
use crate::model::call::Call;
use crate::text::json::Object;
use crate::text::path;
use serde_json::Value;

/// How much of a transcript's end is searched for the end of its turn.
const RECENT_BYTES: u64 = 64 << 10;

impl Followed for Codex {
    fn news(&self, payload: &Object, _: &dyn Facts) -> Option<AgentNews> {
        payload.text("hook_event_name").filter(|event| event == "SubagentStop")?;
        let (agent, role) = (payload.text("agent_id"), payload.text("agent_type"));
        let fates = vec![AgentFate::Ended(Subagent { call: None, agent, role })];
        Some(AgentNews { session: payload.text("session_id")?, fates, reaches_parent: false })
    }

    /// No event follows an API error or an interrupt, but the agent's transcript shows both.
    fn unreported(&self, payload: &Object, open: &[Charge], facts: &dyn Facts) -> Vec<AgentFate> {
        let own = payload.text("transcript_path").unwrap_or_default();
        let Some(folder) = path::parent(&own) else { return Vec::new() };
        let files = facts.list(folder);
        let ended = |charge: &Charge| {
            let ending = [charge.agent.as_deref()?, ".jsonl"].concat();
            let (name, _) = files.iter().find(|(name, _)| name.ends_with(&ending))?;
            let mut has_ended = false;
            appended::last_lines(&path::join(folder, name), RECENT_BYTES, &mut |line| {
                match event_in(line)["type"].as_str() {
                    Some("task_complete" | "turn_aborted") => has_ended = true,
                    Some("task_started") => has_ended = false,
                    _ => {}
                }
            });
            let agent = charge.agent.clone();
            has_ended.then(|| AgentFate::Ended(Subagent { agent, ..Subagent::default() }))
        };
        open.iter().filter_map(ended).collect()
    }

    fn read_usage(&self, payload: &Object, meter: &mut Meter, _: &dyn Facts) {
        let file =
            payload.text("agent_transcript_path").or_else(|| payload.text("transcript_path"));
        meter.offset =
            appended::lines_after(&file.unwrap_or_default(), meter.offset, &mut |line| {
                if line.contains("\"token_count\"") {
                    let total =
                        event_in(line)["info"]["total_token_usage"]["total_tokens"].as_u64();
                    meter.rise_to(total.unwrap_or_default());
                }
            });
    }

    fn end_of(&self, payload: &Object, _: &str, facts: &dyn Facts) -> Option<Box<Call>> {
        Some(common::end(HostName::Codex, payload, facts))
    }

    fn knows_agents_by_role(&self) -> bool {
        true
    }
}

fn event_in(row: &str) -> Value {
    let mut row: Value = row.parse().unwrap_or_default();
    row.get_mut("payload").map(Value::take).unwrap_or_default()
}
