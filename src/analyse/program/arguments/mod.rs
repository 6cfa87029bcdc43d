//! Sorts a command's words into subcommands, options and operands, as the program itself would.

mod readings;

pub use readings::Deciding;

use crate::data::built_in::PROGRAMS;
use crate::data::format::program::{Act, Program};
use crate::model::run::{Opt, Run, Word};
use crate::text::marked::{Marked, MarkedStr};
use crate::text::path;

/// BSD's `sed -i` takes the backup's suffix as a word of its own. None of these is a script.
const BACKUP_SUFFIXES: [&str; 7] = ["", ".bak", ".backup", ".bk", ".old", ".orig", ".tmp"];

/// The table's entries for a program and each of its subcommands. `None` is a mere group of them.
pub type Entries = Vec<Option<&'static Program>>;

pub fn parse(words: Vec<Word>) -> (Run, Entries) {
    parse_with_values(words, &[])
}

/// The words at `values` belong to the unlisted options before them.
fn parse_with_values(words: Vec<Word>, values: &[usize]) -> (Run, Entries) {
    let program = program_name(&words[0].text.plain());
    let mut parser = Parser {
        name: program.clone(),
        entries: Vec::new(),
        run: Run { program, words, ..Run::default() },
    };
    let unversioned = parser.name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.').len();
    for length in [parser.name.len(), unversioned] {
        if let Some(entry) = PROGRAMS.get(&parser.name[..length]) {
            parser.name.truncate(length);
            parser.entries.push(entry);
            break;
        }
    }
    parser.sort_words(values);
    (parser.run, parser.entries)
}

/// `/usr/bin/Git.exe` is `git`, and `prisma@6` is `prisma`.
fn program_name(word: &str) -> String {
    let mut packages = PROGRAMS.aliases.entries().iter().take_while(|_| word.starts_with('@'));
    if let Some((_, program)) = packages.find(|(package, _)| word.starts_with(package.0)) {
        return program.to_string();
    }
    let name = path::name(word).to_ascii_lowercase();
    let bare = name.split('@').next().filter(|bare| !bare.is_empty()).unwrap_or(&name);
    let bare = bare.strip_suffix(".exe").unwrap_or(bare);
    if bare.len() == name.len() { name } else { bare.to_owned() }
}

#[derive(Clone, Copy, PartialEq)]
enum Takes {
    Nothing,
    /// Only when it is joined on, as in `-i.bak`.
    MaybeValue,
    Value,
    TwoValues,
}

struct Parser {
    run: Run,
    /// The program with the subcommands seen so far.
    name: String,
    entries: Entries,
}

impl Parser {
    fn sort_words(&mut self, values: &[usize]) {
        let mut options_end = None;
        let mut in_subcommands = !self.entries.is_empty();
        let mut at = 1;
        while let Some(word) = self.run.words.get(at) {
            if let Some(option) = self.run.options.last_mut().filter(|_| values.contains(&at)) {
                (option.value, option.word) = (Some(word.text.clone()), at);
            } else if options_end.is_none() && word.text.len() > 1 && word.text.starts_with('-') {
                let word = word.text.clone();
                if word == "--" {
                    (options_end, in_subcommands) = (Some(at), false);
                    self.push("--", "--", None, at);
                } else {
                    at = self.option(&word, at);
                }
            } else if at == 1
                && word.text.starts_with('+')
                && self.entries.iter().flatten().any(|entry| entry.options.contains("+toolchain"))
            {
                self.push("+toolchain", "+toolchain", None, at);
            } else if options_end.is_none()
                && word.text.starts_with('+')
                && let Some((names, takes)) = self.listed("+o")
            {
                // A shell switches its options off with `+e` or `+o name`.
                let takes = if word.text.ends_with(['o', 'O']) { takes } else { Takes::Nothing };
                at = self.take_value("+o", names, takes, None, at);
            } else {
                self.run.operands.push(at);
                in_subcommands = in_subcommands && self.descend(at);
                let until =
                    self.entries.last().copied().flatten().and_then(|entry| entry.options_until);
                if until
                    .is_some_and(|until| self.run.operands.len() - self.run.subcommands >= until)
                {
                    options_end.get_or_insert(at + usize::from(until == Some(0)));
                }
            }
            at += 1;
        }
        let words = &self.run.words[..options_end.unwrap_or(self.run.words.len())];
        self.run.options_end = words.iter().rev().find_map(|word| Some(word.span.as_ref()?.end));
    }

    /// Takes the word as a subcommand if it is one. Returns whether another may follow.
    fn descend(&mut self, at: usize) -> bool {
        let name = [&self.name, " ", self.run.words[at].text.view()].concat();
        let Some(entry) = PROGRAMS.get(&name) else { return self.run.may_be_a_value(at) };
        self.name = name;
        self.entries.push(entry);
        self.run.subcommands = self.run.operands.len();
        true
    }

    /// Records the option at `at`, and returns the position of its last word.
    fn option(&mut self, word: &MarkedStr, at: usize) -> usize {
        let (name, value) = match word.split_once('=') {
            // In `cut -d=` the sign is the value.
            Some((name, value)) if value.is_empty() && name.len() == 2 => (name, Some(&word[2..])),
            Some((name, value)) => (name, Some(value)),
            None => (word, None),
        };
        let name = &*name.plain();
        if let Some((names, takes)) = self.listed(name).or_else(|| self.abbreviated(name)) {
            return self.take_value(name, names, takes, value, at);
        }
        let positive = name.strip_prefix("--no-").map(|rest| ["--", rest].concat());
        if let Some((names, _)) = positive.and_then(|positive| self.listed(&positive)) {
            self.run.options.retain(|option| option.names != names);
            self.push(name, "-", None, at);
            return at;
        }
        if word.starts_with("--") || self.entries.is_empty() {
            self.push(name, "", value, at);
            return at;
        }
        // It may be one long option with a single dash, or a bundle of letters.
        if self.listed(word.view().get(..2).unwrap_or_default()).is_none() {
            self.push(name, "-", value, at);
        }
        for (offset, letter) in word.view().char_indices().skip(1).take(32) {
            let name = format!("-{letter}");
            let rest = Some(&word[offset + letter.len_utf8()..]).filter(|rest| !rest.is_empty());
            match self.listed(&name) {
                Some((names, Takes::Nothing)) => self.push(&name, names, None, at),
                Some((names, takes)) => return self.take_value(&name, names, takes, rest, at),
                None if letter.is_ascii_alphanumeric() => self.push(&name, "", None, at),
                None => break,
            }
        }
        at
    }

    fn take_value(
        &mut self,
        name: &str,
        names: &'static str,
        takes: Takes,
        joined: Option<&MarkedStr>,
        at: usize,
    ) -> usize {
        let has_suffix = || {
            let next = self.run.words.get(at + 1);
            names.ends_with("--in-place")
                && next.is_some_and(|word| BACKUP_SUFFIXES.contains(&word.text.view()))
        };
        let last = at
            + match takes {
                Takes::Value if joined.is_none() => 1,
                Takes::MaybeValue if joined.is_none() && has_suffix() => 1,
                Takes::TwoValues => 2,
                _ => 0,
            };
        let separate = self.run.words.get(last).filter(|_| last > at).map(|word| word.text.clone());
        self.push(name, names, joined.or(separate.as_deref()), last.min(self.run.words.len() - 1));
        last
    }

    fn push(&mut self, written: &str, names: &'static str, value: Option<&MarkedStr>, word: usize) {
        self.run.options.push(Opt {
            written: written.into(),
            names,
            value: value.map(Marked::from),
            word,
        });
    }

    /// Innermost subcommand first.
    fn all_listed(&self) -> impl Iterator<Item = (&'static str, Takes)> {
        let specs = self
            .entries
            .iter()
            .rev()
            .flatten()
            .flat_map(|entry| entry.options.0.split_ascii_whitespace());
        specs.map(listed_as)
    }

    fn listed(&self, name: &str) -> Option<(&'static str, Takes)> {
        let mut tables = self.entries.iter().rev().flatten();
        tables.find_map(|entry| spec_of(entry.options.0, name)).map(listed_as)
    }

    fn abbreviated(&self, prefix: &str) -> Option<(&'static str, Takes)> {
        let allowed = prefix.starts_with("--")
            && self.entries.iter().flatten().any(|entry| entry.abbreviates);
        self.all_listed()
            .take_while(|_| allowed)
            .find(|(names, _)| names.split('|').any(|known| known.starts_with(prefix)))
    }
}

/// The entry of an option table that has this name. Looking for the name is much quicker than
/// splitting the table.
fn spec_of(table: &'static str, name: &str) -> Option<&'static str> {
    let (bytes, wanted) = (table.as_bytes(), name.as_bytes());
    let last = *wanted
        .last()
        .filter(|_| !wanted.iter().any(|&byte| byte <= b' ' || b"|=".contains(&byte)))?;
    let mut end = wanted.len() - 1;
    while end < bytes.len() {
        end += 1;
        if bytes[end - 1] == last
            && bytes.get(end).is_none_or(|&next| next <= b' ' || next == b'|' || next == b'=')
            && let Some(before) = bytes[..end].strip_suffix(wanted)
            && before.last().is_none_or(|&previous| previous <= b' ' || previous == b'|')
        {
            let start = before.iter().rposition(|&byte| byte <= b' ').map_or(0, |at| at + 1);
            return table[start..].split_ascii_whitespace().next();
        }
    }
    None
}

fn listed_as(spec: &'static str) -> (&'static str, Takes) {
    match spec.split_once('=') {
        None => (spec, Takes::Nothing),
        Some((names, "?")) => (names, Takes::MaybeValue),
        Some((names, "=")) => (names, Takes::TwoValues),
        Some((names, _)) => (names, Takes::Value),
    }
}

/// The acts of the run's entry and of its first fitting case. Also settles `run.rehearsal`.
pub fn acts_for(run: &mut Run, entries: &Entries) -> Vec<Act> {
    let mut acts = Vec::new();
    if let Some((own, above)) = entries.split_last() {
        let inherited = above.iter().flatten().flat_map(|entry| entry.acts.iter());
        acts.extend(inherited.filter(|act| {
            matches!(
                act,
                Act::Chdir(_)
                    | Act::Server(_)
                    | Act::Database(_)
                    | Act::KubeContext(_)
                    | Act::KubeConfig(_)
                    | Act::KubeServer(_)
            )
        }));
        own.iter().for_each(|entry| collect(run, &entry.acts, &mut acts));
    }
    // Stable and by kind only, so that a case's setting stays after the entry's.
    acts.sort_by(|a, b| {
        let is_same_kind = std::mem::discriminant(a) == std::mem::discriminant(b);
        if is_same_kind { std::cmp::Ordering::Equal } else { a.cmp(b) }
    });
    let declared = acts.iter().rev().find_map(|act| match act {
        Act::Rehearsal(is) => Some(*is),
        _ => None,
    });
    run.rehearsal = declared.unwrap_or_else(|| run.options.iter().any(is_rehearsal));
    if run.rehearsal {
        acts.clear();
    }
    acts
}

fn is_rehearsal(option: &Opt) -> bool {
    let is_dry_run = !option.names.is_empty() && option.is_named("--dry-run");
    option.is_named("--help")
        || is_dry_run
            && !matches!(option.value.as_deref().map(MarkedStr::view), Some("none" | "false"))
}

fn collect(run: &Run, listed: &[Act], acts: &mut Vec<Act>) {
    acts.extend(
        listed.iter().filter(|act| holds(run, act).is_none() && !matches!(act, Act::Cases(_))),
    );
    for act in listed {
        if let Act::Cases(cases) = act
            && let Some(case) =
                cases.iter().find(|case| case.iter().all(|act| holds(run, act) != Some(false)))
        {
            collect(run, case, acts);
        }
    }
}

/// `None` for an act that is no condition.
fn holds(run: &Run, act: &Act) -> Option<bool> {
    Some(match act {
        Act::Flags(any) | Act::AlsoFlags(any) => any.iter().any(|flag| run.has_flag(flag)),
        Act::Without(any) => !any.iter().any(|flag| run.has_flag(flag)),
        Act::Args(any) => any.iter().any(|pattern| run.has_argument(pattern)),
        Act::Env(any) => any.iter().any(|pattern| run.has_export(pattern)),
        Act::NamesOnly(wanted) => super::names_only::holds_for(run) == *wanted,
        Act::Operands(least) => run.arguments().count() >= *least,
        _ => return None,
    })
}
