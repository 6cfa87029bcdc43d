//! Moves that a loop, `find` or `xargs` makes one by one, so that each may replace the one before.

use super::{Destination, Transfer, TransferKind, World};
use crate::analyse::provenance::Provenance;
use crate::model::effect::Kind;
use crate::model::run::Run;
use crate::text::marked::{Marked, MarkedStr};
use std::rc::Rc;

/// A round with more effects than this is not looked through.
const LONGEST_ROUND: usize = 10_000;

impl World<'_> {
    /// Whether the word stands for one file after another, each in a run of its own.
    pub(super) fn is_each_in_turn(&self, word: &MarkedStr) -> bool {
        let is_in = |pattern: &Marked| pattern.has_wildcards() && word.contains(&**pattern);
        // Only a search by name surely finds all that is listed.
        matches!(self.provenances.sole(word), Some(Provenance::Found(found)) if found.is_by_name())
            || self.loop_words.iter().any(is_in)
    }

    /// Each such move replaces the one before.
    pub(super) fn moves_each_to_one_name(
        &self,
        how: Transfer,
        word: &MarkedStr,
        to: &MarkedStr,
    ) -> bool {
        let is_name = || {
            let location = self.absolute(to);
            location.is_literal()
                && !location.ends_with('/')
                && !self.files().may_be_folder(&location)
                && self.files().has_parent(&location.normalised())
        };
        how.kind == TransferKind::Move
            && how.destination != Destination::Folder
            && (self.is_each_in_turn(word)
                || self.listing_in(word).is_some_and(|(_, listing)| listing.is_by_name()))
            && is_name()
            && self.is_left_there(to)
    }

    /// Whether no step between two rounds' moves takes the file up again, as from a temporary name.
    fn is_left_there(&self, to: &MarkedStr) -> bool {
        let Some(own) = &self.trace.context.by else { return false };
        if self.repeated_loops == 0 {
            return own.words[0].span.is_some();
        }
        let is_opened = self.opened.word.name() == to.name();
        let latest = self.trace.effects.iter().rev().take(LONGEST_ROUND);
        let runs = latest.filter(|effect| matches!(effect.kind, Kind::Run));
        let mut runs = runs.filter_map(|effect| effect.by.as_deref()).skip(1);
        let names_it = |run: &&Run| run.arguments().any(|word| word.text.name() == to.name());
        !is_opened && runs.find(names_it).is_some_and(|run| run.to_string() == own.to_string())
    }

    pub(super) fn move_each(&mut self, how: Transfer, word: &MarkedStr, to: &MarkedStr) {
        for word in self.each_listed(word) {
            for source in self.sources(&word) {
                // Each is a run of its own, like the rounds of a loop.
                let by = &mut self.trace.context.by;
                *by = by.as_deref().cloned().map(Rc::new);
                let _ = self.transfer_to(how, &[source], &self.absolute(to));
            }
        }
    }
}
