//! The layered policy, and the decision that it gives on a call's effects.

mod appraiser;
pub(crate) mod as_toml;
pub mod briefing;
mod broken;
mod browser;
mod budget;
mod cap;
mod content;
mod decide;
pub(crate) mod example;
mod expression;
mod gates;
mod hand_off;
mod load;
mod loss;
mod masks;
mod matching;
pub mod needs;
mod own_work;
mod paths;
mod placeholders;
pub(crate) mod precedence;
mod recording;
pub(crate) mod rewrite;
mod scopes;
mod search;
pub mod seat;
mod shelf;
mod shown;
mod team;
pub mod tiers;
mod validity;
mod wording;

pub use appraiser::Appraiser;
pub use decide::decide;
pub use load::{Situation, account_file, project_file, project_root};

use crate::data::built_in::RULES;
use crate::data::format::condition::Patterns;
use crate::data::format::list::List;
use crate::data::format::policy::{Origin, Override, PolicyFile, Rule, UndoSettings};
use crate::machine::Facts;
use crate::text::path;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum LayerKind {
    Account,
    Orchestrator,
    Project,
    Runtime,
}

#[derive(Clone, Debug)]
pub struct Layer {
    pub kind: LayerKind,
    /// The path of its own file.
    pub file: String,
    /// The layer's own file, then what it includes. The account's end with the built-in rules.
    pub files: Vec<PolicyFile>,
    /// In a hook, rules of those files that are parsed only when a call concerns them.
    pub shelves: Vec<shelf::Shelf>,
    /// The paths that those were read from, broken ones included.
    pub paths: Vec<String>,
    /// For a project that loosens or rewrites: what `trust` records.
    pub pin: Option<String>,
    pub trusted: bool,
}

#[derive(Debug)]
pub struct Policy {
    /// Highest first.
    pub layers: Vec<Layer>,
    /// Files whose rules are unknown.
    pub broken: Vec<Problem>,
    /// The roots of the projects that the call belongs to.
    pub projects: Vec<String>,
}

/// Something wrong in a file, and how to put it right.
#[derive(Clone, Debug)]
pub struct Problem {
    pub origin: Origin,
    pub message: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}", self.origin, self.message)
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// A rule or an override, with the position of its layer.
#[derive(Debug)]
pub struct Placed<T: 'static> {
    pub layer: usize,
    pub item: &'static T,
}

impl<T> Placed<T> {
    fn each(layer: usize, items: List<T>) -> impl Iterator<Item = Self> {
        items.0.iter().map(move |item| Self { layer, item })
    }
}

impl<T> Clone for Placed<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Placed<T> {}

impl Policy {
    /// The files on disk that the policy comes from, wherever they are kept.
    fn paths(&self) -> impl Iterator<Item = &str> {
        self.layers.iter().flat_map(|layer| &layer.paths).map(String::as_str)
    }

    fn files(&self) -> impl Iterator<Item = (usize, &PolicyFile)> {
        self.layers
            .iter()
            .enumerate()
            .flat_map(|(at, layer)| layer.files.iter().map(move |file| (at, file)))
    }

    /// What `part` picks from each file, highest layer first.
    fn placed<T>(&self, part: fn(&PolicyFile) -> List<T>) -> impl Iterator<Item = Placed<T>> {
        self.files().flat_map(move |(layer, file)| Placed::each(layer, part(file)))
    }

    /// While the account's own limits cannot be read, no copy is dropped.
    pub fn undo(&self) -> UndoSettings {
        let own = self.layers[0].files.iter().find_map(|file| file.undo);
        let limitless = UndoSettings { days: u32::MAX, store_mib: u32::MAX, ..Default::default() };
        own.or(self.is_account_broken().then_some(limitless)).unwrap_or_default()
    }

    pub fn is_account_broken(&self) -> bool {
        let is_its_own = |file: &str| self.layers[0].paths.iter().any(|path| path == file);
        self.broken.iter().any(|problem| is_its_own(&problem.origin.file))
    }

    /// The real root of the innermost of the call's projects that holds this real path.
    pub fn project_of(&self, path: &str, facts: &dyn Facts) -> Option<String> {
        let roots = self.projects.iter().map(|root| facts.real_path(root));
        roots.filter(|root| path::below(root, path).is_some()).max_by_key(String::len)
    }

    /// The project that keeps track of a file's saved copies. It is empty if the call has none.
    pub fn register_root(&self, path: &str, facts: &dyn Facts) -> String {
        let sessions = || self.projects.first().map(|root| facts.real_path(root));
        self.project_of(path, facts).or_else(sessions).unwrap_or_default()
    }

    pub fn rules(&self) -> impl Iterator<Item = Placed<Rule>> {
        self.placed(|file| file.rules)
    }

    pub fn overrides(&self) -> impl Iterator<Item = Placed<Override>> {
        self.placed(|file| file.overrides)
    }

    fn rules_under(&self, key: &str) -> impl Iterator<Item = Placed<Rule>> {
        self.files().flat_map(move |(layer, file)| {
            file.index.find(key).map(move |at| Placed { layer, item: &file.rules.0[at] })
        })
    }

    /// A layer sees its own lists, then those above it. Nothing redefines a built-in rule's lists,
    /// and a project's stay its own, or a clone could empty a list that a runtime rule uses.
    pub fn list(&self, name: &str, layer: usize, user: Origin) -> Option<Patterns> {
        if user.is_built_in() {
            return RULES.lists.get(name).copied();
        }
        let above = self.layers[..layer].iter().filter(|one| one.kind != LayerKind::Project);
        let mut files = above.chain([&self.layers[layer]]).rev().flat_map(|layer| &layer.files);
        files.find_map(|file| file.lists.get(name)).copied()
    }
}
