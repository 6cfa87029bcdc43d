//! What a delete or a discard would take that exists nowhere else.

mod discards;

use crate::data::built_in;
use crate::data::format::condition::Place;
use crate::machine::git::{self, FileStatus, history};
use crate::machine::{Facts, FileKind, tree};
use crate::model::effect::{Effect, Kind};
use crate::text::{order, path, wildcard};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

/// git is asked about this many paths one by one, then about as many of their folders, and then
/// about the whole repository.
const MOST_NARROW_QUESTIONS: usize = 8;
/// No more files of an ignored folder can be held against the rules in time.
const MOST_IGNORED_FILES: usize = 100_000;
/// Package managers put their clones no deeper than this, as in `vendor/github.com/team/lib`.
const DEEPEST_CLONE: usize = 3;
/// Of larger files, no copy is looked for.
const LARGEST_COPY: usize = 1 << 16;

#[derive(Clone, Copy, PartialEq)]
pub enum Loss {
    Edits,
    Untracked,
    Ignored,
    /// A conflict, or edits of which the call has made a backup. Undo saves it, and no rule asks.
    Spare,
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
            Kind::Discard(discard) => self.discarded(discard, effect.by.as_deref()),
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
        match path::below(&store, target) {
            Some("") if !is_folder => return all_if(target, has_detached_work(facts, root)),
            Some(inside) if inside.is_empty() || path::below("modules", inside).is_some() => {
                return unpushed_below(facts, target);
            }
            Some(_) => return Vec::new(),
            None => {}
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
        if target == root {
            self.leave_out_copies(root, &mut lost);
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

    /// Whether git says that the file is edited. One question serves all the files of its folder.
    pub fn is_edited(&self, file: &str) -> bool {
        let unsaved = || self.unsaved(git::root(self.facts, file)?, path::parent(file)?);
        unsaved().is_some_and(|all| all.get(file).is_some_and(|&it| loss_of(it) == Loss::Edits))
    }

    /// A linked worktree is often given copies of the main checkout's ignored files, such as `.env`.
    fn leave_out_copies(&self, worktree: &str, lost: &mut Lost) {
        let Some(main) = git::main_checkout(self.facts, worktree) else { return };
        let content = |file: &str| {
            self.facts.head(file, LARGEST_COPY).ok().filter(|it| it.len() < LARGEST_COPY)
        };
        lost.retain(|(file, loss)| {
            let inside = path::below(worktree, file).filter(|_| *loss == Loss::Ignored);
            let original = inside.and_then(|inside| content(&path::join(&main, inside)));
            original.is_none() || original != content(file)
        });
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
        let answer =
            git::unsaved_below(self.facts, root, scope).map(|all| Rc::new(order::inserted(all)));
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
        match state {
            FileStatus::Ignored if inside.split('/').any(is_installed) => {
                [itself, if repositories_too { self.in_installed(path) } else { Vec::new() }]
                    .concat()
            }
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
            } else if git::is_root(self.facts, entry.path) || is_installed(path::name(entry.path)) {
                lost.extend(self.taken(entry.path, FileStatus::Ignored, repositories_too));
                return false;
            }
            entry.kind == FileKind::Folder && !(self.is_disposable)(entry.path)
        });
        if !is_complete || lost.len() > MOST_IGNORED_FILES {
            lost = all_if(folder, None);
        }
        self.known.ignored_folders.borrow_mut().insert(key, lost.clone());
        lost
    }

    /// Among installed packages, only the edits and commits in a clone are someone's work.
    fn in_installed(&self, folder: &str) -> Lost {
        let mut lost = Vec::new();
        let mut is_clone = |root: &str| {
            let is_root = git::is_root(self.facts, root);
            for (path, loss) in if is_root { self.deleted(root) } else { Vec::new() } {
                // A package manager may check out a commit that no branch of the remote has.
                let is_pinned = || {
                    path::name(&path) == ".git" && git::current_branch(self.facts, root).is_none()
                };
                if matches!(loss, Loss::Edits | Loss::Unanswered) && !is_pinned() {
                    lost.push((path, loss));
                }
            }
            is_root
        };
        let is_complete = is_clone(folder)
            || tree::walk_far(self.facts, folder, |entry| {
                entry.kind == FileKind::Folder
                    && !is_clone(entry.path)
                    && entry.depth < DEEPEST_CLONE
            });
        if is_complete { lost } else { all_if(folder, None) }
    }
}

/// Whether package managers install into a folder of this name.
fn is_installed(name: &str) -> bool {
    let list = built_in::list("installed");
    list.iter().any(|pattern| wildcard::matches_path(pattern, name))
}

/// The stores at or below a folder of `.git` that hold commits which no remote has.
fn unpushed_below(facts: &dyn Facts, folder: &str) -> Lost {
    let inside = |name: &str| path::join(folder, name);
    if path::name(folder) == ".git"
        || facts.exists(&inside("objects")) && facts.exists(&inside("HEAD"))
    {
        let own = all_if(folder, history::has_unpushed(facts, folder));
        return [own, unpushed_below(facts, &inside("modules"))].concat();
    }
    let mut lost = Vec::new();
    for (name, kind) in facts.list(folder) {
        if kind == FileKind::Folder {
            lost.append(&mut unpushed_below(facts, &inside(&name)));
        }
    }
    lost
}

/// Whether it is a linked worktree whose `HEAD` alone leads to some commits.
fn has_detached_work(facts: &dyn Facts, root: &str) -> Option<bool> {
    if git::main_checkout(facts, root).is_none() || git::current_branch(facts, root).is_some() {
        return Some(false);
    }
    history::has_own_work(facts, root, None, Some(git::MAIN_HEAD), &[])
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
