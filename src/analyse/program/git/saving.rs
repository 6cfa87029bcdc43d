//! Commits and stashes, which put work out of harm's way, and the steps that undo that.

use super::recording::is_head;
use crate::analyse::program::Invocation;
use crate::analyse::state::{GitNote, Key, RepositoryNote};
use crate::machine::git::FileStatus::{Conflicted, Edited, Staged, Untracked};
use crate::machine::git::{self, FileStatus};
use crate::model::effect::Discarded;
use crate::text::marked::Marked;

/// What the note of having staged everything says once the other part of that is left out.
const ONLY_EDITS: &str = "edits";
const ONLY_FILES: &str = "files";

impl Invocation<'_, '_> {
    /// Notes whether a commit would now take all the work.
    pub(super) fn follow_staging(&mut self, subcommand: &str, operands: &[&str]) {
        let run = self.run;
        let takes_all = || match operands {
            [] => run.has_flag("--all"),
            _ => {
                operands.contains(&":/")
                    || operands.contains(&".") && git::is_root(self.world.facts, &self.folder())
            }
        };
        match subcommand {
            "add" if !run.has_any("--update --patch") && takes_all() => {
                self.note(RepositoryNote::StagedAll, true);
                let excluded = operands.iter().filter_map(|spec| {
                    [":!", ":^", ":(exclude)"].iter().find_map(|sign| spec.strip_prefix(sign))
                });
                let excluded: Vec<_> = excluded.collect();
                if !excluded.is_empty() {
                    self.leave_unstaged(&excluded);
                }
            }
            "reset" if !run.has_flag("--soft") => self.leave_unstaged(operands),
            "restore" if run.has_flag("--staged") => self.leave_unstaged(operands),
            "rm" if run.has_flag("--cached") => self.leave_unstaged(operands),
            _ => {}
        }
    }

    /// With no paths, all is left out.
    fn leave_unstaged(&mut self, operands: &[&str]) {
        let key = self.about_repository(RepositoryNote::StagedAll);
        if self.world.state.get(&key).is_none() {
            return;
        }
        let mut paths = operands.to_vec();
        let is_known = !paths.iter().any(|path| path.contains('…'));
        paths.retain(|path| is_known && !is_head(path));
        let left = git::unsaved(self.world.facts, &self.folder(), &paths)
            .filter(|_| self.world.is_local());
        let leaves = |states: &[FileStatus]| {
            left.as_ref().is_none_or(|all| all.iter().any(|(_, state)| states.contains(state)))
        };
        let state = &mut self.world.state;
        match (leaves(&[Edited, Staged, Conflicted]), leaves(&[Untracked])) {
            (false, false) => {}
            (false, true) if state.is_on(&key) => state.set(key, Marked::from(ONLY_EDITS)),
            (true, false) if state.is_on(&key) => state.set(key, Marked::from(ONLY_FILES)),
            _ => state.switch(key, false),
        }
    }

    pub(super) fn git_save(&mut self, takes_all_paths: bool) {
        let is_stash = self.run.is("git stash");
        let staged = self.world.state.certain(&self.about_repository(RepositoryNote::StagedAll));
        let [has_edits, has_files] = [ONLY_EDITS, ONLY_FILES].map(|part| {
            self.surely(RepositoryNote::StagedAll) || staged.is_some_and(|staged| staged == part)
        });
        self.world.state.switch(Key::Git(GitNote::Saved), true);
        if is_stash {
            self.world.state.switch(Key::Git(GitNote::Stashed), true);
            self.note(RepositoryNote::AppliedStash, false);
        }
        if takes_all_paths && (is_stash || has_edits || self.run.has_flag("--all")) {
            self.note(RepositoryNote::SavedEdits, true);
        }
        if takes_all_paths && (has_files || is_stash && self.run.has_flag("--include-untracked")) {
            self.note(RepositoryNote::SavedFiles, true);
        }
    }

    pub(super) fn apply_stash(&mut self) {
        self.note(RepositoryNote::SavedEdits, false);
        self.note(RepositoryNote::SavedFiles, false);
        self.note(RepositoryNote::AppliedStash, false);
        if self.run.is("git stash {pop,branch}") {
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
