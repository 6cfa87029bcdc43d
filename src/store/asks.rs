//! Asks that wait for an answer. Each is kept as its log line, which is logged again when it ends.

use super::log::{Record, timestamp};
use super::{forget_older, record};
use crate::machine::Facts;
use crate::text::digest;
use serde::{Deserialize, Serialize};
use std::fs;
use std::time::{Duration, SystemTime};

const REMEMBERED: Duration = Duration::from_secs(7 * 24 * 3600);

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

    /// Logs the end of each ask that the news settles.
    pub fn settle(&self, facts: &dyn Facts, news: &AskNews) {
        match news {
            AskNews::Proposed(_) => {}
            AskNews::Ran(call_id) => end(facts, &self.file(facts, call_id), Answered::Yes),
            AskNews::Stopped => {
                let (folder, prefix) = (folder(facts), self.prefix());
                for (name, _) in facts.list(&folder) {
                    if name.starts_with(&prefix) {
                        end(facts, &format!("{folder}/{name}"), Answered::No);
                    }
                }
            }
        }
    }
}

fn folder(facts: &dyn Facts) -> String {
    [facts.state(), "/asks"].concat()
}

/// Of two hooks that hear the same news, only one can remove the file.
fn end(facts: &dyn Facts, file: &str, answered: Answered) {
    if let Ok(line) = fs::read(file)
        && fs::remove_file(file).is_ok()
        && let Ok(ask) = serde_json::from_slice::<Record>(&line)
    {
        let time = timestamp(SystemTime::now());
        Record { time, answered: Some(answered), fingerprint: None, ..ask }.append(facts.state());
    }
}
