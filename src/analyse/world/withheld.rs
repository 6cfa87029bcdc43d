//! The text that a call types or writes, which no log or reply may repeat.

use super::World;
use crate::analyse::trace::Code;
use crate::model::run::Word;

#[derive(Default)]
pub struct Withheld {
    pub words: Vec<Word>,
    /// Words that programs have printed, which are withheld once that output is stored.
    printed: Vec<Word>,
    /// How often something has stored its input.
    stores: usize,
    /// `exec` has sent the shell's own output to a file.
    pub stores_all: bool,
}

/// A point in the call, from which on output is followed.
#[derive(Clone, Copy)]
pub struct Since {
    printed: usize,
    stores: usize,
}

impl World<'_> {
    /// What a script on disk says is not part of the call.
    fn is_in_call(&self) -> bool {
        let context = &self.trace.context;
        context.task.is_none() && matches!(context.code, Code::Call | Code::Inline(None))
    }

    pub fn withhold(&mut self, words: &[Word]) {
        if self.is_in_call() {
            self.withheld.words.extend_from_slice(words);
        }
    }

    pub fn note_printed(&mut self, words: &[Word]) {
        if self.withheld.stores_all {
            self.withhold(words);
        } else if self.is_in_call() {
            self.withheld.printed.extend_from_slice(words);
        }
    }
}

impl Withheld {
    pub fn now(&self) -> Since {
        Since { printed: self.printed.len(), stores: self.stores }
    }

    /// The present program keeps what it is fed.
    pub fn note_store(&mut self) {
        self.stores += 1;
    }

    pub fn has_stored(&self, since: Since) -> bool {
        self.stores > since.stores
    }

    /// What has been printed since then is stored.
    pub fn store_output(&mut self, since: Since) {
        self.note_store();
        self.words.extend(self.printed.drain(since.printed.min(self.printed.len())..));
    }
}
