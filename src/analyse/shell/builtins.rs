//! Builtins that change the shell itself, which a table cannot describe.

use super::parameter::{array, is_name};
use super::printing::{echo, printf};
use super::scope::{Changes, Variable};
use super::{CWD, Exit, function_key};
use crate::analyse::{Analyser, unknown};
use crate::data::format::condition::Secret;
use crate::model::effect::Data;
use crate::model::run::Run;
use crate::secrets::redact;
use crate::text::marks::{self, is_known};
use crate::text::path;

const FOLDER_STACK: &str = "-dirs";

impl Analyser<'_> {
    /// `None` if it is no such builtin.
    pub(super) fn builtin(&mut self, run: &Run, input: &str, output: &mut String) -> Option<Exit> {
        let all = || run.words[1..].iter().map(|word| word.text.as_str());
        let operands = || run.arguments().map(|word| word.text.as_str());
        let joined = || all().collect::<Vec<_>>().join(" ");
        match run.words[0].text.trim_start_matches("/usr").trim_start_matches("/bin/") {
            "echo" => output.push_str(&echo(&all().collect::<Vec<_>>())),
            "printf" => match all().skip_while(|&word| word == "--").collect::<Vec<_>>().as_slice()
            {
                ["-v", name, rest @ ..] => self.assign(name, &printf(rest)),
                words => output.push_str(&printf(words)),
            },
            "pwd" => output.extend([self.cwd(), "\n"]),
            ":" | "true" => {}
            "cd" => return Some(self.cd(operands().next())),
            "pushd" => {
                let stack = self.shell.scope.certain(FOLDER_STACK).unwrap_or_default();
                let stack = array([self.cwd()]) + stack;
                self.spend(stack.len() / 16);
                self.shell.scope.set(FOLDER_STACK, &stack, false);
                return Some(self.cd(operands().next().or(Some(&unknown()))));
            }
            "popd" => {
                let stack = self.elements_of(FOLDER_STACK);
                self.shell.scope.set(
                    FOLDER_STACK,
                    &array(stack.iter().skip(1).map(|s| &**s)),
                    false,
                );
                self.change_folder(stack.first().unwrap_or(&unknown()));
            }
            "export" | "local" | "declare" | "typeset" | "readonly" => self.declare(run, output),
            "unset" if run.has_flag("-f") => {
                operands().for_each(|name| self.shell.scope.set(&function_key(name), "", false))
            }
            "unset" => operands().for_each(|name| self.shell.scope.set(name, "", false)),
            "set" => self.set(&all().collect::<Vec<_>>(), output),
            "shift" => {
                let count = operands().next().map_or(Some(1), |count| count.parse().ok());
                let before = self.elements_of("@");
                let after = match count.filter(|_| before.iter().all(|word| is_known(word))) {
                    Some(count) if count > before.len() => return Some(Exit::default()),
                    Some(count) => array(before.iter().skip(count).map(|word| &**word)),
                    None if before.len() > 1 && count == Some(1) => {
                        array(before[1..].iter().map(|s| &**s))
                    }
                    None => marks::blur(&before.concat()),
                };
                self.shell.scope.set("@", &after, false);
            }
            "read" | "mapfile" | "readarray" => return Some(self.read(run, input)),
            "getopts" => {
                all().skip(1).chain(["OPTARG"]).for_each(|name| self.assign(name, &unknown()))
            }
            "let" => self.arithmetic(&joined()),
            "eval" => return Some(self.evaluate(&self.origins.resolve(&joined()), input, output)),
            "trap" => {
                if let Some(code) = operands().next() {
                    self.subshell(|this| this.evaluate(code, input, output));
                }
            }
            "source" | "." => return Some(self.source(&all().collect::<Vec<_>>(), input, output)),
            "test" | "[" => {
                return Some(self.test(&all().filter(|&word| word != "]").collect::<Vec<_>>()));
            }
            "exit" => return Some(Exit { ends_shell: true, ..Exit::default() }),
            "return" | "break" | "continue" => self.shell.jumps += 1,
            _ => return None,
        }
        Some(Exit::success())
    }

    /// Unless the folder is there, the shell may stay where it is.
    fn cd(&mut self, word: Option<&str>) -> Exit {
        let word = match word {
            None => self.value_of("HOME"),
            Some("-") => self.value_of("OLDPWD"),
            Some(word) => word.to_owned(),
        };
        let old = self.cwd().to_owned();
        let location = self.locate(&word).into_iter().next().unwrap_or_else(|| old.clone());
        let new = path::normalise(&location);
        self.spend(new.len() / 2);
        self.shell.scope.set("OLDPWD", &old, true);
        if !self.is_local() || self.is_folder(&new) {
            self.shell.scope.set(CWD, &new, true);
            return Exit::success();
        }
        let folders = |all: &[&str]| {
            self.shell.scope.variable(
                CWD,
                all.iter().map(|&folder| Some(folder.into())).collect(),
                true,
            )
        };
        let only = |folder| Changes::from([(CWD.into(), folders(&[folder]))]);
        let exit = Exit { if_ok: only(&new), if_failed: only(&old), ..Exit::default() };
        self.shell.scope.put(CWD, folders(&[&new, &old]));
        exit
    }

    fn declare(&mut self, run: &Run, output: &mut String) {
        let is_export = run.program == "export";
        let lists_functions = run.has_flag("-f") || run.has_flag("-F");
        if run.operands.is_empty() && !lists_functions && run.program != "local" {
            output.push(self.mark_data(Data::Secret(Secret::Environment), None));
        }
        for word in run.arguments() {
            let (name, value) =
                word.text.split_once('=').map_or((&*word.text, None), |(a, b)| (a, Some(b)));
            if lists_functions && is_export {
                let key = function_key(name);
                self.shell
                    .scope
                    .put(&key, Variable { exported: true, ..self.shell.scope.state(&key) });
            }
            if !is_name(name) || lists_functions {
                continue;
            }
            if run.has_flag("-p") {
                output.push_str(&marks::blur(&self.value_of(name)));
                continue;
            }
            let is_local = !is_export && run.program != "readonly" && !run.has_flag("-g");
            let hidden = self.shell.scope.state(name);
            let frame = self.shell.frames.last_mut().filter(|_| is_local);
            let in_frame =
                frame.map(|(_, locals)| locals.push((name.to_owned(), hidden))).is_some();
            let is_computed = ["-n", "-i", "-l", "-u", "-A"].iter().any(|flag| run.has_flag(flag));
            let value = match value {
                Some(value) if is_computed => marks::blur(value),
                Some(value) => value.to_owned(),
                None if in_frame => String::new(),
                None => self.value_of(name),
            };
            if is_export || run.has_flag("-x") {
                self.export(name, &value)
            } else {
                self.assign(name, &value)
            }
        }
    }

    fn set(&mut self, words: &[&str], output: &mut String) {
        if words.is_empty() {
            output.push(self.mark_data(Data::Secret(Secret::Environment), None));
        }
        let mut rest = words;
        while let [option, after @ ..] = rest
            && option.starts_with(['-', '+'])
        {
            rest = after;
            if *option == "--" {
                return self.shell.scope.set("@", &array(rest.iter().copied()), false);
            }
            let named = option.contains('o').then(|| rest.split_off_first()).flatten();
            let turns_on = option.starts_with('-');
            if option.contains('e') || named == Some(&"errexit") {
                self.set_stops_on_error(turns_on);
            }
            if option.contains('x') || named == Some(&"xtrace") {
                self.shell.scope.set(super::XTRACE, if turns_on { "on" } else { "" }, false);
            }
            if option.contains('a') || named == Some(&"allexport") {
                self.shell.scope.set("-a", if turns_on { "on" } else { "" }, false);
            }
        }
        if !rest.is_empty() {
            self.shell.scope.set("@", &array(rest.iter().copied()), false);
        }
    }

    fn read(&mut self, run: &Run, input: &str) -> Exit {
        let mut names: Vec<_> =
            run.values("-a").chain(run.arguments().map(|word| &*word.text)).collect();
        if names.is_empty() {
            names.push(if run.program == "read" { "REPLY" } else { "MAPFILE" });
        }
        let takes_lines = names.len() == 1 && run.program == "read" && !run.has_flag("-a");
        let mut lines: Vec<_> = input.lines().map(str::trim).take(9).collect();
        lines.dedup();
        let blurred = marks::blur(input);
        for (at, name) in names.iter().enumerate() {
            let values = match lines.len() {
                1..=8 if takes_lines => lines.iter().map(|&line| Some(line.into())).collect(),
                _ if self.origins.sole(input).is_some() && names.len() == 1 => {
                    vec![Some(input.trim().into())]
                }
                // `IFS== read name value` gives the first of them only a name.
                _ if at == 0 && names.len() > 1 => vec![Some(unknown().into())],
                _ => vec![Some(blurred.as_str().into())],
            };
            self.shell.scope.put(name, self.shell.scope.variable(name, values, false));
        }
        Exit::default()
    }

    pub(super) fn double_bracket_test(&mut self, written: &[String]) -> Exit {
        let words: Vec<_> = written.iter().map(|word| self.expand_one(word)).collect();
        self.test(&words.iter().map(String::as_str).collect::<Vec<_>>())
    }

    /// A test can prove that a file is absent, so that writing it replaces nothing.
    fn test(&mut self, words: &[&str]) -> Exit {
        let (negated, words) =
            words.strip_prefix(&["!"]).map_or((false, words), |rest| (true, rest));
        let ["-e" | "-f" | "-s", file] = words else { return Exit::default() };
        let before = self.shell.scope.checkpoint();
        self.assume_absent(&path::normalise(&self.absolute(file)));
        let absent = self.shell.scope.changes_since(before);
        self.shell.scope.roll_back(before);
        if negated {
            Exit { if_ok: absent, ..Exit::default() }
        } else {
            Exit { if_failed: absent, ..Exit::default() }
        }
    }

    /// Hides the values that a sourced file has set behind their names, as if they were inherited.
    pub(super) fn conceal(&mut self, changes: Changes, is_env_file: bool) {
        for (name, variable) in changes {
            if let [Some(value)] = variable.values.as_slice()
                && is_name(&name)
                && !matches!(&*name, CWD | "IFS")
                && !marks::any_in(value)
            {
                let mark = if is_env_file
                    && redact::is_token(value)
                    && !redact::is_secret_name(&name)
                {
                    self.mark_data(Data::Secret(Secret::Credential), None)
                } else {
                    self.mark_data(Data::Variable(name.to_string()), self.hint_for(&name, value))
                };
                let values = vec![Some(mark.to_string().into())];
                self.shell.scope.put(&name, Variable { values, ..variable });
            }
        }
    }
}
