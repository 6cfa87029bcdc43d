//! The text of an effect's file, read once for all the rules that look at it.

use super::Matcher;
use crate::data::format::condition::Place;
use crate::text::clues;
use std::cell::OnceCell;
use std::rc::Rc;

pub struct Content {
    file: String,
    pub text: String,
    folded: OnceCell<String>,
}

impl Content {
    pub fn folded(&self) -> &str {
        self.folded.get_or_init(|| clues::folded(&self.text))
    }
}

impl Matcher<'_> {
    /// `None` if the effect has no file here that can be read.
    pub fn content(self) -> Option<Rc<Content>> {
        let target = self.effect.kind.target().filter(|_| self.effect.place == Place::ThisMachine);
        let (file, mut last) = (target?.resolved(), self.scene.last_content.borrow_mut());
        if last.as_ref().is_none_or(|last| last.file != file) {
            let text = self.scene.facts.read(file).ok()?;
            *last = Some(Rc::new(Content { file: file.to_owned(), text, folded: OnceCell::new() }));
        }
        last.clone()
    }
}
