//! Fills in the table's commands from a native tool's input.

use super::{Browsing, Step};
use crate::data::built_in::BROWSER;
use crate::data::format::browser::BrowserTool;
use crate::model::call::Route;
use crate::text::json::{Json, Object};
use crate::text::{shell_word, wildcard};
use serde_json::Value;

/// `None` for a tool that has no equivalent. `route` is what the host could do with exact steps.
pub fn translate(tool: &str, input: &Object, route: Route) -> Option<Browsing> {
    let entries = || BROWSER.tools.iter().filter(|entry| entry.name.0 == tool);
    let inputs = match entries().next()?.each {
        Some(field) => listed_inputs(input.get(&field)?)?,
        None => vec![input.clone()],
    };
    let step_for = |input| Some(step(entries().find(|entry| fits(entry, input))?, input));
    let steps: Vec<Step> = inputs.iter().map(step_for).collect::<Option<_>>()?;
    Some(Browsing {
        tool: tool.to_owned(),
        url: input.text("url").filter(|_| steps.iter().any(|step| step.opens)),
        route: if steps.iter().any(|step| step.is_rough) { Route::Fixed } else { route },
        steps,
        disconnected: false,
    })
}

fn listed_inputs(list: &Json) -> Option<Vec<Object>> {
    let items = list.decode::<Vec<Value>>().ok().filter(|items| !items.is_empty())?;
    items.into_iter().map(|item| Json::from_value(item).object().ok()).collect()
}

fn fits(entry: &BrowserTool, input: &Object) -> bool {
    let holds =
        |field, pattern| value(input, field).is_some_and(|text| wildcard::matches(pattern, &text));
    entry.when.entries().iter().all(|(field, pattern)| holds(field, pattern))
}

fn step(entry: &BrowserTool, input: &Object) -> Step {
    let mut step = Step {
        subcommand: entry.runs[0].to_string(),
        opens: entry.opens,
        is_rough: BROWSER.untranslated.iter().any(|field| input.get(field).is_some()),
        ..Step::default()
    };
    let mut options_are_over = false;
    for template in &entry.runs[1..] {
        let word = match fill(template, input) {
            Word::Filled(word) => word,
            Word::Omitted => continue,
            Word::Blank(word) => {
                step.is_rough = true;
                word
            }
        };
        // An operand must not pass for an option.
        if word.starts_with('-') && !template.starts_with('-') && !options_are_over {
            options_are_over = true;
            step.arguments += " --";
        }
        if let Some(field) = template.strip_prefix('{').and_then(|it| it.split_once(":typed")) {
            let shown = step.without_text.get_or_insert_with(|| step.arguments.clone());
            shown.extend([" '<", field.0, ">'"]);
        } else if let Some(shown) = &mut step.without_text {
            shown.extend([" ", &shell_word(&word)]);
        }
        step.arguments.extend([" ", &shell_word(&word)]);
    }
    step
}

enum Word {
    Filled(String),
    Omitted,
    /// With `<field>` where the value belongs.
    Blank(String),
}

fn fill(template: &str, input: &Object) -> Word {
    let slot =
        template.split_once('{').and_then(|(head, rest)| Some((head, rest.split_once('}')?)));
    let Some((head, (slot, tail))) = slot else { return Word::Filled(template.to_owned()) };
    let name = slot.trim_end_matches('?');
    let (field, form) = name.split_once(':').unwrap_or((name, ""));
    let text = match (value(input, field), form) {
        (None, _) if slot.ends_with('?') && input.get(field).is_none() => return Word::Omitted,
        (None, _) => return Word::Blank(format!("{head}<{field}>{tail}")),
        (Some(text), "json") => Value::from(text).to_string(),
        (Some(text), "regex") => regex::escape(&text),
        (Some(text), _) => text,
    };
    Word::Filled([head, &text, tail].concat())
}

/// A field that can be one argument.
fn value(input: &Object, field: &str) -> Option<String> {
    let text = match input.get(field)?.decode().ok()? {
        Value::Array(mut items) if items.len() == 1 => items.pop()?.as_str()?.to_owned(),
        Value::Array(_) | Value::Object(_) => return None,
        Value::String(text) => text,
        other => other.to_string(),
    };
    // OpenCode also takes an element's ref as `@e1`.
    let is_ref = matches!(field, "ref" | "from" | "to");
    let text = if is_ref { text.trim_start_matches('@').to_owned() } else { text };
    (!text.contains('\0')).then_some(text)
}
