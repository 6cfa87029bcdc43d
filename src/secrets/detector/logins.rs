//! The password in a URL, or after a command's short option.

use super::looks::{self, LONG};
use super::pairs::REACH;
use super::runs::{TOKEN, head};
use crate::secrets::{arguments, values};

const SHORTEST_PASSWORD: usize = 6;

/// The credential in what follows `://`.
pub fn in_address(rest: &str) -> Option<&str> {
    let rest = head(rest, REACH * 4);
    let ends = |&at: &usize| match &rest.as_bytes()[at..] {
        [b':', b'/', b'/', ..] => true,
        bytes => matches!(bytes[0], 0..=b' ' | b'"' | b'\'' | b'`' | b'<' | b'>' | b'\\'),
    };
    let address = &rest[..(0..rest.len()).find(ends).unwrap_or(rest.len())];
    let range = values::in_address(address)?;
    let value = address.get(range.clone())?;
    let Some(host) = address[range.end..].strip_prefix('@') else {
        let path = &value[..TOKEN.end(value, 0)];
        return (path.len() >= LONG && looks::is_random(path) && looks::is_real(path))
            .then_some(path);
    };
    let is_password =
        range.start > 0 && value != &address[..range.start - 1] && !value.contains('/');
    let is_telling = looks::is_random(value) || is_password && !host.contains("example");
    (is_telling && is_usable_password(value)).then_some(value)
}

pub fn is_usable_password(value: &str) -> bool {
    let is_pattern =
        value.contains(['{', '}']) && !values::has_digit(value) || value.contains("0-9");
    value.len() >= SHORTEST_PASSWORD
        && !value.contains(char::is_whitespace)
        && !is_pattern
        && looks::is_real(value)
        && !looks::is_everyday(value, "")
}

/// The password of a command such as `mysql -p…` or `curl -u user:…`.
pub fn after_option(text: &str, start: usize, end: usize) -> Option<&str> {
    let before = &text[text.ceil_char_boundary(start.saturating_sub(REACH))..start];
    let from = start - before.rsplit('\n').next().unwrap_or_default().len();
    let command = &text[from..end + head(&text[end..], REACH).len()];
    let value = &command[arguments::introduced_by(command, start - from..end - from)?];
    let is_login = text[start..].starts_with("-u");
    let value = value.split_once(':').filter(|_| is_login).map_or(value, |(_, password)| password);
    (looks::is_chosen(value) && is_usable_password(value)).then_some(value)
}
