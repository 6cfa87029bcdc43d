//! Our entries in the layout `{"hooks": {EVENT: [{"matcher": …, "hooks": [ENTRY]}]}}`,
//! or in the flat one, `{"hooks": {EVENT: [ENTRY]}}`.

use super::json_file::{JsonFile, member, member_or, to_node};
use super::machine::Machine;
use anyhow::{Context, Result};
use jsonc_parser::cst::{CstArray, CstObject, CstObjectProp};
use serde_json::{Value, json};

pub struct NestedHooks<'a> {
    file: &'a JsonFile,
    machine: &'a Machine,
    host: &'a str,
    is_flat: bool,
}

/// One of our entries, with the group and the list that hold it.
struct Registration {
    group: Option<CstObject>,
    entries: CstArray,
    entry: CstObject,
}

impl<'a> NestedHooks<'a> {
    pub fn new(file: &'a JsonFile, machine: &'a Machine, host: &'a str) -> Self {
        Self { file, machine, host, is_flat: false }
    }

    pub fn flat(self) -> Self {
        Self { is_flat: true, ..self }
    }

    /// Leaves each event with exactly one entry of ours, which sees every tool.
    pub fn register(&self, events: &[&str], entry: &Value) -> Result<()> {
        let registered = events.iter().try_for_each(|event| self.register_for(event, "*", entry));
        registered.with_context(|| self.refusal())
    }

    /// The same for an event of which we need only what `matcher` names.
    pub fn register_matching(&self, event: &str, matcher: &str, entry: &Value) -> Result<()> {
        self.register_for(event, matcher, entry).with_context(|| self.refusal())
    }

    /// Removes our entries from every event, and whatever that leaves empty.
    pub fn remove(&self) -> Result<()> {
        let hooks = member(&self.file.root(), "hooks").with_context(|| self.refusal())?;
        let Some(hooks) = hooks else { return Ok(()) };
        let Some(events) = hooks.object_value() else { return Ok(()) };
        let had_events = !events.properties().is_empty();
        events.properties().into_iter().for_each(|event| self.remove_from(event));
        if had_events && events.properties().is_empty() {
            hooks.remove();
        }
        Ok(())
    }

    fn register_for(&self, event: &str, matcher: &str, entry: &Value) -> Result<()> {
        let groups = self.groups_of(event)?;
        let mut found = self.registrations(&groups);
        match found.iter().position(|registration| registration.covers(matcher)) {
            Some(index) => found.remove(index).update(entry),
            None if self.is_flat => drop(groups.append(to_node(entry))),
            None => drop(groups.append(to_node(&json!({"matcher": matcher, "hooks": [entry]})))),
        }
        found.into_iter().for_each(Registration::remove);
        Ok(())
    }

    fn remove_from(&self, event: CstObjectProp) {
        let Some(groups) = event.array_value() else { return };
        let had_groups = !groups.elements().is_empty();
        self.registrations(&groups).into_iter().for_each(Registration::remove);
        if had_groups && groups.elements().is_empty() {
            event.remove();
        }
    }

    fn groups_of(&self, event: &str) -> Result<CstArray> {
        let events = member_or(&self.file.root(), "hooks", &json!({}))?.object_value();
        let events = events.context("`hooks` is not an object")?;
        let groups = member_or(&events, event, &json!([]))?.array_value();
        groups.with_context(|| format!("`hooks.{event}` is not a list"))
    }

    fn registrations(&self, groups: &CstArray) -> Vec<Registration> {
        let mut found = Vec::new();
        for group in objects_in(groups) {
            if self.is_flat && self.is_ours(&group) {
                found.push(Registration { group: None, entries: groups.clone(), entry: group });
                continue;
            }
            let Some(entries) = group.array_value("hooks") else { continue };
            for entry in objects_in(&entries).filter(|entry| self.is_ours(entry)) {
                found.push(Registration {
                    group: Some(group.clone()),
                    entries: entries.clone(),
                    entry,
                });
            }
        }
        found
    }

    fn is_ours(&self, entry: &CstObject) -> bool {
        let words = entry.to_serde_value().as_ref().and_then(command_words);
        words.is_some_and(|words| self.machine.is_hook_command(&words, self.host))
    }

    fn refusal(&self) -> String {
        format!("cannot edit {}, so nothing was changed", self.file.path().display())
    }
}

impl Registration {
    fn covers(&self, wanted: &str) -> bool {
        let matcher = self.group.as_ref().and_then(|group| group.get("matcher"));
        let matcher = matcher.and_then(|matcher| matcher.to_serde_value());
        matcher.is_none_or(|matcher| matcher == "*" || matcher == "" || matcher == wanted)
    }

    /// A timeout is the user's to tune. Any other difference could let a call slip past.
    fn update(self, wanted: &Value) {
        let current = self.entry.to_serde_value().unwrap_or_default();
        let mut wanted = wanted.clone();
        if current["timeout"].as_f64().is_some_and(|timeout| timeout > 0.0) {
            wanted["timeout"] = current["timeout"].clone();
        }
        if current != wanted {
            self.entry.replace_with(to_node(&wanted));
        }
    }

    fn remove(self) {
        self.entry.remove();
        if let Some(group) = self.group.filter(|_| self.entries.elements().is_empty()) {
            group.remove();
        }
    }
}

fn objects_in(list: &CstArray) -> impl Iterator<Item = CstObject> + use<> {
    list.elements().into_iter().filter_map(|element| element.as_object())
}

/// With `args` the command is a bare program; without, it is a line of shell.
pub fn command_words(entry: &Value) -> Option<Vec<String>> {
    let command = entry["command"].as_str()?;
    let Some(args) = entry["args"].as_array() else { return shlex::split(command) };
    let args = args.iter().map(Value::as_str);
    [Some(command)].into_iter().chain(args).map(|word| word.map(str::to_owned)).collect()
}
