//! What a read would really show of a file, or a write destroy.

use crate::machine::Facts;
use crate::model::call::Search;
use crate::model::effect::Target;
use crate::secrets::{names, settings};
use regex::Regex;
use std::cell::RefCell;
use std::io::ErrorKind;
use std::rc::Rc;

type Compiled = Option<Rc<Vec<Regex>>>;

/// The files of one search are judged one after another, so only the latest search is kept.
fn compiled(search: &Rc<Search>) -> Compiled {
    thread_local!(static LATEST: RefCell<Option<(Rc<Search>, Compiled)>> = const { RefCell::new(None) });
    LATEST.with_borrow_mut(|latest| {
        latest.take_if(|(known, _)| !Rc::ptr_eq(known, search));
        latest.get_or_insert_with(|| (Rc::clone(search), search.compiled().map(Rc::new))).1.clone()
    })
}

/// Whether every line of the file that is affected is a plain setting.
pub fn is_only_plain_settings(facts: &dyn Facts, target: &Target) -> bool {
    let filter = target.filter.as_ref();
    let patterns = filter.and_then(compiled);
    let text = match facts.read(target.resolved()) {
        Ok(text) => text,
        // A search of a file that is not there prints nothing. A plain read is judged by its name.
        Err(error) if error.kind() == ErrorKind::NotFound && patterns.is_some() => String::new(),
        Err(_) => return false,
    };
    let is_shown = |line: &&str| {
        patterns.as_ref().is_none_or(|all| all.iter().any(|pattern| pattern.is_match(line)))
    };
    let shown: Vec<_> = text.lines().filter(is_shown).collect();
    // In a file that may have been rewritten, a search for plain settings still finds only those.
    let asks_for_plain = || {
        let mut written = filter.iter().flat_map(|filter| &filter.patterns);
        patterns.is_some()
            && !shown.is_empty()
            && !written.any(|pattern| names::may_find_secrets(pattern))
    };
    target.is_known
        && (!target.may_have_changed || asks_for_plain())
        && shown.iter().all(|line| settings::is_plain(line))
}
