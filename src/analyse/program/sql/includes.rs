//! The commands with which a client reads another script.

use super::tokens::SqlDialect::{self, *};
use std::ops::Range;

pub struct Include {
    /// Its bytes in the script.
    pub command: Range<usize>,
    pub file: Range<usize>,
    /// Whether the name starts at the including script's folder, and not at the working one.
    pub is_beside_script: bool,
}

/// The include that starts at this position of a script in lower case, if one does.
pub fn starting_at(
    script: &str,
    at: usize,
    dialect: SqlDialect,
    starts_line: bool,
    starts_statement: bool,
) -> Option<Include> {
    let text = &script[at..];
    let is_in_keyword = |byte: &u8| byte.is_ascii_alphabetic() || b"\\._:!".contains(byte);
    let (keyword, rest) = text.split_at(text.bytes().take(20).take_while(is_in_keyword).count());
    let is_beside_script = matches!(keyword, "\\ir" | "\\include_relative");
    let is_include = match (keyword, dialect) {
        ("\\i" | "\\include" | "\\.", _) => true,
        (".read" | ":r" | "!source" | "!load", _) => starts_line,
        ("source", Mysql | Cassandra | Sqlite) => starts_statement,
        ("load", Mongo) => true,
        _ => is_beside_script,
    };
    let name = rest.strip_prefix([' ', '\t', '(']).filter(|_| is_include)?;
    let name = name.trim_start_matches([' ', '\t', '(']);
    let (name, ends) = match name.strip_prefix(['\'', '"']) {
        Some(quoted) => (quoted, ['\'', '"', '\n']),
        None if dialect == Mysql => (name, [';', ';', '\n']),
        None => (name, [';', ' ', '\n']),
    };
    let (start, length) = (script.len() - name.len(), name.find(ends).unwrap_or(name.len()));
    let file = start..start + name[..length].trim_end().len();
    let end = script.len().min(start + length + 1);
    Some(Include { command: at..end, file, is_beside_script })
}
