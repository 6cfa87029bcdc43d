//! Texts in a row, each behind its length, so that a reader skips one without looking at it.
//! A packed row is a text too, so rows nest.

use std::fmt::Write;

pub fn pack(parts: &[impl AsRef<str>]) -> String {
    let mut row = String::new();
    parts.iter().for_each(|part| push(&mut row, part.as_ref()));
    row
}

pub fn push(row: &mut String, part: &str) {
    let _ = write!(row, "{}:{part}", part.len());
}

/// The parts of a row.
#[derive(Clone, Copy, Debug)]
pub struct Row<'a>(pub &'a str);

impl<'a> Row<'a> {
    /// The next parts. Those that are missing are empty.
    pub fn parts<const N: usize>(mut self) -> [&'a str; N] {
        std::array::from_fn(|_| self.next().unwrap_or_default())
    }
}

impl<'a> Iterator for Row<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        let (mut digits, mut length) = (0, 0_usize);
        while let &digit @ b'0'..=b'9' = self.0.as_bytes().get(digits)? {
            length = length.wrapping_mul(10).wrapping_add(usize::from(digit - b'0'));
            digits += 1;
        }
        let (part, rest) = self.0.get(digits + 1..)?.split_at_checked(length)?;
        self.0 = rest;
        Some(part)
    }
}
