//! What hx-hook remembers between calls. Each fact is a file whose name says it all, so a
//! look-up is one system call and a change is atomic without locks.

pub mod approval;
pub mod browser;
pub mod consent;
pub mod delivery;
pub mod log;
pub mod team;

use crate::machine::Facts;
use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;
use std::time::Duration;

/// A file system's clock may run a moment ahead.
const CLOCK_SKEW: Duration = Duration::from_secs(5);

pub fn trust_record(facts: &dyn Facts, pin: &str) -> String {
    [facts.state(), "/trusted/", pin].concat()
}

pub fn make_folder(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

/// Writes a private file. `text` is only for a person who looks into the folder.
pub fn record(file: &str, text: &str) -> io::Result<()> {
    if let Some(folder) = Path::new(file).parent() {
        make_folder(folder)?;
    }
    fs::File::options()
        .write(true)
        .create(true)
        .truncate(true)
        .mode(0o600)
        .open(file)?
        .write_all(text.as_bytes())
}

pub fn is_younger(file: impl AsRef<Path>, than: Duration) -> bool {
    let age = fs::metadata(file).and_then(|found| found.modified()).map(|time| time.elapsed());
    age.is_ok_and(|age| age.map_or_else(|ahead| ahead.duration() < CLOCK_SKEW, |age| age < than))
}

pub fn forget_older(folder: &str, than: Duration) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if !is_younger(entry.path(), than) {
            let _ = fs::remove_file(entry.path());
        }
    }
}
