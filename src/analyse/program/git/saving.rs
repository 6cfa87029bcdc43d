//! Commits and stashes, which put work out of harm's way, and the steps that undo that.

use crate::analyse::program::Invocation;
use crate::analyse::state::{GitNote, Key, RepositoryNote};
use crate::machine::git::FileStatus::{Conflicted, Edited, Staged, Untracked};
use crate::machine::git::{self, FileStatus};
use crate::model::effect::Discarded;
use crate::text::marked::Marked;

const STAGED: [RepositoryNote; 2] = [RepositoryNote::StagedEdits, RepositoryNote::StagedFiles];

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
                let excluded = Vec::from_iter(operands.iter().filter_map(|spec| excluded_by(spec)));
                let excluded = Vec::from_iter(excluded.iter().map(String::as_str));
                let left = if excluded.is_empty() { Vec::new() } else { self.spoilt_by(&excluded) };
                let staged = STAGED.into_iter().filter(|note| !left.contains(note));
                staged.for_each(|note| self.note(note, true));
            }
            "reset" if !run.has_flag("--soft") => {
                let is_before_dashes = !self.select_before_dashes().is_empty();
                let is_commit = |word: &&str| !word.contains('…') && !self.may_be_a_file(word);
                let has_commit = is_before_dashes && operands.first().is_some_and(is_commit);
                self.unstage(&operands[usize::from(has_commit)..])
            }
            "restore" if run.has_flag("--staged") => self.unstage(operands),
            "rm" if run.has_flag("--cached") => self.unstage(operands),
            _ => {}
        }
    }

    fn unstage(&mut self, paths: &[&str]) {
        if STAGED.iter().any(|&note| self.world.state.may_be_on(&self.about_repository(note))) {
            self.spoilt_by(paths).into_iter().for_each(|note| self.note(note, false));
        }
    }

    /// Those of [`STAGED`] that do not hold if these paths are left out. With no paths, all is.
    fn spoilt_by(&self, paths: &[&str]) -> Vec<RepositoryNote> {
        let is_known = !paths.iter().any(|path| path.contains('…'));
        let paths = if is_known { paths } else { &[] };
        let left = git::unsaved(self.world.facts, &self.folder(), paths);
        let Some(left) = left.filter(|_| self.world.is_local()) else { return STAGED.into() };
        let note_about = |(_, status): &(String, FileStatus)| match status {
            Edited | Staged | Conflicted => Some(RepositoryNote::StagedEdits),
            Untracked => Some(RepositoryNote::StagedFiles),
            _ => None,
        };
        let notes = Vec::from_iter(left.iter().filter_map(note_about));
        STAGED.into_iter().filter(|note| notes.contains(note)).collect()
    }

    pub(super) fn git_save(&mut self, takes_all_paths: bool) {
        let is_stash = self.run.is("git stash");
        let [has_edits, has_files] = STAGED.map(|note| self.surely(note));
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

/// For a pathspec that leaves paths out, the one that names them.
fn excluded_by(pathspec: &str) -> Option<String> {
    let spelled_out = || {
        let (magic, paths) = pathspec.strip_prefix(":(")?.split_once(')')?;
        let rest = Vec::from_iter(magic.split(',').filter(|word| *word != "exclude")).join(",");
        (rest != magic)
            .then(|| if rest.is_empty() { paths.into() } else { format!(":({rest}){paths}") })
    };
    pathspec
        .strip_prefix(":!")
        .or(pathspec.strip_prefix(":^"))
        .map(str::to_owned)
        .or_else(spelled_out)
}
