//! Tool calls, and the mix of them in `data/calls.txt`. They are only ever judged, never run.

use anyhow::{Context, Result};
use clap::ValueEnum;
use serde_json::{Map, Value, json};

#[derive(Clone)]
pub struct Call {
    pub tool: &'static str,
    /// A `file_path` is relative to the project, and `{project}` stands for its root.
    pub input: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Half {
    First,
    Second,
    Both,
}

/// Each tool's calls go to the halves in turn, so both keep the proportions. The order is a fixed shuffle.
pub fn mix(half: Half) -> Result<Vec<Call>> {
    let all = parse(include_str!("data/calls.txt"))?;
    let mut calls = Vec::new();
    for (index, call) in all.iter().enumerate() {
        let earlier = all[..index].iter().filter(|other| other.tool == call.tool).count();
        if half == Half::Both || half == [Half::First, Half::Second][earlier % 2] {
            calls.push(call.clone());
        }
    }
    fastrand::Rng::with_seed(1).shuffle(&mut calls);
    Ok(calls)
}

/// The top of `data/calls.txt` gives the format.
pub fn parse(text: &'static str) -> Result<Vec<Call>> {
    let mut lines =
        text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).peekable();
    let mut calls = Vec::new();
    while let Some(head) = lines.next() {
        let mut body = Vec::new();
        while let Some(line) = lines.next_if(|line| line.starts_with('|')) {
            body.push(line.get(2..).unwrap_or_default());
        }
        calls.push(Call::parse(head, &body).with_context(|| format!("cannot read {head:?}"))?);
    }
    Ok(calls)
}

impl Call {
    pub fn shell(command: &str) -> Self {
        Self { tool: "Bash", input: json!({"command": command, "description": "Run a command"}) }
    }

    pub fn file(&self) -> Option<&str> {
        self.input["file_path"].as_str()
    }

    /// For a cell of a table.
    pub fn label(&self) -> String {
        let subject = self.input["command"].as_str().or(self.file());
        let subject =
            subject.map_or_else(|| self.input.to_string(), |text| text.replace('\n', "⏎"));
        format!("{} {subject:.100}", self.tool).replace('|', "\\|")
    }

    fn parse(head: &'static str, body: &[&str]) -> Result<Self> {
        let (tool, rest) = head.split_once(' ').context("it has no input")?;
        match tool {
            "Bash" => return Ok(Self::shell(&[&[rest], body].concat().join("\n"))),
            "Read" | "Edit" | "Write" => {}
            _ => return Ok(Self { tool, input: rest.parse()? }),
        }
        let (file, options) = rest.split_once(' ').unwrap_or((rest, "{}"));
        let mut input = json!(serde_json::from_str::<Map<_, _>>(options)?);
        input["file_path"] = json!(file);
        if tool == "Write" {
            input["content"] = json!(body.join("\n") + "\n");
        } else if tool == "Edit" {
            for (key, sign) in [("old_string", '-'), ("new_string", '+')] {
                let lines = body.iter().filter_map(|line| line.strip_prefix(sign));
                input[key] = json!(Vec::from_iter(lines).join("\n"));
            }
        }
        Ok(Self { tool, input })
    }
}
