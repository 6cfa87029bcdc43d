//! The words of a run that the table marks as typed, written or secret.

use super::Invocation;
use super::arguments::Entries;
use crate::data::format::program::Act;
use crate::data::format::selector::Selector;
use crate::model::run::{Run, Word};

/// Takes these acts out of a run's, since they say nothing of what the program does.
pub fn take_text_acts(acts: &mut Vec<Act>, run: &Run, entries: &Entries) -> Vec<Act> {
    let is_about_text = |act: &Act| matches!(act, Act::Withholds(_) | Act::Inserts(_));
    // A dry run has no acts, but is given the same text.
    let rehearsed = entries.last().copied().flatten().filter(|_| run.rehearsal);
    let all = acts.iter().chain(rehearsed.map_or(&[][..], |entry| &entry.acts));
    let taken = all.copied().filter(is_about_text).collect();
    acts.retain(|act| !is_about_text(act));
    taken
}

impl Invocation<'_, '_> {
    pub(in crate::analyse) fn note_texts(mut self) {
        for &act in self.acts {
            let (Act::Withholds(from) | Act::Inserts(from)) = act else { continue };
            for &choices in from.iter() {
                if choices.0[..] == [Selector::Stdin] {
                    self.world.withheld.note_store();
                    continue;
                }
                let mut words = self.select_first(choices);
                words.iter_mut().for_each(leave_name);
                if matches!(act, Act::Inserts(_)) {
                    self.world.note_printed(&words);
                } else {
                    self.world.withhold(&words);
                }
            }
        }
    }
}

/// Of `NAME=value`, only the value has to go.
fn leave_name(word: &mut Word) {
    if let Some((name, value)) = word.text.split_once('=')
        && name.view().bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_')
        && value.len() > 1
    {
        word.text = value.to_owned();
    }
}
