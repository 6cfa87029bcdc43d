//! How Claude Code's sub-agents end, and what they use. `SubagentStop` only comes after a normal
//! end, so every other sign of an end counts too.

use super::protocol::in_project;
use super::{ClaudeCode, lineage};
use crate::data::format::condition::HostName;
use crate::hosts::common;
use crate::hosts::followed::{Followed, sum};
use crate::machine::{Facts, appended};
use crate::model::budget::{AgentFate, AgentNews, Charge, Meter, Stage, Subagent};
use crate::model::call::{Action, Call, Caller};
use crate::text::json::{Json, Object};
use serde_json::Value;

const DISPATCHES: [&str; 4] = ["Agent", "Task", "Workflow", "SendMessage"];
const TOKENS: [&str; 4] =
    ["input_tokens", "output_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
/// How much of a transcript's end is searched for the results of recent calls.
const RECENT_BYTES: u64 = 1 << 20;

impl Followed for ClaudeCode {
    fn news(&self, payload: &Object, facts: &dyn Facts) -> Option<AgentNews> {
        let event = payload.text("hook_event_name")?;
        let agent = payload.text("agent_id");
        let caller = || common::by_caller(HostName::ClaudeCode, payload, Action::Other, facts);
        let fates = match event.as_str() {
            "PostToolUse" | "PostToolUseFailure" => vec![after_call(payload)?],
            "UserPromptSubmit" => notified(&payload.text("prompt")?)?,
            "SubagentStop" | "StopFailure" if agent.is_some() => {
                let record = lineage::record(payload, agent.as_deref()?, facts);
                let call = record.and_then(|record| record.text("toolUseId"));
                vec![ended(call, agent.clone()), AgentFate::Stopped(agent)]
            }
            "Stop" | "StopFailure" | "Interrupt" => {
                let by = caller().caller.agent;
                let running = running(payload).map(|agents| AgentFate::Running(by.clone(), agents));
                running.into_iter().chain([AgentFate::Stopped(by)]).collect()
            }
            _ => return None,
        };
        let reaches_parent = event.starts_with("PostToolUse") || event == "UserPromptSubmit";
        Some(AgentNews { session: payload.text("session_id")?, fates, reaches_parent })
    }

    /// No event follows a call that the user declines with a comment, or that the client or another
    /// hook refuses. The caller's transcript shows it as an error.
    fn unreported(&self, payload: &Object, open: &[Charge], facts: &dyn Facts) -> Vec<AgentFate> {
        let waiting = open.iter().filter(|charge| charge.stage != Stage::Detached);
        let calls: Vec<_> = waiting.filter_map(|charge| charge.call.as_ref()).collect();
        let mut fates = Vec::new();
        if let Some(file) = (!calls.is_empty()).then(|| transcript(payload, facts)).flatten() {
            appended::last_lines(&file, RECENT_BYTES, &mut |line| {
                let row = line.contains("\"is_error\"").then(|| line.parse::<Value>().ok());
                let row = row.flatten().unwrap_or_default();
                for block in row["message"]["content"].as_array().into_iter().flatten() {
                    let call = calls.iter().find(|call| block["tool_use_id"] == call.as_str());
                    let failed = call.filter(|_| block["is_error"] == true);
                    fates.extend(failed.map(|&call| AgentFate::Failed(call.clone())));
                }
            });
        }
        fates
    }

    fn read_usage(&self, payload: &Object, meter: &mut Meter, facts: &dyn Facts) {
        count(transcript(payload, facts), meter);
    }

    /// The event may be its parent's, whose role and model the payload then has.
    fn end_of(&self, payload: &Object, agent: &str, facts: &dyn Facts) -> Option<Box<Call>> {
        let mut end = in_project(common::end(HostName::ClaudeCode, payload, facts), facts);
        if payload.text("agent_id").as_deref() != Some(agent) {
            let role = lineage::record(payload, agent, facts).and_then(|it| it.text("agentType"));
            end.caller = Caller { agent: Some(agent.to_owned()), role, ..Caller::default() };
        }
        Some(end)
    }

    fn read_last_usage(&self, payload: &Object, meter: &mut Meter, facts: &dyn Facts) {
        count(transcript_of(payload, meter.agent.clone(), facts), meter);
    }

    fn can_end_agents(&self) -> bool {
        true
    }
}

fn ended(call: Option<String>, agent: Option<String>) -> AgentFate {
    AgentFate::Ended(Subagent { call, agent, role: None })
}

fn after_call(payload: &Object) -> Option<AgentFate> {
    let tool = payload.text("tool_name")?;
    let has_failed = || payload.text("hook_event_name").is_some_and(|it| it.ends_with("Failure"));
    if tool == "TaskStop" && !has_failed() {
        return Some(ended(
            None,
            Some(payload.require_object("tool_input").ok()?.text("task_id")?),
        ));
    }
    if !DISPATCHES.contains(&&*tool) || tool == "SendMessage" && !has_failed() {
        return None;
    }
    let call = Some(payload.text("tool_use_id")?);
    let response = payload.require_object("tool_response").unwrap_or_default();
    let agent = response.text("agentId").or_else(|| response.text("taskId"));
    Some(match response.text("status").as_deref() {
        Some("completed") | None => ended(call, agent),
        Some(_) => AgentFate::Detached(Subagent { call, agent, role: None }),
    })
}

/// The ends that a prompt of the client's own reports. A monitor's event has no status.
fn notified(prompt: &str) -> Option<Vec<AgentFate>> {
    let notices = prompt.strip_prefix("<task-notification>")?.split("<task-notification>");
    let end = |notice: &str| {
        let field = |tag: &str| Some(notice.split_once(tag)?.1.split_once('<')?.0.to_owned());
        field("<status>").filter(|status| status != "running")?;
        Some(ended(field("<tool-use-id>"), Some(field("<task-id>")?)))
    };
    Some(notices.filter_map(end).collect())
}

fn running(payload: &Object) -> Option<Vec<String>> {
    let tasks: Value = payload.get("background_tasks")?.raw().parse().ok()?;
    Some(tasks.as_array()?.iter().filter_map(|task| Some(task["id"].as_str()?.into())).collect())
}

/// That of the agent which the event comes from.
fn transcript(payload: &Object, facts: &dyn Facts) -> Option<String> {
    transcript_of(payload, payload.text("agent_id"), facts)
}

fn transcript_of(payload: &Object, agent: Option<String>, facts: &dyn Facts) -> Option<String> {
    let session = payload.text("transcript_path")?;
    let Some(agent) = agent else { return Some(session) };
    let folder = [session.strip_suffix(".jsonl")?, "/subagents"].concat();
    let existing = |folder: &str| {
        Some(format!("{folder}/agent-{agent}.jsonl")).filter(|file| facts.exists(file))
    };
    existing(&folder).or_else(|| {
        let runs = facts.list(&format!("{folder}/workflows"));
        runs.iter().find_map(|(run, _)| existing(&format!("{folder}/workflows/{run}")))
    })
}

/// Each block of a response has a row of its own, which repeats the response's usage.
fn count(transcript: Option<String>, meter: &mut Meter) {
    let Some(file) = transcript else { return };
    meter.offset = appended::lines_after(&file, meter.offset, &mut |line| {
        let Some((id, tokens, model)) = response(line) else { return };
        if id != meter.latest {
            (meter.latest, meter.before_latest) = (id, meter.tokens);
            meter.responses += 1;
        }
        // The client writes its own errors as responses of a made-up model, with no tokens.
        if tokens > 0 {
            meter.model = model;
        }
        meter.tokens = meter.tokens.max(meter.before_latest.saturating_add(tokens));
    });
}

/// Its id, its tokens and its model.
fn response(line: &str) -> Option<(String, u64, Option<String>)> {
    let row = line.contains("\"usage\"").then(|| Json::new(line.to_owned()).object().ok())??;
    let message = row.require_object("message").ok()?;
    let tokens = sum(&message.require_object("usage").ok()?, &TOKENS);
    Some((message.text("id")?, tokens, message.text("model")))
}
