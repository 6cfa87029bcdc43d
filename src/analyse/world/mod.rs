//! What programs and the shell act on: variables, files and the network. Each step here records its
//! effects in the trace and its changes in the state. Nothing here knows a shell or a program.

mod backups;
mod credentials;
mod databases;
mod delete;
mod delivery;
mod folders;
mod listed;
mod locate;
pub mod network;
mod one_by_one;
mod read;
mod site;
mod transfer;
mod unseen;
mod variables;
mod withheld;
mod write;
mod written;

pub use databases::Databases;
pub use locate::target;
pub use transfer::{Destination, Transfer, TransferKind};
pub use write::Writing;

use super::files::{Files, Lookups};
use super::provenance::{Provenance, Provenances};
use super::state::{Key, State};
use super::trace::Trace;
use crate::data::format::condition::{Place, Unknown};
use crate::machine::Facts;
use crate::model::call::Call;
use crate::model::effect::{Data, Effect, Kind};
use crate::model::recording::Staging;
use crate::model::run::Run;
use crate::text::marked::{Mark, Marked, MarkedStr};
use std::borrow::Cow;
use std::collections::BTreeSet;
use std::rc::Rc;

pub struct World<'a> {
    pub call: &'a Call,
    pub facts: &'a dyn Facts,
    pub trace: Trace<'a>,
    pub state: State,
    pub provenances: Provenances,
    pub withheld: withheld::Withheld,
    /// What the call may have done to git's indexes, and the roots at which it has run `git init`.
    pub staging: Vec<Rc<Staging>>,
    pub new_repositories: Vec<String>,
    /// The roots of the repositories and worktrees that it has made, or changed branches in.
    checkouts: Vec<String>,
    pub databases: Databases,
    /// The commits that it has brought into a branch, each after the root of its repository.
    pub merged: Vec<(String, String)>,
    environment: variables::Environment,
    lookups: Lookups,
    /// The marks for a file's content that were read from a copy of it.
    read_from_copies: BTreeSet<Mark>,
    is_disturbed: bool,
    unseen: unseen::Unseen,
    opened: read::Opened,
    /// The patterns that the variables of the running loops hold, in place of each match in turn.
    pub loop_words: Vec<Marked>,
    /// How many loops with an unknown number of rounds the present command is in.
    pub repeated_loops: usize,
    /// How many paths have been invented, as for `mktemp`.
    invented: usize,
}

/// Whether a step surely does what the state now says.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[must_use]
pub enum Certainty {
    /// It may do less, even if it succeeds.
    Doubtful,
    /// What it needs may not be there.
    MayFail,
    /// It may fail, but only because that is so already.
    SureInEffect,
    Sure,
}

impl Certainty {
    fn sure_if(holds: bool) -> Self {
        if holds { Self::Sure } else { Self::MayFail }
    }

    fn doubtful_unless(holds: bool) -> Self {
        if holds { Self::Sure } else { Self::Doubtful }
    }
}

impl<'a> World<'a> {
    pub fn new(call: &'a Call, facts: &'a dyn Facts) -> Self {
        let (state, provenances, environment, lookups, read_from_copies) = Default::default();
        let trace = Trace::new(facts, &call.cwd);
        Self {
            call,
            facts,
            trace,
            state,
            provenances,
            withheld: Default::default(),
            staging: Vec::new(),
            new_repositories: Vec::new(),
            checkouts: Vec::new(),
            databases: Databases::default(),
            merged: Vec::new(),
            environment,
            lookups,
            read_from_copies,
            is_disturbed: false,
            unseen: Default::default(),
            opened: Default::default(),
            loop_words: Vec::new(),
            repeated_loops: 0,
            invented: 0,
        }
    }

    pub fn files(&self) -> Files<'_> {
        let Self { state, facts, lookups, is_disturbed, .. } = self;
        Files { state, facts: *facts, lookups, place: self.place(), is_disturbed: *is_disturbed }
    }

    pub fn place(&self) -> Place {
        self.trace.context.place
    }

    pub fn is_local(&self) -> bool {
        self.place() == Place::ThisMachine
    }

    /// Also charges for the state's own work. Returns whether the analysis may go on.
    pub fn spend(&mut self, cost: usize) -> bool {
        let cost = cost + std::mem::take(&mut self.state.work);
        self.trace.spend(cost.saturating_add(self.lookups.take_cost()))
    }

    /// The programs that the call has run so far. The last is the present one.
    pub fn runs(&self) -> impl DoubleEndedIterator<Item = &Rc<Run>> + Clone {
        let effects = self.trace.effects.iter();
        effects.filter_map(|effect| effect.by.as_ref().filter(|_| matches!(effect.kind, Kind::Run)))
    }

    pub fn cwd(&self) -> Cow<'_, MarkedStr> {
        match self.state.values(&Key::Folder) {
            [only] => {
                only.text().map_or_else(|| Cow::Owned(Marked::from(&*self.call.cwd)), Cow::Borrowed)
            }
            _ => Cow::Owned(Marked::from("/") + MarkedStr::UNKNOWN),
        }
    }

    pub fn change_folder(&mut self, word: &MarkedStr) {
        self.state.set(Key::Folder, self.absolute(word).normalised());
    }

    pub fn mark(&mut self, provenance: Provenance) -> Mark {
        self.provenances.add(provenance).unwrap_or_else(|| {
            self.trace.give_up();
            Mark::UNKNOWN
        })
    }

    pub fn mark_data(&mut self, data: Data, hint: Option<Marked>) -> Mark {
        let hint = hint.map(|hint| self.provenances.resolve(&hint).into_owned());
        self.mark(Provenance::Data { data, context: self.trace.context.clone(), hint })
    }

    /// `text` reaches the agent or, with `to`, a network host.
    pub fn reveal(&mut self, text: &MarkedStr, to: Option<&str>) {
        if text.is_known() {
            return;
        }
        for mark in text.blurred().marks() {
            let Some(Provenance::Data { data, context, hint }) = self.provenances.of(mark) else {
                continue;
            };
            let cause = if to.is_some() { &self.trace.context } else { context };
            let (by, site) = (cause.by.clone(), cause.site.clone());
            let kind = Kind::Reveal { data: data.clone(), to: to.map(str::to_owned) };
            self.trace.effects.push(Effect { kind, by, place: context.place, site });
            if let Some(hint) = hint.clone() {
                self.reveal(&hint, to);
            }
        }
    }

    /// `code` is about to be run, and its unknown parts may be anything.
    pub fn note_unknown_code(&mut self, code: &MarkedStr) {
        let foreign = self.provenances.within(code).find_map(|provenance| match provenance {
            Provenance::Download => Some(Unknown::DownloadedCode),
            Provenance::Decoded => Some(Unknown::DecodedCode),
            _ => None,
        });
        self.disturb();
        self.unseen.may_have_written_secrets = true;
        self.obscure_environment();
        self.environment.has_met_unknown_code = true;
        self.trace.emit(Kind::Unknown(foreign.unwrap_or(Unknown::ComputedCode)));
    }
}

/// Something that acts on the world, and can do so in a part of its own.
pub trait Actor<'a>: Sized {
    fn world(&mut self) -> &mut World<'a>;

    /// Runs `inner` one level deeper, and restores the context afterwards.
    fn nested<T: Default>(&mut self, inner: impl FnOnce(&mut Self) -> T) -> T {
        let Some(outer) = self.world().trace.enter() else { return T::default() };
        let result = inner(self);
        self.world().trace.leave(outer);
        result
    }

    /// Runs `inner` as another process, whose variables and folder end with it.
    fn in_process<T>(&mut self, inner: impl FnOnce(&mut Self) -> T) -> T {
        let state = &self.world().state;
        let (before, level) = (state.checkpoint(), state.level);
        let result = inner(self);
        let state = &mut self.world().state;
        state.end_process(before);
        state.level = level;
        result
    }

    /// Follows something that may not happen, or only in part.
    fn perhaps<T>(&mut self, inner: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.world().state.checkpoint();
        let result = inner(self);
        self.world().state.widen(before);
        result
    }
}
