//! Files of JSON lines that many processes append to.

use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Seek, SeekFrom, Write};
use std::os::unix::fs::OpenOptionsExt;

/// Empty if there is no such file.
pub fn read(file: &str) -> String {
    crate::text::lossy(fs::read(file).unwrap_or_default())
}

/// A line that a full disk or a killed process has torn is skipped.
pub fn parse<'t, T: DeserializeOwned>(
    lines: impl Iterator<Item = &'t str>,
) -> impl Iterator<Item = T> {
    lines.filter(|line| !line.is_empty()).filter_map(|line| serde_json::from_str(line).ok())
}

/// Each line starts with its line break, which parts it from a torn one.
pub fn joined<'v, T: Serialize + 'v>(values: impl IntoIterator<Item = &'v T>) -> String {
    let mut text = String::new();
    for line in values.into_iter().filter_map(|value| serde_json::to_string(value).ok()) {
        text.extend(["\n", &line]);
    }
    text
}

pub fn append(file: &str, text: &str) -> io::Result<()> {
    if text.is_empty() {
        return Ok(());
    }
    File::options().append(true).create(true).mode(0o600).open(file)?.write_all(text.as_bytes())
}

/// Finds a line of a sorted file, without reading the rest.
pub fn bisect<T: DeserializeOwned>(
    file: &str,
    order: impl Fn(&T) -> std::cmp::Ordering,
) -> Option<T> {
    let mut reader = BufReader::with_capacity(1 << 10, File::open(file).ok()?);
    let (mut low, mut high) = (0, reader.get_ref().metadata().ok()?.len());
    let mut line = Vec::new();
    while low < high {
        let middle = low.midpoint(high);
        reader.seek(SeekFrom::Start(middle)).ok()?;
        let skipped = reader.skip_until(b'\n').ok()? as u64;
        line.clear();
        reader.read_until(b'\n', &mut line).ok()?;
        match serde_json::from_str(str::from_utf8(&line).unwrap_or_default())
            .ok()
            .map(|value| (order(&value), value))
        {
            Some((std::cmp::Ordering::Equal, value)) => return Some(value),
            Some((std::cmp::Ordering::Less, _)) => low = middle + skipped,
            _ => high = middle,
        }
    }
    None
}
