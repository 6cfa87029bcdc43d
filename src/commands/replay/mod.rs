//! `hx-hook replay`: lists the past calls whose verdicts would change.

mod crew;
mod difference;
mod history;

use super::replay::difference::{Difference, Replay};
use super::{absolute, log, screen, style};
use crate::hosts::{self, Host};
use crate::machine::Facts;
use crate::machine::system::System;
use crate::policy::{Policy, Situation};
use crate::store::log::files;
use crate::text::json_line;
use anyhow::{Context, bail};
use crew::{Judged, NextBatch};
use history::cannot_read;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{SystemTime, UNIX_EPOCH};

/// Beyond these, redacted calls that seem unchanged are only counted.
const UNJUDGEABLE_SHOWN: usize = 10;
/// Less than this is replayed before a bar could be read.
const LONG_RUN_BYTES: u64 = 2 << 20;

#[derive(clap::Args)]
pub struct ReplayArgs {
    /// Log files or Claude Code transcripts, or folders of them [default: the log]
    paths: Vec<PathBuf>,
    /// Read Claude Code's own transcripts, to see what would have been stopped
    #[arg(long, conflicts_with = "paths")]
    transcripts: bool,
    /// Judge by this file in place of ~/.agents/policy.toml
    #[arg(long, value_name = "FILE")]
    policy: Option<String>,
    /// Only calls this recent, as 2h or 7d, or from this day, as 2030-01-31
    #[arg(long, value_parser = log::parse_since)]
    since: Option<SystemTime>,
    /// List every call that gaps in the log made unjudgeable
    #[arg(long)]
    unjudgeable: bool,
    /// Print JSON, one call a line
    #[arg(long)]
    json: bool,
}

#[derive(Default)]
struct Counts {
    calls: usize,
    changed: usize,
    unjudgeable: usize,
    unreadable: usize,
}

pub fn run(arguments: ReplayArgs) -> anyhow::Result<ExitCode> {
    let system = System::new();
    let candidate = arguments.policy.as_deref().map(|file| candidate(file, &system)).transpose()?;
    let files = arguments.files(&system)?;
    let since = crate::store::log::timestamp(arguments.since.unwrap_or(UNIX_EPOCH));
    let progress = progress_bar(&files)?;
    let (mut lines, mut counts) = (history::Lines::of(&files, &progress), Counts::default());
    let judge = |next: NextBatch| {
        let system = System::new();
        let mut replay = Replay::new(&system, candidate.clone());
        let mut judged = Judged::default();
        while let Some(batch) = next(std::mem::take(&mut judged)) {
            for line in batch.split_inclusive(|&byte| byte == b'\n') {
                let records = history::records(line, &system);
                judged.unreadable += usize::from(records.is_none());
                let records = records.into_iter().flatten();
                for (record, line) in
                    records.filter(|(one, _)| arguments.since.is_none() || one.time >= since)
                {
                    judged.calls += 1;
                    judged.differences.extend(replay.difference(record, line));
                }
            }
        }
    };
    crew::work(&mut || lines.next_batch(), &judge, &mut |judged| {
        counts.calls += judged.calls;
        counts.unreadable += judged.unreadable;
        let mut rows = String::new();
        for difference in &judged.differences {
            rows.extend(arguments.row(difference, &mut counts)?.map(|row| row + "\n"));
        }
        Ok(progress.suspend(|| anstream::stdout().write_all(rows.as_bytes()))?)
    })?;
    progress.finish_and_clear();
    if arguments.json {
        writeln!(io::stderr(), "{counts}")?;
    } else {
        writeln!(io::stdout(), "{}", screen::paragraph(&counts.to_string()))?;
    }
    Ok(ExitCode::SUCCESS)
}

/// A missing or broken candidate would give a long and misleading list.
fn candidate(given: &str, system: &System) -> anyhow::Result<String> {
    let file = absolute(Some(given))?;
    system.read(&file).with_context(|| format!("cannot read {given}"))?;
    let at_home = hosts::USUAL.situation_in(system.home());
    let policy = Policy::load(&Situation { candidate: Some(file.clone()), ..at_home }, system);
    let own = policy.contradictions().into_iter().filter(|problem| *problem.origin.file == *file);
    match policy.broken.iter().cloned().chain(own).next() {
        Some(problem) => bail!("{problem}"),
        None => Ok(file),
    }
}

/// It draws only on a terminal.
fn progress_bar(files: &[PathBuf]) -> anyhow::Result<ProgressBar> {
    let total = files.iter().filter_map(|file| file.metadata().ok()).map(|found| found.len()).sum();
    let target = match total {
        0..LONG_RUN_BYTES => ProgressDrawTarget::hidden(),
        _ => ProgressDrawTarget::stderr(),
    };
    let style = ProgressStyle::with_template("{wide_bar} {percent}%, {eta} left")?;
    Ok(ProgressBar::with_draw_target(Some(total), target).with_style(style))
}

impl ReplayArgs {
    fn files(&self, system: &System) -> anyhow::Result<Vec<PathBuf>> {
        let paths = if self.transcripts {
            let transcripts = Host::all().filter_map(|host| host.transcripts);
            transcripts.map(|found| (found.folder)(system).into()).collect()
        } else if self.paths.is_empty() {
            return Ok(files::list(system.state()));
        } else {
            self.paths.clone()
        };
        let found = paths.iter().map(|at| history::files_at(at).with_context(|| cannot_read(at)));
        Ok(found.collect::<anyhow::Result<Vec<_>>>()?.concat())
    }

    fn row(&self, difference: &Difference, counts: &mut Counts) -> io::Result<Option<String>> {
        let Difference { before, ref now, is_unjudgeable } = *difference;
        counts.unjudgeable += usize::from(is_unjudgeable);
        counts.changed += usize::from(!is_unjudgeable);
        if self.json {
            let mut fields = serde_json::to_value(now)?;
            fields["before"] = serde_json::to_value(before)?;
            fields["unjudgeable"] = is_unjudgeable.into();
            return Ok(Some(json_line(&fields)));
        }
        let after = if !is_unjudgeable {
            style::verdict(now.verdict)
        } else if before != now.verdict {
            format!("unjudgeable, perhaps {}", now.verdict)
        } else if self.unjudgeable || counts.unjudgeable <= UNJUDGEABLE_SHOWN {
            style::dim("unjudgeable")
        } else {
            return Ok(None);
        };
        let (time, before, subject) = (log::time(now), style::verdict(before), log::subject(now));
        Ok(Some(screen::row(&time, &format!("{before} → {after} {subject}"))))
    }
}

impl std::fmt::Display for Counts {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} of {} would change", self.changed, style::count(self.calls, "call"))?;
        if self.unjudgeable > 0 {
            write!(f, "; gaps in the log made {} unjudgeable", self.unjudgeable)?;
        }
        if self.unjudgeable > UNJUDGEABLE_SHOWN {
            f.write_str(" (--unjudgeable lists them all)")?;
        }
        if self.unreadable > 0 {
            write!(f, "; {} could not be read", style::count(self.unreadable, "line"))?;
        }
        f.write_str(".")
    }
}
