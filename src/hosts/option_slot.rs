//! Where in a client's command line the cap can put another model.

use crate::model::call::Slot;
use crate::model::run::{Opt, Run};

/// The word that holds an option's value, which is to become `before` and a model.
pub fn slot(run: &Run, option: &Opt, before: &str) -> Option<Slot> {
    let word = &run.words[option.word];
    let name = word.text.strip_suffix(option.value.as_deref()?)?;
    Some(Slot { range: word.span.clone()?, prefix: [&name.plain(), before].concat() })
}

/// The same for the last option of this name, which is added if the command has none.
pub fn slot_named(run: &Run, name: &str, before: &str) -> Option<Slot> {
    let added = |end| Slot { range: end..end, prefix: [name, "=", before].concat() };
    match run.options.iter().rfind(|option| option.is_named(name)) {
        Some(option) => slot(run, option, before),
        None => run.options_end.map(added),
    }
}
