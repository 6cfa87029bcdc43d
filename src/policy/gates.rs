//! The conditions that a gate waits on: a mark in a file, an evidence record, a milestone.

use super::content::FileText;
use super::expression::compiled;
use super::matching::{Matcher, Scene};
use super::needs::needs_of;
use super::{LayerKind, Placed};
use crate::data::format::condition::Patterns;
use crate::data::format::list::Table;
use crate::data::format::team::{MarkedFile, Milestone};
use crate::machine::{memo::remembered, tree};
use crate::model::call::{Action, Heard, edit};
use crate::model::effect::Target;
use crate::text::marked::{Marked, MarkedStr};
use crate::text::{clues, path, wildcard, yaml};
use crate::{secrets, store};
use std::cell::RefCell;
use std::cmp::Ordering;
use std::collections::BTreeSet;
use yaml_rust2::{Yaml, YamlLoader};

/// The group of a regular expression by whose text its matches are told apart.
const EACH: &str = "each";
/// The key of `evidence` that names a field, for each value of which only the last record counts.
const LAST_OF: &str = "last_of";

impl Matcher<'_> {
    pub(super) fn finds(self, patterns: Patterns, text: &str) -> bool {
        self.any_finder(patterns, &|_| true, |find| !find(text, 1).is_empty())
    }

    /// The same for a file, which seldom holds even the words that a pattern needs.
    pub(super) fn finds_in(self, patterns: Patterns, file: &FileText) -> bool {
        let may_match = |pattern: &str| {
            let words =
                remembered(self.scene.facts.memo(), ["clues", pattern], || (clues::of(pattern), 0));
            words.as_deref().is_none_or(|words| file.has_one_of(words.iter().map(|it| &**it)))
        };
        let Ok(text) = &file.text else { return false };
        self.any_finder(patterns, &may_match, |find| !find(text, 1).is_empty())
    }

    /// `holds` gets a function that finds one pattern's matches in a text, up to a limit. Each is
    /// given as the text of its [`EACH`] group, or else as an empty one.
    /// A pattern that does not compile must not open the guard; `check` reports it.
    fn any_finder(
        self,
        patterns: Patterns,
        may_match: &dyn Fn(&str) -> bool,
        holds: impl Fn(&dyn Fn(&str, usize) -> Vec<String>) -> bool,
    ) -> bool {
        self.any(patterns, &|pattern| {
            if pattern == secrets::CREDENTIAL_PATTERN {
                return holds(&|text, _| {
                    vec![String::new(); secrets::values::credentials(text).len()]
                });
            }
            if !may_match(pattern) {
                return false;
            }
            match compiled(pattern) {
                Some(regex) if regex.capture_names().any(|name| name == Some(EACH)) => {
                    holds(&|text, most| {
                        let each =
                            regex.captures_iter(text).take(most).map(|found| found.name(EACH));
                        each.map(|group| group.map_or("", |it| it.as_str()).trim().to_owned())
                            .collect()
                    })
                }
                Some(regex) => holds(&|text, most| {
                    vec![String::new(); regex.find_iter(text).take(most).count()]
                }),
                None => !self.is_exception,
            }
        })
    }

    /// Words that the host hides make no rule object, and those that could not be read open no gate.
    pub(super) fn has_declared(self, patterns: Patterns) -> bool {
        let said = &self.scene.call.said;
        let is_found = said.heard != Heard::Hidden && self.finds(patterns, &said.text);
        if is_found || said.heard == Heard::Whole {
            return is_found;
        }
        said.is_wanted.set(true);
        self.is_exception == (said.heard == Heard::Hidden)
    }

    /// Whether a write leaves more matches than there were, or fewer. A shell command may write
    /// anything.
    pub(super) fn changes_count(self, patterns: Patterns, target: &Target, way: Ordering) -> bool {
        let (call, facts) = (self.scene.call, self.scene.facts);
        let Action::Change(changes) = &call.action else {
            return !self.is_exception && !target.is_new_folder;
        };
        let before = facts.read(target.resolved()).unwrap_or_default();
        let own =
            changes.iter().filter(|change| path::name(&change.path) == path::name(&target.path));
        let after = own.fold(before.clone(), |text, change| {
            edit::applied(call, change, edit::without_lines(text, &change.removed))
        });
        let texts = if way == Ordering::Greater { [&after, &before] } else { [&before, &after] };
        self.any_finder(patterns, &|_| true, |find| {
            let [mut more, mut fewer] = texts.map(|text| find(text, usize::MAX));
            more.sort_unstable();
            fewer.sort_unstable();
            let mut unpaired = fewer.iter();
            !more.iter().all(|one| unpaired.any(|other| other == one))
        })
    }

    pub(super) fn is_marked(self, MarkedFile { file, text }: MarkedFile) -> bool {
        self.latest(file).is_some_and(|(_, content)| self.finds(text, &content))
    }

    /// Whether the YAML or JSON in `file` lists a record whose fields all match.
    pub(super) fn has_evidence(self, wanted: Table<Patterns>) -> bool {
        let (file, text) =
            wanted.get("file").and_then(|&file| self.latest(file)).unwrap_or_default();
        let documents = YamlLoader::load_from_str(&text).unwrap_or_else(|error| {
            let fault = (self.origin, file, error.marker().line());
            self.scene.unparsed_evidence.borrow_mut().push(fault);
            Vec::new()
        });
        let value = |record: &Yaml, field: &str| {
            yaml::scalar(&record[field]).unwrap_or_default().trim().to_owned()
        };
        let last_of = wanted.get(LAST_OF).and_then(|fields| fields.0.first());
        let mut seen = BTreeSet::new();
        let is_in_force =
            |record: &&Yaml| last_of.is_none_or(|field| seen.insert(value(record, field)));
        let fields =
            || wanted.entries().iter().filter(|(name, _)| !["file", LAST_OF].contains(&name.0));
        documents.iter().flat_map(records).rev().filter(is_in_force).any(|record| {
            fields().all(|(name, patterns)| {
                let value = value(record, name);
                self.any(*patterns, &|pattern| wildcard::matches(pattern, &value))
            })
        })
    }

    /// The path and text of the latest file that the patterns name in the project. With a wildcard
    /// in a folder's name the latest folder counts, so a new run never sees an old run's file.
    fn latest(self, patterns: Patterns) -> Option<(String, String)> {
        let facts = self.scene.facts;
        let root = self.scene.root();
        let candidates = RefCell::new(Vec::new());
        self.any(patterns, &|pattern| {
            let pattern = Marked::from(pattern).unquoted().with_home(facts.home());
            let full = Marked::from(root).join(&pattern);
            let (folder, name) = (full.parent().unwrap_or(&full), full.name());
            let dated = |file: String, folder: &str| {
                (facts.modified(&file).max(facts.modified(folder)), file)
            };
            let found: Vec<_> = if folder.has_wildcards() && !name.has_wildcards() {
                tree::expand(facts, &folder.join(MarkedStr::EMPTY))
                    .iter()
                    .map(|run| dated(path::join(run, &name.plain()), run))
                    .collect()
            } else {
                tree::expand(facts, &full).into_iter().map(|file| dated(file, "")).collect()
            };
            candidates.borrow_mut().extend(found);
            false
        });
        let (_, file) = candidates.into_inner().into_iter().max()?;
        facts.read(&file).ok().map(|text| (file, text))
    }

    /// A milestone that the host can never show reached, or taken back, makes no rule object.
    pub(super) fn has_reached(self, names: Patterns) -> bool {
        let Scene { policy, facts, host_shows, .. } = *self.scene;
        names.iter().any(|name| {
            let entries = policy.milestones_named(name, self.layer);
            let mut needs = entries.iter().flat_map(|entry| needs_of(&entry.item.when));
            if needs.all(|need| host_shows.contains(&need)) {
                entries.first().is_some_and(|&entry| facts.exists(&self.milestone_file(entry)))
            } else {
                self.is_exception
            }
        })
    }

    pub(super) fn milestone_file(self, milestone: Placed<Milestone>) -> String {
        let layer: LayerKind = self.scene.policy.layers[milestone.layer].kind;
        store::team::milestone_file(
            self.scene.facts,
            &self.scene.call.session,
            &format!("{layer:?} {}", milestone.item.name),
        )
    }
}

/// A list of records, alone or under any top-level key.
fn records(document: &Yaml) -> Vec<&Yaml> {
    match document {
        Yaml::Array(records) => records.iter().collect(),
        Yaml::Hash(fields) => fields.values().filter_map(Yaml::as_vec).flatten().collect(),
        _ => Vec::new(),
    }
}
