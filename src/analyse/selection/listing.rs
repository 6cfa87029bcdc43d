//! The names that `ls` and its kin print. They are looked up only if they are deleted or moved.

use crate::machine::git::FileStatus;
use crate::model::call::Search;
use crate::text::marked::Marked;
use std::rc::Rc;

pub enum Source {
    /// `ls`. Unless `enters` is off, a folder stands for the names in it.
    Entries {
        operands: Vec<Marked>,
        enters: bool,
        shows_hidden: bool,
        marks_folders: bool,
        ignored: Vec<Marked>,
    },
    /// `git ls-files`, with its arguments.
    GitFiles(Vec<String>),
    /// `git status` and `git diff`, which name files from the repository's root.
    Unsaved { pathspecs: Vec<String>, states: &'static [FileStatus], from_root: bool },
    /// The files that a search finds a line in or, unless `has_match`, none.
    Searched { roots: Vec<Marked>, search: Search, has_match: bool },
    /// The results of `find`.
    Found(Marked),
}

/// How many of its lines are left after filters that pick by position.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Share {
    One,
    Some,
    All,
}

#[derive(Clone)]
pub struct Listing {
    pub source: Rc<Source>,
    /// Where the program ran.
    pub folder: Marked,
    /// Each search that the lines have gone through, and whether it keeps those that it finds.
    pub filters: Vec<(Search, bool)>,
    pub share: Share,
}

impl Listing {
    pub fn new(source: Source, folder: Marked) -> Self {
        Self { source: Rc::new(source), folder, filters: Vec::new(), share: Share::All }
    }

    /// Whether it names what `*` does in its folder, if not more.
    pub fn is_whole_folder(&self) -> bool {
        let is_here = |operand: &Marked| *operand == ".";
        self.share == Share::All
            && self.filters.is_empty()
            && matches!(&*self.source, Source::Entries { operands, enters: true, ignored, .. } if ignored.is_empty() && operands.iter().all(is_here))
    }

    /// Whether it may sweep up files that the call does not name.
    pub fn sweeps(&self, count: usize) -> bool {
        let is_spelled_out = matches!(&*self.source, Source::Entries { operands, .. }
            if count == 1 || operands.len() == count && operands.iter().all(|one| one.is_literal()));
        self.share != Share::One && !is_spelled_out
    }
}
