//! The regular expressions of policies, each compiled once.

use regex::{Regex, RegexBuilder};
use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

/// When this many are remembered, all are forgotten, which bounds the memory.
const MOST_REMEMBERED: usize = 1024;

thread_local! {
    static COMPILED: RefCell<HashMap<String, Option<Rc<Regex>>>> = RefCell::default();
}

/// `^` and `$` match at each line. `None` if it is not valid.
pub fn compiled(pattern: &str) -> Option<Rc<Regex>> {
    COMPILED.with_borrow_mut(|all| {
        if all.len() == MOST_REMEMBERED {
            all.clear();
        }
        let compile =
            || RegexBuilder::new(pattern).multi_line(true).crlf(true).build().ok().map(Rc::new);
        all.entry(pattern.to_owned()).or_insert_with(compile).clone()
    })
}
