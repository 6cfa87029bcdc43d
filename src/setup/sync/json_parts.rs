//! Our list entries and settings inside a host's JSON file.

use super::Content;
use super::manifest::Part;
use super::reconcile::{Reconciliation, SyncedFile};
use crate::setup::json_file::{JsonFile, member, member_or, to_node};
use anyhow::{Context, Result};
use jsonc_parser::cst::{CstObject, CstObjectProp};
use serde_json::{Value, json};

pub fn reconcile(
    target: &SyncedFile,
    allows_comments: bool,
    changes: &mut Reconciliation,
) -> Result<()> {
    let path = &target.path;
    let open = if allows_comments { JsonFile::open_with_comments } else { JsonFile::open };
    let file = open(path.clone())?;
    let mut editor = Editor { root: file.root(), target, changes, kept: Vec::new() };
    editor
        .edit()
        .with_context(|| format!("cannot edit {}, so nothing was changed", path.display()))?;
    changes.edits.add(file.into_edit());
    Ok(())
}

struct Editor<'a> {
    root: CstObject,
    target: &'a SyncedFile,
    changes: &'a mut Reconciliation,
    kept: Vec<Part>,
}

impl Editor<'_> {
    fn edit(&mut self) -> Result<()> {
        for content in &self.target.wanted {
            match content {
                Content::Entry(keys, value) => self.put_entry(keys, value)?,
                Content::Setting(keys, value) => self.put_setting(keys, value)?,
                Content::Preamble(members) if self.root.properties().is_empty() => {
                    for (key, value) in members {
                        self.root.append(key, to_node(value));
                    }
                }
                _ => {}
            }
        }
        for part in self.target.owned.iter().filter(|part| !self.kept.contains(part)) {
            self.take_out(part)?;
        }
        self.kept.drain(..).for_each(|part| self.changes.claim(self.target, part));
        Ok(())
    }

    fn put_entry(&mut self, keys: &[&str], value: &Value) -> Result<()> {
        let list = self.member_or(keys, &json!([]))?.array_value();
        let list = list.with_context(|| format!("`{}` is not a list", keys.join(".")))?;
        let id = id_of(value).unwrap_or_default();
        let part = Part::Entry { keys: owned(keys), id: id.to_owned() };
        let old = list.elements().into_iter().find_map(|node| {
            let old = node.to_serde_value().filter(|old| id_of(old) == Some(id))?;
            Some((node, old))
        });
        match old {
            None => drop(list.append(to_node(value))),
            Some((_, old)) if !self.target.owned.contains(&part) => {
                if old != *value {
                    self.leave(id);
                }
                return Ok(());
            }
            Some((node, old)) => {
                if let Some(object) = node.as_object().filter(|_| old != *value) {
                    object.replace_with(to_node(value));
                }
            }
        }
        self.kept.push(part);
        Ok(())
    }

    fn put_setting(&mut self, keys: &[&str], value: &Value) -> Result<()> {
        let part = |value: &Value| Part::Setting { keys: owned(keys), json: value.to_string() };
        match self.chain(keys)?.last().and_then(CstObjectProp::to_serde_value) {
            Some(old) if !self.target.owned.contains(&part(&old)) => {
                if old != *value {
                    self.leave(&keys.join("."));
                }
            }
            _ => {
                self.member_or(keys, value)?.set_value(to_node(value));
                self.kept.push(part(value));
            }
        }
        Ok(())
    }

    /// Removes the part, and each list or object that this leaves empty.
    fn take_out(&self, part: &Part) -> Result<()> {
        let (Part::Entry { keys, .. } | Part::Setting { keys, .. }) = part else { return Ok(()) };
        let mut chain = self.chain(keys)?;
        let Some(last) = chain.pop() else { return Ok(()) };
        let is_gone = match (part, last.array_value()) {
            (Part::Entry { id, .. }, Some(list)) => {
                let is_it = |value: Value| id_of(&value) == Some(id);
                let mut elements = list.elements().into_iter();
                let found = elements.find(|node| node.to_serde_value().is_some_and(is_it));
                found.map(|node| node.remove()).is_some() && list.elements().is_empty()
            }
            (Part::Setting { json, .. }, _) => {
                last.to_serde_value() == serde_json::from_str(json).ok()
            }
            _ => false,
        };
        if is_gone {
            last.remove();
            let is_empty = |member: &CstObjectProp| member.to_serde_value() == Some(json!({}));
            chain.into_iter().rev().take_while(is_empty).for_each(CstObjectProp::remove);
        }
        Ok(())
    }

    /// The members along `keys`, or none if one is missing.
    fn chain(&self, keys: &[impl AsRef<str>]) -> Result<Vec<CstObjectProp>> {
        let mut chain: Vec<CstObjectProp> = Vec::new();
        for key in keys {
            let object = chain.last().map_or(Some(self.root.clone()), CstObjectProp::object_value);
            match object.map(|object| member(&object, key.as_ref())).transpose()?.flatten() {
                Some(found) => chain.push(found),
                None => return Ok(Vec::new()),
            }
        }
        Ok(chain)
    }

    fn member_or(&self, keys: &[&str], initial: &Value) -> Result<CstObjectProp> {
        let (key, above) = keys.split_last().context("a setting has no name")?;
        let object = match above {
            [] => Some(self.root.clone()),
            _ => self.member_or(above, &json!({}))?.object_value(),
        };
        let object = object.with_context(|| format!("`{}` is not an object", above.join(".")))?;
        member_or(&object, key, initial)
    }

    fn leave(&mut self, name: &str) {
        self.changes.leave(format_args!("`{name}` in {}", self.target.path.display()));
    }
}

/// A string is its own identity.
fn id_of(entry: &Value) -> Option<&str> {
    entry.as_str().or_else(|| entry["id"].as_str())
}

fn owned(keys: &[&str]) -> Vec<String> {
    keys.iter().map(|&key| key.to_owned()).collect()
}
