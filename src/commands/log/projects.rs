//! Which project a logged line belongs to. The log has only folders, so this asks the disk.

use crate::hosts::USUAL;
use crate::machine::Facts;
use crate::store::log::Record;
use std::collections::BTreeMap;

pub struct Projects<'a> {
    pub facts: &'a dyn Facts,
    by_folder: BTreeMap<String, String>,
}

impl<'a> Projects<'a> {
    pub fn new(facts: &'a dyn Facts) -> Self {
        Self { facts, by_folder: BTreeMap::new() }
    }

    /// The real root of the project that holds the folder, or the folder itself if none does.
    pub fn root(&mut self, folder: &str) -> &str {
        if !self.by_folder.contains_key(folder) {
            let root = USUAL.situation_in(folder).projects(self.facts).pop();
            let real = self.facts.real_path(root.as_deref().unwrap_or(folder));
            self.by_folder.insert(folder.to_owned(), real);
        }
        &self.by_folder[folder]
    }
}

/// Where the line's session started, and then where its call ran if that is elsewhere.
pub fn folders(record: &Record) -> impl Iterator<Item = &str> {
    let call = record.call.as_ref();
    let start = call.and_then(|call| call.started_in.as_deref()).or(record.restored_in.as_deref());
    start.into_iter().chain(call.map(|call| &*call.cwd))
}
