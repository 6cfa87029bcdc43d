//! The statements that drop or empty a database.

use crate::text::marked::{Marked, MarkedStr};

const MONGO_WIPES: [&str; 5] =
    [".dropdatabase(", ".drop()", ".deletemany({})", ".deletemany()", ".remove({})"];

/// One entry for each destructive statement: the database that it drops by name, if it does.
pub fn wipes_in(script: &MarkedStr) -> Vec<Option<Marked>> {
    let code = without_text(script.view()).to_lowercase();
    let dense: String = code.split_whitespace().collect();
    let mut wipes =
        Vec::from_iter(MONGO_WIPES.iter().any(|call| dense.contains(call)).then_some(None));
    for statement in code.split(';') {
        let is_word =
            |c: char| c.is_alphanumeric() || c == '_' || !c.is_ascii() && !c.is_whitespace();
        let all: Vec<_> =
            statement.split(|c| !is_word(c)).filter(|word| !word.is_empty()).collect();
        let words = all.rsplit(|&word| word == "begin").next().unwrap_or_default();
        let has = |word| words.contains(&word);
        match words {
            ["drop", "database" | "keyspace", rest @ ..] => {
                wipes.push(
                    rest.iter()
                        .find(|word| !matches!(**word, "if" | "exists"))
                        .map(|&name| Marked::from_view(name.to_owned())),
                );
            }
            ["drop", "schema" | "table" | "owned", ..]
            | ["truncate", ..]
            | ["delete", "from", .., "where", "1", "1"]
            | ["delete", "from", .., "where", "true" | "1"] => wipes.push(None),
            ["delete", "from", ..] if !has("where") && !has("limit") => wipes.push(None),
            _ if has("flushall") || has("flushdb") => wipes.push(None),
            _ => {}
        }
    }
    wipes.dedup();
    wipes
}

/// Without its strings and comments, and without a client's own commands such as `\c name`.
fn without_text(script: &str) -> String {
    let mut code = String::new();
    let mut rest = script;
    while let Some(c) = rest.chars().next() {
        let after = |ending: &str| rest[1..].split_once(ending).map_or("", |(_, after)| after);
        let kept;
        (kept, rest) = match c {
            '\'' => ('?', after("'")),
            '/' if rest.starts_with("/*") => (' ', after("*/")),
            _ if c == '\\' || rest.starts_with("--") || rest.starts_with("//") => {
                (' ', after("\n"))
            }
            _ => (c, &rest[c.len_utf8()..]),
        };
        code.push(kept);
    }
    code
}
