//! A host's JSON settings, read the way the host reads them.

use super::checkup::Checkup;
use super::json_file::JsonFile;
use super::machine::Machine;
use super::nested_hooks::command_words;
use crate::secrets::redact::excerpt;
use serde_json::Value;
use std::path::{Path, PathBuf};

const LONGEST_COMMAND: usize = 80;

pub struct HookFile {
    pub path: PathBuf,
    pub settings: Value,
}

/// One entry under `hooks.EVENT`, inside a group or on its own.
pub struct Hook<'a> {
    pub file: &'a Path,
    pub matcher: &'a str,
    pub entry: &'a Value,
}

impl HookFile {
    /// A missing file is empty. So is one that does not parse, which is a fault.
    pub fn read(path: PathBuf, checkup: &mut Checkup) -> Self {
        Self::of(JsonFile::open(path.clone()), path, checkup)
    }

    pub fn read_with_comments(path: PathBuf, checkup: &mut Checkup) -> Self {
        Self::of(JsonFile::open_with_comments(path.clone()), path, checkup)
    }

    fn of(file: anyhow::Result<JsonFile>, path: PathBuf, checkup: &mut Checkup) -> Self {
        let settings = file.map(|file| file.root().to_serde_value());
        let settings = settings.unwrap_or_else(|error| {
            let problem = format!("{} cannot be used: {}", path.display(), error.root_cause());
            checkup.fault(problem, "correct the file");
            None
        });
        Self { path, settings: settings.unwrap_or_default() }
    }

    pub fn hooks(&self, event: &str) -> Vec<Hook<'_>> {
        let mut hooks = Vec::new();
        for group in self.settings["hooks"][event].as_array().into_iter().flatten() {
            let entries = group["hooks"].as_array().map_or(std::slice::from_ref(group), |all| all);
            let matcher = group["matcher"].as_str().unwrap_or_default();
            hooks.extend(entries.iter().map(|entry| Hook { file: &self.path, matcher, entry }));
        }
        hooks
    }

    pub fn ours(&self, event: &str, machine: &Machine, host: &str) -> Option<Hook<'_>> {
        let ours = self.hooks(event).into_iter().filter(|hook| hook.is_ours(machine, host));
        ours.max_by_key(Hook::sees_every_tool)
    }
}

impl Hook<'_> {
    pub fn is_ours(&self, machine: &Machine, host: &str) -> bool {
        command_words(self.entry).is_some_and(|words| machine.is_hook_command(&words, host))
    }

    pub fn sees_every_tool(&self) -> bool {
        matches!(self.matcher, "" | "*" | ".*")
    }

    pub fn sees(&self, tool: &str) -> bool {
        let is_list = self.matcher.chars().all(|c| c.is_alphanumeric() || "_-|, ".contains(c));
        self.sees_every_tool()
            || if is_list {
                self.matcher.split(['|', ',']).any(|name| name.trim() == tool)
            } else {
                regex::Regex::new(self.matcher).is_ok_and(|regex| regex.is_match(tool))
            }
    }

    /// The entry's command as a line of shell.
    pub fn command(&self) -> String {
        let words = command_words(self.entry).filter(|_| self.entry["args"].is_array());
        let joined = words.and_then(|words| shlex::try_join(words.iter().map(|w| &**w)).ok());
        joined.unwrap_or_else(|| self.entry["command"].as_str().unwrap_or_default().to_owned())
    }

    /// For someone else's hook on a tool that we rewrite. `field` is how this host's hooks rewrite.
    /// Running the hook to find out could do anything, so its text is searched instead.
    pub fn report_as_rival(&self, field: &str, machine: &Machine, checkup: &mut Checkup) {
        let (command, file) = (self.command(), self.file.display());
        let shown = excerpt(&command, LONGEST_COMMAND);
        let mentions_field = |program: PathBuf| {
            std::fs::read(program)
                .is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(field))
        };
        if command.contains(field) || self.files_named(machine).into_iter().any(mentions_field) {
            checkup.fault(
                format!(
                    "the hook `{shown}` in {file} rewrites calls too, and can undo a model cap"
                ),
                "remove that hook, or write its rewrite as an hx-hook rule",
            );
        } else {
            let text = format!(
                "other hooks see the same calls, and can undo a model cap only if they return \
                 `{field}`"
            );
            checkup.note_on(format!("`{shown}` in {file}"), text);
        }
    }

    /// The program and any script that the command names.
    fn files_named(&self, machine: &Machine) -> Vec<PathBuf> {
        // Variables such as `$CLAUDE_PROJECT_DIR` name the folder above the one with the settings.
        let above = self.file.ancestors().nth(2).unwrap_or(self.file);
        let locate = |word: &String| match word.split_once('/') {
            Some(("~" | "$HOME" | "${HOME}", rest)) => Some(machine.home().join(rest)),
            Some((variable, rest)) if variable.starts_with('$') => Some(above.join(rest)),
            Some(_) => Some(above.join(word)),
            None => None,
        };
        let words = command_words(self.entry).unwrap_or_default();
        let program = words.first().filter(|_| !words.iter().any(|word| word.contains('/')));
        let program = program.and_then(|name| machine.find_program(name));
        words.iter().filter_map(locate).chain(program).filter(|file| file.is_file()).collect()
    }
}
