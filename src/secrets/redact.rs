//! Takes secrets and file contents out of a text before it is stored or reported.
//! `docs/log.md` lists what goes.

use super::values::{self, HIDDEN};
use std::ops::Range;

/// At most `limit` bytes of it, redacted.
pub fn excerpt(text: &str, limit: usize) -> String {
    // A secret that straddles the cut must still be recognised.
    let mut shown = secrets(&text[..text.floor_char_boundary(limit + 256)]);
    if shown.len() > limit || text.len() > limit + 256 {
        shown.truncate(shown.floor_char_boundary(limit));
        shown.push('…');
    }
    shown
}

/// A shell command without its heredocs' bodies and without the words at `file_text`.
pub fn without_contents(command: &str, file_text: &[Range<usize>]) -> String {
    let mut ranges = file_text.to_vec();
    ranges.sort_by_key(|range| range.start);
    let command = hide(command, ranges);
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

fn hide(text: &str, sorted: Vec<Range<usize>>) -> String {
    let mut shown = String::with_capacity(text.len());
    let mut from = 0;
    for range in sorted {
        if let Some(kept) = text.get(from..range.start) {
            shown.extend([kept, HIDDEN]);
            from = range.end;
        }
    }
    shown + &text[from..]
}
