//! Looks into what a commit or a push would record, and holds each file against the rules.

mod history;
mod ignored;
mod kinds;
mod staged;

use super::decide::Judge;
use super::matching::Scene;
use crate::data::format::condition::Recorded;
use crate::machine::Facts;
use crate::machine::git::{self, grep};
use crate::model::effect::{Effect, Kind};
use crate::model::recording::{GitStep, HistoryEntry, Recording};
use crate::secrets::detector::Detector;
use crate::text::path;
use std::collections::BTreeSet;
use std::rc::Rc;

/// Scanning more than this would not end before the deadline.
const MOST_BYTES: usize = 64 << 20;
const LONGEST_CLUE: usize = 6;
/// Stands for a commit's message among the files.
const MESSAGE_FILE: &str = ".git/COMMIT_EDITMSG";

/// What one commit does to one file.
#[derive(Clone, Default)]
struct Change {
    /// From the repository's root.
    file: String,
    is_new: bool,
    /// The lines that it adds, or all lines. `None` if it is no text, or not there yet.
    text: Option<Rc<str>>,
    /// Empty for one that is still to be made.
    commit: String,
}

/// The questions about one repository.
struct Survey<'a> {
    facts: &'a dyn Facts,
    root: &'a str,
    /// How many more bytes may be read.
    room: usize,
    is_incomplete: bool,
}

impl Judge<'_> {
    pub(super) fn recording(&mut self, effect: &Effect, Recording { root, what }: &Recording) {
        let Scene { facts, call, .. } = *self.scene;
        let mut survey = Survey { facts, root, room: MOST_BYTES, is_incomplete: false };
        let changes = match what {
            GitStep::Commit { steps, pathspecs, message, is_new } => {
                let mut changes = survey.staged(steps, pathspecs, *is_new);
                changes.push(Change::message(message, ""));
                changes
            }
            GitStep::Push(revision) => survey.unpushed(revision),
        };
        let is_elsewhere = path::below(root, &call.cwd).is_none();
        let detector = Detector::new(facts, if is_elsewhere { root } else { &call.cwd });
        let entry = |path, what, text, subject| {
            let kind = Kind::Entry(Box::new(HistoryEntry { path, what, text, subject }));
            let entry = Effect {
                kind,
                by: effect.by.clone(),
                place: effect.place,
                site: effect.site.clone(),
            };
            // Asking git costs time, so it is only asked about what a rule objects to.
            (!self.rulings(&entry).is_empty()).then_some(entry)
        };
        let (mut objected, mut seen) = (Vec::new(), BTreeSet::new());
        for change in &changes {
            let (path, text) = (path::join(root, &change.file), change.text.as_deref());
            let text = text.unwrap_or_default();
            for sighting in detector.find(text) {
                let value = &text[sighting.range.clone()];
                let Some(kind) = survey.kind_of(&path, text, &sighting) else { continue };
                if seen.insert((&*change.file, value)) {
                    let subject = format!("{} in {}", sighting.name, change.place());
                    let found = entry(path.clone(), Some(kind), change.text.clone(), subject);
                    objected.extend(found.filter(|_| !survey.has_already(what, change, value)));
                }
            }
            if change.is_new {
                let found =
                    entry(path, Some(Recorded::NewFile), change.text.clone(), change.place());
                objected.extend(found.filter(|_| !survey.is_encrypted(&change.file)));
            }
        }
        if survey.is_incomplete {
            objected.extend(entry(
                root.clone(),
                None,
                None,
                "in changes that could not be read".into(),
            ));
        }
        objected.iter().for_each(|entry| self.effect(entry));
    }
}

impl Change {
    fn message(text: &str, commit: &str) -> Self {
        let (file, text) = (MESSAGE_FILE.into(), Some(text.into()));
        Self { file, is_new: false, text, commit: commit.into() }
    }

    fn place(&self) -> String {
        let file = if self.file == MESSAGE_FILE { "the message" } else { &self.file };
        if self.commit.is_empty() {
            file.into()
        } else {
            format!("{file} of commit {}", self.commit)
        }
    }
}

impl Survey<'_> {
    fn ask(&mut self, arguments: &[&str]) -> String {
        let answer = self.facts.git(self.root, arguments);
        self.is_incomplete |= answer.is_none();
        answer.unwrap_or_default()
    }

    /// Returns whether so many more bytes may be looked at.
    fn afford(&mut self, bytes: usize) -> bool {
        self.is_incomplete |= bytes > self.room;
        self.room = self.room.saturating_sub(bytes);
        self.room > 0
    }

    /// Whether the last commit has the value or, for a push, a commit that a remote has.
    fn has_already(&self, source: &GitStep, change: &Change, value: &str) -> bool {
        let bases = match source {
            GitStep::Commit { is_new: true, .. } => return false,
            GitStep::Commit { .. } => "HEAD".into(),
            GitStep::Push(_) => self.pushed_bases(&change.commit),
        };
        let line = value.lines().flat_map(|line| line.split("\\n")).max_by_key(|line| line.len());
        let line = line.unwrap_or(value);
        let length = LONGEST_CLUE.min(line.len() / 3 + 1);
        let clue = &line[line.floor_char_boundary(line.len().saturating_sub(length))..];
        let is_whole_file = change.commit.is_empty() && !change.is_new;
        let old = is_whole_file.then(|| git::committed_text(self.facts, self.root, &change.file));
        old.flatten().is_some_and(|old| old.contains(value))
            || bases.lines().any(|base| {
                grep::lines_with(self.facts, self.root, base, &[clue], &[]).contains(line)
            })
            || self.is_encrypted(&change.file)
    }

    /// git-crypt and its kin encrypt a file as it is staged.
    fn is_encrypted(&self, file: &str) -> bool {
        let filter = self.facts.git(self.root, &["check-attr", "filter", "--", file]);
        filter.is_some_and(|line| line.rsplit(' ').next().is_some_and(|it| it.contains("crypt")))
    }
}
