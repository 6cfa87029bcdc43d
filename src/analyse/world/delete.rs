//! Deletes, and how much each one takes with it.

use super::locate::target;
use super::{Certainty, World};
use crate::analyse::files::Shape;
use crate::analyse::provenance::Provenance;
use crate::analyse::selection::listing::Listing;
use crate::analyse::selection::thin_out;
use crate::analyse::state::{Arrival, GitNote, Held, Key, RepositoryNote};
use crate::machine::git::{self, FileStatus};
use crate::machine::{FileKind, Tree};
use crate::model::effect::{Kind, Target};
use crate::text::marked::{Mark, Marked, MarkedStr, Unit};
use crate::text::path;

/// What holding one more path against the rules takes of the budget.
const COST_OF_JUDGING: usize = 16;

impl World<'_> {
    pub fn delete(&mut self, word: &MarkedStr, recursive: bool) -> Certainty {
        let certainty = Certainty::doubtful_unless(self.locates_exactly(word));
        if let Some(Provenance::Found(selection)) = self.provenances.sole(word).cloned() {
            let (taken, committed) = selection.deleted(self.files(), recursive);
            taken.iter().for_each(|location| self.delete_at(location, true, true));
            self.delete_committed(committed);
            return certainty;
        }
        if let Some((mark, listing)) = self.listing_in(word) {
            self.delete_listed(word, mark, &listing, recursive);
            return Certainty::Doubtful;
        }
        let pattern = self.absolute(word);
        let is_star = |unit| matches!(unit, Unit::Mark(Mark::STAR | Mark::SOME_NAMES));
        let takes_everything = word.has_wildcards() && pattern.name().units().all(is_star);
        if takes_everything
            && recursive
            && let Some(folder) = pattern.part(|all| all.trim_end_matches('/')).parent()
        {
            return self.delete(&folder.join(MarkedStr::EMPTY), true);
        }
        let swept = takes_everything && pattern.is_known();
        for location in self.locate(word) {
            if recursive || !takes_everything || !self.is_only_folder(&location) {
                self.delete_at(&location, recursive, swept);
            }
        }
        certainty
    }

    fn delete_listed(&mut self, word: &MarkedStr, mark: Mark, listing: &Listing, recursive: bool) {
        if recursive && listing.is_whole_folder() && listing.folder == self.cwd().into_owned() {
            let _ = self.delete(&word.replace(mark, &Marked::from(Mark::STAR)), true);
            return;
        }
        let words = self.each_listed(word);
        let swept = word.ends_with(mark) && listing.sweeps(&words);
        let mut present = Vec::new();
        for word in words {
            match self.absolute(&word).literal() {
                Some(path) if swept && self.files().exists(&path) => {
                    present.push(path.into_owned())
                }
                _ => drop(self.delete(&word, recursive)),
            }
        }
        present.retain(|path| recursive || self.files().kind(path) != Some(FileKind::Folder));
        let committed = thin_out(self.facts, &self.cwd().plain(), &mut present);
        present.into_iter().for_each(|path| self.delete_at(&Marked::from(path), true, true));
        self.delete_committed(committed);
    }

    /// git can give these back, so only their paths are left to judge.
    fn delete_committed(&mut self, files: Vec<String>) {
        if self.spend(files.len() * COST_OF_JUDGING) {
            for target in files.into_iter().map(Target::file) {
                self.trace.emit(Kind::Delete { target, recursive: true, moved_out: Vec::new() });
            }
        }
    }

    fn is_only_folder(&self, location: &MarkedStr) -> bool {
        let files = self.files();
        files.reals(location, false).paths.iter().all(|real| files.must_be(real, Shape::Folder))
    }

    /// A file that is `swept` up with many others counts as part of a recursive delete.
    fn delete_at(&mut self, location: &MarkedStr, recursive: bool, swept: bool) {
        let is_inside = location.ends_with('/') || matches!(location.name().view(), "." | "..");
        let reals = self.files().reals(location, is_inside);
        for real in &reals.paths {
            let files = self.files();
            let mut old = files.held(real);
            let is_link = files.must_be(real, Shape::Link);
            let takes_tree = (recursive || swept) && !is_link;
            let holds_older = takes_tree && !files.is_new(real);
            let tree = holds_older
                && (swept
                    || files.first_shape(real) != Shape::File
                    || files.may_be(real, Shape::Folder));
            // Without `recursive` a folder stays. With a path that ends in `/` it may stay, emptied.
            let mut new = Vec::from_iter(
                old.iter().filter(|held| !recursive && files.shape(held) == Shape::Folder).cloned(),
            );
            let is_certain = reals.is_one_path() && !is_inside && new.is_empty();
            new.push(if is_inside && files.may_be(real, Shape::Folder) {
                Held::NewFolder
            } else {
                Held::Nothing
            });
            let mut gone_before = if tree { self.gone_from(real) } else { Vec::new() };
            gone_before.extend(self.leave_to_copies(real, recursive));

            if recursive {
                old.extend(self.held_below(real).into_iter().map(|(_, held)| held));
            }
            if recursive || !self.files().must_be(real, Shape::Folder) {
                self.hold(real, new, is_certain);
            }
            self.lose_copies(real, &old, swept);
            let mut moved_out = self.moved_out(real, gone_before);
            if self.is_local() && self.state.may_be_on(&Key::Git(GitNote::Saved)) {
                moved_out.extend(self.saved_in_git(&real.plain()).unwrap_or_default());
                moved_out.sort_unstable();
            }
            let target = Target { spelled: self.spelled(location), ..target(location, real, tree) };
            self.trace.emit(Kind::Delete { target, recursive: holds_older, moved_out });
        }
    }

    /// The files at or below the path that the call has surely stashed or committed.
    fn saved_in_git(&self, real: &str) -> Option<Vec<String>> {
        let root = git::root(self.facts, real).filter(|root| *root != real)?;
        let surely = |note| self.state.is_on(&Key::Git(GitNote::In(root.into(), note)));
        // One answer serves all the files of a folder.
        let folder = if self.facts.is_folder(real) { real } else { path::parent(real)? };
        let is_saved = |(file, state): &(String, FileStatus)| match state {
            _ if path::below(real, file).is_none() => false,
            // Another repository keeps its work to itself.
            _ if git::is_root(self.facts, file) => false,
            FileStatus::Edited | FileStatus::Staged => surely(RepositoryNote::SavedEdits),
            FileStatus::Untracked => surely(RepositoryNote::SavedFiles),
            FileStatus::Conflicted | FileStatus::Ignored => false,
        };
        let unsaved = git::unsaved_below(self.facts, root, folder)?;
        Some(unsaved.into_iter().filter(is_saved).map(|(file, _)| file).collect())
    }

    /// The paths at or below `real` that no longer hold what they did at the start.
    fn gone_from(&mut self, real: &MarkedStr) -> Vec<Marked> {
        if !self.state.has_files() {
            return Vec::new();
        }
        let inside = self.held_below(real).into_iter().map(|(path, _)| Marked::clone(&path));
        let is_gone = |path: &Marked| {
            self.files().held(path).iter().all(|held| held.original(Arrival::InPlace).is_none())
        };
        inside.chain([real.to_owned()]).filter(is_gone).collect()
    }

    /// Those of `gone` that are still kept somewhere. If that is all that the folder held, it is one too.
    fn moved_out(&self, folder: &MarkedStr, gone: Vec<Marked>) -> Vec<String> {
        let kept = gone.iter().filter(|path| self.files().is_backed_up(path));
        let mut kept: Vec<_> = kept.map(|path| path.plain().into_owned()).collect();
        kept.sort_unstable();
        let folder = folder.plain();
        let is_kept =
            |(name, _): &(String, _)| kept.binary_search(&path::join(&folder, name)).is_ok();
        if !kept.is_empty()
            && self.facts.is_folder(&folder)
            && self.facts.list(&folder).iter().all(is_kept)
        {
            return vec![folder.into_owned()];
        }
        kept
    }
}
