//! Stores scopes and milestones. A kill at any moment leaves them whole: the table is replaced by
//! a rename, and the lock ends with its process.

use super::{forget_older, record};
use crate::machine::Facts;
use crate::model::decision::TeamUpdate;
use crate::model::scopes::Scopes;
use crate::text::digest;
use std::fs::{self, File};
use std::io;
use std::time::Duration;

const MILESTONE_LIFETIME: Duration = Duration::from_secs(30 * 24 * 3600);

pub fn folder(facts: &dyn Facts) -> String {
    [facts.state(), "/team"].concat()
}

pub fn milestone_file(facts: &dyn Facts, session: &str, name: &str) -> String {
    format!("{}/milestones/{}", folder(facts), digest([session, name]))
}

/// A table that cannot be read holds nothing, so that nobody is stuck behind it.
pub fn scopes(facts: &dyn Facts) -> Scopes {
    let text = facts.read(&format!("{}/scopes.json", folder(facts))).unwrap_or_default();
    serde_json::from_str(&text).unwrap_or_default()
}

/// Must be held from reading the scopes until they are stored.
pub fn lock(facts: &dyn Facts) -> io::Result<File> {
    let name = format!("{}/lock", folder(facts));
    record(&name, "")?;
    let file = File::open(name)?;
    file.lock().map(|()| file)
}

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
    let draft = format!("{folder}/scopes.new");
    record(&draft, &serde_json::to_string(&scopes)?)?;
    fs::rename(draft, format!("{folder}/scopes.json"))
}
