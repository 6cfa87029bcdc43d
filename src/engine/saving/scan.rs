//! Saves a project's unsaved work: when the user speaks, and every few minutes of a session.

use super::finder::Finder;
use super::{BUDGET, MOST_NAMED, Saver, real_root, roots};
use crate::machine::Facts;
use crate::machine::process;
use crate::store::undo::{
    self, Fate, FoundAs, Purge, SECOND, Sharing, Status, Tracker, Unsavable, Watched, footprint,
    mark_file, now, session_key,
};
use crate::store::{is_younger, record};
use crate::text::{order, path};
use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

const INTERVAL: Duration = Duration::from_secs(5 * 60);
/// How long a file outside the project is watched after a call has touched it.
const WATCH_OUTSIDE: u64 = 24 * 3600 * SECOND;
/// How long a call may take to start after its hook.
const CALL_STARTS: u64 = 60 * SECOND;
/// One project's files may take this share of the store.
const SHARE: u64 = 2;

#[derive(Clone, Copy, PartialEq)]
pub enum Occasion {
    Call,
    /// The user has spoken, on a host that can show a reply to that or cannot.
    Prompt {
        is_heard: bool,
    },
}

/// The files that a scan could not save, and why the first was not.
struct Shortfall {
    files: Vec<String>,
    cause: Unsavable,
}

impl Saver<'_> {
    pub fn scan_at_prompt(&self, is_heard: bool) -> Vec<String> {
        self.scan_if_due(Occasion::Prompt { is_heard })
    }

    /// Returns what the user should be told.
    pub(super) fn scan_if_due(&self, occasion: Occasion) -> Vec<String> {
        let (mut notices, mut deadline) = (Vec::new(), None);
        for root in roots(&self.policy.projects) {
            let mark = self.scan_mark(root);
            if occasion == Occasion::Call && is_younger(&mark, INTERVAL) {
                continue;
            }
            let deadline = *deadline.get_or_insert_with(|| self.start_budget());
            let root = real_root(self.system, root);
            let shortfall = self
                .scan(&root, occasion, deadline)
                .unwrap_or_else(|cause| Some(Shortfall { files: vec![root.clone()], cause }));
            let news = shortfall.and_then(|shortfall| self.news(&root, shortfall));
            if news.is_some() && occasion == (Occasion::Prompt { is_heard: false }) {
                // The next call scans again, and can tell.
                let _ = std::fs::remove_file(mark);
                continue;
            }
            let _ = record(&mark, "");
            // Where nothing can be remembered, telling once a prompt is the nearest to once.
            notices.extend(
                news.filter(|(told, _)| record(told, "").is_ok() || occasion != Occasion::Call)
                    .map(|(_, text)| text),
            );
        }
        if let Some(deadline) = deadline.filter(|deadline| Instant::now() + BUDGET / 2 < *deadline)
            && undo::is_clean_up_due(self.system.state())
        {
            let _ = undo::purge(self.system.state(), self.settings, &Purge::default(), deadline);
        }
        notices
    }

    pub(super) fn start_budget(&self) -> Instant {
        process::extend_deadline(BUDGET.as_secs() as u32);
        self.system.wait_longer_for_git(BUDGET - BUDGET / 3);
        Instant::now() + BUDGET
    }

    pub(super) fn scan_mark(&self, root: &str) -> String {
        mark_file(
            self.system.state(),
            &undo::key([self.call.host.name(), &self.call.session, root]),
        )
    }

    /// The mark that says that it has been told, and the line, unless that mark is there.
    fn news(&self, root: &str, Shortfall { files, cause }: Shortfall) -> Option<(String, String)> {
        let born = |file: &&String| Status::at(file).ok().flatten().map(|found| found.born);
        let is_about_files = matches!(cause, Unsavable::TooLarge(_));
        let newest = is_about_files.then(|| files.iter().max_by_key(born)).flatten();
        let subject = newest.map_or(root, String::as_str);
        let told =
            mark_file(self.system.state(), &undo::key(["told", subject, &cause.to_string()]));
        let text = format!(
            "hx-hook: undo does not cover {}: {cause}. `[undo]` in ~/.agents/policy.toml sets its limits and what it skips.",
            self.named(&by_top_folder(root, &files))
        );
        (!root.is_empty() && Status::at(&told).ok().flatten().is_none()).then_some((told, text))
    }

    fn scan(
        &self,
        root: &str,
        occasion: Occasion,
        deadline: Instant,
    ) -> Result<Option<Shortfall>, Unsavable> {
        let asked = now();
        let spoke = (occasion != Occasion::Call).then(|| session_key(self.call));
        let mut is_first_try = true;
        self.with_room(root, Sharing::Alone, deadline, &mut |tracker| {
            if std::mem::take(&mut is_first_try) && tracker.register.scanned() >= asked {
                return Ok(None);
            }
            let mut finder = Finder::new(self, deadline - BUDGET / 3);
            // A temp folder is everybody's, like a home.
            if !root.is_empty() && path::below_temp(root) != Some("") && !self.is_never_saved(root)
            {
                finder.unsaved_below(root);
            }
            let spare = finder.take_spare();
            let mut scan = Scan {
                all: tracker.register.watched(),
                is_news: !tracker.register.recent().is_empty(),
                room: (u64::from(self.settings.store_mib) << 20) / SHARE,
                shortfall: None,
                settled: if spoke.is_some() { u64::MAX } else { asked - CALL_STARTS },
                tracker,
            };
            FoundAs::ALL.into_iter().for_each(|kind| scan.save(&finder.work, kind));
            let mut shortfall = scan.shortfall.take();
            scan.save(&spare, FoundAs::Other);
            let found = order::inserted(finder.work.iter().chain(&spare).map(|(file, _)| &**file));
            scan.drop_the_rest(&found, finder.is_complete, spoke.as_deref());
            scan.tracker.commit_scan(&scan.all, scan.is_news, spoke.as_deref())?;
            if !finder.is_complete {
                shortfall = Some(Shortfall {
                    files: vec![format!("all of {root}")],
                    cause: Unsavable::TooSlow,
                });
            }
            Ok(shortfall)
        })
    }
}

/// Many files are named by their folders in the project, which is what `skip` takes.
fn by_top_folder(root: &str, files: &[String]) -> Vec<String> {
    let top = |file: &str| {
        let (top, _) = path::below(root, file)?.split_once('/')?;
        (files.len() > MOST_NAMED).then(|| format!("{root}/{top}/…"))
    };
    let names: BTreeSet<_> =
        order::inserted(files.iter().map(|file| top(file).unwrap_or_else(|| file.clone())));
    names.into_iter().collect()
}

struct Scan<'t> {
    tracker: &'t mut Tracker,
    all: BTreeMap<String, Watched>,
    /// Whether the index must be written again.
    is_news: bool,
    /// What is left of the project's share of the store.
    room: u64,
    shortfall: Option<Shortfall>,
    /// A call that saved its target before this time has run by now, or never will.
    settled: u64,
}

/// The file is still there, so a later loss is news again. Returns whether that is a change.
fn unlist(known: &mut Watched, settled: u64) -> bool {
    known.version.as_ref().is_none_or(|version| version.seen < settled)
        && std::mem::take(&mut known.is_listed)
}

impl Scan<'_> {
    /// Small and recent files go first, since time and room may run out.
    fn save(&mut self, files: &[(String, FoundAs)], kind: FoundAs) {
        let (room, mut changed, now) = (&mut self.room, Vec::new(), now());
        for (file, _) in files.iter().filter(|(_, found)| *found == kind) {
            let Ok(Some(status)) = Status::of_file(file) else { continue };
            let known = self.all.get_mut(file).filter(|known| {
                known.version.as_ref().is_some_and(|old| old.is_proven_by(&status))
            });
            if let Some(known) = known {
                self.is_news |= unlist(known, self.settled);
                self.is_news |= std::mem::replace(&mut known.found, kind) != kind;
                *room = room.saturating_sub(footprint(status.size));
            } else {
                let minutes = now.saturating_sub(status.changed) / (60 * SECOND) + 1;
                changed.push((
                    footprint(status.size).saturating_mul(minutes.isqrt()),
                    footprint(status.size),
                    file,
                ));
            }
        }
        order::sort_by(&mut changed, Ord::cmp);
        let largest = u64::from(self.tracker.copies.settings.file_mib) << 20;
        for (_, size, file) in changed {
            let known = self
                .all
                .entry(file.clone())
                .or_insert_with(|| Watched { path: file.clone(), ..Watched::default() });
            known.found = kind;
            let outcome = if size > *room && size <= largest {
                Err(Unsavable::Full)
            } else {
                self.tracker.observe(known, false)
            };
            match outcome {
                Ok(is_news) => {
                    self.is_news |= is_news;
                    unlist(known, self.settled);
                    *room = room.saturating_sub(size);
                }
                Err(cause) => {
                    // If it goes now, no notice may offer the older copy as the file.
                    self.is_news |= self.tracker.check(known).is_some();
                    let blank = Shortfall { files: Vec::new(), cause };
                    self.shortfall.get_or_insert(blank).files.push(file.clone());
                }
            }
        }
    }

    /// A file that is no unsaved work any more leaves the index, and its version joins the history.
    fn drop_the_rest(&mut self, found: &BTreeSet<&str>, is_complete: bool, spoke: Option<&str>) {
        let Self { tracker, all, is_news, .. } = self;
        let (root, now) = (tracker.register.root.clone(), now());
        all.retain(|file, known| {
            *is_news |= known.end_overdue_write(spoke);
            let status = || Status::of_file(file).ok().flatten();
            let is_unsaved = found.contains(&**file);
            let Some(version) = known.version.clone().filter(|_| !is_unsaved) else {
                return is_unsaved || known.due.is_some();
            };
            let is_outside = root.is_empty() || path::below(&root, file).is_none();
            let may_be_unsaved =
                if is_outside { version.seen + WATCH_OUTSIDE > now } else { !is_complete };
            if status() != Some(version.status) {
                tracker.check(known);
            } else if may_be_unsaved || known.due.is_some() {
                return true;
            } else if !known.is_listed {
                tracker.list(None, known, Fate::Committed.into());
            }
            *is_news = true;
            false
        });
    }
}
