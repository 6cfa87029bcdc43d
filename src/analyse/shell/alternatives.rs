//! Following alternatives from one state, and joining what they leave.

use super::syntax::Node;
use super::{Exit, Shell, parameter};
use crate::analyse::state::{Cell, Checkpoint, Delta, Key};
use crate::text::marked::{Marked, MarkedStr};
use crate::text::order;

/// A command is followed once for each mix of its variables' values, up to this many times.
const MOST_WAYS: usize = 64;

/// Where a loop or a function began, which a jump inside it comes back to.
#[derive(Clone, Copy)]
pub struct Landing {
    pub state: Checkpoint,
    pub jumps: usize,
    changes: usize,
}

impl Shell<'_, '_> {
    /// Follows each branch from the same start, and keeps what any of them may have done.
    pub(super) fn one_of<T>(
        &mut self,
        branches: impl IntoIterator<Item = T>,
        mut follow: impl FnMut(&mut Self, T) -> Exit,
    ) -> Exit {
        let before = self.world.state.checkpoint();
        let mut ends = Vec::new();
        for branch in branches {
            let departed = self.departures.count();
            let exit = follow(self, branch);
            ends.extend(self.end_branch(before, departed, exit));
        }
        self.join_branches(ends)
    }

    /// Takes the branch back. Returns what it changed, if the next command can be reached from it.
    pub(super) fn end_branch(
        &mut self,
        before: Checkpoint,
        departed: usize,
        exit: Exit,
    ) -> Option<(Delta, Exit)> {
        let state = &mut self.world.state;
        if departed != self.departures.count() && state.has_changed(before) {
            self.departures.changes.push(state.history_since(before));
        }
        let end = (!exit.ends_shell).then(|| (state.changes_since(before), exit));
        state.roll_back(before);
        end
    }

    fn join_branches(&mut self, ends: Vec<(Delta, Exit)>) -> Exit {
        let state = &mut self.world.state;
        let before = state.checkpoint();
        let surely_succeeds = ends.iter().all(|(_, exit)| exit.surely_succeeds);
        let mut if_ok = Delta::new();
        if ends.iter().any(|(_, exit)| !exit.if_ok.is_empty()) {
            let proved = |(changes, exit): &(Delta, Exit)| {
                order::inserted(changes.clone().into_iter().chain(exit.if_ok.clone()))
            };
            state.join(&Vec::from_iter(ends.iter().map(proved)));
            if_ok = state.changes_since(before);
            state.roll_back(before);
        }
        let changes: Vec<_> = ends.into_iter().map(|(changes, _)| changes).collect();
        state.join(&changes);
        Exit { if_ok, surely_succeeds, ends_shell: changes.is_empty(), ..Exit::default() }
    }

    pub(super) fn landing(&self) -> Landing {
        let (jumps, changes) = (self.departures.jumps, self.departures.changes.len());
        Landing { state: self.world.state.checkpoint(), jumps, changes }
    }

    /// If a jump may have happened since then, so may any state that it could have left from.
    pub(super) fn land(&mut self, landing: Landing) {
        if self.departures.jumps != landing.jumps {
            let changes = self
                .departures
                .changes
                .split_off(landing.changes.min(self.departures.changes.len()));
            self.world.state.widen(landing.state);
            self.world.state.join_optional(changes);
        }
    }

    /// Something that `node` uses and that may have several values.
    pub(super) fn undecided(&self, node: &Node) -> Option<(Key, Cell)> {
        let mut written: Vec<&MarkedStr> = Vec::new();
        let mut function = None;
        match node {
            Node::Simple { assignments, words } => {
                written.extend(assignments.iter().map(|text| &**text));
                written.extend(words.iter().map(|word| &*word.text));
                let name = words.first().filter(|_| !self.session.definitions.is_empty());
                function = name.map(|word| Key::Function(word.text.view().into()));
            }
            Node::Redirected(_, redirects) => {
                written.extend(redirects.iter().map(|one| one.expandable()))
            }
            Node::For { words, .. } => written.extend(words.iter().map(|text| &**text)),
            _ => return None,
        }
        let variables = written.into_iter().flat_map(parameter::names_in).map(Key::variable);
        variables.chain([Key::Folder]).chain(function).find_map(|key| {
            let cell = self.world.state.undecided(&key)?;
            (self.session.ways * cell.values.len() <= MOST_WAYS).then_some((key, cell))
        })
    }

    pub(super) fn for_each_value(
        &mut self,
        key: &Key,
        cell: Cell,
        node: &Node,
        input: &MarkedStr,
        output: &mut Marked,
    ) -> Exit {
        let ways = self.session.ways;
        self.session.ways *= cell.values.len();
        let mut outputs = Vec::new();
        let exit = self.one_of(&cell.values, |this, value| {
            this.world.state.put(key.clone(), Cell { values: vec![value.clone()], ..cell });
            let mut printed = Marked::new();
            let exit = this.node(node, input, &mut printed);
            outputs.push(printed);
            exit
        });
        self.session.ways = ways;
        outputs.dedup();
        outputs.iter().for_each(|printed| output.push(printed));
        exit
    }
}
