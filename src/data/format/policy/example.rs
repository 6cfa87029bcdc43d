//! The examples that a rule carries.

use super::super::condition::arguments;
use super::super::list::{Apart, List, Table, Text};
use super::super::team::Resumed;
use serde::Deserialize;

/// Calls that `hx-hook check` judges.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Examples {
    /// Calls that the rule must match.
    #[serde(rename = "match")]
    pub matching: List<Example>,
    /// Calls that it must leave alone.
    #[serde(rename = "pass")]
    pub passing: List<Example>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged, expecting = "a shell command, or a table with the keys of an example call")]
pub enum Example {
    Shell(Text),
    Described(#[cfg_attr(test, schemars(with = "ExampleCall"))] Apart<ExampleCall>),
}

/// A call of any kind, with who makes it and the files that exist.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct ExampleCall {
    pub command: Option<Text>,
    pub powershell: Option<Text>,
    pub read: Option<Text>,
    pub write: Option<Text>,
    pub fetch: Option<Text>,
    pub skill: Option<Text>,
    /// As `server/tool`.
    pub mcp: Option<Text>,
    /// An address to open in the native browser.
    pub browse: Option<Text>,
    /// Whether that browser has failed as not connected.
    pub disconnected: bool,
    /// The role to dispatch, or "" for a dispatch that names none.
    pub start: Option<Text>,
    /// The dispatch's prompt, the text that is written, or the output for a rule with `mask`.
    pub text: Option<Text>,
    /// The model that the dispatch names.
    pub model: Option<Text>,
    /// The effort that the dispatch names.
    pub effort: Option<Text>,
    pub tool: Option<Text>,
    /// The tool's arguments.
    #[serde(deserialize_with = "arguments::as_json")]
    #[cfg_attr(test, schemars(with = "Option<serde_json::Map<String, serde_json::Value>>"))]
    pub input: Option<Text>,
    /// The git branch that is checked out.
    pub branch: Option<Text>,
    /// The current Kubernetes context.
    pub kube_context: Option<Text>,
    /// The caller's role.
    pub role: Option<Text>,
    /// The caller's id, where two agents of one role take part.
    pub agent: Option<Text>,
    /// How far below the root the caller is.
    pub depth: Option<u32>,
    /// Whom the dispatch wakes.
    pub resumes: Option<Resumed>,
    /// The last message of the caller, who ends.
    pub ends: Option<Text>,
    /// What the caller has said since the user last spoke.
    pub said: Option<Text>,
    /// Calls that the session has made before.
    pub after: List<Example>,
    /// In `after`: how many times the call was made.
    pub times: Option<u32>,
    /// How many tokens the caller has used.
    pub tokens: Option<u64>,
    /// Files to put in the sample project first, by relative path.
    pub files: Table<Text>,
}
