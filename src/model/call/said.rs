//! What an agent has itself said since the user last spoke.

use std::cell::Cell;
use std::rc::Rc;

/// It is looked up only once a rule has asked for it.
#[derive(Clone, Debug, Default)]
pub struct Said {
    pub text: String,
    pub heard: Heard,
    /// Set by a rule that `text` could not answer. Copies of the call share it.
    pub is_wanted: Rc<Cell<bool>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Heard {
    /// It has not been looked up, or the host does not show it.
    #[default]
    Hidden,
    /// The latest words, or the earliest, may be missing.
    Part,
    Whole,
}

impl Said {
    pub fn new(text: String, heard: Heard) -> Self {
        Self { text, heard, ..Self::default() }
    }
}
