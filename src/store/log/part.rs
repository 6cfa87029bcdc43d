//! One file of the log, read from either end.

use super::files;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;
use std::time::SystemTime;

const STEP: u64 = 64 << 10;

/// It is open, so a hook may rename or prune it meanwhile.
pub struct LogPart {
    pub(super) file: File,
    /// What lies beyond is not read.
    pub(super) end: u64,
}

impl LogPart {
    /// Those that may hold lines since this time, oldest first.
    pub fn since(state: &str, since: SystemTime) -> Vec<Self> {
        let open = |name| {
            let file = File::open(name).ok()?;
            Some(Self { end: file.metadata().ok()?.len(), file })
        };
        files::list_since(state, since).into_iter().filter_map(open).collect()
    }

    /// Visits the lines from `start` on.
    pub fn forwards(
        &self,
        start: u64,
        visit: &mut dyn FnMut(&str) -> io::Result<()>,
    ) -> io::Result<()> {
        (&self.file).seek(SeekFrom::Start(start))?;
        let rest = (&self.file).take(self.end.saturating_sub(start));
        let (mut reader, mut line) = (BufReader::with_capacity(STEP as usize, rest), Vec::new());
        while reader.read_until(b'\n', &mut line)? > 0 {
            visit(text_of(&line))?;
            line.clear();
        }
        Ok(())
    }

    /// Visits the lines from the last, until one is enough. Returns whether one was.
    pub fn backwards(&self, is_enough: &mut dyn FnMut(&str) -> bool) -> bool {
        let (mut end, mut later) = (self.end, Vec::new());
        while end > 0 {
            // A long line makes for longer steps, or it would be copied over and over.
            let start = end.saturating_sub(STEP.max(later.len() as u64));
            let mut bytes = vec![0; (end - start) as usize];
            if self.file.read_exact_at(&mut bytes, start).is_err() {
                return false;
            }
            bytes.append(&mut later);
            // The first line may have begun further back.
            let first_end = || bytes.iter().position(|&byte| byte == b'\n').unwrap_or(bytes.len());
            let whole = if start == 0 { 0 } else { first_end() };
            if String::from_utf8_lossy(&bytes[whole..]).rsplit('\n').any(|it| is_enough(trim(it))) {
                return true;
            }
            bytes.truncate(whole);
            (end, later) = (start, bytes);
        }
        false
    }
}

fn text_of(line: &[u8]) -> &str {
    trim(str::from_utf8(line).unwrap_or_default())
}

fn trim(line: &str) -> &str {
    crate::text::without_bom(line).trim_ascii_end()
}
