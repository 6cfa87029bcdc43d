//! Make's functions. One that is not listed here gives unknown text.

use super::Make;
use super::expand::{split_outside, unknown};
use crate::machine::Tree;
use crate::text::marked::Marked;
use crate::text::path;

/// What `%` stands for, if the pattern has one and fits.
pub fn stem<'w>(pattern: &str, word: &'w str) -> Option<&'w str> {
    let (before, after) = pattern.split_once('%')?;
    word.strip_prefix(before)?.strip_suffix(after)
}

pub fn substitute(from: &str, to: &str, words: &str) -> String {
    each(words, &mut |word| match stem(from, word) {
        Some(stem) => to.replacen('%', stem, 1),
        None if word == from => to.into(),
        // An unknown word may fit, so it cannot stay what it is.
        None if !is_known(word) => unknown(),
        None => word.into(),
    })
}

fn each(words: &str, change: &mut dyn FnMut(&str) -> String) -> String {
    let changed = words.split_whitespace().map(change);
    Vec::from_iter(changed.filter(|word| !word.is_empty())).join(" ")
}

pub fn is_known(text: &str) -> bool {
    Marked::from_view(text.into()).is_known()
}

impl Make<'_, '_, '_> {
    pub(super) fn function(&mut self, name: &str, arguments: &str) -> String {
        let most = match name {
            "call" | "or" | "and" => usize::MAX,
            "subst" | "patsubst" | "if" | "foreach" => 3,
            "addprefix" | "addsuffix" | "filter" | "filter-out" | "findstring" | "word" => 2,
            _ => 1,
        };
        match (name, &split_outside(arguments, most)[..]) {
            ("if", [test, branches @ ..]) => match self.settled(test) {
                Some(test) => {
                    self.expand(branches.get(usize::from(test.is_empty())).unwrap_or(&""))
                }
                None => unknown(),
            },
            ("or" | "and", choices) => {
                let mut last = String::new();
                for choice in choices {
                    let Some(value) = self.settled(choice) else { return unknown() };
                    last = value;
                    if last.is_empty() == (name == "and") {
                        break;
                    }
                }
                last
            }
            ("foreach", [variable, words, body]) => each(&self.expand(words), &mut |word| {
                self.expand_with(&[(variable.trim().into(), word.into())], body)
            }),
            ("call", [variable, values @ ..]) => {
                let numbered = values.iter().zip(1..);
                let values: Vec<_> = numbered
                    .map(|(text, at): (_, u32)| (at.to_string(), self.expand(text)))
                    .collect();
                self.expand_with(&values, &format!("$({})", variable.trim()))
            }
            (_, arguments) => {
                let values: Vec<_> = arguments.iter().map(|text| self.expand(text)).collect();
                self.apply(name, &Vec::from_iter(values.iter().map(String::as_str)))
            }
        }
    }

    fn expand_with(&mut self, values: &[(String, String)], text: &str) -> String {
        let hidden: Vec<_> = values.iter().map(|(name, value)| self.set(name, value)).collect();
        let expanded = self.expand(text);
        values.iter().zip(hidden).for_each(|((name, _), old)| self.restore(name, old));
        expanded
    }

    fn apply(&mut self, name: &str, values: &[&str]) -> String {
        // These can give as much as the product of their arguments.
        if let [.., added, words] = values
            && !self.call.world.spend(added.len() * words.len() / 1024)
        {
            return unknown();
        }
        match (name, values) {
            ("shell", [code]) => self.shell_output(code),
            ("eval", [text]) => {
                let list = self.value("MAKEFILE_LIST");
                let file = self.path_of(list.rsplit(' ').next().unwrap_or_default());
                self.read(text, &file.into());
                String::new()
            }
            ("info" | "warning" | "error", [text]) => {
                self.unset_is_empty &= name != "error";
                self.call.printed += &Marked::from_view((*text).into()).blurred();
                String::new()
            }
            ("subst", [from, to, text]) if !from.is_empty() => text.replace(from, to),
            ("patsubst", [from, to, words]) => substitute(from.trim(), to.trim(), words),
            ("addprefix", [start, words]) => each(words, &mut |word| [start.trim(), word].concat()),
            ("addsuffix", [end, words]) => each(words, &mut |word| [word, end.trim()].concat()),
            ("strip" | "sort", [words]) => each(words, &mut str::to_owned),
            _ if !values.iter().all(|value| is_known(value)) => unknown(),
            ("filter" | "filter-out", [patterns, words]) => each(words, &mut |word| {
                let fits = |pattern| pattern == word || stem(pattern, word).is_some();
                let is_kept = patterns.split_whitespace().any(fits) == (name == "filter");
                if is_kept { word.into() } else { String::new() }
            }),
            ("findstring", [part, text]) => if text.contains(part) { part } else { "" }.into(),
            ("firstword", [words]) => words.split_whitespace().next().unwrap_or_default().into(),
            ("lastword", [words]) => words.split_whitespace().last().unwrap_or_default().into(),
            ("word", [number, words]) => {
                let at = number.trim().parse().unwrap_or(0_usize).wrapping_sub(1);
                words.split_whitespace().nth(at).unwrap_or_default().into()
            }
            ("basename", [words]) => each(words, &mut |word| {
                word.rsplit_once('.')
                    .filter(|(_, end)| !end.contains('/'))
                    .map_or(word, |it| it.0)
                    .into()
            }),
            ("notdir", [words]) => each(words, &mut |word| path::name(word).into()),
            ("dir", [words]) => {
                each(words, &mut |word| word.rfind('/').map_or("./", |at| &word[..=at]).into())
            }
            ("abspath" | "realpath", [words]) => {
                each(words, &mut |word| Marked::from(self.path_of(word)).view().into())
            }
            ("wildcard", [words]) => each(words, &mut |word| {
                Marked::from(self.matching_files(word).join(" ")).view().into()
            }),
            _ => unknown(),
        }
    }

    /// The files that a pattern names, relative if it is.
    pub(super) fn matching_files(&mut self, pattern: &str) -> Vec<String> {
        let found = self.call.world.locate(&Marked::from_view(pattern.into()).unquoted());
        let found = found.iter().filter_map(|path| path.known());
        let present = found.filter(|path| self.call.world.files().exists(path));
        let base = Some(&self.folder).filter(|_| !pattern.starts_with('/'));
        let relative =
            |path: &str| base.and_then(|base| path::below(base, path)).unwrap_or(path).into();
        present.map(|path| relative(&path)).collect()
    }
}
