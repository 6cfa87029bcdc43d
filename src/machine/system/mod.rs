//! The real machine behind [`Facts`].

mod git;
mod links;

use super::memo::Memo;
use super::{Facts, FileKind, Tree};
use crate::text::file_name::{for_system, from_system};
use crate::text::path;
use once_cell::unsync::OnceCell;
use std::fs::{self, FileType};
use std::io::{self, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::time::{Duration, SystemTime};

pub struct System {
    home: String,
    state: String,
    binary: OnceCell<String>,
    /// Off for a sample world, which must not depend on who runs it.
    sees_environment: bool,
    keeps_caches: bool,
    memo: Option<Memo>,
    git: git::Git,
    links: links::Links,
}

impl System {
    pub fn new() -> Self {
        let home = std::env::home_dir().unwrap_or_default();
        let mut system = Self::isolated(&home.to_string_lossy());
        if let Ok(base) = std::env::var("XDG_STATE_HOME")
            && base.starts_with('/')
        {
            system.state = path::normalise(&path::join(&base, "hx-hook"));
        }
        Self { sees_environment: true, memo: Some(Memo::default()), ..system }
    }

    pub fn with_caches() -> Self {
        Self { keeps_caches: true, ..Self::new() }
    }

    /// A machine with this home and no environment.
    pub fn isolated(home: &str) -> Self {
        let home = path::normalise(home);
        Self {
            state: path::join(&home, ".local/state/hx-hook"),
            home,
            binary: OnceCell::new(),
            sees_environment: false,
            keeps_caches: false,
            memo: None,
            git: git::Git::default(),
            links: links::Links::default(),
        }
    }

    /// Tells it that the next look-ups serve another call, with a time budget of its own.
    pub fn next_call(&self) {
        self.git.next_call();
    }

    /// The same, for work that may take longer than a decision.
    pub fn wait_longer_for_git(&self, patience: Duration) {
        self.git.wait_longer(patience);
    }
}

impl Default for System {
    fn default() -> Self {
        Self::new()
    }
}

impl Tree for System {
    fn kind(&self, path: &str) -> Option<FileKind> {
        fs::symlink_metadata(for_system(path)).ok().map(|found| kind_of(found.file_type()))
    }

    fn list(&self, folder: &str) -> Vec<(String, FileKind)> {
        let entries = fs::read_dir(for_system(folder)).into_iter().flatten().flatten();
        let described = entries.filter_map(|entry| {
            Some((from_system(entry.file_name()), kind_of(entry.file_type().ok()?)))
        });
        described.collect()
    }
}

impl Facts for System {
    fn home(&self) -> &str {
        &self.home
    }

    fn state(&self) -> &str {
        &self.state
    }

    fn binary(&self) -> &str {
        self.binary
            .get_or_init(|| std::env::current_exe().unwrap_or_default().to_string_lossy().into())
    }

    fn env(&self, name: &str) -> Option<String> {
        self.sees_environment.then(|| std::env::var(name).ok()).flatten()
    }

    fn variables(&self) -> Vec<(String, String)> {
        let text = |part: std::ffi::OsString| crate::text::lossy(part.into_encoded_bytes());
        let seen = std::env::vars_os().filter(|_| self.sees_environment);
        seen.map(|(name, value)| (text(name), text(value))).collect()
    }

    fn real_path(&self, path: &str) -> String {
        self.links.follow(path)
    }

    fn link_target(&self, path: &str) -> Option<String> {
        fs::read_link(for_system(path)).ok().map(from_system)
    }

    fn head(&self, path: &str, limit: usize) -> io::Result<Vec<u8>> {
        // Opening a FIFO would otherwise wait for a writer.
        let file =
            fs::File::options().read(true).custom_flags(libc::O_NONBLOCK).open(for_system(path))?;
        let found = file.metadata()?;
        if !found.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        // With a byte to spare, one system call reads the file and shows that it has ended.
        let mut bytes = Vec::with_capacity(limit.min((found.len() as usize).saturating_add(1)));
        if limit > 0 {
            rustix::io::read(&file, rustix::buffer::spare_capacity(&mut bytes))?;
            bytes.truncate(limit);
        }
        if bytes.len() as u64 != found.len() {
            file.take((limit - bytes.len()) as u64).read_to_end(&mut bytes)?;
        }
        Ok(bytes)
    }

    fn modified(&self, path: &str) -> Option<SystemTime> {
        fs::metadata(for_system(path)).and_then(|found| found.modified()).ok()
    }

    fn now(&self) -> u64 {
        SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
    }

    fn git(&self, folder: &str, arguments: &[&str]) -> Option<String> {
        self.git.ask(&self.home, folder, arguments)
    }

    fn keeps_caches(&self) -> bool {
        self.keeps_caches
    }

    fn memo(&self) -> Option<&Memo> {
        self.memo.as_ref()
    }
}

fn kind_of(file_type: FileType) -> FileKind {
    match file_type {
        found if found.is_file() => FileKind::File,
        found if found.is_dir() => FileKind::Folder,
        found if found.is_symlink() => FileKind::Symlink,
        _ => FileKind::Special,
    }
}
