//! Deletes, and how much each one takes with it.

use super::Made;
use crate::analyse::Analyser;
use crate::analyse::origin::Provenance;
use crate::machine::FileKind;
use crate::model::effect::{Kind, Target};
use crate::text::marks::{self, STAR};
use crate::text::path;

impl Analyser<'_> {
    pub(in crate::analyse) fn delete(&mut self, word: &str, recursive: bool) {
        if let Some(Provenance::Found(selection)) = self.origins.sole(word).cloned() {
            for location in selection.deleted(self.facts, recursive) {
                self.delete_at(&location, true, true);
            }
            return;
        }
        let pattern = self.absolute(word);
        let takes_everything =
            path::name(&pattern).chars().all(|c| c == STAR) && word.contains(STAR);
        if takes_everything
            && recursive
            && let Some(folder) = path::parent(pattern.trim_end_matches('/'))
        {
            return self.delete(&format!("{folder}/"), true);
        }
        let swept = takes_everything && marks::is_known(&pattern);
        for location in self.locate(word) {
            if recursive || !takes_everything || !self.is_folder(&location) {
                self.delete_at(&location, recursive, swept);
            }
        }
    }

    /// A file that is `swept` up with many others counts as part of a recursive delete.
    fn delete_at(&mut self, location: &str, recursive: bool, swept: bool) {
        let path = path::normalise(location);
        let follows = location.ends_with('/') || matches!(path::name(location), "." | "..");
        let made_link = matches!(self.made.0.get(&path), Some(Made::LinkTo(_)));
        let kind = self.is_local().then(|| self.facts.kind(location)).flatten();
        let is_link = !follows && (made_link || kind == Some(FileKind::Symlink));
        let inside = self.made.0.get_key_value(&path).into_iter().chain(self.made.below(&path));
        let moved = inside.filter_map(|(_, made)| match made {
            Made::MovedFrom(source) => Some(source.clone()),
            _ => None,
        });
        for source in moved.take_while(|_| recursive).collect::<Vec<_>>() {
            let target = self.target(&source, true);
            self.emit(Kind::Delete { target, recursive: self.facts.is_folder(&source) });
        }
        let holds_nothing_older =
            self.is_new_folder(&path) && self.made.source(&path, false).is_none();
        let recursive = (recursive || swept) && !is_link && !holds_nothing_older;
        let tree = recursive && (swept || kind != Some(FileKind::File));
        let target = match path::parent(location).filter(|_| is_link) {
            Some(folder) => {
                let real = path::join(self.target(folder, false).resolved(), path::name(&path));
                Target { real: Some(real).filter(|real| *real != path), path, tree }
            }
            None => self.target(location, tree),
        };
        self.emit(Kind::Delete { target, recursive });
    }
}
