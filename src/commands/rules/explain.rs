//! `hx-hook rules <id>`: all about one rule.

use super::{Row, style};
use crate::commands::{quieting, screen};
use crate::data::format::policy::{Example, Rule, Verdict};
use crate::data::sources;
use crate::hosts;
use crate::policy::as_toml;
use crate::text::one_line;
use anstream::println;
use serde_json::{Value, json};

impl Row<'_> {
    pub(super) fn explain(&self) {
        let rule = self.rule.item;
        let action = self.ruling.action;
        let seal = if self.ruling.sealed { " (sealed)" } else { "" };
        println!(
            "{} {}{seal}\n",
            style::verdict_as(action, action),
            style::bold(one_line(&rule.id))
        );
        let sentences = |text: &str| {
            let words: Vec<_> = text.split_whitespace().collect();
            Vec::from_iter((!words.is_empty()).then(|| words.join(" ")))
        };
        let mut conditions = Vec::new();
        outline(&json!(rule.when), "", &mut conditions);
        let limits = json!({ "budget": rule.budget, "times": rule.times });
        outline(&limits, "", &mut conditions);
        conditions.extend(rule.owns.map(|_| "another agent holds what the call uses".into()));
        let mut rewrite = Vec::new();
        outline(&as_toml::rewrite_keys(rule), "", &mut rewrite);
        let examples = sources::examples_of(rule);
        let sections = [
            ("Reason", sentences(&rule.reason)),
            ("Instead", sentences(&self.policy.spell_out_lists(&rule.instead, self.rule))),
            ("When", conditions),
            ("Rewrite", rewrite),
            ("Matches", examples.matching.iter().map(example).collect()),
            ("Passes", examples.passing.iter().map(example).collect()),
            ("Layer", self.standing()),
            ("Overrides", self.overrides()),
        ];
        for (title, lines) in sections {
            for (at, line) in lines.iter().enumerate() {
                screen::explain(&format!("{:10}", if at == 0 { title } else { "" }), line);
            }
        }
        if action > Verdict::Allow {
            self.show_how_to_quiet(rule);
        }
    }

    fn standing(&self) -> Vec<String> {
        let Rule { origin, action, .. } = *self.rule.item;
        let mut lines = vec![format!("{}, at {}", self.layer, self.brief(&origin.to_string()))];
        if self.ruling.sealed {
            lines.push("It is sealed, so no lower layer can loosen it.".into());
        }
        if self.waits {
            lines.push("It waits for `hx-hook trust`.".into());
        } else if action != self.ruling.action {
            lines.push(format!("It is written as `{action}`, and an override changes that."));
        }
        lines
    }

    fn show_how_to_quiet(&self, rule: &Rule) {
        let (reason, short) = ("Why the rule does not fit.", |file: &str| self.brief(file));
        let (mut text, table) =
            quieting::advice(self.policy, self.rule, self.ruling, reason, &short);
        if !table.is_empty() {
            text.pop();
            text += ". A condition such as `cwd` narrows it.";
            if rule.can(Verdict::Warn) && self.ruling.action > Verdict::Warn {
                text +=
                    " With \"warn\" in place of \"allow\", the call runs and is still reported.";
            }
        }
        println!();
        screen::explain("", &text);
        if !table.is_empty() {
            println!("\n  {}", table.trim_end().replace('\n', "\n  "));
        }
    }
}

/// One line a key, with nested sets of conditions as lists and the exceptions last.
fn outline(table: &Value, indent: &str, lines: &mut Vec<String>) {
    let keys = || table.as_object().into_iter().flatten();
    let exceptions = keys().filter(|(key, _)| *key == "unless");
    for (key, value) in keys().filter(|(key, _)| *key != "unless").chain(exceptions) {
        let inner = format!("{indent}  ");
        match (key.as_str(), value) {
            (_, Value::Null) => {}
            ("any" | "unless", Value::Array(sets)) => {
                let title = match sets.len() {
                    _ if key == "any" => "one of these:",
                    1 => "unless:",
                    _ => "unless one of these:",
                };
                lines.push([indent, title].concat());
                for set in sets {
                    let first = lines.len();
                    outline(set, &inner, lines);
                    if let Some(line) = lines.get_mut(first) {
                        line.replace_range(indent.len()..inner.len(), "- ");
                    }
                }
            }
            ("meets", Value::Object(named)) => {
                for (at, (name, set)) in named.iter().enumerate() {
                    let word = if at == 0 { "" } else { "or " };
                    lines.push(format!("{indent}{word}meets \"{name}\", which is:"));
                    outline(set, &inner, lines);
                }
            }
            _ => lines.push(format!("{indent}{key} = {}", as_toml::value(value))),
        }
    }
}

/// The call, and whatever about it may decide.
fn example(example: &Example) -> String {
    let example = example.described();
    let call = example.call(hosts::USUAL.name, "/");
    let action = call.map_or("{ … }".into(), |call| call.action.to_string());
    let mut details = Vec::new();
    for (label, value) in [
        ("tool", example.tool),
        ("input", example.input),
        ("branch", example.branch),
        ("context", example.kube_context),
        ("role", example.role),
        ("text", example.text),
        ("says", example.said.or(example.ends)),
    ] {
        details.extend(value.map(|value| format!("{label} {value}")));
    }
    let files = example.files.entries().iter();
    details.extend(files.map(|(file, text)| format!("{file} holds \"{text}\"")));
    details.extend(example.tokens.map(|tokens| format!("{tokens} tokens used")));
    details.extend(example.disconnected.then(|| "disconnected".into()));
    let earlier: u32 = example
        .after
        .iter()
        .map(|one| one.described().times.unwrap_or(1))
        .fold(0, u32::saturating_add);
    details
        .extend((earlier > 0).then(|| format!("after {}", style::count(earlier as usize, "call"))));
    if details.is_empty() {
        format!("- {action}")
    } else {
        format!("- {action} ({})", details.join(", "))
    }
}
