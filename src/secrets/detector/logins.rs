//! The password in a URL, or after a command's short option.

use super::cuts::Cuts;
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
    let address = rest.up_to((0..rest.len()).find(ends).unwrap_or(rest.len()));
    let range = values::in_address(address)?;
    let value = address.get(range.clone())?;
    let Some(host) = address.on_from(range.end).after_one("@") else {
        let path = &value[..TOKEN.end(value, 0)];
        return (path.len() >= LONG && looks::is_random(path) && looks::is_real(path))
            .then_some(path);
    };
    let is_password =
        range.start > 0 && value != address.up_to(range.start - 1) && !value.has_any("/");
    let is_telling = looks::is_random(value) || is_password && !host.contains("example");
    (is_telling && is_usable_password(value)).then_some(value)
}

pub fn is_usable_password(value: &str) -> bool {
    let is_pattern = value.has_any("{}") && !values::has_digit(value) || value.contains("0-9");
    value.len() >= SHORTEST_PASSWORD
        && !value.has_any(" \t\r\n")
        && !is_pattern
        && looks::is_real(value)
        && !looks::is_everyday(value, "")
}

/// The password of a command such as `mysql -p…` or `curl -u user:…`.
pub fn after_option(text: &str, start: usize, end: usize) -> Option<&str> {
    let before = &text[text.ceil_char_boundary(start.saturating_sub(REACH))..start];
    let from = start - before.last_part("\n").len();
    let command = &text[from..end + head(text.on_from(end), REACH).len()];
    let value = &command[arguments::introduced_by(command, start - from..end - from)?];
    let is_login = text.on_from(start).starts_with("-u");
    let value = value.cut(":").filter(|_| is_login).map_or(value, |(_, password)| password);
    (looks::is_chosen(value) && is_usable_password(value)).then_some(value)
}
