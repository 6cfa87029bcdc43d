//! What one process has worked out from the machine, and need not work out again.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

/// When the results have about this many bytes, all are forgotten.
const MOST_BYTES: usize = 4 << 20;
const BYTES_AN_ENTRY: usize = 128;

#[derive(Default)]
pub struct Memo {
    results: RefCell<HashMap<String, Rc<dyn Any>, foldhash::fast::FixedState>>,
    bytes: Cell<usize>,
}

impl Memo {
    pub fn get<T: 'static>(&self, key: &str) -> Option<Rc<T>> {
        self.get_any(key)?.downcast().ok()
    }

    fn get_any(&self, key: &str) -> Option<Rc<dyn Any>> {
        self.results.borrow().get(key).cloned()
    }

    /// `bytes` is about how many the result takes.
    pub fn put(&self, key: String, result: Rc<dyn Any>, bytes: usize) {
        let mut results = self.results.borrow_mut();
        if self.bytes.get() > MOST_BYTES {
            results.clear();
            self.bytes.take();
        }
        self.bytes.set(self.bytes.get() + BYTES_AN_ENTRY + key.len() + bytes);
        results.insert(key, result);
    }
}

/// From the kind of question, and what it is about.
pub fn key([kind, subject]: [&str; 2]) -> String {
    [kind, "\0", subject].concat()
}

/// The result of `work`, which also tells about how many bytes that takes.
pub fn remembered<T: 'static>(
    memo: Option<&Memo>,
    question: [&str; 2],
    work: impl FnOnce() -> (T, usize),
) -> Rc<T> {
    let key = key(question);
    if let Some(known) = memo.and_then(|memo| memo.get(&key)) {
        return known;
    }
    let (result, bytes) = work();
    let result = Rc::new(result);
    memo.inspect(|memo| memo.put(key, result.clone(), bytes));
    result
}
