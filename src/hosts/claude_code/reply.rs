//! The reply that Claude Code reads from stdout.

use super::workflow;
use crate::hosts::{Reply, paseo};
use crate::model::call::{Action, Model};
use crate::model::decision::Verdict;
use crate::text::json::Object;
use serde::Serialize;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Output<'a> {
    system_message: &'a str,
    hook_specific_output: Specific<'a>,
    /// `false` ends the agent.
    #[serde(skip_serializing_if = "Option::is_none")]
    r#continue: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    stop_reason: Option<&'a str>,
}

/// A `null` would make the client drop the whole reply, so absent fields are left out.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Specific<'a> {
    hook_event_name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    permission_decision: Option<Verdict>,
    #[serde(skip_serializing_if = "Option::is_none")]
    permission_decision_reason: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    updated_input: Option<Object>,
    #[serde(skip_serializing_if = "Option::is_none")]
    additional_context: Option<&'a str>,
}

pub fn encode(payload: &Object, reply: &Reply) -> String {
    if reply.report.is_empty() {
        return String::new();
    }
    let event = payload.text("hook_event_name").unwrap_or_else(|| "PreToolUse".into());
    // A rewrite goes with no decision, since `allow` would skip the user's own prompt.
    let stops = reply.verdict > Verdict::Rewrite;
    let output = Specific {
        hook_event_name: &event,
        permission_decision: stops.then_some(reply.verdict),
        permission_decision_reason: stops.then_some(reply.report),
        updated_input: reply.rewrite.map(|(before, after)| updated_input(payload, before, after)),
        additional_context: (reply.verdict != Verdict::Deny).then_some(reply.report),
    };
    serde_json::to_string(&Output {
        system_message: reply.report,
        hook_specific_output: output,
        r#continue: reply.ends_agent.map(|_| false),
        stop_reason: reply.ends_agent,
    })
    .unwrap_or_default()
}

fn updated_input(payload: &Object, before: &Action, after: &Action) -> Object {
    let mut input = payload.require_object("tool_input").unwrap_or_default();
    match (before, after) {
        (_, Action::Shell(command)) => input.set("command", command.as_str()),
        (_, Action::Orchestrate(tool)) => return paseo::updated_input(&input, tool),
        (Action::Search(before), Action::Search(after)) => {
            let added = after.globs[before.globs.len()..].iter().cloned();
            let globs: Vec<_> = input.text("glob").into_iter().chain(added).collect();
            input.set("glob", globs.join(" "));
        }
        (Action::Start(before), Action::Start(after)) => match input.text("script") {
            Some(script) => input.set("script", workflow::capped(&script, before, after)),
            None => {
                for (before, after) in before.iter().zip(after) {
                    if let Model::Known(model) = &after.model
                        && after.model != before.model
                    {
                        input.set("model", model.as_str());
                    }
                    if after.effort != before.effort {
                        input.set("effort", after.effort.clone());
                    }
                }
            }
        },
        _ => {}
    }
    input
}
