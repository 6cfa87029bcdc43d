//! The machine with its folders remembered, since thousands of calls look at the same few.

use crate::facts::{Facts, FileKind};
use crate::path;
use crate::system::System;
use std::cell::{Cell, RefCell};
use std::collections::HashMap;

/// When this many names are remembered, all are forgotten, which bounds the memory.
const MOST_NAMES: usize = 100_000;

pub struct Snapshot<'a> {
    pub system: &'a System,
    real_folders: RefCell<HashMap<String, String>>,
    listings: RefCell<HashMap<String, Vec<(String, FileKind)>>>,
    names: Cell<usize>,
}

impl<'a> Snapshot<'a> {
    pub fn new(system: &'a System) -> Self {
        let (real_folders, listings, names) = Default::default();
        Self { system, real_folders, listings, names }
    }

    fn remembered<T: Clone>(
        &self,
        answers: &RefCell<HashMap<String, T>>,
        folder: &str,
        look_up: impl FnOnce() -> (T, usize),
    ) -> T {
        if let Some(answer) = answers.borrow().get(folder) {
            return answer.clone();
        }
        if self.names.get() > MOST_NAMES {
            self.real_folders.take();
            self.listings.take();
            self.names.take();
        }
        let (answer, names) = look_up();
        self.names.set(self.names.get() + 1 + names);
        answers.borrow_mut().insert(folder.to_owned(), answer.clone());
        answer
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

    fn kind(&self, path: &str) -> Option<FileKind> {
        self.system.kind(path)
    }

    fn real_path(&self, path: &str) -> String {
        let Some(folder) =
            path::parent(path).filter(|_| self.kind(path) != Some(FileKind::Symlink))
        else {
            return self.system.real_path(path);
        };
        let real =
            self.remembered(&self.real_folders, folder, || (self.system.real_path(folder), 1));
        path::normalise(&path::join(&real, path::name(path)))
    }

    fn list(&self, folder: &str) -> Vec<(String, FileKind)> {
        self.remembered(&self.listings, folder, || {
            let entries = self.system.list(folder);
            let count = entries.len();
            (entries, count)
        })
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
}
