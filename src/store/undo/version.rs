//! A file as it is on disk, and as it was when it was saved. Times are nanoseconds since 1970.

use crate::machine::is_absent;
use crate::text::file_name::for_system;
use serde::{Deserialize, Serialize};
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::time::SystemTime;

pub const SECOND: u64 = 1_000_000_000;
pub const CLOCK_TICK: u64 = crate::machine::stamp::CLOCK_TICK.as_nanos() as u64;
const KIND_BITS: u32 = 0o170_000;
const LINK: u32 = 0o120_000;
const FILE: u32 = 0o100_000;
const FOLDER: u32 = 0o040_000;

pub fn now() -> u64 {
    nanoseconds(SystemTime::now())
}

fn nanoseconds(time: SystemTime) -> u64 {
    time.duration_since(SystemTime::UNIX_EPOCH).map_or(0, |since| since.as_nanos() as u64)
}

/// A symlink among the folders of a path.
pub(super) fn link_above(path: &str) -> Option<&str> {
    let is_link =
        |above: &&str| Status::at(above).ok().flatten().is_some_and(|found| found.is_link());
    crate::text::path::ancestors(path).skip(1).find(is_link)
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Status {
    pub mode: u32,
    pub size: u64,
    inode: u64,
    pub modified: u64,
    /// When anything about it last changed. No program can set this.
    pub changed: u64,
    /// When it was made or, where the file system does not tell, modified.
    pub born: u64,
}

impl Status {
    /// `None` if nothing is there. A symlink is not followed.
    pub fn at(path: &str) -> io::Result<Option<Self>> {
        match fs::symlink_metadata(for_system(path)) {
            Ok(found) => Ok(Some(Self::of(&found))),
            Err(error) if is_absent(&error) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// The same, but only a regular file or a symlink counts.
    pub fn of_file(path: &str) -> io::Result<Option<Self>> {
        Ok(Self::at(path)?.filter(Self::can_be_saved))
    }

    /// What stands where a version was saved. A file that is only reached through a symlink,
    /// which has taken the place of a folder, is another file.
    pub fn in_place_of(saved: &FileVersion, path: &str) -> io::Result<Option<Self>> {
        let is_there =
            |found: &Self| found.inode == saved.status.inode || link_above(path).is_none();
        Ok(Self::of_file(path)?.filter(is_there))
    }

    pub(super) fn of(found: &Metadata) -> Self {
        let modified = found.modified().map_or(0, nanoseconds);
        Self {
            mode: found.mode(),
            size: found.len(),
            inode: found.ino(),
            modified,
            changed: (found.ctime() as u64)
                .wrapping_mul(SECOND)
                .wrapping_add(found.ctime_nsec() as u64),
            born: found.created().map_or(modified, nanoseconds),
        }
    }

    pub fn can_be_saved(&self) -> bool {
        matches!(self.mode & KIND_BITS, FILE | LINK)
    }

    pub fn is_link(&self) -> bool {
        self.mode & KIND_BITS == LINK
    }

    pub fn is_folder(&self) -> bool {
        self.mode & KIND_BITS == FOLDER
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FileVersion {
    /// The digest of the file's bytes or the symlink's target, which names the copy.
    pub content: String,
    /// When it was read.
    pub seen: u64,
    pub status: Status,
}

impl FileVersion {
    pub fn is_same(&self, other: &Self) -> bool {
        self.content == other.content && self.status.mode == other.status.mode
    }

    /// Whether the status proves that the file is still this. A second change within one tick of
    /// the file system's clock would not show in it.
    pub fn is_proven_by(&self, status: &Status) -> bool {
        let tick = if status.changed.is_multiple_of(SECOND) { 2 * SECOND } else { CLOCK_TICK };
        self.status == *status && self.seen > status.changed.saturating_add(tick)
    }
}
