//! Splits a database script into tokens, by the quotes and comments of its dialect.

use super::includes::{self, Include};
use SqlDialect::*;

#[derive(Clone, Copy, PartialEq)]
pub enum SqlDialect {
    Postgres,
    Mysql,
    Sqlite,
    SqlServer,
    /// ClickHouse and BigQuery.
    Warehouse,
    Snowflake,
    Cassandra,
    /// JavaScript.
    Mongo,
    Redis,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Lexeme<'s> {
    Word(&'s str),
    /// A string or a quoted name, without its quotes.
    Quoted(&'s str),
    Sign(char),
}

pub struct Lexemes<'s> {
    pub all: Vec<Lexeme<'s>>,
    /// A quote is never closed, so the script is hardly of this dialect.
    pub is_cut_short: bool,
    pub includes: Vec<Include>,
}

pub fn split(script: &str, dialect: SqlDialect) -> Lexemes<'_> {
    let mut tokens = Lexemes { all: Vec::new(), is_cut_short: false, includes: Vec::new() };
    let mut rest = script;
    let mut starts_line = true;
    while let Some(c) = rest.chars().next() {
        let after = &rest[c.len_utf8()..];
        let last = tokens.all.last().copied();
        let starts_statement = matches!(last, None | Some(Lexeme::Sign(';')));
        let at = script.len() - rest.len();
        rest = if c.is_whitespace() {
            after
        } else if let Some(after) = after_comment(rest, dialect) {
            after
        } else if let Some(include) =
            includes::starting_at(script, at, dialect, starts_line, starts_statement)
        {
            rest = &script[include.command.end..];
            tokens.includes.push(include);
            tokens.all.push(Lexeme::Sign(';'));
            starts_line = true;
            continue;
        } else if c == '.' && dialect == Sqlite && starts_line && starts_statement {
            from_line_end(rest)
        } else if c == '\\' && dialect == Postgres {
            tokens.psql_command(after)
        } else if c == '\\' && dialect == Mysql && after.starts_with(['g', 'G']) {
            tokens.all.push(Lexeme::Sign(';'));
            &after[1..]
        } else if let Some(closer) = closer(c, last, dialect) {
            let is_escape_string = last == Some(Lexeme::Word("e")) && script[..at].ends_with('e');
            let escapes = match dialect {
                Postgres => is_escape_string,
                Mysql => c != '`',
                Snowflake => c == '\'',
                Warehouse | Mongo | Redis => true,
                Sqlite | SqlServer | Cassandra => false,
            };
            tokens.quoted(after, closer, escapes)
        } else if let Some(tag) = dollar_tag(rest, dialect) {
            let body = &rest[tag.len()..];
            let closed = body.split_once(tag);
            tokens.is_cut_short |= closed.is_none();
            let (text, after) = closed.unwrap_or((body, ""));
            tokens.all.push(Lexeme::Quoted(text));
            after
        } else if is_in_word(c) {
            let is_inside = |c| is_in_word(c) || c == '$' && dialect == Postgres;
            let (word, after) = rest.split_at(rest.find(|c| !is_inside(c)).unwrap_or(rest.len()));
            let ends_batch = word == "go" && dialect == SqlServer && starts_line;
            tokens.all.push(if ends_batch { Lexeme::Sign(';') } else { Lexeme::Word(word) });
            after
        } else {
            tokens.all.push(Lexeme::Sign(c));
            after
        };
        starts_line = c == '\n' || starts_line && c.is_whitespace();
    }
    tokens
}

impl<'s> Lexemes<'s> {
    /// Takes the text up to the closing quote, and returns what follows that.
    fn quoted(&mut self, text: &'s str, closer: char, escapes: bool) -> &'s str {
        let mut chars = text.char_indices();
        while let Some((at, c)) = chars.next() {
            if c == '\\' && escapes || c == closer && text[at + 1..].starts_with(closer) {
                chars.next();
            } else if c == closer {
                self.all.push(Lexeme::Quoted(&text[..at]));
                return &text[at + 1..];
            }
        }
        self.is_cut_short = true;
        ""
    }

    /// One of psql's own commands, which runs to the end of the line or to the next backslash.
    fn psql_command(&mut self, text: &'s str) -> &'s str {
        let (command, rest) = text.split_at(text.find(['\n', '\\']).unwrap_or(text.len()));
        let mut words = command.split_whitespace();
        match words.next().filter(|_| !command.starts_with(' ')) {
            None => return text,
            Some(name) if name.starts_with(';') => return text,
            Some("c" | "connect") => {
                let name = words.next().unwrap_or_default().trim_matches(['"', '\'', ';']);
                self.all.extend([Lexeme::Sign(';'), Lexeme::Word("use"), Lexeme::Quoted(name)]);
            }
            Some("gexec") => self.all.push(Lexeme::Word("gexec")),
            Some("g" | "gx" | "gset" | "watch") => {}
            Some(_) => return rest,
        }
        self.all.push(Lexeme::Sign(';'));
        rest
    }
}

/// A mark for unknown text is part of a word too.
fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || !c.is_ascii() && !c.is_whitespace()
}

fn closer(opener: char, last: Option<Lexeme>, dialect: SqlDialect) -> Option<char> {
    match (opener, dialect) {
        ('\'' | '"', _) | ('`', Mysql | Sqlite | Warehouse | Mongo) => Some(opener),
        ('[', Sqlite | SqlServer) => Some(']'),
        // A regular expression.
        ('/', Mongo) if matches!(last, Some(Lexeme::Sign('(' | '[' | ':' | ',' | '='))) => {
            Some('/')
        }
        _ => None,
    }
}

/// The `$$` or `$name$` that opens a string.
fn dollar_tag(text: &str, dialect: SqlDialect) -> Option<&str> {
    let name = text.strip_prefix('$')?;
    let length = name.find(|c| !is_in_word(c))?;
    let is_tag = name[length..].starts_with('$') && !name.starts_with(|c: char| c.is_ascii_digit());
    (is_tag && matches!(dialect, Postgres | Snowflake | Cassandra)).then(|| &text[..length + 2])
}

fn after_comment(text: &str, dialect: SqlDialect) -> Option<&str> {
    let ends_with_line = match (text.as_bytes(), dialect) {
        ([b'/', b'*', ..], _) => return Some(after_block_comment(&text[2..], dialect)),
        // The end of a comment whose content MySQL runs.
        ([b'*', b'/', ..], Mysql) => return Some(&text[2..]),
        ([b'-', b'-', next, ..], Mysql) => next.is_ascii_whitespace(),
        ([b'-', b'-', ..], _) => dialect != Mongo,
        ([b'#', ..], Mysql | Warehouse) | ([b'/', b'/', ..], Mongo | Snowflake | Cassandra) => true,
        _ => false,
    };
    ends_with_line.then(|| from_line_end(text))
}

fn after_block_comment(mut text: &str, dialect: SqlDialect) -> &str {
    let code = text.strip_prefix('!').or_else(|| text.strip_prefix("m!"));
    if let Some(code) = code.filter(|_| dialect == Mysql) {
        return code.trim_start_matches(|c: char| c.is_ascii_digit());
    }
    let mut depth = 1;
    while depth > 0 && !text.is_empty() {
        let length = match text.as_bytes() {
            [b'*', b'/', ..] => {
                depth -= 1;
                2
            }
            [b'/', b'*', ..] if matches!(dialect, Postgres | SqlServer) => {
                depth += 1;
                2
            }
            _ => text.ceil_char_boundary(1),
        };
        text = &text[length..];
    }
    text
}

fn from_line_end(text: &str) -> &str {
    &text[text.find('\n').unwrap_or(text.len())..]
}
