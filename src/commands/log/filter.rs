//! Picks the lines that the options ask for.

use super::parse_since;
use super::projects::{Projects, folders};
use crate::commands::absolute;
use crate::commands::test::parse_verdict;
use crate::data::format::condition::HostName;
use crate::machine::Facts;
use crate::model::decision::Verdict;
use crate::store::log::{Record, time_of_quiet_call, timestamp};
use crate::text::{json, path, wildcard};
use std::time::{SystemTime, UNIX_EPOCH};

#[derive(clap::Args)]
pub struct FilterArgs {
    /// Only the calls of the project here, or of the one with this name or folder
    #[arg(long, num_args = 0..=1, default_missing_value = ".")]
    project: Option<String>,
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
    /// Only calls this recent, as 2h or 7d, or from this day, as 2030-01-31
    #[arg(long, value_parser = parse_since)]
    pub since: Option<SystemTime>,
}

pub struct Filter<'a> {
    pub options: &'a FilterArgs,
    /// As the log writes times.
    since: String,
    /// What `--project` stands for, if it is a folder.
    folder: String,
    /// What a wanted line must hold, which spares decoding the others.
    clues: Vec<String>,
    projects: Projects<'a>,
}

impl<'a> Filter<'a> {
    pub fn new(options: &'a FilterArgs, facts: &'a dyn Facts) -> anyhow::Result<Self> {
        let mut projects = Projects::new(facts);
        let folder = match options.project.as_deref() {
            None => String::new(),
            Some(".") => projects.root(&absolute(None)?).to_owned(),
            given => facts.real_path(&absolute(given)?),
        };
        let session = options.session.as_deref().map(json::inside_quotes);
        let clues = session.into_iter().chain(options.host.map(|host| host.name().into()));
        let since = timestamp(options.since.unwrap_or(UNIX_EPOCH));
        Ok(Self { options, since, folder, clues: clues.collect(), projects })
    }

    /// The line's record, if it is wanted. A line that a full disk has torn is not.
    pub fn record(&mut self, line: &str) -> Option<Record> {
        let is_ruled_out = time_of_quiet_call(line).is_some_and(|time| !self.may_want_quiet(time));
        if is_ruled_out || !self.clues.iter().all(|clue| line.contains(clue)) {
            return None;
        }
        serde_json::from_str(line).ok().filter(|record| self.wants(record))
    }

    /// The time of a wanted call of which there is nothing to tell, if it shows without decoding.
    pub fn quiet_call<'l>(&self, line: &'l str) -> Option<&'l str> {
        let is_enough = self.clues.is_empty() && self.options.project.is_none();
        time_of_quiet_call(line).filter(|time| is_enough && self.may_want_quiet(time))
    }

    fn may_want_quiet(&self, time: &str) -> bool {
        *time >= *self.since && self.options.rule.is_none() && self.wants_verdict(Verdict::Allow)
    }

    fn wants_verdict(&self, verdict: Verdict) -> bool {
        self.options.verdict.is_empty() || self.options.verdict.contains(&verdict)
    }

    fn wants(&mut self, record: &Record) -> bool {
        let (options, call, rule) = (self.options, record.call.as_ref(), record.rule.as_deref());
        let in_session = |start: &str| call.is_some_and(|call| call.session.starts_with(start));
        let by_rule = |pattern: &str| rule.is_some_and(|rule| wildcard::matches(pattern, rule));
        record.time >= self.since
            && self.wants_verdict(record.verdict)
            && options.rule.as_deref().is_none_or(by_rule)
            && options.host.is_none_or(|host| call.is_some_and(|call| call.host == host))
            && options.session.as_deref().is_none_or(in_session)
            && options.project.as_deref().is_none_or(|name| self.is_in_project(record, name))
    }

    fn is_in_project(&mut self, record: &Record, name: &str) -> bool {
        folders(record).any(|folder| {
            let root = self.projects.root(folder);
            let is_inside = |inner| path::below(&self.folder, inner).is_some();
            path::name(root) == name || is_inside(root) || is_inside(folder)
        })
    }
}
