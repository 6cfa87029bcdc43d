//! Calls that open or wipe a database. Their names are everyday ones, so they are looked at on the
//! side, and return what any unlisted call would.

use super::{Arguments, Reader};
use crate::analyse::program::{Invocation, acts_for, parse};
use crate::data::built_in::PROGRAMS;
use crate::data::format::program::Language;
use crate::model::run::Word;
use crate::text::marked::Marked;

/// No entry names more of a chain such as `objects.all.delete`.
const LONGEST_CHAIN: usize = 3;

impl Reader<'_, '_> {
    /// `chain` holds the names in `a.b().c()`, up to this call's.
    pub(super) fn database_call(&mut self, chain: &str, arguments: &Arguments) {
        let has_classes = matches!(self.language, Language::Ruby | Language::Php);
        let (mut ending, mut listed) = (String::new(), None);
        for name in chain.rsplit('.').take(LONGEST_CHAIN) {
            let is_class = has_classes && name.starts_with(char::is_uppercase);
            let dot = if ending.is_empty() { "" } else { "." };
            ending = [if is_class { "class" } else { name }, dot, &ending].concat();
            let mut entry = [&self.prefix, "~", &ending].concat();
            entry.make_ascii_lowercase();
            listed = PROGRAMS.get(&entry).map(|_| entry).or(listed);
        }
        let Some(entry) = listed else { return };
        let mut words = vec![Marked::from(entry), "--".into()];
        words.extend(arguments.values.iter().filter(|value| !value.is_empty()).cloned());
        let named = arguments.named.iter().filter(|(_, value)| !value.is_empty());
        words.extend(named.map(|(name, value)| Marked::from(format!("{name}=")) + value));
        let (mut run, entries) = parse(words.into_iter().map(Word::from).collect());
        let acts = acts_for(&mut run, &entries);
        Invocation::new(self.world, self.launcher, &run, &acts, self.input).perform_acts();
    }
}
