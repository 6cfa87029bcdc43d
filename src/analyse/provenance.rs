//! Where unknown text comes from, so that it can be followed to the output or the network.

use super::selection::Selection;
use super::selection::listing::Listing;
use super::trace::Context;
use crate::model::effect::{Data, Target};
use crate::text::marked::{Mark, Marked, MarkedStr, Unit};
use std::{borrow::Cow, rc::Rc};

#[derive(Clone)]
pub enum Provenance {
    Data {
        data: Data,
        context: Context,
        /// A variable's likely value, good for finding a path or a database.
        hint: Option<Marked>,
    },
    Download,
    Decoded,
    /// The paths that `find` lists.
    Found(Rc<Selection>),
    /// The names that `ls` or its kin print. To all but a delete and a move, they are unknown.
    Listed(Rc<Listing>),
    Diff(Rc<Diff>),
}

/// What `git diff` prints of uncommitted work.
pub struct Diff {
    pub folder: String,
    pub pathspecs: Vec<String>,
    pub has_unstaged: bool,
    pub has_staged: bool,
    pub is_reversed: bool,
    /// Whether applying it surely brings all those changes back.
    pub is_whole: bool,
}

impl Provenance {
    pub fn data(&self) -> Option<&Data> {
        match self {
            Self::Data { data, .. } => Some(data),
            _ => None,
        }
    }

    pub fn file(&self) -> Option<&Target> {
        match self.data()? {
            Data::File(target) => Some(target),
            _ => None,
        }
    }
}

/// The provenance of each numbered mark.
#[derive(Default)]
pub struct Provenances(Vec<Provenance>);

impl Provenances {
    /// `None` once the marks have run out.
    pub fn add(&mut self, provenance: Provenance) -> Option<Mark> {
        let mark = Mark::numbered(self.0.len())?;
        self.0.push(provenance);
        Some(mark)
    }

    pub fn of(&self, mark: Mark) -> Option<&Provenance> {
        self.0.get(mark.number()?)
    }

    /// The name of the inherited variable that the mark stands for.
    pub fn variable(&self, mark: Mark) -> Option<&str> {
        match self.of(mark)?.data()? {
            Data::Variable(name) => Some(name),
            _ => None,
        }
    }

    pub fn all(&self) -> &[Provenance] {
        &self.0
    }

    pub fn within<'a>(&'a self, text: &'a MarkedStr) -> impl Iterator<Item = &'a Provenance> {
        text.marks().filter_map(|mark| self.of(mark))
    }

    /// The provenance of a text that is one mark and nothing else.
    pub fn sole(&self, text: &MarkedStr) -> Option<&Provenance> {
        self.of(text.sole_mark()?)
    }

    /// Puts each variable's likely value in its place.
    pub fn resolve<'a>(&self, text: &'a MarkedStr) -> Cow<'a, MarkedStr> {
        if text.is_known() {
            return Cow::Borrowed(text);
        }
        let mut resolved = Marked::new();
        for unit in text.units() {
            match unit {
                Unit::Literal(c) => resolved.push_char(c),
                Unit::Mark(mark) => match self.of(mark) {
                    Some(Provenance::Data { hint: Some(hint), .. }) => resolved.push(hint),
                    Some(Provenance::Listed(_) | Provenance::Diff(_)) => {
                        resolved.push_mark(Mark::UNKNOWN)
                    }
                    _ => resolved.push_mark(mark),
                },
            }
        }
        Cow::Owned(resolved)
    }
}
