//! DeepSeek Harness, through its bridge for Claude Code's hooks. It cannot rewrite, and its
//! payload does not say whether a person or a program would answer an ask.

use super::Dsh;
use crate::data::format::condition::HostName;
use crate::hosts::{Event, Protocol, Reply, claude_code, common};
use crate::machine::Facts;
use crate::model::abilities::Abilities;
use crate::model::call::{Action, Call, Change, Dispatch, Model, Search};
use crate::model::fault::Fault;
use crate::text::json::Object;
use serde_json::Value;

impl Protocol for Dsh {
    /// No field names the host, but its tools have lower-case names and it has no permission modes.
    fn recognises(&self, payload: &Object) -> bool {
        let is_own =
            |tool: String| tool.starts_with(char::is_lowercase) && !tool.starts_with("mcp__");
        payload.get("permission_mode").is_none() && payload.text("tool_name").is_some_and(is_own)
    }

    fn decode(&self, payload: &Object, facts: &dyn Facts) -> Result<Event, Fault> {
        match payload.text("hook_event_name").as_deref() {
            None | Some("PreToolUse") => {}
            Some("UserPromptSubmit") => return Ok(common::prompt(HostName::Dsh, payload, facts)),
            Some("PostToolUse") => return Ok(common::finished(HostName::Dsh, payload, facts)),
            _ => return Ok(Event::Ignored),
        }
        let mut call = common::call(HostName::Dsh, payload, facts)?;
        call.action = action(&call)?;
        let is_shell = matches!(call.action, Action::Shell(_));
        let folder = call.input.text("workdir").filter(|_| is_shell);
        common::run_in(&mut call, folder);
        let abilities = self.abilities(&call);
        Ok(Event::Call(call, abilities))
    }

    fn abilities(&self, _: &Call) -> Abilities {
        Abilities::ONLY_DENIES
    }

    fn shell_payload(&self, command: &str, cwd: &str) -> Value {
        common::shell_payload("PreToolUse", "bash", command, cwd)
    }

    fn tells_agent_before_a_call(&self) -> bool {
        false
    }

    fn encode(&self, payload: &Object, reply: &Reply) -> String {
        claude_code::HOST.protocol.encode(payload, reply)
    }
}

fn action(call: &Call) -> Result<Action, Fault> {
    let input = &call.input;
    Ok(match call.tool.as_str() {
        "bash" => Action::Shell(input.require("command")?),
        "terminal_send" => Action::Shell(input.text("text").unwrap_or_default()),
        "pwsh" => Action::Powershell(input.require("command")?),
        "read" | "read_image" => Action::Read(input.require("file_path")?),
        "write" => common::change(input, "file_path", "content", Change::Replace)?,
        "edit" => common::change(input, "file_path", "new_string", Change::Edit)?,
        "str_replace_editor" => match input.require("command")?.as_str() {
            "view" => Action::Read(input.require("path")?),
            "create" => common::change(input, "path", "file_text", Change::Replace)?,
            _ => common::change(input, "path", "new_str", Change::Edit)?,
        },
        "grep" => Action::Search(Search {
            roots: vec![input.text("path").unwrap_or_else(|| ".".into())],
            patterns: vec![input.require("pattern")?],
            globs: Vec::from_iter(input.text("include")),
            ..Search::default()
        }),
        "web_fetch" => input.text("url").map_or(Action::Other, Action::Fetch),
        "skill" => input
            .text("name")
            .map_or(Action::Other, |name| Action::Skill { name, starts: Vec::new() }),
        tool if starts_agent(tool, input) => Action::Start(vec![Dispatch {
            // Unless the call names it, the tool's configuration does,
            // which only a policy can tell.
            model: input.text("model").map_or(Model::Exempt, Model::Known),
            effort: input.text("reasoning_effort"),
            prompt: input.text("prompt").unwrap_or_default(),
            ..Dispatch::default()
        }]),
        tool => common::mcp_or_other(tool),
    })
}

/// A copy of the delegation tool may have any name, so it is also known by its input.
fn starts_agent(tool: &str, input: &Object) -> bool {
    let delegates = input.get("prompt").is_some() && input.get("description").is_some();
    matches!(tool, "workflow" | "ralph" | "spawn_teammate")
        || tool.starts_with("subagent")
        || delegates && !tool.starts_with("mcp__")
}
