//! `test`, `[` and `[[`: what their success or failure proves about a file.

use super::{Exit, Shell};
use crate::text::marked::{Marked, MarkedStr};

impl Shell<'_, '_> {
    pub(super) fn double_bracket_test(&mut self, written: &[Marked]) -> Exit {
        let words: Vec<_> = written.iter().map(|word| self.expand_one(word)).collect();
        self.test(&Vec::from_iter(words.iter().map(|word| &**word)))
    }

    pub(super) fn test(&mut self, words: &[&MarkedStr]) -> Exit {
        let is_negated = words.first().is_some_and(|&word| word == "!");
        let [operator, file] = words[usize::from(is_negated)..] else { return Exit::default() };
        let (mut if_ok, mut if_failed) = Default::default();
        match operator.view() {
            "-e" | "-f" | "-s" => if_failed = self.world.if_no_file(file),
            "-d" => if_ok = self.world.if_folder(file),
            _ => {}
        }
        if is_negated {
            std::mem::swap(&mut if_ok, &mut if_failed);
        }
        Exit { if_ok, if_failed, ..Exit::default() }
    }
}
