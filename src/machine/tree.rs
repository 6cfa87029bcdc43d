//! Bounded looks at the file tree: walks and glob expansion.

use super::{FileKind, Tree};
use crate::text::marked::{Mark, MarkedStr, Unit};
use crate::text::path;
use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// A hook must answer at once, so a walk gives up after this many entries.
pub const MOST_ENTRIES: usize = 20_000;
/// A walk that must see everything goes on for this long.
pub const LONGEST_WALK: Duration = Duration::from_millis(900);
/// A glob is expanded to no more paths than this.
const MOST_MATCHES: usize = 100_000;
/// A folder named `target` is build output if one of these is in it or beside it.
const SIGNS_OF_A_BUILD: [&str; 7] = [
    "CACHEDIR.TAG",
    "../Cargo.toml",
    "../pom.xml",
    "../build.sbt",
    "../project.clj",
    "../deps.edn",
    "../dbt_project.yml",
];

pub struct Visited<'a> {
    pub path: &'a str,
    pub kind: FileKind,
    /// 1 for the root's children.
    pub depth: usize,
}

/// Visits what is under `root`, nearest first, and enters the folders for which `visit` says so.
/// Returns whether it saw everything.
pub fn walk(tree: &dyn Tree, root: &str, mut visit: impl FnMut(Visited) -> bool) -> bool {
    walk_for(None, tree, root, &mut visit)
}

/// The same, but past the usual number of entries, for as long as a hook can afford.
pub fn walk_far(tree: &dyn Tree, root: &str, mut visit: impl FnMut(Visited) -> bool) -> bool {
    walk_for(Some(LONGEST_WALK), tree, root, &mut visit)
}

fn walk_for(
    time: Option<Duration>,
    tree: &dyn Tree,
    root: &str,
    visit: &mut dyn FnMut(Visited) -> bool,
) -> bool {
    let started = Instant::now();
    let mut waiting = VecDeque::from([(root.to_owned(), 1)]);
    let mut seen = 0;
    while let Some((folder, depth)) = waiting.pop_front() {
        if time.map_or(seen > MOST_ENTRIES, |time| started.elapsed() > time) {
            return false;
        }
        for (name, kind) in tree.list(&folder) {
            seen += 1;
            let path = path::join(&folder, &name);
            let enter = visit(Visited { path: &path, kind, depth });
            if enter && kind == FileKind::Folder && !is_generated(tree, &path) {
                waiting.push_back((path, depth + 1));
            }
        }
    }
    true
}

/// Such folders hold most of a project's files and none of its own.
fn is_generated(tree: &dyn Tree, folder: &str) -> bool {
    match path::name(folder) {
        "node_modules" | ".venv" | "site-packages" => true,
        "target" => SIGNS_OF_A_BUILD.iter().any(|sign| tree.exists(&path::join(folder, sign))),
        _ => false,
    }
}

/// The existing paths that an absolute shell pattern matches.
pub fn expand(tree: &dyn Tree, pattern: &MarkedStr) -> Vec<String> {
    expand_counted(tree, pattern).0
}

/// The same, and whether those are all of them.
pub fn expand_counted(tree: &dyn Tree, pattern: &MarkedStr) -> (Vec<String>, bool) {
    let mut is_complete = true;
    let mut found = vec!["/".to_owned()];
    for part in pattern.split('/').filter(|part| !part.is_empty()) {
        if !part.has_wildcards() {
            found.iter_mut().for_each(|folder| *folder = path::join(folder, &part.plain()));
            continue;
        }
        if part.units().eq([Unit::Mark(Mark::SOME_NAMES); 2]) {
            for root in found.clone() {
                is_complete &= walk_far(tree, &root, |entry| {
                    let enters =
                        entry.kind == FileKind::Folder && !path::name(entry.path).starts_with('.');
                    found.extend(enters.then(|| entry.path.to_owned()));
                    enters
                });
            }
            continue;
        }
        let glob = part.to_glob();
        let children = |folder: &String| {
            let names = tree.list(folder).into_iter().map(|(name, _)| name);
            let visible = names.filter(|name| part.starts_with('.') || !name.starts_with('.'));
            let matching = visible.filter(|name| fast_glob::glob_match(&glob, name));
            matching.map(|name| path::join(folder, &name)).collect::<Vec<_>>()
        };
        found = found.iter().flat_map(children).take(MOST_MATCHES).collect();
        is_complete &= found.len() < MOST_MATCHES;
    }
    if pattern.ends_with('/') {
        found.retain(|path| tree.is_folder(path));
    } else if !pattern.name().has_wildcards() {
        found.retain(|path| tree.exists(path));
    }
    found.sort_unstable();
    found.dedup();
    (found, is_complete)
}
