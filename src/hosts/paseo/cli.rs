//! The `paseo` CLI: the models that it chooses, and the commands that it has the daemon run.

use super::providers::{Choice, Providers, model_switch, thinking_for};
use super::{AGENT_VARIABLE, HOME_VARIABLE, USUAL_HOME, options, permit};
use crate::analyse::Invocation;
use crate::hosts::option_slot::slot;
use crate::machine::git;
use crate::model::call::{Dispatch, EffortOption, Model, Route, Slot};
use crate::model::run::{Opt, Run};
use crate::text::marked::{Marked, MarkedStr};
use crate::text::path;
use serde_json::Value;

pub fn read(paseo: &mut Invocation) {
    let is = |command| paseo.run.is(command);
    let code = if is("paseo terminal send-keys") {
        typed(paseo.run)
    } else if is("paseo script start") {
        script(paseo)
    } else if is("paseo permit allow") {
        permitted(paseo)
    } else {
        return start_agents(paseo);
    };
    // A terminal has no agent id, so an agent started there would have no parent.
    let emptied: &[_] = if paseo.call().caller.orchestrated { &[AGENT_VARIABLE] } else { &[] };
    paseo.run_in_terminal(&code, emptied);
}

fn start_agents(paseo: &mut Invocation) {
    let run = paseo.run;
    let providers = providers(paseo);
    let mut dispatches = Vec::from_iter(chosen_model(paseo, &providers));
    dispatches.extend(model_switches(paseo, &providers));
    // Such a variable can redefine an alias, and an alias cannot be capped to itself.
    for (name, model) in run.values("--env").filter_map(|pair| pair.split_once('=')) {
        if name.ends_with("_MODEL") {
            dispatches.push(on_model(&providers, None, Some(&paseo.likely(model))));
        }
    }
    let role = run.values("--label").filter_map(|label| label.strip_prefix("role=")).last();
    let prompt = run.arguments().last().map(|word| word.text.plain()).unwrap_or_default();
    for dispatch in dispatches {
        paseo.start(Dispatch {
            role: role.map(|role| role.plain().into()),
            prompt: prompt.to_string(),
            ..dispatch
        });
    }
}

/// Those of the home that the command itself would use.
fn providers<'a>(paseo: &mut Invocation<'_, 'a>) -> Providers<'a> {
    let facts = paseo.facts();
    let given = paseo.run.values("--home").last().map(|home| paseo.likely(home));
    let home = given.or_else(|| paseo.variable(HOME_VARIABLE)).unwrap_or(USUAL_HOME.into());
    let located = |home: &str| path::join(&paseo.folder(), &path::expand_home(facts.home(), home));
    Providers::in_home(facts, home.known().as_deref().map(located).as_deref())
}

fn on_model(providers: &Providers, provider: Option<&str>, model: Option<&MarkedStr>) -> Dispatch {
    match model.map(MarkedStr::known) {
        Some(None) => Dispatch { model: Model::Hidden, ..Dispatch::default() },
        known => providers.dispatch(Choice { provider, model: known.flatten().as_deref() }),
    }
}

/// `--provider p/model` and `--model` must agree, so a cap goes into both.
fn chosen_model(paseo: &Invocation, providers: &Providers) -> Option<Dispatch> {
    let run = paseo.run;
    let last = |name| run.options.iter().rfind(|one| one.is_named(name) && one.value.is_some());
    let value = |option: Option<&Opt>| Some(paseo.likely(option?.value.as_ref()?));
    let (provider, model, thinking) = (last("--provider"), last("--model"), last("--thinking"));
    provider.or(model)?;
    let (provider_text, model_text) = (value(provider), value(model));
    let shown = provider_text.as_deref().map(MarkedStr::plain);
    let joined = shown.as_deref().map(Choice::parse).unwrap_or_default();
    let in_joined = provider_text
        .as_deref()
        .map(|text| text.split_around('/').1)
        .filter(|_| joined.model.is_some());

    let in_provider = provider.filter(|_| joined.model.is_some() || model.is_none());
    let slots = in_provider.map(|option| slot(run, option, &joined.prefix())).into_iter();
    let slots = slots.chain(model.map(|option| slot(run, option, "")));
    let effort_option = thinking.and_then(|option| {
        let is_joined = run.words[option.word].text.starts_with("--thinking=");
        let first = &run.words[option.word - usize::from(!is_joined)];
        let words = first.span.as_ref()?.start..run.words[option.word].span.as_ref()?.end;
        Some(EffortOption { words, refit: refit_thinking })
    });
    let dispatch = Dispatch {
        route: slots.collect::<Option<_>>().map_or(Route::Fixed, Route::Command),
        effort: value(thinking).map(|effort| effort.plain().into()),
        effort_option,
        ..on_model(
            providers,
            joined.provider,
            model_text.as_deref().or(in_joined).map(MarkedStr::trim),
        )
    };
    Some(options::fit(dispatch, joined.provider.map(|provider| providers.base(provider)), false))
}

fn refit_thinking(model: &str, effort: &str) -> Option<String> {
    match thinking_for(model, effort) {
        Some(same) if same == effort => None,
        Some(lower) => Some(format!("--thinking {lower}")),
        None => Some(String::new()),
    }
}

/// Each prompt that starts with `/model`.
fn model_switches(paseo: &mut Invocation, providers: &Providers) -> Vec<Dispatch> {
    let run = paseo.run;
    let whole = |range| Slot { range, prefix: String::new() };
    let operands = run.arguments().map(|word| (word.text.clone(), word.span.clone().map(whole)));
    let options = run.options.iter().filter(|option| option.is_named("--prompt"));
    let options = options.filter_map(|option| Some((option.value.clone()?, slot(run, option, ""))));
    let mut prompts: Vec<_> = operands.chain(options).collect();
    prompts.extend(run.values("--prompt-file").map(|file| (paseo.file_text(file), None)));
    let switch = |(prompt, slot): (Marked, Option<Slot>)| {
        let prompt = paseo.likely(&prompt);
        let name = model_switch(prompt.view())?;
        let slot = slot.filter(|_| prompt[name.end..].trim().is_empty());
        let slot = slot.map(|slot| Slot { prefix: slot.prefix + "/model ", ..slot });
        let route = slot.map_or(Route::Fixed, |slot| Route::Command(vec![slot]));
        Some(Dispatch { route, ..on_model(providers, None, Some(&prompt[name])) })
    };
    prompts.into_iter().filter_map(switch).collect()
}

/// Text is judged as soon as it is typed, since `Enter` may come in a call of its own.
fn typed(run: &Run) -> Marked {
    let is_literal = run.has_flag("--literal");
    let mut typed = String::new();
    for key in run.arguments().skip(1) {
        match key.text.view() {
            text if is_literal => typed += text,
            "Enter" | "C-c" | "C-d" | "C-z" => typed.push('\n'),
            "Space" | "Tab" => typed.push(' '),
            "BSpace" => drop(typed.pop()),
            "Escape" | "C-l" | "C-a" | "C-e" => {}
            text => typed += text,
        }
    }
    Marked::from_view(typed.replace('\r', "\n"))
}

fn script(paseo: &mut Invocation) -> Marked {
    let (facts, folder) = (paseo.facts(), paseo.folder());
    let root = git::root(facts, &folder).unwrap_or(&folder);
    let config = facts.read(&path::join(root, "paseo.json")).unwrap_or_default();
    let config: Value = serde_json::from_str(&config).unwrap_or_default();
    let name = paseo.run.arguments().next().map(|word| word.text.plain()).unwrap_or_default();
    config["scripts"][&*name]["command"].as_str().unwrap_or_default().into()
}

/// The new input of another agent's call, whose own hook has already run.
fn permitted(paseo: &mut Invocation) -> Marked {
    let input = paseo.run.values("--input").last().map_or("", MarkedStr::view);
    let input: Value = serde_json::from_str(input).unwrap_or_default();
    let providers = providers(paseo);
    for Choice { provider, model } in permit::choices(&input) {
        let model = model.map(|model| paseo.likely(&Marked::from_view(model.to_owned())));
        paseo.start(on_model(&providers, provider, model.as_deref()));
    }
    Marked::from_view(permit::as_shell(&input, paseo.facts().home()))
}
