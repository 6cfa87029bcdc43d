//! `secrets.toml`: the names and the values by which a secret is known.

use super::index::spellings;
use super::list::{List, Text};
use serde::{Deserialize, Deserializer};

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SecretTable {
    pub names: SecretNames,
    pub values: SecretValues,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SecretNames {
    pub secret: NameShapes,
    pub harmless: NameShapes,
    pub suspect: NameShapes,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NameShapes {
    pub endings: Alternatives,
    pub parts: Alternatives,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SecretValues {
    pub prefixes: Alternatives,
    pub webhooks: Alternatives,
}

/// Every spelling of some patterns, with blanks between. As one text they lie on one page.
#[derive(Clone, Copy, Debug)]
pub struct Alternatives(pub Text);

impl Alternatives {
    pub fn iter(self) -> impl Iterator<Item = &'static str> {
        self.0.0.split(' ')
    }
}

impl<'de> Deserialize<'de> for Alternatives {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        let patterns = List::<Text>::deserialize(source)?;
        let all: Vec<_> = patterns.iter().flat_map(|pattern| spellings(pattern)).collect();
        Ok(Self(all.join(" ").into()))
    }
}
