//! Finds the secrets in a text that is about to reach a model, the log or a commit.
//!
//! Each finder makes one pass over the text, and then over what [`views`] decodes of it.

mod base64;
mod committed;
mod cuts;
mod env_files;
mod hints;
mod issued;
mod known;
mod logins;
pub mod looks;
mod named;
mod needles;
mod pairs;
mod private_keys;
mod records;
mod runs;
mod views;

use crate::machine::{Facts, memo::remembered};
use committed::Committed;
use hints::Hints;
use needles::Needles;
use std::cell::OnceCell;
use std::collections::BinaryHeap;
use std::ops::Range;
use std::rc::Rc;

/// How a placeholder starts. A secret's name and `]` follow.
pub const PLACEHOLDER_START: &str = "[hx-hook: secret ";
/// What follows the bracket, which a `sed` script escapes.
pub const PLACEHOLDER_MARK: &str = PLACEHOLDER_START.split_at(1).1;
/// Nothing shorter is taken for a secret, except in a URL.
const SHORTEST: usize = 8;
/// How many encodings may lie on top of each other.
const DEEPEST: u8 = 2;
/// The name of a secret that has no better one.
const UNNAMED: &str = "credential";

pub struct Detector<'a> {
    pub facts: &'a dyn Facts,
    /// The folder that the call runs in.
    pub cwd: &'a str,
    hints: OnceCell<Box<Hints>>,
    known: OnceCell<Rc<Needles>>,
    committed: Committed,
}

#[derive(Debug)]
pub struct Sighting {
    pub range: Range<usize>,
    /// The variable's name, or the kind of secret. It is safe to show and to log.
    pub name: String,
    pub sign: Sign,
}

/// The surest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sign {
    /// The value of a secret variable, or of a secret entry in one of the project's env files.
    KnownValue,
    /// An issuer's token, or a private key.
    Issued,
    /// A credential in a URL or a header, a JWT, or a random-looking value under a secret's name.
    Context,
}

/// A sighting that may still overlap others, or turn out to be committed.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Found {
    start: usize,
    end: usize,
    sign: Sign,
    name: String,
    /// Whether it is no secret if the repository's tests, docs or examples hold it.
    may_be_committed: bool,
}

impl Found {
    fn shape(range: Range<usize>, name: &str, sign: Sign) -> Self {
        let Range { start, end } = range;
        Self { start, end, sign, name: name.to_owned(), may_be_committed: true }
    }
}

/// What to look for.
#[derive(Clone, Copy)]
struct Search<'a> {
    known: Option<&'a Needles>,
    shapes: Option<&'a Hints>,
    depth: u8,
}

impl Search<'_> {
    fn run(self, text: &str) -> Vec<Found> {
        let mut found = Vec::new();
        if text.len() < SHORTEST {
            return found;
        }
        if let Some(hints) = self.shapes {
            named::find(text, hints, &mut found);
            issued::find(text, self, &mut found);
        }
        if let Some(deeper) = self.deeper() {
            views::unescaped(text, &mut |view| view.trace(&deeper.run(&view.text), &mut found));
        }
        views::unwrapped(text, &mut |view| view.trace(&self.in_base64(&view.text), &mut found));
        if let Some(known) = self.known {
            known.find(text, &mut found);
        }
        found
    }

    fn in_base64(self, letters: &str) -> Vec<Found> {
        let mut found = Vec::new();
        if self.shapes.is_some() {
            found.extend(issued::encoded(letters, 0..letters.len(), self, &|| false));
        }
        if let Some(known) = self.known {
            known.find(letters, &mut found);
        }
        found
    }

    fn deeper(self) -> Option<Self> {
        (self.depth < DEEPEST).then_some(Self { depth: self.depth + 1, ..self })
    }
}

impl<'a> Detector<'a> {
    pub fn new(facts: &'a dyn Facts, cwd: &'a str) -> Self {
        let (hints, known) = (OnceCell::new(), OnceCell::new());
        Self { facts, cwd, hints, known, committed: Committed::default() }
    }

    /// In order, without overlaps, and each within one line.
    pub fn find(&self, text: &str) -> Vec<Sighting> {
        self.sightings(text, true)
    }

    /// With those that the repository has committed too, so git is not asked.
    pub fn find_all(&self, text: &str) -> Vec<Sighting> {
        self.sightings(text, false)
    }

    fn sightings(&self, text: &str, spares_committed: bool) -> Vec<Sighting> {
        if text.len() < SHORTEST {
            return Vec::new();
        }
        let hints = &**self.hints.get_or_init(Hints::new);
        let load = || (known::load(self.facts, self.cwd, hints), 0);
        let known =
            &**self.known.get_or_init(|| remembered(self.facts.memo(), ["known", self.cwd], load));
        let known = Some(known).filter(|known| !known.is_empty());
        let search = Search { known, shapes: Some(hints), depth: 0 };
        let mut found = merged(text, search.run(text));
        if spares_committed {
            self.committed.excuse(self.facts, self.cwd, text, &mut found);
        }
        let is_known = |name: &str| !Search { shapes: None, ..search }.run(name).is_empty();
        let sighting = |Found { start, end, sign, name, .. }| {
            let tells_too_much = name.contains(&text[start..end]) || is_known(&name);
            let name = if tells_too_much { UNNAMED.to_owned() } else { name };
            Sighting { range: start..end, name, sign }
        };
        found.into_iter().map(sighting).collect()
    }
}

/// In order. What overlaps becomes one, under the surest name, and so do the escaped lines of a key.
fn merged(text: &str, found: Vec<Found>) -> Vec<Found> {
    let mut kept: Vec<Found> = Vec::new();
    for next in BinaryHeap::from(found).into_sorted_vec() {
        let joins = |last: &&mut Found| match text.get(last.end..next.start) {
            Some(gap) => matches!(gap, "" | "\\n" | "\\r\\n") && last.name == next.name,
            None => true,
        };
        let Some(last) = kept.last_mut().filter(joins) else {
            kept.push(next);
            continue;
        };
        last.end = last.end.max(next.end);
        last.may_be_committed &= next.may_be_committed;
        if next.sign < last.sign {
            (last.sign, last.name) = (next.sign, next.name);
        }
    }
    kept
}
