//! Writes, and what they replace.

use super::locate::target;
use super::{Certainty, World};
use crate::analyse::files::{Reals, Shape};
use crate::analyse::provenance::Provenance;
use crate::analyse::state::{Delta, Held, Key, Value, ends_in_unknown_line};
use crate::model::call::Change;
use crate::model::effect::Kind;
use crate::text::marked::{Mark, MarkedStr};
use std::rc::Rc;

#[derive(Clone, Copy, PartialEq)]
pub enum Writing {
    Replace,
    Append,
    /// It changes the file in place, or only its attributes, and may not create it.
    Edit,
}

impl Reals {
    /// Two unknown parts look alike, and may still be different paths.
    pub(super) fn is_one_path(&self) -> bool {
        let is_vague = |mark: Mark| mark == Mark::UNKNOWN || mark.is_wildcard();
        self.is_sure && !self.paths.iter().flat_map(|path| path.marks()).any(is_vague)
    }
}

impl World<'_> {
    /// A file tool's change, after which the call does nothing more.
    pub fn change(&mut self, path: &MarkedStr, how: Change) {
        let location = self.absolute(path);
        if how == Change::Delete {
            let _ = self.delete(path, self.files().may_be_folder(&location));
            return;
        }
        for real in self.files().reals(&location, true).paths {
            self.report_write(&location, &real, how == Change::Replace);
        }
    }

    pub fn write(&mut self, word: &MarkedStr, text: &MarkedStr, writing: Writing) -> Certainty {
        let mut certainty = Certainty::doubtful_unless(self.locates_exactly(word));
        if writing == Writing::Replace {
            self.replace_listed(word, text);
        }
        for location in self.locate(word) {
            let reals = self.files().reals(&location, true);
            for real in &reals.paths {
                let files = self.files();
                let old = files.held(real);
                let is_folder = |held: &Held| files.shape(held) == Shape::Folder;
                let is_possible = !old.iter().all(is_folder);
                let can_open = !old.iter().any(is_folder) && files.has_parent(real);
                certainty = certainty.min(Certainty::sure_if(can_open || writing == Writing::Edit));
                if is_possible && self.spend(text.len() / 16) {
                    let new = self.after_writing(&old, text, writing);
                    self.hold(real, new, reals.is_one_path());
                }
                let replaces = writing == Writing::Replace && self.loses(real, &old);
                // A file that is both read and redirected to is emptied first.
                let is_through_copy =
                    self.sources_in(text, real).all(|mark| self.read_from_copies.contains(&mark));
                if writing == Writing::Replace
                    && !replaces
                    && is_through_copy
                    && self.comes_from(text, real)
                {
                    self.keep_as_edited(real);
                }
                self.report_write(&location, real, replaces);
            }
        }
        certainty
    }

    /// Reports a write to one file, and leaves the state as it is.
    pub fn report_write(&mut self, location: &MarkedStr, real: &MarkedStr, replaces: bool) {
        self.trace.emit(Kind::Write { target: target(location, real, false), replaces });
    }

    /// The same for a change to anything at or below the path.
    pub fn report_tree_write(&mut self, location: &MarkedStr, real: &MarkedStr) {
        self.trace.emit(Kind::Write { target: target(location, real, true), replaces: false });
    }

    /// Listed files are looked up only if the text cannot be an edit of each of them.
    fn replace_listed(&mut self, word: &MarkedStr, text: &MarkedStr) {
        let is_by_git = || self.trace.context.by.as_ref().is_some_and(|run| run.program == "git");
        if matches!(self.provenances.sole(word), Some(Provenance::Listed(_)))
            && (self.provenances.within(text).next().is_none() || is_by_git())
        {
            for file in self.each_listed(word) {
                self.change(&file, Change::Replace);
            }
        }
    }

    /// What was on disk stays among the possibilities, beside the text that is added to it.
    fn after_writing(&mut self, old: &[Held], text: &MarkedStr, writing: Writing) -> Vec<Held> {
        let mut new = Vec::new();
        for held in old {
            let (earlier, is_kept) = match (held, writing) {
                (_, Writing::Replace) => (None, false),
                (Held::Text(earlier), _) => (Some(*earlier), false),
                (_, Writing::Append) => {
                    (None, self.files().shape(held) != Shape::Nothing || self.is_disturbed)
                }
                (_, Writing::Edit) => (None, true),
            };
            new.extend(is_kept.then(|| held.clone()));
            let is_only_edited =
                writing == Writing::Edit && is_kept && self.files().shape(held) != Shape::Nothing;
            if !is_only_edited {
                new.push(Held::Text(self.state.texts.add(earlier, text.to_owned())));
            }
        }
        new
    }

    /// From now on the path holds one of these or, unless that `is_certain`, what it held before.
    pub(super) fn hold(&mut self, real: &MarkedStr, held: Vec<Held>, is_certain: bool) {
        let inside = self.state.files_below(self.place(), real);
        let inside: Vec<_> =
            inside.map(|(path, _)| Key::File(self.place(), Rc::clone(path))).collect();
        self.spend(inside.len());
        let own = (self.files().key(real), held.into_iter().map(Value::File).collect());
        for (key, values) in inside.into_iter().map(|key| (key, vec![Value::Initial])).chain([own])
        {
            self.state.set_or_allow(key, values, is_certain);
        }
    }

    /// Whether the text is surely made from the file, so that putting it there is an edit.
    pub(super) fn comes_from(&self, text: &MarkedStr, real: &MarkedStr) -> bool {
        self.sources_in(text, real).next().is_some() && !ends_in_unknown_line(text)
    }

    /// The marks that stand for the file's content.
    pub(super) fn sources_in(
        &self,
        text: &MarkedStr,
        real: &MarkedStr,
    ) -> impl Iterator<Item = Mark> {
        let file = |mark| self.provenances.of(mark).and_then(Provenance::file);
        text.marks()
            .filter(move |&mark| file(mark).is_some_and(|file| file.resolved() == real.plain()))
    }

    /// What would be known if a test found no file there: writing it would replace nothing.
    pub fn if_no_file(&mut self, word: &MarkedStr) -> Delta {
        self.supposing(word, |world, real| {
            if !world.files().may_be(real, Shape::Folder) {
                world.hold(real, vec![Held::Nothing], true);
                world.state.switch(world.backup_key(real), true);
            }
        })
    }

    pub(super) fn supposing(
        &mut self,
        word: &MarkedStr,
        suppose: fn(&mut Self, &MarkedStr),
    ) -> Delta {
        let reals = self.files().reals(&self.absolute(word), true);
        let before = self.state.checkpoint();
        if reals.is_one_path() {
            suppose(self, &reals.paths[0]);
        }
        let supposed = self.state.changes_since(before);
        self.state.roll_back(before);
        supposed
    }
}
