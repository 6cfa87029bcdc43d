//! Fits text to the terminal. What goes to a pipe is left as it is, one record a line.

use super::style;
use crate::text::{one_line, path};
use anstream::println;
use console::{Term, measure_text_width, truncate_str};
use std::sync::OnceLock;

/// How far the rest of a paragraph is set in.
const HANG: usize = 2;
const USUAL_WIDTH: usize = 80;

/// `None` unless the output is a terminal that tells its size.
pub fn width() -> Option<usize> {
    static WIDTH: OnceLock<Option<usize>> = OnceLock::new();
    *WIDTH.get_or_init(|| Some(Term::stdout().size_checked()?.1.into()))
}

/// At most `columns` wide, with `…` for what is left out.
pub fn cut(text: &str, columns: usize) -> String {
    truncate_str(text, columns, "…").into_owned()
}

/// Exactly `columns` wide.
pub fn cell(text: &str, columns: usize) -> String {
    let text = cut(text, columns);
    let room = columns.saturating_sub(measure_text_width(&text));
    text + &" ".repeat(room)
}

/// A label and its text, whose further lines start under its first.
pub fn row(label: &str, text: &str) -> String {
    wrapped(&[label, " ", text].concat(), measure_text_width(label) + 1)
}

/// A line whose further lines are set in.
pub fn paragraph(text: &str) -> String {
    wrapped(text, text.len() - text.trim_start_matches(' ').len() + HANG)
}

pub fn say(text: &str) {
    println!("{}", paragraph(text));
}

pub fn say_row(label: &str, text: &str) {
    println!("{}", row(label, text));
}

/// Rows under one title, which only the first one bears.
pub fn say_rows(title: &str, texts: &[String]) {
    for (at, text) in texts.iter().enumerate() {
        say_row(&style::dim(format!("{:7}", if at == 0 { title } else { "" })), text);
    }
}

/// Prints the lines that `work` writes about files, even if it then fails.
pub fn relay<T>(work: impl FnOnce(&mut Vec<u8>) -> T) -> T {
    let mut written = Vec::new();
    let outcome = work(&mut written);
    String::from_utf8_lossy(&written).lines().for_each(say_of_files);
    outcome
}

pub fn say_of_files(text: &str) {
    say(&with_short_home(text));
}

/// On a terminal, a path in the home that starts a word starts with `~` instead.
pub fn with_short_home(text: &str) -> String {
    let home = width().and_then(|_| std::env::var("HOME").ok()).filter(|home| home.len() > 1);
    let Some(home) = home else { return text.to_owned() };
    let mut short = text.to_owned();
    for (at, _) in text.rmatch_indices('/') {
        if at == 0 || matches!(text.as_bytes()[at - 1], b' ' | b'`') {
            let rest = short.split_off(at);
            short += &path::shorten_home(&home, &rest);
        }
    }
    short
}

pub fn wrapped(text: &str, indent: usize) -> String {
    width().map_or_else(|| text.to_owned(), |width| wrapped_within(width, text, indent))
}

/// For prose and not records, so it is wrapped in a pipe too. Its further lines keep its own indent.
pub fn explain(label: &str, text: &str) {
    let text = one_line(text);
    let indent = label.len() + text.len() - text.trim_start_matches([' ', '-']).len();
    let lines =
        wrapped_within(width().unwrap_or(USUAL_WIDTH), &(style::dim(label) + &text), indent);
    println!("{}", lines.trim_end());
}

/// It breaks only at spaces, so that a path or a command in backticks can still be copied.
fn wrapped_within(width: usize, text: &str, indent: usize) -> String {
    let indent = indent.min(width / 2);
    let (mut lines, mut column, mut rest) = (String::new(), 0, text);
    while !rest.is_empty() {
        let word = next_word(rest, width - indent);
        let length = measure_text_width(word.trim_end_matches(' '));
        // What no line can hold is left for the terminal to break.
        if column > indent && column + length > width && indent + length <= width {
            lines.truncate(lines.trim_end_matches(' ').len());
            lines.extend(["\n", &" ".repeat(indent)]);
            column = indent;
        }
        lines += word;
        column += measure_text_width(word);
        column = if column > width + 1 { column % width } else { column };
        rest = &rest[word.len()..];
    }
    lines
}

/// With the space after it. Words in backticks are one, if a line can hold them.
fn next_word(text: &str, room: usize) -> &str {
    let up_to_space = |from: usize| text[from..].find(' ').map_or(text, |at| &text[..=from + at]);
    let quoted = || {
        let inside = text.strip_prefix('`')?;
        let closing = inside.bytes().take(room).position(|byte| byte == b'`')?;
        Some(up_to_space(closing + 1)).filter(|words| words.len() <= room)
    };
    quoted().unwrap_or_else(|| up_to_space(0))
}
