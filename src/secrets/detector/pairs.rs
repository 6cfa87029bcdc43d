//! Reads the value that follows a name, in the syntax of any usual file, command or header.

use super::cuts::{Cuts, parts};
use super::looks::{self, JUDGED, LONG};
use super::runs::{ALPHANUMERIC, NAME, TOKEN, head};

/// How far a value may stand from its name, or an option from its program.
pub const REACH: usize = 200;
pub const LONGEST_NAME: usize = 80;
const QUOTES: &str = "\"'`";
const BLANKS: &str = " \t";
const SCHEMES: &str = "Bearer ,bearer ,Basic ,basic ,Token ,token ,Bot ,ApiKey ";

/// How a value is tied to its name.
#[derive(Clone, Copy, PartialEq)]
pub enum Tie {
    /// `NAME=value`, where the value may hold nearly anything.
    Variable,
    Assignment,
    /// Only blanks, or the line of a table, lie between.
    Blank,
}

pub struct Paired<'t> {
    pub tie: Tie,
    pub quote: Option<u8>,
    /// As much of the value as it is judged by.
    pub start: &'t str,
    /// The text from the value on.
    pub rest: &'t str,
}

impl<'t> Paired<'t> {
    pub fn after(before: &str, name: &str, after: &'t str) -> Option<Self> {
        tie(before, name, after).map(|(tie, rest)| Self::at(tie, rest))
    }

    pub fn at(tie: Tie, rest: &'t str) -> Self {
        // A string may have a prefix, or be the first of a list.
        let unprefixed = rest.after_one("bru$[").filter(|rest| rest.starts_in(QUOTES));
        let rest = unprefixed.unwrap_or(rest);
        let quote = rest.bytes().next().filter(|_| rest.starts_in(QUOTES));
        let rest = rest.on_from(usize::from(quote.is_some()));
        let rest = parts(SCHEMES, ",").find_map(|scheme| rest.strip_prefix(scheme)).unwrap_or(rest);
        let start = quote.and_then(|quote| with_blanks(rest, quote));
        Self {
            tie,
            quote,
            start: start.unwrap_or_else(|| value_within(rest, quote, tie, JUDGED)),
            rest,
        }
    }

    pub fn whole(&self) -> &'t str {
        let is_cut = self.start.len() == JUDGED;
        if is_cut { value_within(self.rest, self.quote, self.tie, usize::MAX) } else { self.start }
    }

    fn following(&self) -> &'t str {
        self.rest.on_from(self.start.len())
    }

    /// It has only the characters that tokens have.
    pub fn is_plain(&self) -> bool {
        self.start.bytes().all(|byte| TOKEN.has(byte) || b"=~%:".contains(&byte))
    }

    /// Nothing follows that would make it a part of an expression or a sentence.
    pub fn stands_alone(&self) -> bool {
        let following = self.following();
        self.quote.is_some()
            || self.tie == Tie::Variable
            || following.bytes().next().is_none_or(|byte| b"\r\n\"".contains(&byte))
            || following.starts_with("</")
    }

    /// An expression, a pattern or a format.
    pub fn is_code(&self) -> bool {
        let (start, following) = (self.start, self.following());

        match self.quote {
            Some(_) if self.is_plain() => start.has_one_of("%s %Y"),
            Some(quote) => {
                start.len() < JUDGED && following.as_bytes().first() != Some(&quote)
                    || start.starts_in("+,);")
                    || start.has_one_of(r"(?: (?= \s \d \w \\ 0-9 a-z ].")
            }
            None if self.tie == Tie::Variable => false,
            None => {
                following.starts_in("([{<") && !following.starts_with("</")
                    || start.starts_in("&*!@") && start.len() < LONG * 2
                    || start.starts_with("--")
                    || start.has_one_of(":: ->")
            }
        }
    }
}

/// What ties a value to the name, and the text from that value on.
fn tie<'t>(before: &str, name: &str, after: &'t str) -> Option<(Tie, &'t str)> {
    let blanks = |text: &'t str| text.after_all(BLANKS);
    let closed = after.after_one(QUOTES);
    let rest = closed.unwrap_or(after);
    let rest = blanks(rest.after_one("]").unwrap_or(rest));
    let quoted = |text: &'t str| Some(blanks(text)).filter(|text| text.starts_in(QUOTES));
    let value = match rest.as_bytes() {
        [b':', b':', ..] => return None,
        [b'=', b'=', ..] => quoted(rest.on_from(2).after_one("=").unwrap_or(rest.on_from(2))),
        [b':', b'-', ..] if before.ends_with('{') => Some(rest.on_from(2)),
        [b'|', b'|', ..] | [b'?', b'?', ..] => quoted(rest.on_from(2)),
        [b'=', b'>', ..] | [b':' | b'?', b'=', ..] => Some(blanks(rest.on_from(2))),
        [b'=', ..] if rest.len() == after.len() => {
            let is_variable = !name.bytes().any(|byte| byte.is_ascii_lowercase());
            return Some((
                if is_variable { Tie::Variable } else { Tie::Assignment },
                rest.on_from(1),
            ));
        }
        [b'=', ..] => Some(blanks(rest.on_from(1))),
        [b':', ..] => {
            let value = blanks(rest.on_from(1));
            let typed = value.after_one("&").unwrap_or(value);
            let typed = typed.on_from(ALPHANUMERIC.end(head(typed, LONG), 0)).strip_prefix(" =");
            typed.and_then(quoted).or_else(|| block(value)).or(Some(value))
        }
        [b'>', ..] if before.ends_with('<') => Some(rest.on_from(1)),
        [b'(', ..] if closed.is_none() => quoted(rest.on_from(1)),
        _ => None,
    };
    let argument = || quoted(rest.after_one(",").filter(|_| closed.is_some())?);
    if let Some(value) = value.or_else(|| paired(rest)).or_else(argument) {
        return Some((Tie::Assignment, value));
    }
    let value =
        blanks(parts("|,│,is ", ",").find_map(|link| rest.strip_prefix(link)).unwrap_or(rest));
    after.starts_in(BLANKS).then_some((Tie::Blank, value))
}

/// The line after YAML's `|` or `>`.
fn block(value: &str) -> Option<&str> {
    let rest = value.after_one("|>")?.after_all("-\r").after_one("\n")?;
    Some(rest.after_all(BLANKS))
}

/// The value that follows in a field of its own, as `value:` follows `name:`.
fn paired(rest: &str) -> Option<&str> {
    let is_between = |byte: u8| !byte.is_ascii_alphabetic() && !b"{}[]()".contains(&byte);
    let field = rest.on_from(rest.bytes().take(REACH / 3).position(|byte| !is_between(byte))?);
    if let Some(rest) = field.strip_prefix("key>") {
        return rest.after_all(" \t\r\n").strip_prefix("<string>");
    }
    let rest = field.after_one("vV")?.strip_prefix("alue")?;
    Some(rest.after_one(QUOTES).unwrap_or(rest).after_all(" ").after_one(":=")?.after_all(" "))
}

/// A long quoted value that was drawn from all characters, the blank among them.
fn with_blanks(rest: &str, quote: u8) -> Option<&str> {
    let end = rest.bytes().take(JUDGED).position(|byte| byte == quote || byte < b' ')?;
    let value = rest.up_to(end);
    let is_one = end >= LONG * 2 && (2..=end / 10).contains(&parts(value, " ").count());
    (is_one && value.has_any("!#%^~|") && looks::is_jumbled(value)).then_some(value)
}

/// The value at the start of `rest`, as far as `limit`. It holds no blank.
fn value_within(rest: &str, quote: Option<u8>, tie: Tie, limit: usize) -> &str {
    let bytes = rest.as_bytes();
    let starts_field = |at: usize| {
        let next = head(rest.on_from(at + 1), LONGEST_NAME / 2);
        let length = NAME.end(next, 0);
        length == 0 && (next.is_empty() || next.starts_in(" \t\r\n\"'`"))
            || next.on_from(length).starts_in("=:")
    };
    let is_escaped = |at: usize| (at - rest.up_to(at).before_all("\\").len()) % 2 == 1;
    let ends = |at: usize| match bytes[at] {
        byte if TOKEN.has(byte) => false,
        ..=b' ' | 128.. => true,
        b'\\' => match bytes.get(at + 1) {
            Some(b'"') => quote != Some(b'"'),
            Some(b'n' | b'r') => quote.is_none() || !is_escaped(at),
            _ => quote.is_none(),
        },
        b'"' if quote == Some(b'"') => !is_escaped(at),
        byte if quote.is_some() => Some(byte) == quote,
        b'"' | b'\'' | b'`' => true,
        b'&' | b';' | b',' => starts_field(at),
        b')' | b']' | b'}' if tie == Tie::Variable => starts_field(at),
        b'(' | b')' | b'[' | b']' | b'{' | b'}' | b'<' | b'>' => tie != Tie::Variable,
        _ => false,
    };
    let limit = limit.min(bytes.len());
    rest.up_to((0..limit).find(|&at| ends(at)).unwrap_or(limit))
}
