//! A project's tasks, which are read and followed as shell scripts are. See `docs/tasks.md`.

mod just;
mod make;
mod mise;
mod package;
mod workspaces;

use super::Invocation;
use super::inline::interpreter;
use crate::analyse::trace::Code;
use crate::analyse::world::{Actor, Certainty};
use crate::data::format::condition::{Place, Unknown};
use crate::data::format::program::Language;
use crate::machine::Tree;
use crate::model::effect::Kind;
use crate::model::run::Word;
use crate::text::marked::{Marked, MarkedStr};
use crate::text::{path, shell_word};

/// A file that defines tasks.
struct TaskFile {
    path: String,
    text: Marked,
}

impl TaskFile {
    fn folder(&self) -> &str {
        path::parent(&self.path).unwrap_or("/")
    }
}

impl Invocation<'_, '_> {
    pub(super) fn run_tasks(&mut self, runner: fn(&mut Self)) {
        // Any step may fail and end the rest.
        self.certainty = Certainty::Doubtful;
        self.in_process(runner);
    }

    /// The working folder, if its files can be read from here. A container that is running, or that
    /// Compose starts, is taken to hold the call's project.
    fn known_folder(&self) -> Option<String> {
        let (cwd, start) = (self.world.cwd().literal()?.into_owned(), &self.world.call.cwd);
        match self.world.place() {
            Place::Container if path::below(start, &cwd).is_none() => Some(start.clone()),
            Place::ThisMachine | Place::Container => Some(cwd),
            _ => None,
        }
    }

    /// The first of `names` in `folder`, as the call has left it so far.
    fn task_file(&mut self, folder: &str, names: &[&str]) -> Option<TaskFile> {
        if self.world.place() == Place::Container {
            return self.nested(|this| {
                this.world.trace.context.place = Place::ThisMachine;
                this.task_file(folder, names)
            });
        }
        let mut paths = names.iter().map(|name| path::normalise(&path::join(folder, name)));
        let path = paths.find(|path| self.world.files().exists(path))?;
        let text = self.file_text(&Marked::from(&*path));
        if text == Marked::unknown() && self.world.facts.read(&path).is_err_and(is_too_large) {
            self.follow_file(&path, 0, |this| {
                this.world.trace.emit(Kind::Unknown(Unknown::TooComplex));
            });
        }
        Some(TaskFile { path, text: text.replace("\r\n", MarkedStr::ascii("\n")) })
    }

    /// The same, in the working folder or the nearest one above it.
    fn nearest_task_file(&mut self, names: &[&str]) -> Option<TaskFile> {
        path::ancestors(&self.known_folder()?).find_map(|folder| self.task_file(folder, names))
    }

    /// Follows code from a file on a budget of its own, so that it cannot cut short the call.
    pub(super) fn follow_file(&mut self, file: &str, bytes: usize, inner: impl FnOnce(&mut Self)) {
        let outer = self.world.trace.context.clone();
        self.world.trace.context.code = Code::Script(file.into());
        let budget = self.world.trace.start_script(bytes);
        inner(self);
        self.world.spend(0);
        self.world.trace.context = outer;
        self.world.trace.end_script(budget);
    }

    /// Follows one task in a process of its own, unless it is running already.
    fn follow_task(&mut self, file: &str, name: &str, inner: impl FnOnce(&mut Self)) {
        let outer = self.world.trace.context.clone();
        if self.world.spend(1) && self.world.trace.start_task(file, Some(name)) {
            self.world.trace.context.code = Code::Script(file.into());
            self.in_process(inner);
        }
        self.world.trace.context = outer;
    }

    /// Runs a task's code in the shell, or in the language that its `#!` line names.
    fn run_body(&mut self, code: &MarkedStr, arguments: &[Marked]) {
        self.world.trace.earn(code.len());
        match interpreter(code.view()) {
            None if code.starts_with("#!") => {}
            None | Some(Language::Shell) => self.launch_shell(code, arguments, self.input),
            Some(language) => self.nested(|this| this.source_code(language, code, None)),
        }
    }

    /// What shell code prints, without the blanks round it.
    fn output_of(&mut self, code: &str) -> Marked {
        let (code, mut output) = (Marked::from_view(code.into()), Marked::new());
        self.launcher.shell(self.world, &code, &[], MarkedStr::UNKNOWN, &mut output);
        output.trim().into()
    }

    /// The words after the operand at `position`, options included.
    fn words_after(&self, position: usize) -> &[Word] {
        match &self.run.words[position + 1..] {
            [dashes, rest @ ..] if dashes.text == "--" => rest,
            all => all,
        }
    }
}

pub(super) fn is_too_large(error: std::io::Error) -> bool {
    error.kind() == std::io::ErrorKind::FileTooLarge
}

/// `code` under a `#!` line for the program, if a runner's setting names Python or Node.
fn with_interpreter(program: &str, code: &MarkedStr) -> Marked {
    let program = program.replace(['"', '\'', '[', ']', '(', ')', ','], " ");
    let line = format!("#!{program}\n");
    let is_needed =
        !code.starts_with("#!") && interpreter(&line).is_some_and(|it| it != Language::Shell);
    Marked::from_view(if is_needed { line } else { String::new() }) + code
}

/// `code` with each argument quoted and added to its end.
fn with_arguments(code: &str, arguments: &[Marked]) -> Marked {
    let mut code = Marked::from_view(code.trim_end().to_owned());
    for argument in arguments {
        code.push_char(' ');
        match argument.literal() {
            Some(text) => code.push_literal(&shell_word(&text)),
            None => code.push(argument),
        }
    }
    code
}

fn texts(words: &[Word]) -> Vec<Marked> {
    words.iter().map(|word| word.text.clone()).collect()
}
