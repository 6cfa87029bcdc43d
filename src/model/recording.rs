//! What a commit or a push would put into a repository's history.

use crate::data::format::condition::Recorded;
use std::rc::Rc;

#[derive(Clone, Debug)]
pub struct Recording {
    pub root: String,
    pub what: GitStep,
}

#[derive(Clone, Debug)]
pub enum GitStep {
    Commit {
        /// What the call has done to the index first, in order.
        steps: Vec<Rc<Staging>>,
        /// If there are any, only these are committed.
        pathspecs: Vec<String>,
        message: String,
        /// The call itself makes the repository, so git cannot be asked about it.
        is_new: bool,
    },
    /// The commits up to this revision that no remote has.
    Push(String),
}

/// One change to the index.
#[derive(Debug)]
pub struct Staging {
    pub root: String,
    pub takes: Taking,
    /// Absolute, unless they start with `:`.
    pub pathspecs: Vec<String>,
    /// The repository's files that the call has changed by then.
    pub written: Vec<Written>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Taking {
    /// The files leave the index.
    Nothing,
    Tracked,
    Unignored,
    Everything,
}

#[derive(Debug)]
pub struct Written {
    pub path: String,
    pub is_gone: bool,
    /// The files on disk whose content it has, and the text that the call adds to that.
    pub originals: Vec<String>,
    pub text: String,
}

/// One thing that would be recorded in one file.
#[derive(Clone, Debug)]
pub struct HistoryEntry {
    pub path: String,
    /// `None` stands for whatever could not be looked at.
    pub what: Option<Recorded>,
    /// The file's new lines, if they are known.
    pub text: Option<Rc<str>>,
    /// How a report names it.
    pub subject: String,
}
