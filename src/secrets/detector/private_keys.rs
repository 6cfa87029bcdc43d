//! The lines of a private key, whatever stands before each, from its first marker or its last.

use super::runs::{BASE64, head, padded, place};
use super::{Found, Sign, looks};
use std::ops::Range;

const DASHES: &str = "-----";
const LONGEST_KEY: usize = 32 << 10;
const SHORTEST_LINE: usize = 32;
/// Such as `Proc-Type:`, with the rest of the marker's own line and a blank one.
const MOST_HEADERS: usize = 5;

/// Looks around a marker, if `PRIVATE KEY` ends at `at`.
pub fn find(text: &str, at: usize, found: &mut Vec<Found>) {
    let (before, after) = text.split_at(at);
    let Some(before) = before.strip_suffix("PRIVATE KEY") else { return };
    let Some(after) = after.trim_start_matches(" BLOCK").strip_prefix(DASHES) else { return };
    let untitled = before.trim_end_matches(|c: char| c.is_ascii_uppercase() || c == ' ');
    let Some(above) = untitled.strip_suffix(DASHES) else { return };
    let is_added = above.ends_with('+');
    let mut add = |line: &str, part: Range<usize>| {
        let is_marked = is_added && part.start == 0 && line.starts_with('+');
        let start = place(text, line).start;
        let range = start + part.start + usize::from(is_marked)..start + padded(line, part.end);
        if !range.is_empty() {
            found.push(Found::shape(range, "private-key", Sign::Issued));
        }
    };
    if before[untitled.len()..].starts_with("BEGIN") {
        let after = head(after, LONGEST_KEY);
        downwards(after.find(DASHES).map_or(after, |end| &after[..end]), &mut add);
    } else {
        let above = &above[above.ceil_char_boundary(above.len().saturating_sub(LONGEST_KEY))..];
        let start =
            above.as_bytes().windows(DASHES.len()).rposition(|part| part == DASHES.as_bytes());
        upwards(&above[start.map_or(0, |start| start + DASHES.len())..], &mut add);
    }
}

type Add<'a> = &'a mut dyn FnMut(&str, Range<usize>);

fn downwards(below: &str, add: Add) {
    let mut has_begun = false;
    for (number, line) in below.split('\n').enumerate() {
        match full_part(line).filter(|_| !line.contains("DEK-Info")) {
            Some(part) => {
                add(line, part);
                has_begun = true;
            }
            None if has_begun => {
                // The output may be cut off in this line.
                let part = last_part(line).filter(|part| looks::is_jumbled(&line[part.clone()]));
                return part.into_iter().for_each(|part| add(line, part));
            }
            None if number >= MOST_HEADERS => return,
            None => {}
        }
    }
}

fn upwards(above: &str, add: Add) {
    // The marker's own line comes first, and then the short last line.
    let mut lines = above.split('\n').rev();
    let (own, short) = (lines.next().unwrap_or_default(), lines.next().unwrap_or_default());
    if let Some(part) = full_part(own) {
        return add(own, part);
    }
    let mut is_key = false;
    for (line, part) in lines.map_while(|line| Some((line, full_part(line)?))) {
        add(line, part);
        is_key = true;
    }
    let last = last_part(short).filter(|part| is_key || looks::is_jumbled(&short[part.clone()]));
    if let Some(part) = full_part(short).or(last) {
        add(short, part);
    }
}

/// From the first long run of base64 in a line to its last run, since a key may be all on one line.
fn full_part(line: &str) -> Option<Range<usize>> {
    let is_encoded = |run: &Range<usize>| {
        let run = &line[run.clone()];
        run.bytes().filter(u8::is_ascii_uppercase).count() * 6 >= run.len()
            && !run.contains("XXXXX")
    };
    let first = BASE64.runs(line, SHORTEST_LINE).find(is_encoded)?;
    let follows_escape = line[..first.start].ends_with('\\');
    Some(
        first.start + usize::from(follows_escape)
            ..last_part(line).map_or(0, |last| last.end).max(first.end),
    )
}

/// The last run, short of what closes a string in source code.
fn last_part(line: &str) -> Option<Range<usize>> {
    let line = line.trim_end_matches([' ', '\r', '"', '\'', ',', ';', '\\']);
    let line = line.strip_suffix(" +").map_or(line, |line| line.trim_end_matches(['"', '\'']));
    BASE64.last(line.trim_end_matches("\\n").trim_end_matches("\\r"))
}
