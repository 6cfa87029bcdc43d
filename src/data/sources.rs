//! What no hook needs, and is therefore kept compressed: the schema, and the shipped policies as they
//! were written, whose examples the static tables leave out.

use super::format::policy::{Examples, PolicyFile, Rule};
use once_cell::sync::{Lazy, OnceCell};

const COMPRESSED: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/sources.deflate"));

struct Source {
    name: &'static str,
    text: &'static str,
    parsed: OnceCell<Option<PolicyFile>>,
}

static SOURCES: Lazy<Vec<Source>> = Lazy::new(|| {
    let bytes = miniz_oxide::inflate::decompress_to_vec(COMPRESSED).expect("the build wrote it");
    let mut parts = crate::text::lossy(bytes).leak().split('\0');
    let next =
        || Some(Source { name: parts.next()?, text: parts.next()?, parsed: OnceCell::new() });
    std::iter::from_fn(next).collect()
});

fn named(name: &str) -> Option<&'static Source> {
    SOURCES.iter().find(|source| source.name == name)
}

pub fn schema() -> &'static str {
    named("schema").map_or("", |source| source.text)
}

pub fn examples_of(rule: &Rule) -> Examples {
    let as_written = named(&rule.origin.file).and_then(|source| {
        let file =
            source.parsed.get_or_init(|| PolicyFile::parse(source.text, rule.origin.file).ok());
        file.as_ref()?.rules.iter().find(|other| other.id == rule.id)
    });
    as_written.unwrap_or(rule).examples
}
