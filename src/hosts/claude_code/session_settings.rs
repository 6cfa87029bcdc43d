//! The settings and variables that a `claude` command would start with.

use super::settings::MANAGED_SETTINGS;
use crate::analyse::Invocation;
use crate::machine::{Facts, git};
use crate::text::json::Json;
use crate::text::marked::Marked;
use crate::text::path;
use serde_json::Value;

pub struct SessionSettings {
    /// The strongest first.
    files: Vec<String>,
    /// The `env` of each file that has one, in the same order.
    variables: Vec<Value>,
}

impl SessionSettings {
    pub fn load(claude: &mut Invocation) -> Self {
        let (facts, folder) = (claude.facts(), claude.folder());
        let moved = claude.variable("CLAUDE_CONFIG_DIR").map(|folder| folder.plain().into_owned());
        let mut files = managed_files(facts);
        files.push("--settings".into());
        if reads(claude, "local") {
            let folders = main_checkout(facts, &folder).into_iter().chain([".".into()]);
            files.extend(folders.map(|folder| folder + "/.claude/settings.local.json"));
        }
        if reads(claude, "project") {
            files.push(".claude/settings.json".into());
        }
        if reads(claude, "user") {
            files.push([moved.as_deref().unwrap_or("~/.claude"), "/settings.json"].concat());
        }
        let mut variables = Vec::new();
        files.iter().for_each(|file| variables.extend(claude.json_value(file, "/env")));
        // The client's own state can be large, so only this field is decoded.
        let state = path::join(moved.as_deref().unwrap_or(facts.home()), ".claude.json");
        let state = Json::new(facts.read(&state).unwrap_or_default()).object().unwrap_or_default();
        variables.extend(state.get("env").and_then(|env| env.decode().ok()));
        Self { files, variables }
    }

    /// What an option says, or else its setting. A list is joined with commas, as the option has it.
    pub fn choice(&self, claude: &mut Invocation, option: &str, setting: &str) -> Option<Marked> {
        given(claude, option).or_else(|| {
            let value = self.files.iter().find_map(|file| claude.json_value(file, setting))?;
            let items = value.as_array().map_or(std::slice::from_ref(&value), |all| all);
            text(Vec::from_iter(items.iter().filter_map(Value::as_str)).join(","))
        })
    }

    /// A settings file's `env` beats the shell's, even with an empty value.
    pub fn variable(&self, claude: &mut Invocation, name: &str) -> Option<Marked> {
        match self.variables.iter().find_map(|all| all[name].as_str()) {
            Some(value) => text(value.to_owned()),
            None => claude.variable(name),
        }
    }
}

pub fn given(claude: &Invocation, option: &str) -> Option<Marked> {
    Some(claude.likely(claude.run.values(option).last()?)).filter(|value| !value.is_empty())
}

/// Whether `--setting-sources` leaves this source in.
pub fn reads(claude: &Invocation, source: &str) -> bool {
    let sources = claude.run.values("--setting-sources").last().map(|all| claude.likely(all));
    sources.is_none_or(|sources| !sources.is_known() || sources.view().contains(source))
}

fn text(view: String) -> Option<Marked> {
    (!view.is_empty()).then(|| Marked::from_view(view))
}

/// Drop-in files go over the main one, in the order of their names.
fn managed_files(facts: &dyn Facts) -> Vec<String> {
    let folder = MANAGED_SETTINGS.replace(".json", ".d");
    let names = facts.list(&folder).into_iter().map(|(name, _)| name);
    let names = names.filter(|name| name.ends_with(".json") && !name.starts_with('.'));
    let mut files: Vec<_> = names.map(|name| path::join(&folder, &name)).collect();
    files.sort_unstable();
    files.reverse();
    files.push(MANAGED_SETTINGS.into());
    files
}

/// All of a repository's folders and worktrees share the local settings that are kept there.
fn main_checkout(facts: &dyn Facts, folder: &str) -> Option<String> {
    let root = git::root(facts, folder)?;
    let link = facts.read(&path::join(root, ".git")).unwrap_or_default();
    let main = link.strip_prefix("gitdir:").and_then(|own| own.split_once(".git/worktrees/"));
    let main = main.map(|(main, _)| main.trim_start()).filter(|main| main.ends_with('/'));
    Some(path::join(root, main.unwrap_or(".")))
}
