//! Lists, pipes and branches. Every branch that might run is followed.

use super::syntax::Node;
use super::{Exit, STOPS_ON_ERROR, Shell, parameter};
use crate::analyse::state::{Cell, Checkpoint, Delta, Key, Value};
use crate::analyse::world::Actor;
use crate::text::marked::{Marked, MarkedStr};

/// A command is followed once for each mix of its variables' values, up to this many times.
const MOST_WAYS: usize = 64;

/// Commands that have run one after another.
pub struct Sequence {
    pub exit: Exit,
    /// How many jumps had been seen before them.
    jumps: usize,
}

/// Where a loop or a function began, which a jump inside it comes back to.
#[derive(Clone, Copy)]
pub struct Landing {
    pub state: Checkpoint,
    pub jumps: usize,
    changes: usize,
}

impl Shell<'_, '_> {
    pub(super) fn node(&mut self, node: &Node, input: &MarkedStr, output: &mut Marked) -> Exit {
        // Each command may compare or copy its input.
        if !self.world.spend(4 + input.len() / 256) {
            return Exit::default();
        }
        match self.undecided(node) {
            Some((key, cell)) => self.for_each_value(&key, cell, node, input, output),
            None => self.decided_node(node, input, output),
        }
    }

    /// A command whose status is looked at.
    pub(super) fn tested_node(
        &mut self,
        node: &Node,
        input: &MarkedStr,
        output: &mut Marked,
    ) -> Exit {
        let outer = std::mem::replace(&mut self.is_tested, true);
        let exit = self.node(node, input, output);
        self.is_tested = outer;
        exit
    }

    fn decided_node(&mut self, node: &Node, input: &MarkedStr, output: &mut Marked) -> Exit {
        match node {
            Node::Simple { assignments, words } => {
                return self.simple(assignments, words, input, output);
            }
            Node::Redirected(inner, redirects) => {
                return self.redirected(inner, redirects, input, output);
            }
            Node::Sequence(nodes) => {
                return self.continue_sequence(self.start_sequence(), nodes, input, output).exit;
            }
            Node::AndOr(first, rest) => return self.and_or(first, rest, input, output),
            Node::Test(words) => return self.double_bracket_test(words),
            Node::Subshell(inner) => return self.subshell(|this| this.node(inner, input, output)),
            Node::Not(inner) => {
                let Exit { if_ok, if_failed, ends_shell, .. } =
                    self.tested_node(inner, input, output);
                return Exit {
                    if_ok: if_failed,
                    if_failed: if_ok,
                    ends_shell,
                    surely_succeeds: false,
                };
            }
            Node::If { condition, then, otherwise } => {
                let outcome = self.outcome(condition);
                let Exit { if_ok, if_failed, .. } = self.tested_node(condition, input, output);
                let branches = [(true, if_ok, then), (false, if_failed, otherwise)];
                let possible = branches.into_iter().filter(|(when, ..)| outcome != Some(!when));
                return self.one_of(possible, |this, (_, proved, body)| {
                    this.world.state.apply(proved);
                    this.node(body, input, output)
                });
            }
            Node::Case { word, arms, falls_through } => {
                let possible = self.possible_arms(word, arms);
                if !falls_through {
                    return self.one_of(possible, |this, body| {
                        body.map_or_else(Exit::success, |body| this.node(body, input, output))
                    });
                }
                for arm in arms {
                    self.perhaps(|this| this.node(&arm.body, input, output));
                }
            }
            Node::Pipeline(stages) => self.pipeline(stages, input, output),
            // Later commands may run before it, or in the middle of it.
            Node::Background(inner) => {
                drop(self.subshell(|this| this.perhaps(|this| this.node(inner, input, output))))
            }
            Node::While { condition, body } => self.repeat(output, &mut |this, output| {
                let proved = this.tested_node(condition, input, output).if_ok;
                this.world.state.apply(proved);
                this.node(body, input, output);
            }),
            Node::For { name, words, body } => self.for_loop(name, words, body, input, output),
            Node::Function { name, body } => {
                let number = Value::Definition(self.session.definitions.len());
                self.world.state.set(Key::Function(name.as_str().into()), number);
                self.session.definitions.push(body.clone());
                return Exit::success();
            }
            Node::Arithmetic(expression) => self.arithmetic(expression),
        }
        Exit::default()
    }

    fn pipeline(&mut self, stages: &[Node], input: &MarkedStr, output: &mut Marked) {
        if stages.iter().skip(1).any(stores_its_input) {
            self.note_file_text(&stages[0]);
        }
        let mut piped = input.to_owned();
        for stage in stages {
            let mut next = Marked::new();
            self.subshell(|this| this.node(stage, &piped, &mut next));
            piped = next;
        }
        output.push(&piped);
    }

    pub(super) fn start_sequence(&self) -> Sequence {
        Sequence { exit: Exit::success(), jumps: self.departures.jumps }
    }

    pub(super) fn continue_sequence(
        &mut self,
        Sequence { mut exit, jumps }: Sequence,
        nodes: &[Node],
        input: &MarkedStr,
        output: &mut Marked,
    ) -> Sequence {
        for node in nodes {
            let mut last = self.node(node, input, output);
            // After a possible `return` or `break`, an `exit` is no longer certain.
            let ends_shell = exit.ends_shell || last.ends_shell && jumps == self.departures.jumps;
            let may_stop = !last.surely_succeeds
                && !self.is_tested
                && self.world.state.may_be_on(&STOPS_ON_ERROR);
            self.departures.exits += usize::from(may_stop);
            if may_stop && fails_under_set_e(node) && self.world.state.is_on(&STOPS_ON_ERROR) {
                self.world.state.apply(std::mem::take(&mut last.if_ok));
            }
            exit = Exit { ends_shell, ..last };
        }
        Sequence { exit, jumps }
    }

    fn and_or(
        &mut self,
        first: &Node,
        rest: &[(bool, Node)],
        input: &MarkedStr,
        output: &mut Marked,
    ) -> Exit {
        let is_cut_short = matches!(rest, [(and, _)] if self.outcome(first) == Some(!and));
        let mut last = self.tested_node(first, input, output);
        if is_cut_short {
            return last;
        }
        // Where the links began that run only if earlier ones succeed.
        let mut optional: Option<Checkpoint> = None;
        for (at, (and, node)) in rest.iter().enumerate() {
            let follow = if at + 1 == rest.len() { Self::node } else { Self::tested_node };
            if *and {
                if !last.surely_succeeds {
                    optional.get_or_insert(self.world.state.checkpoint());
                }
                self.world.state.apply(last.if_ok);
                last = follow(self, node, input, output);
                continue;
            }
            let Exit { if_ok, if_failed, .. } = self.close_chain(optional.take(), last);
            last = self.one_of([(if_ok, None), (if_failed, Some(node))], |this, (proved, node)| {
                this.world.state.apply(proved);
                let Some(node) = node else { return Exit::success() };
                let exit = follow(this, node, input, output);
                Exit { ends_shell: exit.ends_shell || is_jump(node), ..exit }
            });
        }
        self.close_chain(optional, last)
    }

    fn close_chain(&mut self, optional: Option<Checkpoint>, last: Exit) -> Exit {
        let Some(start) = optional else { return last };
        let mut if_ok = self.world.state.changes_since(start);
        if_ok.extend(last.if_ok);
        self.world.state.widen(start);
        Exit { if_ok, ..Exit::default() }
    }

    /// Follows each branch from the same start, and keeps what any of them may have done.
    fn one_of<T>(
        &mut self,
        branches: impl IntoIterator<Item = T>,
        mut follow: impl FnMut(&mut Self, T) -> Exit,
    ) -> Exit {
        let before = self.world.state.checkpoint();
        let mut ends = Vec::new();
        for branch in branches {
            let departed = self.departures.jumps + self.departures.exits;
            let exit = follow(self, branch);
            ends.extend(self.end_branch(before, departed, exit));
        }
        self.join_branches(ends)
    }

    /// Takes the branch back. Returns what it changed, if the next command can be reached from it.
    fn end_branch(
        &mut self,
        before: Checkpoint,
        departed: usize,
        exit: Exit,
    ) -> Option<(Delta, Exit)> {
        let state = &mut self.world.state;
        if departed != self.departures.jumps + self.departures.exits && state.has_changed(before) {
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
                changes.clone().into_iter().chain(exit.if_ok.clone()).collect()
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
    fn undecided(&self, node: &Node) -> Option<(Key, Cell)> {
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
            let cell = self.world.state.get(&key)?;
            let count = cell.values.len();
            (count > 1 && self.session.ways * count <= MOST_WAYS).then(|| (key, cell.clone()))
        })
    }

    fn for_each_value(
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

/// A list, or a compound command that ends in one, can fail without stopping the shell.
fn fails_under_set_e(node: &Node) -> bool {
    match node {
        Node::Simple { .. } | Node::Subshell(_) | Node::Test(_) => true,
        Node::Redirected(inner, _) => fails_under_set_e(inner),
        Node::Sequence(nodes) => nodes.last().is_none_or(fails_under_set_e),
        Node::If { then, otherwise, .. } => fails_under_set_e(then) && fails_under_set_e(otherwise),
        Node::Case { arms, .. } => arms.iter().all(|arm| fails_under_set_e(&arm.body)),
        Node::AndOr(_, rest) => {
            rest.last().is_some_and(|(and, last)| !and && fails_under_set_e(last))
        }
        _ => false,
    }
}

/// Whether the node always ends in `return`, `break` or `continue`.
fn is_jump(node: &Node) -> bool {
    match node {
        Node::Simple { words, .. } => words
            .first()
            .is_some_and(|word| matches!(word.text.view(), "return" | "break" | "continue")),
        _ => false,
    }
}

fn stores_its_input(node: &Node) -> bool {
    match node {
        Node::Simple { words, .. } => words.iter().any(|word| {
            matches!(word.text.view(), "tee" | "login" | "secret" | "-S")
                || word.text.ends_with("-stdin")
        }),
        Node::Redirected(inner, _) => stores_its_input(inner),
        _ => false,
    }
}
