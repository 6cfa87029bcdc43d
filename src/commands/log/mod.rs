//! `hx-hook log`: reads the log.

mod clock;
mod filter;
mod listing;
mod projects;
mod summary;
mod wording;

pub use clock::parse_since;
pub use wording::{local_time, subject, time};

use super::busy::Busy;
use super::screen;
use crate::machine::Facts;
use crate::machine::system::System;
use crate::store::log::Record;
use crate::store::log::part::LogPart;
use crate::store::log::tail::Tail;
use filter::{Filter, FilterArgs};
use listing::Printer;
use std::process::ExitCode;
use std::time::{Duration, UNIX_EPOCH};

const USUAL_COUNT: usize = 50;
const POLL: Duration = Duration::from_millis(200);
const READING: &str = "Reading the log";
const NO_LOG: &str = "The log is empty. It fills as your agents work, once `hx-hook install` has \
    registered the hook; `hx-hook doctor` checks that.";

#[derive(clap::Args)]
pub struct LogArgs {
    /// Show what hx-hook has done in the last seven days, on one screen
    #[arg(long, conflicts_with_all = ["follow", "last"])]
    summary: bool,
    #[command(flatten)]
    filter: FilterArgs,
    /// Only the last N calls [default: 50, or all with --since or --json]
    #[arg(long, short = 'n', value_name = "N")]
    last: Option<usize>,
    /// Keep printing calls as they come
    #[arg(long, short)]
    follow: bool,
    /// Print JSON, one value a line
    #[arg(long)]
    json: bool,
}

pub fn run(mut arguments: LogArgs) -> anyhow::Result<ExitCode> {
    let (system, json, follow) = (System::new(), arguments.json, arguments.follow);
    if arguments.summary && !json {
        arguments.filter.since.get_or_insert_with(summary::start_of_week);
    }
    let mut filter = Filter::new(&arguments.filter, &system)?;
    let since = arguments.filter.since;
    let mut parts = LogPart::since(system.state(), since.unwrap_or(UNIX_EPOCH));
    if arguments.summary {
        summary::print(&parts, &mut filter, json, &system)?;
        return Ok(ExitCode::SUCCESS);
    }
    let mut tail = Tail::default();
    if follow {
        parts = tail.advance(system.state())?.into_iter().map(|(part, _)| part).collect();
    }
    let mut listing = Printer::new(json, &system);
    match arguments.last.or((!json && since.is_none()).then_some(USUAL_COUNT)) {
        Some(count) => {
            last(count, &parts, &mut filter).iter().rev().try_for_each(|one| listing.add(one))?
        }
        None => {
            // Elsewhere the lines show the progress, and a sign would mix with them.
            let is_to_a_file = std::path::Path::new("/dev/stdout").is_file();
            let _busy = is_to_a_file.then(|| Busy::with(READING));
            parts.iter().try_for_each(|part| listing.add_from(part, 0, &mut filter))?
        }
    }
    listing.flush()?;
    if listing.is_empty() && !json && !follow && screen::width().is_some() {
        say_why_empty("No call in the log fits.", &system);
    }
    if !follow {
        return Ok(ExitCode::SUCCESS);
    }
    drop(parts);
    loop {
        std::thread::sleep(POLL);
        for (part, start) in tail.advance(system.state())? {
            listing.add_from(&part, start, &mut filter)?;
        }
        listing.flush()?;
    }
}

/// Newest first. No more of the log is read than they take.
fn last(count: usize, parts: &[LogPart], filter: &mut Filter) -> Vec<Record> {
    let (_busy, mut found) = (Busy::with(READING), Vec::new());
    let mut take = |line: &str| {
        found.extend(filter.record(line));
        found.len() >= count
    };
    let _ = count > 0 && parts.iter().rev().any(|part| part.backwards(&mut take));
    found
}

fn say_why_empty(if_there_is_a_log: &str, system: &System) {
    let is_there = !crate::store::log::files::list(system.state()).is_empty();
    anstream::println!("{}", screen::wrapped(if is_there { if_there_is_a_log } else { NO_LOG }, 0));
}
