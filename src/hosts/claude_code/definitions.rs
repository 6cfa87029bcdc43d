//! Which model an agent or a skill would run on, from their definition files.

pub use super::aliases::ALIASES;
use super::aliases::RaisedAliases;
use crate::hosts::common;
use crate::machine::front_matter::FrontMatter;
use crate::machine::{Facts, tree};
use crate::model::call::{Call, Dispatch, Model, Route};
use crate::text::marked::{Mark, Marked};

const GENERAL: &str = "general-purpose";

pub struct Definitions<'a> {
    pub call: &'a Call,
    pub facts: &'a dyn Facts,
}

impl Definitions<'_> {
    /// In the client's order: the call, the definition, the environment, the caller.
    pub fn agent(&self, role: Option<String>, named: Option<String>) -> Dispatch {
        let role = role.unwrap_or_else(|| GENERAL.into());
        let is = |name: &str| role.eq_ignore_ascii_case(name);
        let definition = self.agent_definition(&role);
        let field = |key| definition.as_ref().and_then(|found| found.get(key));
        let configured =
            self.facts.env("CLAUDE_CODE_SUBAGENT_MODEL").filter(|model| !model.is_empty());
        let forced = configured.clone().filter(|_| {
            self.facts.env("CLAUDE_CODE_SUBAGENT_MODEL_FORCE").is_some_and(|on| on == "1")
        });
        let built_in = built_in_model(&role).filter(|_| definition.is_none());
        // A definition given on the command line may name a lighter model,
        // which a cap would upgrade.
        let is_unseen = named.is_none()
            && definition.is_none()
            && built_in.is_none()
            && !is(GENERAL)
            && !is("claude");
        let route = if forced.is_some() || is_unseen { Route::Fixed } else { Route::Input };
        let chosen = forced.or(named).or_else(|| field("model")).or(built_in).or(configured);
        Dispatch {
            model: if is("fork") { Model::Exempt } else { self.model(chosen) },
            effort: field("effort"),
            takes_effort: true,
            choices: self.aliases().others(),
            route,
            role: Some(role),
            ..Dispatch::default()
        }
    }

    fn model(&self, chosen: Option<String>) -> Model {
        let own = chosen.filter(|model| !model.eq_ignore_ascii_case("inherit"));
        let own = own.map(|model| self.raised(&model).unwrap_or(model));
        own.or_else(|| self.call.caller.model.clone()).map_or(Model::Hidden, Model::Known)
    }

    /// The model of a higher tier that the client's environment makes an alias stand for.
    pub fn raised(&self, model: &str) -> Option<String> {
        self.aliases().target(model)
    }

    fn aliases(&self) -> RaisedAliases {
        RaisedAliases::read(self.facts, &mut |name| self.facts.env(name))
    }

    /// A skill that forks or names a model is a dispatch that no input can change.
    pub fn skill(&self, name: &str) -> Option<Dispatch> {
        let (folders, name) = self.folders_for(name);
        let files = folders.iter().flat_map(|folder| {
            [format!("{folder}/skills/{name}/SKILL.md"), format!("{folder}/commands/{name}.md")]
        });
        // The client prefers the user's skill to the project's,
        // so the stricter reading looks at all.
        let mut found = files.filter_map(|file| FrontMatter::read(self.facts, &file));
        let skill = found.rfind(|skill| {
            skill.get("model").is_some() || skill.get("context").as_deref() == Some("fork")
        })?;
        let forks = skill.get("context").as_deref() == Some("fork");
        let named = skill.get("model").filter(|model| forks || model != "inherit");
        let dispatch = (forks || named.is_some()).then(|| self.agent(skill.get("agent"), named))?;
        let model = if dispatch.model == Model::Hidden { Model::Exempt } else { dispatch.model };
        Some(Dispatch {
            model,
            route: Route::Fixed,
            takes_effort: false,
            role: dispatch.role.filter(|_| forks),
            ..dispatch
        })
    }

    /// The configuration folders to look in, nearest first, and the name without a plugin's prefix.
    pub fn folders_for<'n>(&self, name: &'n str) -> (Vec<String>, &'n str) {
        let own = super::settings::user_folder(self.facts);
        if let Some((plugin, name)) = name.split_once(':') {
            let around_stars =
                [format!("{own}/plugins/cache/"), format!("/{plugin}/"), String::new()];
            let versions = Marked::joined(around_stars.map(Marked::from), Mark::STAR);
            return (tree::expand(self.facts, &versions), name);
        }
        ([common::project_folders(self.call, self.facts, ".claude"), vec![own]].concat(), name)
    }

    pub fn agent_definition(&self, role: &str) -> Option<FrontMatter> {
        let (folders, name) = self.folders_for(role);
        FrontMatter::of_agent(self.facts, &folders, name)
    }
}

/// The model of an agent that comes with the client.
pub fn built_in_model(role: &str) -> Option<String> {
    let model = match &*role.to_ascii_lowercase() {
        "claude-code-guide" => "haiku",
        "statusline-setup" => "sonnet",
        "explore" | "plan" => "inherit",
        _ => return None,
    };
    Some(model.to_owned())
}
