//! Looks up the names in a listing.

use super::World;
use crate::analyse::provenance::Provenance;
use crate::analyse::selection::listing::{Lister, Listing};
use crate::data::format::condition::Unknown;
use crate::machine::git::{self, FileStatus};
use crate::machine::{FileKind, Tree, tree};
use crate::model::call::Search;
use crate::model::effect::Kind;
use crate::text::marked::{Mark, Marked, MarkedStr};
use crate::text::path;
use std::rc::Rc;

/// Reading this much of a file costs one unit of the budget.
const BYTES_A_UNIT: usize = 256;
const COST_OF_OPENING: usize = 8;

/// A name, and what stands before it on its line.
type Line = (&'static str, Marked);

impl World<'_> {
    /// The listing that is the only unknown part of a word.
    pub(super) fn listing_in(&self, word: &MarkedStr) -> Option<(Mark, Rc<Listing>)> {
        let (mark, listing) = word.marks().find_map(|mark| match self.provenances.of(mark)? {
            Provenance::Listed(listing) => Some((mark, Rc::clone(listing))),
            _ => None,
        })?;
        let rest = word.replace(mark, MarkedStr::EMPTY);
        (self.is_local() && self.provenances.resolve(&rest).is_known()).then_some((mark, listing))
    }

    /// The words that a word stands for, one for each name of a listing in it.
    pub(super) fn each_listed(&mut self, word: &MarkedStr) -> Vec<Marked> {
        let Some((mark, listing)) = self.listing_in(word) else { return vec![word.to_owned()] };
        let mut lines = self.lines_of(&listing).unwrap_or_else(|| {
            self.trace.emit(Kind::Unknown(Unknown::TooComplex));
            Vec::new()
        });
        for (filter, keeps_found) in &listing.filters {
            let Some(patterns) = filter.compiled() else { continue };
            let is_found = |line: &str| patterns.iter().any(|pattern| pattern.is_match(line));
            lines.retain(|(before, name)| {
                name.literal().is_none_or(|name| {
                    (is_found(&name) || is_found(&[before, &*name].concat())) == *keeps_found
                })
            });
        }
        self.spend(lines.len());
        lines.iter().map(|(_, name)| word.replace(mark, name)).collect()
    }

    /// `None` if git gives no answer, or there is too much to look through.
    fn lines_of(&mut self, listing: &Listing) -> Option<Vec<Line>> {
        let Some(folder) = listing.folder.literal() else {
            return Some(vec![("", Marked::unknown())]);
        };
        let repository = || git::root(self.facts, &folder);
        let mut lines = Vec::new();
        match &*listing.lister {
            Lister::Entries { operands, enters, shows_hidden, marks_folders, ignored } => {
                for name in self.names_from(&folder, operands) {
                    let files = self.files();
                    let path = path::join(&folder, &name.plain());
                    let shown = |name: Marked, is_folder: bool| {
                        let is_marked = *marks_folders && is_folder && !name.ends_with('/');
                        ("", name + MarkedStr::ascii(if is_marked { "/" } else { "" }))
                    };
                    if *enters && files.is_folder(&path) {
                        let mut entries = files.list(&path);
                        entries.retain(|(name, _)| {
                            (*shows_hidden || !name.starts_with('.'))
                                && !ignored
                                    .iter()
                                    .any(|glob| fast_glob::glob_match(&*glob.plain(), name))
                        });
                        lines.extend(
                            entries
                                .into_iter()
                                .map(|(name, kind)| shown(name.into(), kind == FileKind::Folder)),
                        );
                    } else if *enters && !files.exists(&path) && !path::name(&path).contains('*') {
                        // It may be a folder by then.
                        lines.push(("", Marked::unknown()));
                    } else {
                        lines.push(shown(name, files.is_folder(&path)));
                    }
                }
            }
            Lister::GitFiles(_) | Lister::Unsaved { .. } if repository().is_none() => {
                lines.push(("", Marked::unknown()));
            }
            Lister::GitFiles(arguments) => {
                let mut question = vec!["ls-files", "-z"];
                question.extend(arguments.iter().map(String::as_str));
                let names = self.facts.git(&folder, &question)?;
                lines.extend(names.split_terminator('\0').map(|name| ("", name.into())));
            }
            Lister::Unsaved { pathspecs, states, from_root } => {
                let base = if *from_root { repository()? } else { &folder };
                let pathspecs: Vec<_> = pathspecs.iter().map(String::as_str).collect();
                for (file, state) in git::unsaved(self.facts, &folder, &pathspecs)? {
                    let code = match state {
                        FileStatus::Untracked => "?? ",
                        FileStatus::Edited => " M ",
                        _ => "M  ",
                    };
                    let name = path::below(base, &file).filter(|_| states.contains(&state));
                    lines.extend(name.map(|name| (code, name.into())));
                }
            }
            Lister::Searched { roots, search, has_match } => {
                let patterns = search.compiled();
                for root in self.names_from(&folder, roots) {
                    for name in self.searched_files(&folder, root, search)? {
                        let text = patterns.as_ref().zip(name.literal()).and_then(|(all, name)| {
                            Some((all, self.facts.read(&path::join(&folder, &name)).ok()?))
                        });
                        let length = text.as_ref().map_or(0, |(_, text)| text.len());
                        self.spend(COST_OF_OPENING + length / BYTES_A_UNIT).then_some(())?;
                        let is_listed = text.is_none_or(|(all, text)| {
                            all.iter().any(|pattern| pattern.is_match(&text)) == *has_match
                        });
                        lines.extend(is_listed.then_some(("", name)));
                    }
                }
            }
            Lister::Found(found) => {
                let names = self.names_from(&folder, std::slice::from_ref(found));
                lines.extend(names.into_iter().map(|name| ("./", name)));
            }
        }
        Some(lines)
    }

    /// What the operands of a program in `folder` name, spelled from there unless they are absolute.
    fn names_from(&mut self, folder: &str, operands: &[Marked]) -> Vec<Marked> {
        let (folder, mut names) = (Marked::from(folder), Vec::new());
        for operand in operands {
            for word in self.each_listed(operand) {
                let word = self.provenances.resolve(&word).into_owned();
                let located = if word.starts_unknown() { word.clone() } else { folder.join(&word) };
                names.extend(self.locate(&located).iter().map(|path| {
                    let name = path.below(&folder).filter(|_| !word.starts_with('/'));
                    let name =
                        name.map(|name| if name.is_empty() { MarkedStr::ascii(".") } else { name });
                    name.unwrap_or(path).to_owned()
                }));
            }
        }
        names
    }

    fn searched_files(&self, folder: &str, root: Marked, search: &Search) -> Option<Vec<Marked>> {
        let (files, start) = (self.files(), path::normalise(&path::join(folder, &root.plain())));
        if !files.is_folder(&start) {
            return Some(vec![root]);
        }
        let is_skipped = |inside: &str| {
            let mut names = inside.split('/');
            names.any(|name| name == ".git" || search.skips_hidden && name.starts_with('.'))
        };
        let mut found = Vec::new();
        if search.skips_ignored && git::root(self.facts, &start).is_some() {
            let all = git::unignored(self.facts, &start)?;
            found.extend(all.split_terminator('\0').map(str::to_owned));
        } else {
            let is_complete = tree::walk_far(&files, &start, |entry| {
                let inside = path::below(&start, entry.path).unwrap_or_default();
                found.extend((entry.kind == FileKind::File).then(|| inside.to_owned()));
                !is_skipped(inside) && !search.excludes(entry.path)
            });
            is_complete.then_some(())?;
        }
        found.retain(|inside| {
            !is_skipped(inside)
                && search.includes(&path::join(&start, inside))
                && !path::ancestors(inside).any(|above| search.excludes(above))
        });
        Some(found.into_iter().map(|inside| root.join(&Marked::from(inside))).collect())
    }
}
