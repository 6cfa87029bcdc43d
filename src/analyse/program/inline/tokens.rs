//! Just enough of a scripting language's syntax to tell code from strings and comments.

use crate::data::format::program::Language;
use crate::text::escapes::{Numbers, unescape};
use crate::text::marked::{Mark, Marked, MarkedStr};

/// Room is made at once for the tokens of up to so many bytes, since growing copies them.
const MOST_RESERVED: usize = 16 << 10;

#[derive(Clone, Debug, PartialEq)]
pub enum Token<'t> {
    Name(&'t str),
    /// `interpolates` if expressions may stand inside it.
    Text {
        text: Marked,
        interpolates: bool,
    },
    /// Backticks in Perl, Ruby and PHP.
    Command(Marked),
    Symbol(char),
}

impl Token<'_> {
    /// After one, a slash divides. Elsewhere it starts a regular expression.
    fn is_value(&self) -> bool {
        match self {
            Self::Name(name) => !matches!(*name, "return" | "case"),
            other => matches!(other, Self::Text { .. } | Self::Symbol(')' | ']')),
        }
    }
}

pub fn without_positions(language: Language, code: &MarkedStr) -> Vec<Token<'_>> {
    scan(language, code).0
}

/// The tokens, and the position where each ends.
pub fn scan(language: Language, marked: &MarkedStr) -> (Vec<Token<'_>>, Vec<usize>) {
    let code = marked.view();
    let has_sigils = matches!(language, Language::Perl | Language::Ruby | Language::Php);
    let has_slash_comments = matches!(language, Language::Node | Language::Php);
    let likely = code.len().min(MOST_RESERVED) / 3 + 1;
    let (mut tokens, mut ends) = (Vec::with_capacity(likely), Vec::with_capacity(likely));
    let (bytes, mut at) = (code.as_bytes(), 0);
    while let Some(&byte) = bytes.get(at) {
        if matches!(byte, b' ' | b'\t' | b'\r') {
            at += 1;
            continue;
        }
        let rest = &code[at..];
        let until = |ending: &str| rest.find(ending).unwrap_or(rest.len());
        let (token, length) = match byte {
            b'#' if language != Language::Node => (None, until("\n")),
            b'/' if has_slash_comments && rest.starts_with("//") => (None, until("\n")),
            b'/' if has_slash_comments && rest.starts_with("/*") => (None, until("*/") + 2),
            b'/' if language != Language::Python && !tokens.last().is_some_and(Token::is_value) => {
                (None, quoted(language, rest, 1).1)
            }
            b'\'' | b'"' | b'`' => {
                let is_triple = language == Language::Python && bytes[at..].starts_with(&[byte; 3]);
                let (text, length) = quoted(language, rest, if is_triple { 3 } else { 1 });
                let prefix = tokens.pop_if(|token| {
                    language == Language::Python
                        && ends.last() == Some(&at)
                        && matches!(token, Token::Name(name) if name.len() <= 2)
                });
                ends.truncate(tokens.len());
                let interpolates = match language {
                    Language::Python => {
                        matches!(prefix, Some(Token::Name(name)) if name.contains(['f', 'F']))
                    }
                    Language::Node => byte == b'`',
                    _ => byte == b'"' && has_sigils,
                };
                let text = unescape(marked.part(|_| text), Numbers::Characters);
                let is_command = byte == b'`' && has_sigils;
                let token = if is_command {
                    Token::Command(text)
                } else {
                    Token::Text { text, interpolates }
                };
                (Some(token), length)
            }
            _ => match name_length(rest) {
                0 if byte.is_ascii() => (Some(Token::Symbol(byte.into())), 1),
                0 => {
                    let c = rest.chars().next().unwrap_or_default();
                    let unknown = Mark::in_view(c).filter(|mark| mark.is_unknown());
                    let text =
                        unknown.map(|it| Token::Text { text: it.into(), interpolates: false });
                    (text.or(Some(Token::Symbol(c))), c.len_utf8())
                }
                length => (Some(Token::Name(&rest[..length])), length),
            },
        };
        at += length;
        if let Some(token) = token {
            tokens.push(token);
            ends.push(at);
        }
    }
    (tokens, ends)
}

/// Nearly all names are ASCII, which is much quicker to go through.
fn name_length(text: &str) -> usize {
    let (bytes, mut end) = (text.as_bytes(), 0);
    while let Some(b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'$') = bytes.get(end) {
        end += 1;
    }
    if bytes.get(end).is_none_or(u8::is_ascii) {
        return end;
    }
    text.find(|c: char| !c.is_alphanumeric() && c != '_' && c != '$').unwrap_or(text.len())
}

/// The inside of the string that `text` starts with, and its whole length. Its quote has `width` bytes.
fn quoted(language: Language, text: &str, width: usize) -> (&str, usize) {
    let (bytes, quote) = (text.as_bytes(), &text.as_bytes()[..width]);
    // In JavaScript only a template spans lines, so a misread quote does no harm past its own.
    let (is_node, is_template) = (language == Language::Node, quote[0] == b'`');
    // A regular expression's `[…]` and a template's `${…}` may hold the quote.
    let (mut open, mut at) = (0_usize, width);
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'\\' => at += if bytes[at..].starts_with(b"\\\r\n") { 2 } else { 1 },
            _ if byte == quote[0] && open == 0 && bytes[at..].starts_with(quote) => {
                return (&text[width..at], at + width);
            }
            _ if !is_node => {}
            b'\n' if !is_template => return (&text[width..at], at),
            b'[' | b']' if quote[0] == b'/' => open = usize::from(byte == b'['),
            b'{' if is_template && bytes[at - 1] == b'$' => open += 1,
            b'}' if is_template => open = open.saturating_sub(1),
            _ => {}
        }
        at += 1;
    }
    (&text[width..], text.len())
}
