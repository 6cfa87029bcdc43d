//! What a call has returned: JSON of any shape, in which only the strings are ever changed.

use crate::text::json::Json;
use serde::de::{Deserializer, Visitor};
use std::borrow::Cow;
use std::ops::Range;

/// Under these keys stands what a tool printed. Any other key says something about its value.
const TEXT_KEYS: [&str; 10] =
    ["", "stdout", "stderr", "text", "content", "output", "result", "lines", "message", "error"];
/// A host drops a replacement in which one of these has changed, and shows the original.
const TAG_KEYS: [&str; 3] = ["type", "mode", "status"];
const BINARY_KEYS: [&str; 3] = ["data", "base64", "blob"];
/// How PNG, JPEG, GIF, WebP or WAV, PDF, MP3 and Ogg start in base64.
const SIGNATURES: [&str; 7] = ["iVBORw0K", "/9j/", "R0lGOD", "UklGR", "JVBERi0", "SUQz", "T2dnUw"];
/// Shorter base64 of an unknown kind may well be an encoded secret.
const SHORTEST_BLOB: usize = 4096;
const LONGEST_LABEL: usize = 24;
/// A withheld result may have millions of strings, and the cause need not stand in each.
const MOST_NOTES: usize = 16;

pub struct Output {
    pub json: Json,
    /// Whether the host lets a hook put something else in its place.
    pub is_replaceable: bool,
}

/// One string value, still escaped.
struct Literal<'a> {
    /// The nearest key before it.
    key: &'a str,
    /// With its quotes.
    place: Range<usize>,
    inside: &'a str,
}

impl<'a> Literal<'a> {
    /// It may be a word such as `text` or `image/png`, which a host checks the shape by.
    fn is_label(&self) -> bool {
        let is_plain = |byte: u8| byte.is_ascii_alphabetic() || b"_-/".contains(&byte);
        self.inside.len() <= LONGEST_LABEL
            && self.inside.bytes().all(is_plain)
            && !TEXT_KEYS.contains(&self.key)
    }

    fn may_be_secret(&self) -> bool {
        let is_tag = TAG_KEYS.contains(&self.key) && self.is_label();
        !self.inside.is_empty() && !is_tag && !self.is_binary()
    }

    fn is_binary(&self) -> bool {
        let in_address = || self.inside.strip_prefix("data:")?.split_once(',');
        let (is_declared, data) = match in_address() {
            Some((kind, data)) => (
                !kind.starts_with("text")
                    && kind.len() < 2 * LONGEST_LABEL
                    && kind.ends_with(";base64"),
                data,
            ),
            None => {
                (BINARY_KEYS.contains(&self.key) && self.inside.len() >= SHORTEST_BLOB, self.inside)
            }
        };
        (is_declared || SIGNATURES.iter().any(|start| data.starts_with(start)))
            && data.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte))
    }
}

/// `json` is known to be valid.
fn literals(json: &str) -> impl Iterator<Item = Literal<'_>> {
    let (mut end, mut key) = (0, "");
    let quote_after = |at: usize| memchr::memchr(b'"', &json.as_bytes()[at..]);
    std::iter::from_fn(move || {
        loop {
            let start = end + quote_after(end)?;
            end = start + 1;
            loop {
                end += quote_after(end)? + 1;
                let before = json[..end - 1].bytes().rev();
                if before.take_while(|&byte| byte == b'\\').count() % 2 == 0 {
                    break;
                }
            }
            let inside = &json[start + 1..end - 1];
            if !json[end..].trim_ascii_start().starts_with(':') {
                return Some(Literal { key, place: start..end, inside });
            }
            key = inside;
        }
    })
}

/// Adds a JSON string's text. A host that cuts an output may leave half a character, so it is lossy.
pub fn push_decoded(literal: &str, text: &mut String) {
    struct Lossy<'a>(&'a mut String);

    impl Visitor<'_> for Lossy<'_> {
        type Value = ();

        fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
            f.write_str("a string")
        }

        fn visit_bytes<E>(self, bytes: &[u8]) -> Result<(), E> {
            // The lossy way is much slower on valid text.
            let valid = str::from_utf8(bytes).map(Cow::Borrowed);
            self.0.push_str(&valid.unwrap_or_else(|_| String::from_utf8_lossy(bytes)));
            Ok(())
        }
    }

    if serde_json::Deserializer::from_str(literal).deserialize_bytes(Lossy(text)).is_err() {
        text.push_str(literal);
    }
}

pub fn has_binary_data(json: &Json) -> bool {
    literals(json.raw()).any(|literal| literal.is_binary())
}

/// The same shape, with `note` in place of what it said.
pub fn emptied(json: &Json, note: &str) -> Json {
    let (json, note) = (json.raw(), Json::from_value(note));
    let is_kept = |one: &Literal| one.inside.is_empty() || one.is_label() || one.is_binary();
    let (mut shape, mut from) = (String::new(), 0);
    for (count, literal) in literals(json).filter(|literal| !is_kept(literal)).enumerate() {
        shape += &json[from..literal.place.start];
        shape += if count < MOST_NOTES { note.raw() } else { "\"\"" };
        from = literal.place.end;
    }
    Json::new(shape + &json[from..])
}

/// All of an output's strings as one text. So a value is seen beside its key, a private key is seen
/// whole in a list of lines, and one scan is enough.
pub struct Reading<'a> {
    pub text: String,
    json: &'a str,
    strings: Vec<Passage>,
}

struct Passage {
    in_json: Range<usize>,
    in_text: Range<usize>,
    is_label: bool,
}

impl<'a> Reading<'a> {
    pub fn of(json: &'a Json) -> Self {
        let json = json.raw();
        let (mut text, mut strings) = (String::with_capacity(json.len()), Vec::new());
        let mut from = 0;
        for literal in literals(json) {
            // Braces tell which fields belong together, and under which key.
            let between =
                &json[std::mem::replace(&mut from, literal.place.end)..literal.place.start];
            if let Some(last) = between.bytes().rposition(|byte| matches!(byte, b'{' | b'}')) {
                text.extend([&between[..=last], "\n"]);
            }
            if !literal.may_be_secret() {
                continue;
            }
            let mut start = text.len();
            push_decoded(&json[literal.place.clone()], &mut text);
            let own = &text[start..];
            let is_field =
                !TEXT_KEYS.contains(&literal.key) && !own.trim_ascii_end().contains('\n');
            let quote = ["\"", "'", "`"].into_iter().find(|quote| is_field && !own.contains(quote));
            if let Some(quote) = quote {
                // In a list, one key stands before many strings.
                let key = &literal.key[..literal.key.floor_char_boundary(4 * LONGEST_LABEL)];
                let lead = ["\"", key, "\": ", quote].concat();
                text.insert_str(start, &lead);
                start += lead.len();
            }
            let is_label = literal.is_label();
            strings.push(Passage { in_json: literal.place, in_text: start..text.len(), is_label });
            text.extend([quote.unwrap_or_default(), "\n"]);
        }
        Self { text, json, strings }
    }

    /// The output with these ranges of the text replaced, which are in order and do not overlap.
    /// Those that change a string are passed to `used`.
    pub fn replaced(
        &self,
        changes: &[(Range<usize>, String)],
        used: &mut dyn FnMut(usize),
    ) -> Json {
        let (mut json, mut copied) = (String::with_capacity(self.json.len()), 0);
        for Passage { in_json, in_text, is_label } in &self.strings {
            let first = changes.partition_point(|(range, _)| range.end <= in_text.start);
            let (mut text, mut from) = (String::new(), in_text.start);
            for (at, (range, new)) in changes.iter().enumerate().skip(first) {
                // What runs on from an earlier string must not break the shape.
                if range.start >= in_text.end || *is_label && range.start < in_text.start {
                    break;
                }
                text.extend([&self.text[from..range.start.max(from)], new]);
                from = range.end.min(in_text.end);
                used(at);
            }
            if !text.is_empty() {
                json += &self.json[copied..in_json.start];
                json += Json::from_value(text + &self.text[from..in_text.end]).raw();
                copied = in_json.end;
            }
        }
        Json::new(json + &self.json[copied..])
    }
}
