//! The paths that one action of a `find` command gets. A test of time, size or owner may go either
//! way.

use crate::machine::{FileKind, Tree, tree};
use crate::text::marked::{Marked, MarkedStr};
use crate::text::{path, wildcard};
use std::rc::Rc;

/// No test of names singles this one out.
const NO_ONES_NAME: &str = "\u{1}";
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

    /// The matches under `root`, and whether those are all of them.
    fn matches(&self, tree: &dyn Tree, root: &MarkedStr) -> (Vec<String>, bool) {
        let Some(root) = &root.literal().filter(|_| self.is_local) else {
            return (Vec::new(), false);
        };
        let mut found = Vec::new();
        let mut visit = |path: &str, kind, depth| {
            let (reached, enter) =
                self.reaches(&Candidate { root, path, kind, depth, tree: Some(tree) });
            found.extend((reached != Truth::No).then(|| path.to_owned()));
            enter
        };
        let kind = if tree.is_folder(root) { Some(FileKind::Folder) } else { tree.kind(root) };
        let Some(kind) = kind else { return (Vec::new(), false) };
        let complete = !visit(root, kind, 0)
            || tree::walk(tree, root, |entry| visit(entry.path, entry.kind, entry.depth));
        (found, complete)
    }

    /// The matches that are `wanted`. For what cannot be looked up, the `-name` patterns stand in.
    fn under(
        &self,
        tree: &dyn Tree,
        root: &MarkedStr,
        wanted: &dyn Fn(&str) -> bool,
    ) -> Vec<Marked> {
        let (found, complete) = self.matches(tree, root);
        let mut names = if complete { Vec::new() } else { self.expression.names() };
        names.retain(|name| self.would_take(&root.plain(), name, &FILE_OR_FOLDER) != Truth::No);
        let likely = names.into_iter().map(|name| root.join(&Marked::from(name)));
        found.into_iter().filter(|path| wanted(path)).map(Marked::from).chain(likely).collect()
    }

    pub fn listed(&self, tree: &dyn Tree) -> Vec<Marked> {
        self.roots.iter().flat_map(|root| self.under(tree, root, &|_| true)).collect()
    }

    /// What is deleted if the matches are. Taking everything in a folder is deleting that folder.
    pub fn deleted(&self, tree: &dyn Tree, recursive: bool) -> Vec<Marked> {
        let kinds: &[_] = if recursive { &FILE_OR_FOLDER } else { &[FileKind::File] };
        let is_deep = recursive || self.depths.1 == usize::MAX;
        let in_root = |root: &Marked| match self.would_take(&root.plain(), NO_ONES_NAME, kinds) {
            Truth::Yes if is_deep => vec![root.join(MarkedStr::EMPTY)],
            Truth::Maybe => vec![root.join(MarkedStr::UNKNOWN)],
            _ => self.under(tree, root, &|path| recursive || !tree.is_folder(path)),
        };
        self.roots.iter().flat_map(in_root).collect()
    }
}
