//! What hx-hook remembers between calls. Each fact is a file whose name says it all, so a
//! look-up is one system call and a change is atomic without locks.

pub mod approval;
pub mod asks;
pub mod browser;
pub mod budget;
pub mod cache;
pub mod consent;
pub mod delivery;
pub mod log;
pub mod team;
pub mod undo;

use crate::machine::Facts;
use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// A file system's clock may run a moment ahead.
const CLOCK_SKEW: Duration = Duration::from_secs(5);

pub fn trust_record(facts: &dyn Facts, pin: &str) -> String {
    [facts.state(), "/trusted/", pin].concat()
}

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

/// The first place in the state folder that cannot be written, and why. It leaves nothing behind.
pub fn unwritable(facts: &dyn Facts) -> Option<(PathBuf, io::Error)> {
    let mut folders = vec![
        log::files::folder(facts.state()),
        approval::folder(facts),
        team::folder(facts),
        budget::folder(facts),
        asks::folder(facts),
        trust_record(facts, "").trim_end_matches('/').to_owned(),
    ];
    let others =
        facts.list(facts.state()).into_iter().map(|(name, _)| [facts.state(), "/", &name].concat());
    folders.extend(others.filter(|other| facts.is_folder(other)));
    let in_folders = folders.iter().find_map(|folder| {
        let nearest = Path::new(folder).ancestors().find(|above| above.exists())?;
        let trial = tempfile::tempfile_in(nearest).and_then(|mut file| file.write_all(b"trial"));
        Some((nearest.to_owned(), trial.err()?))
    });
    in_folders.or_else(|| {
        let today = log::files::of_today(facts.state());
        let error = log::files::open_plainly(&today, false).err()?;
        (error.kind() != io::ErrorKind::NotFound).then(|| (today.into(), error))
    })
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
