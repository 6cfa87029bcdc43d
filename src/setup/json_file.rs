//! A JSON file edited through its syntax tree, so that what is not changed keeps its bytes.

use super::edit::{FileEdit, TextFile};
use crate::text::BYTE_ORDER_MARK;
use anyhow::{Context, Result, ensure};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstObjectProp, CstRootNode};
use serde_json::{Map, Value};
use std::path::{Path, PathBuf};

pub struct JsonFile {
    file: TextFile,
    byte_order_mark: Option<char>,
    tree: CstRootNode,
    as_read: Map<String, Value>,
}

impl JsonFile {
    /// A missing or blank file counts as an empty object.
    pub fn open(path: PathBuf) -> Result<Self> {
        Self::parse(path, |json| Ok(serde_json::from_str(json)?))
    }

    /// For a host that accepts comments.
    pub fn open_with_comments(path: PathBuf) -> Result<Self> {
        Self::parse(path, |json| {
            let value = CstRootNode::parse(json, &ParseOptions::default())?.to_serde_value();
            Ok(serde_json::from_value(value.unwrap_or_else(|| Map::new().into()))?)
        })
    }

    fn parse(path: PathBuf, read: impl Fn(&str) -> Result<Map<String, Value>>) -> Result<Self> {
        let file = TextFile::read(path)?;
        let text = file.text.as_deref().unwrap_or_default();
        let (byte_order_mark, json) = match text.strip_prefix(BYTE_ORDER_MARK) {
            Some(rest) => (Some(BYTE_ORDER_MARK), rest),
            None => (None, text),
        };
        let json = if json.trim().is_empty() { "{}\n" } else { json };
        let refusal = || format!("cannot parse {}, so nothing was changed", file.path.display());
        // The tree's parser forgives comments and stray commas, for which a host drops the file.
        let as_read = read(json).with_context(refusal)?;
        let tree = CstRootNode::parse(json, &ParseOptions::default()).with_context(refusal)?;
        Ok(Self { file, byte_order_mark, tree, as_read })
    }

    pub fn path(&self) -> &Path {
        &self.file.path
    }

    pub fn root(&self) -> CstObject {
        self.tree.object_value_or_set()
    }

    pub fn is_true(&self, key: &str) -> bool {
        self.as_read.get(key) == Some(&Value::Bool(true))
    }

    /// The edit that saves the tree, unless it still means what the file does.
    pub fn into_edit(self) -> Option<FileEdit> {
        if self.tree.to_serde_value() == Some(Value::Object(self.as_read)) {
            return None;
        }
        self.file.replace_with(String::from_iter(self.byte_order_mark) + &self.tree.to_string())
    }
}

/// The member called `key`. A repeated key is refused, since a host reads only one of the two.
pub fn member(object: &CstObject, key: &str) -> Result<Option<CstObjectProp>> {
    let is_named = |member: &CstObjectProp| member.decoded_name().as_deref() == Some(key);
    let mut named = object.properties().into_iter().filter(is_named);
    let first = named.next();
    ensure!(named.next().is_none(), "the key {key:?} appears twice");
    Ok(first)
}

pub fn member_or(object: &CstObject, key: &str, empty: &Value) -> Result<CstObjectProp> {
    Ok(member(object, key)?.unwrap_or_else(|| object.append(key, to_node(empty))))
}

/// A member that already has the value keeps its bytes.
pub fn set(object: &CstObject, key: &str, value: &Value) -> Result<()> {
    let member = member_or(object, key, value)?;
    if member.to_serde_value().as_ref() != Some(value) {
        member.set_value(to_node(value));
    }
    Ok(())
}

pub fn to_node(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(to_node).collect()),
        Value::Object(members) => CstInputValue::Object(
            members.iter().map(|(key, value)| (key.clone(), to_node(value))).collect(),
        ),
    }
}
