//! Which model an agent would run on, from the provider and model that a request names.

use super::home;
use crate::machine::Facts;
use crate::model::call::{Dispatch, Model};
use crate::text::path;
use serde_json::Value;
use std::ops::Range;

/// What Paseo gives Claude Code when no model is named.
const CLAUDE_DEFAULT: &str = "opus";
/// Only Claude Code itself knows aliases such as `opus`; other providers get one of these.
pub(super) const CLAUDE_IDS: [&str; 3] = ["claude-opus-5", "claude-sonnet-5", "claude-haiku-4-5"];
const LONGEST_EXTENSION: usize = 8;

#[derive(Clone, Copy, Default)]
pub struct Choice<'a> {
    pub provider: Option<&'a str>,
    /// `None` for the provider's default.
    pub model: Option<&'a str>,
}

impl<'a> Choice<'a> {
    /// `provider` or `provider/model`, split as Paseo does.
    pub fn parse(text: &'a str) -> Self {
        let (provider, model) = text.split_once('/').unwrap_or((text, ""));
        let model = Some(model.trim()).filter(|model| !model.is_empty());
        Self { provider: Some(provider.trim()), model }
    }

    /// What stands before the model in `provider/model`. A custom id selects an account,
    /// so it stays.
    pub fn prefix(&self) -> String {
        format!("{}/", self.provider.unwrap_or_default())
    }
}

pub struct Providers<'a> {
    facts: &'a dyn Facts,
    config: Value,
    /// The config is in a home that is only known at run time, so it may set any default.
    is_unseen: bool,
}

impl<'a> Providers<'a> {
    pub fn load(facts: &'a dyn Facts) -> Self {
        Self::in_home(facts, Some(&home(facts)))
    }

    pub fn in_home(facts: &'a dyn Facts, home: Option<&str>) -> Self {
        let text = home.and_then(|home| facts.read(&path::join(home, "config.json")).ok());
        let config = serde_json::from_str(&text.unwrap_or_default()).unwrap_or_default();
        Self { facts, config, is_unseen: home.is_none() }
    }

    /// A dispatch with no route yet.
    pub fn dispatch(&self, choice: Choice) -> Dispatch {
        let base = choice.provider.map(|provider| self.base(provider));
        let model = choice.model.map(str::to_owned).or_else(|| {
            let provider = choice.provider.filter(|_| !self.is_unseen)?;
            self.configured_default(provider).or_else(|| self.default_model(base?))
        });
        let Some(model) = model else {
            return Dispatch { model: Model::Hidden, ..Dispatch::default() };
        };
        let redefined = |alias: &str| self.redefined(choice.provider?, alias);
        let model = redefined(&model).unwrap_or(model);
        let is_through_another = base.map_or(model.contains('/'), |base| base != "claude");
        let has_aliases = model.contains("claude") || model.contains("/gemini");
        let choices = if is_through_another && has_aliases || redefined(CLAUDE_DEFAULT).is_some() {
            self.full_ids(choice.provider, &model)
        } else {
            Vec::new()
        };
        Dispatch { model: Model::Known(model), choices, ..Dispatch::default() }
    }

    /// The built-in provider that a custom one extends.
    pub fn base<'p>(&'p self, provider: &'p str) -> &'p str {
        self.lineage(provider).last().unwrap_or(provider)
    }

    /// The provider, then each that it extends.
    fn lineage<'p>(&'p self, provider: &'p str) -> impl Iterator<Item = &'p str> {
        let extended = |id: &&str| self.config["agents"]["providers"][id]["extends"].as_str();
        std::iter::successors(Some(provider), extended).take(LONGEST_EXTENSION)
    }

    /// What the provider's environment makes one of Claude Code's aliases stand for.
    fn redefined(&self, provider: &str, alias: &str) -> Option<String> {
        let variable = format!("ANTHROPIC_DEFAULT_{}_MODEL", alias.to_uppercase());
        let of = |id| self.config["agents"]["providers"][id]["env"][&variable].as_str();
        self.lineage(provider).find_map(of).map(str::to_owned)
    }

    /// The model that is marked as the default, or else the first of a list that replaces Paseo's.
    fn configured_default(&self, provider: &str) -> Option<String> {
        self.lineage(provider).find_map(|id| {
            let own = &self.config["agents"]["providers"][id];
            let lists = ["additionalModels", "models"].map(|key| own[key].as_array());
            let marked = lists.into_iter().flatten().flatten().find(|one| one["isDefault"] == true);
            Some(marked.unwrap_or(&own["models"][0])["id"].as_str()?.to_owned())
        })
    }

    fn default_model(&self, base: &str) -> Option<String> {
        #[derive(serde::Deserialize)]
        struct CodexConfig {
            model: String,
        }
        match base {
            "claude" => Some(CLAUDE_DEFAULT.into()),
            "codex" => {
                let folder = self.facts.host_folder("CODEX_HOME", ".codex");
                let text = self.facts.read(&path::join(&folder, "config.toml")).ok()?;
                toml::from_str(&text).ok().map(|config: CodexConfig| config.model)
            }
            _ => None,
        }
    }

    /// The models of the user's profiles for this provider, and the ids that we know.
    fn full_ids(&self, provider: Option<&str>, model: &str) -> Vec<String> {
        let gateway = model.rfind('/').map_or("", |slash| &model[..=slash]);
        let profiles = self.config["daemon"]["agentProfiles"].as_array().into_iter().flatten();
        let own = profiles.filter(|profile| profile["provider"].as_str() == provider);
        let own = own.filter_map(|profile| Some(profile["model"].as_str()?.to_owned()));
        own.chain(CLAUDE_IDS.map(|id| [gateway, id].concat())).collect()
    }
}

/// Where the model's name stands in a prompt that starts with `/model`.
pub fn model_switch(prompt: &str) -> Option<Range<usize>> {
    let rest = prompt.trim_start().strip_prefix("/model")?.strip_prefix(char::is_whitespace)?;
    let start = prompt.len() - rest.trim_start().len();
    Some(start..start + rest.split_whitespace().next()?.len())
}

/// The nearest thinking option that `model` has, never a higher one. `None` if it has none.
pub fn thinking_for<'o>(model: &str, option: &'o str) -> Option<&'o str> {
    let is_claude = ["opus", "sonnet"].iter().any(|family| model.contains(family));
    match option {
        _ if model.contains("haiku") => None,
        "xhigh" | "ultracode" if is_claude && model.contains("-4-6") => Some("high"),
        "max" | "ultra" | "persistent" if model.contains("gpt-5.5") => Some("xhigh"),
        "ultra" | "persistent" if model.contains("luna") => Some("max"),
        "persistent" if !model.contains("astra") => Some("ultra"),
        _ => Some(option),
    }
}
