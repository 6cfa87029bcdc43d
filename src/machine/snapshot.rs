//! The machine with its folders remembered, since thousands of calls look at the same few.

use super::system::System;
use super::{Facts, FileKind, Tree};
use std::cell::{Cell, RefCell};

type HashMap<K, V> = std::collections::HashMap<K, V, foldhash::fast::FixedState>;

/// When this many names are remembered, all are forgotten, which bounds the memory.
const MOST_NAMES: usize = 100_000;
const MOST_RESULTS: usize = 10_000;

pub struct Snapshot<'a> {
    pub system: &'a System,
    listings: RefCell<HashMap<String, Vec<(String, FileKind)>>>,
    names: Cell<usize>,
    results: RefCell<HashMap<String, String>>,
    kinds: RefCell<HashMap<String, Option<FileKind>>>,
    real_paths: RefCell<HashMap<String, String>>,
}

impl<'a> Snapshot<'a> {
    pub fn new(system: &'a System) -> Self {
        let (listings, names, results, kinds, real_paths) = Default::default();
        Self { system, listings, names, results, kinds, real_paths }
    }
}

impl Tree for Snapshot<'_> {
    fn kind(&self, path: &str) -> Option<FileKind> {
        recalled(&self.kinds, path, &|| self.system.kind(path))
    }

    fn list(&self, folder: &str) -> Vec<(String, FileKind)> {
        let mut listings = self.listings.borrow_mut();
        if self.names.get() > MOST_NAMES {
            listings.clear();
            self.names.take();
        }
        let look_up = || {
            let entries = self.system.list(folder);
            self.names.set(self.names.get() + 1 + entries.len());
            entries
        };
        listings.entry(folder.to_owned()).or_insert_with(look_up).clone()
    }
}

impl Facts for Snapshot<'_> {
    fn home(&self) -> &str {
        self.system.home()
    }

    fn state(&self) -> &str {
        self.system.state()
    }

    fn binary(&self) -> &str {
        self.system.binary()
    }

    fn env(&self, name: &str) -> Option<String> {
        self.system.env(name)
    }

    fn variables(&self) -> Vec<(String, String)> {
        self.system.variables()
    }

    fn real_path(&self, path: &str) -> String {
        recalled(&self.real_paths, path, &|| self.system.real_path(path))
    }

    fn link_target(&self, path: &str) -> Option<String> {
        self.system.link_target(path)
    }

    fn head(&self, path: &str, limit: usize) -> std::io::Result<Vec<u8>> {
        self.system.head(path, limit)
    }

    fn modified(&self, path: &str) -> Option<std::time::SystemTime> {
        self.system.modified(path)
    }

    fn now(&self) -> u64 {
        self.system.now()
    }

    fn git(&self, folder: &str, arguments: &[&str]) -> Option<String> {
        self.system.git(folder, arguments)
    }

    fn remembered(&self, key: &str, work: &dyn Fn() -> String) -> String {
        recalled(&self.results, key, work)
    }
}

fn recalled<T: Clone>(all: &RefCell<HashMap<String, T>>, key: &str, work: &dyn Fn() -> T) -> T {
    if let Some(result) = all.borrow().get(key) {
        return result.clone();
    }
    let (result, mut all) = (work(), all.borrow_mut());
    if all.len() == MOST_RESULTS {
        all.clear();
    }
    all.entry(key.to_owned()).or_insert(result).clone()
}
