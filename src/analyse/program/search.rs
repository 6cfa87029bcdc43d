//! `grep` and its kin. A file that is named is read; a folder is searched.

use super::{Step, setting};
use crate::analyse::Analyser;
use crate::analyse::origin::Provenance;
use crate::data::format::condition::Secret;
use crate::data::format::program::Selectors;
use crate::model::call::{Route, Search, Slot};
use crate::model::effect::{Data, Target};
use crate::text::{is_word, marks, path};
use std::rc::Rc;

impl Analyser<'_> {
    pub(super) fn search_command(&mut self, step: &Step, from: Selectors) -> String {
        let run = step.run;
        let is_grep = run.program.ends_with("grep");
        let mut roots = self.select(step, from);
        let is_literal = run.has_flag("--fixed-strings") || run.program == "fgrep";
        let is_basic = run.program == "grep" && !run.has_flag("--extended-regexp");
        let is_inverted = run.has_flag("--invert-match");
        let translate = |pattern: String| match marks::plain(&pattern) {
            _ if !marks::is_known(&pattern) || is_inverted => String::new(),
            pattern if is_literal => regex::escape(&pattern),
            pattern if is_basic => from_basic(&pattern),
            pattern => pattern.into_owned(),
        };
        let mut patterns: Vec<_> =
            self.select_setting(step, setting!(step, Pattern)).into_iter().map(translate).collect();
        if run.has_flag("--word-regexp") {
            patterns.iter_mut().for_each(|pattern| *pattern = format!(r"\b(?:{pattern})\b"));
        }
        let globs = run.options.iter().filter_map(|option| {
            let value = marks::plain(option.value.as_ref()?);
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
        let search = Search {
            patterns,
            ignore_case: run.has_flag("--ignore-case"),
            globs: globs.collect(),
            skips_hidden: !is_grep && !run.has_flag("--hidden") && unrestricted < 2,
            skips_ignored: !is_grep && !run.has_flag("--no-ignore") && unrestricted < 1,
            route: slot.map_or(Route::Fixed, |slot| Route::Command(vec![slot])),
            roots: Vec::new(),
        };
        if roots.is_empty() {
            let is_fed = step.input.chars().ne([marks::UNKNOWN]);
            let reads_input = if is_grep { !run.has_flag("--recursive") } else { is_fed };
            if reads_input {
                let picked = self.pick_variables(step, &search);
                return picked.unwrap_or_else(|| self.search_input(step.input, &search));
            }
            roots.push(".".into());
        }
        let (input, roots): (Vec<_>, Vec<_>) = roots.into_iter().partition(|root| root == "-");
        let mut printed = if input.is_empty() { String::new() } else { marks::blur(step.input) };
        if is_grep && !run.has_flag("--recursive") {
            let (found, named): (Vec<_>, Vec<_>) =
                roots.into_iter().partition(|root| self.is_found(root));
            printed.extend(named.iter().map(|file| marks::blur(&self.content(file, false))));
            return printed + &self.search(search, &found, false);
        }
        printed + &self.search(search, &roots, true)
    }

    /// `env | grep '^NAME='` shows no more than `printenv NAME`.
    fn pick_variables(&mut self, step: &Step, filter: &Search) -> Option<String> {
        let Provenance::Data { data: Data::Secret(Secret::Environment), .. } =
            self.origins.sole(step.input)?
        else {
            return None;
        };
        let ([pattern], true) =
            (&filter.patterns[..], step.run.options.iter().all(|option| option.is_named("-E")))
        else {
            return None;
        };
        let names = pattern.strip_prefix('^')?.strip_suffix('=')?;
        let group = names.strip_prefix('(').and_then(|names| names.strip_suffix(')'));
        let names: Vec<_> = group.map_or(vec![names], |group| group.split('|').collect());
        let is_literal = names.iter().all(|name| is_word(name));
        is_literal.then(|| names.iter().map(|name| marks::blur(&self.value_of(name))).collect())
    }

    /// Of files that `find` has swept up, only those with a matching line get through.
    fn search_input(&mut self, input: &str, filter: &Search) -> String {
        let filtered = self.filtered(input);
        let narrow = |mark| match self.origins.of(mark) {
            Some(Provenance::Data { data: Data::Search(swept), .. })
                if swept.patterns.is_empty() =>
            {
                let Search { patterns, ignore_case, .. } = filter.clone();
                let narrowed = Search { patterns, ignore_case, ..Search::clone(swept) };
                self.mark_data(Data::Search(narrowed.into()), None)
            }
            _ => mark,
        };
        filtered.chars().map(narrow).collect()
    }

    pub(in crate::analyse) fn is_found(&self, word: &str) -> bool {
        self.origins.within(word).any(|origin| matches!(origin, Provenance::Found(_)))
    }

    /// What a search of these files and folders prints.
    pub(in crate::analyse) fn search(
        &mut self,
        mut search: Search,
        roots: &[String],
        recursive: bool,
    ) -> String {
        let mut printed = crate::analyse::unknown();
        search.roots.clear();
        for root in roots {
            let is_found = self.is_found(root);
            for location in self.locate(root) {
                let is_folder = self.is_folder(&location);
                if is_found && is_folder && !recursive {
                    continue;
                }
                if !is_found && !is_folder {
                    printed += &marks::blur(&self.content_at(&location, true));
                    continue;
                }
                let folder = path::normalise(&location);
                // Asking for secret files by name is a read of them, not an accident to correct.
                for glob in search.globs.iter().filter(|glob| !glob.starts_with('!')) {
                    let named = path::join(&folder, &path::name(glob).replace('*', ""));
                    printed.push(self.mark_data(Data::File(Target::file(named)), None));
                }
                search.roots.push(folder);
            }
        }
        if self.is_local() && !search.roots.is_empty() {
            printed.push(self.mark_data(Data::Search(Rc::new(search)), None));
        }
        printed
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
