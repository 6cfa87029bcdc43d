//! Calls as the events that Claude Code sends to its hooks.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use crate::calls::Call;
use crate::text;

pub const BEFORE: &str = "PreToolUse";
pub const AFTER: &str = "PostToolUse";
const CALLS_A_PROMPT: usize = 25;
/// Quantiles of an output's size in bytes. The middle three are measured on real sessions.
const OUTPUT_SIZES: [(f64, f64); 5] =
    [(0.0, 10.0), (0.5, 400.0), (0.9, 6_000.0), (0.99, 38_000.0), (1.0, 60_000.0)];

#[derive(Clone)]
pub struct Event {
    pub name: &'static str,
    /// The index of the call that it belongs to.
    pub call: Option<usize>,
    pub payload: Value,
    /// The project's file that the call has changed by now.
    pub changed: Option<PathBuf>,
}

pub struct Session<'a> {
    pub project: &'a Path,
    pub number: usize,
}

impl Session<'_> {
    pub fn events(&self, calls: &[Call]) -> Result<Vec<Event>> {
        let mut random = fastrand::Rng::with_seed(2);
        let quantiles = (0..calls.len()).map(|rank| (rank as f64 + 0.5) / calls.len() as f64);
        let mut sizes = Vec::from_iter(quantiles.map(output_size));
        random.shuffle(&mut sizes);

        let mut events = vec![self.event("SessionStart", None, json!({"source": "startup"}))];
        for (index, (call, size)) in calls.iter().zip(sizes).enumerate() {
            if index % CALLS_A_PROMPT == 0 {
                let prompt = json!({"prompt": "Good. Go on with the next step, and test it."});
                events.push(self.event("UserPromptSubmit", None, prompt));
            }
            events.push(self.before(index, call)?);
            if call.tool == "Agent" {
                let agent = json!({
                    "agent_id": format!("a{index:016x}"),
                    "agent_type": call.input["subagent_type"],
                });
                let life = ["SubagentStart", "SubagentStop"];
                events.extend(life.map(|name| self.event(name, Some(index), agent.clone())));
            }
            events.push(self.after(index, call, &text::real(random.usize(..100_000), size))?);
            if (index + 1) % CALLS_A_PROMPT == 0 {
                events.push(self.event("Stop", None, json!({"stop_hook_active": false})));
            }
        }
        Ok(events)
    }

    pub fn before(&self, index: usize, call: &Call) -> Result<Event> {
        Ok(self.event(BEFORE, Some(index), self.tool_use(index, call)?))
    }

    pub fn after(&self, index: usize, call: &Call, output: &str) -> Result<Event> {
        let mut fields = self.tool_use(index, call)?;
        let file = call.file().map(|file| self.project.join(file));
        fields["tool_response"] = match call.tool {
            "Bash" => {
                json!({"stdout": output, "stderr": "", "interrupted": false, "isImage": false})
            }
            "Read" => json!({"type": "text", "file": {"filePath": file, "content": output}}),
            "Edit" | "Write" => json!({"filePath": file, "originalFile": output}),
            "Grep" => json!({"mode": "content", "filenames": [], "content": output}),
            "Glob" => json!({"filenames": Vec::from_iter(output.lines())}),
            tool if tool.starts_with("mcp__") => json!([{"type": "text", "text": output}]),
            _ => json!({"result": output}),
        };
        let changed = file.filter(|file| call.tool != "Read" && file.starts_with(self.project));
        Ok(Event { changed, ..self.event(AFTER, Some(index), fields) })
    }

    fn tool_use(&self, index: usize, call: &Call) -> Result<Value> {
        let root = self.project.to_string_lossy();
        let mut input: Value = call.input.to_string().replace("{project}", &root).parse()?;
        if let Some(file) = call.file() {
            input["file_path"] = json!(self.project.join(file));
        }
        let id = format!("toolu_{:06}{index:06}", self.number);
        Ok(json!({"tool_name": call.tool, "tool_input": input, "tool_use_id": id}))
    }

    fn event(&self, name: &'static str, call: Option<usize>, fields: Value) -> Event {
        let session = format!("7b1c9a52-3e0d-4c86-9f41-{:012x}", self.number);
        let mut payload = json!({
            "session_id": session,
            "transcript_path": self.project.with_file_name(format!("{session}.jsonl")),
            "cwd": self.project,
            "prompt_id": "e4f08d17-65ab-42c9-8b3e-190c7fd2a654",
            "permission_mode": "default",
            "effort": {"level": "medium"},
            "model": "claude-opus-5-6",
            "context_window": {"context_window_size": 1_000_000},
            "hook_event_name": name,
        });
        if let (Some(payload), Value::Object(fields)) = (payload.as_object_mut(), fields) {
            payload.extend(fields);
        }
        Event { name, call, payload, changed: None }
    }
}

/// Between two known quantiles, the size grows geometrically.
fn output_size(quantile: f64) -> usize {
    let above = OUTPUT_SIZES.partition_point(|(known, _)| *known < quantile);
    let ((from, small), (to, large)) = (OUTPUT_SIZES[above - 1], OUTPUT_SIZES[above]);
    (small * (large / small).powf((quantile - from) / (to - from))) as usize
}
