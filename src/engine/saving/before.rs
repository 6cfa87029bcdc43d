//! Before a call: saves its known targets and, if it runs an unknown program, what has been
//! written since the last save.

use super::doomed::{Doomed, Touch};
use super::finder::{Finder, MOST_SPARE_BYTES};
use super::scan::Occasion;
use super::{Saved, Saver, call_key, real_root, roots, way_back};
use crate::analyse::Analysis;
use crate::machine::git;
use crate::model::call::Action;
use crate::model::decision::{Finding, Verdict};
use crate::secrets::redact::Redactor;
use crate::store::log::shown_command;
use crate::store::undo::{
    Author, CLOCK_TICK, Displacement, Due, Fate, Incident, Sharing, Span, Status, Tracker,
    Unsavable, Watched, session_key,
};
use crate::text::{cut, path};
use once_cell::unsync::Lazy;
use std::time::Instant;

const UNSAVED_RULE: &str = "undo.unsaved";
const LONGEST_CALL: usize = 200;
/// For more files, reading the whole register is quicker than looking up each.
const MOST_LOOKED_UP: usize = 256;

/// One call's saving.
struct Round<'r> {
    saver: &'r Saver<'r>,
    doomed: &'r Doomed,
    incident: Incident,
    session: String,
    call: String,
}

#[derive(Default)]
struct Tally {
    destroyed: usize,
    /// Unsaved work that is destroyed, and that the session did not make.
    of_others: Vec<String>,
    failure: Option<(String, Unsavable)>,
}

impl Saver<'_> {
    pub fn before_call(&self, analysis: &Analysis) -> Saved {
        let mut saved = Saved { notices: self.scan_if_due(Occasion::Call), ..Saved::default() };
        let deadline = Lazy::new(|| self.start_budget());
        let doomed = self.doomed(analysis, &|| *deadline);
        if doomed.files.is_empty() && !doomed.runs_unknown && doomed.unlisted.is_none() {
            return saved;
        }
        saved.shown_command = self.shown_command(analysis);
        let shown = saved.shown_command.as_ref().unwrap_or(&self.call.tool);
        let incident = Incident::new(Some(self.cause(cut(shown, LONGEST_CALL))));
        let round = Round {
            saver: self,
            doomed: &doomed,
            incident,
            session: session_key(self.call),
            call: call_key(self.call),
        };
        let mut failure = doomed.unlisted.clone().map(|folder| (folder, Unsavable::TooSlow));
        let mut of_others = Vec::new();
        for named in roots(&self.policy.projects) {
            let root = real_root(self.system, named);
            let is_here = |file: &str| {
                self.policy.projects.len() < 2
                    || self.policy.register_root(file, self.system) == root
            };
            let files: Vec<_> = doomed.files.iter().filter(|(file, _)| is_here(file)).collect();
            let outcome = self.with_room(&root, Sharing::Shared, *deadline, &mut |tracker| {
                let tally = round.save(tracker, &files)?;
                if tracker.is_cluttered() {
                    let _ = std::fs::remove_file(self.scan_mark(named));
                }
                Ok(tally)
            });
            let mut tally = outcome.unwrap_or_else(|cause| {
                let needed = files.iter().find(|(file, change)| round.must_be_saved(file, change));
                Tally {
                    failure: needed.map(|(file, _)| ((*file).clone(), cause)),
                    ..Tally::default()
                }
            });
            saved.files += tally.destroyed;
            of_others.append(&mut tally.of_others);
            failure = failure.or(tally.failure);
        }
        if !of_others.is_empty() {
            let (names, way_back) =
                (self.named(&of_others), way_back(&of_others, &round.incident.id));
            saved.notices.push(format!("hx-hook: saved {names} before this call deletes or replaces unsaved work. {way_back}"));
        }
        saved.objection = failure.map(|(file, cause)| {
            let subject = self.named(&[file]);
            let reason = format!(
                "{subject} is saved nowhere else, and no copy can be made for undo: {cause}."
            );
            Finding {
                subject,
                ..Finding::fixed(
                    Verdict::Ask,
                    UNSAVED_RULE,
                    reason,
                    "Move it aside, unless the user wants it gone.",
                )
            }
        });
        saved
    }

    fn shown_command(&self, analysis: &Analysis) -> Option<String> {
        let (Action::Shell(command) | Action::Powershell(command)) = &self.call.action else {
            return None;
        };
        Some(shown_command(command, &Redactor::new(&self.call.cwd, &analysis.effects, self.system)))
    }
}

impl Round<'_> {
    fn save(&self, tracker: &mut Tracker, files: &[(&String, &Touch)]) -> Result<Tally, Unsavable> {
        let mut tally = Tally::default();
        if self.doomed.runs_unknown {
            self.save_written(tracker);
        }
        let mut all = (files.len() > MOST_LOOKED_UP).then(|| tracker.register.watched());
        for &(file, change) in files {
            if Instant::now() >= tracker.copies.deadline {
                let lost = files.iter().rfind(|(_, change)| change.fate == Fate::Destroyed);
                let lost = lost.filter(|(last, _)| *last >= file).map(|(last, _)| (*last).clone());
                tally.failure = tally.failure.or(lost.map(|file| (file, Unsavable::TooSlow)));
                break;
            }
            let known = match &mut all {
                Some(all) => Watched { path: file.clone(), ..all.remove(file).unwrap_or_default() },
                None => tracker.register.find(file),
            };
            if let Err(cause) = self.save_target(tracker, known, change, &mut tally)
                && tally.failure.is_none()
                && self.must_be_saved(file, change)
            {
                tally.failure = Some((file.clone(), cause));
            }
        }
        if self.doomed.runs_unknown || self.doomed.copies {
            let (call, session) = (self.call.clone(), self.session.clone());
            tracker.note_span(Span {
                call,
                session,
                incident: self.incident.clone(),
                ended: None,
                moves_files: self.doomed.moves_files,
                only_moves: self.doomed.moves_files && !self.doomed.does_more,
            });
        }
        tracker.commit().map(|()| tally)
    }

    fn must_be_saved(&self, file: &str, change: &Touch) -> bool {
        change.fate == Fate::Destroyed
            && Status::of_file(file).is_ok_and(|found| found.is_some_and(|found| found.size > 0))
            && !self.saver.is_spare(file)
            && self.saver.appraiser.is_unsaved(file)
    }

    fn save_target(
        &self,
        tracker: &mut Tracker,
        mut known: Watched,
        change: &Touch,
        tally: &mut Tally,
    ) -> Result<(), Unsavable> {
        let file = &*known.path.clone();
        let was_watched = known.version.is_some();
        let is_large = Status::of_file(file)?.is_some_and(|found| found.size > MOST_SPARE_BYTES);
        if is_large && self.saver.is_surely_spare(file) {
            return Ok(());
        }
        tracker.observe(&mut known, change.fate == Fate::Destroyed)?;
        let own = |is_maker| Some(Author { session: self.session.clone(), is_maker });
        let is_own = |known: &Watched| known.is_work_of(&self.session);
        let mut next_author = own(true);
        if let Some(version) = known.version.clone() {
            let standing = self.standing(tracker, file, &version.status, was_watched);
            if standing == Some(Standing::Committed) {
                known.author = own(false);
            }
            if change.fate == Fate::Destroyed {
                tally.destroyed += 1;
                let is_work = || version.status.size > 0 && self.saver.is_worth_telling(&known);
                if !is_own(&known)
                    && is_work()
                    && (standing.is_some() || self.saver.appraiser.is_unsaved(file))
                    && !(change.writes && self.saver.keeps_the_work_in(file))
                {
                    tally.of_others.push(file.to_owned());
                }
            }
            next_author = match change.fate {
                _ if is_own(&known) => known.author.clone(),
                Fate::Destroyed => own(false),
                _ => None,
            };
            let (is_removed, is_own) = (!change.writes, is_own(&known));
            let how = Displacement { fate: change.fate, is_removed, is_own };
            tracker.list(Some(&self.incident), &mut known, how);
        }
        let author = next_author.filter(|_| change.is_own);
        known.due = change.writes.then(|| Due {
            call: self.call.clone(),
            since: self.incident.time,
            author,
        });
        tracker.note(known);
        Ok(())
    }

    /// What the last scan tells of a file, which saves asking git.
    fn standing(
        &self,
        tracker: &Tracker,
        file: &str,
        status: &Status,
        was_watched: bool,
    ) -> Option<Standing> {
        let (root, scanned) = (&tracker.register.root, tracker.register.scanned());
        let Some(repository) = git::root(self.saver.system, path::parent(file)?) else {
            return Some(Standing::Unsaved);
        };
        if repository != root {
            return None;
        }
        if was_watched {
            let index = Status::at(&path::join(root, ".git/index")).ok()?;
            return index.is_none_or(|index| index.changed < scanned).then_some(Standing::Unsaved);
        }
        (status.changed + CLOCK_TICK < scanned).then_some(Standing::Committed)
    }

    /// What known writes have made in the project, and has not been saved yet.
    fn save_written(&self, tracker: &mut Tracker) {
        let root = tracker.register.root.clone();
        let deadline = tracker.copies.deadline;
        for mut known in tracker.register.recent() {
            let is_inside = !root.is_empty() && path::below(&root, &known.path).is_some();
            let Some(status) = Status::at(&known.path).ok().flatten().filter(|_| is_inside) else {
                continue;
            };
            if status.is_folder() && known.due.take().is_some() {
                let mut finder = Finder::new(self.saver, deadline);
                finder.unsaved_below(&known.path);
                finder.work.iter().for_each(|(file, _)| tracker.save(tracker.register.find(file)));
                tracker.note(known);
            } else if known.is_listed
                && known.version.as_ref().is_some_and(|it| it.status == status)
            {
                // The call that was to destroy it has not run, so this one may be to blame.
                known.is_listed = false;
                tracker.note(known);
            } else if status.size <= MOST_SPARE_BYTES
                || known.due.is_some() && !self.saver.is_spare(&known.path)
            {
                tracker.save(known);
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Standing {
    Committed,
    Unsaved,
}
