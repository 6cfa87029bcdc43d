//! Turning a refusal's code into an approval.

use super::approval::{self, Approval, CODE_LENGTH};
use super::asks::Answered;
use super::log::{Record, eventful_records};
use crate::machine::Facts;
use crate::model::call::Call;
use crate::model::decision::{CODE_LABEL, Verdict};
use std::collections::BTreeSet;
use std::time::{Duration, SystemTime};

const REMEMBERED: Duration = Duration::from_secs(24 * 3600);

#[derive(Debug, thiserror::Error)]
pub enum ConsentError {
    #[error("no refusal of the last day has the code `{0}`; `hx-hook approve` lists them")]
    UnknownCode(String),
    #[error(
        "two different calls have the code `{0}`; have the agent change its call and try again"
    )]
    AmbiguousCode(String),
    #[error(
        "the code `{0}` belongs to another session; have the agent try the call here first, \
         or run `hx-hook approve {0}`"
    )]
    OtherSession(String),
    #[error("a sealed rule can only be approved for one call")]
    Sealed,
    #[error("this call has no session to approve it for")]
    NoSession,
    #[error(
        "write `/hx-approve <code>`, or `/hx-approve <code> session` for the rest of the session"
    )]
    Usage,
    #[error("cannot store the approval: {0}")]
    Store(std::io::Error),
}

pub struct Refusal {
    pub fingerprint: String,
    pub call: Call,
    pub record: Record,
}

impl Refusal {
    fn of(mut record: Record) -> Option<Self> {
        let is_well_formed = |print: &String| print.len() > CODE_LENGTH && print.is_ascii();
        let fingerprint = record
            .fingerprint
            .take()
            .filter(|print| record.verdict > Verdict::Allow && is_well_formed(print))?;
        Some(Self { fingerprint, call: record.call.take()?, record })
    }

    pub fn code(&self) -> &str {
        &self.fingerprint[..CODE_LENGTH]
    }

    pub fn rule(&self) -> &str {
        self.record.rule.as_deref().unwrap_or_default()
    }

    pub fn may_last_a_session(&self) -> bool {
        !self.record.sealed && !self.call.session.is_empty()
    }

    /// Returns what to tell the person.
    pub fn grant(&self, facts: &dyn Facts, approval: Approval) -> Result<String, ConsentError> {
        match approval {
            Approval::Session if self.record.sealed => Err(ConsentError::Sealed),
            Approval::Session if self.call.session.is_empty() => Err(ConsentError::NoSession),
            Approval::Session => {
                approval::grant_session(facts, &self.call, self.rule())
                    .map_err(ConsentError::Store)?;
                Ok(format!("{} is lifted for the rest of that session.", self.rule()))
            }
            Approval::Once => {
                approval::grant_once(facts, &self.fingerprint, &self.record.report)
                    .map_err(ConsentError::Store)?;
                Ok(format!(
                    "{} is approved: the same call may run once in the next ten minutes.",
                    self.code()
                ))
            }
        }
    }
}

fn last_day(facts: &dyn Facts) -> Vec<Record> {
    eventful_records(facts.state(), SystemTime::now() - REMEMBERED)
}

/// The last day's refusals and caps whose calls have not run since: each once, and newest first.
pub fn standing(facts: &dyn Facts) -> Vec<Refusal> {
    let (mut standing, mut have_run, mut seen) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
    for record in last_day(facts).into_iter().rev() {
        let ran = match record.answered {
            // Such a line has no fingerprint.
            Some(Answered::Yes) => record.report.rsplit_once(CODE_LABEL).map(|(_, code)| code),
            _ => record.fingerprint.as_deref().filter(|_| record.verdict == Verdict::Allow),
        };
        if let Some(code) = ran.and_then(|print| print.get(..CODE_LENGTH)) {
            have_run.insert(code.to_owned());
        } else if let Some(refusal) = Refusal::of(record)
            && !have_run.contains(refusal.code())
            && seen.insert(refusal.fingerprint.clone())
        {
            standing.push(refusal);
        }
    }
    standing
}

/// The latest refusal with this code. Several sessions may share one, and `session` comes first.
pub fn find(facts: &dyn Facts, code: &str, session: Option<&str>) -> Result<Refusal, ConsentError> {
    let code = code.trim_end_matches(']').to_lowercase();
    let is_preferred = |refusal: &Refusal| Some(&*refusal.call.session) == session;
    let mut found: Option<Refusal> = None;
    let refusals = last_day(facts).into_iter().filter_map(Refusal::of);
    for refusal in refusals.filter(|refusal| refusal.code() == code) {
        if found.as_ref().is_some_and(|earlier| earlier.fingerprint != refusal.fingerprint) {
            return Err(ConsentError::AmbiguousCode(code));
        }
        found = found.filter(|it| is_preferred(it) && !is_preferred(&refusal)).or(Some(refusal));
    }
    found.ok_or(ConsentError::UnknownCode(code))
}

/// An approval typed into a conversation holds only for that conversation's own refusals.
pub fn approve_typed(
    facts: &dyn Facts,
    session: &str,
    words: &str,
) -> Result<String, ConsentError> {
    let (code, approval) = match words.split_whitespace().collect::<Vec<_>>()[..] {
        [code] => (code, Approval::Once),
        [code, "session"] => (code, Approval::Session),
        _ => return Err(ConsentError::Usage),
    };
    let refusal = find(facts, code, Some(session))?;
    if refusal.call.session != session {
        return Err(ConsentError::OtherSession(refusal.code().into()));
    }
    let granted = refusal.grant(facts, approval)?;
    Ok(crate::text::one_line(&format!("hx-hook: {granted} The call: {}", refusal.call.action)))
}
