//! Secrets that show by what stands before them: a name, an option, or the start of a URL.

use super::hints::Hints;
use super::looks::{self, JUDGED, LONG};
use super::runs::{ALPHANUMERIC, NAME, TOKEN, head, place};
use super::{Found, PLACEHOLDER_START, SHORTEST, Sign, UNNAMED, base64, issued, private_keys};
use crate::secrets::names::{self, Label};
use crate::secrets::{arguments, values};

const LONGEST_NAME: usize = 80;
/// How far a value may stand from its name, or an option from its program.
const REACH: usize = 200;
const SHORTEST_PASSWORD: usize = 6;
const QUOTES: [char; 3] = ['"', '\'', '`'];
const BLANKS: [char; 2] = [' ', '\t'];

pub fn find(text: &str, hints: &Hints, found: &mut Vec<Found>) {
    let mut from = 0;
    while let Some(at) = hints.next(text, from) {
        let count = found.len();
        let mut add = |value: &str, name: &str| {
            found.push(Found::shape(place(text, value), safe(name), Sign::Context));
        };
        let word = NAME.start(text, at)..NAME.end(text, at);
        from = word.end.max(at + 1);
        if text.as_bytes()[at] == b'/' {
            in_address(&text[from..]).into_iter().for_each(|value| add(value, "url-credential"));
        } else if word.len() <= LONGEST_NAME {
            let (before, name, after) =
                (&text[..word.start], &text[word.clone()], &text[word.end..]);
            if name.starts_with('-') && before.ends_with(' ') {
                after_option(text, word.start, word.end)
                    .into_iter()
                    .for_each(|value| add(value, "password"));
            }
            under_name(before, name, after, &mut add);
            if name.starts_with("KEY") {
                private_keys::find(text, word.start + "KEY".len(), found);
            }
        }
        if let [.., last] = &found[count..] {
            from = from.max(last.end);
        }
    }
}

/// A name as a placeholder may show it.
pub fn safe(name: &str) -> &str {
    let name = name.trim_matches(['-', '.']);
    let is_random = |run| looks::is_jumbled(&name[run]);
    let is_plain = NAME.has_all(name) && !ALPHANUMERIC.runs(name, 12).any(is_random);
    if is_plain && (1..=LONGEST_NAME).contains(&name.len()) { name } else { UNNAMED }
}

/// Whether this is a secret in a file of secrets, whatever its name.
pub fn is_secret_entry(name: &str, value: &str) -> bool {
    let is_uuid = value.len() == 36 && value.split('-').map(str::len).eq([8, 4, 4, 4, 12]);
    let is_one_word = !value.contains([' ', '\n']) && !value.contains("://");
    let is_address = value.rsplit_once('.').is_some_and(|(_, ending)| {
        ending.len() <= 5 && ending.bytes().all(|byte| byte.is_ascii_lowercase())
    });
    value.len() >= LONG
        && is_one_word
        && !is_uuid
        && !is_address
        && looks::is_random(value)
        && is_real(value)
        && names::label(name) != Label::Shown
}

fn is_real(value: &str) -> bool {
    let value = head(value, JUDGED * 8);
    !looks::is_reference(value)
        && !looks::is_public(value)
        && !looks::is_dummy(value)
        && !issued::is_open_jwt(value)
}

/// The credential in what follows `://`.
pub fn in_address(rest: &str) -> Option<&str> {
    let ends = |byte: u8| byte <= b' ' || b"\"'`<>\\".contains(&byte);
    let mut address =
        &rest[..rest.bytes().take(REACH * 4).position(ends).unwrap_or(head(rest, REACH * 4).len())];
    if let Some(next) = address.as_bytes().windows(3).position(|part| part == b"://") {
        address = &address[..next];
    }
    let range = values::in_address(address)?;
    let value = address.get(range.clone())?;
    let Some(host) = address[range.end..].strip_prefix('@') else {
        let path = &value[..TOKEN.end(value, 0)];
        return (path.len() >= LONG && looks::is_random(path) && is_real(path)).then_some(path);
    };
    let is_password =
        range.start > 0 && value != &address[..range.start - 1] && !value.contains('/');
    let is_telling = looks::is_random(value) || is_password && !host.contains("example");
    (is_telling && is_usable_password(value)).then_some(value)
}

fn is_usable_password(value: &str) -> bool {
    let is_field = value.contains(['{', '}']) && !values::has_digit(value);
    value.len() >= SHORTEST_PASSWORD
        && !value.contains(char::is_whitespace)
        && !is_field
        && is_real(value)
        && !looks::is_everyday(value, "")
}

/// The password of a command such as `mysql -p…` or `curl -u user:…`.
fn after_option(text: &str, start: usize, end: usize) -> Option<&str> {
    let before = &text[text.ceil_char_boundary(start.saturating_sub(REACH))..start];
    let from = start - before.rsplit('\n').next().unwrap_or_default().len();
    let command = &text[from..end + head(&text[end..], REACH).len()];
    let value = &command[arguments::introduced_by(command, start - from..end - from)?];
    let is_login = text[start..].starts_with("-u");
    let value = value.split_once(':').filter(|_| is_login).map_or(value, |(_, password)| password);
    (is_chosen(value) && is_usable_password(value)).then_some(value)
}

/// Random, or with the digit and the capital or symbol that people put into a password.
fn is_chosen(value: &str) -> bool {
    let has = |kind: fn(&u8) -> bool| value.as_bytes().iter().any(kind);
    looks::is_random(value)
        || has(u8::is_ascii_digit)
            && has(u8::is_ascii_lowercase)
            && !value.contains([':', '/', '.'])
}

/// How a value is tied to its name.
#[derive(Clone, Copy, PartialEq)]
enum Tie {
    /// `NAME=value`, where the value may hold nearly anything.
    Variable,
    Assignment,
    /// Only blanks, or the line of a table, lie between.
    Blank,
}

fn under_name(
    before: &str,
    name: &str,
    after: &str,
    add: &mut dyn FnMut(&str, &str),
) -> Option<()> {
    let (tie, rest) = tie(before, name, after)?;
    let unprefixed =
        rest.strip_prefix(['b', 'r', 'u', '$']).filter(|rest| rest.starts_with(QUOTES));
    let rest = unprefixed.unwrap_or(rest);
    let quote = rest.bytes().next().filter(|&byte| QUOTES.contains(&byte.into()));
    let rest = &rest[usize::from(quote.is_some())..];
    let schemes = ["Bearer ", "Basic ", "Token ", "token ", "Bot ", "ApiKey "];
    let after_scheme = schemes.iter().find_map(|scheme| rest.strip_prefix(scheme));
    let rest = after_scheme.unwrap_or(rest);
    let start = value_within(rest, quote, tie, JUDGED);
    if start.len() < SHORTEST || !is_chosen(start) {
        return None;
    }
    if before.ends_with(PLACEHOLDER_START) || name.len() > 4 && name.ends_with(".toml") {
        return None;
    }
    let label = label_in_place(before, name);
    if label < Label::Mention {
        return None;
    }
    if head(name, 10).to_ascii_lowercase().ends_with("cookie") && start.contains('=') {
        let line = head(rest, REACH * 20).split(['\n', '"', '\'', '\\']).next()?;
        let cookies = line.split(';').filter_map(|cookie| cookie.trim().split_once('='));
        cookies
            .filter(|(own, value)| is_secret_entry(own, value))
            .for_each(|(_, value)| add(value, name));
        return None;
    }
    if let Some((_, address)) = start.split_once("://") {
        // Any credential in it is found by itself. A webhook's is the end of its path.
        let address = &rest[place(rest, address).start..];
        let last = address[..TOKEN.end(head(address, REACH * 2), 0)]
            .split_once('/')?
            .1
            .rsplit('/')
            .next()?;
        let is_hook = name.to_ascii_lowercase().contains("hook") && is_secret_entry("", last);
        return is_hook.then(|| add(last, name));
    }
    let follower = rest.as_bytes().get(start.len()).copied().unwrap_or(b'\n');
    let is_plain = start.bytes().all(|byte| TOKEN.has(byte) || b"=~%:".contains(&byte));
    let is_code = match quote {
        Some(quote) => {
            follower != quote && !is_plain && start.len() < JUDGED
                || !is_plain && start.starts_with(['+', ',', ')', ';'])
        }
        None if tie == Tie::Variable => false,
        None => {
            b"([{<".contains(&follower)
                || start.starts_with(['&', '*', '!', '@', '-'])
                || start.contains("::")
                || start.contains("->")
        }
    };
    let is_hash = start.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    let is_delimited = quote.is_some() || tie == Tie::Variable || b"\r\n".contains(&follower);
    let is_enough = match tie {
        Tie::Blank if !name.starts_with("--") && name != "password" => {
            let is_telling = name.contains('_') || name.eq_ignore_ascii_case("bearer") || !is_hash;
            is_plain
                && is_telling
                && start.len() >= LONG
                && looks::is_random(start)
                && !is_dotted_name(start)
        }
        _ if label == Label::Password && is_delimited && tie != Tie::Blank => {
            !is_dotted_name(start) || quote.is_some()
        }
        _ => {
            let least = if label == Label::Password {
                SHORTEST
            } else if is_delimited && label == Label::Secret {
                12
            } else {
                LONG
            };
            start.len() >= least && looks::is_random(start) && !is_dotted_name(start)
        }
    };
    let login = base64::decoded(start).filter(|plain| plain.contains(':'));
    let is_weak_login = login
        .is_some_and(|login| !is_usable_password(login.rsplit(':').next().unwrap_or_default()));
    if is_code
        || !is_enough
        || is_weak_login
        || !is_real(head(rest, start.len()))
        || issued::is_open_jwt(rest)
        || looks::is_everyday(start, "")
    {
        return None;
    }
    add(value_within(rest, quote, tie, usize::MAX), name);
    Some(())
}

/// Such as `this.x509.v3` or `ECDSA_P256_SHA256`: short parts, and no long random one.
fn is_dotted_name(value: &str) -> bool {
    let is_short_or_wordy = |part: &str| part.len() < SHORTEST || !looks::is_jumbled(part);
    value.contains(['.', '_', '/'])
        && TOKEN.has_all(value)
        && value.split(['.', '_', '/', '-']).all(is_short_or_wordy)
}

/// Short names say too little by themselves, so what stands before them counts.
fn label_in_place(before: &str, name: &str) -> Label {
    let last = name.rsplit('.').next().unwrap_or_default().trim_start_matches('-');
    let is = |word: &str| last.eq_ignore_ascii_case(word);
    let is_in_query = before.ends_with(['?', '&']);
    if is("key") && !is_in_query {
        let above = before.strip_suffix(' ').filter(|_| last == name).unwrap_or_default();
        let word = &above[ALPHANUMERIC.start(above, above.len())..];
        let whole = [head(word, LONGEST_NAME), name].concat().replace('.', "");
        return if whole.len() > name.len() || last != name && !name.starts_with('-') {
            names::label(&whole.to_ascii_lowercase())
        } else {
            Label::Ordinary
        };
    }
    if is("sig") && !is_in_query || is("salt") && last == name || name == "PWD" {
        return Label::Ordinary;
    }
    names::label(name)
}

/// What ties a value to the name, and the text from that value on.
fn tie<'t>(before: &str, name: &str, after: &'t str) -> Option<(Tie, &'t str)> {
    let blanks =
        |text: &'t str| &text[place(text, head(text, REACH).trim_start_matches(BLANKS)).start..];
    let closed = after.strip_prefix(QUOTES);
    let rest = closed.unwrap_or(after);
    let rest = blanks(rest.strip_prefix(']').unwrap_or(rest));
    let quoted = |text: &'t str| Some(blanks(text)).filter(|text| text.starts_with(QUOTES));
    let value = match rest.as_bytes() {
        [b':', b':', ..] => return None,
        [b'=', b'=', ..] => quoted(rest[2..].strip_prefix('=').unwrap_or(&rest[2..])),
        [b'=', b'>', ..] | [b':' | b'?', b'=', ..] => Some(blanks(&rest[2..])),
        [b'=', ..] if rest.len() == after.len() => {
            let is_variable = !name.bytes().any(|byte| byte.is_ascii_lowercase());
            return Some((if is_variable { Tie::Variable } else { Tie::Assignment }, &rest[1..]));
        }
        [b'=', ..] => Some(blanks(&rest[1..])),
        [b':', ..] => {
            let value = blanks(&rest[1..]);
            let typed = value.strip_prefix('&').unwrap_or(value);
            let typed = typed[ALPHANUMERIC.end(head(typed, LONG), 0)..].strip_prefix(" =");
            typed.and_then(quoted).or_else(|| block(value)).or(Some(value))
        }
        [b'>', ..] if before.ends_with('<') => Some(&rest[1..]),
        [b'(', ..] if closed.is_none() => quoted(&rest[1..]),
        _ => None,
    };
    let argument = || quoted(rest.strip_prefix(',').filter(|_| closed.is_some())?);
    if let Some(value) = value.or_else(|| paired(rest)).or_else(argument) {
        return Some((Tie::Assignment, value));
    }
    let value = blanks(rest.strip_prefix(['|', '│']).unwrap_or(rest));
    after.starts_with(BLANKS).then_some((Tie::Blank, value))
}

/// The line after YAML's `|` or `>`.
fn block(value: &str) -> Option<&str> {
    let rest =
        value.strip_prefix(['|', '>'])?.trim_start_matches(['-', '\r']).strip_prefix('\n')?;
    Some(rest.trim_start_matches(BLANKS))
}

/// The value that follows in a field of its own, as `value:` follows `name:`.
fn paired(rest: &str) -> Option<&str> {
    let is_between = |byte: u8| !byte.is_ascii_alphabetic() && !b"{}[]()".contains(&byte);
    let field = &rest[rest.bytes().take(REACH / 3).position(|byte| !is_between(byte))?..];
    if let Some(rest) = field.strip_prefix("key>") {
        return rest.trim_start().strip_prefix("<string>");
    }
    let rest = field.strip_prefix(['v', 'V'])?.strip_prefix("alue")?;
    Some(
        rest.strip_prefix(QUOTES)
            .unwrap_or(rest)
            .trim_start_matches(' ')
            .strip_prefix([':', '='])?
            .trim_start_matches(' '),
    )
}

/// The value at the start of `rest`, as far as `limit`. It holds no blank.
fn value_within(rest: &str, quote: Option<u8>, tie: Tie, limit: usize) -> &str {
    let bytes = rest.as_bytes();
    let starts_field = |at: usize| {
        let next = head(&rest[at + 1..], LONGEST_NAME / 2);
        let length = NAME.end(next, 0);
        length == 0 && !next.starts_with(|c: char| c.is_ascii_graphic() && !QUOTES.contains(&c))
            || next[length..].starts_with(['=', ':'])
    };
    let ends = |at: usize| match bytes[at] {
        byte if TOKEN.has(byte) => false,
        ..=b' ' | 128.. => true,
        b'\\' => quote.is_none() || matches!(bytes.get(at + 1), Some(b'n' | b'r' | b'"')),
        byte if quote.is_some() => Some(byte) == quote,
        b'"' | b'\'' | b'`' => true,
        b'&' | b';' | b',' => starts_field(at),
        b')' | b']' | b'}' if tie == Tie::Variable => starts_field(at),
        b'(' | b')' | b'[' | b']' | b'{' | b'}' | b'<' | b'>' => tie != Tie::Variable,
        _ => false,
    };
    let limit = limit.min(bytes.len());
    &rest[..(0..limit).find(|&at| ends(at)).unwrap_or(limit)]
}
