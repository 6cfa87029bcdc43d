//! `hx-hook log`: reads the log.

use super::style;
use super::test::parse_verdict;
use crate::data::format::condition::HostName;
use crate::machine::Facts;
use crate::machine::system::System;
use crate::model::call::is_default;
use crate::model::decision::{CODE_LABEL, Verdict};
use crate::model::fault::WITHHELD;
use crate::store::asks::{Answered, is_correction};
use crate::store::log::tail::Tail;
use crate::store::log::{Record, files};
use crate::text::{json_line, one_line, wildcard};
use serde::Serialize;
use std::collections::{BTreeMap, VecDeque};
use std::io::{self, Write};
use std::process::ExitCode;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

const USUAL_COUNT: usize = 50;
const LONGEST_CALL: usize = 200;
const POLL: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
pub struct LogArgs {
    /// Only these verdicts: allow, warn, rewrite, ask or deny, with commas between
    #[arg(long, value_delimiter = ',', value_parser = parse_verdict)]
    verdict: Vec<Verdict>,
    /// Only calls decided by this rule; `*` is a wildcard
    #[arg(long)]
    rule: Option<String>,
    /// Only this host's calls
    #[arg(long)]
    host: Option<HostName>,
    /// Only sessions whose id starts with this
    #[arg(long)]
    session: Option<String>,
    /// Only calls this recent, as 2h or 7d, or from this day in UTC, as 2030-01-31
    #[arg(long, value_parser = parse_since)]
    since: Option<SystemTime>,
    /// Only the last N calls [default: 50, or all with --since or --json]
    #[arg(long, short = 'n', value_name = "N")]
    last: Option<usize>,
    /// Keep printing calls as they come
    #[arg(long, short)]
    follow: bool,
    /// Count the calls by verdict and by rule
    #[arg(long, conflicts_with_all = ["follow", "last"])]
    summary: bool,
    /// Print JSON, one value a line
    #[arg(long)]
    json: bool,
}

pub fn parse_since(text: &str) -> anyhow::Result<SystemTime> {
    if let Ok(age) = humantime::parse_duration(text) {
        return Ok(SystemTime::now().checked_sub(age).unwrap_or(UNIX_EPOCH).max(UNIX_EPOCH));
    }
    humantime::parse_rfc3339_weak(text)
        .or_else(|_| humantime::parse_rfc3339_weak(&format!("{text}T00:00:00")))
        .map_err(|_| anyhow::anyhow!("write an age such as 2h or 7d, or a day such as 2030-01-31"))
}

pub fn run(arguments: LogArgs) -> anyhow::Result<ExitCode> {
    let system = System::new();
    let since = arguments.since.unwrap_or(UNIX_EPOCH);
    let wanted = || files::records(system.state(), since).filter(|one| arguments.wants(one));
    if arguments.summary {
        wanted().fold(Summary::default(), Summary::with).print(arguments.json)?;
        return Ok(ExitCode::SUCCESS);
    }
    let is_whole = arguments.json || arguments.since.is_some();
    let count = arguments.last.or((!is_whole).then_some(USUAL_COUNT));
    let mut last = VecDeque::new();
    let mut keep = |record| {
        let Some(count) = count else { return arguments.print(&record) };
        last.push_back(record);
        last.drain(..last.len().saturating_sub(count));
        Ok(())
    };
    if !arguments.follow {
        wanted().try_for_each(&mut keep)?;
        last.iter().try_for_each(|record| arguments.print(record))?;
        return Ok(ExitCode::SUCCESS);
    }
    let since = crate::store::log::timestamp(since);
    let wants = |record: &Record| record.time >= since && arguments.wants(record);
    let mut tail = Tail::default();
    tail.read(system.state(), |record| if wants(&record) { keep(record) } else { Ok(()) })?;
    last.iter().try_for_each(|record| arguments.print(record))?;
    loop {
        std::thread::sleep(POLL);
        tail.read(system.state(), |one| if wants(&one) { arguments.print(&one) } else { Ok(()) })?;
    }
}

impl LogArgs {
    fn wants(&self, record: &Record) -> bool {
        let (call, rule) = (record.call.as_ref(), record.rule.as_deref());
        let in_session = |start: &str| call.is_some_and(|call| call.session.starts_with(start));
        let by_rule = |pattern: &str| rule.is_some_and(|rule| wildcard::matches(pattern, rule));
        (self.verdict.is_empty() || self.verdict.contains(&record.verdict))
            && self.rule.as_deref().is_none_or(by_rule)
            && self.host.is_none_or(|host| call.is_some_and(|call| call.host == host))
            && self.session.as_deref().is_none_or(in_session)
    }

    fn print(&self, record: &Record) -> io::Result<()> {
        let text = if self.json { json_line(&serde_json::to_value(record)?) } else { line(record) };
        writeln!(anstream::stdout(), "{text}")
    }
}

pub fn line(record: &Record) -> String {
    format!("{} {} {}", time(record), style::verdict(record.verdict), subject(record))
}

pub fn time(record: &Record) -> String {
    style::dim(one_line(&format!("{:.19}Z", record.time)))
}

/// Such a line follows the call's own. One written in a crash is known only by its report.
pub fn is_about_output(record: &Record) -> bool {
    record.masked.is_some() || record.report.starts_with(WITHHELD)
}

fn fate_of_output(record: &Record) -> String {
    let names = one_line(&record.masked.as_deref().unwrap_or_default().join(", "));
    match record.verdict {
        Verdict::Allow | Verdict::Warn => format!(" (could not mask {names})"),
        Verdict::Rewrite => format!(" (masked {names})"),
        Verdict::Ask | Verdict::Deny => " (output withheld)".into(),
    }
}

/// The host, the rule and the call.
pub fn subject(record: &Record) -> String {
    let call = record.call.as_ref();
    let host = call.map_or("-", |call| call.host.name());
    let outcome = match record.answered {
        Some(Answered::Yes) if is_correction(record) => " (answered yes) (corrected)",
        Some(Answered::Yes) => " (answered yes)",
        Some(Answered::No) => " (answered no)",
        None if is_about_output(record) => &fate_of_output(record),
        None if record.approved.is_some() => " (approved)",
        None => "",
    };
    let rule = record.rule.as_ref().map(|rule| style::bold(one_line(rule) + outcome) + " ");
    let mut what = call.map_or(record.report.clone(), |call| match call.action {
        crate::model::call::Action::Other => call.tool.clone(),
        _ => call.action.to_string(),
    });
    if what.len() > LONGEST_CALL {
        what.replace_range(what.floor_char_boundary(LONGEST_CALL).., "…");
    }
    format!("{} {}{}", style::dim(format!("{host:11}")), rule.unwrap_or_default(), one_line(&what))
}

#[derive(Default, Serialize)]
struct Summary {
    calls: usize,
    verdicts: BTreeMap<Verdict, usize>,
    /// Denials, and asks that were not answered with yes, by rule.
    stops: BTreeMap<String, usize>,
    dispatches_capped: usize,
    approvals_used: usize,
    #[serde(skip_serializing_if = "is_default")]
    asks_answered_yes: usize,
    #[serde(skip_serializing_if = "is_default")]
    asks_answered_no: usize,
    #[serde(skip_serializing_if = "is_default")]
    outputs_masked: usize,
}

impl Summary {
    fn with(mut self, record: Record) -> Self {
        if let Some(answered) = record.answered {
            self.asks_answered_no =
                self.asks_answered_no.saturating_sub(is_correction(&record).into());
            return self.with_answer(answered, &record.rule.unwrap_or_default());
        }
        if is_about_output(&record) {
            self.outputs_masked += usize::from(record.verdict == Verdict::Rewrite);
            return self;
        }
        self.calls += 1;
        *self.verdicts.entry(record.verdict).or_default() += 1;
        self.approvals_used += usize::from(record.approved.is_some());
        // Of all rewrites, only a cap has a code.
        let is_cap = record.verdict == Verdict::Rewrite && record.report.contains(CODE_LABEL);
        self.dispatches_capped += usize::from(is_cap);
        if record.verdict > Verdict::Rewrite {
            *self.stops.entry(record.rule.unwrap_or_else(|| "(no rule)".into())).or_default() += 1;
        }
        self
    }

    fn with_answer(mut self, answered: Answered, rule: &str) -> Self {
        if answered == Answered::No {
            self.asks_answered_no += 1;
            return self;
        }
        self.asks_answered_yes += 1;
        if let Some(count) = self.stops.get_mut(rule) {
            *count -= 1;
        }
        self.stops.retain(|_, count| *count > 0);
        self
    }

    fn print(&self, as_json: bool) -> io::Result<()> {
        let mut out = anstream::stdout();
        if as_json {
            return writeln!(out, "{}", json_line(&serde_json::to_value(self)?));
        }
        writeln!(out, "{:7} calls", self.calls)?;
        for (&verdict, count) in &self.verdicts {
            writeln!(out, "{count:7} {}", style::verdict_as(verdict, verdict))?;
        }
        writeln!(out, "{:7} dispatches capped", self.dispatches_capped)?;
        writeln!(out, "{:7} approvals used", self.approvals_used)?;
        let (yes, no) = (self.asks_answered_yes, self.asks_answered_no);
        if yes + no > 0 {
            writeln!(out, "{yes:7} asks answered yes\n{no:7} asks answered no")?;
        }
        if self.outputs_masked > 0 {
            writeln!(out, "{:7} outputs masked", self.outputs_masked)?;
        }
        let mut stops: Vec<_> = self.stops.iter().collect();
        stops.sort_unstable_by_key(|&(rule, count)| (std::cmp::Reverse(count), rule));
        if !stops.is_empty() {
            writeln!(out, "\n{}", style::bold("Stops by rule"))?;
        }
        stops.iter().try_for_each(|(rule, count)| writeln!(out, "{count:7} {}", one_line(rule)))
    }
}
