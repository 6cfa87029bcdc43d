//! The model of a `copilot` command.

use super::{PROJECT_SETTINGS, dispatch, own_folder};
use crate::analyse::Invocation;
use crate::hosts::option_slot::slot_named;
use crate::machine::git;
use crate::model::call::{Call, Model, Route};
use crate::text::marked::Marked;
use crate::text::path;

pub fn read(copilot: &mut Invocation) {
    let (run, facts) = (copilot.run, copilot.facts());
    let is_session = ["--prompt", "--interactive", "--model"].iter().any(|flag| run.has_flag(flag));
    // Its subcommands start no agent, nor does the AWS tool of the same name.
    if !is_session && run.arguments().next().is_some() {
        return;
    }
    let option = |name| run.values(name).last().map(|value| copilot.likely(value));
    let (named, agent, moved) = (option("--model"), option("--agent"), option("-C"));
    let cwd = path::normalise(&path::join(&copilot.folder(), &moved.unwrap_or_default().plain()));
    let named = named.or_else(|| copilot.variable("COPILOT_MODEL")).filter(|it| !it.is_empty());
    let of_agent = || {
        let agent = agent?;
        let Some(name) = agent.known() else { return Some(Model::Hidden) };
        let call = Call { cwd: cwd.clone(), started_in: None, ..copilot.call().clone() };
        Some(dispatch::defined_model(&call, &name, facts)?.0)
    };
    let mut models = Vec::from_iter(named.map(as_model).or_else(of_agent));
    if models.is_empty() {
        models = configured_models(copilot, &cwd);
    }
    let slot = slot_named(run, "--model", "");
    let route = slot.map_or(Route::Fixed, |slot| Route::Command(vec![slot]));
    for model in models {
        copilot.start(dispatch::on(model, route.clone(), facts));
    }
}

fn as_model(text: Marked) -> Model {
    text.known().map_or(Model::Hidden, |model| Model::Known(model.into()))
}

/// The project's and the user's, since the first counts only in a folder that the client trusts.
fn configured_models(copilot: &mut Invocation, cwd: &str) -> Vec<Model> {
    let facts = copilot.facts();
    let root = git::root(facts, cwd).unwrap_or(cwd);
    let mut model_in = |file: String| {
        let text = copilot.file_text(&Marked::from(&*file));
        let model = dispatch::settings_in(text.view())["model"].as_str()?.to_owned();
        Some(as_model(Marked::from_view(model)))
    };
    let of_project = PROJECT_SETTINGS.iter().find_map(|file| model_in(path::join(root, file)));
    let of_user = model_in(own_folder(facts) + "/settings.json").unwrap_or_default();
    of_project.filter(|model| *model != of_user).into_iter().chain([of_user]).collect()
}
