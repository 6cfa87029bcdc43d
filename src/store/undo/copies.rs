//! Each content once, under its digest, within the store's size limit.

use super::version::{FileVersion, Status, now};
use super::{Sharing, Unsavable, folder, lock};
use crate::data::format::policy::UndoSettings;
use crate::model::fault::MIB;
use crate::text::Digester;
use crate::text::file_name::for_system;
use once_cell::unsync::OnceCell;
use std::cell::Cell;
use std::collections::VecDeque;
use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{FileExt, OpenOptionsExt, PermissionsExt};
use std::time::Instant;

/// A file up to this size is read whole, and a larger one in such parts.
const PART: u64 = MIB as u64;
const BLOCK: u64 = 4 << 10;
/// How often a file that changes while it is read is read again.
const ATTEMPTS: usize = 3;

pub struct Copies {
    state: String,
    pub settings: UndoSettings,
    pub deadline: Instant,
    /// The bytes that did not fit.
    pub lacking: Cell<u64>,
    usage: OnceCell<File>,
    _lock: File,
}

/// What a content takes on disk.
pub fn footprint(size: u64) -> u64 {
    size.div_ceil(BLOCK).max(1) * BLOCK
}

pub(super) fn usage_file(state: &str) -> String {
    folder(state) + "/usage"
}

/// In bytes. Between clean-ups it may be too high, but never too low.
pub fn size_of_store(state: &str) -> u64 {
    File::open(usage_file(state)).map_or(0, |file| counted_in(&file))
}

fn counted_in(usage: &File) -> u64 {
    let mut bytes = [0; 8];
    usage.read_exact_at(&mut bytes, 0).map_or(0, |()| u64::from_le_bytes(bytes))
}

pub(super) fn copy_file(state: &str, content: &str) -> String {
    [state, "/undo/copies/", crate::text::path::name(content)].concat()
}

/// Passes what `from` holds to `to`, and returns its digest.
pub(super) fn pour(
    mut from: impl Read,
    mut to: impl Write,
    deadline: Option<Instant>,
) -> Result<String, Unsavable> {
    let (mut digester, mut part) = (Digester::default(), Vec::new());
    loop {
        part.clear();
        (&mut from).take(PART).read_to_end(&mut part)?;
        digester.add(&part);
        to.write_all(&part)?;
        if (part.len() as u64) < PART {
            return Ok(digester.finish());
        }
        if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            return Err(Unsavable::TooSlow);
        }
    }
}

/// A file's bytes or a symlink's target.
pub(super) fn open_content(path: &str, status: &Status) -> io::Result<Box<dyn Read>> {
    if status.is_link() {
        let target = fs::read_link(for_system(path))?.into_os_string();
        return Ok(Box::new(VecDeque::from(target.into_encoded_bytes())));
    }
    // It may have become a FIFO or a symlink since it was looked at.
    let flags = libc::O_NONBLOCK | libc::O_NOFOLLOW;
    let file = File::options().read(true).custom_flags(flags).open(for_system(path))?;
    Ok(Box::new(file.take(status.size)))
}

impl Copies {
    pub fn open(state: &str, settings: UndoSettings, deadline: Instant) -> Result<Self, Unsavable> {
        let _lock = lock(&folder(state), Sharing::Shared, deadline)?;
        let (lacking, usage) = Default::default();
        Ok(Self { state: state.to_owned(), settings, deadline, lacking, usage, _lock })
    }

    pub fn state(&self) -> &str {
        &self.state
    }

    /// Saves the file as it is now. `None` if there is none. With `verifies`, a copy that is
    /// already there is read, and made again if it is damaged.
    pub fn save(
        &self,
        path: &str,
        known: Option<&FileVersion>,
        verifies: bool,
    ) -> Result<Option<FileVersion>, Unsavable> {
        for _ in 0..ATTEMPTS {
            let seen = now();
            let found = known
                .map_or_else(|| Status::of_file(path), |known| Status::in_place_of(known, path));
            let Some(status) = found? else { return Ok(None) };
            if let Some(known) = known.filter(|known| known.is_proven_by(&status))
                && (!verifies || self.holds(&known.content, status.size, true))
            {
                return Ok(Some(FileVersion {
                    seen: if verifies { seen } else { known.seen },
                    ..known.clone()
                }));
            }
            let largest = u64::from(self.settings.file_mib) * MIB as u64;
            if status.size > largest {
                return Err(Unsavable::TooLarge(largest));
            }
            if Instant::now() >= self.deadline {
                return Err(Unsavable::TooSlow);
            }
            match self.copy(path, &status, verifies) {
                Ok(content) => return Ok(Some(FileVersion { content, seen, status })),
                Err(error) if Status::of_file(path)? == Some(status) => return Err(error),
                Err(_) => {}
            }
        }
        Err(Unsavable::Changing)
    }

    fn holds(&self, content: &str, size: u64, verifies: bool) -> bool {
        let file = copy_file(&self.state, content);
        let is_sound = || {
            let digest = File::open(&file)
                .ok()
                .and_then(|file| pour(file, io::sink(), Some(self.deadline)).ok());
            digest.is_some_and(|digest| digest == content)
        };
        fs::metadata(&file).is_ok_and(|found| found.len() == size) && (!verifies || is_sound())
    }

    fn copy(&self, path: &str, status: &Status, verifies: bool) -> Result<String, Unsavable> {
        let expect_unchanged =
            || (Status::of_file(path)? == Some(*status)).then_some(()).ok_or(Unsavable::Changing);
        let deadline = Some(self.deadline);
        if status.size < PART {
            let mut bytes = Vec::with_capacity(status.size as usize + 1);
            open_content(path, status)?.read_to_end(&mut bytes)?;
            expect_unchanged()?;
            let mut digester = Digester::default();
            digester.add(&bytes);
            let content = digester.finish();
            if self.holds(&content, status.size, verifies) {
                return Ok(content);
            }
            return self.add(status.size, verifies, &|draft| {
                private_file(draft)?.write_all(&bytes)?;
                Ok(content.clone())
            });
        }
        self.add(status.size, verifies, &|draft| {
            let content = if reflink_copy::reflink(for_system(path), draft).is_ok() {
                fs::set_permissions(draft, Permissions::from_mode(0o600))?;
                pour(File::open(draft)?, io::sink(), deadline)?
            } else {
                pour(open_content(path, status)?, private_file(draft)?, deadline)?
            };
            expect_unchanged().map(|()| content)
        })
    }

    /// `fill` writes a draft and returns its digest.
    fn add(
        &self,
        size: u64,
        verifies: bool,
        fill: &dyn Fn(&str) -> Result<String, Unsavable>,
    ) -> Result<String, Unsavable> {
        self.count(footprint(size) as i64)?;
        let draft = copy_file(&self.state, &format!("draft-{}-{}", std::process::id(), now()));
        let outcome = fill(&draft).and_then(|content| {
            let is_new = size < PART || !self.holds(&content, size, verifies);
            if is_new {
                fs::rename(&draft, copy_file(&self.state, &content))?;
            }
            Ok((content, is_new))
        });
        if !matches!(outcome, Ok((_, true))) {
            let _ = fs::remove_file(&draft);
            let _ = self.count(-(footprint(size) as i64));
        }
        outcome.map(|(content, _)| content)
    }

    /// Space is counted before it is taken, so that racing hooks cannot pass the limit together.
    pub(super) fn count(&self, bytes: i64) -> Result<(), Unsavable> {
        let usage = self.usage.get_or_try_init(|| {
            let mut options = File::options();
            options.read(true).write(true).create(true).mode(0o600).open(usage_file(&self.state))
        })?;
        usage.lock()?;
        let total = counted_in(usage).saturating_add_signed(bytes);
        let outcome = if bytes > 0 && total > u64::from(self.settings.store_mib) * MIB as u64 {
            self.lacking.set(self.lacking.get() + bytes as u64);
            Err(Unsavable::Full)
        } else {
            usage.write_all_at(&total.to_le_bytes(), 0).map_err(Unsavable::from)
        };
        usage.unlock()?;
        outcome
    }
}

fn private_file(file: &str) -> io::Result<File> {
    let create = || File::options().write(true).create_new(true).mode(0o600).open(file);
    create().or_else(|_| {
        crate::store::make_folder(crate::text::path::parent(file).unwrap_or("/").as_ref())?;
        create()
    })
}
