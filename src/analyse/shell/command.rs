//! A simple command: its assignments, then a function, a builtin or a program.

use super::builtins::DECLARATIONS;
use super::parameter::array;
use super::syntax::{self, Node};
use super::{Exit, Shell, braces};
use crate::analyse::program::{self, Completion, Invocation};
use crate::analyse::state::{Cell, Exported, Key, ShellOption, Value};
use crate::analyse::world::Actor;
use crate::model::effect::Kind;
use crate::model::run::Word;
use crate::secrets::detector::PLACEHOLDER_MARK;
use crate::text::is_variable_name;
use crate::text::marked::{Mark, Marked, MarkedStr};
use std::rc::Rc;

/// A function that is running.
pub struct Frame {
    name: Marked,
    /// The variables that its `local`s hide.
    pub hidden: Vec<(Key, Cell)>,
}

impl Shell<'_, '_> {
    pub(super) fn simple(
        &mut self,
        assignments: &[Marked],
        written: &[Word],
        input: &MarkedStr,
        output: &mut Marked,
    ) -> Exit {
        if **self.input != *input {
            self.input = Rc::new(input.to_owned());
        }
        if let [first, count, command @ ..] = written
            && first.text == "repeat"
            && self.function(&first.text).is_none()
            && self.differs_as_zsh()
        {
            self.expand_one(&count.text);
            self.nested(|this| {
                this.repeat(output, &mut |this, output| {
                    drop(this.simple(&[], command, input, output))
                })
            });
            return Exit::default();
        }
        let words = self.expand_words(written);
        if words.is_empty() {
            for written in assignments {
                if let Some((name, value)) = self.assignment(written) {
                    self.assign(name, value);
                }
            }
            let is_literal = !assignments.iter().any(|written| written.contains(['(', '`']));
            return Exit { surely_succeeds: is_literal, ..Exit::default() };
        }

        if let [program, arguments @ ..] = written
            && is_printer(&program.text)
        {
            // As they are written too, since an expanded word may have lost its place.
            self.world.note_printed(arguments);
        }
        words.iter().for_each(|word| self.echo_if_tracing(&word.text));
        let mut hidden = Vec::new();
        for written in assignments {
            if let Some((name, value)) = self.assignment(written) {
                hidden.push(self.saved(name));
                self.world.export(name, value);
            }
        }
        let exit = match self.function(&words[0].text) {
            Some(body) => self.call_function(&body, &words, input, output),
            None => self.command(words, input, output),
        };
        self.restore(hidden);
        exit
    }

    fn expand_words(&mut self, written: &[Word]) -> Vec<Word> {
        let declares = written.first().is_some_and(|word| DECLARATIONS.contains(&word.text.view()));
        let mut words = Vec::with_capacity(written.len());
        for word in written {
            let assigns = declares
                && word.text.contains('=')
                && (self.is_zsh() || !braces::multiplies(&word.text));
            if let Some((name, value)) = assigns.then(|| self.assignment(&word.text)).flatten() {
                words.push(Word::from(Marked::from([name, "="].concat()) + &value));
                continue;
            }
            let fields = self.expand(&word.text);
            let span = word.span.clone().filter(|_| fields.len() == 1);
            words.extend(fields.into_iter().map(|text| Word { text, span: span.clone() }));
        }
        words
    }

    pub(super) fn saved(&self, name: &str) -> (Key, Cell) {
        let key = Key::variable(name);
        let cell = self.world.state.saved(&key);
        (key, cell)
    }

    pub(super) fn restore(&mut self, saved: Vec<(Key, Cell)>) {
        saved.into_iter().rev().for_each(|(key, cell)| self.world.state.put(key, cell));
    }

    /// The name and the new value, for a word written as `a=b`, `a+=b`, `a[0]=b` or `a=(b c)`.
    fn assignment<'t>(&mut self, written: &'t MarkedStr) -> Option<(&'t str, Marked)> {
        let (target, value) = written.split_once('=')?;
        let name =
            Some(target.split_before(['[', '+']).0.view()).filter(|name| is_variable_name(name))?;
        let elements = value.strip_prefix('(').and_then(|value| value.strip_suffix(')'));
        let value = match elements {
            Some(elements) => array(match syntax::elements(elements) {
                Some(words) => words.iter().flat_map(|word| self.expand(word)).collect(),
                None => vec![self.expand_one(elements).blurred()],
            }),
            None => self.expand_one(value),
        };
        if name.len() == target.len() {
            return Some((name, value));
        }
        let mut old = self.world.value_of(name);
        if target.contains('[') || elements.is_none() && old.contains(Mark::SEPARATOR) {
            self.expand_heredoc(target);
            return Some((name, (old + &value).blurred()));
        }
        if elements.is_some() && !old.is_empty() && !old.ends_with(Mark::SEPARATOR) {
            old.push_mark(Mark::SEPARATOR);
        }
        Some((name, old + &value))
    }

    pub(super) fn assign(&mut self, name: &str, value: Marked) {
        let (state, key) = (&mut self.world.state, Key::variable(name));
        let exports_all = Key::Option(ShellOption::ExportsAll);
        let is_exported = state.get(&key).is_some_and(|cell| cell.exported == Exported::Yes);
        if is_exported || state.is_on(&exports_all) || self.world.facts.env(name).is_some() {
            self.world.export(name, value);
        } else if state.may_be_on(&exports_all) {
            self.world.export(name, value);
            let cell = Cell { exported: Exported::Maybe, ..self.world.state.saved(&key) };
            self.world.state.put(key, cell);
        } else {
            state.set(key, value);
        }
    }

    fn function(&self, name: &MarkedStr) -> Option<Rc<Node>> {
        self.session.definitions.first()?;
        match self.world.state.values(&Key::Function(name.view().into())) {
            [Value::Definition(number)] => self.session.definitions.get(*number).cloned(),
            _ => None,
        }
    }

    fn call_function(
        &mut self,
        body: &Node,
        words: &[Word],
        input: &MarkedStr,
        output: &mut Marked,
    ) -> Exit {
        let name = words[0].text.clone();
        if self.frames.iter().any(|frame| frame.name == name) {
            self.world.note_unknown_code(MarkedStr::EMPTY);
            return Exit::default();
        }
        self.frames.push(Frame { name, hidden: vec![self.saved("@")] });
        let start = self.landing();
        self.world.state.set(Key::variable("@"), array(words[1..].iter().map(|word| &word.text)));
        let ends_shell = self.nested(|this| this.node(body, input, output)).ends_shell;
        self.land(start);
        self.departures.jumps = start.jumps;
        let hidden = self.frames.pop().map(|frame| frame.hidden);
        self.restore(hidden.unwrap_or_default());
        Exit { ends_shell, ..Exit::default() }
    }

    /// Runs a builtin or a program. Wrappers come back here with the command that they wrap.
    pub(super) fn command(
        &mut self,
        mut words: Vec<Word>,
        input: &MarkedStr,
        output: &mut Marked,
    ) -> Exit {
        let Some(first) = words.first_mut().filter(|_| self.world.spend(8)) else {
            return Exit::default();
        };
        if let Some(name) = first.text.strip_prefix('=').filter(|_| self.is_zsh()) {
            first.text = name.to_owned();
        }
        if !first.text.is_literal() {
            first.text = self.program_behind(&first.text);
            if !first.text.name().is_known() {
                self.world.note_unknown_code(&first.text);
                output.push(MarkedStr::UNKNOWN);
                return Exit::default();
            }
        }
        let (mut run, entries) = program::parse(words);
        // A long list of `export`s would otherwise copy the environment once for each.
        if !DECLARATIONS.contains(&&*run.program) {
            run.exports = self.world.exports();
        }
        run.is_fed_a_placeholder = !input.is_empty() && input.view().contains(PLACEHOLDER_MARK);
        let mut acts = program::acts_for(&mut run, &entries);
        let text_acts = program::take_text_acts(&mut acts, &run, &entries);
        let run = Rc::new(run);
        let outer = self.world.trace.context.by.replace(Rc::clone(&run));
        let outer_site = self.world.trace.context.site.clone();
        Invocation::new(self.world, self.session, &run, &acts, input).note_site();
        self.world.trace.emit(Kind::Run);
        Invocation::new(self.world, self.session, &run, &text_acts, input).note_texts();
        if is_printer(&run.words[0].text) {
            self.world.note_printed(&run.words[1..]);
        }
        let exit = self.builtin(&run, input, output).unwrap_or_else(|| {
            self.run_if_script(&run, input, output);
            let invocation = Invocation::new(self.world, self.session, &run, &acts, input);
            let Completion { surely_succeeds, if_ok } = invocation.perform(output);
            Exit { surely_succeeds, if_ok, ..Exit::default() }
        });
        (self.world.trace.context.by, self.world.trace.context.site) = (outer, outer_site);
        self.world.note_site();
        exit
    }

    fn program_behind(&mut self, word: &MarkedStr) -> Marked {
        let located = word.has_wildcards().then(|| self.world.locate(word).into_iter().next());
        located.flatten().unwrap_or_else(|| self.world.provenances.resolve(word).into_owned())
    }
}

fn is_printer(program: &MarkedStr) -> bool {
    matches!(program.name().view(), "echo" | "printf" | "print")
}
