//! A memory of the files that the call has made so far.

use crate::text::path;
use std::collections::BTreeMap;

#[derive(Clone)]
pub enum Made {
    Text(String),
    Folder,
    CopyOf(String),
    MovedFrom(String),
    LinkTo(String),
}

#[derive(Default)]
pub struct MadeFiles(pub(super) BTreeMap<String, Made>);

impl MadeFiles {
    pub fn insert(&mut self, path: String, made: Made) {
        self.0.insert(path, made);
    }

    pub fn text(&self, path: &str) -> Option<&str> {
        match self.0.get(path)? {
            Made::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn below(&self, folder: &str) -> impl Iterator<Item = (&String, &Made)> {
        self.0.range(format!("{folder}/")..format!("{folder}0"))
    }

    /// The path that `path` stands for, through the links and perhaps the copies made so far.
    pub(super) fn source(&self, path: &str, through_copies: bool) -> Option<String> {
        path::ancestors(path).find_map(|above| match self.0.get(above)? {
            Made::LinkTo(source) => Some([source, &path[above.len()..]].concat()),
            Made::CopyOf(source) | Made::MovedFrom(source) if through_copies => {
                Some([source, &path[above.len()..]].concat())
            }
            _ => None,
        })
    }
}
