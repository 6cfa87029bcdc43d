//! Lists, pipes and conditions. Every branch that might run is followed.

use super::syntax::Node;
use super::{Exit, STOPS_ON_ERROR, Shell};
use crate::analyse::state::{Checkpoint, Key, Value};
use crate::analyse::world::Actor;
use crate::text::marked::{Marked, MarkedStr};

/// Commands that have run one after another.
pub struct Sequence {
    pub exit: Exit,
    /// How many jumps had been seen before them.
    jumps: usize,
}

impl Shell<'_, '_> {
    pub(super) fn node(&mut self, node: &Node, input: &MarkedStr, output: &mut Marked) -> Exit {
        // Each command may compare or copy its input.
        if !self.world.spend(4 + input.len() / 256) {
            return Exit::default();
        }
        match self.undecided(node) {
            Some((key, cell)) => self.for_each_value(&key, cell, node, input, output),
            None => {
                self.world.note_site();
                self.decided_node(node, input, output)
            }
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
                let (outcome, start) = (self.outcome(condition), self.world.state.checkpoint());
                let Exit { if_ok, if_failed, .. } = self.tested_node(condition, input, output);
                let branches = [(true, if_ok, then), (false, if_failed, otherwise)];
                let possible = branches.into_iter().filter(|(when, ..)| outcome != Some(!when));
                return self.one_of(possible, |this, (when, proved, body)| {
                    this.world.state.apply(proved);
                    let failed = (when == matches!(**condition, Node::Not(_))).then_some(start);
                    this.after_failure(failed, &mut |this| this.node(body, input, output))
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
            Node::While { condition, body } => self.while_loop(condition, body, input, output),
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
        let start = self.world.withheld.now();
        let mut piped = input.to_owned();
        for (at, stage) in stages.iter().enumerate() {
            let (mut next, fed) = (Marked::new(), self.world.withheld.now());
            // zsh runs the last stage itself, so what that sets remains.
            if at + 1 == stages.len() && self.is_zsh() {
                let before = self.world.state.checkpoint();
                self.node(stage, &piped, &mut next);
                self.session.dialects_differ |=
                    self.world.state.changes_since(before).keys().any(|key| !key.is_lasting());
            } else {
                self.subshell(|this| this.node(stage, &piped, &mut next));
            }
            if at > 0 && (self.world.withheld.has_stored(fed) || stores_its_input(stage)) {
                self.world.withheld.store_output(start);
            }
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
        let start = self.world.state.checkpoint();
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
                let (before, departed) = (self.world.state.checkpoint(), self.departures.count());
                last = follow(self, node, input, output);
                if last.ends_shell && optional.is_some() {
                    // The next command is only reached if this link has not run.
                    self.end_branch(before, departed, std::mem::take(&mut last));
                }
                continue;
            }
            let Exit { if_ok, if_failed, .. } = self.close_chain(optional.take(), last);
            last = self.one_of([(if_ok, None), (if_failed, Some(node))], |this, (proved, node)| {
                this.world.state.apply(proved);
                let Some(node) = node else { return Exit::success() };
                let exit =
                    this.after_failure(Some(start), &mut |this| follow(this, node, input, output));
                Exit { ends_shell: exit.ends_shell || is_jump(node), ..exit }
            });
        }
        self.close_chain(optional, last)
    }

    /// What runs because something has failed `since` then may be on an earlier git branch. What
    /// comes after it is not in doubt, so `git switch -c new || true` is like `git switch -c new`.
    fn after_failure(
        &mut self,
        since: Option<Checkpoint>,
        follow: &mut dyn FnMut(&mut Self) -> Exit,
    ) -> Exit {
        let mut doubted = Vec::new();
        for (key, cell) in since.map(|it| self.world.branches_since(it)).unwrap_or_default() {
            doubted.push((key.clone(), cell.clone(), self.world.state.saved(&key)));
            self.world.state.put(key, cell);
        }
        let exit = follow(self);
        for (key, cell, assumed) in doubted {
            if self.world.state.saved(&key) == cell {
                self.world.state.put(key, assumed);
            }
        }
        exit
    }

    fn close_chain(&mut self, optional: Option<Checkpoint>, last: Exit) -> Exit {
        let Some(start) = optional else { return last };
        let mut if_ok = self.world.state.changes_since(start);
        if_ok.extend(last.if_ok);
        self.world.state.widen(start);
        Exit { if_ok, ..Exit::default() }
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

/// By its words alone, for the programs that the table does not list.
fn stores_its_input(node: &Node) -> bool {
    match node {
        Node::Simple { words, .. } => words.iter().any(|word| {
            matches!(word.text.view(), "login" | "secret" | "secrets" | "-S" | "--with-token")
                || word.text.ends_with("-stdin")
        }),
        Node::Redirected(inner, _) => stores_its_input(inner),
        _ => false,
    }
}
