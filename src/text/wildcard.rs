//! Globs, matched without being compiled and without regard to letter case.

use std::borrow::Cow;

pub const SPECIAL: [char; 5] = ['*', '?', '[', '{', '\\'];

/// For names and arguments, where `*` also matches a slash.
pub fn matches(pattern: &str, text: &str) -> bool {
    !differs_at_an_end(pattern, text) && glob(&without_slashes(pattern), &without_slashes(text))
}

/// For a command's text, where letter case counts and a last ` *` may stand for nothing.
pub fn matches_command(pattern: &str, text: &str) -> bool {
    let (pattern, text) = (without_slashes(pattern), without_slashes(text));
    let fits = |pattern: &str| fast_glob::glob_match(pattern, &*text);
    fits(&pattern) || pattern.strip_suffix(" *").is_some_and(fits)
}

fn without_slashes(text: &str) -> Cow<'_, str> {
    if text.contains('/') { text.replace('/', "\u{1}").into() } else { text.into() }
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
    !differs_at_an_end(pattern, path) && glob(pattern, path)
}

fn glob(pattern: &str, text: &str) -> bool {
    fn lowercase(text: &str) -> Cow<'_, str> {
        let has_upper = text.bytes().any(|byte| byte.is_ascii_uppercase());
        if has_upper { text.to_ascii_lowercase().into() } else { text.into() }
    }
    if !pattern.contains(SPECIAL) {
        return pattern.eq_ignore_ascii_case(text);
    }
    fast_glob::glob_match(&*lowercase(pattern), &*lowercase(text))
}

/// Most pairs differ at their start or in their last letter, which saves the real match.
fn differs_at_an_end(pattern: &str, text: &str) -> bool {
    let last =
        pattern.bytes().next_back().filter(|last| last.is_ascii_alphanumeric() || *last == b'.');
    let ends_otherwise =
        |last: u8| !text.bytes().next_back().is_some_and(|own| own.eq_ignore_ascii_case(&last));
    last.is_some_and(ends_otherwise) || starts_otherwise(pattern.as_bytes(), text.as_bytes())
}

/// Whether the pattern can match neither the text nor a start of it.
pub fn starts_otherwise(pattern: &[u8], text: &[u8]) -> bool {
    let is_plain =
        |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'-' | b'_' | b'/');
    for (at, (&wanted, found)) in pattern.iter().zip(text).enumerate() {
        if wanted == b'{' {
            let starts_choice = |pair: &[u8]| {
                matches!(pair[0], b'{' | b',')
                    && (!is_plain(pair[1]) || pair[1].eq_ignore_ascii_case(found))
            };
            return !pattern[at..].windows(2).any(starts_choice);
        }
        if !is_plain(wanted) || !wanted.eq_ignore_ascii_case(found) {
            return is_plain(wanted);
        }
    }
    false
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
        ]);
        let path = text(&["a", "b", "A", "/", "."]);
        assert_eq!(matches_path(&pattern, &path), glob(&pattern, &path), "{pattern} {path}");
        matched += usize::from(glob(&pattern, &path));
    }
    assert!(matched > 1000);
}
