//! Prints the log's lines: whole for a pipe, and under headings for a terminal.

use super::clock::LocalTime;
use super::filter::Filter;
use super::projects::{Projects, folders};
use super::wording;
use crate::commands::{screen, style};
use crate::machine::Facts;
use crate::model::call::Action;
use crate::store::log::Record;
use crate::store::log::part::LogPart;
use crate::text::{one_line, path, safe_json};
use std::io::{self, Write};

/// Some hosts' ids start with the time, so fewer letters would not tell two sessions apart.
const SESSION_LETTERS: usize = 13;
const ROLE_COLUMNS: usize = 10;
const BUFFER_BYTES: usize = 32 << 10;

pub struct Printer<'a> {
    as_json: bool,
    projects: Projects<'a>,
    /// The one that the terminal's last line stands under.
    heading: String,
    unprinted: String,
}

impl<'a> Printer<'a> {
    pub fn new(as_json: bool, facts: &'a dyn Facts) -> Self {
        let (heading, unprinted) = Default::default();
        Self { as_json, projects: Projects::new(facts), heading, unprinted }
    }

    /// Whether the terminal has been shown nothing.
    pub fn is_empty(&self) -> bool {
        self.heading.is_empty()
    }

    pub fn add_from(&mut self, part: &LogPart, start: u64, filter: &mut Filter) -> io::Result<()> {
        part.forwards(start, &mut |line| filter.record(line).map_or(Ok(()), |one| self.add(&one)))
    }

    pub fn add(&mut self, record: &Record) -> io::Result<()> {
        let text = match screen::width() {
            _ if self.as_json => safe_json(serde_json::to_string(record)?),
            Some(width) => self.for_a_terminal(record, width),
            None => self.for_a_pipe(record),
        };
        self.unprinted.extend([&text, "\n"]);
        if self.unprinted.len() < BUFFER_BYTES { Ok(()) } else { self.flush() }
    }

    pub fn flush(&mut self) -> io::Result<()> {
        let text = std::mem::take(&mut self.unprinted);
        // Stripping colours takes time, and JSON has none.
        let out: &mut dyn Write =
            if self.as_json { &mut io::stdout() } else { &mut anstream::stdout() };
        out.write_all(text.as_bytes())
    }

    fn project(&mut self, record: &Record) -> String {
        let facts = self.projects.facts;
        let root = folders(record).next().map(|folder| self.projects.root(folder));
        root.map_or("-".into(), |root| one_line(&path::shorten_home(facts.home(), root)))
    }

    fn for_a_pipe(&mut self, record: &Record) -> String {
        let (time, verdict) = (wording::time(record), style::verdict(record.verdict));
        let (host, project) = (wording::host(record), self.project(record));
        let (session, role) = (session(record).unwrap_or("-".into()), role(record));
        let (rule, call) = (wording::rule(record), wording::call(record));
        format!("{time} {verdict} {host:11} {project} {session} {role} {rule}{call}")
    }

    fn for_a_terminal(&mut self, record: &Record, width: usize) -> String {
        let time = LocalTime::parse(&record.time);
        let mut names =
            Vec::from_iter(time.map(|it| [it.day().weekday(), &it.day().date()].join(" ")));
        names.extend([self.project(record), wording::host(record).into()]);
        names.extend(session(record).map(|id| format!("session {id}")));
        names.retain(|name| name != "-");
        let mut text = String::new();
        let heading = screen::paragraph(&style::bold(names.join(" · ")));
        if heading != self.heading {
            text = format!("{}{heading}\n", if self.is_empty() { "" } else { "\n" });
            self.heading = heading;
        }
        let time = style::dim(format!("{:8}", time.map(LocalTime::of_day).unwrap_or_default()));
        let verdict = if record.is_call() { style::verdict(record.verdict) } else { " ".repeat(7) };
        let role = style::dim(screen::cell(&role(record), ROLE_COLUMNS));
        let (label, call) = (format!("{time} {verdict} {role}"), call_in_project(record));
        // A call that no rule has minded is not worth a second line.
        text + &match record.rule {
            None if record.call.is_some() => screen::cut(&format!("{label} {call}"), width),
            _ => screen::row(&label, &(wording::rule(record) + &call)),
        }
    }
}

fn session(record: &Record) -> Option<String> {
    let id = record.call.as_ref().map(|call| &call.session).filter(|id| !id.is_empty())?;
    Some(one_line(&format!("{id:.SESSION_LETTERS$}")))
}

fn role(record: &Record) -> String {
    let caller = record.call.as_ref().map(|call| &call.caller);
    let role = caller.and_then(|it| it.role().or(it.agent.as_ref().map(|_| "sub-agent")));
    one_line(role.unwrap_or("-"))
}

/// A file tool's paths would fill the line with the folder that the heading names.
fn call_in_project(record: &Record) -> String {
    let text = wording::call(record);
    match (record.call.as_ref().map(|call| &call.action), folders(record).next()) {
        (Some(Action::Read(_) | Action::Change(_) | Action::Search(_)), Some(folder)) => {
            text.replace(&format!(" {folder}/"), " ")
        }
        _ => text,
    }
}
