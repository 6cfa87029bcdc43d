//! Just enough of a scripting language's syntax to tell code from strings and comments.

use crate::data::format::program::Language;
use crate::text::escapes::{Numbers, unescape};
use crate::text::marked::{Mark, Marked, MarkedStr};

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

pub fn without_positions(language: Language, code: &MarkedStr) -> Vec<Token<'_>> {
    scan(language, code).into_iter().map(|(token, _)| token).collect()
}

/// Each token, with the position where it ends.
pub fn scan(language: Language, marked: &MarkedStr) -> Vec<(Token<'_>, usize)> {
    let code = marked.view();
    let has_sigils = matches!(language, Language::Perl | Language::Ruby | Language::Php);
    let has_slash_comments = matches!(language, Language::Node | Language::Php);
    let is_name = |c: char| c.is_alphanumeric() || c == '_' || c == '$';
    let mut tokens: Vec<(Token, usize)> = Vec::new();
    let mut rest = code;
    while let Some(c) = rest.chars().next() {
        let until = |ending: &str| rest.find(ending).map_or("", |at| &rest[at..]);
        let follows_value = matches!(
            tokens.last(),
            Some((Token::Name(_) | Token::Text { .. } | Token::Symbol(')' | ']'), _))
        );
        let follows_value =
            follows_value && !matches!(tokens.last(), Some((Token::Name("return" | "case"), _)));
        let token;
        (token, rest) = match c {
            ' ' | '\t' | '\r' => {
                (None, &rest[rest.bytes().take_while(|&it| it == b' ').count().max(1)..])
            }
            '#' if language != Language::Node => (None, until("\n")),
            '/' if has_slash_comments && rest.starts_with("//") => (None, until("\n")),
            '/' if has_slash_comments && rest.starts_with("/*") => {
                (None, until("*/").get(2..).unwrap_or(""))
            }
            '/' if language != Language::Python && !follows_value => {
                (None, quoted(language, rest, "/").1)
            }
            '\'' | '"' | '`' => {
                let is_triple = language == Language::Python
                    && rest.get(..3).is_some_and(|open| open.chars().all(|next| next == c));
                let (text, after) = quoted(language, rest, &rest[..if is_triple { 3 } else { 1 }]);
                let start = code.len() - rest.len();
                let prefix = tokens.pop_if(|(token, end)| {
                    language == Language::Python
                        && *end == start
                        && matches!(token, Token::Name(name) if name.len() <= 2)
                });
                let interpolates = match language {
                    Language::Python => {
                        matches!(prefix, Some((Token::Name(name), _)) if name.contains(['f', 'F']))
                    }
                    Language::Node => c == '`',
                    _ => c == '"' && has_sigils,
                };
                let text = unescape(marked.part(|_| text), Numbers::Characters);
                (
                    Some(if c == '`' && has_sigils {
                        Token::Command(text)
                    } else {
                        Token::Text { text, interpolates }
                    }),
                    after,
                )
            }
            _ if let Some(mark) = Mark::in_view(c).filter(|mark| mark.is_unknown()) => (
                Some(Token::Text { text: mark.into(), interpolates: false }),
                &rest[c.len_utf8()..],
            ),
            _ if is_name(c) => {
                let (name, after) = rest.split_at(rest.find(|c| !is_name(c)).unwrap_or(rest.len()));
                (Some(Token::Name(name)), after)
            }
            _ => (Some(Token::Symbol(c)), &rest[c.len_utf8()..]),
        };
        tokens.extend(token.map(|token| (token, code.len() - rest.len())));
    }
    tokens
}

/// The inside of the string that `text` starts with, and what follows it.
fn quoted<'t>(language: Language, text: &'t str, quote: &str) -> (&'t str, &'t str) {
    let inside = &text[quote.len()..];
    // In JavaScript only a template spans lines, so a misread quote does no harm past its own.
    let (is_node, is_template) = (language == Language::Node, quote == "`");
    // A regular expression's `[…]` and a template's `${…}` may hold the quote.
    let mut open = 0_usize;
    let mut chars = inside.char_indices();
    while let Some((at, c)) = chars.next() {
        match c {
            '\\' if inside[at..].starts_with("\\\r\n") => drop(chars.nth(1)),
            '\\' => drop(chars.next()),
            _ if open == 0 && inside[at..].starts_with(quote) => {
                return (&inside[..at], &inside[at + quote.len()..]);
            }
            _ if !is_node => {}
            '\n' if !is_template => return inside.split_at(at),
            '[' | ']' if quote == "/" => open = usize::from(c == '['),
            '{' if is_template && inside[..at].ends_with('$') => open += 1,
            '}' if is_template => open = open.saturating_sub(1),
            _ => {}
        }
    }
    (inside, "")
}
