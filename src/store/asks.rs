//! Asks that wait for an answer. Each is kept as its log line, which is logged again when it ends.

use super::log::{Record, timestamp};
use super::{forget_older, record};
use crate::machine::Facts;
use crate::text::digest;
use serde::{Deserialize, Serialize};
use std::fs;
use std::time::{Duration, SystemTime};

const REMEMBERED: Duration = Duration::from_secs(7 * 24 * 3600);
/// Ends the file's name once the ask is logged as refused.
const REFUSED: &str = ".no";
/// The note on a yes that takes the place of a no.
const CORRECTION: &str = "the call ran after all, so this line replaces its `no`";

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Answered {
    Yes,
    No,
}

/// An agent, by its host's own ids.
pub struct Asker {
    pub session: String,
    pub agent: Option<String>,
}

/// What a host's event tells about an agent's asks.
pub enum AskNews {
    /// The call with this id is about to be made.
    Proposed(String),
    /// The call with this id has run.
    Ran(String),
    /// The agent has stopped, so whatever still waited did not run.
    Stopped,
}

impl Asker {
    fn prefix(&self) -> String {
        digest([&*self.session, self.agent.as_deref().unwrap_or_default()])
    }

    fn file(&self, facts: &dyn Facts, call_id: &str) -> String {
        format!("{}/{}-{}", folder(facts), self.prefix(), digest([call_id]))
    }

    /// Like the log, it changes no verdict if it fails.
    pub fn await_answer(&self, facts: &dyn Facts, call_id: &str, ask: &Record) {
        forget_older(&folder(facts), REMEMBERED);
        if let Ok(line) = serde_json::to_string(ask) {
            let _ = record(&self.file(facts, call_id), &line);
        }
    }

    /// Logs the end of each ask that the news settles. Of two hooks that hear the same news, only
    /// one can remove or rename the file. Returns the id of a call that has got a yes.
    pub fn settle(&self, facts: &dyn Facts, news: &AskNews) -> Option<String> {
        match news {
            AskNews::Proposed(_) => {}
            AskNews::Ran(call_id) => {
                let file = self.file(facts, call_id);
                for (file, note) in [(file.clone(), None), (file + REFUSED, Some(CORRECTION))] {
                    if let Ok(line) = fs::read(&file)
                        && fs::remove_file(&file).is_ok()
                    {
                        log_end(facts, &line, Answered::Yes, note);
                        return Some(call_id.clone());
                    }
                }
            }
            // A refusal names no call, and one that got a yes may still be running.
            AskNews::Stopped => {
                let (folder, prefix) = (folder(facts), self.prefix());
                for (name, _) in facts.list(&folder) {
                    let file = format!("{folder}/{name}");
                    if name.starts_with(&prefix)
                        && !name.ends_with(REFUSED)
                        && let Ok(line) = fs::read(&file)
                        && fs::rename(&file, file.clone() + REFUSED).is_ok()
                    {
                        log_end(facts, &line, Answered::No, None);
                    }
                }
            }
        }
        None
    }
}

pub(super) fn folder(facts: &dyn Facts) -> String {
    [facts.state(), "/asks"].concat()
}

/// Whether the line takes back the `no` that was logged for its ask.
pub fn is_correction(record: &Record) -> bool {
    record.notes.iter().any(|note| note == CORRECTION)
}

fn log_end(facts: &dyn Facts, line: &[u8], answered: Answered, note: Option<&str>) {
    let Ok(mut ask) = serde_json::from_slice::<Record>(line) else { return };
    ask.notes.extend(note.map(str::to_owned));
    let time = timestamp(SystemTime::now());
    Record { time, answered: Some(answered), fingerprint: None, ..ask }.append(facts.state());
}
