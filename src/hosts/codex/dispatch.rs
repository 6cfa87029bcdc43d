//! Which model `spawn_agent` would run on, from the call, the role's file and `config.toml`.

use crate::hosts::common;
use crate::machine::Facts;
use crate::model::call::{Call, Dispatch, Model, Route};
use crate::text::json::Object;
use crate::text::path;
use toml::{Table, Value};

const DEFAULT_ROLE: &str = "default";
/// What the models above the default ceiling run at when nothing says otherwise.
const LOWEST_EFFORT: &str = "low";
/// A dispatch fails on a model that lacks its effort, and only the largest have these.
const RARE_EFFORTS: [&str; 2] = ["ultra", "persistent"];

/// A TOML file, with the folder that its paths are relative to.
#[derive(Default)]
pub(super) struct Config {
    folder: String,
    table: Table,
}

impl Config {
    fn read(facts: &dyn Facts, file: &str) -> Option<Self> {
        Self::parse(file, &facts.read(file).ok()?)
    }

    pub fn parse(file: &str, text: &str) -> Option<Self> {
        Some(Self { folder: path::parent(file)?.to_owned(), table: text.parse().ok()? })
    }

    pub fn get(&self, keys: &[&str]) -> Option<String> {
        let (first, rest) = keys.split_first()?;
        let value = rest.iter().try_fold(self.table.get(*first)?, |value, key| value.get(key));
        value.and_then(Value::as_str).map(str::to_owned)
    }
}

/// In the client's order: the role's file, the call, the configured default, the caller.
pub fn of(call: &Call, facts: &dyn Facts) -> Dispatch {
    let mut folders = common::project_folders(call, facts, ".codex");
    folders.push(facts.host_folder("CODEX_HOME", ".codex"));
    let read_config = |folder: &String| Config::read(facts, &path::join(folder, "config.toml"));
    let configs: Vec<_> = folders.iter().filter_map(read_config).collect();
    let configured = |keys: &[&str]| configs.iter().find_map(|config| config.get(keys));

    let role = call.input.text("agent_type").unwrap_or_else(|| DEFAULT_ROLE.into());
    let file = role_file(facts, &folders, &configs, &role);
    let fixed = |key| file.as_ref()?.get(&[key]);
    let (fixed_model, fixed_effort) = (fixed("model"), fixed("model_reasoning_effort"));
    let chosen = fixed_model
        .clone()
        .or_else(|| call.input.text("model"))
        .or_else(|| configured(&["agents", "default_subagent_model"]));
    let implied_effort = configured(&["agents", "default_subagent_reasoning_effort"])
        .or_else(|| configured(&["model_reasoning_effort"]).filter(|_| chosen.is_none()));
    let prompt = call.input.text("message").unwrap_or_default();
    Dispatch {
        role: Some(role),
        model: chosen.or_else(|| call.caller.model.clone()).map_or(Model::Hidden, Model::Known),
        names_no_model: call.input.text("model").is_none(),
        takes_effort: fixed_effort.is_none(),
        effort: fixed_effort.or_else(|| call.input.text("reasoning_effort")),
        implied_effort,
        route: if fixed_model.is_some() { Route::Fixed } else { Route::Input },
        // The service encrypts the message of the tool that has a `task_name`, into one word.
        prompt_is_hidden: call.input.get("task_name").is_some()
            && !prompt.contains(char::is_whitespace),
        prompt,
        ..Dispatch::default()
    }
}

/// The file that a configuration names for the role, or else the one in `agents/` with its name.
fn role_file(
    facts: &dyn Facts,
    folders: &[String],
    configs: &[Config],
    role: &str,
) -> Option<Config> {
    let declared = configs.iter().find_map(|config| {
        let file = config.get(&["agents", role, "config_file"])?;
        Config::read(facts, &path::join(&config.folder, &path::expand_home(facts.home(), &file)))
    });
    let in_folder = |folder: &String| {
        let folder = path::join(folder, "agents");
        facts.list(&folder).into_iter().find_map(|(name, _)| {
            let stem = name.strip_suffix(".toml")?;
            let file = Config::read(facts, &path::join(&folder, &name))?;
            (file.get(&["name"]).as_deref().unwrap_or(stem) == role).then_some(file)
        })
    };
    declared.or_else(|| folders.iter().find_map(in_folder))
}

pub fn updated_input(payload: &Object, before: &[Dispatch], after: &[Dispatch]) -> Option<Object> {
    let (before, after) = (before.first()?, after.first()?);
    let mut input = payload.require_object("tool_input").ok()?;
    let mut effort = after.effort.as_deref();
    if let Model::Known(model) = &after.model
        && after.model != before.model
    {
        input.set("model", model.as_str());
        // Left out, it would be the new model's default, which may be higher.
        let kept = effort.or(after.implied_effort.as_deref()).unwrap_or(LOWEST_EFFORT);
        effort = Some(if RARE_EFFORTS.contains(&kept) { "max" } else { kept });
    }
    if let Some(effort) = effort.filter(|_| after.takes_effort) {
        input.set("reasoning_effort", effort);
    }
    Some(input)
}
