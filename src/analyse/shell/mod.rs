//! Follows shell code as bash would run it, without running anything.

mod braces;
mod branches;
mod builtins;
mod command;
mod control;
mod expand;
mod parameter;
mod printing;
mod redirect;
mod scope;
mod script;
mod syntax;

pub use parameter::array;
pub use printing::unescape;

use super::{Analyser, unknown};
use crate::data::format::condition::Unknown;
use crate::model::effect::Kind;
use crate::model::fault::Fault;
use crate::text::{marks, path};
use scope::{Changes, Scope, Variable};
use std::{collections::BTreeMap, rc::Rc};
use syntax::{Node, SyntaxError};

/// Kept among the variables, so that it branches and merges as they do.
const CWD: &str = "PWD";
/// Set while the shell prints each command that it runs.
const XTRACE: &str = "-x";
/// Rules on the environment see this many of the latest exports.
const MOST_EXPORTS: usize = 32;

#[derive(Default)]
pub struct Shell {
    scope: Scope,
    /// Every definition seen. Which one a name has is a variable, so that it follows branches too.
    functions: Vec<Rc<Node>>,
    /// The functions that are running, each with the variables that its `local`s hide.
    frames: Vec<(String, Vec<(String, Variable)>)>,
    exports: Rc<Vec<Rc<str>>>,
    /// The code behind each `>(…)`, by the path that stands for it.
    consumers: BTreeMap<String, String>,
    /// How many `break`, `continue` and `return` have been seen.
    jumps: usize,
    loops: usize,
    /// How many ways the present command is being followed at once.
    ways: usize,
    /// The scripts that are running.
    scripts: Vec<Rc<str>>,
    /// What a command substitution would read.
    input: Rc<str>,
}

impl Shell {
    pub fn consumer(&self, path: &str) -> Option<String> {
        self.consumers.get(path).cloned()
    }

    pub fn exports(&self) -> Rc<Vec<Rc<str>>> {
        Rc::clone(&self.exports)
    }
}

/// How a command ends, and what its success or failure would prove.
#[derive(Default)]
pub struct Exit {
    surely_succeeds: bool,
    ends_shell: bool,
    if_ok: Changes,
    if_failed: Changes,
}

impl Exit {
    pub fn success() -> Self {
        Self { surely_succeeds: true, ..Self::default() }
    }
}

impl Analyser<'_> {
    pub(super) fn run_call(&mut self, command: &str, output: &mut String) {
        self.earn(command);
        self.run_code(command, true, &unknown(), output);
    }

    /// Runs code in the present shell, as `eval` does.
    pub(super) fn evaluate(&mut self, code: &str, input: &str, output: &mut String) -> Exit {
        self.nested(|this| this.run_code(code, false, input, output))
    }

    fn run_code(
        &mut self,
        code: &str,
        is_the_call: bool,
        input: &str,
        output: &mut String,
    ) -> Exit {
        let mut sequence = self.start_sequence();
        let mut rest = code;
        self.spend(code.len() / 4);
        while !rest.is_empty() {
            if !self.spend(0) {
                return Exit::default();
            }
            let nodes;
            (nodes, rest) =
                match syntax::parse_piece(rest, is_the_call.then_some(code.len() - rest.len())) {
                    Ok(piece) => piece,
                    Err(SyntaxError::TooDeep) => {
                        self.fault = Some(Fault::NestedTooDeep);
                        return Exit::default();
                    }
                    // Bash runs the lines before a syntax error, so a stray quote must not soften them.
                    Err(SyntaxError::Invalid) => {
                        self.emit(Kind::Unknown(Unknown::Syntax));
                        self.continue_sequence(
                            sequence,
                            &syntax::parse_before_error(rest),
                            input,
                            output,
                        );
                        return Exit::default();
                    }
                };
            sequence = self.continue_sequence(sequence, &nodes, input, output);
        }
        sequence.exit
    }

    /// What `$(code)` prints.
    pub(super) fn substitute(&mut self, code: &str, input: &str) -> String {
        let mut output = String::new();
        self.subshell(|this| this.evaluate(code, input, &mut output));
        output
    }

    pub(super) fn subshell<T>(&mut self, inner: impl FnOnce(&mut Self) -> T) -> T {
        let (before, exports) = (self.shell.scope.checkpoint(), self.shell.exports());
        let (jumps, level) = (self.shell.jumps, self.shell.scope.level);
        let result = inner(self);
        let notes =
            self.shell.scope.changes_since(before).into_iter().filter(|(name, _)| is_note(name));
        let notes = notes.collect();
        self.shell.scope.roll_back(before);
        self.shell.scope.apply(notes);
        (self.shell.exports, self.shell.jumps, self.shell.scope.level) = (exports, jumps, level);
        result
    }

    /// Under `set -x`, whatever a command is given is printed.
    fn trace(&mut self, text: &str) {
        if self.shell.scope.certain(XTRACE) == Some("on") {
            self.reveal(text, None);
        }
    }

    pub(super) fn cwd(&self) -> &str {
        match self.shell.scope.get(CWD).map(|cwd| cwd.values.as_slice()) {
            None | Some([None]) => &self.call.cwd,
            Some([Some(cwd)]) => cwd,
            Some(_) => "/\u{100000}",
        }
    }

    pub(super) fn change_folder(&mut self, word: &str) {
        let folder = path::normalise(&self.absolute(word));
        self.shell.scope.set(CWD, &folder, true);
    }

    /// Sets a variable for the programs that are started from here on.
    pub(super) fn export(&mut self, name: &str, value: &str) {
        self.shell.scope.set(name, value, true);
        let exports = Rc::make_mut(&mut self.shell.exports);
        exports.retain(|pair| pair.split('=').next() != Some(name));
        if exports.len() == MOST_EXPORTS {
            exports.remove(0);
        }
        exports.push([name, "=", value].concat().into());
    }

    /// The value that a program would find in its environment, if there is any sign of one.
    pub(super) fn environment(&mut self, name: &str) -> Option<String> {
        let is_set = self.shell.scope.get(name).is_some_and(|variable| variable.values != [None]);
        let value = self.value_of(name);
        let value = self.origins.resolve(&value).into_owned();
        Some(value).filter(|value| !value.is_empty() && (is_set || marks::is_known(value)))
    }

    /// Remembers something about the world outside the shell, for the branch that is running.
    pub(super) fn set_note(&mut self, topic: &str, value: &str) {
        self.shell.scope.set(&format!(" {topic}"), value, true);
    }

    pub(super) fn note(&self, topic: &str) -> Option<&str> {
        self.shell.scope.certain(&format!(" {topic}"))
    }

    pub(super) fn assume_absent(&mut self, path: &str) {
        self.set_note(path, "absent");
    }

    pub(super) fn known_absent(&self, path: &str) -> bool {
        self.note(path).is_some()
    }
}

fn is_note(name: &str) -> bool {
    name.starts_with(' ')
}

fn function_key(name: &str) -> String {
    [name, "()"].concat()
}
