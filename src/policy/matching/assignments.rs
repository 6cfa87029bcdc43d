//! The variables that a write would make a file set, in a shell's syntax, JSON or TOML.

use super::Scene;
use crate::model::call::{Action, edit};
use crate::model::effect::{Kind, Target};
use crate::text::path;

const QUOTES: [char; 3] = ['"', '\'', '\\'];
const LONGEST_VALUE: usize = 256;

/// Each as `NAME=value`. What a shell command writes may come from any of its words.
pub fn written(Scene { call, facts, effects, .. }: &Scene, file: &Target) -> Vec<String> {
    // All of a call's writes to one file come to the same, so the first stands for them.
    let mut writes = effects.iter().filter_map(|effect| match &effect.kind {
        Kind::Write { target, .. } => Some(target),
        _ => None,
    });
    if writes.find(|one| one.path == file.path).is_some_and(|first| !std::ptr::eq(first, file)) {
        return Vec::new();
    }
    let before = facts.read(file.resolved()).unwrap_or_default();
    let mut text = match &call.action {
        Action::Change(changes) => {
            let own = changes.iter().filter(|one| path::name(&one.path) == path::name(&file.path));
            own.fold(before.clone(), |text, change| edit::applied(call, change, text))
        }
        other => other.to_string(),
    };
    let runs = effects.iter().filter(|effect| matches!(effect.kind, Kind::Run));
    for run in runs.filter_map(|effect| effect.by.as_ref()) {
        text.extend(["\n", &run.to_string()]);
    }
    let mut old = assignments(&before);
    old.sort_unstable();
    let mut new = assignments(&text);
    new.retain(|pair| old.binary_search(pair).is_err());
    new
}

fn assignments(text: &str) -> Vec<String> {
    let is_in_name = |c: char| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_';
    let mut found = Vec::new();
    for mut rest in text.lines().filter(|line| !line.trim_start().starts_with('#')) {
        while let Some(start) = rest.find(is_in_name) {
            let is_only_used = rest[..start].ends_with(['$', '{', '/', '^']);
            let after = rest[start..].trim_start_matches(is_in_name);
            let name = &rest[start..rest.len() - after.len()];
            rest = after;
            // fish and csh put only a blank between the two.
            let after = after.trim_start_matches(QUOTES).trim_start();
            let value = after.strip_prefix(['=', ':']).unwrap_or(after);
            let value = value.trim_start().trim_start_matches(QUOTES);
            if is_only_used || !name.contains('_') {
                continue;
            } else if value.starts_with(['$', '`', '%', '…']) {
                found.push(format!("{name}=…"));
            } else if value.starts_with(|c: char| c.is_alphanumeric() || "~/.{".contains(c)) {
                let value = value.chars().take(LONGEST_VALUE);
                let value = value.take_while(|c| !c.is_whitespace() && !QUOTES.contains(c));
                found.push(name.chars().chain(['=']).chain(value).collect());
            }
        }
    }
    found
}
