//! The saved copies that `hx-hook undo` brings back. `docs/undo.md` describes the layout.
//!
//! Whoever writes here shares the lock on the store's folder, and a clean-up takes it alone. A copy
//! is written before the line that names it, and removed after, so a process may die at any point.

mod clean;
mod copies;
mod history;
mod lines;
mod register;
mod restore;
mod tracker;
mod version;

pub use clean::{Purge, is_clean_up_due, purge};
pub use copies::{Copies, footprint, size_of_store};
pub use history::{Cause, Displaced, Fate, Incident, id_in, incidents};
pub use register::{Author, Due, FoundAs, Register, Span, Watched};
pub use restore::{Extent, Wanted, restore, spellings, wanted};
pub use tracker::{Displacement, Tracker};
pub use version::{CLOCK_TICK, FileVersion, SECOND, Status, now};

use crate::model::call::Call;
use crate::model::fault::MIB;
use crate::text::digest;
use std::fs::{File, TryLockError};
use std::io;
use std::time::{Duration, Instant};

const KEY_LENGTH: usize = 12;
const LOCK_POLL: Duration = Duration::from_millis(2);

/// Why a file was not saved.
#[derive(Debug, thiserror::Error)]
pub enum Unsavable {
    #[error("it is over the limit of {} MiB", .0 / MIB as u64)]
    TooLarge(u64),
    #[error("the store is full")]
    Full,
    #[error("it would take too long")]
    TooSlow,
    #[error("it keeps changing")]
    Changing,
    #[error("{0}")]
    Disk(#[from] io::Error),
}

pub fn folder(state: &str) -> String {
    [state, "/undo"].concat()
}

/// A short name for several texts.
pub fn key<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    let mut key = digest(parts);
    key.truncate(KEY_LENGTH);
    key
}

pub fn session_key(call: &Call) -> String {
    key([call.host.name(), &call.session])
}

/// An empty file whose age tells when something last happened, such as a session's scan.
pub fn mark_file(state: &str, name: &str) -> String {
    [state, "/undo/marks/", name].concat()
}

#[derive(Clone, Copy, PartialEq)]
pub enum Sharing {
    Shared,
    Alone,
}

/// Locks a folder, which is made if need be, for as long as the result lives.
pub fn lock(folder: &str, sharing: Sharing, deadline: Instant) -> Result<File, Unsavable> {
    let file = File::open(folder)
        .or_else(|_| super::make_folder(folder.as_ref()).and_then(|()| File::open(folder)))?;
    loop {
        match if sharing == Sharing::Alone { file.try_lock() } else { file.try_lock_shared() } {
            Ok(()) => return Ok(file),
            Err(TryLockError::Error(error)) => return Err(error.into()),
            Err(_) if Instant::now() >= deadline => return Err(Unsavable::TooSlow),
            Err(_) => std::thread::sleep(LOCK_POLL),
        }
    }
}
