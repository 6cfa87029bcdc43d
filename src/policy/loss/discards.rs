//! What a git command would throw away.

use super::{Loss, Lost, Survey, all_if};
use crate::machine::Facts;
use crate::machine::git::{self, FileStatus, clean, history};
use crate::model::effect::{Discard, Discarded};
use crate::model::run::Run;
use crate::text::path;
use std::collections::BTreeMap;

impl Survey<'_> {
    pub(super) fn discarded(&self, Discard { folder, what }: &Discard, by: Option<&Run>) -> Lost {
        let facts = self.facts;
        let pathspecs = match what {
            Discarded::History | Discarded::Stash { made_here: true } => {
                return all_if(folder, Some(true));
            }
            Discarded::Stash { .. } => return all_if(folder, history::has_stash(facts, folder)),
            Discarded::Branch(name) if name.contains('…') => return all_if(folder, Some(true)),
            Discarded::Branch(name) => {
                return all_if(folder, history::has_own_work(facts, folder, Some(name), None));
            }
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
        let cleaning = by.filter(|run| run.match_command("git clean").is_some());
        if let Some(run) = cleaning {
            unsaved = self.cleaned(folder, run, &pathspecs, &unsaved).unwrap_or(unsaved);
        }
        let taken = |(path, state): (String, _)| match (what, state) {
            // A submodule that is at another commit keeps its files.
            (Discarded::Edits { .. }, _) if git::is_root(facts, &path) => Vec::new(),
            (Discarded::Edits { .. }, FileStatus::Edited)
            | (
                Discarded::Edits { staged_too: true, .. },
                FileStatus::Staged | FileStatus::Conflicted,
            ) => vec![(path, Loss::Edits)],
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
        let others = BTreeMap::from_iter(others);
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
    Some(made_here || history::has_own_work(facts, folder, branch, is_known.then_some(kept))?)
}
