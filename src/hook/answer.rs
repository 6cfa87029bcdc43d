//! Judges one event of a host, remembers what follows from it, and replies.

use crate::call::{Action, Call};
use crate::consent;
use crate::decision::{Decision, Finding, Verdict};
use crate::facts::Facts;
use crate::fault::FAULT_RULE;
use crate::host::{Abilities, Event, Host, Prompt, Reply};
use crate::json::Object;
use crate::judge::{Judgement, judge};
use crate::log::Record;
use crate::policy::{Policy, Sources};
use crate::state::approval::{self, CODE_LENGTH};
use crate::state::{browser, delivery, team};
use crate::system::{System, process};
use crate::text::one_line;
use std::fs::File;

/// Fits a decision to the host, and gives it its code.
pub fn finish(decision: &mut Decision, abilities: Abilities, fingerprint: &str) {
    abilities.limit(decision);
    let needs_code = |finding: &Finding| match finding.verdict {
        Verdict::Ask => abilities.prompt != Prompt::Person,
        Verdict::Rewrite => finding.rewrite.as_ref().is_some_and(|rewrite| rewrite.tier.is_some()),
        _ => finding.rule != FAULT_RULE,
    };
    if decision.deciding().is_some_and(needs_code) {
        decision.code = Some(fingerprint[..CODE_LENGTH].to_owned());
    }
}

pub struct Answer<'a> {
    pub host: &'a dyn Host,
    pub payload: &'a Object,
    pub system: &'a System,
}

impl Answer<'_> {
    pub fn event(&self, event: Event) {
        match event {
            Event::Call(call, abilities) => self.call(*call, abilities),
            Event::Approve { session, words } => self.approve(&session, &words),
            Event::BrowserLost(call) => self.browser_lost(*call),
            Event::UserSpoke { host, session } => {
                browser::forget_disconnected(self.system, host, &session);
                self.send(&Reply::SILENT);
            }
            Event::Block(report) => self.block(&one_line(&report)),
            Event::AgentEnded(call) => self.end(*call),
            Event::Ignored => self.send(&Reply::SILENT),
        }
    }

    fn approve(&self, session: &str, words: &str) {
        match consent::approve_typed(self.system, session, words) {
            Ok(report) => self.send(&Reply { report: &report, ..Reply::SILENT }),
            Err(error) => {
                process::refuse(format_args!("hx-hook: {}", one_line(&error.to_string())))
            }
        }
    }

    fn block(&self, report: &str) -> ! {
        let blank = Record::new(&Decision::default());
        let record = Record { verdict: Verdict::Deny, report: report.to_owned(), ..blank };
        record.append(self.system.state());
        process::refuse(format_args!("{report}"))
    }

    /// A decision that changes scopes is made again under their lock,
    /// so that of racing calls one wins.
    fn judge(&self, call: &mut Call) -> (Judgement, Option<File>) {
        let policy = Policy::load(&Sources::of(call), self.system);
        if policy.is_for_a_team() {
            self.host.trace(self.payload, call, self.system);
            policy.name_dispatch(call);
        }
        let judgement = judge(&policy, call, self.system);
        if judgement.decision.changes.scopes.is_some()
            && let Ok(lock) = team::lock(self.system)
        {
            return (judge(&policy, call, self.system), Some(lock));
        }
        (judgement, None)
    }

    fn end(&self, mut call: Call) {
        // Whatever goes wrong from here on must not keep the agent from ending.
        self.send(&Reply::SILENT);
        let (Judgement { decision, .. }, _lock) = self.judge(&mut call);
        let Decision { changes, notes, .. } = decision;
        if !changes.is_empty() && changes.store(self.system).is_ok() {
            call.action = Action::End(String::new());
            let record = Record::new(&Decision { notes, ..Decision::default() });
            record.with_call(call, &[]).append(self.system.state());
        }
    }

    fn call(&self, mut call: Call, abilities: Abilities) {
        let (Judgement { analysis, mut decision }, lock) = self.judge(&mut call);
        let changes = std::mem::take(&mut decision.changes);
        let (mut fingerprint, mut approved, mut lifted) = (None, None, None);
        if let Some(rule) = decision.deciding().map(|finding| finding.rule) {
            call.delivery = call.delivery.or_else(|| self.host.delivery(self.payload, self.system));
            let print = fingerprint.insert(approval::fingerprint(&call));
            approved = approval::apply(self.system, &call, print, &mut decision);
            lifted = approved.map(|_| rule.to_owned());
            finish(&mut decision, abilities, print);
        }
        if decision.verdict() < Verdict::Deny
            && let Err(error) = changes.store(self.system)
        {
            decision.notes.push(format!("scopes and milestones cannot be stored: {error}"));
        }
        drop(lock);
        let record = Record::new(&decision);
        if record.verdict < Verdict::Deny {
            browser::note_opened(self.system, &call, &analysis.effects);
        }
        let rewritten = decision.rewritten.as_ref().filter(|_| record.verdict < Verdict::Deny);
        let rewrite = rewritten.map(|after| (&call.action, after));
        self.send(&Reply { verdict: record.verdict, report: &record.report, rewrite });

        if delivery::is_repeat(self.system, &call, record.verdict) {
            return;
        }
        let fingerprint = fingerprint.filter(|_| decision.code.is_some() || approved.is_some());
        let record = Record { rule: record.rule.or(lifted), fingerprint, approved, ..record };
        record.with_call(call, &analysis.file_text).append(self.system.state());
        // Ending here saves freeing everything above.
        process::exit(0)
    }

    /// Tells the agent at once what a retry would be told.
    fn browser_lost(&self, mut call: Call) {
        browser::note_disconnected(self.system, &call);
        let Action::Browser(browsing) = &mut call.action else { return self.send(&Reply::SILENT) };
        browsing.disconnected = true;
        let policy = Policy::load(&Sources::of(&call), self.system);
        let report = judge(&policy, &call, self.system).decision.report();
        self.send(&Reply { report: &report, ..Reply::SILENT });
    }

    fn send(&self, reply: &Reply) {
        let text = self.host.encode(self.payload, reply);
        // With stdout gone, only the status can still stop the call.
        if process::reply(&text).is_err() && reply.verdict > Verdict::Allow {
            process::refuse(format_args!("{}", reply.report));
        }
    }
}
