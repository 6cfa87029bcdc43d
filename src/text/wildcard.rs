//! Globs, matched without being compiled and without regard to letter case.

use std::borrow::Cow;

pub const SPECIAL: [char; 5] = ['*', '?', '[', '{', '\\'];

/// For names and arguments, where `*` also matches a slash.
pub fn matches(pattern: &str, text: &str) -> bool {
    !differs_at_an_end(pattern, text) && glob(pattern, text, 1)
}

/// For a command's text, where letter case counts and a last ` *` may stand for nothing.
pub fn matches_command(pattern: &str, text: &str) -> bool {
    let (pattern, text) = (pattern.replace('/', "\u{1}"), text.replace('/', "\u{1}"));
    let fits = |pattern: &str| fast_glob::glob_match(pattern.as_bytes(), text.as_bytes());
    fits(&pattern) || pattern.strip_suffix(" *").is_some_and(fits)
}

/// The pattern that matches only this text.
pub fn literal(text: &str) -> String {
    escaped(text, &SPECIAL)
}

/// The pattern in which these signs stand for themselves.
pub fn escaped(text: &str, signs: &[char]) -> String {
    let escaped = |c| signs.contains(&c).then_some('\\').into_iter().chain([c]);
    text.chars().flat_map(escaped).collect()
}

/// For paths, where `*` stays within a folder and `**` does not.
pub fn matches_path(pattern: &str, path: &str) -> bool {
    !differs_at_an_end(pattern, path) && glob(pattern, path, b'/')
}

/// Each slash is matched as the byte `slash`.
fn glob(pattern: &str, text: &str, slash: u8) -> bool {
    fn folded(text: &str, slash: u8) -> Cow<'_, [u8]> {
        let mut bytes = Cow::from(text.as_bytes());
        for (at, &byte) in text.as_bytes().iter().enumerate() {
            let fold = if byte == b'/' { slash } else { byte.to_ascii_lowercase() };
            if fold != byte {
                bytes.to_mut()[at] = fold;
            }
        }
        bytes
    }
    if !has_special(pattern) {
        return pattern.eq_ignore_ascii_case(text);
    }
    fast_glob::glob_match(&*folded(pattern, slash), &*folded(text, slash))
}

pub fn has_special(pattern: &str) -> bool {
    pattern.as_bytes().iter().any(|byte| matches!(byte, b'*' | b'?' | b'[' | b'{' | b'\\'))
}

/// Most pairs differ at their start or their end, which saves the real match.
fn differs_at_an_end(pattern: &str, text: &str) -> bool {
    let (pattern, text) = (pattern.as_bytes(), text.as_bytes());
    ends_otherwise(pattern, text) || starts_otherwise(pattern, text)
}

/// For a plain byte and any other. It may take two that differ for the same, which only costs time.
#[inline(always)]
fn differ(plain: u8, other: u8) -> bool {
    plain | 0x20 != other | 0x20
}

#[inline(always)]
fn is_plain(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'.' | b'-' | b'_')
}

/// Whether the pattern can match neither the text nor a start of it.
pub fn starts_otherwise(pattern: &[u8], text: &[u8]) -> bool {
    let mut at = 0;
    while at < pattern.len() && at < text.len() && pattern[at] != b'{' {
        if !is_plain(pattern[at]) && pattern[at] != b'/' {
            return false;
        }
        if differ(pattern[at], text[at]) {
            return true;
        }
        at += 1;
    }
    if at == pattern.len() || at == text.len() {
        return false;
    }
    // Each choice of the group starts after one of these signs.
    for sign in at..pattern.len() {
        if matches!(pattern[sign], b'{' | b',') {
            let (mut own, mut other) = (sign + 1, at);
            while own < pattern.len() && other < text.len() && is_plain(pattern[own]) {
                if differ(pattern[own], text[other]) {
                    break;
                }
                (own, other) = (own + 1, other + 1);
            }
            if own == pattern.len() || other == text.len() || !is_plain(pattern[own]) {
                return false;
            }
        }
    }
    true
}

fn ends_otherwise(pattern: &[u8], text: &[u8]) -> bool {
    let differs_before = |mut own: usize| {
        let mut other = text.len();
        while own > 0 && is_plain(pattern[own - 1]) {
            if other == 0 || differ(pattern[own - 1], text[other - 1]) {
                return true;
            }
            (own, other) = (own - 1, other - 1);
        }
        false
    };
    match pattern {
        // Unless the text ends so too, that brace closes a group.
        [.., b'}'] if text.last() != Some(&b'}') => {
            (0..pattern.len()).all(|at| !matches!(pattern[at], b',' | b'}') || differs_before(at))
        }
        _ => differs_before(pattern.len()),
    }
}

#[test]
fn the_shortcut_turns_down_no_real_match() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut text = |parts: &[&str]| -> String {
        (0..random.usize(..5)).map(|_| parts[random.usize(..parts.len())]).collect()
    };
    let mut matched = 0;
    for _ in 0..200_000 {
        let pattern = text(&[
            "a",
            "B",
            "/",
            ".",
            "*",
            "**",
            "?",
            "[ab]",
            "{a,b}",
            "{,/a}",
            "{a{.,b},*}",
            "\\a",
            "{ab,ba}",
            "{a,*b}",
            ",",
            "\\{a}",
        ]);
        let path = text(&["a", "b", "A", "/", ".", "{a}"]);
        assert_eq!(matches_path(&pattern, &path), glob(&pattern, &path, b'/'), "{pattern} {path}");
        matched += usize::from(glob(&pattern, &path, b'/'));
    }
    assert!(matched > 1000);
}
