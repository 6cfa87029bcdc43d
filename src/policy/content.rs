//! The text of a file, read once for all the rules and searches that look at it.

use super::matching::Matcher;
use crate::data::format::condition::Place;
use crate::machine::{Facts, memo::remembered};
use crate::text::clues;
use std::cell::OnceCell;
use std::io::ErrorKind;
use std::rc::Rc;

pub struct FileText {
    pub text: Result<String, ErrorKind>,
    folded: OnceCell<String>,
}

impl FileText {
    pub fn of(facts: &dyn Facts, file: &str) -> Rc<Self> {
        remembered(facts.memo(), ["content", file], || {
            let text = facts.read(file).map_err(|error| error.kind());
            let bytes = 2 * text.as_ref().map_or(0, String::len);
            (Self { text, folded: OnceCell::new() }, bytes)
        })
    }

    pub fn has_one_of<'w>(&self, mut clues: impl Iterator<Item = &'w str>) -> bool {
        let folded = self.folded.get_or_init(|| clues::folded(self.text.as_deref().unwrap_or("")));
        clues.any(|word| clues::is_in(folded, word))
    }
}

impl Matcher<'_> {
    /// `None` if the effect has no file on this machine.
    pub fn content(self) -> Option<Rc<FileText>> {
        let target = self.effect.kind.target().filter(|_| self.effect.place == Place::ThisMachine);
        Some(FileText::of(self.scene.facts, target?.resolved()))
    }
}
