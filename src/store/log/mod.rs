//! The log: one JSON line a call. `docs/log.md` describes the format.

pub mod files;
pub mod last_words;
pub(crate) mod part;
mod subscriber;
pub(crate) mod tail;

use super::approval::Approval;
use super::asks::Answered;
use crate::machine::Facts;
use crate::model::call::{Action, Call, is_default};
use crate::model::decision::{Decision, Verdict};
use crate::model::effect::Effect;
use crate::model::fault::WITHHELD;
use crate::secrets::redact::{self, Redactor};
use serde::{Deserialize, Serialize};
use std::time::SystemTime;

/// Longer texts are cut, which keeps a line within one small write.
const LONGEST_COMMAND: usize = 8 << 10;
const LONGEST_TEXT: usize = 1 << 10;
const MOST_ITEMS: usize = 64;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    /// RFC 3339, in UTC.
    pub time: String,
    /// Absent for a payload that could not be read.
    #[serde(flatten)]
    pub call: Option<Call>,
    pub verdict: Verdict,
    #[serde(default, skip_serializing_if = "is_default")]
    pub rule: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub matched: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub report: String,
    /// Whether any rule that objected is sealed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub sealed: bool,
    /// What an approval is granted for. Its first letters are the code.
    #[serde(default, skip_serializing_if = "is_default")]
    pub fingerprint: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub approved: Option<Approval>,
    /// Set on a line that repeats an earlier ask to tell how it ended, and so is not a new call.
    #[serde(default, skip_serializing_if = "is_default")]
    pub answered: Option<Answered>,
    /// How many files that the call destroys were saved first.
    #[serde(default, skip_serializing_if = "is_default")]
    pub saved: usize,
    /// Set on a line about a call's output, which is not a new call: the names of its secrets.
    #[serde(default, skip_serializing_if = "is_default")]
    pub masked: Option<Vec<String>>,
    /// How many different secrets those are, if some share a name or are not named.
    #[serde(default, skip_serializing_if = "is_default")]
    pub secrets: usize,
    /// Set on a line after a call, which is not a new one: how many saved files it has destroyed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub rescued: usize,
    /// Set on the line of an `undo`, which has no call: how many files it restored, and where it ran.
    #[serde(default, skip_serializing_if = "is_default")]
    pub restored: usize,
    #[serde(default, skip_serializing_if = "is_default")]
    pub restored_in: Option<String>,
    /// Set on a line about a sub-agent that has ended: what it has used since its last such line.
    #[serde(default, skip_serializing_if = "is_default")]
    pub tokens: u64,
    /// Whether something was taken out of the call.
    #[serde(default, skip_serializing_if = "is_default")]
    pub redacted: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub notes: Vec<String>,
}

/// A time as [`Record::time`] has it. Such texts sort as their times do.
pub fn timestamp(time: SystemTime) -> String {
    humantime::format_rfc3339_millis(time).to_string()
}

pub fn shown_command(command: &str, redactor: &Redactor) -> String {
    redactor.command(command, LONGEST_COMMAND)
}

/// The time of a line that has nothing to tell after its `allow`. Most lines are such, and decoding
/// them is most of the work of reading the log.
pub fn time_of_quiet_call(line: &str) -> Option<&str> {
    let fields = line.strip_suffix(r#","verdict":"allow"}"#)?.strip_prefix(r#"{"time":""#)?;
    Some(fields.split_once('"')?.0)
}

/// The records of all other lines since a time, oldest first. A torn line is skipped.
pub fn eventful_records(state: &str, since: SystemTime) -> Vec<Record> {
    let (earliest, mut records) = (timestamp(since), Vec::new());
    for part in part::LogPart::since(state, since) {
        let _ = part.forwards(0, &mut |line| {
            let record =
                time_of_quiet_call(line).is_none().then(|| serde_json::from_str(line).ok());
            records.extend(record.flatten().filter(|one: &Record| one.time >= earliest));
            Ok(())
        });
    }
    records
}

impl Record {
    pub fn new(decision: &Decision) -> Self {
        let deciding = decision.deciding();
        Self {
            time: timestamp(SystemTime::now()),
            call: None,
            verdict: decision.verdict(),
            rule: deciding.map(|finding| finding.rule.to_owned()),
            matched: deciding
                .map(|finding| finding.subject.clone())
                .filter(|subject| !subject.is_empty()),
            report: decision.report(),
            sealed: decision.findings.iter().any(|finding| finding.sealed),
            fingerprint: None,
            approved: None,
            answered: None,
            saved: 0,
            masked: None,
            secrets: 0,
            rescued: 0,
            restored: 0,
            restored_in: None,
            tokens: 0,
            redacted: false,
            notes: decision.notes.iter().take(MOST_ITEMS).cloned().collect(),
        }
    }

    /// As opposed to a line about what came of a call, an agent or an `undo`.
    pub fn is_call(&self) -> bool {
        let counts_nothing = self.rescued == 0 && self.restored == 0 && self.tokens == 0;
        self.answered.is_none() && !self.is_about_output() && counts_nothing
    }

    /// Such a line follows the call's own. One written in a crash is known only by its report.
    pub fn is_about_output(&self) -> bool {
        self.masked.is_some() || self.report.starts_with(WITHHELD)
    }

    /// Adds the call, without its secrets and without the text that it types or writes.
    pub fn with_call(self, call: Call, effects: &[Effect], facts: &dyn Facts) -> Self {
        self.with_shown_call(call, None, effects, facts)
    }

    /// `shown` is its [`shown_command`], if that has been worked out already.
    pub fn with_shown_call(
        mut self,
        mut call: Call,
        shown: Option<String>,
        effects: &[Effect],
        facts: &dyn Facts,
    ) -> Self {
        let redactor = Redactor::new(&call.cwd, effects, facts);
        let mut clean = |text: &mut String, shown: String| {
            self.redacted |= shown != *text;
            *text = shown;
        };
        let texts: Vec<&mut String> = match &mut call.action {
            Action::Shell(command) | Action::Powershell(command) => {
                clean(command, shown.unwrap_or_else(|| shown_command(command, &redactor)));
                Vec::new()
            }
            Action::Fetch(text) | Action::Mcp(text) => vec![text],
            Action::Orchestrate(tool) => {
                let shown = redactor.command(&tool.command, LONGEST_TEXT);
                clean(&mut tool.command, shown);
                Vec::new()
            }
            Action::Browser(browsing) => {
                browsing.steps.truncate(MOST_ITEMS);
                for step in &mut browsing.steps {
                    if let Some(shown) = step.without_text.take() {
                        clean(&mut step.arguments, shown);
                    }
                }
                let arguments = browsing.steps.iter_mut().map(|step| &mut step.arguments);
                arguments.chain(&mut browsing.url).collect()
            }
            Action::Search(search) => search.patterns.iter_mut().collect(),
            _ => Vec::new(),
        };
        texts.into_iter().for_each(|text| clean(text, redactor.excerpt(text, LONGEST_TEXT)));
        drop(redactor);
        if let Action::Change(changes) = &mut call.action {
            changes.truncate(MOST_ITEMS);
        }
        Self { call: Some(call), ..self }
    }

    /// A log that cannot be written changes no verdict, so there is no error to return.
    pub fn append(&self, state: &str) {
        let Ok(mut line) = serde_json::to_string(self) else { return };
        if line.len() > files::LONGEST_LINE {
            return Self { call: None, redacted: true, ..self.clone() }.append_short(state);
        }
        line.push('\n');
        if let Some(appender) = files::open(state, &self.time[..10]) {
            subscriber::with(appender, || tracing::info!(line));
        }
    }

    fn append_short(mut self, state: &str) {
        self.report = redact::excerpt(&self.report, LONGEST_TEXT);
        self.rule = self.rule.map(|rule| redact::excerpt(&rule, LONGEST_TEXT));
        self.notes.clear();
        self.append(state);
    }
}
