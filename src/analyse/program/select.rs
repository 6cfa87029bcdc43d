//! What the table's selectors pick out of a run.

use super::Invocation;
use crate::data::format::selector::{Choices, Extract, Selector, Selectors};
use crate::model::run::{Opt, Run, Word};
use crate::text::dotenv;
use crate::text::marked::{Marked, MarkedStr};
use serde_json::Value;
use std::ops::RangeInclusive;

impl Invocation<'_, '_> {
    pub(super) fn select(&mut self, selectors: Selectors) -> Vec<Marked> {
        self.select_words(selectors).into_iter().map(|word| word.text).collect()
    }

    pub(super) fn select_setting(&mut self, selectors: Option<Selectors>) -> Vec<Marked> {
        self.select(selectors.unwrap_or_default())
    }

    pub(super) fn select_before_dashes(&self) -> Vec<Marked> {
        let operands = self.run.operands[self.run.subcommands..].iter();
        let before = operands.take_while(|&&at| at < dashes(self.run));
        before.map(|&at| self.run.words[at].text.clone()).collect()
    }

    pub(super) fn each(&mut self, from: Selectors, mut apply: impl FnMut(&mut Self, &MarkedStr)) {
        self.select(from).iter().for_each(|value| apply(self, value));
    }

    pub(super) fn select_words(&mut self, selectors: Selectors) -> Vec<Word> {
        selectors.iter().flat_map(|&choices| self.select_first(choices)).collect()
    }

    pub(super) fn select_first(&mut self, choices: Choices) -> Vec<Word> {
        let mut found = choices.0.iter().map(|&selector| self.select_one(selector));
        found.find(|words| !words.is_empty()).unwrap_or_default()
    }

    pub(super) fn select_one(&mut self, selector: Selector) -> Vec<Word> {
        let run = self.run;
        let count = run.operands.len() - run.subcommands;
        let texts = match selector {
            Selector::Operand(number) => return operands(run, number..=number.min(count)),
            Selector::OperandsFrom(first) => return operands(run, first..=count),
            Selector::LastOperand => return operands(run, count.max(1)..=count),
            Selector::AllButLast => return operands(run, 1..=count.saturating_sub(1)),
            Selector::AfterDashes => {
                return run.words[dashes(run)..].iter().skip(1).cloned().collect();
            }
            Selector::OptionValues(name) => {
                let word = |option: &Opt| {
                    Some(Word {
                        text: option.value.clone()?,
                        span: run.words[option.word].span.clone(),
                    })
                };
                return run
                    .options
                    .iter()
                    .filter(|option| option.is_named(&name))
                    .filter_map(word)
                    .collect();
            }
            Selector::AfterPrefix(prefix) => run
                .arguments()
                .filter_map(|word| word.text.strip_prefix(prefix.0))
                .map(Marked::from)
                .collect(),
            Selector::Stdin => vec![self.input.to_owned()],
            Selector::UnknownText => vec![Marked::unknown()],
            Selector::Literal(text) => {
                vec![Marked::from(text.0).with_home(self.world.facts.home())]
            }
            Selector::EnvironmentValue(name) => Vec::from_iter(self.world.environment(&name)),
            Selector::DotenvValue(name) => Vec::from_iter(self.dotenv_value(&name)),
            Selector::Within(extract, inner) => self
                .select_first(inner)
                .iter()
                .flat_map(|word| self.extract(extract, &word.text))
                .collect(),
        };
        texts.into_iter().map(Word::from).collect()
    }

    fn extract(&self, extract: Extract, text: &MarkedStr) -> Vec<Marked> {
        let part = match extract {
            Extract::AttachedFile => attached_file(text),
            Extract::UrlFileName => Some(text.split_before('?').0.name()),
            Extract::ModelSetting => text
                .strip_prefix("model=")
                .map(|model| model.part(|model| model.trim_matches(['"', '\'']))),
            Extract::FtpUploads => {
                return self
                    .world
                    .spelled_out(text)
                    .split(['\n', ';'])
                    .filter_map(uploaded_by)
                    .collect();
            }
        };
        Vec::from_iter(part.map(Marked::from))
    }

    pub(super) fn dotenv_value(&mut self, name: &str) -> Option<Marked> {
        [".env.local", ".env"].into_iter().find_map(|file| {
            let text = self.file_text(MarkedStr::ascii(file));
            let (_, value) = dotenv::entries(text.view()).filter(|(key, _)| *key == name).last()?;
            Some(Marked::from_view(value.to_owned()))
        })
    }

    /// `file` may also be an option that takes JSON or a file's name.
    pub fn json_value(&mut self, file: &str, pointer: &str) -> Option<Value> {
        let source = if file.starts_with('-') {
            self.run.values(file).last()?.to_owned()
        } else {
            file.into()
        };
        let text = if source.trim().starts_with('{') {
            source
        } else {
            self.file_text(&source.with_home(self.world.facts.home()))
        };
        // A file that may hold one of several texts gives them one after the other.
        let values = serde_json::Deserializer::from_str(text.view()).into_iter::<Value>();
        values.map_while(Result::ok).filter_map(|all| all.pointer(pointer).cloned()).last()
    }
}

/// The position of `--`, or else of the end.
fn dashes(run: &Run) -> usize {
    run.words.iter().position(|word| word.text == "--").unwrap_or(run.words.len())
}

fn operands(run: &Run, numbers: RangeInclusive<usize>) -> Vec<Word> {
    let positions = numbers.filter_map(|number| (run.subcommands + number).checked_sub(1));
    positions.map(|at| run.words[run.operands[at]].clone()).collect()
}

/// The file in `@file`, `field=@file;type=x`, `field=<file` or `field@file`.
fn attached_file(value: &MarkedStr) -> Option<&MarkedStr> {
    let (field, file) = value.split_once(['@', '<'])?;
    let is_field = |name: &str| {
        name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.[]".contains(&byte))
    };
    let is_attachment = is_field(field.view().trim_end_matches(['=', ':']))
        && (field.ends_with('=') || value[field.len()..].starts_with('@'));
    is_attachment.then(|| file.split_before(';').0)
}

/// The file in an FTP client's `put -r file`.
fn uploaded_by(command: &MarkedStr) -> Option<Marked> {
    let mut words = command.shell_words()?.into_iter();
    words.next().filter(|verb| matches!(verb.view(), "put" | "mput" | "reput"))?;
    words.find(|word| !word.starts_with('-')).map(|file| file.unquoted())
}
