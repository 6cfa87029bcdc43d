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
                    let is_closing = |&(at, _): &(usize, &str)| !inside[..at].ends_with('\\');
                    let end = inside
                        .match_indices(quote)
                        .find(is_closing)
                        .map_or(inside.len(), |found| found.0);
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
