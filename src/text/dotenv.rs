//! Env files: `NAME=value` lines.

/// What stands before a line's `=`, and all the rest of it with any quotes and comment.
pub fn assignment(line: &str) -> Option<(&str, &str)> {
    let (before, value) = line.split_once('=')?;
    Some((before.trim().trim_start_matches("export ").trim_start(), value.trim_start()))
}

/// Each name with its value. The lines inside a quoted value are no entries.
pub fn entries(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let mut rest = text;
    std::iter::from_fn(move || {
        while !rest.is_empty() {
            let start = rest;
            let line;
            (line, rest) = rest.split_once('\n').unwrap_or((rest, ""));
            if line.starts_with("-----BEGIN") {
                rest = rest.split_once("-----END").map_or("", |(_, after)| after);
            }
            let Some((name, value)) = assignment(line) else { continue };
            let is_name =
                !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_.-".contains(c));
            let value = match value.chars().next() {
                Some(quote @ ('"' | '\'' | '`')) if is_name => {
                    let inside = &start[line.len() - value.len() + 1..];
                    let end = value_end(inside, quote);
                    rest = inside[end..].split_once('\n').map_or("", |(_, after)| after);
                    &inside[..end]
                }
                _ => value.split(" #").next().unwrap_or(value).trim_end(),
            };
            if is_name {
                return Some((name, value));
            }
        }
        None
    })
}

/// Where a quoted value ends. One that is never closed has only its own line, as dotenv reads it.
fn value_end(inside: &str, quote: char) -> usize {
    let line = inside.lines().next().unwrap_or_default();
    let ends_a_line = |at: usize| {
        let after = inside[at + 1..].trim_start_matches([' ', '\t']);
        let opens_a_value = inside[..at].ends_with('=') && inside[at + 1..].starts_with(['#', ';']);
        after.is_empty() || after.starts_with(['\r', '\n', '#', ';']) && !opens_a_value
    };
    let is_closing = |&at: &usize| {
        let backslashes = at - inside[..at].trim_end_matches('\\').len();
        // The shell has no escapes in single quotes, while dotenv has `\'`.
        backslashes.is_multiple_of(2) || quote != '"' && ends_a_line(at)
    };
    let found = inside.match_indices(quote).map(|(at, _)| at).find(is_closing);
    found.filter(|&at| at < line.len() || ends_a_line(at)).unwrap_or_else(|| {
        let before_next_quote = &inside[..found.unwrap_or(inside.len())];
        let key_end = before_next_quote.find("-----END").filter(|_| line.starts_with("-----BEGIN"));
        key_end.unwrap_or(line.strip_suffix(quote).unwrap_or(line).len())
    })
}
