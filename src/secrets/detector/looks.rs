//! Tells a value that a machine drew at random from words, names and made-up values.

use super::cuts::{Cuts, parts};
use super::runs::{ALPHANUMERIC, TOKEN, head};
use super::{SHORTEST, base64};
use crate::data::built_in::SECRETS;

/// A value is judged by this much of its start.
pub const JUDGED: usize = 128;
/// From this length on, a random part makes the whole value random.
pub const LONG: usize = 16;

/// For each letter, a bit for those that often follow it. They cover 95% of the pairs in source code.
static FOLLOWERS: [u32; 26] = {
    let lists = b"bcdgiklmnprstuvy aeilorsu acehiklortu adeilosu acdefgilmnpqrstvxy aefiloru \
        aehinrsu aeiort abcdefglmnoprstvxz s eis adeilostuy abeimopsu acdefgiknostuv \
        bcdgiklmnoprstuvw aeiloprstuy u acdegiklmnorstuy acehilopstuwy acehilorstuy abcegilmnprst \
        aei aehiors eipt pst e";
    let (mut followers, mut letter, mut at) = ([0; 26], 0, 0);
    while at < lists.len() {
        match lists[at] {
            b' ' => letter += 1,
            follower => followers[letter] |= 1 << (follower - b'a'),
        }
        at += 1;
    }
    followers
};

pub fn is_random(value: &str) -> bool {
    let value = head(value, JUDGED);
    is_jumbled(value) || ALPHANUMERIC.runs(value, LONG).any(|part| is_jumbled(&value[part]))
}

/// Whether many of its neighbours would not stand together in a word.
pub fn is_jumbled(value: &str) -> bool {
    has_odd_pairs(value, 4, 45)
}

/// What follows an issuer's prefix is a token unless it plainly reads as words or as made up. By
/// the bar for other values, one in some thousands would pass by chance.
pub fn is_issued(body: &str, has_exact_length: bool) -> bool {
    let is_drawn =
        if has_exact_length { has_odd_pairs(body, 2, 20) } else { has_odd_pairs(body, 4, 30) };
    (is_drawn || is_random(body)) && !is_counted(body) && !says_it_is_made_up(body, true)
}

fn has_odd_pairs(value: &str, least: usize, percent: usize) -> bool {
    let (mut pairs, mut odd) = (0, 0);
    let is_joint =
        |byte| matches!(byte, b'_' | b'-' | b'.' | b'/' | b':' | b'=' | b',' | b' ' | 128..);
    let index = |letter: u8| letter.to_ascii_lowercase() - b'a';
    for &[a, b] in value.as_bytes().array_windows() {
        if is_joint(a) || is_joint(b) || a.is_ascii_digit() && b.is_ascii_digit() {
            continue;
        }
        let is_usual = a.is_ascii_alphabetic()
            && b.is_ascii_alphabetic()
            && !(a.is_ascii_lowercase() && b.is_ascii_uppercase())
            && FOLLOWERS[usize::from(index(a))] >> index(b) & 1 == 1;
        pairs += 1;
        odd += usize::from(!is_usual);
    }
    // A time such as `2024-01-02T03:04:05+01:00` has no letters to speak of.
    odd >= least
        && odd * 100 >= pairs * percent
        && value.bytes().filter(u8::is_ascii_alphabetic).count() > 2
}

/// It says that it is made up, or half of it counts up or repeats one character.
pub fn is_dummy(value: &str) -> bool {
    is_counted(value) || says_it_is_made_up(value, false)
}

fn is_counted(value: &str) -> bool {
    let lower = head(value, JUDGED / 2).to_ascii_lowercase();
    let counts_on = |&&[a, b, c, d]: &&[u8; 4]| {
        let step = b.wrapping_sub(a);
        step <= 1 && c.wrapping_sub(b) == step && d.wrapping_sub(c) == step
    };
    lower.as_bytes().array_windows().filter(counts_on).count() * 5 >= lower.len() * 2
}

/// Random letters spell a short word now and then, but seldom in one case, and more seldom still
/// where `is_strict` wants it: twice, beside another word, or at an end of a part of the value.
fn says_it_is_made_up(value: &str, is_strict: bool) -> bool {
    let value = head(value, JUDGED / 2);
    let lower = value.to_ascii_lowercase();
    let mut said = 0;
    for word in SECRETS.values.dummies.iter().filter(|word| lower.contains(word)) {
        for (at, _) in lower.match_indices(word) {
            let (before, after) = (&value[..at], &value[at + word.len()..]);
            let written = &value[at..at + word.len()];
            let is_apart = !before.ends_with(char::is_alphanumeric)
                || !after.starts_with(char::is_alphanumeric);
            let is_in_one_case = written == word || written == word.to_ascii_uppercase();
            let is_plain = is_in_one_case && (!is_strict || is_apart || !is_jumbled(value));
            said += if word.len() > 4 || is_plain { 2 } else { 1 };
        }
    }
    said > 1
}

pub fn is_public(value: &str) -> bool {
    // An account on a blockchain. Its private key is longer.
    let is_account = value.starts_with("0x") && ALPHANUMERIC.end(head(value, JUDGED), 0) == 42;
    is_account
        || SECRETS.values.public.iter().any(|start| value.starts_with(start))
        || is_open_jwt(value)
}

/// A sample, or the key of anonymous visitors.
fn is_open_jwt(text: &str) -> bool {
    let claims =
        text.strip_prefix("eyJ").and_then(|rest| parts(head(rest, JUDGED * 8), ".").nth(1));
    let marks = r#""role":"anon" "1234567890" supabase-demo"#;
    claims.and_then(base64::decoded).is_some_and(|claims| claims.has_one_of(marks))
}

/// Everyday words and the project's name, with a few digits at most: `postgres`, `my-secret-123`.
pub fn is_everyday(value: &str, project: &str) -> bool {
    if value.len() > JUDGED || !value.is_ascii() {
        return false;
    }
    let letters = |text: &str| -> Vec<u8> {
        text.bytes()
            .filter(u8::is_ascii_alphabetic)
            .map(|letter| letter.to_ascii_lowercase())
            .collect()
    };
    let (spelled, project) = (letters(value), letters(project));
    let everyday = || SECRETS.values.everyday.iter().map(|word| word.as_bytes()).chain([&*project]);
    // The lengths that whole words add up to.
    let mut reached = [false; JUDGED + 1];
    reached[0] = true;
    for at in 0..spelled.len() {
        if reached[at] {
            for word in everyday() {
                if word.first() == spelled.get(at) && spelled[at..].starts_with(word) {
                    reached[at + word.len()] = true;
                }
            }
        }
    }
    let others = value.bytes().filter(|byte| !byte.is_ascii_alphabetic() && !b"-_ ".contains(byte));
    reached[spelled.len()] && (others.count() <= 4 || value.contains("12345") || is_dummy(value))
}

/// A variable, a template's field, a path, or what a mask left.
pub fn is_reference(value: &str) -> bool {
    let starts = "$( %( #{ [ < &lt; ./ ../ ~/ $2a$ $2b$ $2y$ $argon";
    // Base64 may start with a slash too.
    let is_path = value.after_one("/").is_some_and(|path| {
        let top = path.cut("/").map_or("", |(top, _)| top);
        top.len() > 2 && top.bytes().all(|byte| byte.is_ascii_lowercase())
            || !parts(path, "/").any(|part| part.len() >= SHORTEST + 4 && is_jumbled(part))
    });
    let is_variable = value.after_one("$%{").is_some_and(|name| {
        let name = name.before_all("%}");
        crate::text::is_word(name) && (name.has_any("_") || !is_jumbled(name))
    });
    is_path
        || is_variable
        || value.has_one_of("${ {{")
        || parts(starts, " ").any(|start| value.starts_with(start))
}

/// Random, or with the digit and the capital or symbol that people put into a password.
pub fn is_chosen(value: &str) -> bool {
    let has = |kind: fn(&u8) -> bool| value.as_bytes().iter().any(kind);
    is_random(value)
        || has(u8::is_ascii_digit) && has(u8::is_ascii_lowercase) && !value.has_any(":/.")
}

/// Such as `this.x509.v3` or `ECDSA_P256_SHA256`: short parts, and no long random one.
pub fn is_dotted_name(value: &str) -> bool {
    let is_short_or_wordy = |part: &str| part.len() < SHORTEST || !is_jumbled(part);
    value.has_any("._/") && TOKEN.has_all(value) && parts(value, "._/-").all(is_short_or_wordy)
}

/// Neither a reference, nor public, nor made up.
pub fn is_real(value: &str) -> bool {
    let value = head(value, JUDGED * 8);
    !is_reference(value) && !is_public(value) && !is_dummy(value)
}
