//! What the program table cannot say of a `claude` command.

use super::aliases::RaisedAliases;
use super::definitions::{Definitions, built_in_model};
use super::session_settings::{SessionSettings, given, reads};
use crate::analyse::Invocation;
use crate::hosts::option_slot::slot_named;
use crate::model::call::{Call, Dispatch, Model, Route, Slot};
use crate::text::marked::{Marked, MarkedStr};
use serde_json::Value;

/// The options and settings that name further models for the session.
const FURTHER_MODELS: [(&str, &str); 2] =
    [("--fallback-model", "/fallbackModel"), ("--advisor", "/advisorModel")];
/// A list of models is rewritten within this many bytes, since each one repeats those before it.
const LONGEST_LIST: usize = 256;
/// Each of these, when it is on, makes the client skip the user's hooks.
const HOOKLESS_MODES: [&str; 3] =
    ["CLAUDE_CODE_SAFE_MODE", "CLAUDE_CODE_RESTRICTED", "CLAUDE_CODE_SIMPLE"];

pub fn read(claude: &mut Invocation) {
    spell_out_settings(claude);
    let (run, settings) = (claude.run, SessionSettings::load(claude));
    let mut hides_an_alias = false;
    let aliases = RaisedAliases::read(claude.facts(), &mut |name| {
        let target = settings.variable(claude, name)?;
        hides_an_alias |= !target.is_known();
        target.known().map(String::from)
    });
    let agents = claude.json_value("--agents", "").unwrap_or_default();
    // The client's own default depends on the account, and is one of these.
    let raised_default = || aliases.target("opus").or(aliases.target("sonnet")).map(Marked::from);
    match main_model(claude, &settings, &agents).or_else(raised_default) {
        Some(model) => start(claude, &aliases, &model, slot_named(run, "--model", "")),
        None => claude.start(Dispatch::default()),
    }
    if hides_an_alias {
        start(claude, &aliases, MarkedStr::UNKNOWN, None);
    }
    for (option, setting) in FURTHER_MODELS {
        let Some(list) = settings.choice(claude, option, setting) else { continue };
        let mut before = String::new();
        for model in list.split(',') {
            let slot = (before.len() < LONGEST_LIST).then(|| slot_named(run, option, &before));
            start(claude, &aliases, model.trim(), slot.flatten());
            before.extend([&*model.plain(), ","]);
        }
    }
    // The new session's hook cannot see these agents' definitions.
    for agent in agents.as_object().into_iter().flat_map(|all| all.values()) {
        if let Some(model) = agent["model"].as_str() {
            start(claude, &aliases, &Marked::from_view(model.to_owned()), None);
        }
    }
}

/// Rules see a command's words, so a settings file that switches hooks off is spelled out.
fn spell_out_settings(claude: &mut Invocation) {
    let Some(settings) = claude.json_value("--settings", "") else { return };
    if settings["disableAllHooks"] == true {
        claude.amounts_to(&["claude", "--settings", r#"{"disableAllHooks":true}"#]);
    }
    let is_on = |value: &Value| {
        ["1", "true", "yes", "on"].contains(&value.to_string().to_lowercase().trim_matches('"'))
    };
    if HOOKLESS_MODES.iter().any(|&mode| is_on(&settings["env"][mode])) {
        claude.amounts_to(&["claude", "--safe-mode"]);
    }
}

/// The model that the session starts on, in the client's order. `None` for the client's default.
fn main_model(
    claude: &mut Invocation,
    settings: &SessionSettings,
    agents: &Value,
) -> Option<Marked> {
    given(claude, "--model")
        .or_else(|| agents_model(claude, settings, agents))
        .or_else(|| settings.variable(claude, "ANTHROPIC_MODEL"))
        .or_else(|| settings.choice(claude, "--model", "/model"))
        .filter(|model| !model.view().eq_ignore_ascii_case("default"))
        .or_else(|| settings.variable(claude, "ANTHROPIC_DEFAULT_MODEL"))
}

/// The model in the definition of the agent that the whole session runs as.
fn agents_model(
    claude: &mut Invocation,
    settings: &SessionSettings,
    agents: &Value,
) -> Option<Marked> {
    let name = settings.choice(claude, "--agent", "/agent")?;
    let Some(name) = name.known() else { return Some(Marked::unknown()) };
    let model = if let Some(agent) = agents.get(&*name) {
        Marked::from_view(agent["model"].as_str()?.to_owned())
    } else {
        let facts = claude.facts();
        let cwd = if reads(claude, "project") { claude.folder() } else { facts.home().into() };
        let call = Call { cwd, started_in: None, ..claude.call().clone() };
        let definition = Definitions { call: &call, facts }.agent_definition(&name);
        definition.map_or(built_in_model(&name), |found| found.get("model"))?.into()
    };
    Some(model).filter(|model| !model.view().eq_ignore_ascii_case("inherit"))
}

fn start(claude: &mut Invocation, aliases: &RaisedAliases, model: &MarkedStr, slot: Option<Slot>) {
    let meant = model.known().map(|model| aliases.target(&model).unwrap_or(model.into()));
    claude.start(Dispatch {
        model: meant.map_or(Model::Hidden, Model::Known),
        // The command line takes any id, so there is only a limit where an alias would mislead.
        choices: if aliases.is_empty() { Vec::new() } else { aliases.others() },
        route: slot.map_or(Route::Fixed, |slot| Route::Command(vec![slot])),
        ..Dispatch::default()
    });
}
