//! Follows shell code as bash or zsh would run it, without running anything.

mod alternatives;
mod braces;
mod builtins;
mod command;
mod conditions;
mod control;
mod expand;
mod jumps;
mod loops;
mod parameter;
mod printing;
mod quotes;
mod redirect;
mod ruled_out;
mod script;
mod syntax;
mod traps;
mod zsh;

use super::program::{ClientReader, Launcher};
use super::state::{Delta, Key, ShellOption, Value, lasting};
use super::world::{Actor, World};
use crate::model::effect::Kind;
use crate::model::fault::Fault;
use crate::model::run::Word;
use crate::text::marked::{Marked, MarkedStr};
use crate::text::path;
use command::Frame;
use std::collections::BTreeMap;
use std::rc::Rc;
use syntax::{Dialect, Node, Positions, SyntaxError};

const STOPS_ON_ERROR: Key = Key::Option(ShellOption::StopsOnError);

/// What all the shells of one call share, apart from the state.
pub struct Session {
    clients: ClientReader,
    /// Every function's body. Which one a name has is in the state, so that it follows branches.
    definitions: Vec<Rc<Node>>,
    /// The code behind each `>(…)`, by the path that stands for it.
    consumers: BTreeMap<Marked, Marked>,
    /// The scripts that are running.
    scripts: Vec<Rc<str>>,
    /// How many ways the present command is being followed at once.
    ways: usize,
    /// That of the shell that is running.
    dialect: Dialect,
    /// Whether bash would have read something otherwise than zsh did.
    dialects_differ: bool,
}

/// One shell process, with its subshells.
struct Shell<'s, 'a> {
    world: &'s mut World<'a>,
    session: &'s mut Session,
    /// The functions that are running.
    frames: Vec<Frame>,
    departures: Departures,
    /// Whether the present command's status is being tested, which suspends `set -e`.
    is_tested: bool,
    /// What a command substitution would read.
    input: Rc<Marked>,
}

/// The places so far at which execution may have left the code that is being followed.
#[derive(Default)]
struct Departures {
    /// `return`, and each `break` and `continue` that is not noted in one of `loops`.
    jumps: usize,
    loops: Vec<jumps::Loop>,
    /// `exit`, and failures under `set -e`.
    exits: usize,
    /// What the branches that may have left had changed, which no later command sees.
    changes: Vec<Delta>,
    /// Code that runs as the shell ends.
    traps: Vec<traps::Trap>,
}

impl Departures {
    fn count(&self) -> usize {
        self.jumps + self.exits
    }
}

/// How a command ends, and what its success or failure would prove.
#[derive(Default)]
struct Exit {
    surely_succeeds: bool,
    /// The next command cannot be reached.
    ends_shell: bool,
    if_ok: Delta,
    if_failed: Delta,
}

impl Exit {
    fn success() -> Self {
        Self { surely_succeeds: true, ..Self::default() }
    }
}

impl Session {
    pub fn new(clients: ClientReader) -> Self {
        let (definitions, consumers, scripts) = Default::default();
        Self {
            clients,
            definitions,
            consumers,
            scripts,
            ways: 1,
            dialect: Dialect::Bash,
            dialects_differ: false,
        }
    }

    pub fn run_call(&mut self, world: &mut World, command: &MarkedStr, output: &mut Marked) {
        world.trace.earn(command.len());
        let in_command = command.unescaped_positions();
        let mut follow = |session: &mut Self, world: &mut World| {
            let mut shell = Shell::new(world, session);
            shell.run_code(command, Some(&in_command), MarkedStr::UNKNOWN, output);
            shell.run_traps();
        };
        if world.facts.env("SHELL").is_some_and(|shell| zsh::is_named(&shell)) {
            let start = world.state.checkpoint();
            self.dialect = Dialect::Zsh;
            self.dialects_differ = syntax::has_zsh_redirections(command);
            follow(self, world);
            // Some hosts run bash whatever the user's shell is, so its reading counts too.
            if !self.dialects_differ || syntax::parse_piece(command, None, Dialect::Bash).is_err() {
                return;
            }
            self.dialect = Dialect::Bash;
            world.state.roll_back(start);
            world.trace.earn(command.len());
        }
        follow(self, world);
    }
}

impl Launcher for Session {
    fn command(
        &mut self,
        world: &mut World,
        words: Vec<Word>,
        input: &MarkedStr,
        output: &mut Marked,
    ) {
        world.obscure_environment();
        Shell::new(world, self).command(words, input, output);
    }

    fn shell(
        &mut self,
        world: &mut World,
        code: &MarkedStr,
        arguments: &[Marked],
        input: &MarkedStr,
        output: &mut Marked,
    ) {
        world.obscure_environment();
        Shell::new(world, self).run_as_new_shell(code, arguments, input, output);
    }

    fn feed(&mut self, world: &mut World, path: &MarkedStr, text: &MarkedStr) -> bool {
        let Some(code) = self.consumers.get(path).cloned() else { return false };
        let printed = Shell::new(world, self).perhaps(|shell| shell.substitute(&code, text));
        world.reveal(&printed, None);
        true
    }

    fn clients(&self) -> ClientReader {
        self.clients
    }
}

impl<'a> Actor<'a> for Shell<'_, 'a> {
    fn world(&mut self) -> &mut World<'a> {
        self.world
    }
}

impl<'s, 'a> Shell<'s, 'a> {
    fn new(world: &'s mut World<'a>, session: &'s mut Session) -> Self {
        let (frames, departures, input) = Default::default();
        Self { world, session, frames, departures, is_tested: false, input }
    }

    /// Runs code in the present shell, as `eval` does.
    fn evaluate(&mut self, code: &MarkedStr, input: &MarkedStr, output: &mut Marked) -> Exit {
        self.nested(|this| this.run_code(code, None, input, output))
    }

    /// `in_command` is given for the call's own command, whose words a rewrite can replace.
    fn run_code(
        &mut self,
        code: &MarkedStr,
        in_command: Positions,
        input: &MarkedStr,
        output: &mut Marked,
    ) -> Exit {
        let mut sequence = self.start_sequence();
        let mut rest = code;
        self.world.spend(code.len() / 4);
        while !rest.is_empty() {
            if !self.world.spend(0) {
                return Exit::default();
            }
            let start = code.len() - rest.len();
            let shifted = in_command.map(|in_command| move |at| in_command(start + at));
            let nodes;
            (nodes, rest) = match syntax::parse_piece(
                rest,
                shifted.as_ref().map(|it| it as _),
                self.session.dialect,
            ) {
                Ok(piece) => piece,
                Err(SyntaxError::TooDeep) => {
                    self.world.trace.fault = Some(Fault::NestedTooDeep);
                    return Exit::default();
                }
                // Bash runs the lines before a syntax error, so a stray quote must not soften them.
                Err(SyntaxError::Invalid(cause)) => {
                    let script = self
                        .session
                        .scripts
                        .last()
                        .map(|file| format!("in {}, ", path::name(file)));
                    self.world.trace.emit(Kind::Unparsed(script.unwrap_or_default() + &cause));
                    let nodes = syntax::parse_before_error(rest, self.session.dialect);
                    self.perhaps(|this| this.continue_sequence(sequence, &nodes, input, output));
                    return Exit::default();
                }
            };
            sequence = self.continue_sequence(sequence, &nodes, input, output);
        }
        sequence.exit
    }

    /// What `$(code)` prints.
    fn substitute(&mut self, code: &MarkedStr, input: &MarkedStr) -> Marked {
        let mut output = Marked::new();
        self.subshell(|this| {
            if this.world.state.may_be_on(&STOPS_ON_ERROR) {
                // Shells differ in whether it is inherited.
                this.world.state.allow(STOPS_ON_ERROR, vec![Value::Initial]);
            }
            this.evaluate(code, input, &mut output)
        });
        output
    }

    /// Of what it changes, only files and the like remain, as of any point at which it may end.
    fn subshell(&mut self, inner: impl FnOnce(&mut Self) -> Exit) -> Exit {
        let before = self.world.state.checkpoint();
        let outer = std::mem::take(&mut self.departures);
        let exit = self.in_process(|this| {
            let exit = inner(this);
            this.run_traps();
            let Departures { jumps, exits, changes, .. } =
                std::mem::replace(&mut this.departures, outer);
            if jumps + exits == 0 {
                return exit;
            }
            this.world.state.widen(before);
            this.world.state.join_optional(changes);
            Exit::default()
        });
        Exit { if_ok: lasting(exit.if_ok), ..Exit::default() }
    }

    /// Under `set -x`, whatever a command is given is printed.
    fn echo_if_tracing(&mut self, text: &MarkedStr) {
        if self.world.state.may_be_on(&Key::Option(ShellOption::Traces)) {
            self.world.reveal(text, None);
        }
    }
}
