//! Gemini CLI. Its `ask` can hang a headless run, and the payload does not say who is there.

use super::Gemini;
use crate::data::format::condition::HostName;
use crate::hosts::{Event, Outputs, Protocol, Reply, common};
use crate::machine::Facts;
use crate::model::abilities::{Abilities, Prompt};
use crate::model::call::{Action, Call, Change, Dispatch, Model, Search};
use crate::model::decision::Verdict;
use crate::model::fault::Fault;
use crate::text::json::Object;
use serde_json::Value;
use serde_json::json;

pub const EVENT: &str = "BeforeTool";
pub const PROMPT_EVENT: &str = "BeforeAgent";
pub const RESULT_EVENT: &str = "AfterTool";
pub const START_EVENT: &str = "SessionStart";
pub const SHELL_TOOL: &str = "run_shell_command";

impl Protocol for Gemini {
    fn recognises(&self, payload: &Object) -> bool {
        payload
            .text("hook_event_name")
            .is_some_and(|event| [EVENT, PROMPT_EVENT, RESULT_EVENT].contains(&&*event))
    }

    fn decode(&self, payload: &Object, facts: &dyn Facts) -> Result<Event, Fault> {
        match payload.text("hook_event_name").as_deref().unwrap_or(EVENT) {
            EVENT => {}
            PROMPT_EVENT => return Ok(common::prompt(HostName::Gemini, payload, facts)),
            RESULT_EVENT => return Ok(common::finished(HostName::Gemini, payload, facts)),
            START_EVENT => return Ok(common::start(HostName::Gemini, payload, facts)),
            _ => return Ok(Event::Ignored),
        }
        let mut call = common::call(HostName::Gemini, payload, facts)?;
        call.action = match payload.require_object("mcp_context") {
            Ok(mcp) => {
                Action::Mcp([mcp.require("server_name")?, mcp.require("tool_name")?].join("/"))
            }
            Err(_) => action(&call, facts)?,
        };
        let is_shell = matches!(call.action, Action::Shell(_));
        let folder = call.input.text("dir_path").filter(|_| is_shell);
        common::run_in(&mut call, folder);
        let abilities = self.abilities(&call);
        Ok(Event::Call(call, abilities))
    }

    fn abilities(&self, call: &Call) -> Abilities {
        let rewrites = matches!(call.action, Action::Shell(_));
        Abilities { rewrites, prompt: Prompt::None }
    }

    fn outputs(&self) -> Option<&'static dyn Outputs> {
        Some(&Gemini)
    }

    fn shell_payload(&self, command: &str, cwd: &str) -> Value {
        common::shell_payload(EVENT, SHELL_TOOL, command, cwd)
    }

    fn tells_agent_before_a_call(&self) -> bool {
        false
    }

    fn encode(&self, payload: &Object, reply: &Reply) -> String {
        if reply.report.is_empty() {
            return String::new();
        }
        let mut output = json!({ "systemMessage": reply.report });
        if reply.verdict > Verdict::Rewrite {
            output["decision"] = "deny".into();
            output["reason"] = reply.report.into();
        } else if let Some(input) = common::with_new_command(payload, reply) {
            output["hookSpecificOutput"] = json!({ "tool_input": input });
        } else if !common::is_event(payload, EVENT) {
            output["hookSpecificOutput"] = json!({ "additionalContext": reply.report });
        }
        output.to_string()
    }
}

fn action(call: &Call, facts: &dyn Facts) -> Result<Action, Fault> {
    let input = &call.input;
    Ok(match call.tool.as_str() {
        SHELL_TOOL => Action::Shell(input.require("command")?),
        "read_file" => Action::Read(input.require("file_path")?),
        "write_file" => common::change(input, "file_path", "content", Change::Replace)?,
        "replace" => common::change(input, "file_path", "new_string", Change::Edit)?,
        "grep_search" | "search_file_content" if !input.is_true("names_only") => {
            Action::Search(search(input)?)
        }
        "web_fetch" => {
            let text = input.text("url").map_or_else(|| input.require("prompt"), Ok)?;
            let urls = text.split_whitespace().filter(|word| word.contains("://"));
            let urls = urls.map(|url| url.trim_matches(['(', ')', '<', '>', '"', '\'', ',', '.']));
            Action::Fetch(urls.collect::<Vec<_>>().join("\n"))
        }
        "activate_skill" => Action::Skill { name: input.require("name")?, starts: Vec::new() },
        "invoke_agent" => {
            let role = input.require("agent_name")?;
            // The call cannot name a model, so an inherited one is not the agent's choice.
            let model = common::defined_model(call, facts, ".gemini", &role);
            Action::Start(vec![Dispatch {
                model: model.map_or(Model::Exempt, Model::Known),
                role: Some(role),
                prompt: input.text("prompt").unwrap_or_default(),
                ..Dispatch::default()
            }])
        }
        _ => Action::Other,
    })
}

fn search(input: &Object) -> Result<Search, Fault> {
    let pattern = input.require("pattern")?;
    let is_literal = input.is_true("fixed_strings");
    Ok(Search {
        roots: vec![input.text("dir_path").unwrap_or_else(|| ".".into())],
        patterns: vec![if is_literal { regex::escape(&pattern) } else { pattern }],
        ignore_case: !input.is_true("case_sensitive"),
        globs: Vec::from_iter(input.text("include_pattern")),
        // Without ripgrep and git it falls back to plain `grep`, which ignores nothing.
        ..Search::default()
    })
}
