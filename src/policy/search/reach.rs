//! The files that a search looks at, of those that a rule might forbid.

use super::sieve::Sieve;
use crate::machine::listings::Listings;
use crate::machine::memo::remembered;
use crate::machine::{Facts, FileKind, git, tree};
use crate::model::call::Search;
use crate::text::{packed, path};
use std::collections::BTreeSet;
use std::rc::Rc;

/// A packed row: a root that could not be walked in time, or else an empty text, and then the files.
pub fn of(
    search: &Search,
    folders: &[&str],
    follows_links: bool,
    sieve: &Sieve,
    facts: &dyn Facts,
) -> Rc<String> {
    let flags = [follows_links, search.skips_hidden, search.skips_ignored].map(|it| it.to_string());
    let key = [packed::pack(&flags), packed::pack(folders), packed::pack(&search.globs)];
    remembered(facts.memo(), ["reach", &(packed::pack(&key) + &sieve.key)], || {
        let mut files = String::new();
        let unfinished = walk(search, folders, follows_links, sieve, facts, &mut |file| {
            if search.includes(file) {
                packed::push(&mut files, file);
            }
        });
        (packed::pack(&[unfinished.unwrap_or_default()]) + &files, files.len())
    })
}

fn walk(
    search: &Search,
    folders: &[&str],
    follows_links: bool,
    sieve: &Sieve,
    facts: &dyn Facts,
    found: &mut dyn FnMut(&str),
) -> Option<String> {
    let mut roots: Vec<_> = folders.iter().map(|&folder| folder.to_owned()).collect();
    let mut linked = BTreeSet::new();
    let sift = |folder: &str, entries: &mut Vec<(String, FileKind)>| {
        let names = sieve.names_in(folder);
        entries.retain(|(name, kind)| *kind != FileKind::File || Sieve::fits(&names, name));
    };
    while let Some(root) = roots.pop() {
        if !facts.is_folder(&root) {
            found(&root);
            continue;
        }
        let listings = Listings::open(&root, &sieve.key, &sift, facts);
        let is_complete = tree::walk_far(&listings, &root, |entry| {
            let name = path::name(entry.path);
            let is_skipped = search.skips_hidden && name.starts_with('.');
            if entry.kind == FileKind::File && (!is_skipped || search.names_files()) {
                found(entry.path);
            }
            let is_searched = || !is_skipped && name != ".git" && !search.excludes(entry.path);
            if entry.kind == FileKind::Symlink && follows_links && is_searched() {
                let real = facts.real_path(entry.path);
                let is_new = path::below(&root, &real).is_none() && linked.insert(real.clone());
                roots.extend(is_new.then_some(real));
            }
            entry.kind == FileKind::Folder && is_searched()
        });
        listings.keep();
        if is_complete {
            continue;
        }
        // git lists what is not ignored faster than a walk can find it.
        let is_listed = search.skips_ignored && !search.names_files() && !follows_links;
        let Some(files) = is_listed.then(|| git::unignored(facts, &root)).flatten() else {
            return Some(root);
        };
        let is_hidden = |file: &str| file.starts_with('.') || file.contains("/.");
        let (mut folder, mut names) = (String::new(), Vec::new());
        for file in files.split_terminator('\0').filter(|it| !search.skips_hidden || !is_hidden(it))
        {
            let file = path::join(&root, file);
            let parent = path::parent(&file).unwrap_or("/");
            if parent != folder {
                (folder, names) = (parent.to_owned(), sieve.names_in(parent));
            }
            if Sieve::fits(&names, path::name(&file)) {
                found(&file);
            }
        }
    }
    None
}
