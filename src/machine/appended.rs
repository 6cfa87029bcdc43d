//! Reads what has been added to a file that only grows, such as a transcript.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::os::unix::fs::OpenOptionsExt;

/// More than this waits for the next call, so that no file makes the hook miss its deadline.
const MOST_AT_ONCE: u64 = 64 << 20;

fn open_at(path: &str, start: &dyn Fn(u64) -> u64) -> io::Result<(BufReader<File>, u64)> {
    let mut file = File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path)?;
    let found = file.metadata()?;
    if !found.is_file() {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    let start = file.seek(SeekFrom::Start(start(found.len())))?;
    Ok((BufReader::with_capacity(64 << 10, file), start))
}

fn visit_lines(mut reader: BufReader<File>, visit: &mut dyn FnMut(&str)) -> u64 {
    let (mut line, mut read) = (Vec::new(), 0);
    // A line without its end is still being written.
    while read < MOST_AT_ONCE
        && reader.read_until(b'\n', &mut line).is_ok()
        && line.ends_with(b"\n")
    {
        read += line.len() as u64;
        visit(&String::from_utf8_lossy(&line));
        line.clear();
    }
    read
}

/// Visits the whole lines after `offset`, and returns the offset after them.
pub fn lines_after(path: &str, offset: u64, visit: &mut dyn FnMut(&str)) -> u64 {
    open_at(path, &|length| offset.min(length))
        .map_or(offset, |(reader, start)| start + visit_lines(reader, visit))
}

/// Visits the lines in the file's last `bytes`. The first may lack its start.
pub fn last_lines(path: &str, bytes: u64, visit: &mut dyn FnMut(&str)) {
    if let Ok((reader, _)) = open_at(path, &|length| length.saturating_sub(bytes)) {
        visit_lines(reader, visit);
    }
}

/// The file's last `bytes`, and whether they are all of it.
pub fn end_of(path: &str, bytes: u64) -> Option<(String, bool)> {
    let (mut reader, start) = open_at(path, &|length| length.saturating_sub(bytes)).ok()?;
    let mut end = Vec::new();
    reader.read_to_end(&mut end).ok()?;
    Some((crate::text::lossy(end), start == 0))
}
