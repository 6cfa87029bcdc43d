//! Which model a `task` would run on, and which models can take its place.

use super::{PROJECT_SETTINGS, own_folder};
use crate::data::built_in;
use crate::hosts::common;
use crate::machine::Facts;
use crate::machine::front_matter::FrontMatter;
use crate::model::call::{Call, Dispatch, Model, Route};
use crate::model::fault::FILE_LIMIT;
use crate::policy::tiers::Tiers;
use crate::text::json::Object;
use crate::text::{path, without_bom};
use serde_json::Value;

const INHERIT: &str = "inherit";

/// In the client's order: the call, the settings, the agent's definition, the caller.
pub fn of(call: &Call, has_own_models: bool, facts: &dyn Facts) -> Dispatch {
    let role = call.input.text("agent_type").unwrap_or_default();
    let named = call.input.text("model");
    let own = built_in::list(&["copilot-agent-", &role].concat()).0.first();
    let (defined, is_required) = defined_model(call, &role, facts).unzip();
    let is_fixed = is_required == Some(true);
    let chosen = named.clone().or_else(|| configured_model(call, &role, facts));
    let model = chosen
        .filter(|_| !is_fixed)
        .map(Model::Known)
        .or(defined)
        .or(own.filter(|_| has_own_models).map(|model| Model::Known(model.0.into())))
        .filter(|model| *model != Model::Known(INHERIT.into()))
        .or_else(|| call.caller.model.clone().map(Model::Known));
    let route = if is_fixed { Route::Fixed } else { Route::Input };
    Dispatch {
        role: Some(role).filter(|role| !role.is_empty()),
        names_no_model: named.is_none(),
        takes_effort: true,
        effort: call.input.text("reasoning_effort"),
        prompt: call.input.text("prompt").unwrap_or_default(),
        ..on(model.unwrap_or(Model::Hidden), route, facts)
    }
}

/// A start on this model, which the cap may change to one of Copilot's own or of the user's tiers.
pub fn on(model: Model, route: Route, facts: &dyn Facts) -> Dispatch {
    let own = built_in::list("copilot-models");
    let mut choices: Vec<String> = own.iter().map(|model| model.0.into()).collect();
    for (_, models, is_own) in Tiers::load(facts).entries() {
        let is_alias = models.model.chars().all(char::is_alphabetic);
        choices.extend((is_own && !is_alias).then(|| models.model.to_string()));
    }
    Dispatch { model, route, choices, ..Dispatch::default() }
}

fn configured_model(call: &Call, role: &str, facts: &dyn Facts) -> Option<String> {
    let in_projects = |file| common::project_folders(call, facts, file);
    let mut files = PROJECT_SETTINGS.map(in_projects).concat();
    files.push(own_folder(facts) + "/settings.json");
    files.iter().find_map(|file| {
        let all = settings_in(&facts.read(file).ok()?);
        all["subagents"]["agents"][role]["model"].as_str().map(str::to_owned)
    })
}

/// They may have comments.
pub fn settings_in(text: &str) -> Value {
    jsonc_parser::parse_to_serde_value(without_bom(text), &Default::default()).unwrap_or_default()
}

/// The model in an agent's definition, and whether it allows no other. The user's definition beats
/// a project's, and one without a `name` goes by that of its file.
pub fn defined_model(call: &Call, role: &str, facts: &dyn Facts) -> Option<(Model, bool)> {
    let mut folders = vec![own_folder(facts) + "/agents"];
    for name in [".github/agents", ".claude/agents"] {
        folders.extend(common::project_folders(call, facts, name));
    }
    let in_folder = |folder: &String| {
        facts.list(folder).into_iter().find_map(|(name, _)| {
            let stem = name.strip_suffix(".md")?.trim_end_matches(".agent");
            let file = path::join(folder, &name);
            let fields = FrontMatter::read(facts, &file)?;
            (stem == role || fields.get("name").as_deref() == Some(role)).then_some((file, fields))
        })
    };
    let (file, fields) = folders.iter().find_map(in_folder)?;
    // Of a list, the client takes the first model that the account has.
    let has_list = || {
        let text = facts.head(&file, FILE_LIMIT).unwrap_or_default();
        let text = String::from_utf8_lossy(&text);
        text.split("\n---").next().is_some_and(|top| top.contains("\nmodel:"))
    };
    let model = fields.get("model").map(Model::Known);
    let is_required = fields.get("model-policy").as_deref() == Some("required");
    Some((model.or_else(|| has_list().then_some(Model::Hidden))?, is_required))
}

pub fn update(input: &mut Object, before: &Dispatch, after: &Dispatch) {
    if let Model::Known(model) = &after.model
        && after.model != before.model
    {
        input.set("model", model.as_str());
    }
    if after.effort != before.effort {
        input.set("reasoning_effort", after.effort.clone());
    }
}
