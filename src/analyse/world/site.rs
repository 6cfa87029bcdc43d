//! Keeps the site of the next effects in step with the folder and with the call's checkouts.

use super::World;
use crate::analyse::state::{Checkpoint, Delta, GitNote, Key, RepositoryNote, Value};
use crate::machine::git;
use crate::model::site::{Checkout, KubeUse, Site, UNKNOWN};
use crate::text::marked::Marked;
use crate::text::path;
use std::rc::Rc;

impl World<'_> {
    /// What follows happens in the working folder.
    pub fn note_site(&mut self) {
        self.note_site_of_run(None, None);
    }

    /// What follows is done by a program with this folder and this cluster, if it names any.
    pub fn note_site_of_run(&mut self, folder: Option<Marked>, kube: Option<KubeUse>) {
        let has_moved = || self.state.get(&Key::Folder).is_some();
        let folder = folder.or_else(|| has_moved().then(|| self.cwd().into_owned()));
        // A command in a pod is in the cluster that it was sent to.
        let outer = || self.trace.context.site.as_ref().filter(|_| !self.is_local())?.kube.clone();
        let kube = kube.map(Rc::new).or_else(outer);
        let checkout = |root: &String| {
            let branches = self.state.values(&note(root, RepositoryNote::Branch));
            Checkout { root: root.clone(), branches: branches.iter().map(branch_name).collect() }
        };
        let checkouts: Vec<_> = self.checkouts.iter().map(checkout).collect();
        self.state.work += checkouts.len();
        let is_usual = folder.is_none() && kube.is_none() && checkouts.is_empty();
        self.trace.context.site = (!is_usual).then(|| {
            Rc::new(Site { folder: folder.map(|folder| folder.plain().into()), checkouts, kube })
        });
    }

    /// The root of what holds the folder, even if the call has only just made that.
    fn checkout_around<'f>(&self, folder: &'f str) -> &'f str {
        if folder.contains(UNKNOWN) {
            return UNKNOWN;
        }
        let is_root = |above: &&str| {
            self.checkouts.iter().any(|root| root == above) || git::is_root(self.facts, above)
        };
        path::ancestors(folder).find(is_root).unwrap_or_default()
    }

    /// The key of the present or the previous branch in the working folder.
    pub fn about_checkout(&self, which: RepositoryNote) -> Key {
        note(self.checkout_around(&self.cwd().plain()), which)
    }

    /// The key under which a change of branch in the working folder is to be noted.
    pub fn branch_to_change(&mut self) -> Key {
        let root = self.checkout_around(&self.cwd().plain()).to_owned();
        self.follow_checkout(root)
    }

    /// Every branch that each checkout has been on since then, if it has changed.
    pub fn branches_since(&mut self, since: Checkpoint) -> Delta {
        let mut history = Delta::new();
        if !self.checkouts.is_empty() {
            for (key, cell) in self.state.history_since(since) {
                if matches!(key, Key::Git(GitNote::In(_, RepositoryNote::Branch))) {
                    history.insert(key, cell);
                }
            }
        }
        history
    }

    pub fn follow_checkout(&mut self, root: String) -> Key {
        let key = note(&root, RepositoryNote::Branch);
        if !self.checkouts.contains(&root) {
            self.checkouts.push(root);
        }
        key
    }
}

fn note(root: &str, which: RepositoryNote) -> Key {
    Key::Git(GitNote::In(root.into(), which))
}

/// `-` and `@{-2}` are earlier branches, which only git remembers.
fn branch_name(value: &Value) -> Option<String> {
    let name = value.text().filter(|name| name.view() != "-" && !name.starts_with("@{"));
    (*value != Value::Initial).then(|| name.map_or(UNKNOWN.into(), |name| name.plain().into()))
}
