//! Reads the log as it grows.

use super::files;
use super::part::LogPart;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::time::UNIX_EPOCH;

/// How far each file has been read. A full file is renamed, so files are known by their inodes.
#[derive(Default)]
pub struct Tail(Vec<(u64, u64)>);

impl Tail {
    /// Takes every whole line as read. Returns the log's files, each with where its new lines start.
    pub fn advance(&mut self, state: &str) -> io::Result<Vec<(LogPart, u64)>> {
        let mut parts = Vec::new();
        for mut part in LogPart::since(state, UNIX_EPOCH) {
            let inode = part.file.metadata()?.ino();
            let at = self.0.iter().position(|known| known.0 == inode).unwrap_or_else(|| {
                self.0.push((inode, 0));
                self.0.len() - 1
            });
            // A new file can take over the inode of a pruned one.
            let start = Some(self.0[at].1).filter(|&read| read <= part.end).unwrap_or(0);
            if start < part.end {
                part.end = files::end_of_whole_lines(&part.file, part.end).unwrap_or(start);
            }
            self.0[at].1 = part.end;
            parts.push((part, start));
        }
        Ok(parts)
    }
}
