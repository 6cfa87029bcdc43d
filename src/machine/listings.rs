//! The folders below a root, each with only the entries that matter to the reader.
//!
//! A hook keeps these lists, and reads a folder again only if its stamp has changed. So it pays
//! one system call for each folder, however many files there are.

use super::cache::CacheEntry;
use super::stamp::Stamper;
use super::{Facts, FileKind, Tree};
use crate::text::packed::{self, Row};
use crate::text::path;
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;

/// Writing the lists pays once about this many entries had to be read.
const FEWEST_KEPT: usize = 50;
/// Opening a folder costs as much as reading this many entries.
const COST_OF_A_FOLDER: usize = 10;
const KINDS: [(FileKind, &str); 4] = [
    (FileKind::Folder, "d"),
    (FileKind::File, "f"),
    (FileKind::Symlink, "l"),
    (FileKind::Special, "s"),
];

/// Takes out of a folder's entries those that do not matter.
pub type Sift<'a> = &'a dyn Fn(&str, &mut Vec<(String, FileKind)>);

pub struct Listings<'a> {
    root: &'a str,
    sift: Sift<'a>,
    facts: &'a dyn Facts,
    cache: Option<(CacheEntry, Stamper)>,
    /// Rows of a folder, its stamp and its entries, in the order of the last walk.
    kept: Row<'static>,
    /// The rest of those. A walk mostly takes the same way again.
    ahead: Cell<Row<'static>>,
    by_folder: OnceCell<HashMap<&'static str, Row<'static>>>,
    /// The rows of this walk.
    walked: RefCell<Vec<&'static str>>,
    cost: Cell<usize>,
}

impl<'a> Listings<'a> {
    /// `key` stands for all that `sift` goes by.
    pub fn open(root: &'a str, key: &str, sift: Sift<'a>, facts: &'a dyn Facts) -> Self {
        let entry = CacheEntry::new(facts, &[root, "\0", key].concat());
        let cache = entry.and_then(|entry| Some((entry, Stamper::open(root)?)));
        let kept = cache.as_ref().and_then(|(entry, _)| Some(entry.read(facts)?.0));
        let kept = Row(kept.unwrap_or_default().leak());
        let (by_folder, walked, cost) = Default::default();
        Self { root, sift, facts, cache, kept, ahead: Cell::new(kept), by_folder, walked, cost }
    }

    pub fn keep(self) {
        if let Some((entry, _)) = self.cache.filter(|_| self.cost.get() >= FEWEST_KEPT) {
            entry.write(self.facts, &packed::pack(&self.walked.take()), "");
        }
    }

    fn kept_row(&self, folder: &str) -> Option<&'static str> {
        let folder_of = |mut rows: Row<'static>| Row(rows.next()?).next();
        let mut ahead = self.ahead.get();
        if folder_of(ahead) != Some(folder) {
            let rests =
                std::iter::successors(Some(self.kept), |&(mut rest)| rest.next().map(|_| rest));
            let index = || rests.filter_map(|rest| Some((folder_of(rest)?, rest))).collect();
            ahead = *self.by_folder.get_or_init(index).get(folder)?;
        }
        let row = ahead.next();
        self.ahead.set(ahead);
        row
    }

    fn read(&self, folder: &str) -> Vec<(String, FileKind)> {
        let mut entries = self.facts.list(folder);
        self.cost.set(self.cost.get() + COST_OF_A_FOLDER + entries.len());
        (self.sift)(folder, &mut entries);
        entries
    }
}

impl Tree for Listings<'_> {
    fn kind(&self, path: &str) -> Option<FileKind> {
        self.facts.kind(path)
    }

    fn list(&self, folder: &str) -> Vec<(String, FileKind)> {
        let below = path::below(self.root, folder).unwrap_or(folder);
        let kept = self.kept_row(below);
        let Some(stamp) = self.cache.as_ref().and_then(|(_, stamper)| stamper.stamp(below)) else {
            return self.read(folder);
        };
        if let Some(row) = kept
            && let mut parts = Row(row)
            && parts.next().is_some()
            && parts.number() == stamp
        {
            self.walked.borrow_mut().push(row);
            let entry = |text: &str| {
                let (kind, letter) = KINDS.iter().find(|(_, letter)| text.starts_with(letter))?;
                Some((text[letter.len()..].to_owned(), *kind))
            };
            return parts.filter_map(entry).collect();
        }
        let cost = self.cost.get() + COST_OF_A_FOLDER;
        let entries = self.read(folder);
        let mut row = packed::pack(&[below]) + &packed::number(stamp);
        for (name, kind) in &entries {
            if let Some((_, letter)) = KINDS.iter().find(|(own, _)| own == kind) {
                packed::push(&mut row, &[letter, &**name].concat());
            }
        }
        // A folder that could not be read looks empty, and may be readable next time.
        if self.cost.get() > cost {
            self.walked.borrow_mut().push(row.leak());
        }
        entries
    }
}
