//! Entries as the rules of a policy file.

use super::{Aim, Permission, Stop};
use crate::data::format::policy::Verdict;
use crate::policy::as_toml;
use crate::text::{digest, one_line};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::path::Path;

const LONGEST_NAME: usize = 32;

/// One rule for all the entries that stop the same calls.
pub struct ImportedRule<'a> {
    /// Where they are among all entries.
    pub entries: Vec<usize>,
    pub stop: &'a Stop,
    pub action: Verdict,
    conditions: String,
}

pub fn merged(entries: &[Permission]) -> Vec<ImportedRule<'_>> {
    let (mut rules, mut places) = (Vec::new(), BTreeMap::<String, usize>::new());
    for (at, Permission { action, meaning, .. }) in entries.iter().enumerate() {
        let Ok(stop) = meaning else { continue };
        let conditions = stop.conditions();
        let place = *places.entry(conditions.clone()).or_insert(rules.len());
        if place == rules.len() {
            rules.push(ImportedRule { entries: Vec::new(), stop, action: *action, conditions });
        }
        let rule = &mut rules[place];
        rule.entries.push(at);
        rule.action = rule.action.max(*action);
        if rule.stop.justification.is_empty() {
            rule.stop = stop;
        }
    }
    rules
}

impl ImportedRule<'_> {
    /// It depends on nothing but the rule, so that a later run knows the rule again.
    pub fn id(&self) -> String {
        self.id_with(self.action)
    }

    /// The id that it has, or had, with this action.
    pub fn id_with(&self, action: Verdict) -> String {
        let pattern = self.stop.patterns.first().map_or("", String::as_str).to_ascii_lowercase();
        let words = pattern.split(|c: char| !c.is_ascii_alphanumeric());
        let mut id = String::from("imported.");
        for word in words.filter(|word| !word.is_empty()) {
            if id.len() + word.len() < LONGEST_NAME {
                id.extend([word, "-"]);
            }
        }
        id + &digest([&*action.to_string(), &self.conditions])[..5]
    }

    /// `shown` words a file's path.
    pub fn table(
        &self,
        all: &[Permission],
        example: &Value,
        shown: &dyn Fn(&Path) -> String,
    ) -> String {
        let mut table = String::from("\n");
        for Permission { file, written, action, .. } in self.entries.iter().map(|&at| &all[at]) {
            table += &format!("# {}: {action} {}\n", shown(file), one_line(written));
        }
        let source = all[self.entries[0]].file.as_path();
        let reason =
            format!("Your rule from {} stops this. {}", shown(source), self.stop.justification);
        // A policy would take `{subject}` in the user's words for a placeholder.
        let reason = reason.trim_end().replace('{', "(").replace('}', ")");
        format!(
            "{table}[[rule]]\nid = \"{}\"\naction = \"{}\"\n{}reason = {}\nexamples.match = [{}]\n",
            self.id(),
            self.action,
            self.conditions,
            as_toml::value(&reason.into()),
            as_toml::value(example),
        )
    }
}

impl Stop {
    fn conditions(&self) -> String {
        let patterns = as_toml::value(&json!(self.patterns));
        let keys: &[&str] = match self.aim {
            Aim::Command => &["typed"],
            Aim::Reads => &["reads"],
            Aim::Writes => &["writes"],
            Aim::ReadsAndWrites | Aim::ReadsAndEdits => &["reads", "writes"],
            Aim::Hosts => &["hosts"],
            Aim::Mcp => &["mcp"],
            Aim::Skill => &["skill"],
            Aim::Starts => &["starts"],
            Aim::Tool => &["tool"],
        };
        let mut lines = match keys {
            [key] => format!("{key} = {patterns}\n"),
            _ => {
                let by_no_program = r#", unless = [{ command = "*" }]"#;
                let limit = if self.aim == Aim::ReadsAndEdits { by_no_program } else { "" };
                format!(
                    "any = [\n  {{ reads = {patterns} }},\n  {{ writes = {patterns}{limit} }},\n]\n"
                )
            }
        };
        if !self.exceptions.is_empty() {
            lines += "unless = [\n";
            for exception in &self.exceptions {
                for key in keys {
                    lines += &format!("  {{ {key} = {} }},\n", as_toml::value(&json!(exception)));
                }
            }
            lines += "]\n";
        }
        lines
    }
}
