//! Past calls, from the log's files or from a host's transcripts, one line at a time.

use crate::hosts::{Host, TranscriptRow};
use crate::machine::Facts;
use crate::model::decision::Decision;
use crate::model::fault::PAYLOAD_LIMIT;
use crate::store::log::Record;
use crate::text::without_bom;
use std::io::{self, BufRead, Read};
use std::path::{Path, PathBuf};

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

/// Puts the next line into `line`, cut at the payload limit, and returns its whole length.
pub fn next_line(reader: &mut impl BufRead, line: &mut Vec<u8>) -> io::Result<usize> {
    line.clear();
    let length = reader.by_ref().take(PAYLOAD_LIMIT as u64).read_until(b'\n', line)?;
    Ok(length + if line.ends_with(b"\n") { 0 } else { reader.skip_until(b'\n')? })
}

/// `None` for a line that cannot be read. A transcript's calls count as allowed.
pub fn records(line: &[u8], facts: &dyn Facts) -> Option<Vec<Record>> {
    let line = without_bom(str::from_utf8(line).ok()?).trim();
    for transcripts in Host::all().filter_map(|host| host.transcripts) {
        let TranscriptRow { time, calls } = (transcripts.row)(line, facts).ok()?;
        if !calls.is_empty() {
            let allowed = Record { time, ..Record::new(&Decision::default()) };
            let record = |call| Record { call: Some(call), ..allowed.clone() };
            return Some(calls.into_iter().map(record).collect());
        }
    }
    if line.contains("\"verdict\"")
        && let Ok(record) = serde_json::from_str::<Record>(line)
    {
        return Some(Vec::from_iter(Some(record).filter(Record::is_call)));
    }
    (line.is_empty() || line.starts_with('{') && line.ends_with('}')).then(Vec::new)
}
