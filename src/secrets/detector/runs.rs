//! Runs of bytes of one kind. Every kind is ASCII, so a run starts and ends between characters.

use std::ops::Range;

/// A set of bytes.
#[derive(Clone, Copy)]
pub struct Bytes(u8);

pub const ALPHANUMERIC: Bytes = Bytes(1);
pub const BASE64: Bytes = Bytes(1 | 2);
pub const NAME: Bytes = Bytes(1 | 4 | 8);
/// Either alphabet of base64.
pub const ANY_BASE64: Bytes = Bytes(1 | 2 | 4);
pub const TOKEN: Bytes = Bytes(1 | 2 | 4 | 8);

static KINDS: [u8; 256] = {
    let (mut kinds, mut byte) = ([0; 256], 0);
    while byte < 128 {
        kinds[byte as usize] = match byte {
            b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' => 1,
            b'+' | b'/' => 2,
            b'_' | b'-' => 4,
            b'.' => 8,
            _ => 0,
        };
        byte += 1;
    }
    kinds
};

impl Bytes {
    #[inline(always)]
    pub fn has(self, byte: u8) -> bool {
        KINDS[usize::from(byte)] & self.0 != 0
    }

    pub fn has_all(self, text: &str) -> bool {
        self.end(text, 0) == text.len()
    }

    /// Where the run that goes on at `at` ends.
    pub fn end(self, text: &str, mut at: usize) -> usize {
        while text.as_bytes().get(at).is_some_and(|&byte| self.has(byte)) {
            at += 1;
        }
        at
    }

    /// Where the run that leads up to `at` starts.
    pub fn start(self, text: &str, mut at: usize) -> usize {
        while at > 0 && self.has(text.as_bytes()[at - 1]) {
            at -= 1;
        }
        at
    }

    /// The first run of at least `least` bytes from `from` on. It skips most bytes unread.
    pub fn next(self, text: &str, mut from: usize, least: usize) -> Option<Range<usize>> {
        loop {
            let window = text.as_bytes().get(from..from + least)?;
            match window.iter().rposition(|&byte| !self.has(byte)) {
                Some(other) => from += other + 1,
                None => return Some(from..self.end(text, from + least)),
            }
        }
    }

    pub fn runs(self, text: &str, least: usize) -> impl Iterator<Item = Range<usize>> {
        let mut from = 0;
        std::iter::from_fn(move || self.next(text, from, least).inspect(|run| from = run.end))
    }

    pub fn last(self, text: &str) -> Option<Range<usize>> {
        let end = text.bytes().rposition(|byte| self.has(byte))? + 1;
        Some(self.start(text, end)..end)
    }
}

/// At most `length` bytes from the start.
#[inline(never)]
pub fn head(text: &str, length: usize) -> &str {
    &text[..text.floor_char_boundary(length)]
}

/// Where `part`, a slice of `text`, lies in it.
pub fn place(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

/// `end`, or beyond the `=` that pad base64 there.
pub fn padded(text: &str, end: usize) -> usize {
    end + text.as_bytes()[end..].iter().take(2).take_while(|&&byte| byte == b'=').count()
}
