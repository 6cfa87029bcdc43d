//! What a path may hold after the call's own steps.

use crate::text::marked::{Marked, MarkedStr};
use std::collections::BTreeSet;
use std::rc::Rc;

#[derive(Clone, PartialEq)]
pub enum Held {
    Nothing,
    /// One that the call has made, and that was empty then.
    NewFolder,
    /// One that is only known to be there. It holds what it did before.
    SomeFolder,
    Text(TextId),
    /// A symlink, with its target as written.
    Link(Rc<Marked>),
    Original(Original),
}

/// What a path on disk held when the call began, if it was there at all.
#[derive(Clone, PartialEq)]
pub struct Original {
    /// With no link in it.
    pub real: Rc<Marked>,
    /// As the call spelled it, since a link's name can mark a secret too.
    pub named: Rc<Marked>,
    pub arrival: Arrival,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Arrival {
    InPlace,
    Copied,
    Moved,
}

impl Original {
    pub fn at(path: &MarkedStr) -> Self {
        let real = Rc::new(path.to_owned());
        Self { named: Rc::clone(&real), real, arrival: Arrival::InPlace }
    }

    pub fn child(&self, inside: &MarkedStr) -> Self {
        let (real, named) = (self.real.join(inside).into(), self.named.join(inside).into());
        Self { real, named, arrival: self.arrival }
    }
}

impl Held {
    pub fn original(&self, arrival: Arrival) -> Option<&Original> {
        match self {
            Self::Original(original) if original.arrival == arrival => Some(original),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct TextId(usize);

#[derive(PartialEq)]
struct Piece {
    /// With two, the file holds one or the other.
    after: [Option<TextId>; 2],
    text: Marked,
}

/// Every text that the call has written. An append or a merge adds a piece and copies none.
#[derive(Default)]
pub struct Texts(Vec<Piece>);

impl Texts {
    pub fn add(&mut self, after: Option<TextId>, text: Marked) -> TextId {
        self.0.push(Piece { after: [after, None], text });
        TextId(self.0.len() - 1)
    }

    pub(super) fn either(&mut self, one: TextId, other: TextId) -> TextId {
        if self.0[one.0] == self.0[other.0] {
            return one;
        }
        self.0.push(Piece { after: [Some(one), Some(other)], text: Marked::new() });
        TextId(self.0.len() - 1)
    }

    fn pieces_of(&self, id: TextId) -> BTreeSet<TextId> {
        let (mut waiting, mut pieces) = (vec![id], BTreeSet::new());
        while let Some(id) = waiting.pop() {
            if pieces.insert(id) {
                waiting.extend(self.0[id.0].after.into_iter().flatten());
            }
        }
        pieces
    }

    /// Whether it has such a piece, whichever branches have run.
    pub fn always_has(&self, id: TextId, is_such: impl Fn(&MarkedStr) -> bool) -> bool {
        let mut having = BTreeSet::new();
        for id in self.pieces_of(id) {
            let Piece { after, text } = &self.0[id.0];
            let inherits =
                after[0].is_some() && after.iter().flatten().all(|one| having.contains(one));
            having.extend((inherits || is_such(text)).then_some(id));
        }
        having.contains(&id)
    }

    /// All pieces that it may have, in the order of writing. If some are only possible, the text
    /// ends in an unknown line. Also returns the work that this took.
    pub fn whole(&self, id: TextId) -> (Marked, usize) {
        let pieces = self.pieces_of(id);
        let (mut whole, mut previous, mut is_exact) = (Marked::new(), None, true);
        for &id in &pieces {
            let Piece { after, text } = &self.0[id.0];
            if *after != [previous, None] {
                is_exact = false;
                start_line(&mut whole);
            }
            whole.push(text);
            previous = Some(id);
        }
        let whole = if is_exact { whole } else { with_unknown_line(whole) };
        let work = pieces.len() + whole.len() / 16;
        (whole, work)
    }
}

fn start_line(text: &mut Marked) {
    if !text.is_empty() && !text.ends_with('\n') {
        text.push_char('\n');
    }
}

pub fn with_unknown_line(mut text: Marked) -> Marked {
    start_line(&mut text);
    text + MarkedStr::UNKNOWN
}

/// Whether the text only may be what a file holds.
pub fn ends_in_unknown_line(text: &MarkedStr) -> bool {
    text.strip_suffix(MarkedStr::UNKNOWN).is_some_and(|before| before.ends_with('\n'))
}
