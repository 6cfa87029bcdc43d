//! Lists, pipes, branches and loops. Every branch that might run is followed.

use super::scope::{Checkpoint, Variable};
use super::syntax::Node;
use super::{CWD, Exit, function_key};
use crate::analyse::{Analyser, unknown};
use crate::machine::tree;
use crate::text::marks::{self, WILDCARDS};
use crate::text::path;

/// A command is followed once for each mix of its variables' values, up to this many times.
const MOST_WAYS: usize = 64;
/// A glob with more matches stays a pattern in a `for` loop.
const MOST_ROUNDS: usize = 32;
const ERREXIT: &str = "-e";

/// Commands that have run one after another.
pub struct Sequence {
    pub exit: Exit,
    /// How many jumps had been seen before them.
    jumps: usize,
}

impl Analyser<'_> {
    pub(super) fn node(&mut self, node: &Node, input: &str, output: &mut String) -> Exit {
        // Each command may compare or copy its input.
        if !self.spend(4 + input.len() / 256) {
            return Exit::default();
        }
        match self.undecided_variable(node) {
            Some((name, variable)) => self.for_each_value(&name, variable, node, input, output),
            None => self.decided_node(node, input, output),
        }
    }

    fn decided_node(&mut self, node: &Node, input: &str, output: &mut String) -> Exit {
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
            Node::Not(inner) => {
                let Exit { if_ok, if_failed, ends_shell, .. } = self.node(inner, input, output);
                return Exit {
                    if_ok: if_failed,
                    if_failed: if_ok,
                    ends_shell,
                    surely_succeeds: false,
                };
            }
            Node::If { condition, then, otherwise } => {
                let outcome = self.outcome(condition);
                let Exit { if_ok, if_failed, .. } = self.node(condition, input, output);
                let branches = [(true, if_ok, then), (false, if_failed, otherwise)];
                let possible = branches.into_iter().filter(|(when, ..)| outcome != Some(!when));
                return self.one_of(possible, |this, (_, proved, body)| {
                    this.shell.scope.apply(proved);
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
                    let before = self.shell.scope.checkpoint();
                    self.node(&arm.body, input, output);
                    self.shell.scope.widen(before);
                }
            }
            Node::Pipeline(stages) => {
                if stages.iter().skip(1).any(stores_its_input) {
                    self.note_file_text(&stages[0]);
                }
                let mut piped = input.to_owned();
                for stage in stages {
                    let mut next = String::new();
                    self.subshell(|this| this.node(stage, &piped, &mut next));
                    piped = next;
                }
                output.push_str(&piped);
            }
            Node::Subshell(inner) => drop(self.subshell(|this| this.node(inner, input, output))),
            Node::While { condition, body } => self.repeat(output, |this, output| {
                let proved = this.node(condition, input, output).if_ok;
                this.shell.scope.apply(proved);
                this.node(body, input, output);
            }),
            Node::For { name, words, body } => self.for_loop(name, words, body, input, output),
            Node::Function { name, body } => {
                self.shell.scope.set(
                    &function_key(name),
                    &self.shell.functions.len().to_string(),
                    false,
                );
                self.shell.functions.push(body.clone());
                return Exit::success();
            }
            Node::Arithmetic(expression) => self.arithmetic(expression),
        }
        Exit::default()
    }

    pub(super) fn start_sequence(&self) -> Sequence {
        Sequence { exit: Exit::success(), jumps: self.shell.jumps }
    }

    pub(super) fn continue_sequence(
        &mut self,
        Sequence { mut exit, jumps }: Sequence,
        nodes: &[Node],
        input: &str,
        output: &mut String,
    ) -> Sequence {
        for node in nodes {
            let last = self.node(node, input, output);
            // After a possible `return` or `break`, an `exit` is no longer certain.
            let ends_shell = exit.ends_shell || last.ends_shell && jumps == self.shell.jumps;
            if !matches!(node, Node::AndOr(..) | Node::Not(_)) && self.stops_on_error() {
                self.shell.scope.apply(last.if_ok.clone());
            }
            exit = Exit { ends_shell, ..last };
        }
        Sequence { exit, jumps }
    }

    pub(super) fn set_stops_on_error(&mut self, stops: bool) {
        self.shell.scope.set(ERREXIT, if stops { "on" } else { "" }, false);
    }

    fn stops_on_error(&self) -> bool {
        self.shell.scope.certain(ERREXIT) == Some("on")
    }

    fn and_or(
        &mut self,
        first: &Node,
        rest: &[(bool, Node)],
        input: &str,
        output: &mut String,
    ) -> Exit {
        let is_cut_short = matches!(rest, [(and, _)] if self.outcome(first) == Some(!and));
        let mut last = self.node(first, input, output);
        if is_cut_short {
            return last;
        }
        // Where the links began that run only if earlier ones succeed.
        let mut optional: Option<Checkpoint> = None;
        for (and, node) in rest {
            if *and {
                if !last.surely_succeeds {
                    optional.get_or_insert(self.shell.scope.checkpoint());
                }
                self.shell.scope.apply(last.if_ok);
                last = self.node(node, input, output);
                continue;
            }
            last = self.close_chain(optional.take(), last);
            let before = self.shell.scope.checkpoint();
            self.shell.scope.apply(last.if_failed);
            let jumps = self.shell.jumps;
            let ends_shell = self.node(node, input, output).ends_shell;
            if ends_shell || jumps != self.shell.jumps && is_jump(node) {
                self.shell.scope.roll_back(before);
                self.shell.scope.apply(last.if_ok);
                last = Exit::success();
            } else {
                self.shell.scope.widen(before);
                last = Exit::default();
            }
        }
        self.close_chain(optional, last)
    }

    fn close_chain(&mut self, optional: Option<Checkpoint>, last: Exit) -> Exit {
        let Some(start) = optional else { return last };
        let mut if_ok = self.shell.scope.changes_since(start);
        if_ok.extend(last.if_ok);
        self.shell.scope.widen(start);
        Exit { if_ok, ..Exit::default() }
    }

    /// Follows each branch from the same start, and keeps what any of them may have done.
    fn one_of<T>(
        &mut self,
        branches: impl IntoIterator<Item = T>,
        mut follow: impl FnMut(&mut Self, T) -> Exit,
    ) -> Exit {
        let before = self.shell.scope.checkpoint();
        let (mut outcomes, mut successes) = (Vec::new(), Vec::new());
        let mut surely_succeeds = true;
        for branch in branches {
            let exit = follow(self, branch);
            if !exit.ends_shell {
                let changes = self.shell.scope.changes_since(before);
                successes.push(changes.clone().into_iter().chain(exit.if_ok).collect());
                outcomes.push(changes);
                surely_succeeds &= exit.surely_succeeds;
            }
            self.shell.scope.roll_back(before);
        }
        self.shell.scope.join(&successes);
        let if_ok = self.shell.scope.changes_since(before);
        self.shell.scope.roll_back(before);
        self.shell.scope.join(&outcomes);
        Exit { if_ok, surely_succeeds, ends_shell: outcomes.is_empty(), ..Exit::default() }
    }

    /// A variable that `node` uses and that may have several values.
    fn undecided_variable(&self, node: &Node) -> Option<(String, Variable)> {
        let mut written: Vec<&str> = Vec::new();
        let mut function = None;
        match node {
            Node::Simple { assignments, words } => {
                written.extend(assignments.iter().map(String::as_str));
                written.extend(words.iter().map(|word| word.text.as_str()));
                function = words
                    .first()
                    .filter(|_| !self.shell.functions.is_empty())
                    .map(|word| function_key(&word.text));
            }
            Node::Redirected(_, redirects) => {
                written.extend(redirects.iter().map(|one| one.expandable()))
            }
            Node::For { words, .. } => written.extend(words.iter().map(String::as_str)),
            _ => return None,
        }
        let names = written.into_iter().flat_map(super::parameter::names_in).chain([CWD]);
        names.chain(function.as_deref()).find_map(|name| {
            let variable = self.shell.scope.get(name)?;
            let ways = self.shell.ways.max(1) * variable.values.len();
            (variable.values.len() > 1 && ways <= MOST_WAYS)
                .then(|| (name.into(), variable.clone()))
        })
    }

    fn for_each_value(
        &mut self,
        name: &str,
        variable: Variable,
        node: &Node,
        input: &str,
        output: &mut String,
    ) -> Exit {
        let ways = self.shell.ways;
        self.shell.ways = ways.max(1) * variable.values.len();
        let mut outputs = Vec::new();
        let exit = self.one_of(&variable.values, |this, value| {
            this.shell
                .scope
                .put(name, Variable { values: vec![value.clone()], ..variable.clone() });
            let mut printed = String::new();
            let exit = this.node(node, input, &mut printed);
            outputs.push(printed);
            exit
        });
        self.shell.ways = ways;
        outputs.dedup();
        output.extend(outputs);
        exit
    }

    /// A loop with an unknown number of rounds: the first, then one that stands for all the rest.
    fn repeat(&mut self, output: &mut String, mut round: impl FnMut(&mut Self, &mut String)) {
        let (before, jumps) = (self.shell.scope.checkpoint(), self.shell.jumps);
        let printed = output.len();
        self.shell.loops += 1;
        round(self, output);
        if self.shell.loops <= 3 && !self.shell.scope.changes_since(before).is_empty() {
            self.shell.scope.widen(before);
            self.shell.scope.generalise(before);
            let mut later = String::new();
            round(self, &mut later);
            if later != output[printed..] {
                output.push_str(&later);
            }
        }
        self.shell.scope.widen(before);
        self.shell.loops -= 1;
        self.shell.jumps = self.shell.jumps.min(jumps + 1);
    }

    fn for_loop(
        &mut self,
        name: &str,
        words: &[String],
        body: &Node,
        input: &str,
        output: &mut String,
    ) {
        let fields: Vec<_> = words.iter().flat_map(|word| self.expand(word)).collect();
        let items: Vec<_> = fields.into_iter().flat_map(|field| self.loop_items(field)).collect();
        let (before, jumps) = (self.shell.scope.checkpoint(), self.shell.jumps);
        for item in items {
            let round = |this: &mut Self, output: &mut String| {
                this.shell.scope.set(name, &item, false);
                this.node(body, input, output);
            };
            let start = self.shell.scope.checkpoint();
            if marks::any_in(&item) {
                self.repeat(output, round);
            } else {
                round(self, output);
            }
            if jumps != self.shell.jumps {
                self.shell.scope.widen(start);
            }
        }
        if jumps != self.shell.jumps {
            self.shell.scope.widen(before);
        }
    }

    fn loop_items(&mut self, field: String) -> Vec<String> {
        if !self.is_local() || !field.contains(WILDCARDS) || !marks::is_known(&field) {
            return vec![field];
        }
        let matches = tree::expand(self.facts, &self.absolute(&field));
        if matches.is_empty() || matches.len() > MOST_ROUNDS {
            return vec![field];
        }
        let base = if field.starts_with('/') { unknown() } else { self.cwd().to_owned() };
        let slash = if field.ends_with('/') { "/" } else { "" };
        matches
            .iter()
            .map(|found| [path::below(&base, found).unwrap_or(found), slash].concat())
            .collect()
    }
}

/// Whether the node always ends in `return`, `break` or `continue`.
fn is_jump(node: &Node) -> bool {
    match node {
        Node::Simple { words, .. } => {
            words.first().is_some_and(|word| matches!(&*word.text, "return" | "break" | "continue"))
        }
        _ => false,
    }
}

fn stores_its_input(node: &Node) -> bool {
    match node {
        Node::Simple { words, .. } => words.iter().any(|word| {
            matches!(&*word.text, "tee" | "login" | "secret" | "-S")
                || word.text.ends_with("-stdin")
        }),
        Node::Redirected(inner, _) => stores_its_input(inner),
        _ => false,
    }
}
