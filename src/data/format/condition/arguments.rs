//! A tool's arguments, as a condition and an example write them.

use super::super::list::{List, Table, Text};
use super::Patterns;
use serde::de::{Deserialize, Deserializer, Error};
use serde_json::Value;

const SHAPE: &str = "`input` takes a regular expression for each argument, as { query = 'DROP' }";

/// Each argument's patterns, under its names from the top joined by dots.
pub fn patterns<'de, D: Deserializer<'de>>(source: D) -> Result<Table<Patterns>, D::Error> {
    let (table, mut found) = (Value::deserialize(source)?, Vec::new());
    let is_sound = table.is_object() && flatten("", &table, &mut found);
    is_sound.then(|| Table(List(found.leak()))).ok_or_else(|| D::Error::custom(SHAPE))
}

fn flatten(path: &str, value: &Value, found: &mut Vec<(Text, Patterns)>) -> bool {
    let items = match value {
        Value::Object(fields) => {
            let dot = if path.is_empty() { "" } else { "." };
            return !fields.is_empty()
                && fields
                    .iter()
                    .all(|(name, one)| flatten(&[path, dot, name].concat(), one, found));
        }
        Value::Array(items) => items,
        one => std::slice::from_ref(one),
    };
    let pattern = |item: &Value| match item {
        Value::String(text) => text.clone().into(),
        exact => format!("^{}$", exact.to_string().replace('.', r"\.")).into(),
    };
    found.push((path.to_owned().into(), items.iter().map(pattern).collect()));
    !items.iter().any(|item| item.is_object() || item.is_array())
}

pub fn as_json<'de, D: Deserializer<'de>>(source: D) -> Result<Option<Text>, D::Error> {
    let table = Some(Value::deserialize(source)?).filter(Value::is_object);
    Ok(Some(table.ok_or_else(|| D::Error::custom("`input` takes a table"))?.to_string().into()))
}
