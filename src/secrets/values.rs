//! Finds secrets in a text, by their own shape or by the name before them.

use super::{arguments, names};
use crate::data::built_in::SECRETS;
use std::ops::Range;

/// What stands where a secret was taken out.
pub const HIDDEN: &str = "[redacted]";
const SHORTEST_TOKEN: usize = 16;
const LONGEST_ADDRESS: usize = 2048;

/// How much of a sign it takes. Whatever is a credential is a suspect too.
#[derive(Clone, Copy, PartialEq)]
enum Evidence {
    /// Enough to stop a call for.
    Strong,
    /// Enough to keep out of the log.
    Weak,
}

pub fn credentials(text: &str) -> Vec<Range<usize>> {
    find(text, Evidence::Strong)
}

pub fn suspects(text: &str) -> Vec<Range<usize>> {
    find(text, Evidence::Weak)
}

fn find(text: &str, evidence: Evidence) -> Vec<Range<usize>> {
    let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-.+%~".contains(byte);
    let mut secrets = Vec::new();
    let mut at = 0;
    while at < text.len() {
        let length = text.as_bytes()[at..].iter().take_while(|byte| is_part(byte)).count();
        let found = match length {
            0 if evidence == Evidence::Weak && is_here_string(text.as_bytes(), at) => {
                value_after(text, at + 3, false)
            }
            0 => None,
            _ => secret_at(text, at..at + length, evidence),
        };
        at = found.as_ref().map_or(0, |range| range.end).max(at + length.max(1));
        secrets.extend(found);
    }
    secrets
}

fn is_here_string(text: &[u8], at: usize) -> bool {
    text[at..].starts_with(b"<<<") && text.get(at + 3) != Some(&b'<') && !text[..at].ends_with(b"<")
}

/// The secret that the word is, or that it introduces.
fn secret_at(text: &str, word: Range<usize>, evidence: Evidence) -> Option<Range<usize>> {
    let (name, rest) = (&text[word.clone()], &text[word.end..]);
    let is_weak_enough = evidence == Evidence::Weak;
    if name == "-----BEGIN" {
        let end = rest.find("-----END").map_or(text.len(), |end| word.end + end);
        let is_private = || rest.lines().next().is_some_and(|title| title.contains("PRIVATE KEY"));
        return (is_weak_enough || is_private()).then_some(word.start..end);
    }
    if is_issued(name) && has_digit(name) || is_weak_enough && is_token(name) {
        let tail =
            rest.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b"/+=".contains(byte));
        return Some(word.start..word.end + tail.count());
    }
    if let Some(address) = rest.strip_prefix("://") {
        let start = word.end + "://".len();
        return in_address(address)
            .map(|found| start + found.start..start + found.end)
            .filter(|range| is_literal(&text[range.clone()]));
    }
    if name.ends_with(".toml") {
        // `secrets.toml:12` is a place.
        return None;
    }
    let after_name = rest.trim_start_matches(['"', '\'', '\\', ']']).trim_start_matches(' ');
    let names_one = if is_weak_enough { names::is_suspect } else { names::introduces_credential };
    if after_name.starts_with(['=', ':']) && names_one(name) {
        let value = after_name.trim_start_matches(['=', ':', '>']);
        let found = value_after(text, text.len() - value.len(), after_name.starts_with(':'));
        // An address is scanned for its own credentials, and the rest of it is no secret.
        let found = found.filter(|value| !is_plain_address(name, &text[value.clone()]));
        // `$token` in a file is a reference, though in a command it may be a password.
        let is_setting = |value: &str| {
            value.starts_with('$') || matches!(value.trim_end(), "true" | "false" | "null")
        };
        return found.filter(|value| is_weak_enough || !is_setting(&text[value.clone()]));
    }
    is_weak_enough.then(|| arguments::introduced_by(text, word))?
}

/// A database's URL, as opposed to a webhook's or a DSN, whose every part may be the secret.
fn is_plain_address(name: &str, value: &str) -> bool {
    let scheme = value.split_once("://").map(|(scheme, _)| scheme);
    let name = name.to_ascii_uppercase();
    let subject = name.strip_suffix("URL").or_else(|| name.strip_suffix("URI"));
    scheme.is_some_and(|scheme| !scheme.starts_with("http"))
        && subject.is_some_and(|subject| !names::is_suspect(subject))
}

/// The password in what follows `://`, or the path of a webhook.
pub(super) fn in_address(rest: &str) -> Option<Range<usize>> {
    let rest = &rest[..rest.floor_char_boundary(LONGEST_ADDRESS)];
    let address = rest.split(|c: char| c.is_whitespace() || "'\"".contains(c)).next()?;
    if let Some(site) = SECRETS.values.webhooks.iter().find(|site| address.starts_with(site)) {
        return Some(site.len()..address.len());
    }
    let authority = address.split('/').next()?;
    match (authority.rfind('@'), authority.split_once(':')) {
        (Some(end), Some((user, _))) if user.len() < end => Some(user.len() + 1..end),
        (Some(end), _) => (end >= 16).then_some(0..end),
        // What is no port is a password with a slash in it.
        (None, Some((user, port))) if port.parse::<u16>().is_err() => {
            Some(user.len() + 1..address.find('@')?)
        }
        _ => None,
    }
}

/// The value that starts at or after `from`. A header's value runs on across spaces.
pub(super) fn value_after(text: &str, from: usize, spans_spaces: bool) -> Option<Range<usize>> {
    let value = text[from..].trim_start_matches([' ', '\\']);
    let value = value.strip_prefix('$').filter(|rest| rest.starts_with('\'')).unwrap_or(value);
    let quote = value.chars().next().filter(|c| "'\"".contains(*c));
    let value = &value[usize::from(quote.is_some())..];
    let mut escaped = false;
    let ends = |c: char| match quote {
        _ if std::mem::replace(&mut escaped, false) => false,
        Some(quote) => c == quote,
        None if c == '\\' => {
            escaped = true;
            false
        }
        None => "'\"\n".contains(c) || !spans_spaces && (c.is_whitespace() || "&;|)".contains(c)),
    };
    let start = text.len() - value.len();
    let range = start..start + value.find(ends).unwrap_or(value.len());
    // Blanks alone after `NAME=` mean that the value is empty.
    let is_detached = text[..from].ends_with('=')
        && text[from..].starts_with(' ')
        && !text[..from].ends_with(" =");
    (!is_detached && is_literal(&text[range.clone()])).then_some(range)
}

/// A reference such as `$TOKEN` or `Bearer $TOKEN` is no secret, and replay needs it.
fn is_literal(value: &str) -> bool {
    let last =
        value.strip_prefix("Bearer ").or_else(|| value.strip_prefix("token ")).unwrap_or(value);
    let is_reference = last.strip_prefix('$').is_some_and(|name| {
        name.starts_with(['(', '{'])
            || name
                .bytes()
                .all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_')
    });
    !value.is_empty() && !is_reference && value != HIDDEN
}

/// A known issuer's prefix, or a long random-looking run.
pub fn is_token(word: &str) -> bool {
    let has = |part: &str, kind: fn(&u8) -> bool| part.bytes().any(|byte| kind(&byte));
    let is_random = |part: &str| {
        part.len() >= 24
            && has_digit(part)
            && has(part, u8::is_ascii_uppercase)
            && has(part, u8::is_ascii_lowercase)
            || part.len() == 32 && part.bytes().all(|byte| byte.is_ascii_hexdigit())
    };
    word.len() >= SHORTEST_TOKEN && (is_issued(word) || word.split(['-', '_', '.']).any(is_random))
}

fn is_issued(word: &str) -> bool {
    word.len() >= SHORTEST_TOKEN
        && SECRETS.issuers.of(word).any(|(issuer, _)| issuer.telling)
        && !word.starts_with("npm_config")
}

pub(super) fn has_digit(word: &str) -> bool {
    word.bytes().any(|byte| byte.is_ascii_digit())
}
