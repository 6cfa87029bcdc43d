//! Claude Code.

mod browser;
mod definitions;
mod lineage;
pub mod transcript;
mod workflow;

use super::{Abilities, Event, Host, HostName, Prompt, Reply, common, paseo};
use crate::call::{Action, Call, Change, Model, Route, Search};
use crate::decision::Verdict;
use crate::facts::Facts;
use crate::fault::Fault;
use crate::json::Object;
use crate::path;
pub use browser::TOOL_PREFIX as BROWSER_TOOL_PREFIX;
use definitions::Definitions;
use serde::Serialize;

/// The skill through which a person approves a refusal.
pub const APPROVE_SKILL: &str = "hx-approve";
/// The settings that no user or project can override.
pub const MANAGED_SETTINGS: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode/managed-settings.json"
} else {
    "/etc/claude-code/managed-settings.json"
};
const INLINE_COMMAND: &str = "PreSkillShellCommand";

pub struct ClaudeCode;

impl Host for ClaudeCode {
    fn decode(&self, payload: &Object, facts: &dyn Facts) -> Result<Event, Fault> {
        let is_attended =
            || facts.env("CLAUDE_CODE_SESSION_ATTENDED").is_some_and(|value| value == "1");
        let event = payload.text("hook_event_name");
        Ok(match event.as_deref().unwrap_or("PreToolUse") {
            "PreToolUse" => {
                let call = call(payload, facts)?;
                let prompt = match () {
                    () if call.caller.orchestrated => Prompt::Machine,
                    () if is_attended() => Prompt::Person,
                    () => Prompt::Unattended,
                };
                Event::Call(call, Abilities { rewrites: true, prompt })
            }
            INLINE_COMMAND => Event::Call(
                call(payload, facts)?,
                Abilities { rewrites: false, prompt: Prompt::None },
            ),
            "UserPromptExpansion"
                if payload.text("command_name").as_deref() == Some(APPROVE_SKILL) =>
            {
                let client = facts.env("CLAUDE_PID").and_then(|id| id.parse().ok());
                let is_nested = client.is_some_and(crate::system::agent::started);
                if is_attended() && payload.get("agent_id").is_none() && !is_nested {
                    let words = payload.text("command_args").unwrap_or_default();
                    Event::Approve { session: payload.require("session_id")?, words }
                } else {
                    Event::Block(
                        "hx-hook: only a person can approve a call, in a terminal session that no agent started.".into(),
                    )
                }
            }
            "PostToolUse" | "PostToolUseFailure" => browser::after_call(payload, facts)?,
            "UserPromptSubmit" => browser::prompt(payload),
            "SubagentStop" => Event::AgentEnded(in_project(
                common::end(HostName::ClaudeCode, payload, facts),
                facts,
            )),
            "ConfigChange" => settings_change(payload, facts),
            _ => Event::Ignored,
        })
    }

    /// Registered in both managed and user settings, the hook gets each call twice.
    fn delivery(&self, payload: &Object, facts: &dyn Facts) -> Option<String> {
        payload.text("tool_use_id").filter(|_| facts.exists(MANAGED_SETTINGS))
    }

    fn trace(&self, payload: &Object, call: &mut Call, facts: &dyn Facts) {
        lineage::trace(payload, call, facts);
    }

    fn encode(&self, payload: &Object, reply: &Reply) -> String {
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
            updated_input: reply
                .rewrite
                .map(|(before, after)| updated_input(payload, before, after)),
            additional_context: (reply.verdict != Verdict::Deny).then_some(reply.report),
        };
        serde_json::to_string(&Output {
            system_message: reply.report,
            hook_specific_output: output,
        })
        .unwrap_or_default()
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Output<'a> {
    system_message: &'a str,
    hook_specific_output: Specific<'a>,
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

fn call(payload: &Object, facts: &dyn Facts) -> Result<Box<Call>, Fault> {
    let mut call = in_project(common::call(HostName::ClaudeCode, payload, facts)?, facts);
    call.action = action(&call, facts)?;
    paseo::describe_tool(&mut call, facts);
    Ok(call)
}

fn in_project(mut call: Box<Call>, facts: &dyn Facts) -> Box<Call> {
    let start = facts.env("CLAUDE_PROJECT_DIR").map(|folder| path::normalise(&folder));
    call.started_in = start.filter(|folder| *folder != call.cwd);
    call
}

fn action(call: &Call, facts: &dyn Facts) -> Result<Action, Fault> {
    let input = &call.input;
    let definitions = Definitions { call, facts };
    let change = |path, text, how| common::change(input, path, text, how);
    Ok(match call.tool.as_str() {
        "Monitor" if input.get("command").is_none() => {
            Action::Fetch(input.require_object("ws")?.require("url")?)
        }
        "Bash" | "Monitor" => Action::Shell(input.require("command")?),
        "PowerShell" => Action::Powershell(input.require("command")?),
        "Read" => Action::Read(input.require("file_path")?),
        "Write" => return change("file_path", "content", Change::Replace),
        "Edit" => return change("file_path", "new_string", Change::Edit),
        "MultiEdit" => return change("file_path", "edits", Change::Edit),
        "NotebookEdit" => return change("notebook_path", "new_source", Change::Edit),
        "Grep" if input.text("output_mode").as_deref() == Some("content") => {
            Action::Search(search(input)?)
        }
        "WebFetch" => Action::Fetch(input.require("url")?),
        "Agent" | "Task" => {
            let mut dispatch = definitions.agent(input.text("subagent_type"), input.text("model"));
            dispatch.effort = input.text("effort").or(dispatch.effort);
            dispatch.prompt = input.text("prompt").unwrap_or_default();
            Action::Start(vec![dispatch])
        }
        "Workflow" => Action::Start(workflow::dispatches(&definitions)),
        "Skill" => {
            let name = input.require("skill")?.trim_start_matches('/').to_owned();
            Action::Skill { starts: Vec::from_iter(definitions.skill(&name)), name }
        }
        tool => {
            let action = common::mcp_or_other(tool);
            let browsing = |name| super::browsing(call, name, input, Route::Fixed, facts);
            action.mcp_tool().and_then(browsing).unwrap_or(action)
        }
    })
}

fn search(input: &Object) -> Result<Search, Fault> {
    let written = input.text("glob").unwrap_or_default();
    let globs = written
        .split_whitespace()
        .flat_map(|glob| glob.split(if glob.contains('{') { ' ' } else { ',' }));
    let of_type = input.text("type").filter(|_| written.is_empty()).map(|name| format!("*.{name}"));
    Ok(Search {
        roots: vec![input.text("path").unwrap_or_else(|| ".".into())],
        patterns: vec![input.require("pattern")?],
        ignore_case: input.is_true("-i"),
        globs: globs.filter(|glob| !glob.is_empty()).map(str::to_owned).chain(of_type).collect(),
        skips_hidden: false,
        skips_ignored: true,
        route: Route::Input,
    })
}

fn updated_input(payload: &Object, before: &Action, after: &Action) -> Object {
    let mut input = payload.require_object("tool_input").unwrap_or_default();
    match (before, after) {
        (_, Action::Shell(command)) => input.set("command", command.as_str()),
        (_, Action::Orchestrate(tool)) => return paseo::updated_input(&input, tool),
        (Action::Search(before), Action::Search(after)) => {
            let added = after.globs[before.globs.len()..].iter().cloned();
            input.set(
                "glob",
                input.text("glob").into_iter().chain(added).collect::<Vec<_>>().join(" "),
            );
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

/// Keeps a change that would switch the hook off out of the running session.
fn settings_change(payload: &Object, facts: &dyn Facts) -> Event {
    let source = payload.text("source").unwrap_or_default();
    let Some(file) = payload.text("file_path").filter(|_| source.ends_with("_settings")) else {
        return Event::Ignored;
    };
    let read = |file: &str| {
        crate::json::Json::new(facts.read(file).unwrap_or_default()).object().unwrap_or_default()
    };
    let registers = |settings: &Object| {
        settings.get("hooks").is_some_and(|hooks| hooks.raw().contains("hook claude-code"))
    };
    let settings = read(&file);
    let cause = match () {
        () if registers(&read(MANAGED_SETTINGS)) => return Event::Ignored,
        () if settings.is_true("disableAllHooks") => "sets disableAllHooks",
        () if source == "user_settings" && !registers(&settings) => {
            "no longer registers hx-hook, or does not parse"
        }
        () => return Event::Ignored,
    };
    Event::Block(format!(
        "hx-hook: deny guard.hooks-off (sealed): {file} {cause}, so this session keeps its settings. Restart it to apply the change."
    ))
}
