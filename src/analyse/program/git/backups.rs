//! Edits that the call has put into a copy or a patch, and patches that take edits away.

use super::discard::WHOLE_REPOSITORY;
use crate::analyse::program::Invocation;
use crate::analyse::provenance::{Diff, Provenance};
use crate::analyse::state::RepositoryNote;
use crate::machine::git::{self, FileStatus};
use crate::text::marked::MarkedStr;
use crate::text::path;

/// With any other option, `git diff` may leave changes out, or print what cannot be applied.
const WHOLE_DIFF: &str =
    "--binary --cached --staged -p --patch --no-color --no-ext-diff --full-index --output";

impl Invocation<'_, '_> {
    pub(super) fn print_diff(&mut self, operands: &[&str]) {
        let (run, folder) = (self.run, self.folder());
        if !self.printed.is_empty() || run.has_any("--quiet --no-index") {
            return;
        }
        let is_commit = |name: &&&str| {
            !name.contains(['*', '…']) && !self.world.facts.exists(&path::join(&folder, name))
        };
        let before_dashes = &operands[..self.select_before_dashes().len()];
        let (commits, paths) =
            operands.split_at(before_dashes.iter().take_while(is_commit).count());
        if commits.len() > 1 || commits.iter().any(|one| one.contains("..") || one.ends_with('!')) {
            return;
        }
        let is_known = !paths.iter().any(|path| path.contains('…'));
        let paths = if paths.is_empty() || !is_known { &[WHOLE_REPOSITORY] } else { paths };
        let is_cached = run.has_any("--cached --staged");
        let diff = Diff {
            folder,
            pathspecs: paths.iter().map(|&path| path.into()).collect(),
            has_unstaged: !is_cached,
            has_staged: is_cached || !commits.is_empty(),
            is_reversed: run.has_flag("-R"),
            is_whole: is_known && run.has_only(WHOLE_DIFF, run.operands[0]),
        };
        self.printed.push_mark(self.world.mark(Provenance::Diff(diff.into())));
    }

    /// Applying the working files' own diff backwards discards their edits.
    pub(super) fn take_back(&mut self, patch: &MarkedStr) {
        for mark in patch.marks() {
            if let Some(Provenance::Diff(diff)) = self.world.provenances.of(mark).cloned()
                && diff.is_reversed != self.run.has_flag("--reverse")
            {
                let staged_too = diff.has_staged && self.run.has_flag("--index");
                if diff.has_unstaged || staged_too {
                    self.in_folder(&diff.folder, &|this| {
                        this.discard_paths(diff.pathspecs.clone(), staged_too)
                    });
                }
            }
        }
    }

    /// The paths whose edits outlive a discard, each with whether those are the staged ones.
    pub(super) fn kept_edits(&mut self, pathspecs: &[String]) -> Vec<(String, bool)> {
        let (facts, folder) = (self.world.facts, self.folder());
        let is_changed = self.world.is_local() && self.world.state.has_files();
        let Some(root) = git::root(facts, &folder).filter(|_| is_changed) else {
            return Vec::new();
        };
        let located = |folder: &str, pathspec: &str| {
            let top = || git::root(facts, folder).unwrap_or(folder).to_owned();
            let named = || facts.real_path(&path::normalise(&path::join(folder, pathspec)));
            if pathspec == WHOLE_REPOSITORY { top() } else { named() }
        };
        // Each is a path, whether it is about staged edits, and the file that keeps them.
        let mut kept = Vec::new();
        let pathspecs: Vec<_> = pathspecs.iter().map(String::as_str).collect();
        let unsaved =
            self.world.may_have_copies().then(|| git::unsaved(facts, &folder, &pathspecs));
        for (file, state) in unsaved.flatten().unwrap_or_default() {
            if !matches!(state, FileStatus::Untracked | FileStatus::Ignored)
                && let Some(copy) = self.world.leave_to_copy(&file)
            {
                kept.push((file, state != FileStatus::Edited, copy));
            }
        }
        for (file, diff) in self.world.stored_diffs() {
            for path in diff.pathspecs.iter().map(|pathspec| located(&diff.folder, pathspec)) {
                kept.extend(diff.has_unstaged.then(|| (path.clone(), false, file.clone())));
                kept.extend(diff.has_staged.then(|| (path, true, file.clone())));
            }
        }
        let is_cleaned =
            self.world.state.may_be_on(&self.about_repository(RepositoryNote::Cleaned));
        let is_inside = |file: &str| path::below(root, file).is_some();
        kept.retain(|(.., file)| {
            !is_inside(file) || !is_cleaned && !git::is_committed(facts, file)
        });
        if kept.iter().any(|(.., file)| is_inside(file)) {
            self.note(RepositoryNote::NeedsUntracked, true);
        }
        kept.into_iter().map(|(path, staged, _)| (path, staged)).collect()
    }
}
