//! An option that takes a value in GNU's program and none in BSD's. Either may be the one installed.

use super::Invocation;
use crate::analyse::world::Actor;
use crate::model::run::Word;
use crate::text::marked::Marked;

impl Invocation<'_, '_> {
    /// Judges the run without that option, once with its value gone too and once with it left.
    pub(super) fn judge_as_gnu_and_bsd(&mut self) {
        let run = self.run;
        let Some(option) = run.options.iter().find(|one| one.is_named("--gnu-value")) else {
            return;
        };
        let is_separate = option.value.as_ref() == Some(&run.words[option.word].text);
        let at = option.word - usize::from(is_separate);
        let letter = option.written.chars().next_back().unwrap_or_default();
        let Some((before, joined)) = run.words[at].text.split_once(letter) else { return };
        for (switches, rest) in
            [(before.into(), option.word), (Marked::concat([before, joined]), at)]
        {
            let mut words = run.words[..at].to_vec();
            words.extend((switches != "-").then(|| Word::from(switches)));
            words.extend_from_slice(&run.words[rest + 1..]);
            self.perhaps(|this| this.launch(words, this.input));
        }
    }
}
