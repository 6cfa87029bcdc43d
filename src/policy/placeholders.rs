//! Whether a write or a program would put a placeholder where a real secret is.

use super::matching::Scene;
use crate::data::format::condition::Place;
use crate::model::call::edit::OLD_TEXT_KEYS;
use crate::model::call::{Action, Call, Change, FileChange, edit};
use crate::model::effect::{Effect, Kind, Target};
use crate::secrets::detector::PLACEHOLDER_MARK as MARK;
use crate::text::path;
use std::io::ErrorKind;

/// The names in the placeholders of everything that a call may write, or look for.
fn names_in_call(call: &Call) -> Vec<String> {
    // An example and a logged call have an action, but no input.
    let own = match &call.action {
        Action::Shell(command) => Some(command.as_str()),
        Action::Change(changes) => changes.first().map(text_of),
        _ => None,
    };
    let mut texts: Vec<_> = call.input.fields().map(|(_, value)| value.raw()).collect();
    texts.extend(own.filter(|_| texts.is_empty()));
    texts.into_iter().flat_map(names).map(str::to_owned).collect()
}

fn names(text: &str) -> impl Iterator<Item = &str> {
    // Looking is much quicker than splitting.
    let text = if text.contains(MARK) { text } else { "" };
    text.split(MARK).skip(1).filter_map(|rest| rest.split([']', '\\']).next())
}

/// Still as JSON.
fn text_of(change: &FileChange) -> &str {
    change.text.as_ref().map_or("", |text| text.raw())
}

pub fn displaces_a_secret(scene: &Scene, effect: &Effect) -> bool {
    match &effect.kind {
        Kind::Write { target, .. } if effect.place == Place::ThisMachine => in_file(scene, target),
        // What is there now cannot be looked at.
        Kind::Write { .. } | Kind::Run => effect.by.as_ref().is_some_and(|run| {
            run.is_fed_a_placeholder || run.words.iter().any(|word| word.text.view().contains(MARK))
        }),
        _ => false,
    }
}

fn in_file(scene: &Scene, target: &Target) -> bool {
    let Scene { call, facts, policy, .. } = *scene;
    let in_call = scene.placeholders.get_or_init(|| names_in_call(call));
    if in_call.is_empty() {
        return false;
    }
    let changes = if let Action::Change(changes) = &call.action { &changes[..] } else { &[] };
    let own = || changes.iter().filter(|one| path::name(&one.path) == path::name(&target.path));
    // Of a patch to several files, each gets only its own part.
    let written: Vec<&str> = match changes.len() {
        0 | 1 => in_call.iter().map(String::as_str).collect(),
        _ => own().map(text_of).flat_map(names).collect(),
    };
    if written.is_empty() {
        return false;
    }
    let before = match facts.read(target.resolved()) {
        Ok(before) => before,
        Err(error) => return error.kind() == ErrorKind::FileTooLarge,
    };
    let Ok(mut secrets) = policy.secrets_in(&before, call, facts) else { return true };
    if let Some(whole) = own().rfind(|change| change.how == Change::Replace) {
        let after = edit::applied(call, whole, String::new());
        secrets.retain(|secret| !after.contains(&before[secret.range.clone()]));
    }
    if !before.contains(MARK) {
        return !secrets.is_empty();
    }
    // The file mentions placeholders itself, so only one that names a secret in it counts, and not
    // even that in an edit of such a mention.
    let old = OLD_TEXT_KEYS.iter().find_map(|key| call.input.text(key));
    let edits_a_mention = old.is_some_and(|old| {
        old.contains(MARK) && old.lines().all(|line| before.contains(line.trim()))
    });
    !edits_a_mention && secrets.iter().any(|secret| written.contains(&&*secret.name))
}
