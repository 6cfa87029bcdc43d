//! Stores scopes and milestones. A kill at any moment leaves them whole: the table is replaced by
//! a rename, and the lock ends with its process.

use super::{forget_older, make_folder, record};
use crate::machine::Facts;
use crate::model::decision::TeamUpdate;
use crate::model::scopes::{Scope, Scopes};
use crate::text::digest;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// An agent that has been silent for this many seconds is taken to have crashed.
pub const SCOPE_LIFETIME: u64 = 30 * 60;
/// A dispatch whose agent would have shown up by now was refused, or failed.
pub const START_TIME: u64 = 3 * 60;
/// The id of the scope that stands for those of a damaged table.
pub const LOST_SCOPES: &str = "lost";
const MILESTONE_LIFETIME: Duration = Duration::from_secs(30 * 24 * 3600);

pub fn folder(facts: &dyn Facts) -> String {
    [facts.state(), "/team"].concat()
}

pub fn milestone_file(facts: &dyn Facts, session: &str, name: &str) -> String {
    format!("{}/milestones/{}", folder(facts), digest([session, name]))
}

/// A damaged table frees nothing: its copy stands in, or else one scope that holds every path.
pub fn scopes(facts: &dyn Facts) -> Scopes {
    let [table, copy] = table_files(facts);
    let read = |file| -> io::Result<Scopes> { Ok(serde_json::from_str(&facts.read(file)?)?) };
    match read(&table) {
        Ok(scopes) => scopes,
        Err(_) if !facts.exists(&table) => Scopes::default(),
        Err(_) => read(&copy).unwrap_or_else(|_| in_place_of_lost(facts.modified(&table))),
    }
}

fn table_files(facts: &dyn Facts) -> [String; 2] {
    ["scopes.json", "scopes.copy.json"].map(|name| format!("{}/{name}", folder(facts)))
}

/// It lasts as long as any scope of the lost table could have.
fn in_place_of_lost(written: Option<SystemTime>) -> Scopes {
    let written = written.and_then(|time| time.duration_since(UNIX_EPOCH).ok()).unwrap_or_default();
    let everything = Scope {
        id: LOST_SCOPES.into(),
        session: String::new(),
        agent: Some("(unknown)".into()),
        dispatch: None,
        role: None,
        paths: vec!["/".into()],
        declared: true,
        until: written.as_secs() + SCOPE_LIFETIME,
    };
    Scopes { scopes: vec![everything] }
}

/// Must be held from reading the scopes until they are stored.
pub fn lock(facts: &dyn Facts) -> io::Result<File> {
    let folder = folder(facts);
    make_folder(folder.as_ref())?;
    let file = File::options().append(true).create(true).mode(0o600).open(folder + "/lock")?;
    file.lock().map(|()| file)
}

/// Stores the milestones and the scopes. Charges go to [`budget::charge`](super::budget::charge).
pub fn update(facts: &dyn Facts, update: TeamUpdate) -> io::Result<()> {
    let folder = folder(facts);
    for (file, is_reached) in update.milestones {
        if is_reached {
            forget_older(&format!("{folder}/milestones"), MILESTONE_LIFETIME);
            record(&file, "")?;
        } else {
            let _ = fs::remove_file(file);
        }
    }
    let Some(scopes) = update.scopes else { return Ok(()) };
    let text = serde_json::to_string(&scopes)?;
    // The copy goes first, so that it is never the older of the two.
    table_files(facts).iter().rev().try_for_each(|file| record(file, &text))
}
