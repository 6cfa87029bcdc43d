//! Colours. `anstream` strips them when the output is no terminal.

use crate::model::decision::Verdict;
use anstyle::{AnsiColor, Style};
use std::fmt::Display;
use std::time::Duration;

fn styled(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

pub fn dim(text: impl Display) -> String {
    styled(Style::new().dimmed(), text)
}

pub fn bold(text: impl Display) -> String {
    styled(Style::new().bold(), text)
}

/// `text` in the colour of a verdict.
pub fn verdict_as(verdict: Verdict, text: impl Display) -> String {
    let colour = match verdict {
        Verdict::Allow => AnsiColor::Green,
        Verdict::Warn => AnsiColor::Magenta,
        Verdict::Rewrite => AnsiColor::Cyan,
        Verdict::Ask => AnsiColor::Yellow,
        Verdict::Deny => AnsiColor::Red,
    };
    styled(colour.on_default().bold(), text)
}

/// Padded, so that a column of them lines up.
pub fn verdict(verdict: Verdict) -> String {
    verdict_as(verdict, format!("{verdict:7}"))
}

/// As `1 call` or `2 calls`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// In at most six columns: `9,412`, `94.1k` or `941M`.
pub fn number(count: u64) -> String {
    if count < 10_000 {
        return indicatif::HumanCount(count).to_string();
    }
    let (mut tenths, mut units) = (count / 100, "kMGTPE");
    while tenths >= 10_000 {
        (tenths, units) = (tenths / 1000, &units[1..]);
    }
    match tenths {
        0..1000 => format!("{}.{}{units:.1}", tenths / 10, tenths % 10),
        _ => format!("{}{units:.1}", tenths / 10),
    }
}

/// The largest unit alone, as `3h`.
pub fn roughly(time: Duration) -> String {
    let whole = humantime::format_duration(Duration::from_secs(time.as_secs())).to_string();
    whole.split(' ').next().unwrap_or_default().to_owned()
}

/// As `812 B` or `3.40 MiB`.
pub fn size(bytes: u64) -> String {
    indicatif::HumanBytes(bytes).to_string()
}
