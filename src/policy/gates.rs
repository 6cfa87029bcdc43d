//! The conditions that a gate waits on: a mark in a file, an evidence record, a milestone.

use super::matching::Matcher;
use super::{LayerKind, Placed};
use crate::call::{Action, Change};
use crate::effect::{Kind, Target};
use crate::facts::tree;
use crate::format::condition::Patterns;
use crate::format::list::Table;
use crate::format::team::{Mark, Milestone};
use crate::{marks, path, state, wildcard};
use std::cell::RefCell;
use std::collections::BTreeSet;
use yaml_rust2::{Yaml, YamlLoader};

impl Matcher<'_> {
    /// A pattern that does not compile must not open the guard; `check` reports it.
    pub(super) fn finds(self, patterns: Patterns, text: &str) -> bool {
        self.any(patterns, &|pattern| {
            let regex = regex::RegexBuilder::new(pattern).multi_line(true).crlf(true).build();
            regex.map_or(!self.is_exception, |regex| regex.is_match(text))
        })
    }

    /// Whether a write brings in a matching line. What a shell command writes may be anything.
    pub(super) fn adds(self, patterns: Patterns, target: &Target) -> bool {
        let (call, facts) = (self.scene.call, self.scene.facts);
        let Action::Change(changes) = &call.action else {
            return !self.is_exception && matches!(self.effect.kind, Kind::Write { .. });
        };
        let before = facts.read(target.resolved()).unwrap_or_default();
        let known: BTreeSet<_> = before.lines().map(str::trim).collect();
        let own = changes.iter().filter(|change| {
            change.how != Change::Delete && path::name(&change.path) == path::name(&target.path)
        });
        own.filter_map(|change| change.text.as_ref()).any(|text| {
            let text = text.decode::<String>().unwrap_or_else(|_| text.raw().to_owned());
            let new: Vec<_> = text.lines().filter(|line| !known.contains(line.trim())).collect();
            self.finds(patterns, &new.join("\n"))
        })
    }

    pub(super) fn is_marked(self, Mark { file, text }: Mark) -> bool {
        self.latest(file).is_some_and(|content| self.finds(text, &content))
    }

    /// Whether the YAML or JSON in `file` lists a record whose fields all match.
    pub(super) fn has_evidence(self, wanted: Table<Patterns>) -> bool {
        let text = wanted.get("file").and_then(|&file| self.latest(file)).unwrap_or_default();
        let documents = YamlLoader::load_from_str(&text).unwrap_or_default();
        let fields = || wanted.entries().iter().filter(|(name, _)| name.0 != "file");
        documents.iter().flat_map(records).any(|record| {
            fields().all(|(name, patterns)| {
                let value = match &record[name.0] {
                    Yaml::String(text) | Yaml::Real(text) => text.clone(),
                    Yaml::Integer(number) => number.to_string(),
                    Yaml::Boolean(truth) => truth.to_string(),
                    _ => String::new(),
                };
                self.any(*patterns, &|pattern| wildcard::matches(pattern, value.trim()))
            })
        })
    }

    /// The text of the latest file that the patterns name in the call's project. With a wildcard
    /// in a folder's name the latest folder counts, so a new run never sees an old run's file.
    fn latest(self, patterns: Patterns) -> Option<String> {
        let facts = self.scene.facts;
        let root = self.scene.policy.projects.last().unwrap_or(&self.scene.call.cwd);
        let candidates = RefCell::new(Vec::new());
        self.any(patterns, &|pattern| {
            let pattern: String =
                path::expand_home(facts.home(), pattern).chars().map(marks::wildcard).collect();
            let full = path::join(root, &pattern);
            let (folder, name) = (path::parent(&full).unwrap_or("/"), path::name(&full));
            let dated = |file: String, folder: &str| {
                (facts.modified(&file).max(facts.modified(folder)), file)
            };
            let found: Vec<_> = match marks::any_in(folder) && !marks::any_in(name) {
                true => tree::expand(facts, &format!("{folder}/"))
                    .iter()
                    .map(|run| dated(path::join(run, name), run))
                    .collect(),
                false => {
                    tree::expand(facts, &full).into_iter().map(|file| dated(file, "")).collect()
                }
            };
            candidates.borrow_mut().extend(found);
            false
        });
        facts.read(&candidates.into_inner().into_iter().max()?.1).ok()
    }

    /// A rule sees its own layer's milestones, or else the account's.
    pub(super) fn has_reached(self, names: Patterns) -> bool {
        let policy = self.scene.policy;
        self.any(names, &|name| {
            let defined_in = |layer| {
                policy.milestones().find(|one| one.layer == layer && *one.item.name == *name)
            };
            let milestone = defined_in(self.layer).or_else(|| defined_in(0));
            milestone
                .is_some_and(|milestone| self.scene.facts.exists(&self.milestone_file(milestone)))
        })
    }

    pub(super) fn milestone_file(self, milestone: Placed<Milestone>) -> String {
        let layer: LayerKind = self.scene.policy.layers[milestone.layer].kind;
        state::team::milestone_file(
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
