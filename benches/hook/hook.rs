//! One program in a throw-away home of its own, started as Claude Code would start it.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use regex::Regex;
use serde_json::Value;
use tempfile::TempDir;

use crate::contenders::{Contender, output_of};
use crate::session::Event;
use crate::stage::{Policy, Stage};

/// A desktop session's variables, with two made-up keys. Masking looks at each of them.
const ENVIRONMENT: &str = include_str!("data/environment.txt");
/// The exit status by which a hook may deny without a reply.
const BLOCKING_STATUS: i32 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd)]
pub enum Verdict {
    Allow,
    Rewrite,
    Ask,
    Deny,
}

pub struct Reply {
    pub verdict: Verdict,
    pub text: String,
}

pub struct Hook {
    /// Further variables of its environment.
    pub variables: Vec<(&'static str, String)>,
    home: TempDir,
    program: PathBuf,
    registrations: Vec<Registration>,
}

struct Registration {
    event: String,
    tools: Option<Regex>,
    arguments: Vec<String>,
}

impl Hook {
    /// For one event, and every tool.
    pub fn on(event: &str, contender: &Contender, stage: &Stage) -> Result<Self> {
        let arguments = contender.arguments.iter().map(ToString::to_string).collect();
        let registrations = vec![Registration { event: event.to_owned(), tools: None, arguments }];
        Ok(Self { registrations, ..Self::copied(contender, stage)? })
    }

    /// For the events and tools that its own installer registers.
    pub fn installed(installer: &[&str], contender: &Contender, stage: &Stage) -> Result<Self> {
        let mut hook = Self::copied(contender, stage)?;
        fs::create_dir(hook.path(".claude"))?;
        output_of(hook.command(hook.home.path())?.args(installer))?;
        let settings: Value = fs::read_to_string(hook.path(".claude/settings.json"))?.parse()?;
        for (event, groups) in settings["hooks"].as_object().context("no hook was installed")? {
            for group in groups.as_array().into_iter().flatten() {
                let matcher = group["matcher"].as_str().filter(|matcher| *matcher != "*");
                let words = group["hooks"][0]["command"].as_str().and_then(shlex::split);
                hook.registrations.push(Registration {
                    event: event.clone(),
                    tools: matcher.map(|tools| Regex::new(&format!("^({tools})$"))).transpose()?,
                    arguments: words.context("a hook has no command")?.split_off(1),
                });
            }
        }
        Ok(hook)
    }

    pub fn hx_hook(contender: &Contender, policy: Policy, stage: &Stage) -> Result<Self> {
        let hook = Self::installed(&["install", "claude-code"], contender, stage)?;
        policy.write_into(hook.home.path())?;
        Ok(hook)
    }

    pub fn command(&self, project: &Path) -> Result<Command> {
        // `Command::current_dir` can make the standard library fork, which costs more than
        // `posix_spawn` and would be added to every contender's time.
        env::set_current_dir(project)?;
        let mut command = Command::new(&self.program);
        command.env_clear().envs(ENVIRONMENT.lines().filter_map(|line| line.split_once('=')));
        command.env("HOME", self.home.path()).env("PATH", "/usr/bin:/bin");
        command.env("CLAUDE_PROJECT_DIR", project).envs(self.variables.clone());
        Ok(command)
    }

    /// None if it is not registered for the event.
    pub fn command_for(&self, event: &Event, payload: &Path) -> Result<Option<Command>> {
        let tool = event.payload["tool_name"].as_str().unwrap_or_default();
        let registration = self.registrations.iter().find(|registration| {
            registration.event == event.name
                && registration.tools.as_ref().is_none_or(|tools| tools.is_match(tool))
        });
        let Some(registration) = registration else { return Ok(None) };
        let project = event.payload["cwd"].as_str().context("an event has a folder")?;
        let mut command = self.command(project.as_ref())?;
        command.args(&registration.arguments).stdin(fs::File::open(payload)?);
        command.stdout(Stdio::null()).stderr(Stdio::null());
        Ok(Some(command))
    }

    /// The milliseconds from spawn to exit, and what Claude Code would make of the reply.
    pub fn answer(&self, event: &Event, payload: &Path) -> Result<(f64, Reply)> {
        let Some(mut command) = self.command_for(event, payload)? else {
            return Ok((0.0, Reply { verdict: Verdict::Allow, text: String::new() }));
        };
        let start = Instant::now();
        let output = command.stdout(Stdio::piped()).output()?;
        let time = start.elapsed().as_secs_f64() * 1e3;
        let is_blocked = output.status.code() == Some(BLOCKING_STATUS);
        ensure!(output.status.success() || is_blocked, "{command:?} ended with {}", output.status);
        let text = String::from_utf8(output.stdout)?;
        // A hook that fails also stops the call, and would be timed doing less work.
        let has_failed =
            ["deny guard.fault", "ask policy.broken"].iter().any(|id| text.contains(id));
        ensure!(!has_failed, "hx-hook failed: {text}");
        let verdict = if is_blocked { Verdict::Deny } else { verdict_of(&text)? };
        Ok((time, Reply { verdict, text }))
    }

    /// All that hx-hook has logged.
    pub fn log(&self) -> Result<String> {
        let files = fs::read_dir(self.path(".local/state/hx-hook/log")).context("it has no log")?;
        files.map(|file| Ok(fs::read_to_string(file?.path())?)).collect()
    }

    /// Or else the dispatches of earlier rounds would fill the session's slots.
    pub fn forget_budgets(&self) -> Result<()> {
        let tallies = fs::read_dir(self.path(".local/state/hx-hook/team/budgets"));
        Ok(tallies.into_iter().flatten().try_for_each(|tally| fs::remove_file(tally?.path()))?)
    }

    fn copied(contender: &Contender, stage: &Stage) -> Result<Self> {
        let home = TempDir::new_in(&stage.root)?;
        let program = home.path().join(contender.program.file_name().context("it is no file")?);
        // How a file came into the page cache changes its start-up time, so all are copied alike.
        fs::copy(&contender.program, &program)?;
        Ok(Self { variables: Vec::new(), home, program, registrations: Vec::new() })
    }

    fn path(&self, relative: &str) -> PathBuf {
        self.home.path().join(relative)
    }
}

fn verdict_of(text: &str) -> Result<Verdict> {
    let reply: Value = if text.trim().is_empty() { Value::Null } else { text.parse()? };
    let answer = &reply["hookSpecificOutput"];
    Ok(match answer["permissionDecision"].as_str() {
        Some("deny") => Verdict::Deny,
        Some("ask") => Verdict::Ask,
        _ if answer["updatedInput"].is_object() => Verdict::Rewrite,
        _ if !answer["updatedToolOutput"].is_null() => Verdict::Rewrite,
        None | Some("allow") => Verdict::Allow,
        Some(other) => bail!("unknown decision {other:?}"),
    })
}
