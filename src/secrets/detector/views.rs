//! Parts of a text with an encoding taken off, and the way back from them to the text.

use super::Found;
use super::cuts::Cuts;
use super::runs::{ANY_BASE64, head, place};
use std::ops::Range;

/// A longer line is decoded in parts, which bounds the memory.
const WINDOW: usize = 256 << 10;
const OVERLAP: usize = 16 << 10;
/// Base64 is wrapped at 60 columns or more.
const SHORTEST_WRAPPED: usize = 40;
const LONGEST_WRAPPED: usize = 512;

#[derive(Default)]
pub struct View {
    pub text: String,
    /// Where each piece starts here, and what it was made from. An escape differs in length.
    pieces: Vec<(usize, Range<usize>)>,
}

impl View {
    fn clear(&mut self) {
        self.text.clear();
        self.pieces.clear();
    }

    fn push(&mut self, piece: &str, source: Range<usize>) {
        if !piece.is_empty() {
            self.pieces.push((self.text.len(), source));
            self.text += piece;
        }
    }

    /// Adds the parts of the original text that the finds in this view were made from.
    pub fn trace(&self, inside: &[Found], found: &mut Vec<Found>) {
        inside.iter().for_each(|one| self.trace_one(one, found));
    }

    fn trace_one(&self, inside: &Found, found: &mut Vec<Found>) {
        let first = self.pieces.partition_point(|(at, _)| *at <= inside.start) - 1;
        let count = found.len();
        for (index, (at, source)) in self.pieces.iter().enumerate().skip(first) {
            if *at >= inside.end {
                break;
            }
            let next = self.pieces.get(index + 1).map_or(self.text.len(), |(next, _)| *next);
            let start = source.start + inside.start.saturating_sub(*at);
            let end = source.end - next.saturating_sub(inside.end);
            match &mut found[count..] {
                [.., last] if last.end == start => last.end = end,
                _ => found.push(Found { start, end, ..inside.clone() }),
            }
        }
    }
}

/// Shows each line that has backslash escapes, percent escapes or colour codes, without them.
pub fn unescaped(text: &str, look: &mut dyn FnMut(&View)) {
    let mut view = View::default();
    for marker in ['\\', '%', '\x1b'] {
        let mut from = 0;
        while let Some(at) = text.on_from(from).find(marker).map(|at| from + at) {
            if escape(text.on_from(at)).is_none() {
                from = at + 1;
                continue;
            }
            let above = &text[text.ceil_char_boundary(at.saturating_sub(OVERLAP))..at];
            let start = at - above.last_part("\n").len();
            let window = head(text.on_from(at), WINDOW);
            let length = window.find('\n');
            let end = at + length.unwrap_or(window.len());
            decode(text, start..end, marker, &mut view);
            look(&view);
            from = end;
        }
    }
}

fn decode(text: &str, line: Range<usize>, marker: char, view: &mut View) {
    view.clear();
    let (text, mut copied, mut from) = (text.up_to(line.end), line.start, line.start);
    while let Some(at) = text.on_from(from).find(marker).map(|at| from + at) {
        from = at + 1;
        if let Some((meant, length)) = escape(text.on_from(at)) {
            view.push(&text[copied..at], copied..at);
            (from, copied) = (at + length, at + length);
            if let Some(meant) = meant {
                view.push(meant.encode_utf8(&mut [0; 4]), at..from);
            }
        }
    }
    view.push(text.on_from(copied), copied..line.end);
}

/// A value as a program reads it from between double quotes.
pub fn without_backslashes(value: &str) -> String {
    let mut view = View::default();
    decode(value, 0..value.len(), '\\', &mut view);
    view.text
}

pub fn without_percents(value: &str) -> String {
    let mut view = View::default();
    decode(value, 0..value.len(), '%', &mut view);
    view.text
}

/// The character that the escape at the start of `text` stands for, if any, and the escape's length.
fn escape(text: &str) -> Option<(Option<char>, usize)> {
    let (meant, length) = match text.as_bytes() {
        [b'\x1b', b'[', rest @ ..] => {
            let is_parameter = |byte: &&u8| byte.is_ascii_digit() || **byte == b';';
            let length = rest.iter().take_while(is_parameter).count();
            return rest
                .get(length)
                .filter(|end| end.is_ascii_alphabetic())
                .map(|_| (None, length + 3));
        }
        [b'%', ..] => in_bytes(text, "%")?,
        [b'\\', b'x', ..] => in_bytes(text, "\\x")?,
        [b'\\', b'u', ..] => {
            let first = hex(text, 0, "\\u", 4)?;
            match hex(text, 6, "\\u", 4).filter(|_| (0xd800..0xdc00).contains(&first)) {
                Some(second) => {
                    (char::from_u32(0x10000 + ((first & 0x3ff) << 10 | second & 0x3ff))?, 12)
                }
                None => (char::from_u32(first)?, 6),
            }
        }
        [b'\\', b'n', ..] => ('\n', 2),
        [b'\\', b'r', ..] => ('\r', 2),
        [b'\\', b't', ..] => ('\t', 2),
        [b'\\', other, ..] if other.is_ascii_punctuation() || *other == b' ' => {
            (char::from(*other), 2)
        }
        _ => return None,
    };
    Some((Some(meant), length))
}

/// A character whose bytes are each written as `lead` and two digits.
fn in_bytes(text: &str, lead: &str) -> Option<(char, usize)> {
    let (mut bytes, width) = ([0; 4], lead.len() + 2);
    for count in 0..bytes.len() {
        bytes[count] = hex(text, count * width, lead, 2)? as u8;
        if let Ok(meant) = str::from_utf8(&bytes[..=count]) {
            return Some((meant.chars().next()?, (count + 1) * width));
        }
    }
    None
}

fn hex(text: &str, at: usize, lead: &str, digits: usize) -> Option<u32> {
    let mut digits = text.get(at..)?.strip_prefix(lead)?.get(..digits)?.chars();
    digits.try_fold(0, |number, digit| Some(number * 16 + digit.to_digit(16)?))
}

/// Shows each block of wrapped base64 as one line, without line numbers or indentation.
pub fn unwrapped(text: &str, look: &mut dyn FnMut(&View)) {
    let (mut view, mut from) = (View::default(), 0);
    while let Some(first) = ANY_BASE64.next(text, from, SHORTEST_WRAPPED) {
        from = first.end;
        // The mark of a diff's line is a letter of base64 too.
        let is_marked = text.on_from(first.start).starts_in("+-");
        for mark in 0..=usize::from(is_marked) {
            view.clear();
            let mut next = Some(first.clone());
            while let Some(run) = next {
                let piece = &text[run.start + mark..run.end];
                view.push(piece, place(text, piece));
                from = run.end;
                next = continuation(text, run.end).filter(|_| run.len() >= SHORTEST_WRAPPED);
            }
            if view.pieces.len() > 1 {
                look(&view);
            }
        }
    }
}

/// The run on the next line, if a line ends at `end`.
fn continuation(text: &str, end: usize) -> Option<Range<usize>> {
    let rest = text.on_from(end);
    let rest = rest.after_one("\r").unwrap_or(rest).after_one("\n")?;
    let line = head(rest, LONGEST_WRAPPED).first_part("\n");
    // What follows the padding, or closes a string or a tag, is no part of it.
    let line = line.first_part("=\"'<");
    let run = ANY_BASE64.last(line)?;
    Some(place(text, &line[run]))
}
