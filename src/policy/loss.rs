//! What a delete or a discard would take that exists nowhere else.

use crate::data::format::condition::Place;
use crate::machine::git::{self, FileStatus, history};
use crate::machine::{Facts, FileKind, tree};
use crate::model::effect::{Discard, Discarded, Effect, Kind};
use crate::text::path;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

/// git is asked about this many paths one by one, then about as many of their folders, and then
/// about the whole repository.
const MOST_NARROW_QUESTIONS: usize = 8;
/// No more files of an ignored folder can be held against the rules in time.
const MOST_IGNORED_FILES: usize = 100_000;
/// Where package managers install. When git ignores one, the keys and databases in it are fixtures.
const INSTALLED: [&str; 9] = [
    "vendor",
    "deps",
    "bower_components",
    "jspm_packages",
    "Carthage",
    ".bundle",
    ".dart_tool",
    ".vs",
    ".yarn",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Loss {
    Edits,
    Untracked,
    Ignored,
    /// git gave no answer, or the folder is too large to look through.
    Unanswered,
}

type Lost = Vec<(String, Loss)>;
type Unsaved = Option<Rc<BTreeMap<String, FileStatus>>>;

/// What has been found out during one call.
#[derive(Default)]
pub struct Losses {
    /// By repository, and the path in it that git was asked about.
    unsaved: RefCell<BTreeMap<(String, String), Unsaved>>,
    ignored_folders: RefCell<BTreeMap<(String, bool), Lost>>,
}

pub struct Survey<'a> {
    pub facts: &'a dyn Facts,
    pub known: &'a Losses,
    /// Whether a path is a cache or build output, which is not looked through.
    pub is_disposable: &'a dyn Fn(&str) -> bool,
}

impl Survey<'_> {
    pub fn of(&self, effect: &Effect) -> Lost {
        match &effect.kind {
            Kind::Discard(discard) if effect.place != Place::ThisMachine => {
                all_if(&discard.folder, Some(true))
            }
            Kind::Discard(discard) => self.discarded(discard),
            Kind::Delete { target, moved_out, .. }
                if target.tree && effect.place == Place::ThisMachine =>
            {
                let is_moved_out = |lost: &str| {
                    path::ancestors(lost).any(|above| {
                        moved_out.binary_search_by(|moved| (**moved).cmp(above)).is_ok()
                    })
                };
                let mut lost = self.deleted(target.resolved());
                lost.retain(|(lost, _)| !is_moved_out(lost));
                lost
            }
            _ => Vec::new(),
        }
    }

    pub fn deleted(&self, target: &str) -> Lost {
        let facts = self.facts;
        let is_folder = facts.kind(target) == Some(FileKind::Folder);
        if !facts.exists(target) || is_folder && facts.list(target).is_empty() {
            return Vec::new();
        }
        let Some(root) = git::root(facts, target) else {
            return vec![(target.to_owned(), Loss::Untracked)];
        };
        let store = path::join(root, ".git");
        if let Some(inside) = path::below(&store, target) {
            let is_history = inside.is_empty()
                || inside.starts_with("modules/") && facts.exists(&path::join(target, "objects"));
            let loses = if is_history && is_folder {
                history::has_unpushed(facts, target)
            } else {
                Some(false)
            };
            return all_if(target, loses);
        }
        let mut lost = if target == root { self.deleted(&store) } else { Vec::new() };
        let submodules = if is_folder && may_hold_repository(facts, target) {
            git::submodules(facts, target, &[])
        } else {
            Some(Vec::new())
        };
        let (Some(unsaved), Some(mut inner)) = (self.unsaved(root, target), submodules) else {
            return all_if(target, None);
        };
        let own = path::ancestors(target).find_map(|above| unsaved.get(above));
        let below = unsaved.range(format!("{target}/")..format!("{target}0"));
        let entries = own.map(|state| (target, state)).into_iter();
        for (path, &state) in entries.chain(below.map(|(path, state)| (&**path, state))) {
            if !inner.iter().any(|submodule| submodule == path) {
                lost.extend(self.taken(path, state, true));
            }
        }
        if is_folder {
            let worktrees = git::worktrees(facts, root).into_iter();
            inner.extend(
                worktrees.filter(|one| one != target && path::below(target, one).is_some()),
            );
        }
        lost.extend(inner.iter().flat_map(|repository| self.deleted(repository)));
        lost
    }

    fn unsaved(&self, root: &str, target: &str) -> Unsaved {
        let mut known = self.known.unsaved.borrow_mut();
        let key = |scope: &str| (root.to_owned(), scope.to_owned());
        let scopes = || path::ancestors(target).filter(|above| above.len() >= root.len());
        if let Some(answer) = scopes().find_map(|scope| known.get(&key(scope))) {
            return answer.clone();
        }
        let widening = known.len() / MOST_NARROW_QUESTIONS;
        let scope = scopes().nth(widening).filter(|_| widening < 2).unwrap_or(root);
        let pathspec = format!(":(literal)./{}", path::below(root, scope).unwrap_or_default());
        let answer = git::unsaved(self.facts, root, &[&pathspec])
            .map(|all| Rc::new(BTreeMap::from_iter(all)));
        known.insert(key(scope), answer.clone());
        answer
    }

    /// git lists an ignored folder or another repository as one entry, whatever is in it.
    fn taken(&self, path: &str, state: FileStatus, repositories_too: bool) -> Lost {
        let itself = vec![(path.to_owned(), loss_of(state))];
        if self.facts.kind(path) != Some(FileKind::Folder) || (self.is_disposable)(path) {
            return itself;
        }
        let repository = path::parent(path).and_then(|above| git::root(self.facts, above));
        let inside = repository.and_then(|root| path::below(root, path)).unwrap_or_default();
        let is_installed = inside.split('/').any(|name| INSTALLED.contains(&name));
        match state {
            FileStatus::Ignored if is_installed => itself,
            _ if git::is_root(self.facts, path) && repositories_too => self.deleted(path),
            _ if git::is_root(self.facts, path) => Vec::new(),
            FileStatus::Ignored => [itself, self.in_ignored(path, repositories_too)].concat(),
            _ => itself,
        }
    }

    fn in_ignored(&self, folder: &str, repositories_too: bool) -> Lost {
        let key = (folder.to_owned(), repositories_too);
        if let Some(lost) = self.known.ignored_folders.borrow().get(&key) {
            return lost.clone();
        }
        let mut lost = Vec::new();
        let is_complete = tree::walk_far(self.facts, folder, |entry| {
            if lost.len() > MOST_IGNORED_FILES {
                return false;
            } else if entry.kind != FileKind::Folder {
                lost.push((entry.path.to_owned(), Loss::Ignored));
            } else if git::is_root(self.facts, entry.path) {
                lost.extend(self.taken(entry.path, FileStatus::Ignored, repositories_too));
                return false;
            }
            entry.kind == FileKind::Folder
                && !INSTALLED.contains(&path::name(entry.path))
                && !(self.is_disposable)(entry.path)
        });
        if !is_complete || lost.len() > MOST_IGNORED_FILES {
            lost = all_if(folder, None);
        }
        self.known.ignored_folders.borrow_mut().insert(key, lost.clone());
        lost
    }

    fn discarded(&self, Discard { folder, what }: &Discard) -> Lost {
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
        let Some(unsaved) = git::unsaved(facts, folder, &pathspecs) else {
            return all_if(folder, None);
        };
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
        unsaved.into_iter().flat_map(taken).collect()
    }
}

/// For most folders, a look costs less than another question for git.
fn may_hold_repository(facts: &dyn Facts, folder: &str) -> bool {
    let mut is_found = false;
    let is_complete = tree::walk(facts, folder, |entry| {
        let is_store = path::name(entry.path) == ".git";
        is_found |= is_store && entry.depth > 1;
        !is_found && !is_store
    });
    is_found || !is_complete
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

fn all_if(path: &str, loses: Option<bool>) -> Lost {
    match loses {
        Some(true) => vec![(path.to_owned(), Loss::Edits)],
        Some(false) => Vec::new(),
        None => vec![(path.to_owned(), Loss::Unanswered)],
    }
}

fn loss_of(state: FileStatus) -> Loss {
    match state {
        FileStatus::Untracked => Loss::Untracked,
        FileStatus::Ignored => Loss::Ignored,
        FileStatus::Edited | FileStatus::Staged | FileStatus::Conflicted => Loss::Edits,
    }
}
