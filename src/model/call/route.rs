//! Where in a call a rewrite can put a new value.

use serde::{Deserialize, Serialize};
use std::ops::Range;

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
