//! Recognises a code-mode script that is nothing but one browser call with literal arguments.

use crate::text::json::{Json, Object};
use jsonc_parser::ParseOptions;
use serde_json::Value;

/// The tool's name as the client's events spell it, and its input.
pub fn sole_browser_call(code: &str) -> Option<(String, Object)> {
    let code = statement(code);
    let expression = returned_variable(code).unwrap_or_else(|| without_keyword(code, "return"));
    let call = without_keyword(expression, "await").strip_prefix("tools.browser.")?;
    let (path, argument) = call.strip_suffix(')')?.split_once('(')?;
    let is_path = path.chars().all(|c| c.is_ascii_lowercase() || matches!(c, '.' | '_'));
    let tool = is_path.then(|| format!("browser_{}", path.replace('.', "_")))?;
    Some((tool, literal(argument)?))
}

fn statement(code: &str) -> &str {
    code.trim().trim_end_matches(';').trim_end()
}

fn without_keyword<'c>(code: &'c str, keyword: &str) -> &'c str {
    code.strip_prefix(keyword).and_then(|rest| rest.strip_prefix(' ')).map_or(code, str::trim_start)
}

/// The `value` of `const name = value; return name`.
fn returned_variable(code: &str) -> Option<&str> {
    let declaration = code.strip_prefix("const ").or_else(|| code.strip_prefix("let "))?;
    let (name, rest) = declaration.split_once('=')?;
    Some(statement(rest.strip_suffix(name.trim())?.trim_end().strip_suffix("return")?))
}

/// Loose JSON is the part of JavaScript in which nothing is computed.
fn literal(argument: &str) -> Option<Object> {
    if argument.trim().is_empty() {
        return Some(Object::default());
    }
    let options = ParseOptions { allow_missing_commas: false, ..ParseOptions::default() };
    let value: Value = jsonc_parser::parse_to_serde_value(argument, &options).ok()?;
    Json::from_value(value).object().ok()
}
