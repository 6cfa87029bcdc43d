//! What calls have deleted or replaced.

use super::register::Register;
use super::version::{FileVersion, now};
use super::{key, lines};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

const ID_LENGTH: usize = 6;

/// The files that one call has displaced. Several lines may add to one incident.
#[derive(Clone, Serialize, Deserialize)]
pub struct Incident {
    pub id: String,
    pub time: u64,
    /// `None` if no call is known to have done it.
    pub cause: Option<Cause>,
    pub files: Vec<Displaced>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Cause {
    /// The host and the role, or `you`.
    pub agent: String,
    pub session: String,
    /// Redacted, as in the log.
    pub call: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Displaced {
    pub path: String,
    pub fate: Fate,
    pub version: FileVersion,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Fate {
    /// It went into git, and is only kept in case that is lost too.
    Committed,
    Edited,
    Destroyed,
}

impl Incident {
    pub fn new(cause: Option<Cause>) -> Self {
        let time = now();
        let mut id = key([&*time.to_string(), &std::process::id().to_string()]);
        id.truncate(ID_LENGTH);
        Self { id, time, cause, files: Vec::new() }
    }
}

/// Those of all the registers, newest first.
pub fn incidents<'l>(registers: impl IntoIterator<Item = &'l Register>) -> Vec<Incident> {
    let mut by_id = BTreeMap::<String, Incident>::new();
    for register in registers {
        for mut part in
            lines::parse::<Incident>(lines::read(&register.file(super::register::HISTORY)).lines())
        {
            let files = std::mem::take(&mut part.files);
            by_id.entry(part.id.clone()).or_insert(part).files.extend(files);
        }
    }
    let mut all: Vec<_> = by_id.into_values().collect();
    for incident in &mut all {
        // What a call found is the version that was there first.
        let by_path = incident.files.drain(..).rev().map(|file| (file.path.clone(), file));
        let by_path: BTreeMap<_, _> = by_path.collect();
        incident.files = by_path.into_values().collect();
    }
    all.sort_unstable_by_key(|incident| std::cmp::Reverse(incident.time));
    all
}
