//! Reads TOML into the formats, keeping the place of every fault.

use serde::de::DeserializeOwned;
use toml::Spanned;
use toml::de::{DeArray, DeTable, DeValue, Deserializer};

#[derive(Clone, Debug)]
pub struct ParseError {
    pub line: usize,
    pub message: String,
}

/// An array of tables whose keys, apart from their own, are the variants of an enum.
pub struct Section {
    pub name: &'static str,
    pub own_keys: &'static [&'static str],
    /// The field that receives the other keys.
    pub rest: &'static str,
    /// Keys that hold further such tables.
    pub nested: &'static [&'static str],
}

pub struct Document<'a> {
    root: Spanned<DeTable<'a>>,
    line_ends: Vec<usize>,
    own_keys: Vec<&'static str>,
}

impl<'a> Document<'a> {
    pub fn parse(text: &'a str) -> Result<Self, ParseError> {
        let line_ends: Vec<_> = text.match_indices('\n').map(|(at, _)| at).collect();
        match DeTable::parse(text) {
            Ok(root) => Ok(Self { root, line_ends, own_keys: Vec::new() }),
            Err(error) => Err(match text.lines().position(|line| line.starts_with("<<<<<<< ")) {
                Some(at) => ParseError {
                    line: at + 1,
                    message: "unresolved merge conflict; keep one side and delete the markers"
                        .into(),
                },
                None => with_pasted_sign(locate(&line_ends, &error, error.message().into()), text),
            }),
        }
    }

    pub fn line_of(&self, key: &str) -> usize {
        self.root.get_ref().get(key).map_or(1, |value| line_at(&self.line_ends, value.span().start))
    }

    /// The lines of the tables in an array.
    pub fn lines_of(&self, name: &str) -> Vec<usize> {
        let tables = self.root.get_ref().get(name).and_then(|value| value.get_ref().as_array());
        tables
            .into_iter()
            .flatten()
            .map(|table| line_at(&self.line_ends, table.span().start))
            .collect()
    }

    /// Moves each table's other keys under `section.rest`, and returns the tables' lines.
    /// serde's `flatten` would do this, but it forgets where a key was written.
    pub fn gather(&mut self, section: &Section) -> Vec<usize> {
        self.own_keys.extend(section.own_keys);
        let lines = self.lines_of(section.name);
        let entry = self.root.get_mut().get_mut(section.name).map(Spanned::get_mut);
        let Some(DeValue::Array(tables)) = entry else { return Vec::new() };

        for value in tables.iter_mut() {
            let span = value.span();

            let DeValue::Table(table) = value.get_mut() else { continue };
            let (own, rest): (DeTable, DeTable) = std::mem::take(table)
                .into_iter()
                .partition(|(key, _)| section.own_keys.contains(&key.get_ref().as_ref()));
            *table = own;
            let key = Spanned::new(span.clone(), section.rest.into());
            table.insert(key, Spanned::new(span, one_table_a_key(rest, section.nested)));
        }
        lines
    }

    /// The same for each table in the table `name`, which have no keys of their own.
    pub fn gather_named(&mut self, name: &str, nested: &[&str]) {
        let entry = self.root.get_mut().get_mut(name).map(Spanned::get_mut);
        let Some(DeValue::Table(tables)) = entry else { return };
        for (_, value) in tables.iter_mut() {
            if let DeValue::Table(table) = value.get_mut() {
                *value.get_mut() = one_table_a_key(std::mem::take(table), nested);
            }
        }
    }

    pub fn finish<T: DeserializeOwned>(self) -> Result<T, ParseError> {
        T::deserialize(Deserializer::from(self.root)).map_err(|error| {
            locate(&self.line_ends, &error, with_suggestion(error.message(), &self.own_keys))
        })
    }
}

/// Text from a web page or a word processor has signs that only look like TOML's.
fn with_pasted_sign(mut error: ParseError, text: &str) -> ParseError {
    let line = text.lines().nth(error.line - 1).unwrap_or_default();
    if line.contains(['\u{a0}', '“', '”', '‘', '’']) {
        error.message += "; retype the line's no-break spaces or curly quotes";
    } else if line.starts_with("```") {
        error.message += "; delete the lines with ```, which only mark a block in Markdown";
    }
    error
}

/// Files are read leniently, and a pattern with a replaced letter would silently match nothing.
pub fn expect_utf8(text: &str) -> Result<(), ParseError> {
    match text.lines().position(|line| line.contains(['\0', char::REPLACEMENT_CHARACTER])) {
        Some(at) => Err(ParseError {
            line: at + 1,
            message: "this is not UTF-8 text; save the file as UTF-8".into(),
        }),
        None => Ok(()),
    }
}

fn one_table_a_key<'a>(table: DeTable<'a>, nested: &[&str]) -> DeValue<'a> {
    let entries = table.into_iter().map(|(key, mut value)| {
        if nested.contains(&key.get_ref().as_ref()) {
            value = Spanned::new(value.span(), DeValue::Array(nested_tables(value, nested)));
        }
        Spanned::new(key.span(), DeValue::Table(DeTable::from_iter([(key, value)])))
    });
    DeValue::Array(entries.collect())
}

fn nested_tables<'a>(value: Spanned<DeValue<'a>>, nested: &[&str]) -> DeArray<'a> {
    let span = value.span();
    let items = match value.into_inner() {
        DeValue::Array(items) => items,
        single => DeArray::from_iter([Spanned::new(span, single)]),
    };
    let convert = |item: Spanned<DeValue<'a>>| {
        let span = item.span();
        match item.into_inner() {
            DeValue::Table(table) => Spanned::new(span, one_table_a_key(table, nested)),
            other => Spanned::new(span, other),
        }
    };
    items.into_iter().map(convert).collect()
}

fn line_at(line_ends: &[usize], offset: usize) -> usize {
    line_ends.partition_point(|&end| end < offset) + 1
}

fn locate(line_ends: &[usize], error: &toml::de::Error, message: String) -> ParseError {
    ParseError { line: line_at(line_ends, error.span().map_or(0, |span| span.start)), message }
}

/// Turns serde's "unknown field `a`, expected one of `b`, `c`" into one likely fix.
pub fn with_suggestion(message: &str, own_keys: &[&str]) -> String {
    let mut quoted = message.split('`').skip(1).step_by(2);
    let Some(written) = quoted.next().filter(|_| message.starts_with("unknown ")) else {
        return message.replace("expected u32", "expected a whole number without quotes");
    };
    let mut known: Vec<_> = quoted.collect();
    let is_condition = known.contains(&"unless");
    if is_condition {
        known.extend(own_keys);
    }
    let noun = if is_condition || message.starts_with("unknown field") { "key" } else { "value" };
    if noun == "key"
        && ["include", "briefing", "version"].contains(&written)
        && !known.contains(&written)
    {
        return format!(
            "unknown key `{written}`; if it is the file's own, move it above the first table"
        );
    }
    match closest(written, known.iter().copied()) {
        Some(likely) => format!("unknown {noun} `{written}`; did you mean `{likely}`?"),
        None => format!("unknown {noun} `{written}`; use one of: {}", known.join(", ")),
    }
}

pub fn closest<'a>(written: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let written = written.to_lowercase();
    let scored = known.map(|name| (strsim::normalized_damerau_levenshtein(&written, name), name));
    scored.filter(|&(score, _)| score > 0.55).max_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1)
}
