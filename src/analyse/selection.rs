//! The paths that one action of a `find` command gets. A test of time, size or owner may go either
//! way.

use super::files::Files;
use crate::machine::{Facts, FileKind, Tree, git, tree};
use crate::text::marked::{Marked, MarkedStr};
use crate::text::{path, wildcard};
use std::collections::BTreeSet;
use std::rc::Rc;

/// No test of names singles this one out.
const NO_ONES_NAME: &str = "\u{1}";
/// Past this many matches, those that git could give back are left out.
const MOST_MATCHES: usize = 500;
const FILE_OR_FOLDER: [FileKind; 2] = [FileKind::File, FileKind::Folder];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Truth {
    No,
    Maybe,
    Yes,
}

impl Truth {
    fn of(holds: bool) -> Self {
        if holds { Self::Yes } else { Self::No }
    }

    fn not(self) -> Self {
        match self {
            Self::No => Self::Yes,
            Self::Maybe => Self::Maybe,
            Self::Yes => Self::No,
        }
    }
}

pub enum Expression {
    All(Vec<Expression>),
    Any(Vec<Expression>),
    Not(Box<Expression>),
    Name(String),
    Path(String),
    Type(String),
    Empty,
    Prune,
    Fixed(Truth),
    /// Its position among the actions, and what it evaluates to.
    Action(usize, Truth),
}

struct Candidate<'c> {
    root: &'c str,
    path: &'c str,
    kind: FileKind,
    depth: usize,
    /// `None` for an imagined path.
    tree: Option<&'c dyn Tree>,
}

struct Progress {
    action: usize,
    reached: Truth,
    pruned: bool,
}

impl Expression {
    /// Whether the candidate gets to the action, and whether it is pruned.
    fn reaches(&self, action: usize, candidate: &Candidate) -> (Truth, bool) {
        let mut progress = Progress { action, reached: Truth::No, pruned: false };
        self.evaluate(candidate, Truth::Yes, &mut progress);
        (progress.reached, progress.pruned)
    }

    /// `runs` is whether evaluation gets this far.
    fn evaluate(&self, candidate: &Candidate, runs: Truth, progress: &mut Progress) -> Truth {
        if runs == Truth::No {
            return Truth::No;
        }
        match self {
            Self::All(parts) => parts.iter().fold(Truth::Yes, |so_far, part| {
                so_far.min(part.evaluate(candidate, runs.min(so_far), progress))
            }),
            Self::Any(parts) => parts.iter().fold(Truth::No, |so_far, part| {
                so_far.max(part.evaluate(candidate, runs.min(so_far.not()), progress))
            }),
            Self::Not(inner) => inner.evaluate(candidate, runs, progress).not(),
            Self::Name(glob) => Truth::of(wildcard::matches(glob, path::name(candidate.path))),
            Self::Path(glob) => {
                let inside = path::below(candidate.root, candidate.path).unwrap_or_default();
                let starts = [".", path::name(candidate.root), candidate.root];
                Truth::of(
                    starts.iter().any(|start| wildcard::matches(glob, &path::join(start, inside))),
                )
            }
            Self::Type(letters) => Truth::of(letters.contains(match candidate.kind {
                FileKind::File => 'f',
                FileKind::Folder => 'd',
                FileKind::Symlink => 'l',
                FileKind::Special => 'p',
            })),
            // Whatever it matches holds nothing to lose or leak.
            Self::Empty => Truth::of(candidate.tree.is_some_and(|tree| {
                candidate.kind == FileKind::Folder && tree.list(candidate.path).is_empty()
            })),
            Self::Prune => {
                progress.pruned |= runs == Truth::Yes;
                Truth::Yes
            }
            Self::Fixed(truth) => *truth,
            Self::Action(position, truth) => {
                if *position == progress.action {
                    progress.reached = runs;
                }
                *truth
            }
        }
    }

    fn names(&self) -> Vec<&str> {
        match self {
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::names).collect(),
            Self::Name(glob) => vec![glob],
            _ => Vec::new(),
        }
    }
}

/// The paths that reach one action. They are looked up only if something is done to them.
pub struct Selection {
    pub roots: Vec<Marked>,
    pub expression: Rc<Expression>,
    pub action: usize,
    pub depths: (usize, usize),
    pub is_local: bool,
}

impl Selection {
    fn reaches(&self, candidate: &Candidate) -> (Truth, bool) {
        let (reached, pruned) = self.expression.reaches(self.action, candidate);
        let in_range = (self.depths.0..=self.depths.1).contains(&candidate.depth);
        (if in_range { reached } else { Truth::No }, !pruned && candidate.depth < self.depths.1)
    }

    /// Whether it would take something of this name in `root`, of any of these kinds.
    fn would_take(&self, root: &str, name: &str, kinds: &[FileKind]) -> Truth {
        let (path, depth) = (&path::join(root, name), self.depths.0.max(1));
        let candidates =
            kinds.iter().map(|&kind| Candidate { root, path, kind, depth, tree: None });
        candidates.map(|candidate| self.reaches(&candidate).0).max().unwrap_or(Truth::No)
    }

    pub fn is_by_name(&self) -> bool {
        self.would_take("/", NO_ONES_NAME, &FILE_OR_FOLDER) == Truth::No
    }

    /// The matches under `root`, and whether those are all of them. `None` if it is not there.
    fn matches(&self, tree: &dyn Tree, root: &str, goes_far: bool) -> Option<(Vec<String>, bool)> {
        let mut found = Vec::new();
        let mut visit = |path: &str, kind, depth| {
            let (reached, enter) =
                self.reaches(&Candidate { root, path, kind, depth, tree: Some(tree) });
            found.extend((reached != Truth::No).then(|| path.to_owned()));
            enter
        };
        let kind = if tree.is_folder(root) { Some(FileKind::Folder) } else { tree.kind(root) };
        let enters = visit(root, kind?, 0);
        let visit = |entry: tree::Visited| visit(entry.path, entry.kind, entry.depth);
        let is_complete = !enters
            || if goes_far {
                tree::walk_far(tree, root, visit)
            } else {
                tree::walk(tree, root, visit)
            };
        Some((found, is_complete))
    }

    /// The `-name` patterns, which stand in for what cannot be looked up in `folder`.
    fn likely(&self, root: &MarkedStr, folder: &MarkedStr) -> Vec<Marked> {
        let mut names = self.expression.names();
        names.retain(|name| self.would_take(&root.plain(), name, &FILE_OR_FOLDER) != Truth::No);
        names.into_iter().map(|name| folder.join(&Marked::from(name))).collect()
    }

    /// The matches, and whether some of the user's own folders were too large to look through.
    pub fn listed(&self, files: Files) -> (Vec<Marked>, bool) {
        let (mut listed, mut is_cut_short) = (Vec::new(), false);
        for root in &self.roots {
            let on_disk = root.literal().filter(|_| self.is_local);
            let is_own = on_disk.as_ref().is_some_and(|root| is_users_own(files.facts, root));
            let looked_up = on_disk.as_ref().and_then(|root| self.matches(&files, root, is_own));
            is_cut_short |= is_own && matches!(looked_up, Some((_, false)));
            let (mut found, is_complete) = looked_up.unwrap_or_default();
            thin_out(files.facts, &root.plain(), &mut found, tree::MOST_ENTRIES);
            listed.extend(found.into_iter().map(Marked::from));
            listed.extend(if is_complete { Vec::new() } else { self.likely(root, root) });
        }
        (listed, is_cut_short)
    }

    fn deleted_under(&self, files: Files, root: &MarkedStr, recursive: bool) -> Vec<Marked> {
        let on_disk = root.literal().filter(|_| self.is_local);
        let is_own = on_disk.as_ref().is_some_and(|root| is_users_own(files.facts, root));
        let Some((mut found, is_complete)) =
            on_disk.and_then(|root| self.matches(&files, &root, is_own))
        else {
            return self.likely(root, root);
        };
        thin_out(files.facts, &root.plain(), &mut found, MOST_MATCHES);
        found.retain(|path| recursive || !files.is_folder(path));
        let mut deleted: Vec<_> = found.into_iter().map(Marked::from).collect();
        if !is_complete {
            let unseen = root.join(MarkedStr::UNKNOWN);
            let likely = self.likely(root, if is_own { &unseen } else { root });
            deleted.extend(if likely.is_empty() { vec![unseen] } else { likely });
        }
        deleted
    }

    /// What is deleted if the matches are. Taking everything in a folder is deleting that folder.
    pub fn deleted(&self, files: Files, recursive: bool) -> Vec<Marked> {
        let kinds: &[_] = if recursive { &FILE_OR_FOLDER } else { &[FileKind::File] };
        let is_deep = recursive || self.depths.1 == usize::MAX;
        let in_root = |root: &Marked| match self.would_take(&root.plain(), NO_ONES_NAME, kinds) {
            Truth::Yes if is_deep => vec![root.join(MarkedStr::EMPTY)],
            Truth::Maybe => vec![root.join(MarkedStr::UNKNOWN)],
            _ => self.deleted_under(files, root, recursive),
        };
        self.roots.iter().flat_map(in_root).collect()
    }
}

/// The system's folders are too large for any walk, and hold no work.
fn is_users_own(facts: &dyn Facts, root: &str) -> bool {
    path::below(facts.home(), root).is_some()
        || path::below_temp(root).is_some_and(|inside| !inside.is_empty())
        || git::root(facts, root).is_some()
}

/// Keeps the first `most`, and of the rest those that are hidden or touch something unsaved.
fn thin_out(facts: &dyn Facts, root: &str, found: &mut Vec<String>, most: usize) {
    if found.len() <= most || facts.real_path(root) != root {
        return;
    }
    let (Some(unsaved), Some(submodules)) =
        (git::unsaved(facts, root, &["."]), git::submodules(facts, root, &[]))
    else {
        return;
    };
    let unsaved: BTreeSet<_> =
        unsaved.iter().map(|(path, _)| path).chain(&submodules).map(String::as_str).collect();
    let holding: BTreeSet<_> = unsaved.iter().flat_map(|path| path::ancestors(path)).collect();
    let mut rest = found.split_off(most);
    rest.retain(|path| {
        path[root.len()..].contains("/.")
            || holding.contains(&**path)
            || path::ancestors(path).any(|above| unsaved.contains(above))
    });
    found.extend(rest);
}
