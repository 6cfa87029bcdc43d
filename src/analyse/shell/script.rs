//! Shell code that arrives as a string or a file: `sh -c`, `./script.sh`, `source`.

use super::parameter::array;
use super::syntax::Dialect;
use super::{Exit, Shell};
use crate::analyse::program::Invocation;
use crate::analyse::program::inline::{SHELLS, interpreter};
use crate::analyse::state::{Delta, Key, ShellOption, ends_in_unknown_line};
use crate::analyse::trace::Code;
use crate::data::format::condition::Secret;
use crate::data::format::program::Language;
use crate::model::effect::Data;
use crate::model::fault::Fault;
use crate::model::run::Run;
use crate::secrets::{names, values};
use crate::text::marked::{Marked, MarkedStr};
use crate::text::{is_variable_name, path, without_bom};
use std::{io::ErrorKind, rc::Rc};

const SYSTEM_FOLDERS: [&str; 6] = ["/usr", "/bin", "/sbin", "/opt", "/nix", "/snap"];
/// Enough for a `#!` line.
const START_LENGTH: usize = 128;

impl Shell<'_, '_> {
    /// `arguments` start with `$0`.
    pub(super) fn run_as_new_shell(
        &mut self,
        code: &MarkedStr,
        arguments: &[Marked],
        input: &MarkedStr,
        output: &mut Marked,
    ) {
        let run = self.world.trace.context.by.clone().filter(|run| SHELLS.contains(&&*run.program));
        let dialect = if self.is_started_as_zsh(code) { Dialect::Zsh } else { Dialect::Bash };
        let outer = std::mem::replace(&mut self.session.dialect, dialect);
        self.subshell(|this| {
            let state = &mut this.world.state;
            state.level += 1;
            for (flag, option) in [("-x", ShellOption::Traces), ("-e", ShellOption::StopsOnError)] {
                if run.as_ref().is_some_and(|run| run.has_flag(flag)) {
                    state.switch(Key::Option(option), true);
                }
            }
            state
                .set(Key::variable("0"), arguments.first().cloned().unwrap_or_else(|| "sh".into()));
            state.set(Key::variable("@"), array(arguments.iter().skip(1)));
            this.run_files_and_text(code, input, output);
            Exit::default()
        });
        self.session.dialect = outer;
    }

    /// Returns whether any of it is on disk.
    fn run_files_and_text(
        &mut self,
        code: &MarkedStr,
        input: &MarkedStr,
        output: &mut Marked,
    ) -> bool {
        let (files, text) = self.world.files_behind(code);
        let before = self.world.state.checkpoint();
        files.iter().for_each(|file| self.run_file(file.as_str().into(), input, output));
        self.evaluate(text, input, output);
        if ends_in_unknown_line(code) {
            self.world.state.widen(before);
        }
        !files.is_empty()
    }

    fn run_file(&mut self, file: Rc<str>, input: &MarkedStr, output: &mut Marked) {
        let text = match self.world.facts.read(&file) {
            Ok(text) if !text.contains('\0') && !self.session.scripts.contains(&file) => text,
            Err(error) if error.kind() == ErrorKind::FileTooLarge => {
                self.world.trace.fault = Some(Fault::ScriptTooLarge(file.to_string()));
                return;
            }
            _ => {
                self.world.note_unknown_code(MarkedStr::EMPTY);
                return output.push(MarkedStr::UNKNOWN);
            }
        };
        self.session.scripts.push(Rc::clone(&file));
        let outer = self.world.trace.context.clone();
        self.world.trace.start_task(&file, None);
        self.world.trace.context.code = Code::Script(file);
        let (before, budget) =
            (self.world.state.checkpoint(), self.world.trace.start_script(text.len()));
        self.evaluate(&Marked::from(text.replace("\r\n", "\n")), input, output);
        self.world.spend(0);
        if !self.world.trace.end_script(budget) {
            self.world.state.widen(before);
        }
        self.world.trace.context = outer;
        self.session.scripts.pop();
    }

    /// Follows a program that is named by its path, if it is a shell, Python or Node script.
    pub(super) fn run_if_script(&mut self, run: &Run, input: &MarkedStr, output: &mut Marked) {
        let name = &run.words[0].text;
        if !name.contains('/')
            || SYSTEM_FOLDERS.iter().any(|folder| path::below(folder, name.view()).is_some())
        {
            return;
        }
        let code = self.world.content(name, false);
        let (mut files, text) = self.world.files_behind(&code);
        let starts: Vec<_> = files.iter().filter_map(|file| self.start_of(file)).collect();
        let language = interpreter(starts.first().map_or(text.view(), String::as_str));
        if let Some(language @ (Language::Python | Language::Node)) = language {
            let invocation = Invocation::new(self.world, self.session, run, &[], input);
            return invocation.perform_file(language, output);
        }
        if !starts.iter().all(|start| is_shell_script(start)) {
            return;
        }
        files.retain(|file| self.world.facts.exists(file));
        let is_written = !text.is_empty()
            && self.world.provenances.sole(text).is_none_or(|found| found.file().is_none());
        if !files.is_empty() || is_written && is_shell_script(text.view()) {
            let arguments: Vec<_> = run.words.iter().map(|word| word.text.clone()).collect();
            Shell::new(self.world, self.session).run_as_new_shell(&code, &arguments, input, output);
        }
    }

    pub(super) fn start_of(&self, file: &str) -> Option<String> {
        let start = self.world.facts.head(file, START_LENGTH).ok()?;
        Some(String::from_utf8_lossy(&start).into_owned())
    }

    pub(super) fn source(
        &mut self,
        words: &[&MarkedStr],
        input: &MarkedStr,
        output: &mut Marked,
    ) -> Exit {
        let [file, arguments @ ..] = words else { return Exit::default() };
        let code =
            if *file == "/dev/stdin" { input.to_owned() } else { self.world.content(file, false) };
        let (start, positional) = (self.landing(), self.saved("@"));
        if !arguments.is_empty() {
            self.world.state.set(Key::variable("@"), array(arguments));
        }
        self.world.state.set(Key::variable("BASH_SOURCE"), Marked::from(*file));
        self.echo_if_tracing(&code);
        let is_on_disk = self.run_files_and_text(&code, input, output);
        self.land(start);
        self.departures.jumps = start.jumps;
        self.restore(vec![positional]);
        if is_on_disk {
            let changes = self.world.state.changes_since(start.state);
            self.conceal(changes, file.name().contains(".env"));
        }
        Exit::default()
    }

    /// Hides the values that a sourced file has set behind their names, as if they were inherited.
    fn conceal(&mut self, changes: Delta, is_env_file: bool) {
        for (key, mut cell) in changes {
            let Key::Variable(name) = &key else { continue };
            if !is_variable_name(name) || **name == *"IFS" {
                continue;
            }
            for value in &mut cell.values {
                let Some(text) = value.text().and_then(MarkedStr::literal) else { continue };
                let mark = if is_env_file && values::is_token(&text) && !names::is_secret(name) {
                    self.world.mark_data(Data::Secret(Secret::Credential), None)
                } else {
                    self.world.mark_data(
                        Data::Variable(name.to_string()),
                        self.world.hint_for(name, &text),
                    )
                };
                *value = Marked::from(mark).into();
            }
            self.world.state.put(key, cell);
        }
    }
}

/// A text file with no `#!` line is run by the shell too.
fn is_shell_script(start: &str) -> bool {
    if without_bom(start).starts_with("#!") {
        interpreter(start) == Some(Language::Shell)
    } else {
        !start.contains('\0')
    }
}
