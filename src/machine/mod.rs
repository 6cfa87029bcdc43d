//! Everything that analysis and decision look up, behind one interface.

pub mod ancestors;
pub mod appended;
pub mod cache;
pub mod front_matter;
pub mod git;
pub mod listings;
pub mod memo;
pub mod own_files;
pub mod process;
pub mod sample;
pub mod snapshot;
pub mod stamp;
pub mod system;
pub mod tree;

use crate::model::fault::FILE_LIMIT;
use crate::text::{BYTE_ORDER_MARK, without_bom};
use std::io;
use std::time::SystemTime;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FileKind {
    File,
    Folder,
    Symlink,
    Special,
}

/// Files and folders: those on disk, or those that a call would have left so far.
pub trait Tree {
    /// Does not follow a symlink in the last place.
    fn kind(&self, path: &str) -> Option<FileKind>;
    fn list(&self, folder: &str) -> Vec<(String, FileKind)>;

    fn exists(&self, path: &str) -> bool {
        self.kind(path).is_some()
    }

    /// Follows symlinks.
    fn is_folder(&self, path: &str) -> bool {
        self.kind(&format!("{path}/.")) == Some(FileKind::Folder)
    }
}

pub trait Facts: Tree {
    fn home(&self) -> &str;
    /// hx-hook's own state folder.
    fn state(&self) -> &str;
    /// The running binary.
    fn binary(&self) -> &str;
    fn env(&self, name: &str) -> Option<String>;
    /// The whole environment.
    fn variables(&self) -> Vec<(String, String)>;
    /// Follows symlinks, as far as the path exists.
    fn real_path(&self, path: &str) -> String;
    /// What a symlink holds.
    fn link_target(&self, path: &str) -> Option<String>;
    /// Up to `limit` bytes from the start of a regular file.
    fn head(&self, path: &str, limit: usize) -> io::Result<Vec<u8>>;
    fn modified(&self, path: &str) -> Option<SystemTime>;
    /// Seconds since 1970.
    fn now(&self) -> u64;
    /// What git prints, or `None` if it fails or takes too long.
    fn git(&self, folder: &str, arguments: &[&str]) -> Option<String>;

    /// Whether what took long to work out may be kept in the state folder. Only a hook does so.
    fn keeps_caches(&self) -> bool {
        false
    }

    /// `None` where the files change between look-ups, as in a sample.
    fn memo(&self) -> Option<&memo::Memo> {
        None
    }

    fn read(&self, path: &str) -> io::Result<String> {
        let bytes = self.head(path, FILE_LIMIT + 1)?;
        if bytes.len() > FILE_LIMIT {
            let message = format!("it is over the limit of {} MiB", FILE_LIMIT >> 20);
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
        }
        let text = crate::text::lossy(bytes);
        Ok(if text.starts_with(BYTE_ORDER_MARK) { without_bom(&text).to_owned() } else { text })
    }

    /// A host's own folder: what `variable` names, or else `usual` in the home.
    fn host_folder(&self, variable: &str, usual: &str) -> String {
        let named = self.env(variable).filter(|folder| !folder.is_empty());
        named.unwrap_or_else(|| crate::text::path::join(self.home(), usual))
    }
}

/// Whether the error only says that there is no such file.
pub fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}
