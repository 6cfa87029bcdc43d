//! Where things are on this machine, and the command line by which a host calls this binary.

use super::kept_copy;
use anyhow::{Context, Result};
use std::env;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ExitStatus};
use std::time::{Duration, Instant};

/// Where a binary stays, and an upgrade replaces it under the same name. A relative one is in the home.
const LASTING_FOLDERS: [&str; 5] =
    [".cargo/bin", ".local/bin", "bin", "/usr/local/bin", "/usr/bin"];

pub struct Machine {
    home: PathBuf,
    binary: PathBuf,
}

impl Machine {
    pub fn this_one() -> Result<Self> {
        let home = env::home_dir().filter(|home| home.is_absolute());
        let binary = env::current_exe().and_then(|binary| binary.canonicalize());
        Ok(Self {
            home: home.context("cannot find your home folder; set HOME to its absolute path")?,
            binary: binary.context("cannot find the path of this program")?,
        })
    }

    pub fn home(&self) -> &Path {
        &self.home
    }

    pub fn binary(&self) -> &Path {
        &self.binary
    }

    pub fn binary_lasts(&self) -> bool {
        let of_cargo = folder_from_env("CARGO_HOME").map(|folder| folder.join("bin"));
        let mut folders = LASTING_FOLDERS.iter().map(|name| self.home.join(name)).chain(of_cargo);
        folders.any(|folder| folder.canonicalize().ok().as_deref() == self.binary.parent())
    }

    pub fn kept_copy(&self) -> PathBuf {
        self.home.join(kept_copy::PLACE)
    }

    /// Whether root owns this binary, and anyone can reach and run it.
    pub fn binary_is_for_everyone(&self) -> bool {
        let is_fit = |found: std::fs::Metadata| found.uid() == 0 && found.mode() & 0o001 != 0;
        self.binary.ancestors().all(|path| path.metadata().is_ok_and(is_fit))
    }

    pub fn has_program(&self, name: &str) -> bool {
        self.find_program(name).is_some()
    }

    pub fn find_program(&self, name: &str) -> Option<PathBuf> {
        let search_path = env::var_os("PATH").unwrap_or_default();
        env::split_paths(&search_path).map(|folder| folder.join(name)).find(|file| file.is_file())
    }

    /// The shell command to register. It never relies on PATH, which a project can set, and it
    /// goes through `$HOME` where it can, so that a shared settings file works under another home.
    pub fn hook_command(&self, host: &str) -> Result<String> {
        let binary = self.binary_to_register();
        self.command_through(if binary.is_relative() { "$HOME/" } else { "" }, binary, host)
    }

    /// The running binary by its absolute path, for settings that apply under every home.
    pub fn hook_command_for_everyone(&self, host: &str) -> Result<String> {
        self.command_through("", &self.binary, host)
    }

    fn command_through(&self, prefix: &str, path: &Path, host: &str) -> Result<String> {
        let path = path.to_str().with_context(|| {
            format!("cannot register {}: the path is not valid UTF-8", self.binary.display())
        })?;
        Ok(format!("\"{prefix}{}\" hook {host}", escape_for_double_quotes(path)))
    }

    /// Whether these words call some copy of hx-hook, perhaps one since moved, as `host`'s hook.
    pub fn is_hook_command(&self, words: &[String], host: &str) -> bool {
        let [program, subcommand, named_host] = words else { return false };
        let is_ours = Path::new(program)
            .file_name()
            .is_some_and(|name| name == "hx-hook" || Some(name) == self.binary.file_name());
        is_ours && subcommand == "hook" && named_host == host
    }

    /// The file that a registered command runs.
    pub fn program_of(&self, command: &str) -> Option<PathBuf> {
        let program = shlex::split(command)?.into_iter().next()?;
        Some(self.home.join(program.strip_prefix("$HOME/").unwrap_or(&program)))
    }

    /// This binary or its kept copy. The path is relative if it lies in the home.
    pub fn binary_to_register(&self) -> &Path {
        if !self.binary_lasts() {
            return Path::new(kept_copy::PLACE);
        }
        // Containers often have `/` for a home, and everything is within that.
        let home = self.home.canonicalize().ok().filter(|home| home.parent().is_some());
        home.and_then(|home| self.binary.strip_prefix(home).ok()).unwrap_or(&self.binary)
    }
}

/// The folder that a host's own variable names; an empty value counts as unset.
pub fn folder_from_env(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// `None` if the program had to be stopped.
pub fn wait_at_most(mut child: Child, patience: Duration) -> Result<Option<ExitStatus>> {
    let started = Instant::now();
    while started.elapsed() < patience {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status));
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    child.kill()?;
    child.wait()?;
    Ok(None)
}

fn escape_for_double_quotes(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        if matches!(character, '"' | '$' | '`' | '\\') {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}
