//! The table's selectors, which pick values out of a run. `docs/programs.md` lists them.

use super::Step;
use crate::analyse::Analyser;
use crate::data::format::program::Selectors;
use crate::model::run::{Run, Word};
use crate::text::{dotenv, marks, path};

impl Analyser<'_> {
    pub(super) fn select(&mut self, step: &Step, selectors: Selectors) -> Vec<String> {
        self.select_words(step, selectors).into_iter().map(|word| word.text).collect()
    }

    pub(super) fn select_setting(
        &mut self,
        step: &Step,
        selectors: Option<Selectors>,
    ) -> Vec<String> {
        self.select(step, selectors.unwrap_or_default())
    }

    pub(super) fn select_words(&mut self, step: &Step, selectors: Selectors) -> Vec<Word> {
        selectors.iter().flat_map(|selector| self.select_first(step, selector)).collect()
    }

    /// `a|b` is `a`, or `b` if that selects nothing.
    pub(super) fn select_first(&mut self, step: &Step, choices: &str) -> Vec<Word> {
        let mut found = choices.split('|').map(|selector| self.select_one(step, selector));
        found.find(|words| !words.is_empty()).unwrap_or_default()
    }

    fn select_one(&mut self, step: &Step, selector: &str) -> Vec<Word> {
        let run = step.run;
        let single = |text: Option<String>| text.into_iter().map(Word::from).collect();
        match selector.split_at_checked(1).unwrap_or_default() {
            ("=", "?") => single(Some(marks::UNKNOWN.into())),
            ("=", literal) => single(Some(path::expand_home(self.facts.home(), literal))),
            ("$", name) => single(self.environment(name)),
            ("-", _) => {
                let named = run.options.iter().filter(|option| option.is_named(selector));
                let word = |option: &crate::model::run::Opt| {
                    Some(Word {
                        text: option.value.clone()?,
                        span: run.words[option.word].span.clone(),
                    })
                };
                named.filter_map(word).collect()
            }
            ("@", inner) => {
                let values = self.select_one(step, inner).into_iter();
                values
                    .filter_map(|word| Some(attached_file(&word.text)?.to_owned().into()))
                    .collect()
            }
            _ if selector == "stdin" => single(Some(step.input.to_owned())),
            _ if selector.ends_with('=') => {
                let values = run.arguments().filter_map(|word| word.text.strip_prefix(selector));
                values.map(|value| value.to_owned().into()).collect()
            }
            _ => match selector.split_once(':') {
                Some(("dotenv", name)) => single(self.dotenv_value(name)),
                Some(("json", location)) => single(
                    self.json_value(step, location)
                        .and_then(|value| value.as_str().map(str::to_owned)),
                ),
                Some(("model", inner)) => {
                    let settings = self.select_one(step, inner).into_iter();
                    let models = settings.filter_map(|word| {
                        Some(word.text.strip_prefix("model=")?.trim_matches(['"', '\'']).to_owned())
                    });
                    models.map(Word::from).collect()
                }
                Some(("put", inner)) => {
                    let scripts = self.select_one(step, inner).into_iter();
                    let commands: Vec<_> =
                        scripts.map(|script| self.text_or_file(&script.text)).collect();
                    commands
                        .iter()
                        .flat_map(|script| script.split(['\n', ';']))
                        .filter_map(uploaded_by)
                        .map(Word::from)
                        .collect()
                }
                Some(("name", inner)) => {
                    let urls = self.select_one(step, inner).into_iter();
                    urls.map(|url| {
                        path::name(url.text.split('?').next().unwrap_or_default()).to_owned().into()
                    })
                    .collect()
                }
                _ => operands(run, selector),
            },
        }
    }

    fn dotenv_value(&self, name: &str) -> Option<String> {
        let files = [".env.local", ".env"].into_iter().filter(|_| self.is_local());
        files.filter_map(|file| self.facts.read(&path::join(self.cwd(), file)).ok()).find_map(
            |text| {
                dotenv::entries(&text)
                    .filter(|(key, _)| *key == name)
                    .last()
                    .map(|(_, value)| value.to_owned())
            },
        )
    }

    /// `file#/pointer`, or `--option#/pointer` for an option that takes JSON or a file's name.
    pub(super) fn json_value(&mut self, step: &Step, location: &str) -> Option<serde_json::Value> {
        let (source, pointer) = location.split_once('#')?;
        let source = if source.starts_with('-') { step.run.values(source).last()? } else { source };
        let text = if source.trim_start().starts_with('{') {
            source.to_owned()
        } else {
            let content = self.content(&path::expand_home(self.facts.home(), source), false);
            self.text_or_file(&content)
        };
        serde_json::from_str::<serde_json::Value>(&text).ok()?.pointer(pointer).cloned()
    }
}

/// `2`, `2..`, `last` or `but-last`. Operand 0 is the last subcommand.
fn operands(run: &Run, selector: &str) -> Vec<Word> {
    let count = run.operands.len() - run.subcommands;
    let (from, to) = match (selector, selector.trim_end_matches("..").parse::<usize>()) {
        ("last", _) => (count.max(1), count),
        ("but-last", _) => (1, count.saturating_sub(1)),
        (_, Ok(first)) => (first, if selector.ends_with("..") { count } else { first.min(count) }),
        _ => return Vec::new(),
    };
    let positions = (from..=to).filter_map(|number| (run.subcommands + number).checked_sub(1));
    positions.map(|at| run.words[run.operands[at]].clone()).collect()
}

/// The file in `@file`, `field=@file;type=x`, `field=<file` or `field@file`.
fn attached_file(value: &str) -> Option<&str> {
    let (field, file) = value.split_once(['@', '<'])?;
    let is_field = |name: &str| {
        name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.[]".contains(&byte))
    };
    let is_attachment = is_field(field.trim_end_matches(['=', ':']))
        && (field.ends_with('=') || value[field.len()..].starts_with('@'));
    is_attachment.then(|| file.split(';').next().unwrap_or(file))
}

/// The file in an FTP client's `put -r file`.
fn uploaded_by(command: &str) -> Option<String> {
    let mut words = shlex::split(command)?.into_iter();
    words.next().filter(|verb| matches!(&**verb, "put" | "mput" | "reput"))?;
    words
        .find(|word| !word.starts_with('-'))
        .map(|file| file.chars().map(marks::wildcard).collect())
}
