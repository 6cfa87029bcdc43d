//! JSON that is decoded only where it is looked at, so a large field that no rule needs costs
//! neither a copy nor memory.

use serde::de::{DeserializeOwned, Deserializer, MapAccess, Visitor};
use serde::{Serialize, ser::Error};
use serde_json::value::RawValue;
use std::{fmt, ops::Range, rc::Rc};

/// One undecoded value inside a shared text.
#[derive(Clone)]
pub struct Json {
    source: Rc<String>,
    range: Range<usize>,
}

impl Json {
    pub fn new(text: String) -> Self {
        Self { range: 0..text.len(), source: Rc::new(text) }
    }

    pub fn from_value(value: impl Into<serde_json::Value>) -> Self {
        Self::new(value.into().to_string())
    }

    pub fn raw(&self) -> &str {
        &self.source[self.range.clone()]
    }

    pub fn decode<T: DeserializeOwned>(&self) -> serde_json::Result<T> {
        serde_json::from_str(self.raw())
    }

    pub fn object(&self) -> serde_json::Result<Object> {
        let mut reader = serde_json::Deserializer::from_str(self.raw());
        let object = reader.deserialize_map(Fields(&self.source))?;
        reader.end().map(|()| object)
    }
}

impl fmt::Debug for Json {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.raw())
    }
}

impl Serialize for Json {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        serde_json::from_str::<&RawValue>(self.raw()).map_err(S::Error::custom)?.serialize(out)
    }
}

/// An object's fields, in their written order.
#[derive(Clone, Debug, Default)]
pub struct Object(Vec<(String, Json)>);

#[derive(Debug, thiserror::Error)]
pub enum FieldError {
    #[error("`{0}` is missing")]
    Missing(&'static str),
    #[error("`{0}`: {1}")]
    Invalid(&'static str, serde_json::Error),
}

impl Object {
    /// `null` counts as absent. Of repeated keys the last wins, as in the hosts' own parsers.
    pub fn get(&self, key: &str) -> Option<&Json> {
        let (_, value) = self.0.iter().rfind(|(name, _)| name == key)?;
        Some(value).filter(|value| value.raw() != "null")
    }

    pub fn fields(&self) -> impl Iterator<Item = (&str, &Json)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value))
    }

    /// A non-empty string that the payload may lack.
    pub fn text(&self, key: &str) -> Option<String> {
        self.get(key)?.decode().ok().filter(|text: &String| !text.is_empty())
    }

    pub fn is_true(&self, key: &str) -> bool {
        self.get(key).is_some_and(|value| value.raw() == "true")
    }

    pub fn require(&self, key: &'static str) -> Result<String, FieldError> {
        let value = self.get(key).ok_or(FieldError::Missing(key))?;
        value.decode().map_err(|error| FieldError::Invalid(key, error))
    }

    pub fn require_object(&self, key: &'static str) -> Result<Self, FieldError> {
        let value = self.get(key).ok_or(FieldError::Missing(key))?;
        value.object().map_err(|error| FieldError::Invalid(key, error))
    }

    pub fn set(&mut self, key: &str, value: impl Into<serde_json::Value>) {
        let value = Json::from_value(value);
        match self.0.iter_mut().rfind(|(name, _)| name == key) {
            Some(field) => field.1 = value,
            None => self.0.push((key.to_owned(), value)),
        }
    }
}

impl Serialize for Object {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(self.fields())
    }
}

/// No host's payload comes near this; it bounds the memory that one object can take.
const MOST_FIELDS: usize = 10_000;

struct Fields<'a>(&'a Rc<String>);

impl<'de> Visitor<'de> for Fields<'_> {
    type Value = Object;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a JSON object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Object, A::Error> {
        let mut fields = Vec::with_capacity(16);
        while let Some((key, value)) = map.next_entry::<String, &RawValue>()? {
            if fields.len() == MOST_FIELDS {
                return Err(serde::de::Error::custom(format_args!("over {MOST_FIELDS} fields")));
            }
            let start = value.get().as_ptr().addr() - self.0.as_ptr().addr();
            let range = start..start + value.get().len();
            fields.push((key, Json { source: Rc::clone(self.0), range }));
        }
        Ok(Object(fields))
    }
}

/// How `text` is spelled inside a JSON string that we have written.
pub fn inside_quotes(text: &str) -> String {
    let quoted = serde_json::Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}
