//! Keeps the store within its age and its size, and drops what a person wants forgotten.

use super::copies::{copy_file, footprint, usage_file};
use super::history::{Displaced, Incident};
use super::register::{HISTORY, INDEX, RECENT, Register, SPANS, Watched};
use super::version::{FileVersion, SECOND, Status, now};
use super::{Sharing, Unsavable, folder, lines, lock, mark_file};
use crate::data::format::policy::UndoSettings;
use crate::model::fault::MIB;
use crate::store::{forget_older, is_younger, record};
use crate::text::{order, path};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::time::{Duration, Instant};

const DAY: u64 = 24 * 3600;
const INTERVAL: Duration = Duration::from_secs(DAY / 4);
const CLEANED: &str = "cleaned";
/// A full store is emptied by this share more than is needed, so that it is not full again at once.
const HEADROOM: u64 = 8;
/// A file is large if it takes this share of the store.
const LARGE: u64 = 2048;

/// What a clean-up drops beside what has expired.
#[derive(Default)]
pub struct Purge<'a> {
    /// The bytes to make room for.
    pub room: u64,
    /// Whether even the copies of files that are gone may make that room.
    pub is_urgent: bool,
    /// Contents that must stay.
    pub spared: &'a [String],
    /// Files and folders whose copies go.
    pub paths: &'a [String],
}

/// The order in which copies make room.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Worth {
    /// An earlier version of a file, or a large file that a session has made and removed.
    Little,
    LargeAndPresent,
    LargeAndLost,
    // Dropping these frees little, and they are what people most often want back.
    SmallAndPresent,
    SmallAndLost,
}

/// One project's files, in memory.
struct Books {
    register: Register,
    history: Vec<Incident>,
    index: Vec<Watched>,
    recent: Vec<Watched>,
    has_changed: bool,
}

pub fn is_clean_up_due(state: &str) -> bool {
    !is_younger(mark_file(state, CLEANED), INTERVAL)
}

/// Returns how many versions of [`Purge::paths`] it has dropped.
pub fn purge(
    state: &str,
    settings: UndoSettings,
    purge: &Purge,
    deadline: Instant,
) -> Result<usize, Unsavable> {
    let _lock = lock(&folder(state), Sharing::Alone, deadline)?;
    let age = Duration::from_secs(u64::from(settings.days) * DAY);
    forget_older(&mark_file(state, ""), age);
    // Without this mark it would only be tried again sooner.
    let _ = record(&mark_file(state, CLEANED), "");
    let mut all: Vec<_> = Register::all(state).into_iter().map(Books::read).collect();
    let oldest = now().saturating_sub(age.as_secs().saturating_mul(SECOND));
    let mut forgotten = 0;
    for books in &mut all {
        books.expire(oldest);
        books.retain(&mut |file, _, _| {
            let is_named = purge.paths.iter().any(|named| path::below(named, file).is_some());
            forgotten += usize::from(is_named);
            !is_named
        });
    }
    let in_the_way = in_the_way(&mut all, u64::from(settings.store_mib) * MIB as u64, purge);
    let (mut kept, mut total) = (BTreeSet::new(), 0);
    for books in &mut all {
        books.retain(&mut |_, version, _| !in_the_way.contains(&version.content));
        // A line that stays on a full disk names a missing copy, which is refused like a damaged one.
        let _ = books.write();
        books.retain(&mut |_, version, _| {
            kept.insert(version.content.clone());
            true
        });
        total += books.size();
    }
    for entry in fs::read_dir(copy_file(state, "")).into_iter().flatten().flatten() {
        let is_kept =
            kept.contains(&*entry.file_name().to_string_lossy()) || Instant::now() >= deadline;
        if is_kept || fs::remove_file(entry.path()).is_err() {
            total += entry.metadata().map_or(0, |found| footprint(found.len()));
        }
    }
    fs::write(usage_file(state), total.to_le_bytes())?;
    Ok(forgotten)
}

/// The contents that must go for the rest to fit. Among equals, large and old ones go first.
fn in_the_way(all: &mut [Books], limit: u64, purge: &Purge) -> BTreeSet<String> {
    let mut total: u64 = all.iter().map(Books::size).sum();
    let mut versions = Vec::new();
    for books in all {
        books.retain(&mut |file, version, displaced| {
            let is_loss = displaced.is_some_and(Displaced::is_loss);
            let is_own = displaced.is_some_and(|displaced| displaced.is_own);
            versions.push((file.to_owned(), version.clone(), is_loss, is_own));
            true
        });
    }
    let mut counted = BTreeSet::new();
    for (_, version, ..) in &versions {
        if counted.insert(&*version.content) {
            total += footprint(version.status.size);
        }
    }
    if total + purge.room <= limit {
        return BTreeSet::new();
    }
    let (mut contents, now) = (BTreeMap::new(), now());
    // The index still names a file that a call has just removed.
    let own = versions.iter().filter(|(.., is_own)| *is_own);
    let own: BTreeSet<_> = order::inserted(own.map(|(_, version, ..)| version.content.clone()));
    for (file, version, is_loss, _) in versions {
        let size = footprint(version.status.size);
        let is_large = size > limit / LARGE;
        let worth = match Status::of_file(&file).ok().flatten() {
            Some(status) if status == version.status && is_large => Worth::LargeAndPresent,
            Some(status) if status == version.status => Worth::SmallAndPresent,
            Some(_) if is_large || !is_loss => Worth::Little,
            _ if !is_large => Worth::SmallAndLost,
            _ if own.contains(&version.content) => Worth::Little,
            _ => Worth::LargeAndLost,
        };
        let burden = size.saturating_mul(now.saturating_sub(version.seen) / SECOND + 60);
        let rank = (worth, u64::MAX - burden, version.seen, size);
        let best = contents.entry(version.content).or_insert(rank);
        *best = rank.max(*best);
    }
    let mut ranked = Vec::from_iter(contents);
    order::sort_by_key(&mut ranked, |&(_, rank)| rank);
    let spared: BTreeSet<_> = order::inserted(purge.spared.iter().map(String::as_str));
    let mut doomed = BTreeSet::new();
    for (content, (worth, _, _, size)) in ranked {
        let wanted = match worth {
            Worth::Little => purge.room + limit / HEADROOM,
            Worth::LargeAndLost | Worth::SmallAndLost if !purge.is_urgent => 0,
            _ => purge.room,
        };
        if total + wanted > limit && !spared.contains(&*content) {
            total -= size;
            doomed.insert(content);
        }
    }
    doomed
}

impl Books {
    fn read(register: Register) -> Self {
        let text = |name| lines::read(&register.file(name));
        let history = lines::parse(text(HISTORY).lines()).collect();
        let index = lines::parse(text(INDEX).lines()).collect();
        Self { history, index, recent: register.recent(), register, has_changed: false }
    }

    /// What a project has now is kept for as long as agents work there.
    fn expire(&mut self, oldest: u64) {
        let before = self.history.len() + self.index.len() + self.recent.len();
        self.history.retain(|incident| incident.time >= oldest);
        if self.register.scanned() < oldest {
            self.index.clear();
            let is_fresh =
                |one: &Watched| one.version.as_ref().is_some_and(|version| version.seen >= oldest);
            self.recent.retain(|one| {
                is_fresh(one) || one.due.as_ref().is_some_and(|due| due.since >= oldest)
            });
        }
        self.has_changed = self.history.len() + self.index.len() + self.recent.len() < before;
    }

    /// Visits each version with its path, and drops those that `keeps` refuses.
    fn retain(&mut self, keeps: &mut dyn FnMut(&str, &FileVersion, Option<&Displaced>) -> bool) {
        let mut has_dropped = false;
        let mut keeps = |file: &str, version: &FileVersion, displaced: Option<&Displaced>| {
            let is_kept = keeps(file, version, displaced);
            has_dropped |= !is_kept;
            is_kept
        };
        for incident in &mut self.history {
            incident.files.retain(|file| keeps(&file.path, &file.version, Some(file)));
        }
        self.history.retain(|incident| !incident.files.is_empty());
        for Watched { path, version, .. } in self.index.iter_mut().chain(&mut self.recent) {
            version.take_if(|version| !keeps(path, version, None));
        }
        self.index.retain(|one| one.version.is_some());
        self.has_changed |= has_dropped;
    }

    fn size(&self) -> u64 {
        let files = [HISTORY, INDEX].map(|name| Status::at(&self.register.file(name)));
        files.into_iter().flatten().flatten().map(|file| file.size).sum()
    }

    fn write(&self) -> std::io::Result<()> {
        let is_empty = self.history.is_empty() && self.index.is_empty() && self.recent.is_empty();
        if is_empty && !is_younger(&self.register.folder, INTERVAL) {
            return fs::remove_dir_all(&self.register.folder);
        }
        if !is_younger(self.register.file(SPANS), INTERVAL) {
            let _ = fs::remove_file(self.register.file(SPANS));
        }
        if self.has_changed {
            let (index, scanned) =
                (self.register.file(INDEX), Duration::from_nanos(self.register.scanned()));
            record(&self.register.file(HISTORY), &lines::joined(&self.history))?;
            record(&self.register.file(RECENT), &lines::joined(&self.recent))?;
            record(&index, &lines::joined(&self.index))?;
            fs::File::open(index)?.set_modified(std::time::UNIX_EPOCH + scanned)?;
        }
        Ok(())
    }
}
