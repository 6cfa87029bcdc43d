//! What took long to work out, and can be worked out again. Whoever reads an entry must check that
//! it still holds. One that is damaged, or from another build, counts as missing.
//!
//! An entry's file holds a [`Ticket`] for its text, that text, and then its *annex*: further texts, of
//! which a reader takes only those that it needs.

use super::{Facts, FileKind, own_files};
use crate::model::fault::FILE_LIMIT;
use crate::text::file_name::for_system;
use crate::text::packed::{self, Row};
use foldhash::quality::FixedState;
use std::fs::{self, File};
use std::hash::BuildHasher;
use std::io::Read;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::time::Duration;

const OLDEST: Duration = Duration::from_secs(7 * 24 * 3600);
/// Room for the first ticket.
const HEADER: usize = 48;
/// A damaged ticket must not ask for all memory.
const LONGEST_TEXT: usize = 256 << 20;
const PART: usize = 12 << 10;

pub struct CacheEntry {
    folder: String,
    file: String,
}

#[derive(Debug)]
pub struct Annex {
    file: File,
    path: String,
    start: usize,
}

/// Where a text starts, its length and its sum, as three packed numbers.
pub type Ticket<'t> = Row<'t>;

impl CacheEntry {
    /// `key` is all that the entry depends on and does not check by itself.
    pub fn new(facts: &dyn Facts, key: &str) -> Option<Self> {
        facts.keeps_caches().then(|| {
            let folder = [facts.state(), "/cache"].concat();
            let name = sum(&[env!("HX_HOOK_SOURCES"), key].concat());
            Self { file: format!("{folder}/{name:016x}"), folder }
        })
    }

    pub fn read(&self, facts: &dyn Facts) -> Option<(String, Annex)> {
        (facts.kind(&self.folder)? == FileKind::Folder).then_some(())?;
        let (file, mut header) = (open(&self.file)?, [0; HEADER]);
        file.read_exact_at(&mut header, 0).ok()?;
        let all = Annex { file, path: self.file.clone(), start: HEADER };
        let text = all.text(Row(str::from_utf8(&header).ok()?))?;
        let start = HEADER + text.len();
        Some((text, Annex { start, ..all }))
    }

    pub fn write(&self, facts: &dyn Facts, text: &str, annex: &str) {
        // Where a link leads, agents may write, and the files may be someone else's.
        if facts.kind(&self.folder) == Some(FileKind::Symlink) {
            return;
        }
        // Renaming over a file would make some file systems write the new one out at once.
        if fs::remove_file(&self.file).is_err() {
            own_files::forget_older(&self.folder, OLDEST);
        }
        let header = ticket(0, text, &self.file);
        let _ = own_files::record(&self.file, &format!("{header:HEADER$}{text}{annex}"));
    }

    /// Adds a text to an annex that is being put together, and returns its ticket.
    pub fn add_to(&self, annex: &mut String, text: &str) -> String {
        annex.push_str(text);
        ticket(annex.len() - text.len(), text, &self.file)
    }
}

fn ticket(start: usize, text: &str, file: &str) -> String {
    [start, text.len(), sum_in(file, text)].map(packed::number).concat()
}

impl Annex {
    /// `None` if it is damaged. The entry is then removed, so that the next call writes it anew.
    pub fn text(&self, mut ticket: Ticket) -> Option<String> {
        let (start, length) = (ticket.number().saturating_add(self.start), ticket.number());
        let mut bytes = vec![0; length.min(LONGEST_TEXT)];
        let read = self.file.read_exact_at(&mut bytes, start as u64);
        let text = read.ok().and_then(|()| String::from_utf8(bytes).ok());
        let whole = text.filter(|text| sum_in(&self.path, text) == ticket.number());
        if whole.is_none() {
            let _ = fs::remove_file(&self.path);
        }
        whole
    }
}

/// It tells damage and change, but no forgery.
pub fn sum(text: &str) -> usize {
    FixedState::default().hash_one(text) as usize
}

/// A text that has been moved to another entry counts as damaged too.
fn sum_in(file: &str, text: &str) -> usize {
    sum(file) ^ sum(text)
}

/// The sum of a file. Its stamp would be quicker, but a write through a memory map may not change that.
/// It reads in parts, since each page of memory that it touches costs time.
pub fn sum_of_file(path: &str) -> Option<usize> {
    let (mut file, mut part, mut sum) = (open(path)?, [0; PART], 0);
    for _ in 0..=FILE_LIMIT / PART {
        match file.read(&mut part).ok()? {
            0 => return Some(sum as usize),
            length => sum = FixedState::with_seed(sum).hash_one(&part[..length]),
        }
    }
    None
}

fn open(path: &str) -> Option<File> {
    // Opening a FIFO would otherwise wait for a writer.
    File::options().read(true).custom_flags(libc::O_NONBLOCK).open(for_system(path)).ok()
}
