//! The machine with its look-ups remembered, since thousands of calls look at the same few files.

use super::memo::{Memo, remembered};
use super::system::System;
use super::{Facts, FileKind, Tree};
use std::io;

const BYTES_AN_ENTRY: usize = 64;

pub struct Snapshot<'a> {
    pub system: &'a System,
}

impl Tree for Snapshot<'_> {
    fn kind(&self, path: &str) -> Option<FileKind> {
        *remembered(self.memo(), ["kind", path], || (self.system.kind(path), 0))
    }

    fn list(&self, folder: &str) -> Vec<(String, FileKind)> {
        let entries = remembered(self.memo(), ["list", folder], || {
            let entries = self.system.list(folder);
            let bytes = entries.len() * BYTES_AN_ENTRY;
            (entries, bytes)
        });
        entries.to_vec()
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
        remembered(self.memo(), ["real", path], || (self.system.real_path(path), path.len()))
            .to_string()
    }

    fn link_target(&self, path: &str) -> Option<String> {
        self.system.link_target(path)
    }

    fn head(&self, path: &str, limit: usize) -> io::Result<Vec<u8>> {
        let start = remembered(self.memo(), ["head", &format!("{limit} {path}")], || {
            let start = self.system.head(path, limit).map_err(|error| error.raw_os_error());
            let bytes = start.as_ref().map_or(0, Vec::len);
            (start, bytes)
        });
        match &*start {
            Ok(start) => Ok(start.clone()),
            Err(Some(code)) => Err(io::Error::from_raw_os_error(*code)),
            Err(None) => self.system.head(path, limit),
        }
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

    fn memo(&self) -> Option<&Memo> {
        self.system.memo()
    }
}
