//! `hx-hook hook <host>`: one payload in, one reply out, one line in the log.

use crate::call::{Action, Call};
use crate::consent;
use crate::decision::{Decision, Verdict};
use crate::facts::Facts;
use crate::fault::{FAULT_RULE, Fault};
use crate::host::{Abilities, Event, Host, HostName, Prompt, Reply};
use crate::json::{Json, Object};
use crate::judge::{Judgement, judge};
use crate::log::Record;
use crate::policy::{Policy, Sources};
use crate::state::approval::{self, CODE_LENGTH};
use crate::state::browser;
use crate::state::team;
use crate::system::{System, process};
use crate::text::one_line;
use std::fs::File;

pub fn run(name: HostName) -> ! {
    process::guard();
    process::create_privately();
    std::panic::set_hook(Box::new(|panic| {
        // The message may quote the payload, so only the place is told.
        let place = panic.location().map(ToString::to_string).unwrap_or_default();
        fail(Fault::Panic(place), &System::new())
    }));
    let system = System::new();
    let payload =
        process::read_payload().and_then(parse).unwrap_or_else(|fault| fail(fault, &system));
    let answer = Answer { host: name.adapter(&payload), payload: &payload, system: &system };
    match answer.host.decode(&payload, &system) {
        Ok(Event::Call(call, abilities)) => answer.call(*call, abilities),
        Ok(Event::Approve { session, words }) => {
            match consent::approve_typed(&system, &session, &words) {
                Ok(report) => answer.send(&Reply { report: &report, ..Reply::SILENT }),
                Err(error) => {
                    process::refuse(format_args!("hx-hook: {}", one_line(&error.to_string())))
                }
            }
        }
        Ok(Event::BrowserLost(call)) => answer.browser_lost(*call),
        Ok(Event::UserSpoke { host, session }) => {
            browser::forget_disconnected(&system, host, &session);
            answer.send(&Reply::SILENT);
        }
        Ok(Event::Block(report)) => {
            let report = one_line(&report);
            Record {
                verdict: Verdict::Deny,
                report: report.clone(),
                ..Record::new(&Decision::default())
            }
            .append(system.state());
            process::refuse(format_args!("{report}"))
        }
        Ok(Event::AgentEnded(call)) => answer.end(*call),
        Ok(Event::Ignored) => answer.send(&Reply::SILENT),
        Err(fault) => fail(fault, &system),
    }
    process::exit(0)
}

pub fn parse(mut text: String) -> Result<Object, Fault> {
    if text.starts_with('\u{feff}') {
        text.remove(0);
    }
    Ok(Json::new(text).object()?)
}

fn fail(fault: Fault, system: &System) -> ! {
    let record = Record::new(&fault.into());
    record.append(system.state());
    process::refuse(format_args!("{}", record.report))
}

/// Fits a decision to the host, and gives it its code.
pub fn finish(decision: &mut Decision, abilities: Abilities, fingerprint: &str) {
    abilities.limit(decision);
    let needs_code = |finding: &crate::decision::Finding| match finding.verdict {
        Verdict::Ask => abilities.prompt != Prompt::Person,
        Verdict::Rewrite => finding.rewrite.as_ref().is_some_and(|rewrite| rewrite.tier.is_some()),
        _ => finding.rule != FAULT_RULE,
    };
    if decision.deciding().is_some_and(needs_code) {
        decision.code = Some(fingerprint[..CODE_LENGTH].to_owned());
    }
}

struct Answer<'a> {
    host: &'a dyn Host,
    payload: &'a Object,
    system: &'a System,
}

impl Answer<'_> {
    /// A decision that changes scopes is made again under their lock, so that of racing calls one wins.
    fn judge(&self, call: &mut Call) -> (Judgement, Option<File>) {
        let policy = Policy::load(&Sources::of(call), self.system);
        if policy.is_for_a_team() {
            self.host.trace(self.payload, call, self.system);
            policy.name_dispatch(call);
        }
        let judgement = judge(&policy, call, self.system);
        match judgement.decision.changes.scopes.as_ref().and_then(|_| team::lock(self.system).ok())
        {
            Some(lock) => (judge(&policy, call, self.system), Some(lock)),
            None => (judgement, None),
        }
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

        if crate::state::delivery::is_repeat(self.system, &call, record.verdict) {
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
