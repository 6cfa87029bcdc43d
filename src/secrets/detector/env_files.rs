//! Finds a project's env files.

use crate::data::built_in::{self, SECRETS};
use crate::machine::listings::Listings;
use crate::machine::{Facts, FileKind, Tree};
use crate::text::{path, wildcard};

const MOST_FOLDERS: usize = 64;

/// Whether a pattern that follows `sign` in a built-in list matches.
pub fn is_listed(list: &str, sign: &str, name: &str) -> bool {
    let patterns = built_in::list(list).0.iter();
    patterns
        .filter_map(|pattern| pattern.strip_prefix(sign))
        .any(|pattern| wildcard::matches(pattern, name))
}

/// Adds the env files from `cwd` up to the root and in its usual packages. Returns whether `.git` is a
/// file, as it is in a linked worktree.
pub fn env_files(facts: &dyn Facts, root: &str, cwd: &str, files: &mut Vec<String>) -> bool {
    let listings = Listings::open(root, &["env files of ", cwd].concat(), &sift, facts);
    let mut is_linked = false;
    let mut folders_in = |folder: &str| {
        let mut folders = Vec::new();
        for (name, kind) in listings.list(folder) {
            match kind {
                FileKind::Folder => folders.push(path::join(folder, &name)),
                _ if name == ".git" => is_linked = true,
                _ => files.push(path::join(folder, &name)),
            }
        }
        folders
    };
    let mut packages = Vec::new();
    for folder in path::ancestors(cwd).take_while(|folder| folder.len() >= root.len()) {
        for inside in folders_in(folder) {
            match usual_rest(path::name(&inside)) {
                Some("") => packages.push(inside),
                Some(_) => {
                    let all = listings.list(&inside).into_iter();
                    let folders = all.filter(|(_, kind)| *kind == FileKind::Folder);
                    packages.extend(folders.map(|(name, _)| path::join(&inside, &name)));
                }
                None => {}
            }
        }
    }
    let is_elsewhere = |package: &&String| path::below(package, cwd).is_none();
    for package in packages.iter().filter(is_elsewhere).take(MOST_FOLDERS) {
        folders_in(package);
    }
    listings.keep();
    is_linked
}

/// For the name of a usual package it is empty, and for that of a folder of packages it is `/*`.
fn usual_rest(name: &str) -> Option<&'static str> {
    let mut rests = SECRETS.scan.packages.iter().filter_map(|usual| usual.strip_prefix(name));
    rests.find(|rest| matches!(*rest, "" | "/*"))
}

fn sift(folder: &str, entries: &mut Vec<(String, FileKind)>) {
    let holds_packages = usual_rest(path::name(folder)) == Some("/*");
    entries.retain(|(name, kind)| match kind {
        FileKind::Folder => holds_packages || usual_rest(name).is_some(),
        _ if !name.starts_with(".") && !name.ends_with("env") => false,
        _ => {
            name == ".git"
                || is_listed("env-files", "", name)
                || is_listed("more-env-files", "", name)
        }
    });
}
