//! What a program does with its arguments, as the table in `policies/programs/` describes it.
//! A program that runs commands of its own does so through a [`Launcher`].

mod acts;
mod arguments;
mod clients;
mod database;
mod dialects;
mod emptying;
mod find;
mod git;
mod handlers;
pub mod inline;
mod listing;
mod names_only;
mod network;
mod path_parts;
mod processes;
mod questions;
mod scripts;
mod search;
mod select;
mod site;
mod sql;
mod tasks;
mod transfer;
mod volumes;
mod withholding;
mod wrappers;

pub use arguments::{acts_for, parse};
pub use clients::ClientReader;
pub use withholding::take_text_acts;

use super::state::{Delta, lasting};
use super::world::{Actor, Certainty, World, Writing};
use crate::data::format::program::{Act, Language};
use crate::model::effect::{Effect, Kind};
use crate::model::run::{Run, Word};
use crate::text::marked::{Mark, Marked, MarkedStr};
use std::rc::Rc;

/// Whatever starts commands and reads shell code.
pub trait Launcher {
    fn command(
        &mut self,
        world: &mut World,
        words: Vec<Word>,
        input: &MarkedStr,
        output: &mut Marked,
    );
    /// Runs code in a new shell. `arguments` start with `$0`.
    fn shell(
        &mut self,
        world: &mut World,
        code: &MarkedStr,
        arguments: &[Marked],
        input: &MarkedStr,
        output: &mut Marked,
    );
    /// Returns whether the path stands for a process, which has then been given the text.
    fn feed(&mut self, world: &mut World, path: &MarkedStr, text: &MarkedStr) -> bool;
    fn clients(&self) -> ClientReader;
}

/// One run of a program, with the acts that apply to it.
pub struct Invocation<'i, 'a> {
    world: &'i mut World<'a>,
    launcher: &'i mut dyn Launcher,
    pub run: &'i Run,
    acts: &'i [Act],
    input: &'i MarkedStr,
    printed: Marked,
    /// The least of its steps'.
    certainty: Certainty,
}

/// How a program ends.
#[derive(Default)]
pub struct Completion {
    pub surely_succeeds: bool,
    /// What its success would prove.
    pub if_ok: Delta,
}

/// Looks up one of a run's settings. A case's own comes after the entry's, and wins.
macro_rules! setting {
    ($invocation:expr, $variant:ident) => {
        $invocation.acts.iter().rev().find_map(|act| match act {
            $crate::data::format::program::Act::$variant(value) => Some(*value),
            _ => None,
        })
    };
}
pub(crate) use setting;

impl<'a> Actor<'a> for Invocation<'_, 'a> {
    fn world(&mut self) -> &mut World<'a> {
        self.world
    }
}

impl<'i, 'a> Invocation<'i, 'a> {
    pub(super) fn new(
        world: &'i mut World<'a>,
        launcher: &'i mut dyn Launcher,
        run: &'i Run,
        acts: &'i [Act],
        input: &'i MarkedStr,
    ) -> Self {
        Self {
            world,
            launcher,
            run,
            acts,
            input,
            printed: Marked::new(),
            certainty: Certainty::Sure,
        }
    }

    pub(super) fn perform(mut self, output: &mut Marked) -> Completion {
        if self.acts.is_empty() {
            self.world.disturb();
            output.push_mark(Mark::UNKNOWN);
            return Completion::default();
        }
        let before = self.world.state.checkpoint();
        let is_scoped = |act: &Act| {
            matches!(act, Act::Place(_) | Act::Chdir(_) | Act::Exports(_) | Act::Runs(_))
        };
        let is_builtin = matches!(self.run.words[0].text.view(), "command" | "builtin");
        if self.acts.iter().any(is_scoped) && !is_builtin {
            self.in_process(|this| this.nested(Self::perform_acts));
        } else {
            self.nested(Self::perform_acts);
        }
        if !self.acts.iter().all(acts::shows_all_its_changes) && !acts::is_looking_git(self.run) {
            self.world.disturb();
        }
        if self.printed.is_empty() {
            self.printed.push_mark(Mark::UNKNOWN);
        }
        output.push(&self.printed);

        // Two machines, or two containers, look alike.
        let is_elsewhere = setting!(self, Place).is_some();
        let certainty = if is_elsewhere { Certainty::Doubtful } else { self.certainty };
        let mut if_ok = Delta::new();
        if certainty == Certainty::MayFail {
            if_ok = lasting(self.world.state.changes_since(before));
        }
        if certainty <= Certainty::MayFail {
            self.world.state.widen(before);
        }
        let only_makes = matches!(self.acts, [Act::Makes(_)] | [Act::Parents(_), Act::Makes(_)]);
        let only_clears =
            self.run.program == "rm" && self.run.has_flag("-r") && self.run.has_flag("-f");
        Completion {
            surely_succeeds: (only_makes || only_clears) && certainty == Certainty::Sure,
            if_ok,
        }
    }

    /// Follows a file that is run by its own name, and whose `#!` line names this language.
    pub(super) fn perform_file(mut self, language: Language, output: &mut Marked) {
        let before = self.world.state.checkpoint();
        let arguments: Vec<_> = self.run.words[1..].iter().map(|word| word.text.clone()).collect();
        self.nested(|this| this.source_file(language, &this.run.words[0].text, &arguments));
        self.world.state.widen(before);
        output.push(&self.printed);
    }

    /// Notes how certain a change to files is. An option that the table does not call plain may
    /// make the program skip some.
    fn changes_files(&mut self, certainty: Certainty) {
        let is_plain = self.run.has_only(&setting!(self, Plain).unwrap_or_default(), 0);
        self.certainty = self.certainty.min(if is_plain { certainty } else { Certainty::Doubtful });
    }

    /// What the run has noted in the state holds only if it succeeds.
    fn may_fail(&mut self) {
        self.certainty = self.certainty.min(Certainty::MayFail);
    }

    /// Adds an option to this run, which is the last one among the first `effects` effects.
    fn show_option(&mut self, name: &'static str, value: Option<&MarkedStr>, effects: usize) {
        let mut earlier = self.world.trace.effects[..effects].iter_mut();
        if let Some(Effect { by: Some(run), .. }) = earlier.rfind(|it| matches!(it.kind, Kind::Run))
        {
            Rc::make_mut(run).add_option(name, value.map(Marked::from));
        }
    }

    /// Runs `inner` as another process, which starts in `folder`.
    fn in_folder(&mut self, folder: &str, inner: &dyn Fn(&mut Self)) {
        self.in_process(|this| {
            this.world.change_folder(&Marked::from(folder));
            inner(this);
        });
    }

    fn launch(&mut self, words: Vec<Word>, input: &MarkedStr) {
        self.launcher.command(self.world, words, input, &mut self.printed);
    }

    fn launch_shell(&mut self, code: &MarkedStr, arguments: &[Marked], input: &MarkedStr) {
        self.launcher.shell(self.world, code, arguments, input, &mut self.printed);
    }
}

/// Sends a process's output to a file or a device. Returns what stays on standard output.
pub fn output_to(
    world: &mut World,
    launcher: &mut dyn Launcher,
    word: &MarkedStr,
    text: Marked,
    writing: Writing,
) -> (Marked, Certainty) {
    let socket = word.strip_prefix("/dev/tcp/").or_else(|| word.strip_prefix("/dev/udp/"));
    match (word.view(), socket) {
        ("-" | "/dev/stdout" | "/dev/fd/1" | "/proc/self/fd/1", _) => {
            return (text, Certainty::Sure);
        }
        ("/dev/null", _) => {}
        ("/dev/stderr" | "/dev/fd/2" | "/proc/self/fd/2" | "/dev/tty", _) => {
            world.reveal(&text, None)
        }
        (_, Some(socket)) => world.send(&text, socket.split_before('/').0),
        _ if launcher.feed(world, word, &text) => {}
        _ => return (Marked::new(), world.write(word, &text, writing)),
    }
    (Marked::new(), Certainty::Sure)
}
