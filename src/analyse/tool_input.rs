//! Picks values out of a tool's input, as the tool table names them.

use crate::data::built_in::TOOLS;
use crate::text::json::{Json, Object};
use serde_json::Value;

/// `readFile`, `read-file` and `Read.File` are all `read_file`.
pub fn snake_case(name: &str) -> String {
    let mut result = String::with_capacity(name.len() + 4);
    let mut follows_lowercase = false;
    for c in name.chars() {
        let is_part = c.is_ascii_alphanumeric();
        if (!is_part || c.is_ascii_uppercase() && follows_lowercase) && !result.ends_with('_') {
            result.push('_');
        }
        result.extend(is_part.then(|| c.to_ascii_lowercase()));
        follows_lowercase = c.is_ascii_lowercase() || c.is_ascii_digit();
    }
    result
}

/// The values of the first choice in `a|b[]|c[].d|=text` that has any.
pub fn values(input: &Object, choices: &'static str) -> Vec<String> {
    let choices = choices.split('|').flat_map(|choice| TOOLS.spelled_out(choice).split('|'));
    let mut found = choices.map(|choice| match choice.strip_prefix('=') {
        Some(text) => vec![text.to_owned()],
        None => at_path(input, choice),
    });
    found.find(|values| !values.is_empty()).unwrap_or_default()
}

fn at_path(input: &Object, path: &str) -> Vec<String> {
    if path == "*" {
        return input.fields().map(|(name, _)| name.to_owned()).collect();
    }
    let (step, rest) = path.split_once('.').unwrap_or((path, ""));
    let key = step.trim_end_matches("[]");
    let field = input.fields().filter(|(name, _)| snake_case(name) == key).last();
    let items = match field.and_then(|(_, value)| value.decode().ok()) {
        Some(Value::Array(items)) if key != step => items,
        // Models often send a list as JSON inside a string, and servers accept that.
        Some(Value::String(text)) if key != step => serde_json::from_str(&text).unwrap_or_default(),
        Some(value) if key == step => vec![value],
        _ => Vec::new(),
    };
    let texts = items.into_iter().flat_map(|item| match item {
        Value::Object(_) if !rest.is_empty() => {
            at_path(&Json::from_value(item).object().unwrap_or_default(), rest)
        }
        Value::String(text) if rest.is_empty() && !text.is_empty() => vec![text],
        Value::Bool(_) | Value::Number(_) if rest.is_empty() => vec![item.to_string()],
        _ => Vec::new(),
    });
    texts.collect()
}
