//! Commands inside commands: wrappers, interpreters, `xargs` and `parallel`.

mod mounts;

use super::arguments::Deciding;
use super::path_parts::{names_a_part, with_parts};
use super::{Invocation, setting};
use crate::analyse::world::{Actor, Certainty};
use crate::data::format::condition::{Place, Unknown};
use crate::data::format::program::{Act, Language};
use crate::data::format::selector::Selectors;
use crate::model::effect::{Data, Kind};
use crate::model::run::{Run, Word};
use crate::text::escapes::{Numbers, unescape};
use crate::text::marked::{Marked, MarkedStr, Unit};
use crate::text::shell_word;

/// Stands for a container's working folder, which is not known.
const CONTAINER_FOLDER: &str = "/workdir";
/// These start a shell for each operand, where others join their operands into one command.
const SHELL_FOR_EACH: [&str; 2] = ["concurrently", "hyperfine"];
const BRACES: &MarkedStr = MarkedStr::ascii("{}");

impl Invocation<'_, '_> {
    /// Moves the analysis to where the inner command runs.
    fn enter_place(&mut self) {
        let Some(place) = setting!(self, Place) else { return };
        if self.world.place() != Place::OtherMachine {
            self.world.trace.context.place = place;
        }
        let folder =
            if place == Place::OtherMachine { self.world.facts.home() } else { CONTAINER_FOLDER };
        self.world.change_folder(&Marked::from(folder));
        self.run.values("--workdir").for_each(|folder| self.world.change_folder(folder));
    }

    pub(super) fn run_wrapped(&mut self, from: Selectors) {
        self.judge_other_readings(Deciding::First);
        let words = self.select_words(from);
        let mounts = self.mounts();
        self.enter_place();
        // The operand before the command may be optional, as in `mise exec -- command`.
        let separator = self.run.options.iter().find(|option| option.names == "--");
        let separated = separator.map_or(&[][..], |option| &self.run.words[option.word + 1..]);
        if separated.len() > words.len() {
            self.perhaps(|this| this.run_words(separated.to_vec()));
        }
        self.run_words(words);
        self.act_through(&mounts);
    }

    fn run_words(&mut self, mut words: Vec<Word>) {
        let mut prefix = 0;
        for word in &words {
            // `env $(cat .env) program` sets variables too.
            let is_from_file =
                self.world.provenances.within(&word.text).any(|found| found.file().is_some());
            match word.text.split_once('=') {
                Some((name, value)) if !name.contains('/') => {
                    self.world.export(&name.plain(), value.to_owned())
                }
                _ if is_from_file || matches!(word.text.view(), "-" | "--") => {}
                _ => break,
            }
            prefix += 1;
        }
        words.drain(..prefix);
        match setting!(self, Idle) {
            Some(secret) if words.is_empty() => {
                self.printed.push_mark(self.world.mark_data(Data::Secret(secret), None))
            }
            _ => self.launch(words, self.input),
        }
    }

    pub(super) fn run_code(&mut self, act: Act) {
        let language = setting!(self, Language).unwrap_or(Language::Shell);
        if language == Language::Shell {
            self.judge_other_readings(Deciding::First);
        }
        let code = match act {
            Act::Code(from) if SHELL_FOR_EACH.contains(&&*self.run.program) => {
                self.certainty = Certainty::Doubtful;
                return self.each(from, |this, code| this.launch_shell(code, &[], this.input));
            }
            Act::Code(from) => Marked::joined(self.select(from), " "),
            Act::Script(from) => self.file_input(from, false),
            _ => return,
        };
        let arguments = self.select_setting(setting!(self, Arguments));
        let input = if *code == *self.input { MarkedStr::UNKNOWN } else { self.input };
        let is_unseen = |unit| match unit {
            Unit::Literal(c) => c.is_whitespace(),
            Unit::Mark(mark) => mark.is_unknown(),
        };
        self.enter_place();
        match language {
            _ if code.is_empty() => {}
            Language::Shell => self.launch_shell(&code, &arguments, input),
            Language::Powershell => self.world.trace.emit(Kind::Unknown(Unknown::Powershell)),
            _ if code.units().all(is_unseen) => self.world.note_unknown_code(&code),
            language => self.inline(language, &code),
        }
    }

    pub(super) fn xargs(&mut self) {
        self.judge_other_readings(Deciding::First);
        let run = self.run;
        let listed = run.values("--arg-file").last().map(|file| self.world.content(file, false));
        let input = listed.as_deref().unwrap_or(self.input);
        let placeholder = run
            .options
            .iter()
            .rfind(|option| option.is_named("--replace") || option.is_named("-I"));
        let placeholder = placeholder.map(|option| {
            option.value.as_deref().filter(|text| !text.is_empty()).unwrap_or(BRACES)
        });
        let items = items_of_xargs(run, input, placeholder.is_some());
        let mut command: Vec<_> = run.arguments().cloned().collect();
        if command.is_empty() {
            command.push(Marked::from("echo").into());
        }
        // What it is fed may come from branches that did not run.
        self.certainty = Certainty::Doubtful;
        if let Some(placeholder) = placeholder {
            return items.iter().for_each(|item| self.run_with(&command, placeholder, item));
        }
        let size = run.values("--max-args").last().and_then(|size| size.view().parse().ok());
        // With no items, the command still runs once.
        let empty_batch = items.is_empty().then_some(&[][..]);
        for batch in items.chunks(size.unwrap_or(usize::MAX).max(1)).chain(empty_batch) {
            let words = command.iter().cloned().chain(batch.iter().cloned().map(Word::from));
            self.in_process(|this| this.launch(words.collect(), MarkedStr::UNKNOWN));
        }
    }

    /// Runs `command` with `item` wherever `placeholder` stands.
    pub(super) fn run_with(&mut self, command: &[Word], placeholder: &MarkedStr, item: &MarkedStr) {
        let words = command.iter().map(|word| {
            if word.text.contains(placeholder) {
                word.text.replace(placeholder, item).into()
            } else {
                word.clone()
            }
        });
        self.in_process(|this| this.launch(words.collect(), MarkedStr::UNKNOWN));
    }

    /// GNU parallel joins its command into shell code, and quotes each item into it.
    pub(super) fn parallel(&mut self) {
        self.judge_other_readings(Deciding::First);
        let words = self.run.argument_texts();
        let list_start = words.iter().position(|word| word.starts_with(":::"));
        let (command, listed) = words.split_at(list_start.unwrap_or(words.len()));
        let items: Vec<_> = match listed {
            [] => self.input.parts(str::lines).collect(),
            [first, items @ ..] if *first == ":::" => {
                items.iter().copied().filter(|&item| item != ":::").collect()
            }
            _ => vec![MarkedStr::UNKNOWN],
        };
        let placeholder =
            self.run.values("-I").last().filter(|it| !it.is_empty()).unwrap_or(BRACES);
        let template = Marked::joined(command, " ");
        // Without `-q`, code in a later word falls apart; it is judged as it was meant.
        let is_quoted =
            self.run.has_flag("-q") || command.iter().any(|&word| word == "-c" || word == "-e");
        self.certainty = Certainty::Doubtful;
        let is_placed = template.contains(placeholder) || names_a_part(&template);
        let quote =
            |it: &MarkedStr| it.literal().map_or_else(|| it.into(), |it| shell_word(&it).into());
        for item in items {
            if is_quoted {
                let words = command.iter().copied().chain((!is_placed).then_some(placeholder));
                let words = words.map(|word| with_parts(word, item, |part| part.into()).into());
                self.run_with(&Vec::from_iter(words), placeholder, item);
                continue;
            }
            let code = if template.is_empty() {
                item.to_owned()
            } else if is_placed {
                with_parts(&template, item, quote).replace(placeholder, &quote(item))
            } else {
                Marked::joined([&template, &quote(item)], " ")
            };
            self.launch_shell(&code, &[], MarkedStr::UNKNOWN);
        }
    }
}

fn items_of_xargs(run: &Run, input: &MarkedStr, by_line: bool) -> Vec<Marked> {
    // To xargs, `#` starts no comment.
    let unquoted = |text: &MarkedStr| text.shell_words().filter(|_| !text.contains('#'));
    let is_verbatim = run.has_any("--delimiter --null");
    if !by_line && !is_verbatim {
        return unquoted(input)
            .unwrap_or_else(|| input.parts(str::split_whitespace).map(Marked::from).collect());
    }
    let last = run.options.iter().rfind(|it| it.is_named("--delimiter") || it.is_named("--null"));
    let delimiter = last.and_then(|option| option.value.as_deref()).unwrap_or(MarkedStr::EMPTY);
    let delimiter = unescape(delimiter, Numbers::Bytes);
    let lines = input.replace(&*delimiter, MarkedStr::ascii("\n"));
    let item = |line: &MarkedStr| match unquoted(line).as_deref() {
        Some([only]) if !is_verbatim => only.clone(),
        _ => line.to_owned(),
    };
    lines.split(['\n', '\0']).filter(|line| !line.is_empty()).map(item).collect()
}
