//! A simple command: its assignments, then a function, a builtin or a program.

use super::parameter::{array, is_name};
use super::scope::Variable;
use super::syntax::{self, Node};
use super::{Exit, braces, function_key};
use crate::analyse::{Analyser, program, unknown};
use crate::model::effect::Kind;
use crate::model::run::Word;
use crate::text::marks::{self, SEPARATOR};
use crate::text::path;
use std::rc::Rc;

const DECLARATIONS: [&str; 5] = ["export", "local", "declare", "typeset", "readonly"];

impl Analyser<'_> {
    pub(super) fn simple(
        &mut self,
        assignments: &[String],
        written: &[Word],
        input: &str,
        output: &mut String,
    ) -> Exit {
        if *self.shell.input != *input {
            self.shell.input = input.into();
        }
        let declares = written.first().is_some_and(|word| DECLARATIONS.contains(&&*word.text));
        let mut words = Vec::with_capacity(written.len());
        for word in written {
            let assigns = declares && word.text.contains('=') && !braces::multiplies(&word.text);
            if let Some((name, value)) = assigns.then(|| self.assignment(&word.text)).flatten() {
                words.push(Word::from(format!("{name}={value}")));
                continue;
            }
            let fields = self.expand(&word.text);
            let span = word.span.clone().filter(|_| fields.len() == 1);
            words.extend(fields.into_iter().map(|text| Word { text, span: span.clone() }));
        }
        if words.is_empty() {
            for written in assignments {
                if let Some((name, value)) = self.assignment(written) {
                    self.assign(name, &value);
                }
            }
            let is_literal = !assignments.iter().any(|written| written.contains(['(', '`']));
            return Exit { surely_succeeds: is_literal, ..Exit::default() };
        }

        words.iter().for_each(|word| self.trace(&word.text));
        let exports = (!assignments.is_empty()).then(|| self.shell.exports());
        let mut hidden = Vec::new();
        for written in assignments {
            if let Some((name, value)) = self.assignment(written) {
                hidden.push((name, self.shell.scope.state(name)));
                self.export(name, &value);
            }
        }
        let exit = match self.function(&words[0].text) {
            Some(body) => self.call_function(&body, &words, input, output),
            None => self.command(words, input, output),
        };
        hidden.into_iter().rev().for_each(|(name, state)| self.shell.scope.put(name, state));
        if let Some(exports) = exports {
            self.shell.exports = exports;
        }
        exit
    }

    /// The name and the new value, for a word written as `a=b`, `a+=b`, `a[0]=b` or `a=(b c)`.
    fn assignment<'t>(&mut self, written: &'t str) -> Option<(&'t str, String)> {
        let (target, value) = written.split_once('=')?;
        let name = Some(target.split(['[', '+']).next()?).filter(|name| is_name(name))?;
        let elements = value.strip_prefix('(').and_then(|value| value.strip_suffix(')'));
        let value = match elements {
            Some(elements) => {
                let expanded: Vec<_> = match syntax::elements(elements) {
                    Some(words) => words.iter().flat_map(|word| self.expand(word)).collect(),
                    None => vec![marks::blur(&self.expand_one(elements))],
                };
                array(expanded.iter().map(String::as_str))
            }
            None => self.expand_one(value),
        };
        if name.len() == target.len() {
            return Some((name, value));
        }
        let mut old = self.value_of(name);
        if target.contains('[') || elements.is_none() && old.contains(SEPARATOR) {
            self.expand_heredoc(target);
            return Some((name, marks::blur(&(old + &value))));
        }
        if elements.is_some() && !old.is_empty() && !old.ends_with(SEPARATOR) {
            old.push(SEPARATOR);
        }
        Some((name, old + &value))
    }

    pub(super) fn assign(&mut self, name: &str, value: &str) {
        let is_exported = self.shell.scope.get(name).is_some_and(|variable| variable.exported);
        if is_exported
            || self.facts.env(name).is_some()
            || self.shell.scope.certain("-a") == Some("on")
        {
            let doubt = self.shell.scope.state(name).may_be_unexported;
            self.export(name, value);
            self.shell
                .scope
                .put(name, Variable { may_be_unexported: doubt, ..self.shell.scope.state(name) });
        } else {
            self.shell.scope.set(name, value, false);
        }
    }

    fn function(&self, name: &str) -> Option<Rc<Node>> {
        self.shell.functions.first()?;
        let number: usize = self.shell.scope.certain(&function_key(name))?.parse().ok()?;
        self.shell.functions.get(number).cloned()
    }

    fn call_function(
        &mut self,
        body: &Node,
        words: &[Word],
        input: &str,
        output: &mut String,
    ) -> Exit {
        let name = &words[0].text;
        if self.shell.frames.iter().any(|(running, _)| running == name) {
            self.note_unknown_code("");
            return Exit::default();
        }
        let (before, jumps) = (self.shell.scope.checkpoint(), self.shell.jumps);
        self.shell.frames.push((name.clone(), vec![("@".into(), self.shell.scope.state("@"))]));
        self.shell.scope.set("@", &array(words[1..].iter().map(|word| &*word.text)), false);
        let ends_shell = self.nested(|this| this.node(body, input, output)).ends_shell;
        if std::mem::replace(&mut self.shell.jumps, jumps) != jumps {
            self.shell.scope.widen(before);
        }
        let hidden = self.shell.frames.pop().into_iter().flat_map(|(_, hidden)| hidden);
        hidden.rev().for_each(|(name, state)| self.shell.scope.put(&name, state));
        Exit { ends_shell, ..Exit::default() }
    }

    /// Runs a builtin or a program. Wrappers come back here with the command that they wrap.
    pub(in crate::analyse) fn command(
        &mut self,
        mut words: Vec<Word>,
        input: &str,
        output: &mut String,
    ) -> Exit {
        let Some(first) = words.first_mut().filter(|_| self.spend(8)) else {
            return Exit::default();
        };
        if marks::any_in(&first.text) {
            first.text = self.program_behind(&first.text);
            if !marks::is_known(path::name(&first.text)) {
                self.note_unknown_code(&first.text);
                output.push_str(&unknown());
                return Exit::default();
            }
        }
        let (mut run, entries) = program::parse(words);
        run.exports = self.shell.exports();
        let acts = program::acts_for(&mut run, &entries);
        let run = Rc::new(run);
        let outer = self.context.by.replace(Rc::clone(&run));
        self.emit(Kind::Run);
        let exit = self.builtin(&run, input, output).unwrap_or_else(|| {
            let is_script = self.run_if_script(&run, input, output);
            if acts.is_empty() && !is_script {
                output.push(marks::UNKNOWN);
                return Exit::default();
            }
            self.perform(&run, &acts, input, output)
        });
        self.context.by = outer;
        exit
    }

    fn program_behind(&mut self, word: &str) -> String {
        if word.contains(marks::WILDCARDS) {
            return self.locate(word).swap_remove(0);
        }
        self.origins.resolve(word).into_owned()
    }
}
