//! Globs, matched without being compiled and without regard to letter case.

use std::borrow::Cow;

pub const SPECIAL: [char; 5] = ['*', '?', '[', '{', '\\'];

/// For names and arguments, where `*` also matches a slash.
pub fn matches(pattern: &str, text: &str) -> bool {
    fn without_slashes(text: &str) -> Cow<'_, str> {
        if text.contains('/') { text.replace('/', "\u{1}").into() } else { text.into() }
    }
    !differs_at_an_end(pattern, text) && glob(&without_slashes(pattern), &without_slashes(text))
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

/// Most pairs differ in their first or last letter, which saves the real match.
fn differs_at_an_end(pattern: &str, text: &str) -> bool {
    let differ = |wanted: Option<u8>, found: Option<u8>| {
        wanted.is_some_and(|wanted| {
            (wanted.is_ascii_alphanumeric() || wanted == b'.')
                && !found.is_some_and(|found| found.eq_ignore_ascii_case(&wanted))
        })
    };
    differ(pattern.bytes().next(), text.bytes().next())
        || differ(pattern.bytes().next_back(), text.bytes().next_back())
}
