//! `log --summary`: what hx-hook has done, on one screen.

mod advice;
mod chart;
mod table;
mod totals;

use super::clock::{Day, LocalTime};
use super::filter::Filter;
use super::{READING, say_why_empty};
use crate::commands::busy::Busy;
use crate::machine::system::System;
use crate::store::log::part::LogPart;
use crate::text::json_line;
use std::io::{self, Write};
use std::time::SystemTime;
use totals::Totals;

const WEEK: usize = 7;
/// With the prompt after them, they fill a terminal of the usual size.
const MOST_LINES: usize = 23;

/// Today is its last day.
pub fn start_of_week() -> SystemTime {
    Day(Day::today().0 + 1 - WEEK as i64).start()
}

pub fn print(
    parts: &[LogPart],
    filter: &mut Filter,
    as_json: bool,
    system: &System,
) -> io::Result<()> {
    let (busy, mut totals) = (Busy::with(READING), Totals::new(Day::today()));
    for part in parts {
        part.forwards(0, &mut |line| {
            if let Some(time) = filter.quiet_call(line) {
                totals.add_quiet_call(time);
            } else if let Some(record) = filter.record(line) {
                totals.add(record);
            }
            Ok(())
        })?;
    }
    drop(busy);
    if as_json {
        return writeln!(io::stdout(), "{}", json_line(&totals.json()));
    }
    let first = filter.options.since.map_or(totals.today, |time| LocalTime::at(time).day());
    if totals.days == 0 {
        let (date, hint) = (first.date(), "`--since 30d` looks further back");
        say_why_empty(&format!("The log has no such call since {date}; {hint}."), system);
        return Ok(());
    }
    // The log does not reach as far back as `--since` may.
    let days = (totals.age(first) + 1).min(totals.days.max(WEEK));
    let advice = advice::on_most_approved(&totals, system);
    let table = table::lines(&totals, days, MOST_LINES.saturating_sub(advice.lines().count()));
    write!(anstream::stdout(), "{}\n{advice}", table.join("\n"))
}
