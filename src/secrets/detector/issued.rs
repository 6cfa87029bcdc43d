//! Secrets that show in a long word: issuers' tokens, and base64 that holds a secret.

use super::cuts::Cuts;
use super::looks::{self, JUDGED};
use super::pairs::REACH;
use super::runs::{ALPHANUMERIC, ANY_BASE64, BASE64, NAME, TOKEN, head, padded};
use super::{Found, Search, Sign, base64, named};
use crate::data::built_in::SECRETS;
use crate::data::format::secrets::Issuer;
use std::cell::LazyCell;
use std::ops::Range;

const SHORTEST_WORD: usize = 20;
/// Longer base64 is a picture or a source map, not a setting.
const LONGEST_ENCODED: usize = 16 << 10;
/// A word with more prefixes that lead to no token is given up, since each costs time.
const MOST_TRIES: usize = 16;
const AWS_SECRET_LENGTH: usize = 40;

pub fn find(text: &str, search: Search, found: &mut Vec<Found>) {
    let lists_secrets =
        LazyCell::new(|| text.contains("kind: Secret") || text.contains("\": \"Secret\""));
    let mut from = 0;
    while let Some(word) = TOKEN.next(text, from, SHORTEST_WORD) {
        found.extend(encoded(text, word.clone(), search, &|| *lists_secrets));
        from = word.start;
        let mut tries = 0;
        while from < word.end {
            let mut issuers = SECRETS.issuers.of(text.on_from(from)).inspect(|_| tries += 1);
            match issuers.find_map(|(issuer, body)| token(text, from, issuer, body)) {
                Some(token) => {
                    (from, tries) = (token.end, 0);
                    found.extend(aws_secret(text, &token));
                    found.push(token);
                }
                None if tries > MOST_TRIES => from = word.end,
                None => from = word.end.min(ALPHANUMERIC.end(text, from) + 1),
            }
        }
    }
}

fn token(text: &str, start: usize, issuer: &Issuer, rest: &str) -> Option<Found> {
    let length_within = |limit| {
        let is_part = |&byte: &u8| ALPHANUMERIC.has(byte) || issuer.also.as_bytes().contains(&byte);
        let length = rest.bytes().take(limit).take_while(is_part).count();
        rest.up_to(length).before_all(".").len()
    };
    // Only a token is read to its end, so that no word is read again and again.
    let body = rest.up_to(length_within(JUDGED));
    let fits = body.len() >= issuer.least.into()
        && issuer.most.is_none_or(|most| body.len() <= most.into());
    if !fits || !looks::is_issued(body, issuer.most == Some(issuer.least)) {
        return None;
    }
    let body_start = text.len() - rest.len();
    // Any server issues these, the agent's own too.
    let is_jwt = &*issuer.name == "jwt";
    if is_jwt && (text.up_to(start).ends_with("pk.") || !is_secret_jwt(text.on_from(start))) {
        return None;
    }
    let before = &text[text.ceil_char_boundary(start.saturating_sub(REACH))..start];
    let around = [before.last_part("}"), head(rest, REACH).first_part("}")];
    let is_published = !issuer.public_near.is_empty()
        && around.iter().any(|side| side.has_one_of(&issuer.public_near));
    let sign = if is_jwt || is_published { Sign::Context } else { Sign::Issued };
    Some(Found::shape(start..body_start + length_within(usize::MAX), &issuer.name, sign))
}

/// Whole, signed, and not public.
fn is_secret_jwt(text: &str) -> bool {
    let header = NAME.end(head(text, JUDGED * 4), 0);
    let Some(claims) = text
        .up_to(header)
        .cut(".")
        .map(|(first, _)| head(text.on_from(first.len() + 1), LONGEST_ENCODED))
        .filter(|claims| claims.starts_with("eyJ"))
    else {
        return false;
    };
    let signature = claims.on_from(ANY_BASE64.end(claims, 0)).after_one(".");
    signature.is_some_and(|rest| ANY_BASE64.end(head(rest, JUDGED), 0) >= looks::LONG)
        && !looks::is_public(text)
}

/// The secret half has no prefix, but in a table it stands next to the id.
fn aws_secret(text: &str, id: &Found) -> Option<Found> {
    let rest = head(text.on_from(id.end), AWS_SECRET_LENGTH + 8);
    let run = BASE64.next(rest, 0, AWS_SECRET_LENGTH).filter(|_| id.name == "aws-key")?;
    (run.len() == AWS_SECRET_LENGTH && looks::is_random(&rest[run.clone()]))
        .then(|| Found::shape(id.end + run.start..id.end + run.end, &id.name, Sign::Issued))
}

/// Base64 of a text with a secret in it, or of a random value in a listing of Kubernetes secrets.
pub fn encoded(
    text: &str,
    word: Range<usize>,
    search: Search,
    lists_secrets: &dyn Fn() -> bool,
) -> Option<Found> {
    let letters = &text[word.clone()];
    let plain = base64::decoded(Some(letters).filter(|_| word.len() <= LONGEST_ENCODED)?)?;
    if !ANY_BASE64.has_all(letters) {
        return None;
    }
    let range = word.start..padded(text, word.end);
    if let Some(inside) = (Search { known: None, ..search.deeper()? }).run(&plain).first() {
        return Some(Found::shape(range, &inside.name, inside.sign));
    }
    let before = text.up_to(word.start).before_all("\"").strip_suffix(": ")?.before_all("\"");
    let name = before.on_from(NAME.start(before, before.len()));
    (named::is_secret_entry(name, plain.before_all("\r\n")) && lists_secrets())
        .then(|| Found::shape(range, named::safe(name), Sign::Context))
}
