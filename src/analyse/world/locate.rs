//! From a word to the paths that it names.

use super::World;
use crate::analyse::provenance::Provenance;
use crate::analyse::selection::Purpose;
use crate::analyse::state::{Held, Value};
use crate::data::format::condition::Unknown;
use crate::machine::tree;
use crate::model::effect::{Kind, Target};
use crate::text::marked::{Mark, Marked, MarkedStr, Unit};
use std::rc::Rc;

/// No real `mktemp` gives such a name.
pub(super) const INVENTED: &str = "/tmp/tmp.";

pub fn target(location: &MarkedStr, real: &MarkedStr, tree: bool) -> Target {
    let path = location.normalised();
    let is_known = path.is_known() && real.is_known();
    let real = (*real != *path).then(|| real.plain().into_owned());
    Target { is_known, real, tree, ..Target::file(path.plain().into_owned()) }
}

impl World<'_> {
    /// Not normalised, since `..` after a symlink depends on the disk.
    pub fn absolute(&self, word: &MarkedStr) -> Marked {
        let word = self.provenances.resolve(word);
        if word.starts_unknown() { Marked::from("/") + &word } else { self.cwd().join(&word) }
    }

    /// Such as `$OUT/bin`, if the location is unknown for want of a variable.
    pub(super) fn spelled(&self, location: &MarkedStr) -> Option<Box<str>> {
        let variable = |mark| self.provenances.variable(mark);
        location.marks().find_map(variable)?;
        let path = location.normalised();
        let mut spelled = Marked::new();
        for unit in
            path.strip_prefix('/').filter(|rest| rest.starts_unknown()).unwrap_or(&path).units()
        {
            match unit {
                Unit::Mark(mark) if let Some(name) = variable(mark) => {
                    spelled.push_literal(&format!("${name}"))
                }
                Unit::Mark(mark) => spelled.push_mark(mark),
                Unit::Literal(c) => spelled.push_char(c),
            }
        }
        Some(spelled.plain().into())
    }

    /// The absolute paths that a word may name, once globs and `find` have had their say.
    pub fn locate(&mut self, word: &MarkedStr) -> Vec<Marked> {
        self.locate_for(Purpose::Changing, word)
    }

    pub(super) fn locate_for(&mut self, purpose: Purpose, word: &MarkedStr) -> Vec<Marked> {
        if word.is_empty() {
            return Vec::new();
        }
        if let Some(found) = self.locate_found(purpose, word) {
            return found;
        }
        let pattern = self.absolute(word);
        if !pattern.has_wildcards() || !pattern.is_known() || !self.is_local() {
            return vec![pattern];
        }
        let (matches, is_complete) = tree::expand_counted(&self.files(), &pattern);
        if !is_complete {
            self.trace.emit(Kind::Unknown(Unknown::TooComplex));
        }
        self.spend(matches.len());
        // A pattern that matches nothing stands for itself.
        let itself = matches.is_empty().then(|| pattern.plain().into_owned());
        matches.into_iter().chain(itself).map(Marked::from).collect()
    }

    /// Whether [`locate`](Self::locate) gives no path that the word does not name.
    pub(super) fn locates_exactly(&self, word: &MarkedStr) -> bool {
        !word.contains(Mark::SOME_NAMES) && !self.is_found(word)
    }

    pub fn is_found(&self, word: &MarkedStr) -> bool {
        self.provenances.within(word).any(|provenance| matches!(provenance, Provenance::Found(_)))
    }

    /// The paths that a word stands for, if it holds a result of `find`.
    fn locate_found(&mut self, purpose: Purpose, word: &MarkedStr) -> Option<Vec<Marked>> {
        let (mark, selection) =
            word.marks().find_map(|mark| match self.provenances.of(mark)? {
                Provenance::Found(selection) => Some((mark, Rc::clone(selection))),
                _ => None,
            })?;
        if !word.strip_prefix(mark).is_some_and(MarkedStr::is_known) {
            return Some(vec![self.absolute(&word.replace(mark, MarkedStr::UNKNOWN))]);
        }
        let (found, is_cut_short) = selection.listed(self.files(), purpose);
        if is_cut_short {
            self.trace.emit(Kind::Unknown(Unknown::TooComplex));
        }
        self.spend(found.len());
        Some(found.iter().map(|path| word.replace(mark, path)).collect())
    }

    /// A fresh path, as from `mktemp`.
    pub fn temp_path(&mut self, is_folder: bool) -> Marked {
        let held = if is_folder {
            Held::NewFolder
        } else {
            Held::Text(self.state.texts.add(None, Marked::new()))
        };
        self.invent(INVENTED, held)
    }

    /// A fresh path that gives this text, as `<(…)` does.
    pub fn pipe_path(&mut self, text: Marked) -> Marked {
        let held = Held::Text(self.state.texts.add(None, text));
        self.invent("/dev/fd/6", held)
    }

    fn invent(&mut self, start: &str, held: Held) -> Marked {
        let path = Marked::from(format!("{start}{}", self.invented));
        self.invented += 1;
        for real in self.files().reals(&path, true).paths {
            self.state.set(self.files().key(&real), Value::File(held.clone()));
        }
        path
    }
}
