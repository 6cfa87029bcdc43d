//! The password in a URL, in a line of `.pgpass`, or after a command's short option.

use super::cuts::{Cuts, parts};
use super::looks::{self, LONG};
use super::pairs::REACH;
use super::runs::{NAME, TOKEN, head};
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
    let database = host.first_part("?").last_part("/");
    let is_password = range.start > 0
        && value != address.up_to(range.start - 1)
        && value != database.up_to(TOKEN.end(database, 0))
        && !value.has_any("/");
    let is_telling = looks::is_random(value) || is_password && !host.contains("example");
    (is_telling && is_usable_password(value)).then_some(value)
}

/// The password of the `host:port:database:user:password` that has a colon at `at`.
pub fn in_pgpass(text: &str, at: usize) -> Option<&str> {
    let before = text[text.ceil_char_boundary(at.saturating_sub(REACH / 4))..at].last_part(" \t\n");
    let after = head(text.on_from(at), REACH).first_part("\r\n");
    let line = &text[at - before.len()..at + after.len()];
    let fields: Vec<_> = parts(line, ":").collect();
    let &[.., host, port, database, user, password] = &fields[..] else { return None };
    let is_name = |name: &str| {
        name == "*" || NAME.has_all(name) && name.bytes().any(|byte| byte.is_ascii_alphabetic())
    };
    let fits = (port == "*" || port.len() >= 4 && port.parse::<u16>().is_ok())
        && (host == "*" || NAME.has_all(host))
        && is_name(database)
        && is_name(user);
    (fits && looks::is_chosen(password) && is_usable_password(password)).then_some(password)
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
