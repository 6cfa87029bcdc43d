//! Regular expressions for a tool's arguments.

use super::Matcher;
use crate::data::format::condition::Patterns;
use crate::policy::expression;
use crate::secrets;
use serde_json::Value;

impl Matcher<'_> {
    /// A rule needs one of the argument's values to match, and an exception all of them.
    pub(super) fn has_input(self, path: &str, patterns: Patterns) -> bool {
        let mut values = Vec::new();
        for (name, json) in self.scene.call.input.fields() {
            if let Some(rest) = after(name, path) {
                let Ok(value) = json.decode() else { return !self.is_exception };
                gather(value, rest, &mut values);
            }
        }
        let fits = |value: &String| {
            let finds = |pattern: &str, negated: bool| {
                // One harmless line must not excuse the others.
                let objects = self.is_exception == negated;
                is_found(pattern, objects, value).unwrap_or(objects)
            };
            self.any_within(patterns, &finds, false, 0)
        };
        if self.is_exception {
            !values.is_empty() && values.iter().all(fits)
        } else {
            values.iter().any(fits)
        }
    }
}

/// What is left of a dotted path, if it leads into the field of this name.
fn after<'p>(name: &str, path: &'p str) -> Option<&'p str> {
    let rest = path.strip_prefix('*').or_else(|| path.strip_prefix(name))?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix('.') }
}

/// Adds each text, number and truth value at the path or below it. A list stands for its items.
fn gather(value: Value, path: &str, found: &mut Vec<String>) {
    match value {
        Value::Null => {}
        Value::Array(items) => items.into_iter().for_each(|item| gather(item, path, found)),
        Value::Object(fields) => {
            for (name, inner) in fields {
                if let Some(rest) = if path.is_empty() { Some(path) } else { after(&name, path) } {
                    gather(inner, rest, found);
                }
            }
        }
        Value::String(text) if path.is_empty() => found.push(text),
        // Models often send a table as JSON inside a string, and servers accept that.
        Value::String(text) => gather(serde_json::from_str(&text).unwrap_or_default(), path, found),
        other => found.extend(path.is_empty().then(|| other.to_string())),
    }
}

/// `None` if the pattern does not compile.
fn is_found(pattern: &str, by_line: bool, text: &str) -> Option<bool> {
    if pattern == secrets::CREDENTIAL_PATTERN {
        return Some(!secrets::values::credentials(text).is_empty());
    }
    let mode = if by_line { "" } else { "(?-m)" };
    Some(expression::compiled(&[mode, pattern].concat())?.is_match(text))
}
