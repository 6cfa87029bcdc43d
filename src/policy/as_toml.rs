//! Parsed policy, shown again as TOML on one line.

use crate::data::format::condition::Conditions;
use crate::data::format::policy::{Override, Rule};
use crate::text;
use serde_json::{Value, json};

/// Once its control characters are escaped, a JSON string is also a TOML one.
pub fn value(value: &Value) -> String {
    match value {
        Value::Array(items) if items.len() == 1 => self::value(&items[0]),
        Value::Array(items) => {
            format!("[{}]", items.iter().map(self::value).collect::<Vec<_>>().join(", "))
        }
        Value::Object(_) => format!("{{ {} }}", keys(value)),
        _ => text::json_line(value),
    }
}

fn keys(table: &Value) -> String {
    let pairs = table.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    pairs.map(|(key, one)| format!("{key} = {}", value(one))).collect::<Vec<_>>().join(", ")
}

fn with_conditions(change: &Value, when: Conditions) -> String {
    if when.is_empty() {
        format!("{} for every call", keys(change))
    } else {
        format!("{} where {}", keys(change), keys(&json!(when)))
    }
}

/// What the override changes, and where.
pub fn change(entry: &Override) -> String {
    let Override { action, ceiling, sealed, when, .. } = *entry;
    let change = json!({ "action": action, "ceiling": ceiling, "sealed": sealed.then_some(true) });
    let budget = entry.budget.map(|budget| format!(", within budget = {}", value(&json!(budget))));
    with_conditions(&change, when) + &budget.unwrap_or_default()
}

/// What the rule rewrites, and where.
pub fn rewrite(rule: &Rule) -> String {
    let mut change = rewrite_keys(rule);
    change["budget"] = json!(rule.budget);
    with_conditions(&change, rule.when)
}

/// Those that the rule lacks are null.
pub fn rewrite_keys(rule: &Rule) -> Value {
    json!({
        "to": rule.to,
        "add": Some(rule.add).filter(|words| !words.is_empty()),
        "ceiling": rule.ceiling,
        "effort": rule.effort,
        "model": rule.model,
        "mask": Some(rule.mask).filter(|shapes| !shapes.is_empty()),
        "switch_browser": rule.switch_browser.then_some(true),
        "narrow_search": rule.narrow_search.then_some(true),
    })
}
