//! What the code in this folder keeps asking of a run.

use crate::model::run::{Opt, Run};
use crate::text::marked::{Marked, MarkedStr};

impl Run {
    /// `flags` has blanks between its names.
    pub(super) fn has_any(&self, flags: &str) -> bool {
        flags.split(' ').any(|flag| self.has_flag(flag))
    }

    /// The table may list an option's name among the spellings of another.
    pub(super) fn has_spelling(&self, name: &str) -> bool {
        self.options.iter().any(|option| option.written == name)
    }

    /// Whether it has no other options than these after the word at `start`.
    pub(super) fn has_only(&self, flags: &str, start: usize) -> bool {
        self.options.iter().filter(|option| option.word > start).all(|option| {
            option.is_bundle()
                || option.is_named("--")
                || flags.split(' ').any(|flag| option.is_named(flag))
        })
    }

    pub(super) fn argument_texts(&self) -> Vec<&MarkedStr> {
        self.arguments().map(|word| &*word.text).collect()
    }

    pub(super) fn owned_arguments(&self) -> Vec<Marked> {
        self.arguments().map(|word| word.text.clone()).collect()
    }

    /// Rules see what the analysis has found out as a further option.
    pub(super) fn add_option(&mut self, names: &'static str, value: Option<Marked>) {
        let word = self.words.len() - 1;
        self.options.push(Opt { written: names.into(), names, value, word });
    }
}
