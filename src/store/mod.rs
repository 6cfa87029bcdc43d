//! What hx-hook remembers between calls. Each fact is a file whose name says it all, so a
//! look-up is one system call and a change is atomic without locks.

pub mod approval;
pub mod asks;
pub mod browser;
pub mod budget;
pub mod consent;
pub mod delivery;
pub mod log;
pub mod team;
pub mod undo;
pub mod warnings;

pub use crate::machine::own_files::{forget_older, is_older, is_younger, make_folder, record};

use crate::machine::Facts;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub fn trust_record(facts: &dyn Facts, pin: &str) -> String {
    [facts.state(), "/trusted/", pin].concat()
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
