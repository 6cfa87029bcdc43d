//! The paths that one action of a `find` command gets. A test of time, size or owner may go either
//! way.

pub mod listing;

use super::files::Files;
use crate::machine::{Facts, FileKind, Tree, git, tree};
use crate::text::marked::{Marked, MarkedStr};
use crate::text::{order, path, wildcard};
use std::collections::BTreeSet;
use std::rc::Rc;

/// No test of names singles this one out.
const NO_ONES_NAME: &str = "\u{1}";
/// Past this many matches, those that git could give back are only judged by their paths.
const MOST_MATCHES: usize = 500;
/// No more files can be followed through a change in time.
const MOST_CHANGED: usize = 40_000;
/// Installed software, which is too large for any walk and holds neither work nor secrets.
const SOFTWARE: [&str; 9] =
    ["/usr", "/lib", "/opt", "/nix", "/snap", "/sys", "/System", "/Library", "/Applications"];
/// Where a machine keeps secrets outside the home.
const SERVICES: [&str; 4] = ["/etc", "/run/secrets", "/srv", "/var/www"];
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

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Reading,
    Changing,
}

/// How much of a folder has been looked through.
#[derive(Clone, Copy, PartialEq)]
enum Seen {
    All,
    /// All that may hold the user's work or secrets.
    Own,
    TooLittle,
}

/// The paths that reach one action. They are looked up only if something is done to them.
pub struct Selection {
    pub roots: Vec<Marked>,
    pub expression: Rc<Expression>,
    pub action: usize,
    pub depths: (usize, usize),
    pub is_local: bool,
    /// The folder that the call starts in.
    pub start: String,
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

    /// The matches under `root`. `None` if it cannot be looked up.
    fn matches(
        &self,
        files: Files,
        root: &MarkedStr,
        purpose: Purpose,
    ) -> Option<(Vec<String>, Seen)> {
        let root = &*root.literal().filter(|_| self.is_local)?;
        let kind = if files.is_folder(root) { FileKind::Folder } else { files.kind(root)? };
        let mut found = Vec::new();
        let mut visit = |path: &str, kind, depth| {
            let (reached, enter) =
                self.reaches(&Candidate { root, path, kind, depth, tree: Some(&files) });
            found.extend((reached != Truth::No).then(|| path.to_owned()));
            enter
        };
        // Secrets may lie anywhere else, but no walk gets through the whole machine.
        let is_software = SOFTWARE.iter().any(|folder| path::below(folder, root).is_some());
        let must_see_all = is_users_own(files.facts, root)
            || purpose == Purpose::Reading && !is_software && root != "/";
        if !visit(root, kind, 0) || walk(&files, root, 0, must_see_all, &mut visit) {
            return Some((found, Seen::All));
        }
        let mut is_enough = !must_see_all;
        let project = git::root(files.facts, &self.start).unwrap_or(&self.start);
        let home = files.facts.home();
        let project = Some(project).filter(|project| path::below(home, project).is_none());
        let services = SERVICES.into_iter().filter(|_| purpose == Purpose::Reading);
        for folder in services.chain([home]).chain(project) {
            let Some(inside) = path::below(root, folder).filter(|inside| !inside.is_empty()) else {
                continue;
            };
            let mut way: Vec<_> = path::ancestors(folder).take(inside.split('/').count()).collect();
            way.reverse();
            if way.iter().zip(1..).all(|(step, depth)| visit(step, FileKind::Folder, depth)) {
                is_enough &= walk(&files, folder, way.len(), true, &mut visit);
            }
        }
        found.sort_unstable();
        found.dedup();
        Some((found, if is_enough { Seen::Own } else { Seen::TooLittle }))
    }

    /// The `-name` patterns, which stand in for what cannot be looked up in `folder`.
    fn likely(&self, root: &MarkedStr, folder: &MarkedStr) -> Vec<Marked> {
        let mut names = self.expression.names();
        names.retain(|name| self.would_take(&root.plain(), name, &FILE_OR_FOLDER) != Truth::No);
        names.into_iter().map(|name| folder.join(&Marked::from(name))).collect()
    }

    /// The matches, and whether there were too many files to judge them all.
    pub fn listed(&self, files: Files, purpose: Purpose) -> (Vec<Marked>, bool) {
        let (mut listed, mut is_cut_short) = (Vec::new(), false);
        for root in &self.roots {
            let (mut found, seen) =
                self.matches(files, root, purpose).unwrap_or((Vec::new(), Seen::Own));
            is_cut_short |= seen == Seen::TooLittle;
            if purpose == Purpose::Changing && found.len() > MOST_CHANGED {
                found.truncate(MOST_CHANGED);
                is_cut_short = true;
            }
            listed.extend(found.into_iter().map(Marked::from));
            listed.extend(if seen == Seen::All { Vec::new() } else { self.likely(root, root) });
        }
        (listed, is_cut_short)
    }

    /// What is deleted if the matches are, and apart from that, the surplus that git could give back.
    /// Taking everything in a folder is deleting that folder.
    pub fn deleted(&self, files: Files, recursive: bool) -> (Vec<Marked>, Vec<String>) {
        let kinds: &[_] = if recursive { &FILE_OR_FOLDER } else { &[FileKind::File] };
        let is_deep = recursive || self.depths.1 == usize::MAX;
        let (mut deleted, mut committed) = (Vec::new(), Vec::new());
        for root in &self.roots {
            let unseen = root.join(MarkedStr::UNKNOWN);
            match self.would_take(&root.plain(), NO_ONES_NAME, kinds) {
                Truth::Yes if is_deep => deleted.push(root.join(MarkedStr::EMPTY)),
                Truth::Maybe => deleted.push(unseen),
                _ if let Some((mut found, seen)) = self.matches(files, root, Purpose::Changing) => {
                    found.retain(|path| recursive || !files.is_folder(path));
                    committed.extend(thin_out(files.facts, &root.plain(), &mut found));
                    deleted.extend(found.into_iter().map(Marked::from));
                    if seen != Seen::All {
                        let likely =
                            self.likely(root, if seen == Seen::Own { root } else { &unseen });
                        deleted.extend(if likely.is_empty() { vec![unseen] } else { likely });
                    }
                }
                _ => deleted.extend(self.likely(root, root)),
            }
        }
        (deleted, committed)
    }
}

/// Walks a folder that is `depth` below a root. Returns whether it saw everything.
fn walk(
    tree: &dyn Tree,
    folder: &str,
    depth: usize,
    goes_far: bool,
    visit: &mut dyn FnMut(&str, FileKind, usize) -> bool,
) -> bool {
    let visit = |entry: tree::Visited| visit(entry.path, entry.kind, depth + entry.depth);
    if goes_far { tree::walk_far(tree, folder, visit) } else { tree::walk(tree, folder, visit) }
}

fn is_users_own(facts: &dyn Facts, root: &str) -> bool {
    path::below(facts.home(), root).is_some()
        || path::below_temp(root).is_some_and(|inside| !inside.is_empty())
        || git::root(facts, root).is_some()
}

/// Of very many paths, takes out those below `root` that are not hidden and touch nothing unsaved.
pub fn thin_out(facts: &dyn Facts, root: &str, found: &mut Vec<String>) -> Vec<String> {
    if found.len() <= MOST_MATCHES || facts.real_path(root) != root {
        return Vec::new();
    }
    let (Some(unsaved), Some(submodules)) =
        (git::unsaved(facts, root, &["."]), git::submodules(facts, root, &[]))
    else {
        return Vec::new();
    };
    let unsaved: BTreeSet<_> = order::inserted(
        unsaved.iter().map(|(path, _)| path).chain(&submodules).map(String::as_str),
    );
    let holding: BTreeSet<_> =
        order::inserted(unsaved.iter().flat_map(|path| path::ancestors(path)));
    let is_committed = |path: &mut String| {
        path.strip_prefix(root)
            .is_some_and(|inside| inside.starts_with('/') && !inside.contains("/."))
            && !holding.contains(&**path)
            && !path::ancestors(path).any(|above| unsaved.contains(above))
    };
    found.extract_if(MOST_MATCHES.., is_committed).collect()
}
