//! The regular expressions of policies, each compiled once.

use crate::machine::memo::{Memo, remembered};
use regex::{Regex, RegexBuilder};
use std::rc::Rc;

const BYTES_EACH: usize = 4 << 10;

thread_local! {
    /// Apart from the machine's, since these never go stale, and files' texts would push them out.
    static COMPILED: Memo = Memo::default();
}

/// `^` and `$` match at each line. `None` if it is not valid.
pub fn compiled(pattern: &str) -> Option<Rc<Regex>> {
    let compile = || RegexBuilder::new(pattern).multi_line(true).crlf(true).build().ok();
    let known = COMPILED.with(|all| {
        remembered(Some(all), ["expression", pattern], || (compile().map(Rc::new), BYTES_EACH))
    });
    Option::clone(&known)
}
