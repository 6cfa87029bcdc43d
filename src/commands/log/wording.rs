//! The words for a line of the log, which `replay` and `approve` use too.

use super::clock::LocalTime;
use crate::commands::{screen, style};
use crate::model::call::Action;
use crate::model::decision::Verdict;
use crate::store::asks::{Answered, is_correction};
use crate::store::log::Record;
use crate::text::one_line;

pub(super) const UNKNOWN_MODEL: &str = "an unknown model";
const LONGEST_CALL: usize = 200;

/// On a terminal it is short.
pub fn local_time(record: &Record) -> String {
    match LocalTime::parse(&record.time) {
        None => one_line(&record.time),
        Some(time) if screen::width().is_none() => time.rfc3339(),
        Some(time) => format!("{} {:.5}", time.day().date(), time.of_day()),
    }
}

/// For a column of times.
pub fn time(record: &Record) -> String {
    style::dim(format!("{:>12}", local_time(record)))
}

pub(super) fn host(record: &Record) -> &'static str {
    record.call.as_ref().map_or("-", |call| call.host.name())
}

/// The host, the rule and the call.
pub fn subject(record: &Record) -> String {
    format!("{} {}{}", style::dim(format!("{:11}", host(record))), rule(record), call(record))
}

/// With what became of its objection, and a space.
pub(super) fn rule(record: &Record) -> String {
    let outcome = match record.answered {
        Some(Answered::Yes) if is_correction(record) => " (answered yes) (corrected)",
        Some(Answered::Yes) => " (answered yes)",
        Some(Answered::No) => " (answered no)",
        None if record.is_about_output() => &fate_of_output(record),
        None if record.approved.is_some() => " (approved)",
        None => "",
    };
    record.rule.as_ref().map(|rule| style::bold(one_line(rule) + outcome) + " ").unwrap_or_default()
}

fn fate_of_output(record: &Record) -> String {
    let names = one_line(&record.masked.as_deref().unwrap_or_default().join(", "));
    match record.verdict {
        Verdict::Rewrite => format!(" (masked {names})"),
        stop if stop >= Verdict::Ask => " (output withheld)".into(),
        _ => format!(" (could not mask {names})"),
    }
}

pub(super) fn call(record: &Record) -> String {
    let mut what = match &record.call {
        None if record.restored > 0 => {
            format!("undo restored {}", style::count(record.restored, "file"))
        }
        None => record.report.clone(),
        Some(_) if record.rescued > 0 => {
            format!("undo has {} that a call destroyed", style::count(record.rescued, "file"))
        }
        Some(call) if record.tokens > 0 => {
            let model = call.caller.model.as_deref().unwrap_or(UNKNOWN_MODEL);
            format!("used {} tokens of {model}", style::number(record.tokens))
        }
        Some(call) if matches!(call.action, Action::Other) => call.tool.clone(),
        Some(call) => call.action.to_string(),
    };
    if what.len() > LONGEST_CALL {
        what.replace_range(what.floor_char_boundary(LONGEST_CALL).., "…");
    }
    one_line(&what)
}
