//! Builtins that change the shell itself, which a table cannot describe.

use super::parameter::array;
use super::printing::{echo, printf};
use super::{Exit, STOPS_ON_ERROR, Shell, zsh};
use crate::analyse::state::{Cell, Delta, Exported, Key, ShellOption, Value};
use crate::data::format::condition::Secret;
use crate::model::effect::Data;
use crate::model::run::Run;
use crate::text::marked::{Mark, Marked, MarkedStr};
use crate::text::{is_variable_name, order};

pub const DECLARATIONS: [&str; 5] = ["export", "local", "declare", "typeset", "readonly"];
const OPTIONS: [(char, &str, Key); 3] = [
    ('e', "errexit", STOPS_ON_ERROR),
    ('x', "xtrace", Key::Option(ShellOption::Traces)),
    ('a', "allexport", Key::Option(ShellOption::ExportsAll)),
];
/// With more lines than this, `read` gives an unknown one.
const MOST_LINES_READ: usize = 8;

impl Shell<'_, '_> {
    /// `None` if it is no such builtin.
    pub(super) fn builtin(
        &mut self,
        run: &Run,
        input: &MarkedStr,
        output: &mut Marked,
    ) -> Option<Exit> {
        let all = || run.words[1..].iter().map(|word| &*word.text);
        let operands = || run.arguments().map(|word| &*word.text);
        match run.words[0].text.view().trim_start_matches("/usr").trim_start_matches("/bin/") {
            "echo" if all().any(|word| word.contains('\\')) && self.differs_as_zsh() => output
                .push(&echo(&Vec::from_iter([MarkedStr::ascii("-e")].into_iter().chain(all())))),
            "print" if self.is_zsh() => output.push(&zsh::print(&Vec::from_iter(all()))),
            "echo" => output.push(&echo(&Vec::from_iter(all()))),
            "printf" => match &Vec::from_iter(all().skip_while(|&word| word == "--"))[..] {
                [option, name, rest @ ..] if *option == "-v" => {
                    self.assign(name.view(), printf(rest))
                }
                words => output.push(&printf(words)),
            },
            "pwd" => output.push(&Marked::concat([&self.world.cwd(), MarkedStr::ascii("\n")])),
            ":" | "true" => {}
            "cd" => return Some(self.cd(operands().next())),
            "pushd" => {
                let stack = array([self.world.cwd()]) + &self.folder_stack();
                self.world.spend(stack.len() / 16);
                self.world.state.set(Key::FolderStack, stack);
                return Some(self.cd(operands().next().or(Some(MarkedStr::UNKNOWN))));
            }
            "popd" => {
                let stack = self.folder_stack();
                let (top, rest) =
                    stack.split_once(Mark::SEPARATOR).unwrap_or((MarkedStr::UNKNOWN, &stack));
                self.world.state.set(Key::FolderStack, rest.to_owned());
                self.world.change_folder(top);
            }
            name if DECLARATIONS.contains(&name) => self.declare(run, output),
            "unset" if run.has_flag("-f") => operands().for_each(|name| {
                self.world.state.set(Key::Function(name.view().into()), Value::Initial)
            }),
            "unset" => operands()
                .for_each(|name| self.world.state.set(Key::variable(name.view()), Marked::new())),
            "set" => self.set(&Vec::from_iter(all()), output),
            "shift" => return Some(self.shift(operands().next())),
            "read" | "mapfile" | "readarray" => return Some(self.read(run, input)),
            "getopts" => {
                all()
                    .skip(1)
                    .map(MarkedStr::view)
                    .chain(["OPTARG"])
                    .for_each(|name| self.assign(name, Marked::unknown()));
                return Some(Exit::default());
            }
            "let" => {
                self.arithmetic(&Marked::joined(all(), " "));
                return Some(Exit::default());
            }
            "eval" => {
                let code = self.world.provenances.resolve(&Marked::joined(all(), " ")).into_owned();
                return Some(self.evaluate(&code, input, output));
            }
            "trap" => self.trap(&Vec::from_iter(operands()), input, output),
            "source" | "." => return Some(self.source(&Vec::from_iter(all()), input, output)),
            "test" | "[" => {
                return Some(self.test(&Vec::from_iter(all().filter(|&word| word != "]"))));
            }
            "exit" => {
                self.departures.exits += 1;
                return Some(Exit { ends_shell: true, ..Exit::default() });
            }
            "return" => self.departures.jumps += 1,
            name @ ("break" | "continue") => return Some(self.jump(name == "break", all().next())),
            _ => return None,
        }
        Some(Exit::success())
    }

    fn folder_stack(&self) -> Marked {
        self.world.state.certain(&Key::FolderStack).map(Marked::from).unwrap_or_default()
    }

    /// Unless the folder is there, the shell may stay where it is.
    fn cd(&mut self, word: Option<&MarkedStr>) -> Exit {
        let world = &mut *self.world;
        let word = match word {
            None => world.value_of("HOME"),
            Some(word) if word == "-" => world.value_of("OLDPWD"),
            Some(word) => word.to_owned(),
        };
        let old = world.cwd().into_owned();
        let new = world.locate(&word).first().unwrap_or(&old).normalised();
        world.spend(new.len() / 2);
        let previous = Cell { values: vec![old.clone().into()], exported: Exported::Yes, level: 0 };
        world.state.put(Key::variable("OLDPWD"), previous);
        if world.state.get(&Key::variable("PWD")).is_some() {
            world.state.set(Key::variable("PWD"), Value::Initial);
        }
        if !world.is_local() || world.files().must_be_folder(&new) {
            world.state.set(Key::Folder, new);
            return Exit::success();
        }
        let (new, old) = (Value::from(new), Value::from(old));
        let mut only = |folder: &Value| {
            order::inserted::<Delta, _>([(
                Key::Folder,
                world.state.cell_with(&Key::Folder, [folder.clone()]),
            )])
        };
        let exit = Exit { if_ok: only(&new), if_failed: only(&old), ..Exit::default() };
        world.state.set_any_of(Key::Folder, vec![new, old]);
        exit
    }

    fn shift(&mut self, count: Option<&MarkedStr>) -> Exit {
        let count = count.map_or(Some(1), |count| count.view().parse().ok());
        let before = self.elements_of("@");
        let after = match count.filter(|_| before.iter().all(|word| word.is_known())) {
            Some(count) if count > before.len() => return Exit::default(),
            Some(count) => array(&before[count..]),
            None if before.len() > 1 && count == Some(1) => array(&before[1..]),
            None => Marked::from_iter(before).blurred(),
        };
        self.world.state.set(Key::variable("@"), after);
        Exit::success()
    }

    fn declare(&mut self, run: &Run, output: &mut Marked) {
        let is_export = run.program == "export";
        let lists_functions = run.has_flag("-f") || run.has_flag("-F");
        if run.operands.is_empty() && !lists_functions && run.program != "local" {
            output.push_mark(self.world.mark_data(Data::Secret(Secret::Environment), None));
        }
        for word in run.arguments() {
            let (name, value) =
                word.text.split_once('=').map_or((&*word.text, None), |(a, b)| (a, Some(b)));
            let name = name.view();
            if lists_functions && is_export {
                let key = Key::Function(name.into());
                let cell = Cell { exported: Exported::Yes, ..self.world.state.saved(&key) };
                self.world.state.put(key, cell);
            }
            if !word.text.split_before('=').0.is_known() {
                self.world.obscure_environment();
            }
            if !is_variable_name(name) || lists_functions {
                continue;
            }
            // Outside a function, zsh prints a variable that is declared again with no value.
            let is_shown = self.is_zsh()
                && value.is_none()
                && run.options.is_empty()
                && self.frames.is_empty()
                && matches!(&*run.program, "typeset" | "declare" | "local");
            if run.has_flag("-p") || is_shown {
                output.push(&self.world.value_of(name).blurred());
                continue;
            }
            let is_local = !is_export && run.program != "readonly" && !run.has_flag("-g");
            let hidden = self.saved(name);
            let frame = self.frames.last_mut().filter(|_| is_local);
            let in_frame = frame.map(|frame| frame.hidden.push(hidden)).is_some();
            let is_computed = ["-n", "-i", "-l", "-u", "-A"].iter().any(|flag| run.has_flag(flag));
            let value = match value {
                Some(value) if is_computed => value.blurred(),
                Some(value) => value.to_owned(),
                None if in_frame => Marked::new(),
                None => self.world.value_of(name),
            };
            if is_export || run.has_flag("-x") {
                self.world.export(name, value)
            } else {
                self.assign(name, value)
            }
        }
    }

    fn set(&mut self, words: &[&MarkedStr], output: &mut Marked) {
        if words.is_empty() {
            output.push_mark(self.world.mark_data(Data::Secret(Secret::Environment), None));
        }
        let mut rest = words;
        while let [option, after @ ..] = rest
            && option.starts_with(['-', '+'])
        {
            rest = after;
            if *option == "--" {
                return self.world.state.set(Key::variable("@"), array(rest));
            }
            let named = option.contains('o').then(|| rest.split_off_first()).flatten();
            for (letter, name, key) in OPTIONS {
                if option.contains(letter) || named.is_some_and(|&named| named == name) {
                    self.world.state.switch(key, option.starts_with('-'));
                }
            }
        }
        if !rest.is_empty() {
            self.world.state.set(Key::variable("@"), array(rest));
        }
    }

    fn read(&mut self, run: &Run, input: &MarkedStr) -> Exit {
        let names = run.values("-a").chain(run.arguments().map(|word| &*word.text));
        let mut names: Vec<_> = names.map(MarkedStr::view).collect();
        if names.is_empty() {
            names.push(if run.program == "read" { "REPLY" } else { "MAPFILE" });
        }
        let takes_lines = names.len() == 1 && run.program == "read" && !run.has_flag("-a");
        let lines: Vec<_> =
            input.parts(str::lines).map(MarkedStr::trim).take(MOST_LINES_READ + 1).collect();
        let blurred = input.blurred();
        for (at, name) in names.iter().enumerate() {
            let values = match lines.len() {
                1..=MOST_LINES_READ if takes_lines => lines.clone(),
                _ if self.world.provenances.sole(input).is_some() && names.len() == 1 => {
                    vec![input.trim()]
                }
                // `IFS== read name value` gives the first of them only a name.
                _ if at == 0 && names.len() > 1 => vec![MarkedStr::UNKNOWN],
                _ => vec![&*blurred],
            };
            let values = values.into_iter().map(|value| value.to_owned().into()).collect();
            self.world.state.set_any_of(Key::variable(name), values);
        }
        Exit::default()
    }
}
