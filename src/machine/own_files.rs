//! Writes and prunes the files of the state folder.

use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;
use std::time::Duration;

/// A file system's clock may run a moment ahead.
const CLOCK_SKEW: Duration = Duration::from_secs(5);

pub fn make_folder(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

/// Writes a private file whole or not at all, since its being there may be what counts.
pub fn record(file: &str, text: &str) -> io::Result<()> {
    let folder = Path::new(file).parent().ok_or(io::ErrorKind::InvalidInput)?;
    make_folder(folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(text.as_bytes())?;
    draft.persist(file)?;
    Ok(())
}

pub fn is_younger(file: impl AsRef<Path>, than: Duration) -> bool {
    let age = fs::metadata(file).and_then(|found| found.modified()).map(|time| time.elapsed());
    age.is_ok_and(|age| age.map_or_else(|ahead| ahead.duration() < CLOCK_SKEW, |age| age < than))
}

/// A file dated ahead is neither younger nor older: it proves nothing, but is kept.
pub fn is_older(file: impl AsRef<Path>, than: Duration) -> bool {
    let time = fs::metadata(file).and_then(|found| found.modified());
    time.is_ok_and(|time| time.elapsed().is_ok_and(|age| age >= than))
}

pub fn forget_older(folder: &str, than: Duration) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if is_older(entry.path(), than) {
            let _ = fs::remove_file(entry.path());
        }
    }
}
