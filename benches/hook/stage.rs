//! One program set up for one case, in a throw-away home that holds a git project.

use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs};

use anyhow::{Result, bail, ensure};
use serde_json::Value;
use tempfile::TempDir;

use crate::cases::{Case, SECRET, Verdict};
use crate::contenders::{Contender, output_of};

/// The exit status by which a hook may deny without a reply.
const BLOCKING_STATUS: i32 = 2;

pub struct Stage {
    home: TempDir,
    arguments: &'static [&'static str],
}

impl Stage {
    pub fn new(contender: &Contender, case: &Case) -> Result<Self> {
        let stage = Self { home: TempDir::new()?, arguments: contender.arguments };
        // How a file came into the page cache changes its start-up time, so all are copied alike.
        fs::copy(&contender.program, stage.path("hook"))?;
        stage.create_project()?;
        let payload = case.payload(stage.home.path(), &stage.path("project"));
        fs::write(stage.path("payload.json"), format!("{payload}\n"))?;
        if let Some(policy) = &case.policy {
            fs::create_dir(stage.path(".agents"))?;
            fs::write(stage.path(".agents/policy.toml"), policy)?;
        }
        Ok(stage)
    }

    pub fn command(&self) -> Result<Command> {
        // No agent ends here, so earlier dispatches would fill the session's slots.
        let tallies = fs::read_dir(self.path(".local/state/hx-hook/team/budgets"));
        tallies.into_iter().flatten().try_for_each(|tally| fs::remove_file(tally?.path()))?;
        let mut command = self.in_project(self.path("hook"))?;
        command.args(self.arguments).stdin(fs::File::open(self.path("payload.json"))?);
        command.stdout(Stdio::null()).stderr(Stdio::null());
        Ok(command)
    }

    pub fn time(&self) -> Result<Duration> {
        let mut command = self.command()?;
        let start = Instant::now();
        let status = command.status()?;
        let elapsed = start.elapsed();
        ensure_answered(status)?;
        Ok(elapsed)
    }

    /// What Claude Code would make of the reply, and the reply itself.
    pub fn verdict(&self) -> Result<(Verdict, String)> {
        let output = self.command()?.stdout(Stdio::piped()).output()?;
        ensure_answered(output.status)?;
        let text = String::from_utf8(output.stdout)?;
        let reply: Value = if text.trim().is_empty() { Value::Null } else { text.parse()? };
        let answer = &reply["hookSpecificOutput"];
        let verdict = match answer["permissionDecision"].as_str() {
            _ if output.status.code() == Some(BLOCKING_STATUS) => Verdict::Deny,
            Some("deny") => Verdict::Deny,
            Some("ask") => Verdict::Ask,
            _ if answer["updatedInput"].is_object() => Verdict::Rewrite,
            _ if !answer["updatedToolOutput"].is_null() => Verdict::Rewrite,
            None | Some("allow") => Verdict::Allow,
            Some(other) => bail!("unknown decision {other:?}"),
        };
        Ok((verdict, text))
    }

    pub fn has_log(&self) -> Result<bool> {
        holds_data(self.path(".local/state/hx-hook"))
    }

    /// One commit, an env file, and an uncommitted change for `git reset --hard` to threaten.
    fn create_project(&self) -> Result<()> {
        let readme = self.path("project/README.md");
        fs::create_dir(self.path("project"))?;
        fs::write(&readme, "committed\n")?;
        for arguments in ["init --initial-branch=main", "add README.md", "commit --message=Start"] {
            let mut git = self.in_project("git".into())?;
            git.args(["-c", "user.name=Bench", "-c", "user.email=bench@example.invalid"]);
            output_of(git.args(arguments.split(' ')))?;
        }
        fs::write(self.path("project/.env"), format!("PORT=3000\nSHOP_API_KEY={SECRET}\n"))?;
        Ok(fs::write(&readme, "changed since\n")?)
    }

    fn in_project(&self, program: PathBuf) -> Result<Command> {
        // `Command::current_dir` can make the standard library fork, which costs more than
        // `posix_spawn` and would be added to every contender's time.
        env::set_current_dir(self.path("project"))?;
        let mut command = Command::new(program);
        command.env_clear().env("HOME", self.home.path()).env("PATH", "/usr/bin:/bin");
        command.env("CLAUDE_PROJECT_DIR", self.path("project"));
        Ok(command)
    }

    fn path(&self, relative: &str) -> PathBuf {
        self.home.path().join(relative)
    }
}

fn ensure_answered(status: ExitStatus) -> Result<()> {
    ensure!(matches!(status.code(), Some(0 | BLOCKING_STATUS)), "a hook ended with {status}");
    Ok(())
}

fn holds_data(path: PathBuf) -> Result<bool> {
    if !path.is_dir() {
        return Ok(path.metadata().is_ok_and(|file| file.len() > 0));
    }
    fs::read_dir(path)?.try_fold(false, |found, entry| Ok(found || holds_data(entry?.path())?))
}
