//! The `paseo` CLI: the models that it chooses, and the commands that it has the daemon run.

use crate::analyse::program::Step;
use crate::analyse::{Analyser, unknown};
use crate::hosts::paseo::{AGENT_VARIABLE, Choice, Providers, model_switch, thinking_for};
use crate::machine::git;
use crate::model::call::{Dispatch, EffortOption, Route, Slot};
use crate::model::effect::Kind;
use crate::model::run::{Opt, Run};
use crate::text::{marks, path};
use serde_json::Value;

impl Analyser<'_> {
    pub(super) fn paseo_models(&mut self, step: &Step) {
        let run = step.run;
        let providers = Providers::load(self.facts);
        let mut dispatches = Vec::from_iter(self.chosen_model(run, &providers));
        dispatches.extend(self.model_switches(run, &providers));
        // Such a variable can redefine an alias, and an alias cannot be capped to itself.
        for (name, model) in run.values("--env").filter_map(|pair| pair.split_once('=')) {
            if name.ends_with("_MODEL") {
                let model = self.origins.resolve(model);
                dispatches.push(providers.dispatch(Choice { provider: None, model: Some(&model) }));
            }
        }
        let role = run.values("--label").filter_map(|label| label.strip_prefix("role=")).last();
        let prompt = run.arguments().last().map(|word| marks::plain(&word.text));
        for dispatch in dispatches {
            self.emit(Kind::Start(Box::new(Dispatch {
                role: role.map(|role| marks::plain(role).into()),
                prompt: prompt.clone().unwrap_or_default().into(),
                ..dispatch
            })));
        }
    }

    /// `--provider p/model` and `--model` must agree, so a cap goes into both.
    fn chosen_model(&self, run: &Run, providers: &Providers) -> Option<Dispatch> {
        let last = |name| run.options.iter().rfind(|one| one.is_named(name) && one.value.is_some());
        let value =
            |option: Option<&Opt>| Some(self.origins.resolve(option?.value.as_ref()?).into_owned());
        let (provider, model, thinking) = (last("--provider"), last("--model"), last("--thinking"));
        provider.or(model)?;
        let (provider_text, model_text) = (value(provider), value(model));
        let joined = provider_text.as_deref().map(Choice::parse).unwrap_or_default();
        let choice =
            Choice { model: model_text.as_deref().map(str::trim).or(joined.model), ..joined };

        let in_provider = provider.filter(|_| joined.model.is_some() || model.is_none());
        let slots = in_provider.map(|option| slot(run, option, &joined.prefix())).into_iter();
        let slots = slots.chain(model.map(|option| slot(run, option, "")));
        let effort_words = thinking.and_then(|option| {
            let is_joined = run.words[option.word].text.starts_with("--thinking=");
            let first = &run.words[option.word - usize::from(!is_joined)];
            Some(first.span.as_ref()?.start..run.words[option.word].span.as_ref()?.end)
        });
        Some(Dispatch {
            route: slots.collect::<Option<_>>().map_or(Route::Fixed, Route::Command),
            effort: value(thinking).map(|effort| marks::plain(&effort).into()),
            effort_option: effort_words.map(|words| EffortOption { words, refit: refit_thinking }),
            ..providers.dispatch(choice)
        })
    }

    /// Each prompt that starts with `/model`.
    fn model_switches(&mut self, run: &Run, providers: &Providers) -> Vec<Dispatch> {
        let whole = |range| Slot { range, prefix: String::new() };
        let operands =
            run.arguments().map(|word| (word.text.clone(), word.span.clone().map(whole)));
        let options = run.options.iter().filter(|option| option.is_named("--prompt"));
        let options =
            options.filter_map(|option| Some((option.value.clone()?, slot(run, option, ""))));
        let mut prompts: Vec<_> = operands.chain(options).collect();
        for file in run.values("--prompt-file") {
            let content = self.content(file, false);
            let stored = self.file_behind(&content).and_then(|file| self.facts.read(&file).ok());
            prompts.push((stored.unwrap_or(content), None));
        }
        let switch = |(prompt, slot): (String, Option<Slot>)| {
            let prompt = self.origins.resolve(&prompt);
            let name = model_switch(&prompt)?;
            let slot = slot.filter(|_| prompt[name.end..].trim().is_empty());
            let slot = slot.map(|slot| Slot { prefix: slot.prefix + "/model ", ..slot });
            Some(Dispatch {
                route: slot.map_or(Route::Fixed, |slot| Route::Command(vec![slot])),
                ..providers.dispatch(Choice { provider: None, model: Some(&prompt[name]) })
            })
        };
        prompts.into_iter().filter_map(switch).collect()
    }

    /// Text is judged as soon as it is typed, since `Enter` may come in a call of its own.
    pub(super) fn paseo_keys(&mut self, step: &Step) {
        let is_literal = step.run.has_flag("--literal");
        let mut typed = String::new();
        for key in step.run.arguments().skip(1) {
            match key.text.as_str() {
                text if is_literal => typed += text,
                "Enter" | "C-c" | "C-d" | "C-z" => typed.push('\n'),
                "Space" | "Tab" => typed.push(' '),
                "BSpace" => drop(typed.pop()),
                "Escape" | "C-l" | "C-a" | "C-e" => {}
                text => typed += text,
            }
        }
        self.run_in_daemon(&typed.replace('\r', "\n"));
    }

    pub(super) fn paseo_script(&mut self, step: &Step) {
        let root = git::root(self.facts, self.cwd()).unwrap_or(self.cwd());
        let config = self.facts.read(&path::join(root, "paseo.json")).unwrap_or_default();
        let config: Value = serde_json::from_str(&config).unwrap_or_default();
        let name = step.run.arguments().next().map_or("", |word| &word.text);
        self.run_in_daemon(config["scripts"][name]["command"].as_str().unwrap_or_default());
    }

    /// The new input of another agent's call, whose own hook has already run.
    pub(super) fn paseo_permit(&mut self, step: &Step) {
        let input = step.run.values("--input").last().unwrap_or_default();
        let input: Value = serde_json::from_str(input).unwrap_or_default();
        self.run_in_daemon(input["command"].as_str().unwrap_or_default());
    }

    /// A terminal has no agent id, so an agent started there would have no parent.
    fn run_in_daemon(&mut self, code: &str) {
        let mut screen = String::new();
        self.subshell(|this| {
            if this.call.caller.orchestrated {
                this.export(AGENT_VARIABLE, "");
            }
            this.child_shell(code, &[], &unknown(), &mut screen);
        });
        self.reveal(&screen, None);
    }
}

/// The word that holds an option's value, which is to become `before` and a model.
fn slot(run: &Run, option: &Opt, before: &str) -> Option<Slot> {
    let word = &run.words[option.word];
    let name = word.text.strip_suffix(option.value.as_deref()?)?;
    Some(Slot { range: word.span.clone()?, prefix: [name, before].concat() })
}

fn refit_thinking(model: &str, effort: &str) -> Option<String> {
    match thinking_for(model, effort) {
        Some(same) if same == effort => None,
        Some(lower) => Some(format!("--thinking {lower}")),
        None => Some(String::new()),
    }
}
