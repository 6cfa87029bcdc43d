//! A throw-away home with a project of many files.

use crate::contenders::{Contender, output_of};
use anyhow::Result;
use serde_json::{Value, json};
use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::{env, fs};
use tempfile::TempDir;

const FILES_A_FOLDER: usize = 40;

pub struct Project {
    home: TempDir,
}

impl Project {
    pub fn outside_git(files: usize) -> Result<Self> {
        let project = Self { home: TempDir::new()? };
        for at in 0..files {
            let folder = at / FILES_A_FOLDER;
            let folder =
                project.root().join(format!("part{}/unit{folder}", folder / FILES_A_FOLDER));
            fs::create_dir_all(&folder)?;
            fs::write(
                folder.join(format!("{at}.js")),
                format!("export const n = {at};\n").repeat(40),
            )?;
        }
        Ok(project)
    }

    /// With twenty unsaved files.
    pub fn committed(files: usize) -> Result<Self> {
        let project = Self::outside_git(files)?;
        // git reads a file again for as long as it is as new as the index.
        std::thread::sleep(std::time::Duration::from_secs(1));
        let commit = "-c user.name=Bench -c user.email=bench@example.invalid -c gc.auto=0 -c maintenance.auto=false commit --message=Start";
        for arguments in ["init --initial-branch=main", "add .", commit] {
            output_of(&mut project.command("git", &Vec::from_iter(arguments.split(' ')))?)?;
        }
        (0..20)
            .try_for_each(|at| project.write_anew(&format!("part0/unit0/{}.js", at * 3), 2000))?;
        Ok(project)
    }

    /// With content that no store has yet.
    pub fn write_anew(&self, file: &str, size: usize) -> Result<()> {
        let mut bytes = vec![0; size];
        fastrand::fill(&mut bytes);
        Ok(fs::write(self.root().join(file), bytes)?)
    }

    pub fn copies(&self) -> usize {
        fs::read_dir(self.home.path().join(".local/state/hx-hook/undo/copies"))
            .map_or(0, Iterator::count)
    }

    pub fn prompt(&self) -> Value {
        json!({ "hook_event_name": "UserPromptSubmit", "session_id": "bench", "cwd": self.root(), "prompt": "Go on" })
    }

    pub fn before(&self, command: &str) -> Value {
        json!({
            "hook_event_name": "PreToolUse",
            "session_id": "bench",
            "cwd": self.root(),
            "tool_name": "Bash",
            "tool_input": { "command": command },
            "tool_use_id": format!("call-{}", fastrand::u64(..)),
        })
    }

    pub fn hook(&self, contender: &Contender, payload: Value) -> Result<Command> {
        let file = self.home.path().join("payload.json");
        fs::write(&file, payload.to_string())?;
        let mut command = self.command(&contender.program, contender.arguments)?;
        command.stdin(fs::File::open(file)?);
        Ok(command)
    }

    pub fn command(&self, program: impl AsRef<OsStr>, arguments: &[&str]) -> Result<Command> {
        // `Command::current_dir` can make the standard library fork, which adds to the time.
        env::set_current_dir(self.root())?;
        let mut command = Command::new(program);
        command
            .env_clear()
            .env("HOME", self.home.path())
            .env("PATH", "/usr/bin:/bin")
            .args(arguments);
        command.stdout(Stdio::null()).stderr(Stdio::null());
        Ok(command)
    }

    fn root(&self) -> PathBuf {
        self.home.path().join("project")
    }
}
