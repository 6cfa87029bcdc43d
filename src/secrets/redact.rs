//! Takes secrets, and text that is typed or written, out of a text before it is stored or reported.
//! `docs/log.md` lists what goes.

use super::detector::Detector;
use super::phrases::Phrases;
use super::values::{self, HIDDEN};
use crate::data::built_in::PROGRAMS;
use crate::machine::Facts;
use crate::model::effect::{self, Effect};
use crate::model::run::{Run, Word};
use crate::text::is_variable_name;
use crate::text::marked::Marked;
use once_cell::unsync::OnceCell;
use std::collections::BTreeMap;
use std::ops::Range;

/// A secret that straddles a cut must still be recognised, so this much more is looked at.
const STRADDLE: usize = 256;
const SHORTEST_VALUE: usize = 8;
const QUOTES: [char; 2] = ['\'', '"'];

/// At most `limit` bytes of it, redacted.
pub fn excerpt(text: &str, limit: usize) -> String {
    let mut shown = secrets(&text[..text.floor_char_boundary(limit + STRADDLE)]);
    if shown.len() > limit || text.len() > limit + STRADDLE {
        shown.truncate(shown.floor_char_boundary(limit));
        shown.push('…');
    }
    shown
}

/// Takes out of one call's texts what only the call and the machine can tell: the text that it types
/// or writes, and all that the detector finds. [`excerpt`] takes out what is only suspect.
pub struct Redactor<'a> {
    detector: Detector<'a>,
    withheld: &'a [Word],
    /// Each withheld word that stands in the command, by where it starts.
    placed: BTreeMap<usize, &'a Word>,
    /// Those that have to be looked for, such as the words of a nested shell.
    loose: Phrases<'a>,
    all: OnceCell<Phrases<'a>>,
}

impl<'a> Redactor<'a> {
    pub fn new(cwd: &'a str, effects: &'a [Effect], facts: &'a dyn Facts) -> Self {
        let withheld = effect::withheld(effects);
        let (mut placed, mut loose) = (BTreeMap::new(), Phrases::default());
        for word in withheld {
            match &word.span {
                Some(span) => drop(placed.insert(span.start, word)),
                None => loose.add(word.text.view()),
            }
        }
        Self { detector: Detector::new(facts, cwd), withheld, placed, loose, all: OnceCell::new() }
    }

    /// At most `limit` bytes of the call's own command, with nothing secret left in them.
    pub fn command(&self, command: &str, limit: usize) -> String {
        let (mut ranges, mut values) = (self.loose.find(command), Phrases::default());
        for word in self.withheld {
            let span = word.span.clone().unwrap_or_default();
            let written = command.get(span.clone()).unwrap_or_default();
            // A variable's value stands where it is set.
            if written.contains('$') && written != word.text.view() {
                values.add_beyond(word.text.view(), written);
            }
            // The name in `--name=value` stays.
            let bare = written.trim_end_matches(QUOTES);
            match bare.strip_suffix(word.text.view()).filter(|name| name.contains('=')) {
                _ if written.is_empty() || is_reference(written) => {}
                Some(name) => ranges.push(span.start + name.len()..span.start + bare.len()),
                None => ranges.push(span),
            }
        }
        ranges.extend(values.find(command));
        self.excerpt(&without_heredocs(hide(command, ranges)), limit)
    }

    /// A text that may quote the call in any way.
    pub fn quotation(&self, text: &str) -> String {
        self.without_known(&hide(text, self.all().find(text)))
    }

    /// As [`excerpt`], and without what the detector finds.
    pub fn excerpt(&self, text: &str, limit: usize) -> String {
        let start = &text[..text.floor_char_boundary(limit + 2 * STRADDLE)];
        let mut shown = excerpt(&self.without_known(start), limit);
        if start.len() < text.len() && !shown.ends_with('…') {
            shown.push('…');
        }
        shown
    }

    pub fn without_known(&self, text: &str) -> String {
        hide(text, self.known(text).collect())
    }

    /// The run, with its words as they may be shown.
    pub fn run(&self, run: &Run) -> Run {
        let line = run.words.iter().map(|word| word.text.view()).collect::<Vec<_>>().join(" ");
        let phrases = if run.words[0].span.is_some() { &self.loose } else { self.all() };
        let mut is_hidden = vec![false; line.len()];
        for range in phrases.find(&line).into_iter().chain(self.known(&line)) {
            is_hidden[range].fill(true);
        }
        // The name of a listed program is no secret, even when it is typed into a terminal.
        let subcommand = run.operands[..run.subcommands].last().copied().unwrap_or(0);
        let is_listed = PROGRAMS.get(&run.program).is_some();
        let (mut shown, mut start) = (run.clone(), 0);
        for (at, word) in shown.words.iter_mut().enumerate() {
            let text = word.text.view();
            let hidden = &mut is_hidden[start..start + text.len()];
            start += text.len() + 1;
            if let Some(own) = word.span.as_ref().and_then(|span| self.placed.get(&span.start)) {
                hidden[text.strip_suffix(own.text.view()).map_or(0, str::len)..].fill(true);
            } else if is_listed && (at == 0 || at == subcommand) {
                continue;
            }
            let mut end = 0;
            let ranges = hidden.chunk_by(bool::eq).filter_map(|part| {
                end += part.len();
                part[0].then_some(end - part.len()..end)
            });
            word.text = Marked::from_view(without_heredocs(hide(text, ranges.collect())));
        }
        shown
    }

    fn all(&self) -> &Phrases<'a> {
        self.all.get_or_init(|| {
            let mut all = Phrases::default();
            self.withheld.iter().for_each(|word| all.add(word.text.view()));
            all
        })
    }

    fn known(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        let found = may_hold_a_value(text).then(|| self.detector.find_all(text));
        found.into_iter().flatten().map(|sighting| sighting.range)
    }
}

/// Known values have to be read from disk, which short words, options and plain paths are not worth.
fn may_hold_a_value(text: &str) -> bool {
    let is_plain = |word: &str| {
        word.len() < SHORTEST_VALUE
            || (word.starts_with('-') || word.contains('/'))
                && word.bytes().all(|byte| byte.is_ascii_lowercase() || b"./_-".contains(&byte))
    };
    text.contains(QUOTES) || !text.split_ascii_whitespace().all(is_plain)
}

/// `$NAME` or `"${NAME}"`, which gives nothing away.
fn is_reference(written: &str) -> bool {
    let name = written.trim_matches('"').strip_prefix('$');
    name.is_some_and(|name| is_variable_name(name.trim_matches(['{', '}'])))
}

fn without_heredocs(command: String) -> String {
    if !command.contains("<<") {
        return command;
    }
    let mut kept = String::new();
    let mut lines = command.split_inclusive('\n');
    while let Some(line) = lines.next() {
        kept.push_str(line);
        for delimiter in heredoc_delimiters(line) {
            // In `$(cat <<EOF … EOF)` or inside quotes, the last line carries more.
            let is_end = |line: &&str| {
                let rest = line.trim_start_matches('\t').strip_prefix(&delimiter);
                rest.is_some_and(|rest| {
                    rest.trim_start_matches([')', '"', '\'']).trim_matches(['\r', '\n']).is_empty()
                })
            };
            if kept.ends_with('\n') {
                kept.extend([HIDDEN, "\n", lines.find(is_end).unwrap_or_default()]);
            }
        }
    }
    kept
}

fn heredoc_delimiters(line: &str) -> impl Iterator<Item = String> {
    line.split("<<").skip(1).filter(|after| !after.starts_with('<')).filter_map(|after| {
        let word = after.trim_start_matches('-').trim_start().trim_start_matches('\\');
        let word = match word.strip_prefix(['\'', '"']) {
            Some(quoted) => {
                quoted.trim_start_matches(['\'', '"', '\\']).split(['\'', '"', '\\']).next()?
            }
            None => word.split(|c: char| c.is_whitespace() || ";|&<>()'\"".contains(c)).next()?,
        };
        (!word.is_empty() && !word.bytes().all(|byte| byte.is_ascii_digit()))
            .then(|| word.to_owned())
    })
}

pub fn secrets(text: &str) -> String {
    hide(text, values::suspects(text))
}

/// Ranges that overlap or touch become one.
fn hide(text: &str, mut ranges: Vec<Range<usize>>) -> String {
    ranges.sort_by_key(|range| range.start);
    let mut shown = String::with_capacity(text.len());
    let mut from = 0;
    for range in ranges {
        if range.start > from || shown.is_empty() {
            shown.extend([text.get(from..range.start).unwrap_or_default(), HIDDEN]);
        }
        from = from.max(range.end);
    }
    shown + text.get(from..).unwrap_or_default()
}
