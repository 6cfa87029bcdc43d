//! Commits and stashes, which put work out of harm's way, and the steps that undo that.

use crate::analyse::program::Invocation;
use crate::analyse::state::{GitNote, Key, RepositoryNote};
use crate::model::effect::Discarded;
use crate::text::marked::Marked;

impl Invocation<'_, '_> {
    pub(super) fn git_save(&mut self, takes_all_paths: bool) {
        let is_stash = self.run.is("git stash");
        let stages_all = self.surely(RepositoryNote::StagedAll);
        self.world.state.switch(Key::Git(GitNote::Saved), true);
        if is_stash {
            self.world.state.switch(Key::Git(GitNote::Stashed), true);
            self.note(RepositoryNote::AppliedStash, false);
        }
        if takes_all_paths && (is_stash || stages_all || self.run.has_flag("--all")) {
            self.note(RepositoryNote::SavedEdits, true);
        }
        if takes_all_paths && (stages_all || is_stash && self.run.has_flag("--include-untracked")) {
            self.note(RepositoryNote::SavedFiles, true);
        }
    }

    pub(super) fn apply_stash(&mut self) {
        self.note(RepositoryNote::SavedEdits, false);
        self.note(RepositoryNote::SavedFiles, false);
        self.note(RepositoryNote::AppliedStash, false);
        if self.run.is("git stash pop") {
            self.note(RepositoryNote::ShiftedStash, true);
        } else if let Some(entry) = self.stash_entry() {
            let applied = self.about_repository(RepositoryNote::AppliedStash);
            self.world.state.set(applied, Marked::from(entry.to_string()));
            self.may_fail();
        }
    }

    /// It loses nothing once the entry's changes are back in the working files.
    pub(super) fn drop_stash(&mut self) {
        let (state, entry) = (&self.world.state, self.stash_entry());
        let applied = state.certain(&self.about_repository(RepositoryNote::AppliedStash));
        if entry.is_some() && entry == applied.and_then(|number| number.view().parse().ok()) {
            self.note(RepositoryNote::DroppedAppliedStash, true);
        } else {
            let made_here = state.may_be_on(&Key::Git(GitNote::Stashed));
            let is_shifted = state.may_be_on(&self.about_repository(RepositoryNote::ShiftedStash));
            self.discard(Discarded::Stash { made_here, entry: entry.filter(|_| !is_shifted) });
        }
        self.note(RepositoryNote::AppliedStash, false);
        self.note(RepositoryNote::ShiftedStash, true);
    }

    /// The number of the one entry that the run is about.
    fn stash_entry(&self) -> Option<usize> {
        let name = self.run.arguments().next().map_or("0", |word| word.text.view());
        let number = name.trim_start_matches("stash@{").trim_end_matches('}');
        number.parse().ok().filter(|_| !self.run.is("git stash clear"))
    }
}
