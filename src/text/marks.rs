//! Characters that stand, inside a string, for what is not literal text.
//!
//! Because they are characters, they follow a value through concatenation, `sh -c` and `eval`
//! with no further bookkeeping. They come from Unicode's last private-use plane.

use std::borrow::Cow;

/// Text that is only known when the call runs.
pub const UNKNOWN: char = '\u{100000}';
/// Separates the elements of an array.
pub const SEPARATOR: char = '\u{100001}';
/// An unquoted `*`, `?` and `[`.
pub const STAR: char = '\u{100002}';
pub const ANY_CHAR: char = '\u{100003}';
pub const CLASS: char = '\u{100004}';
pub const WILDCARDS: [char; 3] = [STAR, ANY_CHAR, CLASS];

const FIRST_NUMBERED: u32 = 0x10_0010;

/// Unknown text whose origin the analysis has recorded under this number.
pub fn numbered(number: usize) -> Option<char> {
    char::from_u32(FIRST_NUMBERED.checked_add(number.try_into().ok()?)?)
}

pub fn number(mark: char) -> Option<usize> {
    u32::from(mark).checked_sub(FIRST_NUMBERED).map(|number| number as usize)
}

pub fn is_unknown(c: char) -> bool {
    c == UNKNOWN || number(c).is_some()
}

pub fn any_in(text: &str) -> bool {
    // Only this plane's characters have this leading byte.
    text.as_bytes().contains(&0xF4)
}

pub fn is_known(text: &str) -> bool {
    !any_in(text) || !text.contains(is_unknown)
}

pub fn wildcard(c: char) -> char {
    match c {
        '*' => STAR,
        '?' => ANY_CHAR,
        '[' => CLASS,
        other => other,
    }
}

/// The text as it would be typed, with `…` for each unknown part.
pub fn plain(text: &str) -> Cow<'_, str> {
    if !any_in(text) {
        return text.into();
    }
    let shown = text.chars().map(|c| match c {
        STAR => '*',
        ANY_CHAR => '?',
        CLASS => '[',
        SEPARATOR => ' ',
        c if is_unknown(c) => '…',
        c => c,
    });
    shown.collect::<String>().into()
}

/// What a program that changes `text` in some unknown way prints: only its origins remain.
pub fn blur(text: &str) -> String {
    let mut origins: Vec<_> = text.chars().filter(|&c| number(c).is_some()).collect();
    origins.sort_unstable();
    origins.dedup();
    origins.into_iter().chain([UNKNOWN]).collect()
}

/// The glob that matches what a shell pattern matches.
pub fn to_glob(pattern: &str) -> String {
    let mut glob = String::new();
    for (at, c) in pattern.char_indices() {
        match c {
            STAR if glob.ends_with('*') && !glob.ends_with("\\*") => {}
            STAR => glob.push('*'),
            ANY_CHAR => glob.push('?'),
            CLASS if pattern[at..].contains(']') => glob.push('['),
            CLASS => glob.push_str("\\["),
            '!' if at > 0 => glob.push(c),
            '*' | '?' | '[' | '{' | '}' | '\\' | '!' => glob.extend(['\\', c]),
            c => glob.push(c),
        }
    }
    glob
}
