//! Past calls, from the log's files or from a host's transcripts.

use crate::hosts::{Host, TranscriptRow};
use crate::machine::Facts;
use crate::model::decision::Decision;
use crate::model::fault::PAYLOAD_LIMIT;
use crate::store::log::Record;
use crate::text::without_bom;
use anyhow::Context;
use indicatif::ProgressBar;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

const BATCH_BYTES: usize = 256 << 10;

/// The file itself, or the `.jsonl` files anywhere in a folder.
pub fn files_at(path: &Path) -> io::Result<Vec<PathBuf>> {
    if !path.metadata()?.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut files = Vec::new();
    for entry in path.read_dir()? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            files.extend(files_at(&entry.path())?);
        } else if entry.path().extension().is_some_and(|end| end == "jsonl") {
            files.push(entry.path());
        }
    }
    files.sort_unstable();
    Ok(files)
}

pub fn cannot_read(file: &Path) -> String {
    format!("cannot read {}", file.display())
}

/// The lines of several files, one file after another.
pub struct Lines<'a> {
    files: &'a [PathBuf],
    open: Option<BufReader<File>>,
    progress: &'a ProgressBar,
}

impl<'a> Lines<'a> {
    pub fn of(files: &'a [PathBuf], progress: &'a ProgressBar) -> Self {
        Self { files, open: None, progress }
    }

    /// Some whole lines. One that is over the payload limit is cut there.
    pub fn next_batch(&mut self) -> anyhow::Result<Option<Vec<u8>>> {
        let Some(file) = self.files.first() else { return Ok(None) };
        let batch = self.read(file).with_context(|| cannot_read(file))?;
        if batch.is_empty() {
            (self.files, self.open) = (&self.files[1..], None);
        }
        self.progress.inc(batch.len() as u64);
        Ok(Some(batch))
    }

    fn read(&mut self, file: &Path) -> io::Result<Vec<u8>> {
        let reader = match &mut self.open {
            Some(reader) => reader,
            None => self.open.insert(BufReader::new(File::open(file)?)),
        };
        let mut batch = Vec::with_capacity(BATCH_BYTES + BATCH_BYTES / 8);
        reader.take(BATCH_BYTES as u64).read_to_end(&mut batch)?;
        reader.take(PAYLOAD_LIMIT as u64).read_until(b'\n', &mut batch)?;
        if !batch.ends_with(b"\n") {
            reader.skip_until(b'\n')?;
        }
        Ok(batch)
    }
}

/// `None` for a line that cannot be read. A transcript's calls count as allowed.
/// Each record comes with its line, if that is from the log.
pub fn records<'l>(line: &'l [u8], facts: &dyn Facts) -> Option<Vec<(Record, Option<&'l str>)>> {
    let line = without_bom(str::from_utf8(line).ok()?).trim();
    for transcripts in Host::all().filter_map(|host| host.transcripts) {
        let TranscriptRow { time, calls } = (transcripts.row)(line, facts).ok()?;
        if !calls.is_empty() {
            let allowed = Record { time, ..Record::new(&Decision::default()) };
            let record = |call| (Record { call: Some(call), ..allowed.clone() }, None);
            return Some(calls.into_iter().map(record).collect());
        }
    }
    if line.contains("\"verdict\"")
        && let Ok(record) = serde_json::from_str::<Record>(line)
    {
        return Some(Vec::from_iter(record.is_call().then_some((record, Some(line)))));
    }
    (line.is_empty() || line.starts_with('{') && line.ends_with('}')).then(Vec::new)
}
