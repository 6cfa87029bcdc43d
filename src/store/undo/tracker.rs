//! Keeps a register in step with the disk, and notes each version that has been displaced.

use super::copies::Copies;
use super::history::{Displaced, Fate, Incident};
use super::register::{HISTORY, INDEX, RECENT, ROOT, Register, SPANS, Span, Watched};
use super::version::{SECOND, Status, link_above, now};
use super::{Sharing, Unsavable, lines, lock};
use crate::data::format::policy::UndoSettings;
use crate::store::record;
use crate::text::{order, path};
use std::collections::BTreeMap;
use std::fs::File;
use std::time::{Instant, SystemTime};

/// A call that has not ended after this long is taken to have ended.
const LONGEST_CALL: u64 = 3600 * SECOND;
/// So many calls and writes that may still be running outlast a scan.
const MOST_RUNNING: usize = 32;
/// In bytes. Calls read what has been added since the last scan.
const MOST_CLUTTER: u64 = 64 << 10;

pub struct Tracker {
    pub register: Register,
    pub copies: Copies,
    /// What has been learnt, until it is written.
    noted: Vec<Watched>,
    incidents: Vec<Incident>,
    spans: Vec<Span>,
    opened: SystemTime,
    _lock: File,
}

/// What a call is about to do to a version. The fields are those of [`Displaced`].
pub struct Displacement {
    pub fate: Fate,
    pub is_removed: bool,
    pub is_own: bool,
}

impl From<Fate> for Displacement {
    fn from(fate: Fate) -> Self {
        Self { fate, is_removed: false, is_own: false }
    }
}

impl Tracker {
    pub fn open(
        state: &str,
        root: &str,
        settings: UndoSettings,
        sharing: Sharing,
        deadline: Instant,
    ) -> Result<Self, Unsavable> {
        let (register, copies) =
            (Register::read(state, root), Copies::open(state, settings, deadline)?);
        let _lock = lock(&register.folder, sharing, deadline)?;
        let (noted, incidents, spans) = Default::default();
        Ok(Self { register, copies, noted, incidents, spans, opened: SystemTime::now(), _lock })
    }

    /// Saves the file as it is now. Returns whether that has taught anything.
    pub fn observe(&mut self, known: &mut Watched, verifies: bool) -> Result<bool, Unsavable> {
        let version = self.copies.save(&known.path, known.version.as_ref(), verifies)?;
        match (&known.version, &version) {
            (None, None) => return Ok(false),
            (Some(old), Some(new)) if old.seen == new.seen => return Ok(false),
            (Some(old), Some(new)) if old.is_same(new) => {}
            _ => {
                let status = version.as_ref().map(|version| version.status);
                self.displace(known, status);
                known.author = status.and_then(|status| self.register.author(known, &status));
                (known.is_listed, known.due) = (false, None);
            }
        }
        known.version = version;
        Ok(true)
    }

    /// Saves a file that no call is known to endanger, so a failure stops nothing.
    pub fn save(&mut self, mut known: Watched) {
        if self.observe(&mut known, false).unwrap_or(false) {
            self.note(known);
        }
    }

    /// Notes that a version is no longer on disk, without saving what is there in its place.
    /// Returns what became of it, and the id of the incident.
    pub fn check(&mut self, known: &mut Watched) -> Option<(Fate, String)> {
        let old = known.version.as_ref()?;
        let status = Status::in_place_of(old, &known.path).ok()?;
        (Some(old.status) != status).then(|| self.displace(known, status))?
    }

    /// Puts the known version into the history, under the call that was running when it went.
    fn displace(&mut self, known: &mut Watched, found: Option<Status>) -> Option<(Fate, String)> {
        let version = known.version.clone().filter(|_| !known.is_listed)?;
        // A delete leaves its time on the nearest folder that is left.
        let trace = found.or_else(|| {
            path::ancestors(link_above(&known.path).unwrap_or(&known.path))
                .find_map(|above| Status::at(above).ok()?)
        });
        let time = trace.map_or_else(now, |trace| trace.changed);
        let span = self.register.span_at(time);
        let is_cut = found.is_none_or(|found| found.size * 2 < version.status.size);
        let is_moved = span.is_some_and(|span| span.only_moves) && !known.found.is_ignored();
        let fate = if is_cut && !is_moved { Fate::Destroyed } else { Fate::Edited };
        let is_own = span.is_some_and(|span| known.is_work_of(&span.session));
        let (span, is_removed) = (span.map(|span| span.incident.clone()), found.is_none());
        let path = known.path.clone();
        let file = Displaced { path, fate, is_target: false, is_removed, is_own, version };
        self.add_to_history(span.as_ref(), file);
        known.is_listed = true;
        Some((fate, span.map(|incident| incident.id).unwrap_or_default()))
    }

    /// Puts the known version into the history as a target of this incident.
    pub fn list(&mut self, incident: Option<&Incident>, known: &mut Watched, how: Displacement) {
        if let Some(version) = known.version.clone() {
            let (path, Displacement { fate, is_removed, is_own }) = (known.path.clone(), how);
            let file = Displaced { path, fate, is_target: true, is_removed, is_own, version };
            self.add_to_history(incident, file);
            known.is_listed = true;
        }
    }

    /// With no incident, it goes with the others that no call is known for.
    fn add_to_history(&mut self, incident: Option<&Incident>, file: Displaced) {
        let is_it = |one: &Incident| incident.map_or(one.cause.is_none(), |it| it.id == one.id);
        let at = self.incidents.iter().position(is_it).unwrap_or_else(|| {
            self.incidents.push(incident.cloned().unwrap_or_else(|| Incident::new(None)));
            self.incidents.len() - 1
        });
        self.incidents[at].files.push(file);
    }

    pub fn note(&mut self, watched: Watched) {
        self.noted.push(watched);
    }

    pub fn note_span(&mut self, span: Span) {
        self.spans.push(span);
    }

    /// Adds what has been learnt to the register.
    pub fn commit(&mut self) -> Result<(), Unsavable> {
        let texts = [
            (HISTORY, lines::joined(&std::mem::take(&mut self.incidents))),
            (RECENT, lines::joined(&std::mem::take(&mut self.noted))),
            (SPANS, lines::joined(&std::mem::take(&mut self.spans))),
        ];
        // Only the history lasts past the next scan.
        if !texts[0].1.is_empty() {
            self.copies.count(texts[0].1.len() as i64)?;
        }
        texts
            .iter()
            .try_for_each(|(name, text)| Ok(lines::append(&self.register.file(name), text)?))
    }

    /// Whether so much has been added that a scan would make calls quicker.
    pub fn is_cluttered(&self) -> bool {
        let size =
            |name| Status::at(&self.register.file(name)).ok().flatten().map_or(0, |file| file.size);
        size(RECENT) + size(SPANS) > MOST_CLUTTER
    }

    /// Ends a scan, which has found `all`. The calls of a session whose user has spoken are over.
    pub fn commit_scan(
        &mut self,
        all: &BTreeMap<String, Watched>,
        is_news: bool,
        spoke: Option<&str>,
    ) -> Result<(), Unsavable> {
        self.commit()?;
        let (index, oldest) = (self.register.file(INDEX), now().saturating_sub(LONGEST_CALL));
        if is_news || self.register.scanned() == 0 {
            let text = lines::joined(all.values().filter(|one| one.version.is_some()));
            let before = Status::at(&index)?.map_or(0, |index| index.size);
            self.copies.count(text.len() as i64 - before as i64)?;
            record(&self.register.file(ROOT), &self.register.root)?;
            record(&index, &text)?;
        }
        File::open(&index)?.set_modified(self.opened)?;
        let mut due: Vec<_> =
            all.values().filter_map(|one| Some((one.due.as_ref()?.since, one))).collect();
        order::sort_by_key(&mut due, |&(since, _)| std::cmp::Reverse(since));
        let due = due.into_iter().take(MOST_RUNNING).map(|(_, one)| one);
        let is_running = |span: &&Span| {
            span.ended.is_none() && span.incident.time > oldest && spoke != Some(&span.session)
        };
        let running = self.register.spans().iter().filter(is_running).take(MOST_RUNNING);
        for (name, text) in [(RECENT, lines::joined(due)), (SPANS, lines::joined(running))] {
            let file = self.register.file(name);
            if text.is_empty() {
                let _ = std::fs::remove_file(file);
            } else {
                record(&file, &text)?;
            }
        }
        Ok(())
    }
}

impl Watched {
    /// Forgets a write that can no longer be on its way. Returns whether there was one.
    pub fn end_overdue_write(&mut self, spoke: Option<&str>) -> bool {
        let is_over = |due: &mut super::Due| {
            due.since + LONGEST_CALL < now()
                || due.author.as_ref().is_some_and(|author| spoke == Some(&author.session))
        };
        self.due.take_if(is_over).is_some()
    }
}
