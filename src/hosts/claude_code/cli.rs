//! What the program table cannot say of a `claude` command.

use super::definitions::Definitions;
use crate::analyse::Invocation;
use crate::model::call::{Call, Dispatch, Model, Route, Slot};
use crate::text::marked::Marked;
use serde_json::Value;

/// The strongest first.
const SETTINGS: [&str; 4] = [
    "--settings",
    ".claude/settings.local.json",
    ".claude/settings.json",
    "~/.claude/settings.json",
];
/// Each of these, when it is on, makes the client skip the user's hooks.
const HOOKLESS_MODES: [&str; 3] =
    ["CLAUDE_CODE_SAFE_MODE", "CLAUDE_CODE_RESTRICTED", "CLAUDE_CODE_SIMPLE"];

pub fn read(claude: &mut Invocation) {
    spell_out_settings(claude);
    if let Some(model) = unnamed_model(claude) {
        // A `--model default` that is already there would win over one that is added.
        let end = claude.run.options_end.filter(|_| !claude.run.has_flag("--model"));
        let slot = end.map(|end| Slot { range: end..end, prefix: "--model=".into() });
        start(claude, &model, slot.map_or(Route::Fixed, |slot| Route::Command(vec![slot])));
    }
    // The new session's hook cannot see these agents' definitions.
    if let Some(Value::Object(agents)) = claude.json_value("--agents", "") {
        for model in agents.values().filter_map(|agent| agent["model"].as_str()) {
            start(claude, &Marked::from_view(model.to_owned()), Route::Fixed);
        }
    }
    for alias in ["OPUS", "SONNET", "HAIKU"] {
        let pointer = format!("/env/ANTHROPIC_DEFAULT_{alias}_MODEL");
        if let Some(model) = text_in(claude, &SETTINGS[..1], &pointer) {
            start(claude, &model, Route::Fixed);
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

/// The model that the session starts on, where the table's choices do not show it.
fn unnamed_model(claude: &mut Invocation) -> Option<Marked> {
    let named = claude.run.values("--model").last().map(Marked::from);
    if named.is_none() {
        let of_settings = |claude: &mut _| text_in(claude, &SETTINGS, "/env/ANTHROPIC_MODEL");
        if let Some(model) = agents_model(claude).or_else(|| of_settings(claude)) {
            return Some(model);
        }
    }
    let chosen = named
        .or_else(|| claude.variable("ANTHROPIC_MODEL"))
        .or_else(|| text_in(claude, &SETTINGS, "/model"));
    if chosen.is_some_and(|model| model.view() != "default") {
        return None;
    }
    claude
        .variable("ANTHROPIC_DEFAULT_MODEL")
        .or_else(|| text_in(claude, &SETTINGS, "/env/ANTHROPIC_DEFAULT_MODEL"))
}

/// The model in the definition of the agent that the whole session runs as.
fn agents_model(claude: &mut Invocation) -> Option<Marked> {
    let named = claude.run.values("--agent").last().map(|name| claude.likely(name));
    let name = named.or_else(|| text_in(claude, &SETTINGS, "/agent"))?;
    let Some(name) = name.known() else { return Some(Marked::unknown()) };
    let call = Call { cwd: claude.folder(), started_in: None, ..claude.call().clone() };
    let definition = Definitions { call: &call, facts: claude.facts() }.agent_definition(&name)?;
    definition.get("model").filter(|model| model != "inherit").map(Marked::from)
}

fn text_in(claude: &mut Invocation, files: &[&str], pointer: &str) -> Option<Marked> {
    let value = files.iter().find_map(|file| claude.json_value(file, pointer))?;
    Some(Marked::from_view(value.as_str()?.to_owned()))
}

fn start(claude: &mut Invocation, model: &Marked, route: Route) {
    let model = model.known().map_or(Model::Hidden, |model| Model::Known(model.into()));
    claude.start(Dispatch { model, route, ..Dispatch::default() });
}
