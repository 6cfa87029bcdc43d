//! Finds the secrets in a text that is about to reach a model, the log or a commit.

use super::values;
use crate::machine::Facts;
use std::ops::Range;

/// How a placeholder starts. A secret's name and `]` follow.
pub const PLACEHOLDER_START: &str = "[hx-hook: secret ";

pub struct Detector<'a> {
    pub facts: &'a dyn Facts,
    /// The folder that the call runs in.
    pub cwd: &'a str,
}

pub struct Sighting {
    pub range: Range<usize>,
    /// The variable's name, or the kind of secret. It is safe to show and to log.
    pub name: String,
    pub sign: Sign,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sign {
    /// The value of a secret variable, or of a secret entry in one of the project's env files.
    KnownValue,
    /// An issuer's token, or a private key.
    Issued,
    /// A credential in a URL or a header, or a random-looking value under a secret's name.
    Context,
}

impl<'a> Detector<'a> {
    pub fn new(facts: &'a dyn Facts, cwd: &'a str) -> Self {
        Self { facts, cwd }
    }

    /// In order, and without overlaps.
    pub fn find(&self, text: &str) -> Vec<Sighting> {
        let sighting = |range: Range<usize>| {
            let sign =
                if values::is_token(&text[range.clone()]) { Sign::Issued } else { Sign::Context };
            Sighting { range, name: "credential".into(), sign }
        };
        values::credentials(text).into_iter().map(sighting).collect()
    }
}

/// The text with a placeholder for each sighting.
pub fn masked(text: &str, sightings: &[Sighting]) -> String {
    let (mut shown, mut from) = (String::with_capacity(text.len()), 0);
    for Sighting { range, name, .. } in sightings {
        shown.extend([&text[from..range.start], PLACEHOLDER_START, name, "]"]);
        from = range.end;
    }
    shown + &text[from..]
}
