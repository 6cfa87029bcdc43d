//! What calls have deleted or replaced.

use super::register::Register;
use super::version::{FileVersion, now};
use super::{key, lines};
use crate::text::order;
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
    /// The id of the incident under which its file was written down, if that is another.
    #[serde(skip)]
    pub split_from: Option<String>,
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
    /// Whether the call named it, and is not only thought to have changed it.
    pub is_target: bool,
    /// Whether the call left nothing in its place.
    pub is_removed: bool,
    /// Whether all that was unsaved in it came from the call's own session.
    pub is_own: bool,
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

impl Displaced {
    pub fn is_moved(&self) -> bool {
        self.is_removed && self.fate == Fate::Edited
    }

    /// As opposed to an edit, or a session's new version of its own file.
    pub fn is_loss(&self) -> bool {
        self.fate == Fate::Destroyed && (self.is_removed || !self.is_own)
    }
}

impl Incident {
    pub fn new(cause: Option<Cause>) -> Self {
        let time = now();
        let id = short_id([&*time.to_string(), &std::process::id().to_string()]);
        Self { id, time, cause, files: Vec::new(), split_from: None }
    }
}

/// The id that a line of a history starts with.
pub fn id_in(line: &str) -> Option<&str> {
    line.strip_prefix("{\"id\":\"")?.get(..ID_LENGTH)
}

pub(super) fn may_be_an_id(name: &str) -> bool {
    name.len() == ID_LENGTH
}

impl Register {
    pub fn history(&self) -> String {
        lines::read(&self.file(super::register::HISTORY))
    }
}

/// Those of all the registers, newest first. Only the lines that `may_matter` are decoded.
pub fn incidents(registers: &[Register], may_matter: &dyn Fn(&str) -> bool) -> Vec<Incident> {
    let mut by_id = BTreeMap::<String, Incident>::new();
    for register in registers {
        for mut part in
            lines::parse::<Incident>(register.history().lines().filter(|line| may_matter(line)))
        {
            let files = std::mem::take(&mut part.files);
            by_id.entry(part.id.clone()).or_insert(part).files.extend(files);
        }
    }
    let mut all = Vec::new();
    for mut incident in by_id.into_values() {
        // A call finds one version of a file. Any other has changed for another reason.
        order::sort_by(&mut incident.files, |one, other| {
            one.path.cmp(&other.path).then(other.is_target.cmp(&one.is_target))
        });
        incident.files.dedup_by(|other, found| {
            if other.path == found.path && !other.version.is_same(&found.version) {
                let id = short_id([&*incident.id, &other.path, &other.version.content]);
                all.push(Incident {
                    id,
                    time: other.version.seen,
                    cause: None,
                    files: vec![other.clone()],
                    split_from: Some(incident.id.clone()),
                });
            }
            other.path == found.path
        });
        all.push(incident);
    }
    order::sort_by_key(&mut all, |incident| std::cmp::Reverse(incident.time));
    all
}

fn short_id<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    key(parts)[..ID_LENGTH].to_owned()
}
