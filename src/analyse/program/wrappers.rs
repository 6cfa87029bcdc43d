//! Commands inside commands: wrappers, interpreters, `xargs`, `parallel` and agent clients.

use super::{Step, setting};
use crate::analyse::origin::Provenance;
use crate::analyse::{Analyser, unknown};
use crate::data::format::condition::Unknown;
use crate::data::format::program::{Act, Language, Selectors};
use crate::model::call::{Dispatch, Model, Route, Slot};
use crate::model::effect::{Data, Kind};
use crate::model::run::Word;
use crate::text::marks;

impl Analyser<'_> {
    pub(super) fn run_wrapped(&mut self, step: &Step, from: Selectors, printed: &mut String) {
        let mut words = self.select_words(step, from);
        self.enter_place(step);
        let mut prefix = 0;
        for word in &words {
            // `env $(cat .env) program` sets variables too.
            let is_from_file = self
                .origins
                .within(&word.text)
                .any(|origin| matches!(origin, Provenance::Data { data: Data::File(_), .. }));
            match word.text.split_once('=') {
                Some((name, value)) if !name.contains('/') => self.export(name, value),
                _ if is_from_file || matches!(&*word.text, "-" | "--") => {}
                _ => break,
            }
            prefix += 1;
        }
        words.drain(..prefix);
        match setting!(step, Idle) {
            Some(secret) if words.is_empty() => {
                printed.push(self.mark_data(Data::Secret(secret), None))
            }
            _ => drop(self.command(words, step.input, printed)),
        }
    }

    pub(super) fn run_code_act(&mut self, step: &Step, act: Act, printed: &mut String) {
        let code = match act {
            Act::Code(from) => self.select(step, from).join(" "),
            Act::Script(from) => self.file_input(step, from, false),
            _ => return,
        };
        let arguments = self.select_setting(step, setting!(step, Arguments));
        let arguments: Vec<_> = arguments.iter().map(String::as_str).collect();
        let input = if code == step.input { &unknown() } else { step.input };
        self.enter_place(step);
        match setting!(step, Language).unwrap_or(Language::Shell) {
            _ if code.is_empty() => {}
            Language::Shell => self.child_shell(&code, &arguments, input, printed),
            Language::Powershell => self.emit(Kind::Unknown(Unknown::Powershell)),
            _ if code.trim().chars().all(marks::is_unknown) => self.note_unknown_code(&code),
            language => self.inline(language, &code, printed),
        }
    }

    pub(super) fn xargs(&mut self, step: &Step, printed: &mut String) {
        let run = step.run;
        let listed = run.values("--arg-file").last().map(|file| self.content(file, false));
        let input = listed.as_deref().unwrap_or(step.input);
        let placeholder = run
            .options
            .iter()
            .rfind(|option| option.is_named("--replace") || option.is_named("-I"));
        let placeholder = placeholder
            .map(|option| option.value.as_deref().filter(|text| !text.is_empty()).unwrap_or("{}"));
        let by_line =
            placeholder.is_some() || run.has_flag("--delimiter") || run.has_flag("--null");
        let items: Vec<String> = match shlex::split(input) {
            Some(words) if !by_line && !input.contains('#') => words,
            _ if !by_line => input.split_whitespace().map(str::to_owned).collect(),
            _ => input
                .split(['\n', '\0'])
                .filter(|line| !line.is_empty())
                .map(str::to_owned)
                .collect(),
        };
        let mut command: Vec<_> = run.arguments().cloned().collect();
        if command.is_empty() {
            command.push("echo".to_owned().into());
        }
        match placeholder {
            Some(placeholder) => {
                items.iter().for_each(|item| self.run_with(&command, placeholder, item, printed))
            }
            None => {
                let size = run.values("--max-args").last().and_then(|size| size.parse().ok());
                // With no items, the command still runs once.
                let empty_batch = items.is_empty().then_some(&[][..]);
                for batch in items.chunks(size.unwrap_or(usize::MAX).max(1)).chain(empty_batch) {
                    let words =
                        command.iter().cloned().chain(batch.iter().cloned().map(Word::from));
                    self.subshell(|this| this.command(words.collect(), &unknown(), printed));
                }
            }
        }
    }

    /// Runs `command` with `item` wherever `placeholder` stands.
    pub(super) fn run_with(
        &mut self,
        command: &[Word],
        placeholder: &str,
        item: &str,
        printed: &mut String,
    ) {
        let words = command.iter().map(|word| {
            if word.text.contains(placeholder) {
                word.text.replace(placeholder, item).into()
            } else {
                word.clone()
            }
        });
        self.subshell(|this| this.command(words.collect(), &unknown(), printed));
    }

    /// GNU parallel joins its command into shell code, and quotes each item into it.
    pub(super) fn parallel(&mut self, step: &Step, printed: &mut String) {
        let words: Vec<_> = step.run.arguments().map(|word| word.text.as_str()).collect();
        let list_start = words.iter().position(|word| word.starts_with(":::"));
        let (command, listed) = words.split_at(list_start.unwrap_or(words.len()));
        let unknown = unknown();
        let items: Vec<_> = match listed {
            [] => step.input.lines().collect(),
            [":::", items @ ..] => items.iter().copied().filter(|&item| item != ":::").collect(),
            _ => vec![&*unknown],
        };
        let template = command.join(" ");
        // Without `-q`, code in a later word falls apart; it is judged as it was meant.
        let is_quoted =
            step.run.has_flag("-q") || command.iter().any(|&word| word == "-c" || word == "-e");
        for item in items {
            if is_quoted {
                let last = (!template.contains("{}")).then_some("{}");
                let words: Vec<_> = command
                    .iter()
                    .copied()
                    .chain(last)
                    .map(|word| word.to_owned().into())
                    .collect();
                self.run_with(&words, "{}", item, printed);
                continue;
            }
            let quoted = if marks::any_in(item) {
                item.into()
            } else {
                shlex::try_quote(item).unwrap_or_default()
            };
            let code = match template.as_str() {
                "" => item.to_owned(),
                _ if template.contains("{}") => template.replace("{}", &quoted),
                _ => format!("{template} {quoted}"),
            };
            self.child_shell(&code, &[], &unknown, printed);
        }
    }

    /// Rules see a command's words, so a settings file that switches hooks off is spelled out.
    pub(super) fn claude_settings(&mut self, step: &Step) {
        if self.json_value(step, "--settings#/disableAllHooks") == Some(true.into()) {
            let words = ["claude", "--settings", r#"{"disableAllHooks":true}"#];
            let (run, _) = super::parse(words.map(|word| word.to_owned().into()).into());
            self.nested(|this| {
                this.context.by = Some(run.into());
                this.emit(Kind::Run);
            });
        }
    }

    /// Each selector names one model that the client would use. Its first choice is the option
    /// that overrides the others.
    pub(super) fn start_agents(&mut self, step: &Step, selectors: Selectors) {
        let run = step.run;
        let effects_before = self.analysis.effects.len();
        for choices in selectors.iter() {
            let Some(chosen) = self.select_first(step, choices).pop() else { continue };
            let name = choices.split('|').next().filter(|name| name.starts_with('-'));
            let option =
                name.and_then(|name| run.options.iter().rfind(|option| option.is_named(name)));
            let slot = match (option, name) {
                (Some(option), _) => chosen
                    .span
                    .zip(run.words[option.word].text.strip_suffix(&chosen.text))
                    .map(|(range, prefix)| Slot { range, prefix: prefix.to_owned() }),
                (None, Some(name)) => {
                    run.options_end.map(|end| Slot { range: end..end, prefix: format!("{name}=") })
                }
                (None, None) => None,
            };
            let model = self.origins.resolve(&chosen.text).into_owned();
            let model = if marks::is_known(&model) {
                Model::Known(marks::plain(&model).into())
            } else {
                Model::Hidden
            };
            let route = slot.map_or(Route::Fixed, |slot| Route::Command(vec![slot]));
            self.emit(Kind::Start(Box::new(Dispatch { model, route, ..Dispatch::default() })));
        }
        if self.analysis.effects.len() == effects_before {
            self.emit(Kind::Start(Box::default()));
        }
    }
}
