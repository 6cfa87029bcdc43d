//! Searches for many known values at once, at a cost that hardly depends on how many there are.
//!
//! Five overlapping groups of four bytes at the end of each are indexed, so it is enough to look at
//! every fifth place of a text.

use super::runs::{ALPHANUMERIC, ANY_BASE64, padded};
use super::{Found, SHORTEST, Sign};

const GROUP: usize = 4;
const STRIDE: usize = SHORTEST - GROUP + 1;

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// It might be a part of another word by chance.
    Word,
    Anywhere,
    /// Base64, where the letter on either side holds some bits of the value too.
    Encoded,
}

pub struct KnownForm {
    pub text: String,
    pub name: String,
    pub form: Form,
    pub may_be_committed: bool,
}

pub struct Needles {
    needles: Vec<KnownForm>,
    /// A bit for each hash, which turns down nearly every place.
    filter: Vec<u64>,
    /// For each word of the filter, one more than its last group's number.
    last: Vec<u32>,
    /// The same for the group before each.
    earlier: Vec<u32>,
}

impl Needles {
    /// None is shorter than [`SHORTEST`].
    pub fn new(needles: Vec<KnownForm>) -> Self {
        let size = (needles.len() * STRIDE * 2).next_power_of_two();
        let (mut filter, mut last, mut earlier) = (vec![0; size], vec![0; size], Vec::new());
        for KnownForm { text, .. } in &needles {
            for group in text.as_bytes()[text.len() - SHORTEST..].array_windows() {
                let (word, bit) = slot(*group, size);
                filter[word] |= bit;
                earlier.push(last[word]);
                last[word] = earlier.len() as u32;
            }
        }
        Self { needles, filter, last, earlier }
    }

    pub fn is_empty(&self) -> bool {
        self.needles.is_empty()
    }

    pub fn find(&self, text: &str, found: &mut Vec<Found>) {
        let mut at = 0;
        while let Some(group) = text.as_bytes().get(at..).and_then(<[u8]>::first_chunk) {
            let (word, bit) = slot(*group, self.filter.len());
            if self.filter[word] & bit != 0 {
                let mut next = self.last[word] as usize;
                while let Some(number) = next.checked_sub(1) {
                    let needle = &self.needles[number / STRIDE];
                    found.extend(needle.ending_at(text, at + SHORTEST - number % STRIDE));
                    next = self.earlier[number] as usize;
                }
            }
            at += STRIDE;
        }
    }
}

#[inline(always)]
fn slot(group: [u8; GROUP], size: usize) -> (usize, u64) {
    let hash = u64::from(u32::from_le_bytes(group)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((hash >> 32) as usize & (size - 1), 1 << (hash >> 58))
}

impl KnownForm {
    fn ending_at(&self, text: &str, mut end: usize) -> Option<Found> {
        let (bytes, mut start) = (text.as_bytes(), end.checked_sub(self.text.len())?);
        if bytes.get(start..end)? != self.text.as_bytes() {
            return None;
        }
        let byte_at = |at: usize| bytes.get(at).copied().unwrap_or(b' ');
        let (before, after) = (byte_at(start.wrapping_sub(1)), byte_at(end));
        let joins = |a, b| ALPHANUMERIC.has(a) && ALPHANUMERIC.has(b);
        // `-p` takes its password without a blank.
        let starts_inside = joins(before, bytes[start]) && !text[..start].ends_with(" -p");
        match self.form {
            Form::Word if starts_inside || joins(bytes[end - 1], after) => return None,
            Form::Encoded => {
                start -= usize::from(ANY_BASE64.has(before));
                end = padded(text, end + usize::from(ANY_BASE64.has(after)));
            }
            _ => {}
        }
        let (name, may_be_committed) = (self.name.clone(), self.may_be_committed);
        Some(Found { start, end, sign: Sign::KnownValue, name, may_be_committed })
    }
}
