//! What the state keeps track of, and the values that each such thing may have.

use super::held::{Held, Texts};
use crate::data::format::condition::Place;
use crate::text::marked::{Marked, MarkedStr};
use std::rc::Rc;

/// Beyond this many possible texts, a value is simply unknown.
const MOST_TEXTS: usize = 8;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Key {
    Variable(Rc<str>),
    Function(Rc<str>),
    /// The working folder.
    Folder,
    FolderStack,
    Option(ShellOption),
    /// `On` once the trap for this signal or other condition has been taken away.
    TrapReset(Rc<str>),
    /// By its path with no link in it.
    File(Place, Rc<Marked>),
    /// Where the call has put what this file held at the start. `On` if there was nothing to keep.
    Backup(Place, Rc<Marked>),
    Git(GitNote),
    /// `On` once the call has made the database or volume of this name.
    Made(String),
    /// The Kubernetes context that the call has switched to, on a line after the files that say so.
    KubeContext,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ShellOption {
    /// `set -e`
    StopsOnError,
    /// `set -x`
    Traces,
    /// `set -a`
    ExportsAll,
}

/// What the call has done to git's own state.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum GitNote {
    Config(String),
    Remote(String),
    Stashed,
    /// Something about a ref, such as `heads/main`, of the repository with this main checkout.
    Ref(String, String, RefNote),
    /// It has stashed or committed in some repository.
    Saved,
    /// It has run a git command that may stage something.
    MayHaveStaged,
    /// It has made a repository or a worktree.
    Created,
    /// Something about the repository with this root.
    In(String, RepositoryNote),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum RepositoryNote {
    /// `On` for one that the call does not name.
    Branch,
    /// The one that `git checkout -` goes back to.
    PreviousBranch,
    /// It has staged all edits of tracked files, or all untracked files.
    StagedEdits,
    StagedFiles,
    Unstaged,
    SavedEdits,
    SavedFiles,
    Committed,
    /// It has given up a merge or the like, and with it all that was staged or in conflict.
    Aborted,
    /// The number of the stash entry whose changes it has put into the working files.
    AppliedStash,
    /// It has dropped such an entry.
    DroppedAppliedStash,
    /// It has taken an entry off the stash, so the others have new numbers.
    ShiftedStash,
    /// It has deleted the untracked files.
    Cleaned,
    /// Edits that it has discarded live on only in an untracked file.
    NeedsUntracked,
    /// The branch whose changes are staged for the next commit.
    Merging,
    /// A `+` for each empty commit that the call has put on top of the current branch.
    EmptyCommits,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum RefNote {
    Committed,
    /// The other ref that has been given all of its commits.
    KeptBy,
    /// The refs whose commits it has been given.
    Holds,
    /// The branches whose commits were left to it, when they were moved or deleted.
    Keeps,
}

impl Key {
    pub fn variable(name: &str) -> Self {
        Self::Variable(name.into())
    }

    /// Whether a change to it outlives the process that makes it.
    pub fn is_lasting(&self) -> bool {
        matches!(
            self,
            Self::File(..) | Self::Backup(..) | Self::Git(_) | Self::Made(_) | Self::KubeContext
        )
    }

    /// Whether a new shell sees it without its being exported.
    pub(super) fn is_inherited(&self) -> bool {
        self.is_lasting() || *self == Self::Folder
    }
}

#[derive(Clone, PartialEq)]
pub enum Value {
    /// The call has not set it. A file is then whatever the folder above it holds.
    Initial,
    Text(Rc<Marked>),
    On,
    /// The number of a function's definition.
    Definition(usize),
    File(Held),
}

impl Value {
    pub fn text(&self) -> Option<&MarkedStr> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }
}

impl From<Marked> for Value {
    fn from(text: Marked) -> Self {
        Self::Text(Rc::new(text))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Exported {
    No,
    /// Only on some branches.
    Maybe,
    Yes,
}

/// Each value that something may have, depending on which branches have run.
#[derive(Clone, PartialEq)]
pub struct Cell {
    pub values: Vec<Value>,
    pub exported: Exported,
    /// How many shells deep it was set.
    pub level: usize,
}

impl Default for Cell {
    fn default() -> Self {
        Self { values: vec![Value::Initial], exported: Exported::No, level: 0 }
    }
}

impl Cell {
    pub fn only(&self) -> Option<&Value> {
        self.values.first().filter(|_| self.values.len() == 1)
    }

    pub fn blurred(&self) -> Marked {
        self.values.iter().filter_map(Value::text).collect::<Marked>().blurred()
    }

    pub(super) fn merge(&mut self, other: &Self, texts: &mut Texts) {
        if self.exported != other.exported {
            self.exported = Exported::Maybe;
        }
        self.level = self.level.max(other.level);
        other.values.iter().for_each(|value| self.add(value, texts));
    }

    pub(super) fn add(&mut self, value: &Value, texts: &mut Texts) {
        if self.values.contains(value) {
            return;
        }
        // A file has one text at most, which stands for all that it may hold.
        if let Value::File(Held::Text(new)) = value {
            for known in &mut self.values {
                if let Value::File(Held::Text(old)) = known {
                    *old = texts.either(*old, *new);
                    return;
                }
            }
        }
        self.values.push(value.clone());
        if self.values.len() > MOST_TEXTS && value.text().is_some() {
            self.values = vec![self.blurred().into()];
        }
    }
}
