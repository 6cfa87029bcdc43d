//! The names that secrets are kept under: of variables, fields, headers and options.

use crate::data::built_in::SECRETS;
use crate::data::format::secrets::NameShapes;

/// Whether a variable of this name may not be shown.
pub fn is_secret(name: &str) -> bool {
    is_secret_in_words(&name.to_ascii_uppercase())
}

/// Whether a value that a file gives this name is a credential.
pub fn introduces_credential(name: &str) -> bool {
    let words = in_words(name);
    // `key` and `auth` by themselves name all sorts of things.
    let is_telling = words.len() > "AUTH".len() || name.starts_with('_');
    is_secret_in_words(&words)
        || is_telling && has_suspect_part(&words) && !fits(SECRETS.names.harmless, &words)
}

/// Likely enough to hide its value. That holds for every name that the other two accept.
pub fn is_suspect(name: &str) -> bool {
    if name.trim_start_matches('-').len() < "PW".len() {
        return false;
    }
    let is_hinted = |words: &str| {
        has_suspect_part(words)
            || has_ending(SECRETS.names.suspect, words)
            || is_secret_in_words(words)
    };
    let (words, capitals) = (in_words(name), name.to_ascii_uppercase());
    name != "PWD" && (is_hinted(&words) || capitals != words && is_hinted(&capitals))
}

/// What a name says about its value, for masking. A later one asks less of the value.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Label {
    /// It is public, or only describes a secret.
    Shown,
    Ordinary,
    /// The name only mentions a secret, as `TOKEN_STORE` does.
    Mention,
    Secret,
    /// A person may have chosen the value.
    Password,
}

pub fn label(name: &str) -> Label {
    let words = ["_", &in_words(name)].concat();
    let stem = words.trim_end_matches(|c: char| c.is_ascii_digit() || c == '_');
    let names = &SECRETS.names;
    let is_field = name.bytes().any(|byte| byte.is_ascii_lowercase());
    if fits(names.harmless, &words)
        || fits(names.shown, &words)
        || is_field && fits(names.shown_fields, &words)
    {
        Label::Shown
    } else if has_ending(names.secret, stem) {
        let last = stem.rsplit('_').next().unwrap_or_default();
        if last.contains("PASS") || last.starts_with("PW") {
            Label::Password
        } else {
            Label::Secret
        }
    } else if fits(names.secret, &words) || fits(names.telling, &[stem, "_"].concat()) {
        Label::Mention
    } else {
        Label::Ordinary
    }
}

/// `STORAGE_KEY` and `SESSION_COOKIE` as often hold the name of something. `API_KEY` does not.
pub fn is_vague(name: &str) -> bool {
    let words = in_words(name);
    let is_bare = |stem| !fits(SECRETS.names.telling, &[stem, "KEY_"].concat());
    words.ends_with("_COOKIE") || words.strip_suffix("_KEY").is_some_and(is_bare)
}

fn has_suspect_part(words: &str) -> bool {
    let enclosed = ["_", words.trim_end_matches(|c: char| c.is_ascii_digit()), "_"].concat();
    has_part(SECRETS.names.suspect, &enclosed)
}

/// Whether a search for this may be meant for secrets, or is so loose that it finds anything.
pub fn may_find_secrets(pattern: &str) -> bool {
    pattern.split(['|', '\n']).any(|alternative| {
        let outside_classes = alternative.split(['[', ']']).step_by(2);
        let words = outside_classes
            .flat_map(|part| part.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'));
        words.clone().all(|word| word.len() < 2) || words.clone().any(is_suspect)
    })
}

fn is_secret_in_words(words: &str) -> bool {
    fits(SECRETS.names.secret, words) && !fits(SECRETS.names.harmless, words)
}

fn fits(shapes: NameShapes, words: &str) -> bool {
    has_ending(shapes, words) || has_part(shapes, words)
}

fn has_ending(shapes: NameShapes, words: &str) -> bool {
    let is_whole = |ending: &str| ending.strip_prefix('^') == Some(words.trim_start_matches('_'));
    let ends_so = |ending: &str| words.ends_with(ending) || is_whole(ending);
    words.bytes().next_back().is_some_and(|last| shapes.endings.any_ending_in(last, &ends_so))
}

/// Few names have all the letters of a part, and that is much quicker to see.
fn has_part(shapes: NameShapes, words: &str) -> bool {
    let bit = |byte: u8| 1u32 << (byte & 31);
    let letters = words.bytes().fold(0, |all, byte| all | bit(byte));
    let may_be_in = |part: &&str| part.bytes().all(|byte| letters & bit(byte) != 0);
    shapes.parts.iter().filter(may_be_in).any(|part| words.contains(part))
}

/// `apiKey` and `api-key` are both `API_KEY`.
fn in_words(name: &str) -> String {
    let mut words = String::with_capacity(name.len() + 2);
    let mut follows_lower_case = false;
    for c in name.trim_start_matches('-').chars() {
        if follows_lower_case && c.is_ascii_uppercase() {
            words.push('_');
        }
        follows_lower_case = c.is_ascii_lowercase();
        words.push(if matches!(c, '-' | '.') { '_' } else { c.to_ascii_uppercase() });
    }
    words
}
