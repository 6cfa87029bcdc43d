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

/// A part that is read with [`Row::number`].
pub fn number(value: usize) -> String {
    format!("{value}:")
}

/// The parts of a row.
#[derive(Clone, Copy, Debug)]
pub struct Row<'a>(pub &'a str);

impl<'a> Row<'a> {
    /// 0 if it is missing.
    pub fn number(&mut self) -> usize {
        self.try_number().unwrap_or(0)
    }

    fn try_number(&mut self) -> Option<usize> {
        let (bytes, mut digits, mut value) = (self.0.as_bytes(), 0, 0_usize);
        while digits < bytes.len() && bytes[digits] != b':' {
            value = value.wrapping_mul(10).wrapping_add(usize::from(bytes[digits] & 0xf));
            digits += 1;
        }
        self.0 = self.0.split_at_checked(digits + 1)?.1;
        Some(value)
    }

    /// The next parts. Those that are missing are empty.
    pub fn parts<const N: usize>(mut self) -> [&'a str; N] {
        std::array::from_fn(|_| self.next().unwrap_or_default())
    }
}

impl<'a> Iterator for Row<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        let length = self.try_number()?;
        let (part, rest) = self.0.split_at_checked(length)?;
        self.0 = rest;
        Some(part)
    }
}
