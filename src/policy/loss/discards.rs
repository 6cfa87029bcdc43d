//! What a git command would throw away.

use super::{Loss, Lost, Survey, all_if};
use crate::machine::Facts;
use crate::machine::git::{self, FileStatus, clean, history, stash};
use crate::model::effect::{Discard, Discarded};
use crate::model::run::Run;
use crate::text::{order, path};
use std::collections::BTreeMap;

impl Survey<'_> {
    pub(super) fn discarded(&self, Discard { folder, what }: &Discard, by: Option<&Run>) -> Lost {
        let facts = self.facts;
        let pathspecs = match what {
            Discarded::History | Discarded::Stash { made_here: true, .. } => {
                return all_if(folder, Some(true));
            }
            Discarded::Stash { entry, .. } => {
                return all_if(folder, stash::has_own_work(facts, folder, *entry));
            }
            Discarded::Branches(names) => return all_if(folder, drops_any(facts, folder, names)),
            Discarded::Worktree => return self.in_disposable_worktree(folder),
            Discarded::Commits { branch, kept, made_here } => {
                let loses = drops_commits(facts, folder, branch.as_deref(), kept, *made_here);
                return all_if(folder, loses);
            }
            Discarded::Edits { pathspecs, .. } | Discarded::Files { pathspecs, .. } => pathspecs,
        };
        let pathspecs: Vec<_> = pathspecs.iter().map(String::as_str).collect();
        let Some(mut unsaved) = git::unsaved(facts, folder, &pathspecs) else {
            return all_if(folder, None);
        };
        if git::is_whole_tree(facts, folder, &pathspecs) {
            // Once noted, the same answer serves the questions about single files.
            self.unsaved(folder, folder);
        }
        let takes_files = matches!(what, Discarded::Files { .. });
        let cleaning = by.filter(|run| takes_files && run.is("git clean"));
        if let Some(run) = cleaning {
            unsaved = self.cleaned(folder, run, &pathspecs, &unsaved).unwrap_or(unsaved);
        }
        let takes_a_side =
            !pathspecs.contains(&":/") && by.is_some_and(|run| run.is("git {checkout,restore,rm}"));
        let taken = |(path, state): (String, _)| match (what, state) {
            // A submodule that is at another commit keeps its files.
            (Discarded::Edits { .. }, _) if git::is_root(facts, &path) => Vec::new(),
            (Discarded::Edits { kept, .. }, FileStatus::Edited)
            | (
                Discarded::Edits { kept, staged_too: true, .. },
                FileStatus::Staged | FileStatus::Conflicted,
            ) => {
                let is_kept = kept.iter().any(|(above, is_staged)| {
                    *is_staged != (state == FileStatus::Edited)
                        && path::below(above, &path).is_some()
                });
                let is_spare = is_kept || takes_a_side && state == FileStatus::Conflicted;
                vec![(path, if is_spare { Loss::Spare } else { Loss::Edits })]
            }
            (Discarded::Files { untracked: true, repositories, .. }, FileStatus::Untracked)
            | (Discarded::Files { ignored: true, repositories, .. }, FileStatus::Ignored) => {
                self.taken(&path, state, *repositories)
            }
            _ => Vec::new(),
        };
        let mut lost = unsaved.into_iter().flat_map(taken).collect();
        if cleaning.is_none() {
            self.leave_out_copies(folder, &mut lost);
        }
        lost
    }

    /// A new file in it is work by its own path there, whatever the folders above are called.
    fn in_disposable_worktree(&self, root: &str) -> Lost {
        let mut lost = self.deleted(root);
        for (file, loss) in &mut lost {
            let inside = path::join("/", path::below(root, file).unwrap_or_default());
            if *loss == Loss::Untracked && !(self.is_disposable)(&inside) {
                *loss = Loss::Edits;
            }
        }
        lost
    }

    /// What a dry run names of `unsaved`, which may be only a part of an ignored folder.
    /// `None` if there is nothing to ask, or git gives no answer.
    fn cleaned(
        &self,
        folder: &str,
        run: &Run,
        pathspecs: &[&str],
        unsaved: &[(String, FileStatus)],
    ) -> Option<Vec<(String, FileStatus)>> {
        let root = git::root(self.facts, folder)?;
        // A dry run would go through every file of a cache.
        let is_cache = |path: &str, state| {
            state == FileStatus::Ignored
                && self.facts.is_folder(path)
                && (self.is_disposable)(path)
                && !run
                    .values("--exclude")
                    .any(|kept| kept.name().view().ends_with(path::name(path)))
        };
        let (mut cleaned, mut others) = (Vec::new(), Vec::new());
        for (path, state) in unsaved.iter().cloned() {
            if is_cache(&path, state) {
                cleaned.push((path, state));
            } else if matches!(state, FileStatus::Untracked | FileStatus::Ignored) {
                others.push((path, state));
            }
        }
        others.first()?;
        let others: BTreeMap<_, _> = order::inserted(others);
        let caches: Vec<_> = cleaned.iter().filter_map(|(it, _)| path::below(root, it)).collect();
        for removed in clean::removed(self.facts, folder, run, pathspecs, &caches)? {
            let below = others.range(format!("{removed}/")..format!("{removed}0"));
            below.for_each(|(path, &state)| cleaned.push((path.clone(), state)));
            let own = path::ancestors(&removed).find_map(|above| others.get(above));
            if let Some(&state) = own {
                cleaned.push((removed, state));
            }
        }
        Some(cleaned)
    }
}

fn drops_any(facts: &dyn Facts, folder: &str, branches: &[String]) -> Option<bool> {
    // A filter that was not followed nearly always spares the main line.
    let going: Vec<_> = branches.iter().filter(|name| !git::is_main_line(name)).cloned().collect();
    for name in branches {
        if name.contains('…') || history::has_own_work(facts, folder, Some(name), None, &going)? {
            return Some(true);
        }
    }
    Some(false)
}

fn drops_commits(
    facts: &dyn Facts,
    folder: &str,
    branch: Option<&str>,
    kept: &str,
    made_here: bool,
) -> Option<bool> {
    let tip = branch.map_or("HEAD".into(), |name| format!("refs/heads/{name}"));
    if !history::is_commit(facts, folder, &tip)? {
        return Some(false);
    }
    let is_known = history::is_commit(facts, folder, kept)?;
    // A name that git does not know fails the command, unless a fetch brings it first.
    if !is_known && !kept.contains('…') && !git::settings(facts, folder)?.has_remote() {
        return Some(false);
    }
    Some(made_here || history::has_own_work(facts, folder, branch, is_known.then_some(kept), &[])?)
}
