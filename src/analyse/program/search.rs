//! `grep` and its kin. A file that is named is read; a folder is searched.

use super::{Invocation, setting};
use crate::analyse::provenance::Provenance;
use crate::data::format::condition::Secret;
use crate::data::format::selector::Selectors;
use crate::model::call::{Route, Search, Slot};
use crate::model::effect::Data;
use crate::text::is_word;
use crate::text::marked::{Marked, MarkedStr};

impl Invocation<'_, '_> {
    pub(super) fn search(&mut self, from: Selectors) -> Marked {
        let is_grep = self.run.program.ends_with("grep");
        let is_recursive = !is_grep || self.run.has_flag("--recursive");
        let mut roots = self.select(from);
        let search = self.described_search(is_grep);
        if roots.is_empty() {
            let reads_input =
                if is_grep { !is_recursive } else { self.input != MarkedStr::UNKNOWN };
            if reads_input {
                return self.pick_variables(&search).unwrap_or_else(|| self.search_input(&search));
            }
            roots.push(".".into());
        }
        let (input, mut roots): (Vec<_>, Vec<_>) = roots.into_iter().partition(|root| *root == "-");
        let mut printed = if input.is_empty() { Marked::new() } else { self.input.blurred() };
        if !is_recursive {
            let named: Vec<_> = roots.extract_if(.., |root| !self.world.is_found(root)).collect();
            named.iter().for_each(|file| printed += &self.world.content(file, false).blurred());
        }
        printed + &self.world.search(search, &roots, is_recursive)
    }

    /// All but its roots.
    fn described_search(&mut self, is_grep: bool) -> Search {
        let run = self.run;
        let is_literal = run.has_flag("--fixed-strings") || run.program == "fgrep";
        let is_basic = run.program == "grep" && !run.has_flag("--extended-regexp");
        let is_inverted = run.has_flag("--invert-match");
        let translate = |pattern: Marked| match pattern.known().filter(|_| !is_inverted) {
            None => String::new(),
            Some(pattern) if is_literal => regex::escape(&pattern),
            Some(pattern) if is_basic => from_basic(&pattern),
            Some(pattern) => pattern.into_owned(),
        };
        let mut patterns: Vec<_> =
            self.select_setting(setting!(self, Pattern)).into_iter().map(translate).collect();
        if run.has_flag("--word-regexp") {
            patterns.iter_mut().for_each(|pattern| *pattern = format!(r"\b(?:{pattern})\b"));
        }
        let globs = run.options.iter().filter_map(|option| {
            let value = option.value.as_ref()?.plain();
            let is = |name| option.is_named(name);
            if is("--include") || is("--glob") {
                Some(value.into_owned())
            } else if is("--exclude") || is("--exclude-dir") {
                Some(format!("!{value}"))
            } else if is("--type") {
                Some(format!("*.{value}"))
            } else {
                None
            }
        });
        let unrestricted =
            run.options.iter().filter(|option| option.is_named("--unrestricted")).count();
        let prefix = match &*run.program {
            "rg" => Some("--glob=!"),
            _ => is_grep.then_some("--exclude="),
        };
        let slot = run
            .options_end
            .zip(prefix)
            .map(|(end, prefix)| Slot { range: end..end, prefix: prefix.into() });
        Search {
            patterns,
            ignore_case: run.has_flag("--ignore-case"),
            globs: globs.collect(),
            skips_hidden: !is_grep && !run.has_flag("--hidden") && unrestricted < 2,
            skips_ignored: !is_grep && !run.has_flag("--no-ignore") && unrestricted < 1,
            route: slot.map_or(Route::Fixed, |slot| Route::Command(vec![slot])),
            roots: Vec::new(),
        }
    }

    /// `env | grep '^NAME='` shows no more than `printenv NAME`.
    fn pick_variables(&mut self, filter: &Search) -> Option<Marked> {
        let Data::Secret(Secret::Environment) = self.world.provenances.sole(self.input)?.data()?
        else {
            return None;
        };
        let ([pattern], true) =
            (&filter.patterns[..], self.run.options.iter().all(|option| option.is_named("-E")))
        else {
            return None;
        };
        let names = pattern.strip_prefix('^')?.strip_suffix('=')?;
        let group = names.strip_prefix('(').and_then(|names| names.strip_suffix(')'));
        let names: Vec<_> = group.map_or(vec![names], |group| group.split('|').collect());
        let is_literal = names.iter().all(|name| is_word(name));
        is_literal.then(|| names.iter().map(|name| self.world.value_of(name).blurred()).collect())
    }

    /// Of files that `find` has swept up, only those with a matching line get through.
    fn search_input(&mut self, filter: &Search) -> Marked {
        let filtered = self.filtered(self.input);
        let narrow = |mark| match self.world.provenances.of(mark).and_then(Provenance::data) {
            Some(Data::Search(swept)) if swept.patterns.is_empty() => {
                let Search { patterns, ignore_case, .. } = filter.clone();
                let narrowed = Search { patterns, ignore_case, ..Search::clone(swept) };
                self.world.mark_data(Data::Search(narrowed.into()), None)
            }
            _ => mark,
        };
        filtered.marks().map(narrow).collect()
    }
}

/// In a basic regular expression these are literal, and special after a backslash.
fn from_basic(pattern: &str) -> String {
    let mut translated = String::new();
    let mut chars = pattern.chars();
    while let Some(c) = chars.next() {
        let flips = |c: char| "|(){}+?".contains(c);
        match c {
            '\\' => match chars.next() {
                Some(next) if flips(next) => translated.push(next),
                next => translated.extend([c].into_iter().chain(next)),
            },
            _ if flips(c) => translated.extend(['\\', c]),
            _ => translated.push(c),
        }
    }
    translated
}
