//! What the calls in `rules/*.rules` mean.

use super::starlark::{RuleCall, RuleStatement, statements};
use crate::data::format::policy::Verdict;
use crate::setup::edit::TextFile;
use crate::setup::import::{Aim, Permissions, Stop};
use crate::text::wildcard::{escaped, literal};
use crate::text::{shell_word, without_bom};
use serde_json::Value;
use std::collections::BTreeSet;
use std::path::Path;

const COMPUTED: &str = "It is not a plain call, and hx-hook runs no Starlark.";

pub fn read(folder: &Path, found: &mut Permissions) {
    let inside = folder.join("rules").read_dir().into_iter().flatten().flatten();
    let mut names = BTreeSet::<String>::new();
    names.extend(inside.filter_map(|entry| entry.file_name().into_string().ok()));
    for name in names.iter().filter(|name| name.ends_with(".rules")) {
        let file = folder.join("rules").join(name);
        match TextFile::read(file.clone()) {
            Ok(read) => add_all(&file, without_bom(&read.text.unwrap_or_default()), found),
            Err(error) => found.cannot_read(&file, &error),
        }
    }
}

fn add_all(file: &Path, source: &str, found: &mut Permissions) {
    for RuleStatement { line, text, call } in statements(source) {
        let Some(call) = call else {
            found.add(file, format!("line {line}: {text}"), Verdict::Ask, Err(COMPUTED));
            continue;
        };
        let (subject, decision, meaning) = match call.function {
            "prefix_rule" => {
                (call.argument("pattern", 0), call.argument("decision", 1), prefix(&call))
            }
            "network_rule" => (call.argument("host", 0), call.argument("decision", 2), host(&call)),
            "host_executable" => continue,
            _ => {
                found.add(file, format!("line {line}: {text}"), Verdict::Ask, Err(COMPUTED));
                continue;
            }
        };
        let (action, meaning) = match decision.map_or(Some("allow"), Value::as_str) {
            Some("allow") => continue,
            Some("prompt") => (Verdict::Ask, meaning),
            Some("forbidden") => (Verdict::Deny, meaning),
            Some("deny") if call.function == "network_rule" => (Verdict::Deny, meaning),
            _ => (Verdict::Ask, Err("Its decision is not allow, prompt or forbidden.")),
        };
        let why = call.argument("justification", 4).and_then(Value::as_str).unwrap_or_default();
        let meaning = meaning.map(|stop| Stop { justification: why.into(), ..stop });
        found.add(file, subject.unwrap_or(&Value::Null).to_string(), action, meaning);
    }
}

/// The pattern is the command's first words, each of which may be a list of choices.
fn prefix(call: &RuleCall) -> Result<Stop, &'static str> {
    const MALFORMED: &str = "Its pattern is not a list of words.";
    let words = call.argument("pattern", 0).and_then(Value::as_array);
    let (mut pattern, mut example) = (String::new(), Vec::new());
    for word in words.filter(|words| !words.is_empty()).ok_or(MALFORMED)? {
        let choices = word.as_array().map_or(std::slice::from_ref(word), Vec::as_slice);
        let choices: Vec<&str> =
            choices.iter().map(Value::as_str).collect::<Option<_>>().ok_or(MALFORMED)?;
        if example.is_empty()
            && choices.iter().any(|name| name.contains(' ') && !name.contains('/'))
        {
            return Err("Its first word holds a space, so it names no program.");
        }
        example.push(shell_word(choices.first().ok_or(MALFORMED)?));
        pattern += &match choices[..] {
            [only] => literal(only) + " ",
            _ => {
                let each = choices.iter().map(|choice| escaped(&literal(choice), &[',', '}']));
                format!("{{{}}} ", each.collect::<Vec<_>>().join(","))
            }
        };
    }
    Ok(Stop { example: Some(example.join(" ")), ..Stop::new(Aim::Command, &(pattern + "*")) })
}

fn host(call: &RuleCall) -> Result<Stop, &'static str> {
    let host = call.argument("host", 0).and_then(Value::as_str).ok_or("It names no host.")?;
    Ok(Stop::new(Aim::Hosts, &literal(host)))
}
