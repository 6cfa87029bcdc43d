//! A tool call, the same whichever host makes it.

use crate::browser::Browsing;
use crate::format::condition::HostName;
use crate::json::{Json, Object};
use serde::{Deserialize, Serialize};
use std::ops::Range;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Call {
    pub host: HostName,
    #[serde(default)]
    pub session: String,
    /// The host's own name for the tool.
    pub tool: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub caller: Caller,
    pub cwd: String,
    /// The folder that the session started in.
    #[serde(default, skip_serializing_if = "is_default")]
    pub started_in: Option<String>,
    pub action: Action,
    /// The tool's input as the host sent it.
    #[serde(skip)]
    pub input: Object,
    /// Identifies the call on a host that may deliver it twice.
    #[serde(skip)]
    pub delivery: Option<String>,
    /// What Paseo has on record for the caller.
    #[serde(skip)]
    pub record: Option<Box<crate::facts::paseo::Agent>>,
}

impl Call {
    pub fn new(host: HostName, tool: String, cwd: &str, action: Action) -> Self {
        Self {
            host,
            session: String::new(),
            tool,
            caller: Caller::default(),
            cwd: crate::path::normalise(cwd),
            started_in: None,
            action,
            input: Object::default(),
            delivery: None,
            record: None,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Caller {
    /// Set for a sub-agent.
    #[serde(skip_serializing_if = "is_default")]
    pub agent: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub role: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub model: Option<String>,
    /// Levels below the root agent, where the host tells.
    #[serde(skip_serializing_if = "is_default")]
    pub depth: Option<u32>,
    /// The ids of the agents above it, nearest first and ending with the root, where the host tells.
    #[serde(skip_serializing_if = "is_default")]
    pub ancestors: Vec<String>,
    /// The id of the call that started it, where the host tells.
    #[serde(skip)]
    pub dispatch: Option<String>,
    /// Its host does not tell a sub-agent from the root.
    #[serde(skip_serializing_if = "is_default")]
    pub anonymous: bool,
    /// Whether Paseo runs the agent.
    #[serde(skip_serializing_if = "is_default")]
    pub orchestrated: bool,
}

impl Caller {
    /// `None` where the host does not reveal it.
    pub fn role(&self) -> Option<&str> {
        self.role.as_deref().or((self.agent.is_none() && !self.anonymous).then_some("main"))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Shell(String),
    Powershell(String),
    Read(String),
    Search(Search),
    Change(Vec<FileChange>),
    /// One URL a line.
    Fetch(String),
    Start(Vec<Dispatch>),
    Skill {
        name: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        starts: Vec<Dispatch>,
    },
    /// As `server/tool`.
    Mcp(String),
    /// The caller ends, with this last message, which is never logged.
    End(String),
    Orchestrate(Box<Orchestration>),
    Browser(Box<Browsing>),
    Other,
}

impl Action {
    /// As `server/tool`.
    pub fn mcp_tool(&self) -> Option<&str> {
        match self {
            Self::Mcp(name) => Some(name),
            Self::Orchestrate(tool) => Some(&tool.name),
            Self::Browser(browsing) => Some(&*browsing.tool).filter(|tool| tool.contains('/')),
            _ => None,
        }
    }

    pub fn dispatches_mut(&mut self) -> &mut [Dispatch] {
        match self {
            Self::Start(starts) | Self::Skill { starts, .. } => starts,
            _ => &mut [],
        }
    }

    pub fn dispatches(&self) -> &[Dispatch] {
        match self {
            Self::Start(starts) | Self::Skill { starts, .. } => starts,
            Self::Orchestrate(tool) => &tool.starts,
            _ => &[],
        }
    }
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

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FileChange {
    pub path: String,
    pub how: Change,
    /// The new text, left undecoded since few rules look at it.
    #[serde(skip)]
    pub text: Option<Json>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    Replace,
    Edit,
    Delete,
}

/// A search that prints matching lines of the files under some folders.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Search {
    pub roots: Vec<String>,
    /// In the `regex` crate's syntax; a line is printed if any matches.
    pub patterns: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub ignore_case: bool,
    /// File name globs; a leading `!` leaves files out.
    #[serde(skip_serializing_if = "is_default")]
    pub globs: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub skips_hidden: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub skips_ignored: bool,
    pub route: Route,
}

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
    /// The bytes of the shell command that set Paseo's thinking option.
    #[serde(skip)]
    pub effort_words: Option<Range<usize>>,
    /// The only models that the route accepts, if it is that strict.
    #[serde(skip_serializing_if = "is_default")]
    pub choices: Vec<String>,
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

/// How a dispatch or a search can be rewritten.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Route {
    #[default]
    Fixed,
    /// Through the tool's input.
    Input,
    /// By putting the new value into these places of the shell command.
    Command(Vec<Slot>),
}

/// Bytes of a command to replace with one word: `prefix` and a value. An empty range inserts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Slot {
    pub range: Range<usize>,
    pub prefix: String,
}

pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl std::fmt::Display for Action {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Shell(command) | Self::Powershell(command) => f.write_str(command),
            Self::Read(path) => write!(f, "read {path}"),
            Self::Search(Search { patterns, roots, globs, .. }) => {
                write!(
                    f,
                    "search {} for {}",
                    [&roots[..], globs].concat().join(" "),
                    patterns.join(", ")
                )
            }
            Self::Change(changes) => {
                write!(
                    f,
                    "change {}",
                    changes.iter().map(|change| &*change.path).collect::<Vec<_>>().join(", ")
                )
            }
            Self::Fetch(url) => write!(f, "fetch {url}"),
            Self::Start(starts) => {
                write!(
                    f,
                    "start {}",
                    starts.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
                )
            }
            Self::Skill { name, .. } => write!(f, "skill {name}"),
            Self::Mcp(name) => write!(f, "MCP {name}"),
            Self::Orchestrate(tool) => {
                write!(f, "MCP {}", tool.name)?;
                tool.starts.iter().try_for_each(|start| write!(f, ", start {start}"))?;
                if tool.command.is_empty() { Ok(()) } else { write!(f, ", as `{}`", tool.command) }
            }
            Self::Browser(browsing) => {
                write!(f, "browse {}", browsing.url.as_ref().unwrap_or(&browsing.tool))
            }
            Self::End(_) => f.write_str("end"),
            Self::Other => f.write_str("(a tool with no known effect)"),
        }
    }
}

impl std::fmt::Display for Dispatch {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(self.role.as_deref().unwrap_or("an agent"))?;
        if let Model::Known(model) = &self.model {
            write!(f, " on {model}")?;
        }
        self.effort.iter().try_for_each(|effort| write!(f, " at {effort} effort"))
    }
}
