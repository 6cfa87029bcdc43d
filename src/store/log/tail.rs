//! Reads the log as it grows.

use super::{Record, files};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::os::unix::fs::MetadataExt;

/// How far each file has been read. A full file is renamed, so files are known by their inodes.
#[derive(Default)]
pub struct Tail(BTreeMap<u64, u64>);

impl Tail {
    /// Visits each record that has been completed since the last time.
    pub fn read(
        &mut self,
        state: &str,
        mut visit: impl FnMut(Record) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut line = Vec::new();
        for mut file in files::list(state).iter().filter_map(|file| File::open(file).ok()) {
            let found = file.metadata()?;
            let offset = self.0.entry(found.ino()).or_default();
            // A new file can take over the inode of a pruned one.
            *offset =
                file.seek(SeekFrom::Start(if *offset > found.len() { 0 } else { *offset }))?;
            let mut reader = BufReader::new(file);
            while reader.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
                *offset += line.len() as u64;
                serde_json::from_slice(&line).map_or(Ok(()), &mut visit)?;
                line.clear();
            }
            line.clear();
        }
        Ok(())
    }
}
