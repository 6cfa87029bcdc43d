//! Shell code that arrives as a string or a file: `sh -c`, `./script.sh`, `source`.

use super::{Exit, array};
use crate::analyse::{Analyser, Code, unknown};
use crate::model::fault::Fault;
use crate::model::run::Run;
use crate::text::{marks, path};
use std::{io::ErrorKind, rc::Rc};

const SHELLS: [&str; 6] = ["sh", "bash", "zsh", "dash", "ksh", "ash"];
const SYSTEM_FOLDERS: [&str; 6] = ["/usr", "/bin", "/sbin", "/opt", "/nix", "/snap"];

impl Analyser<'_> {
    /// Runs code in a new shell. `arguments` start with `$0`.
    pub(in crate::analyse) fn child_shell(
        &mut self,
        code: &str,
        arguments: &[&str],
        input: &str,
        output: &mut String,
    ) {
        let frames = std::mem::take(&mut self.shell.frames);
        self.subshell(|this| {
            this.shell.scope.level += 1;
            if this
                .context
                .by
                .as_ref()
                .is_some_and(|run| SHELLS.contains(&&*run.program) && run.has_flag("-x"))
            {
                this.shell.scope.set(super::XTRACE, "on", false);
            }
            this.shell.scope.set("0", arguments.first().unwrap_or(&"sh"), false);
            this.shell.scope.set("@", &array(arguments.iter().skip(1).copied()), false);
            this.run_text_or_file(code, input, output);
        });
        self.shell.frames = frames;
    }

    fn run_text_or_file(&mut self, code: &str, input: &str, output: &mut String) -> Exit {
        let Some(file) = self.file_behind(code).map(Rc::<str>::from) else {
            return self.evaluate(code, input, output);
        };
        let text = match self.facts.read(&file) {
            Ok(text) if !text.contains('\0') && !self.shell.scripts.contains(&file) => text,
            Err(error) if error.kind() == ErrorKind::FileTooLarge => {
                self.fault = Some(Fault::ScriptTooLarge(file.to_string()));
                return Exit::default();
            }
            _ => {
                self.note_unknown_code("");
                output.push_str(&unknown());
                return Exit::default();
            }
        };
        self.shell.scripts.push(Rc::clone(&file));
        let outer = std::mem::replace(&mut self.context.code, Code::Script(file));
        let exit = self.with_own_budget(&text, |this| {
            this.evaluate(&text.replace("\r\n", "\n"), input, output)
        });
        self.context.code = outer;
        self.shell.scripts.pop();
        exit
    }

    /// A script too involved to follow to its end must not cut short the rest of the call.
    fn with_own_budget(&mut self, script: &str, follow: impl FnOnce(&mut Self) -> Exit) -> Exit {
        let budget = self.budget;
        self.budget = budget.min(50_000);
        self.earn(script);
        let exit = follow(self);
        self.budget = budget;
        self.spend(2_000);
        exit
    }

    /// Follows a program that is named by its path, if it is a shell script.
    pub(super) fn run_if_script(&mut self, run: &Run, input: &str, output: &mut String) -> bool {
        let name = &run.words[0].text;
        if !name.contains('/')
            || SYSTEM_FOLDERS.iter().any(|folder| path::below(folder, name).is_some())
        {
            return false;
        }
        let code = self.content(name, false);
        let start = match self.file_behind(&code) {
            Some(file) => self.facts.head(&file, 128).unwrap_or_else(|_| vec![0]),
            None if marks::is_known(&code)
                || self.made.text(&path::normalise(&self.absolute(name))).is_some() =>
            {
                code.bytes().take(128).collect()
            }
            None => vec![0],
        };
        let is_script = is_shell_script(&String::from_utf8_lossy(&start));
        if is_script {
            let arguments: Vec<_> = run.words.iter().map(|word| &*word.text).collect();
            self.child_shell(&code, &arguments, input, output);
        }
        is_script
    }

    pub(super) fn source(&mut self, words: &[&str], input: &str, output: &mut String) -> Exit {
        let [file, arguments @ ..] = words else { return Exit::default() };
        let code = if *file == "/dev/stdin" { input.to_owned() } else { self.content(file, false) };
        let (before, jumps) = (self.shell.scope.checkpoint(), self.shell.jumps);
        let positional = self.shell.scope.state("@");
        if !arguments.is_empty() {
            self.shell.scope.set("@", &array(arguments.iter().copied()), false);
        }
        self.shell.scope.set("BASH_SOURCE", file, false);
        self.trace(&code);
        let is_on_disk = self.file_behind(&code).is_some();
        self.run_text_or_file(&code, input, output);
        self.shell.jumps = jumps;
        self.shell.scope.put("@", positional);
        if is_on_disk {
            self.conceal(self.shell.scope.changes_since(before), path::name(file).contains(".env"));
        }
        Exit::default()
    }
}

/// A text file with no `#!` line is run by the shell too.
fn is_shell_script(start: &str) -> bool {
    match start
        .trim_start_matches('\u{feff}')
        .lines()
        .next()
        .and_then(|line| line.strip_prefix("#!"))
    {
        Some(line) => line.split_whitespace().any(|word| SHELLS.contains(&path::name(word))),
        None => !start.contains('\0'),
    }
}
