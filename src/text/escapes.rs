//! Backslash escapes, as in `$'…'`, `printf` and other languages' strings.

use super::file_name;
use super::marked::{Marked, MarkedStr};

/// What `\xe9` and `\351` stand for.
#[derive(Clone, Copy, PartialEq)]
pub enum Numbers {
    /// Bytes of UTF-8, as in the shell.
    Bytes,
    Characters,
}

enum Escaped {
    Byte(u8),
    Char(char),
}

pub fn unescape(text: &MarkedStr, numbers: Numbers) -> Marked {
    let mut decoded = Marked::new();
    let mut bytes = Vec::new();
    let mut rest = text;
    while let Some((literal, escape)) = rest.split_once('\\') {
        decoded.push(literal);
        let (escaped, length) = escaped(escape.view()).unwrap_or((Escaped::Char('\\'), 0));
        rest = &escape[length..];
        match escaped {
            Escaped::Byte(byte) if numbers == Numbers::Bytes => bytes.push(byte),
            Escaped::Byte(byte) => decoded.push_char(byte.into()),
            Escaped::Char(c) => decoded.push_char(c),
        }
        let next = rest.view().strip_prefix('\\').and_then(self::escaped);
        if !matches!(next, Some((Escaped::Byte(_), _))) {
            decoded.push_literal(&file_name::from_bytes(&std::mem::take(&mut bytes)));
        }
    }
    decoded + rest
}

/// What the text after a backslash starts with, and its length.
fn escaped(text: &str) -> Option<(Escaped, usize)> {
    let number = |from: usize, radix: u32, most: usize| {
        let digits = text[from..].chars().take(most).take_while(|digit| digit.is_digit(radix));
        let end = from + digits.count();
        Some((u32::from_str_radix(&text[from..end], radix).ok()?, end))
    };
    let byte = |(code, length)| (Escaped::Byte(code as u8), length);
    let character = |(code, length)| Some((Escaped::Char(char::from_u32(code)?), length));
    let simple = match text.chars().next()? {
        'x' => return number(1, 16, 2).map(byte),
        '0'..='7' => return number(0, 8, 3).map(byte),
        'u' => return number(1, 16, 4).and_then(character),
        'U' => return number(1, 16, 8).and_then(character),
        'n' => '\n',
        't' => '\t',
        'r' => '\r',
        'a' => '\x07',
        'b' => '\x08',
        'e' | 'E' => '\x1b',
        'f' => '\x0c',
        'v' => '\x0b',
        same @ ('\\' | '\'' | '"') => same,
        _ => return None,
    };
    Some((Escaped::Char(simple), 1))
}
