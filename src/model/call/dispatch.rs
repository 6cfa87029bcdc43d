//! The start of an agent, and the orchestrator's tools that may hold one.

use super::{Route, is_default};
use serde::{Deserialize, Serialize};
use std::{fmt, ops::Range};

/// The start of an agent.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Dispatch {
    #[serde(skip_serializing_if = "is_default")]
    pub role: Option<String>,
    /// The id of the earlier child that carries on, if it is no fresh one.
    #[serde(skip_serializing_if = "is_default")]
    pub resumes: Option<String>,
    pub model: Model,
    #[serde(skip_serializing_if = "is_default")]
    pub effort: Option<String>,
    /// The effort to keep if the model is changed, where a new model would bring its own.
    #[serde(skip)]
    pub implied_effort: Option<String>,
    /// Whether the route can set an effort.
    #[serde(skip_serializing_if = "is_default")]
    pub takes_effort: bool,
    #[serde(skip)]
    pub effort_option: Option<EffortOption>,
    /// The only models that the route accepts, if it is that strict.
    #[serde(skip_serializing_if = "is_default")]
    pub choices: Vec<String>,
    /// Every model that the client has, where it tells.
    #[serde(skip)]
    pub offered: Vec<String>,
    /// The call leaves a new agent's model open, so its role's may be filled in.
    #[serde(default, skip_serializing_if = "is_default")]
    pub names_no_model: bool,
    pub route: Route,
    #[serde(skip)]
    pub prompt: String,
    /// The host has encrypted the prompt.
    #[serde(skip)]
    pub prompt_is_hidden: bool,
    /// The id of its call, where the started agent can be traced back to it.
    #[serde(skip)]
    pub id: Option<String>,
}

/// The option of a shell command that sets an effort, which a lighter model may not have.
#[derive(Clone, Debug)]
pub struct EffortOption {
    /// Its bytes in the command.
    pub words: Range<usize>,
    /// The words to put there for a model and the present effort, unless that effort fits.
    pub refit: fn(model: &str, effort: &str) -> Option<String>,
}

/// The model that a started agent would run on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Model {
    /// Named, configured or inherited.
    Known(String),
    /// It could be named, but comes from somewhere that cannot be read.
    Hidden,
    /// Not the agent's choice to cap, as with a fork of the caller.
    #[default]
    Exempt,
}

/// An orchestrator's MCP tool.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Orchestration {
    /// As `server/tool`.
    pub name: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub starts: Vec<Dispatch>,
    /// For each of `starts`, the field of the input that can name its model.
    #[serde(skip)]
    pub fields: Vec<Option<Field>>,
    /// The shell command that would do the rest of the tool's work.
    #[serde(skip_serializing_if = "is_default")]
    pub command: String,
}

/// A text field of a tool's input, by its JSON pointer, and what surrounds a value in it.
#[derive(Clone, Debug, Default)]
pub struct Field {
    pub pointer: &'static str,
    pub before: String,
    pub after: String,
    /// The model before any rewrite.
    pub model: Model,
}

impl fmt::Display for Dispatch {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.role.as_deref().unwrap_or("an agent"))?;
        if let Model::Known(model) = &self.model {
            write!(f, " on {model}")?;
        }
        self.effort.iter().try_for_each(|effort| write!(f, " at {effort} effort"))
    }
}
