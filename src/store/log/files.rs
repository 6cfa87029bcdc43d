//! The log's files: one a day, split when large, and pruned by age and by total size.

use crate::store::is_older;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};
use tracing_appender::rolling::RollingFileAppender;

pub const LONGEST_LINE: usize = 64 << 10;
const LARGEST_FILE: u64 = 8 << 20;
const LARGEST_TOTAL: u64 = 64 << 20;
const OLDEST: Duration = Duration::from_secs(30 * 24 * 3600);

pub fn folder(state: &str) -> String {
    [state, "/log"].concat()
}

pub fn of_today(state: &str) -> String {
    format!("{}/{:.10}.jsonl", folder(state), super::timestamp(SystemTime::now()))
}

/// Opens a file for appending, without splitting, pruning or waiting for a FIFO's reader.
pub fn open_plainly(file: &str, may_create: bool) -> io::Result<File> {
    File::options().append(true).create(may_create).custom_flags(libc::O_NONBLOCK).open(file)
}

/// Opens the day's file. Pruning waits until a file is started, so most calls pay one `stat`.
pub(super) fn open(state: &str, day: &str) -> Option<(RollingFileAppender, String)> {
    let (folder, name) = (folder(state), [day, ".jsonl"].concat());
    let file = [&folder, "/", &name].concat();
    match fs::metadata(&file) {
        Ok(found) if !found.is_file() => return None,
        Ok(found) if found.len() < LARGEST_FILE => {}
        Ok(_) => {
            let now = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
            // The process id keeps two racing hooks from replacing each other's part.
            let _ = fs::rename(
                &file,
                format!("{folder}/{day}.{}-{}.jsonl", now.as_micros(), std::process::id()),
            );
            prune(state);
        }
        Err(_) => prune(state),
    }
    Some((RollingFileAppender::builder().filename_prefix(name).build(folder).ok()?, file))
}

/// A full disk can stop a write part of the way, and the next line would be joined to that part.
pub(super) fn drop_torn_line(file: &str) -> io::Result<()> {
    let file = File::options().read(true).write(true).open(file)?;
    let length = file.metadata()?.len();
    match end_of_whole_lines(&file, length)? {
        end if end == length => Ok(()),
        end => file.set_len(end),
    }
}

pub(super) fn end_of_whole_lines(file: &File, length: u64) -> io::Result<u64> {
    let mut tail = vec![0; length.min(LONGEST_LINE as u64) as usize];
    file.read_exact_at(&mut tail, length.saturating_sub(LONGEST_LINE as u64))?;
    Ok(length - tail.iter().rev().take_while(|&&byte| byte != b'\n').count() as u64)
}

fn prune(state: &str) {
    let mut total = LARGEST_FILE;
    for file in list(state).iter().rev() {
        total += fs::metadata(file).map_or(0, |found| found.len());
        if total > LARGEST_TOTAL || is_older(file, OLDEST) {
            let _ = fs::remove_file(file);
        }
    }
}

/// Oldest first.
pub fn list(state: &str) -> Vec<PathBuf> {
    let entries =
        fs::read_dir(folder(state)).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut files: Vec<_> = entries
        .filter(|file| file.is_file() && file.extension().is_some_and(|end| end == "jsonl"))
        .collect();
    files.sort_unstable();
    files
}

/// Those that may hold lines since this time.
pub fn list_since(state: &str, since: SystemTime) -> Vec<PathBuf> {
    let (mut files, first_day) = (list(state), format!("{:.10}", super::timestamp(since)));
    files.retain(|file| file.file_name().is_some_and(|name| *name.to_string_lossy() >= *first_day));
    files
}
