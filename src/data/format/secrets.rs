//! `secrets.toml`: the names and the values by which a secret is known.

use super::index::spellings;
pub use super::list::List;
use super::list::Text;
use serde::{Deserialize, Deserializer, de::Error};

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SecretTable {
    pub names: SecretNames,
    pub values: SecretValues,
    pub scan: SecretScan,
    pub issuers: Issuers,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SecretNames {
    pub secret: NameShapes,
    pub harmless: NameShapes,
    pub suspect: NameShapes,
    pub telling: NameShapes,
    pub shown: NameShapes,
    pub shown_fields: NameShapes,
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
    pub webhooks: Alternatives,
    pub services: Alternatives,
    pub public: Alternatives,
    pub ids: Alternatives,
    pub dummies: Alternatives,
    pub everyday: Alternatives,
    pub development: Alternatives,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SecretScan {
    pub hints: Alternatives,
    pub options: Text,
    pub packages: Alternatives,
    pub samples: Alternatives,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Issuer {
    pub name: Text,
    pub prefixes: Alternatives,
    #[serde(default)]
    pub also: Text,
    pub least: u8,
    pub most: Option<u8>,
    #[serde(default)]
    pub telling: bool,
    #[serde(default)]
    pub public_near: Text,
}

#[derive(Clone, Copy, Debug)]
pub struct Issuers {
    pub all: List<Issuer>,
    /// A bit for the first three bytes of each prefix, so that most words are turned down at once.
    pub starts: [u64; 64],
}

impl Issuers {
    /// Each issuer with whose prefix the text starts, and what follows that prefix.
    pub fn of<'t>(&self, text: &'t str) -> impl Iterator<Item = (&'static Issuer, &'t str)> {
        let may_start = start_bit(text).is_some_and(|(at, bit)| self.starts[at] & bit != 0);
        let issuers = if may_start { self.all.0 } else { &[] };
        let first = text.as_bytes().first().copied().unwrap_or_default();
        let may_fit = move |issuer: &&Issuer| issuer.prefixes.0.as_bytes().contains(&first);
        issuers.iter().filter(may_fit).filter_map(|issuer| {
            Some((issuer, issuer.prefixes.iter().find_map(|prefix| text.strip_prefix(prefix))?))
        })
    }
}

fn start_bit(text: &str) -> Option<(usize, u64)> {
    let &[a, b, c] = text.as_bytes().first_chunk()?;
    let hash = u32::from_le_bytes([a, b, c, 0]).wrapping_mul(0x9e37_79b1) >> 20;
    Some((hash as usize / 64, 1 << (hash % 64)))
}

impl<'de> Deserialize<'de> for Issuers {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Written {
            all: Vec<Issuer>,
        }
        let Written { all } = Written::deserialize(source)?;
        let mut starts = [0; 64];
        for prefix in all.iter().flat_map(|issuer| issuer.prefixes.iter()) {
            let too_short = || D::Error::custom(format!("`{prefix}` is shorter than three bytes"));
            let (at, bit) = start_bit(prefix).ok_or_else(too_short)?;
            starts[at] |= bit;
        }
        Ok(Self { all: all.into_iter().collect(), starts })
    }
}

/// Every spelling of some patterns, each behind a character that gives its length. As one text they lie on one page.
#[derive(Clone, Copy, Debug)]
pub struct Alternatives(pub Text);

impl Alternatives {
    pub fn iter(self) -> impl Iterator<Item = &'static str> {
        let mut rest = self.0.0;
        std::iter::from_fn(move || {
            let (one, after) = rest.split_at(1 + usize::from(*rest.as_bytes().first()?));
            rest = after;
            Some(one.split_at(1).1)
        })
    }

    /// Whether one that ends in this byte fits. Names are held against long lists, and most
    /// entries are passed over at this first look.
    pub fn any_ending_in(self, last: u8, fits: &dyn Fn(&str) -> bool) -> bool {
        let (all, mut at) = (self.0.0, 0);
        while let Some(&length) = all.as_bytes().get(at) {
            let (start, end) = (at + 1, at + 1 + usize::from(length));
            if all.as_bytes()[end - 1] == last && fits(&all[start..end]) {
                return true;
            }
            at = end;
        }
        false
    }
}

impl<'de> Deserialize<'de> for Alternatives {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        let patterns = List::<Text>::deserialize(source)?;
        let mut all = String::new();
        for spelling in patterns.iter().flat_map(|pattern| spellings(pattern)) {
            for one in spelling.split_ascii_whitespace() {
                let length = i8::try_from(one.len()).map_err(D::Error::custom)?;
                all.push(char::from(length.cast_unsigned()));
                all += one;
            }
        }
        Ok(Self(all.into()))
    }
}
