//! What no payload says, from the one record that Copilot keeps for a session and all its agents.

use super::protocol::END_EVENT;
use super::{Copilot, own_folder};
use crate::hosts::followed::{Followed, sum};
use crate::machine::{Facts, appended};
use crate::model::budget::{AgentFate, AgentNews, Charge, Meter, Subagent};
use crate::text::json::{Json, Object};
use crate::text::path;
use std::time::Duration;

const RECENT_BYTES: u64 = 4 << 20;
/// A session whose record has not grown for so long is not searched for an agent.
const LONGEST_SILENCE: Duration = Duration::from_secs(3600);
/// The client writes its record a moment late.
const PAUSE: Duration = Duration::from_millis(50);
const MOST_PAUSES: usize = 20;

fn sessions_folder(facts: &dyn Facts) -> String {
    own_folder(facts) + "/session-state"
}

fn record_of(session: &str, facts: &dyn Facts) -> String {
    format!("{}/{session}/events.jsonl", sessions_folder(facts))
}

/// The root session of a sub-agent's event, which bears another id.
pub fn root(payload: &Object, facts: &dyn Facts) -> Option<String> {
    let parent = payload.text("parent_agent_id")?;
    if let Some(record) = payload.text("transcript_path").or(payload.text("transcriptPath")) {
        return Some(path::name(path::parent(&record)?).to_owned());
    }
    let folder = sessions_folder(facts);
    if facts.exists(&path::join(&folder, &parent)) {
        return Some(parent);
    }
    let mark = format!(r#""agentId":"{parent}""#);
    let has_parent = |session: &String| {
        let record = record_of(session, facts);
        crate::store::is_younger(&record, LONGEST_SILENCE)
            && appended::end_of(&record, RECENT_BYTES).is_some_and(|(end, _)| end.contains(&mark))
    };
    let found = facts.list(&folder).into_iter().map(|(name, _)| name).find(has_parent);
    found.or(Some(parent))
}

/// The sub-agent that a row is about, and its `data`.
fn row_of_type(line: &str, kind: &str) -> Option<(Option<String>, Object)> {
    line.strip_prefix(r#"{"type":""#)?.strip_prefix(kind)?.strip_prefix('"')?;
    let row = Json::new(line.to_owned()).object().ok()?;
    Some((row.text("agentId"), row.require_object("data").ok()?))
}

/// The same for one sub-agent or, with `None`, the root.
fn data_in(line: &str, kind: &str, agent: Option<&str>) -> Option<Object> {
    row_of_type(line, kind).filter(|(own, _)| own.as_deref() == agent).map(|(_, data)| data)
}

pub struct ModelInUse {
    pub name: Option<String>,
    /// Whether GitHub's own service surely runs it, and not a provider of the user's.
    pub is_githubs: bool,
}

pub fn model_of(
    session: &str,
    agent: Option<&str>,
    may_wait: bool,
    facts: &dyn Facts,
) -> ModelInUse {
    let record = record_of(session, facts);
    let may_wait = may_wait && path::parent(&record).is_some_and(|folder| facts.exists(folder));
    let (mut name, mut has_answered, mut has_own_provider) = (None, false, false);
    for _ in 0..MOST_PAUSES {
        appended::last_lines(&record, RECENT_BYTES, &mut |line| {
            let field = |kind, key| data_in(line, kind, agent)?.text(key);
            let answering = field("assistant.message", "model");
            has_answered |= answering.is_some();
            has_own_provider |= line.contains(r#""isByok":true"#);
            let chosen = field("session.model_change", "newModel")
                .or_else(|| field("session.start", "selectedModel"));
            name = answering.or(chosen).or(name.take());
        });
        if has_answered || !may_wait {
            break;
        }
        std::thread::sleep(PAUSE);
    }
    ModelInUse { name, is_githubs: has_answered && !has_own_provider }
}

impl Followed for Copilot {
    fn news(&self, payload: &Object, facts: &dyn Facts) -> Option<AgentNews> {
        payload.text("hook_event_name").filter(|event| event == END_EVENT)?;
        let (agent, role) = (payload.text("agent_id"), payload.text("agent_type"));
        let fates = vec![AgentFate::Ended(Subagent { call: None, agent, role })];
        Some(AgentNews { session: root(payload, facts)?, fates, reaches_parent: false })
    }

    /// No event follows an agent that fails.
    fn unreported(&self, _: &Object, open: &[Charge], facts: &dyn Facts) -> Vec<AgentFate> {
        let mut fates = Vec::new();
        let Some(Charge { session, .. }) = open.first() else { return fates };
        appended::last_lines(&record_of(session, facts), RECENT_BYTES, &mut |line| {
            let Some((agent, data)) = row_of_type(line, "subagent.failed") else { return };
            let role = data.text("agentName");
            fates.push(AgentFate::Ended(Subagent { call: None, agent, role }));
        });
        fates
    }

    fn read_usage(&self, payload: &Object, meter: &mut Meter, facts: &dyn Facts) {
        let session = root(payload, facts).or_else(|| payload.text("session_id"));
        let (record, agent) =
            (record_of(&session.unwrap_or_default(), facts), payload.text("agent_id"));
        meter.offset = appended::lines_after(&record, meter.offset, &mut |line| {
            let data = data_in(line, "session.usage_record", agent.as_deref());
            if let Some(Ok(usage)) = data.map(|data| data.require_object("usage")) {
                let used = sum(&usage, &["inputTokens", "outputTokens"]);
                meter.rise_to(meter.tokens.saturating_add(used));
            }
        });
    }

    fn knows_agents_by_role(&self) -> bool {
        true
    }
}
