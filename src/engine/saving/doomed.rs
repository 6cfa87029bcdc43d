//! From a call's effects to the files that it is known to change.

use super::Saver;
use super::finder::Finder;
use super::undo_effects::is_by_undo;
use crate::analyse::Analysis;
use crate::data::format::condition::{Database, Place};
use crate::machine::{Facts, FileKind, Tree};
use crate::model::call::Action;
use crate::model::effect::{Discard, Discarded, Effect, Kind};
use crate::model::run::Run;
use crate::store::undo::{Fate, FoundAs};
use crate::text::path;
use std::collections::BTreeMap;
use std::time::Instant;

#[derive(Clone, Copy)]
pub struct Touch {
    pub fate: Fate,
    /// Whether the path holds something afterwards.
    pub writes: bool,
    /// Whether that is the session's own work, and not a version that `undo` brings back.
    pub is_own: bool,
}

#[derive(Default)]
pub struct Doomed {
    pub files: BTreeMap<String, Touch>,
    /// A folder that is deleted, and could not be listed in time.
    pub unlisted: Option<String>,
    /// Whether it may change other files too.
    pub runs_unknown: bool,
    /// Whether it may make or move whole folders.
    pub copies: bool,
    pub moves_files: bool,
    /// Whether it runs a program that does more than move files.
    pub does_more: bool,
}

impl Saver<'_> {
    pub(super) fn doomed(&self, analysis: &Analysis, deadline: &dyn Fn() -> Instant) -> Doomed {
        let is_tool = matches!(self.call.action, Action::Mcp(_) | Action::Powershell(_));
        let mut doomed =
            Doomed { runs_unknown: analysis.has_unseen_effects || is_tool, ..Doomed::default() };
        for effect in analysis.effects.iter().filter(|effect| effect.place == Place::ThisMachine) {
            match &effect.kind {
                Kind::Run => {
                    let is_in = |list| self.appraiser.has_program(list, effect);
                    let only_branches = |run: &Run| run.has_flag("-b") || run.has_flag("-c");
                    let moves = is_in("moving-commands");
                    doomed.moves_files |= moves && !effect.by.as_deref().is_some_and(only_branches);
                    doomed.does_more |= !moves && !is_in("attribute-commands");
                }
                Kind::Write { target, .. } | Kind::Delete { target, .. } if !target.is_known => {
                    doomed.runs_unknown = true
                }
                Kind::Write { target, replaces } => {
                    if target.is_written_back {
                        self.written_back.borrow_mut().insert(target.resolved().to_owned());
                    }
                    self.written(&mut doomed, effect, target.resolved(), *replaces)
                }
                Kind::Delete { target, recursive, moved_out }
                    if *recursive
                        || self.system.kind(target.resolved()) != Some(FileKind::Folder) =>
                {
                    self.deleted(&mut doomed, target.resolved(), moved_out, deadline());
                }
                Kind::Discard(Discard {
                    what: Discarded::Edits { .. } | Discarded::Files { .. },
                    ..
                }) => {
                    for lost in self.appraiser.discarded(effect) {
                        self.deleted(&mut doomed, &lost, &[], deadline());
                    }
                }
                Kind::Wipe { database: Database::Local, name } => {
                    let file = self.system.real_path(&path::join(&self.call.cwd, name));
                    if self.system.kind(&file) == Some(FileKind::File) {
                        self.written(&mut doomed, effect, &file, true);
                    }
                }
                _ => {}
            }
        }
        doomed
    }

    fn written(&self, doomed: &mut Doomed, effect: &Effect, file: &str, replaces: bool) {
        let only_touches = self.appraiser.has_program("attribute-commands", effect);
        let makes_file = || {
            effect.by.as_ref().is_some_and(|run| run.program == "touch")
                && !self.system.exists(file)
        };
        if only_touches && !makes_file() || self.is_never_saved(file) {
            return;
        }
        doomed.copies |= effect.by.is_some();
        let fate = if replaces { Fate::Destroyed } else { Fate::Edited };
        doomed.add(file.to_owned(), Touch { fate, writes: true, is_own: !is_by_undo(effect) });
    }

    fn deleted(&self, doomed: &mut Doomed, target: &str, moved_out: &[String], deadline: Instant) {
        if self.is_never_saved(target) {
            return;
        }
        let mut finder = Finder::new(self, deadline);
        match self.system.kind(target) {
            None | Some(FileKind::Special) => {}
            Some(FileKind::Folder) if self.appraiser.has_path("caches", target) => {}
            Some(FileKind::Folder) => finder.doomed_below(target),
            Some(_) if self.appraiser.has_name("caches", path::name(target)) => {}
            Some(_) => finder.work.push((target.to_owned(), FoundAs::Other)),
        }
        if !finder.is_complete {
            doomed.unlisted = Some(target.to_owned());
        }
        for (file, _) in finder.take_spare().into_iter().chain(finder.work) {
            let lives_on = path::ancestors(&file)
                .any(|above| moved_out.binary_search_by(|moved| (**moved).cmp(above)).is_ok());
            let fate = if lives_on { Fate::Edited } else { Fate::Destroyed };
            doomed.add(file, Touch { fate, writes: false, is_own: true });
        }
    }
}

impl Doomed {
    fn add(&mut self, file: String, change: Touch) {
        let known = self.files.entry(file).or_insert(change);
        known.fate = known.fate.max(change.fate);
        known.writes |= change.writes;
    }
}
