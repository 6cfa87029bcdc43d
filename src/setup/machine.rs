//! Where things are on this machine, and the command line by which a host calls this binary.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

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

    pub fn has_program(&self, name: &str) -> bool {
        let search_path = env::var_os("PATH").unwrap_or_default();
        env::split_paths(&search_path).any(|folder| folder.join(name).is_file())
    }

    /// The shell command to register. It never relies on PATH, which a project can set, and it
    /// goes through `$HOME` where it can, so that a shared settings file works under another home.
    pub fn hook_command(&self, host: &str) -> Result<String> {
        let (prefix, path) = match self.binary_within_home() {
            Some(relative) => ("$HOME/", relative),
            None => ("", self.binary.as_path()),
        };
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

    fn binary_within_home(&self) -> Option<&Path> {
        // Containers often have `/` for a home, and everything is within that.
        let home = self.home.canonicalize().ok().filter(|home| home.parent().is_some())?;
        self.binary.strip_prefix(home).ok()
    }
}

/// The folder that a host's own variable names; an empty value counts as unset.
pub fn folder_from_env(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from)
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
