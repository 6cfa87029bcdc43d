//! Strings and lists that look the same in a static table and in a parsed file.
//!
//! Parsed values are leaked: a policy is read once and lives until the process ends.

use serde::de::{Deserialize, Deserializer, Error, IntoDeserializer, SeqAccess, Visitor};
use serde::{Serialize, Serializer};
use std::{fmt, marker::PhantomData, ops::Deref};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(inline))]
pub struct Text(pub &'static str);

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        self.0
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        Self(text.leak())
    }
}

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        String::deserialize(source).map(Self::from)
    }
}

/// Written as an array, or as a single string.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct List<T: 'static>(pub &'static [T]);

impl<T> Default for List<T> {
    fn default() -> Self {
        Self(&[])
    }
}

impl<T> Deref for List<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        self.0
    }
}

impl<T> FromIterator<T> for List<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self(Vec::from_iter(items).leak())
    }
}

impl<T: fmt::Debug> fmt::Debug for List<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "List(&{:?})", self.0)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for List<T> {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        source.deserialize_any(OneOrMany(PhantomData))
    }
}

struct OneOrMany<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de> + 'static> Visitor<'de> for OneOrMany<T> {
    type Value = List<T>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a string or a list")
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<List<T>, E> {
        std::iter::once(T::deserialize(text.into_deserializer())).collect()
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<List<T>, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose()).collect()
    }
}

/// A large value that is kept elsewhere, as in a box, which a static table cannot hold.
#[derive(Clone, Copy)]
pub struct Apart<T: 'static>(pub &'static T);

impl<T: fmt::Debug> fmt::Debug for Apart<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Apart(&{:?})", self.0)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Apart<T> {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        Ok(Self(Box::leak(Box::new(T::deserialize(source)?))))
    }
}

/// The keys of one table, each an enum variant, in the order that the enum declares them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Keys<T: 'static>(pub List<T>);

impl<T> Default for Keys<T> {
    fn default() -> Self {
        Self(List::default())
    }
}

impl<T> Deref for Keys<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<'de, T: Deserialize<'de> + Ord> Deserialize<'de> for Keys<T> {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        let mut keys = Vec::<T>::deserialize(source)?;
        keys.sort_unstable();
        Ok(Self(List(keys.leak())))
    }
}

/// A table with free-form keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Table<T: 'static>(pub List<(Text, T)>);

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self(List::default())
    }
}

impl<T> Table<T> {
    pub fn entries(&self) -> &'static [(Text, T)] {
        self.0.0
    }

    pub fn get(&self, key: &str) -> Option<&'static T> {
        // Most names differ in length, and a small build would call a function to see that.
        for (name, value) in self.entries() {
            if name.0.len() == key.len() && name.0 == key {
                return Some(value);
            }
        }
        None
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Table<T> {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        let entries = std::collections::BTreeMap::<Text, T>::deserialize(source)?;
        Ok(Self(entries.into_iter().collect()))
    }
}

impl<T: Serialize> Serialize for List<T> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(self.iter())
    }
}

/// As one table again.
impl<T: Serialize> Serialize for Keys<T> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let tables = self.iter().filter_map(|key| serde_json::json!(key).as_object().cloned());
        out.collect_map(tables.flatten())
    }
}

impl<T: Serialize> Serialize for Table<T> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(self.entries().iter().map(|(key, value)| (key, value)))
    }
}
