//! What took long to work out, and can be worked out again. Whoever reads an entry must check that
//! it still holds. One that is damaged, or from another build, counts as missing.

use super::{Facts, FileKind, own_files};
use crate::model::fault::FILE_LIMIT;
use crate::text::file_name::for_system;
use foldhash::quality::FixedState;
use rustix::fs::{Mode, OFlags};
use std::hash::BuildHasher;
use std::time::Duration;

const OLDEST: Duration = Duration::from_secs(7 * 24 * 3600);
const SUM_LENGTH: usize = 16;
const PART: usize = 12 << 10;

pub struct CacheEntry {
    folder: String,
    name: String,
}

impl CacheEntry {
    /// `key` is all that the entry depends on and does not check by itself.
    pub fn new(facts: &dyn Facts, key: &str) -> Option<Self> {
        let name = || sum([env!("HX_HOOK_SOURCES"), key]);
        facts
            .keeps_caches()
            .then(|| Self { folder: [facts.state(), "/cache"].concat(), name: name() })
    }

    fn file(&self) -> String {
        [&self.folder, "/", &self.name].concat()
    }

    pub fn read(&self, facts: &dyn Facts) -> Option<String> {
        (facts.kind(&self.folder)? == FileKind::Folder).then_some(())?;
        let mut text = String::from_utf8(facts.head(&self.file(), usize::MAX).ok()?).ok()?;
        let (content, stored) = text.split_at_checked(text.len().checked_sub(SUM_LENGTH)?)?;
        let is_whole = stored == sum([&self.name, content]);
        text.truncate(content.len());
        is_whole.then_some(text)
    }

    pub fn write(&self, facts: &dyn Facts, mut text: String) {
        // Where a link leads, agents may write, and the files may be someone else's.
        if facts.kind(&self.folder) == Some(FileKind::Symlink) {
            return;
        }
        // Renaming over a file would make some file systems write the new one out at once.
        if std::fs::remove_file(self.file()).is_err() {
            own_files::forget_older(&self.folder, OLDEST);
        }
        text += &sum([&self.name, &text]);
        let _ = own_files::record(&self.file(), &text);
    }
}

/// It tells damage and change, but no forgery.
pub fn sum(texts: [&str; 2]) -> String {
    format!("{:0SUM_LENGTH$x}", FixedState::default().hash_one(texts))
}

/// The same for a file. It reads in parts, since each page of memory that it touches costs time.
pub fn sum_of_file(path: &str) -> Option<usize> {
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let file = rustix::fs::open(&*for_system(path), flags, Mode::empty()).ok()?;
    let (mut part, mut sum) = ([0; PART], 0);
    for _ in 0..=FILE_LIMIT / PART {
        match rustix::io::read(&file, &mut part).ok()? {
            0 => return Some(sum as usize),
            length => sum = FixedState::with_seed(sum).hash_one(&part[..length]),
        }
    }
    None
}
