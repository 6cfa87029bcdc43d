//! What a call asks for.

use super::{Dispatch, Orchestration, Search};
use crate::model::browser::Browsing;
use crate::text::json::Json;
use serde::{Deserialize, Serialize};
use std::fmt;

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
    /// As `server/tool`, or with no slash if the server's name may end at any of its hyphens.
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

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FileChange {
    pub path: String,
    pub how: Change,
    /// The new text, left undecoded since few rules look at it.
    #[serde(skip)]
    pub text: Option<Json>,
    /// The lines that a patch takes out.
    #[serde(skip)]
    pub removed: String,
}

impl FileChange {
    pub fn new(path: String, how: Change, text: Option<Json>) -> Self {
        Self { path, how, text, removed: String::new() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    Replace,
    Edit,
    Delete,
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Shell(command) | Self::Powershell(command) => f.write_str(command),
            Self::Read(path) => write!(f, "read {path}"),
            Self::Search(Search { patterns, roots, globs, .. }) => {
                let places = [&roots[..], globs].concat();
                write!(f, "search {} for {}", places.join(" "), patterns.join(", "))
            }
            Self::Change(changes) => {
                let paths: Vec<_> = changes.iter().map(|change| &*change.path).collect();
                write!(f, "change {}", paths.join(", "))
            }
            Self::Fetch(url) => write!(f, "fetch {url}"),
            Self::Start(starts) => {
                let agents: Vec<_> = starts.iter().map(ToString::to_string).collect();
                write!(f, "start {}", agents.join(", "))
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
