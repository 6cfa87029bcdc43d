//! The names that `ls` and its kin print. They are looked up only if they are deleted or moved.

use crate::machine::git::FileStatus;
use crate::model::call::Search;
use crate::text::marked::Marked;
use std::rc::Rc;

pub enum Lister {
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
    pub lister: Rc<Lister>,
    /// Where the program ran.
    pub folder: Marked,
    /// Each search that the lines have gone through, and whether it keeps those that it finds.
    pub filters: Vec<(Search, bool)>,
    pub share: Share,
    /// Whether its lines also hold sizes, dates and the like, which a search may go by.
    pub is_long: bool,
}

impl Listing {
    pub fn new(lister: Lister, folder: Marked) -> Self {
        Self {
            lister: Rc::new(lister),
            folder,
            filters: Vec::new(),
            share: Share::All,
            is_long: false,
        }
    }

    /// Whether it names what `*` does in its folder, if not more.
    pub fn is_whole_folder(&self) -> bool {
        let is_here = |operand: &Marked| *operand == ".";
        self.share == Share::All
            && self.filters.is_empty()
            && matches!(&*self.lister, Lister::Entries { operands, enters: true, ignored, .. } if ignored.is_empty() && operands.iter().all(is_here))
    }

    pub fn is_by_name(&self) -> bool {
        matches!(*self.lister, Lister::Entries { .. })
    }

    /// Whether the words that it gives are more than those that the call has named itself.
    pub fn sweeps(&self, words: &[Marked]) -> bool {
        let is_named = |(word, operand): (&Marked, &Marked)| {
            word.ends_with(&**operand) || words.len() == 1 && operand.has_wildcards()
        };
        let is_spelled_out = matches!(&*self.lister, Lister::Entries { operands, .. }
            if operands.len() == words.len() && words.iter().zip(operands).all(is_named));
        self.share != Share::One && !is_spelled_out
    }
}
