//! The lines of a private key, whatever stands before each, from its first marker or its last.

use super::cuts::{Cuts, parts};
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
    let Some(after) = after.strip_prefix(" BLOCK").unwrap_or(after).strip_prefix(DASHES) else {
        return;
    };
    let untitled = before.before_all("ABCDEFGHIJKLMNOPQRSTUVWXYZ ");
    let Some(above) = untitled.strip_suffix(DASHES) else { return };
    let is_added = above.ends_with('+');
    let mut add = |line: &str, part: Range<usize>| {
        let is_marked = is_added && part.start == 0 && line.starts_in("+");
        let start = place(text, line).start;
        let range = start + part.start + usize::from(is_marked)..start + padded(line, part.end);
        if !range.is_empty() {
            found.push(Found::shape(range, "private-key", Sign::Issued));
        }
    };
    if before.on_from(untitled.len()).starts_with("BEGIN") {
        let after = head(after, LONGEST_KEY);
        downwards(
            after.up_to(
                after.as_bytes().windows(DASHES.len()).position(is_dashes).unwrap_or(after.len()),
            ),
            &mut add,
        );
    } else {
        let above =
            above.on_from(above.ceil_char_boundary(above.len().saturating_sub(LONGEST_KEY)));
        let start = above.as_bytes().windows(DASHES.len()).rposition(is_dashes);
        upwards(above.on_from(start.map_or(0, |start| start + DASHES.len())), &mut add);
    }
}

fn is_dashes(part: &[u8]) -> bool {
    part == DASHES.as_bytes()
}

type Add<'a> = &'a mut dyn FnMut(&str, Range<usize>);

fn downwards(below: &str, add: Add) {
    let mut has_begun = false;
    for (number, line) in parts(below, "\n").enumerate() {
        match full_part(line).filter(|_| !line.contains("DEK-Info")) {
            Some(part) => {
                add(line, part);
                has_begun = true;
            }
            None if has_begun => {
                // The output may be cut off in this line.
                let part = last_run(line).filter(|part| looks::is_jumbled(&line[part.clone()]));
                return part.into_iter().for_each(|part| add(line, part));
            }
            None if number >= MOST_HEADERS => return,
            None => {}
        }
    }
}

fn upwards(above: &str, add: Add) {
    // The marker's own line comes first, and then the short last line.
    let mut rest = above;
    let mut lines = std::iter::from_fn(|| {
        let line = Some(rest).filter(|rest| !rest.is_empty())?.last_part("\n");
        rest = rest.up_to(rest.len().saturating_sub(line.len() + 1));
        Some(line)
    });
    let (own, short) = (lines.next().unwrap_or_default(), lines.next().unwrap_or_default());
    if let Some(part) = full_part(own) {
        return add(own, part);
    }
    let mut is_key = false;
    for (line, part) in lines.map_while(|line| Some((line, full_part(line)?))) {
        add(line, part);
        is_key = true;
    }
    let last = last_run(short).filter(|part| is_key || looks::is_jumbled(&short[part.clone()]));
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
    let follows_escape = line.up_to(first.start).ends_with('\\');
    Some(
        first.start + usize::from(follows_escape)
            ..last_run(line).map_or(0, |last| last.end).max(first.end),
    )
}

/// The last run, short of what closes a string in source code.
fn last_run(line: &str) -> Option<Range<usize>> {
    let line = line.before_all(" \r\"',;\\");
    let line = line.strip_suffix(" +").map_or(line, |line| line.before_all("\"'"));
    let line = line.strip_suffix("\\n").unwrap_or(line);
    BASE64.last(line.strip_suffix("\\r").unwrap_or(line))
}
