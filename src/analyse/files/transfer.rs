//! Copies, moves and links.

use super::Made;
use crate::analyse::Analyser;
use crate::analyse::origin::Provenance;
use crate::model::effect::Data;
use crate::text::path;

/// Settings and secrets lie at the top of a folder, or in a hidden folder there.
const MERGE_DEPTH: usize = 2;
const MOST_MERGED: usize = 200;

#[derive(Clone, Copy, PartialEq)]
pub enum Transfer {
    Copy,
    Move,
    Link,
}

impl Analyser<'_> {
    /// `cp`, `mv` or `ln` of the files named by `word` to a file, or `into` a folder.
    pub(in crate::analyse) fn transfer(
        &mut self,
        how: Transfer,
        word: &str,
        to: &str,
        into: bool,
        replaces: bool,
    ) {
        let into = into || to.ends_with('/') || self.is_folder(&self.absolute(to));
        let to = self.absolute(to);
        for location in self.locate(word) {
            let destination =
                if into { path::join(&to, path::name(&location)) } else { to.clone() };
            let source = path::normalise(&location);
            if how == Transfer::Move {
                self.emit_write(&location, false, true);
            }
            // What is moved or copied first is not lost,
            // nor is a file that its own filtered text replaces.
            if how != Transfer::Link {
                self.assume_absent(&source);
            }
            let is_edit = self
                .made
                .text(&source)
                .is_some_and(|text| self.comes_from(text, &path::normalise(&destination)));
            self.emit_write(&destination, replaces && !is_edit, false);
            if how == Transfer::Copy && self.is_folder(&destination) {
                self.merge_into(&location, &destination, replaces, MERGE_DEPTH);
            }
            let source = self.made.source(&source, how != Transfer::Link).unwrap_or(source);
            let made = match (how, self.made.0.get(&source)) {
                (Transfer::Link, _) => Made::LinkTo(source),
                (_, Some(Made::Text(text))) => Made::Text(text.clone()),
                (Transfer::Move, _) => Made::MovedFrom(source),
                _ => Made::CopyOf(source),
            };
            self.made.insert(path::normalise(&destination), made);
        }
    }

    /// A folder that is copied onto another replaces the files that both have.
    fn merge_into(&mut self, source: &str, destination: &str, replaces: bool, depth: usize) {
        if depth == 0 || !self.is_local() {
            return;
        }
        for (name, _) in self.facts.list(source).into_iter().take(MOST_MERGED) {
            let (from, to) = (path::join(source, &name), path::join(destination, &name));
            if !self.facts.is_folder(&from) {
                self.emit_write(&to, replaces, false);
            } else if name.starts_with('.') {
                self.merge_into(&from, &to, replaces, depth - 1);
            }
        }
    }

    fn comes_from(&self, text: &str, file: &str) -> bool {
        self.origins.within(text).any(|origin| match origin {
            Provenance::Data { data: Data::File(source), .. } => source.path == file,
            _ => false,
        })
    }
}
