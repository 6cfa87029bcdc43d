//! Prints a checkup, and says nothing twice.

use crate::commands::{screen, style};
use crate::setup::checkup::Remark;
use crate::text::one_line;
use anstyle::AnsiColor;

/// Of the things that one note is about.
const MOST_NAMED: usize = 3;

pub fn print(title: &str, remarks: &[Remark], names_all: bool) {
    screen::say(&style::bold(title));
    let mut distinct = Vec::new();
    for remark in remarks {
        if !distinct.contains(&remark) {
            distinct.push(remark);
        }
    }
    for (at, remark) in distinct.iter().enumerate() {
        match remark {
            Remark::Fine(text) => line(AnsiColor::Green, "ok", text),
            Remark::Note(text) => line(AnsiColor::Yellow, "note", text),
            Remark::NoteOnEach { text, things } => note_on_each(text, things, names_all),
            Remark::Fault { problem, fix } => {
                line(AnsiColor::Red, "fault", problem);
                let next = distinct.get(at + 1);
                if !matches!(next, Some(Remark::Fault { fix: next, .. }) if next == fix) {
                    line(AnsiColor::Cyan, "fix", fix);
                }
            }
        }
    }
}

fn note_on_each(text: &str, things: &[String], names_all: bool) {
    line(AnsiColor::Yellow, "note", &format!("{text}:"));
    // A line that counts one more would be no shorter than the line that names it.
    let named = if names_all || things.len() <= MOST_NAMED + 1 { things.len() } else { MOST_NAMED };
    things[..named].iter().for_each(|thing| line(AnsiColor::Yellow, "", &format!("- {thing}")));
    if named < things.len() {
        let more = format!("- {} more, which `hx-hook doctor --all` lists", things.len() - named);
        line(AnsiColor::Yellow, "", &more);
    }
}

fn line(colour: AnsiColor, label: &str, text: &str) {
    let style = colour.on_default().bold();
    let text = screen::with_short_home(&one_line(text));
    screen::say_row(&format!("  {style}{label:5}{style:#}"), &text);
}
