//! `grep` and its kin. A file that is named is read; a folder is searched.

use super::{Invocation, setting};
use crate::analyse::provenance::Provenance;
use crate::data::format::condition::{Place, Secret};
use crate::data::format::selector::Selectors;
use crate::model::call::{Route, Search, Slot};
use crate::model::effect::Data;
use crate::text::is_word;
use crate::text::marked::{Marked, MarkedStr};

/// Options with which a search still prints only lines that match, or less.
const LINE_FILTER_OPTIONS: &str = "-e -i -w -x -E -F -G -n -H -h -s -o -m -a -I -r -N -u -g -t --color \
    --line-number --no-filename --with-filename --no-heading --hidden --no-ignore --include --exclude --exclude-dir";

impl Invocation<'_, '_> {
    pub(super) fn search(&mut self, from: Selectors) -> Marked {
        let is_grep = self.run.program.ends_with("grep");
        let is_recursive = !is_grep || self.run.has_any("--recursive --directories=recurse");
        let mut roots = self.select(from);
        let patterns = self.select_setting(setting!(self, Pattern));
        let search = self.described_search(&patterns, self.run.has_flag("--invert-match"));
        if roots.is_empty() {
            let reads_input =
                if is_grep { !is_recursive } else { self.input != MarkedStr::UNKNOWN };
            if reads_input {
                let is_exact = !patterns.is_empty() && patterns.iter().all(|one| one.is_known());
                let patterns = if is_exact { &patterns[..] } else { &[] };
                return self
                    .searched_listing(|this| this.described_search(patterns, false))
                    .or_else(|| self.pick_variables(&search))
                    .unwrap_or_else(|| self.search_input(&search));
            }
            roots.push(".".into());
        }
        let (input, mut roots): (Vec<_>, Vec<_>) = roots.into_iter().partition(|root| *root == "-");
        let mut printed = if input.is_empty() { Marked::new() } else { self.input.blurred() };
        if !is_recursive {
            let named: Vec<_> = roots.extract_if(.., |root| !self.world.is_found(root)).collect();
            for file in named {
                let content = self.world.content(&file, false);
                printed += &self.world.found_in(&content, &search);
            }
        }
        printed + &self.world.search(search, &roots, is_recursive)
    }

    /// A search that only names files, and its roots. With no pattern, it may name any of them.
    pub(super) fn search_for_names(&self) -> (Search, Vec<Marked>) {
        let run = self.run;
        let mut roots = run.owned_arguments();
        let mut patterns: Vec<_> = run.values("-e").map(Marked::from).collect();
        if patterns.is_empty() && !roots.is_empty() && !run.has_any("--file --files") {
            patterns.push(roots.remove(0));
        }
        if run.has_flag("--invert-match") || !patterns.iter().all(|pattern| pattern.is_known()) {
            patterns.clear();
        }
        (self.described_search(&patterns, false), roots)
    }

    /// All but its roots.
    fn described_search(&self, patterns: &[Marked], is_inverted: bool) -> Search {
        let run = self.run;
        let is_grep = run.program.ends_with("grep");
        let is_literal = run.has_flag("--fixed-strings") || run.program == "fgrep";
        let is_basic = matches!(&*run.program, "grep" | "ggrep" | "zgrep" | "git")
            && !run.has_flag("--extended-regexp");
        // The patterns in a file may find anything.
        let patterns = if run.has_flag("--file") { &[] } else { patterns };
        let translate = |pattern: &Marked| match pattern.known().filter(|_| !is_inverted) {
            None => String::new(),
            Some(pattern) if is_literal => regex::escape(&pattern),
            // A setting may make git's patterns extended ones.
            Some(pattern) if is_basic && !is_grep => {
                [&from_basic(&pattern), "|", &pattern].concat()
            }
            Some(pattern) if is_basic => from_basic(&pattern),
            Some(pattern) => pattern.into_owned(),
        };
        let mut patterns: Vec<_> = patterns.iter().map(translate).collect();
        if run.has_flag("--line-regexp") {
            patterns
                .iter_mut()
                .filter(|pattern| !pattern.is_empty())
                .for_each(|pattern| *pattern = format!("^(?:{pattern})$"));
        }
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
                Some(format!("*.{}", extensions_of(&value)))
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
            is_line_filter: run.has_only(LINE_FILTER_OPTIONS, 0),
            route: slot.map_or(Route::Fixed, |slot| Route::Command(vec![slot])),
            roots: Vec::new(),
        }
    }

    /// `env | grep proxy` shows only the variables that it finds.
    fn pick_variables(&mut self, filter: &Search) -> Option<Marked> {
        let Provenance::Data { data: Data::Secret(Secret::Environment), context, .. } =
            self.world.provenances.sole(self.input)?
        else {
            return None;
        };
        let is_ours = context.place == Place::ThisMachine
            && context.by.as_ref().is_some_and(|run| matches!(&*run.program, "env" | "printenv"));
        if !filter.is_line_filter {
            return None;
        }
        match exact_names(filter) {
            Some(names) => {
                Some(names.iter().map(|name| self.world.value_of(name).blurred()).collect())
            }
            None if is_ours => self.world.variables_found_by(filter),
            None => None,
        }
    }

    /// Of files that `find` has swept up, only those with a matching line get through.
    fn search_input(&mut self, filter: &Search) -> Marked {
        if self.input.marks().all(|mark| self.world.comes_straight(mark, &[])) {
            return self.world.found_in(self.input, filter);
        }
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

/// The names in `^NAME=` or `^(A|B)=`, which show no more than `printenv NAME`.
fn exact_names(filter: &Search) -> Option<Vec<&str>> {
    let ([pattern], false) = (&filter.patterns[..], filter.ignore_case) else { return None };
    let names = pattern.strip_prefix('^')?.strip_suffix('=')?;
    let group = names.strip_prefix('(').and_then(|names| names.strip_suffix(')'));
    let names: Vec<_> = group.map_or(vec![names], |group| group.split('|').collect());
    names.iter().all(|name| is_word(name)).then_some(names)
}

/// Most of ripgrep's file types are named after their extension.
fn extensions_of(file_type: &str) -> &str {
    match file_type {
        "js" => "{js,jsx,mjs,cjs,vue}",
        "ts" | "typescript" => "{ts,tsx,mts,cts}",
        "yaml" => "{yaml,yml}",
        "rust" => "rs",
        "python" => "py",
        "ruby" => "rb",
        "markdown" => "md",
        extension => extension,
    }
}

/// In a basic regular expression these are literal, and special after a backslash.
pub fn from_basic(pattern: &str) -> String {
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
