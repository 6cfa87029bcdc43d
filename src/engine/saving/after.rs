//! After a call: saves what it has written, and notices what an unknown program has destroyed.

use super::{Saver, call_key, real_root, roots, way_back};
use crate::hosts::situation_of;
use crate::machine::system::System;
use crate::machine::{Facts, Tree};
use crate::model::call::{Action, Call};
use crate::model::decision::Decision;
use crate::store::log::Record;
use crate::store::undo::{
    CLOCK_TICK, Fate, Register, Sharing, Span, Status, Tracker, Watched, now,
};
use crate::text::path;
use std::time::{Duration, Instant};

/// Of a larger project only so many files are looked at, unless one of them is destroyed.
const MOST_CHECKED: usize = 1024;
/// A larger file is saved only once it is in danger.
const LARGEST_SAVED: u64 = 1 << 20;
/// Whatever is left undone here, the next scan does.
const PATIENCE: Duration = Duration::from_millis(500);

/// Returns what the agent and the user should be told.
pub fn after_call(system: &System, call: &Call) -> Vec<String> {
    let (starts, key, ended) = (situation_of(call).starts(system), call_key(call), now());
    let mut notices = Vec::new();
    for root in roots(&starts.projects) {
        let register = Register::read(system.state(), &real_root(system, root));
        let (span, written) = (register.open_span(&key), register.due_from(&key));
        if span.is_none() && written.is_empty() {
            continue;
        }
        let policy = starts.loaded_once(system);
        let Some(saver) = Saver::new(system, &policy, call) else { break };
        let deadline = Instant::now() + PATIENCE;
        let Ok(mut tracker) = Tracker::open(
            system.state(),
            &register.root,
            saver.settings,
            Sharing::Shared,
            deadline,
        ) else {
            continue;
        };
        let span = span.map(|span| Span { ended: Some(ended), ..span });
        let (rescued, lost) =
            span.as_ref().map(|span| saver.destroyed(&mut tracker, span)).unwrap_or_default();
        for known in written {
            let is_small = Status::of_file(&known.path)
                .is_ok_and(|found| found.is_some_and(|found| found.size <= LARGEST_SAVED));
            if is_small && !saver.is_spare(&known.path) {
                tracker.save(known);
            }
        }
        let id = span.as_ref().map(|span| span.incident.id.clone()).unwrap_or_default();
        span.into_iter().for_each(|span| tracker.note_span(span));
        if tracker.commit().is_err() || rescued == 0 {
            continue;
        }
        // Only an analysis tells which of the call's words must stay out of the log.
        let call = Some(Call { action: Action::Other, ..call.clone() });
        Record { call, rescued, ..Record::new(&Decision::default()) }.append(system.state());
        if !lost.is_empty() {
            let (names, way_back) = (saver.named(&lost), way_back(&lost, &id));
            notices.push(format!(
                "hx-hook: this call has deleted or cut unsaved work: {names}. {way_back}"
            ));
        }
    }
    notices
}

impl Saver<'_> {
    /// Lists what has changed, and returns how many files of work this call has destroyed, and
    /// those of them that are the work of others.
    fn destroyed(&self, tracker: &mut Tracker, span: &Span) -> (usize, Vec<String>) {
        let (mut watched, is_all) = tracker.register.sample(MOST_CHECKED);
        let is_gone = |known: &Watched| {
            known.version.is_some()
                && !known.is_listed
                && matches!(Status::at(&known.path), Ok(None))
        };
        if !is_all && watched.values().any(is_gone) {
            watched = tracker.register.watched();
        }
        let (mut count, mut lost, mut last_folder) = (0, Vec::new(), Default::default());
        for (file, mut known) in watched {
            let Some((fate, incident)) = tracker.check(&mut known) else { continue };
            let is_ignored = known.found.is_ignored();
            let is_work = fate == Fate::Destroyed
                && incident == span.incident.id
                && (is_ignored || !span.moves_files)
                && self.is_worth_telling(&known)
                && !(is_ignored && self.is_made_again(&file, span, &mut last_folder));
            count += usize::from(is_work);
            lost.extend((is_work && !known.is_work_of(&span.session)).then_some(file));
            tracker.note(known);
        }
        (count, lost)
    }

    /// Whether the call has written the ignored file anew, or another of its type beside it, as a
    /// test run or a build does. `last` remembers the answer for one folder and type.
    fn is_made_again(&self, file: &str, span: &Span, last: &mut (String, bool)) -> bool {
        let folder = path::parent(file).unwrap_or("/");
        let ending = path::name(file).rfind('.').map_or("", |at| &path::name(file)[at..]);
        let is_new = |name: &str| {
            let found = || Status::of_file(&path::join(folder, name)).ok().flatten();
            name.ends_with(ending)
                && found().is_some_and(|found| found.modified + CLOCK_TICK >= span.incident.time)
        };
        let kind = [folder, "/", ending].concat();
        if last.0 != kind {
            *last = (kind, self.system.list(folder).iter().any(|(name, _)| is_new(name)));
        }
        last.1
    }
}
