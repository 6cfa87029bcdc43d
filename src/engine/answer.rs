//! Judges one event of a host, remembers what follows from it, and replies.

use super::budgets::{Bookkeeper, UNSTORED_ADVICE};
use super::saving::{self, Saved, Saver};
use super::{Judgement, Masking, Request};
use crate::analyse::Analysis;
use crate::hosts::{self, Event, Host, Outputs, Reply};
use crate::machine::system::System;
use crate::machine::{Facts, process};
use crate::model::abilities::{Abilities, Prompt};
use crate::model::call::{Action, Call};
use crate::model::decision::{Decision, Verdict};
use crate::model::output::Output;
use crate::policy::Policy;
use crate::store::approval::{self, CODE_LENGTH};
use crate::store::asks::AskNews;
use crate::store::log::{Record, last_words};
use crate::store::{browser, consent, delivery, team, warnings};
use crate::text::json::Object;
use crate::text::one_line;
use std::fs::File;

pub struct Answer<'a> {
    pub host: &'a Host,
    pub payload: &'a Object,
    pub system: &'a System,
    /// Of the output that the event shows. It goes with whatever else is replied.
    masking: Option<Masking>,
}

impl<'a> Answer<'a> {
    pub fn new(registered: &'static Host, payload: &'a Object, system: &'a System) -> Self {
        Self { host: registered.sender_of(payload), payload, system, masking: None }
    }

    /// Scans the event's output, if it has one. Nothing that happens later can undo the result.
    pub fn mask(&mut self) {
        let Some((outputs, output)) = self.withhold_on_fault() else { return };
        let call = outputs.past_call(self.payload, self.system);
        last_words::note_caller(&call);
        let policy = hosts::situation_of(&call).starts(self.system).loaded_once(self.system);
        self.masking = Masking::of(&output, &call, &policy, self.system);
        process::reply_on_fault(self.masking.as_ref().map(|_| self.encode(&Reply::SILENT)));
        process::never_refuse();
        if let Some(masking) = &self.masking {
            masking.record(*call, self.system).append(self.system.state());
        }
    }

    /// Until it has been scanned, a fault withholds the output that this returns.
    pub fn withhold_on_fault(&self) -> Option<(&'static dyn Outputs, Output)> {
        let (outputs, output) = self.host.output_in(self.payload)?;
        if output.is_replaceable {
            let withheld = Masking::withheld(&process::CAUSE);
            let replacement = withheld.replacement("");
            process::reply_on_fault(replacement.map(|it| outputs.replace(self.payload, &it)));
        } else {
            process::never_refuse();
        }
        Some((outputs, output))
    }

    pub fn event(&self, event: Event) {
        if !matches!(event, Event::Call(..))
            && let Some((asker, news)) = self.host.protocol.ask_news(self.payload, self.system)
            && let Some(granted) = asker.settle(self.system, &news)
        {
            self.books().ask_was_granted(asker.session, granted);
        }
        match event {
            Event::Call(call, abilities) => {
                last_words::note_caller(&call);
                self.call(self.request(*call, abilities));
            }
            Event::Approve { session, words } => self.approve(&session, &words),
            Event::BrowserLost(call) => self.browser_lost(*call),
            Event::UserSpoke(call) => self.user_spoke(*call),
            Event::NeedsBriefing(call) => self.brief(&call),
            Event::Finished(call) => self.finished(&call),
            Event::Block(report) => self.block(&one_line(&report)),
            Event::AgentEnded(call) => self.end(*call),
            Event::Ignored => self.tell(&self.books().hear_event()),
        }
    }

    fn books(&self) -> Bookkeeper<'a> {
        Bookkeeper::new(self.host, self.payload, self.system)
    }

    fn user_spoke(&self, call: Call) {
        process::never_refuse();
        self.books().user_spoke(&call);
        browser::forget_disconnected(self.system, call.host, &call.session);
        let request = self.request(call, Abilities::ALL);
        let policy = request.policy(self.system);
        let saver = Saver::new(self.system, &policy, &request.call);
        let is_heard = self.host.protocol.shows_reply_to_prompt();
        self.tell(&saver.map(|saver| saver.scan_at_prompt(is_heard)).unwrap_or_default());
    }

    fn finished(&self, call: &Call) {
        process::never_refuse();
        let mut notices =
            [self.books().hear_event(), saving::after_call(self.system, call)].concat();
        if !self.host.protocol.tells_agent_before_a_call() {
            notices.extend(warnings::take(self.system, call));
        }
        self.tell(&notices);
    }

    fn tell(&self, notices: &[String]) {
        self.send(&Reply { report: &one_line(&notices.join(" ")), ..Reply::SILENT });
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

    /// A decision that changes scopes or budgets is made again under their lock,
    /// so that of racing calls one wins.
    fn judge_again_if_racing(
        &self,
        request: &mut Request,
        policy: &Policy,
        first: Judgement,
    ) -> (Judgement, Option<File>) {
        let team = &first.decision.team;
        if !team.charges.is_empty() {
            self.books().catch_up(&request.call, team);
            self.note_delivery(&mut request.call);
        }
        if (team.scopes.is_some() || !team.charges.is_empty())
            && let Ok(lock) = team::lock(self.system)
        {
            return (request.judge(policy, self.system), Some(lock));
        }
        (first, None)
    }

    fn note_delivery(&self, call: &mut Call) {
        if call.delivery.is_none() {
            call.delivery = self.host.protocol.delivery(self.payload, self.system);
        }
    }

    /// An ask that no person would answer becomes a deny.
    fn limit_asks(&self, request: &mut Request, decision: &mut Decision) {
        let Request { call, abilities, .. } = request;
        if decision.findings.iter().any(|finding| finding.verdict == Verdict::Ask) {
            if self.host.protocol.lacks_a_person(self.payload, call, self.system) {
                abilities.prompt = Prompt::None;
            }
            abilities.limit(decision);
        }
    }

    fn request(&self, call: Call, abilities: Abilities) -> Request<'_> {
        Request::new(call, abilities, Some(self.payload))
    }

    /// An agent that is sent back has not ended, so it keeps its scopes and its slot, and reaches no milestone.
    fn sends_back(&self, call: &Call, policy: &Policy, decision: &Decision) -> bool {
        let mut findings = decision.findings.clone();
        findings.retain(|one| one.verdict == Verdict::Deny && policy.is_about_ends(one.rule));
        if findings.is_empty() || self.books().was_told_to_hand_back(call) {
            return false;
        }
        let record = Record::new(&Decision { findings, ..Decision::default() });
        let reply = self.host.protocol.send_back(self.payload, &record.report);
        let is_sent = reply.is_some_and(|reply| process::reply(&reply).is_ok());
        if is_sent {
            let call = Call { action: Action::End(String::new()), ..call.clone() };
            record.with_call(call, &[], self.system).append(self.system.state());
        }
        is_sent
    }

    fn end(&self, call: Call) {
        // Whatever goes wrong from here on must not keep the agent from ending.
        process::never_refuse();
        let mut request = self.request(call, Abilities::ALL);
        let policy = request.policy(self.system);
        let _ = self.books().note_caller(&mut request, &policy);
        let first = request.judge(&policy, self.system);
        if self.sends_back(&request.call, &policy, &first.decision) {
            return;
        }
        self.send(&Reply::SILENT);
        let (Judgement { decision, .. }, lock) =
            self.judge_again_if_racing(&mut request, &policy, first);
        let Decision { mut team, notes, .. } = decision;
        team.charges.clear();
        if !team.is_empty() && team::update(self.system, team).is_ok() {
            let call = Call { action: Action::End(String::new()), ..request.call };
            let record = Record::new(&Decision { notes, ..Decision::default() });
            record.with_call(call, &[], self.system).append(self.system.state());
        }
        drop(lock);
        self.books().hear_event();
    }

    fn call(&self, mut request: Request) {
        let policy = request.policy(self.system);
        let save = |call: &Call, analysis: &Analysis| {
            Saver::new(self.system, &policy, call)
                .map(|saver| saver.before_call(analysis))
                .unwrap_or_default()
        };
        let metered = self.books().note_caller(&mut request, &policy);
        let mut first = request.judge(&policy, self.system);
        if request.call.said.is_wanted.get()
            && let Some(question) = self.host.protocol.ask_what_was_said(self.payload)
            && process::reply(question).is_ok()
        {
            return;
        }
        self.limit_asks(&mut request, &mut first.decision);
        // Saving may take seconds, so no lock is held yet.
        let mut saved = (first.decision.verdict() < Verdict::Deny)
            .then(|| save(&request.call, &first.analysis));
        let (Judgement { analysis, mut decision }, lock) =
            self.judge_again_if_racing(&mut request, &policy, first);
        let objection = saved.as_mut().and_then(|saved| saved.objection.take());
        if objection.is_some() || lock.is_some() {
            decision.findings.extend(objection);
            self.limit_asks(&mut request, &mut decision);
        }
        let (call, abilities) = (&mut request.call, request.abilities);
        let mut update = std::mem::take(&mut decision.team);
        let overdrawn = std::mem::take(&mut update.overdrawn);
        let (mut fingerprint, mut approved, mut lifted) = (None, None, None);
        if let Some(rule) = decision.deciding().map(|finding| finding.rule) {
            self.note_delivery(call);
            let print = fingerprint.insert(approval::fingerprint(call));
            approved = approval::apply(self.system, call, print, &mut decision);
            lifted = approved.map(|_| rule.to_owned());
            let needs_code = decision.deciding().is_some_and(|found| abilities.needs_code(found));
            decision.code = needs_code.then(|| print[..CODE_LENGTH].to_owned());
        }
        if decision.verdict() < Verdict::Deny
            && let Some(objection) = self.books().commit(update, metered, &mut decision)
        {
            decision.findings.insert(0, objection);
            self.limit_asks(&mut request, &mut decision);
            // No approval would make the count storable.
            (decision.findings[0].instead, decision.code) = (UNSTORED_ADVICE.into(), None);
        }
        drop(lock);
        let call = request.call;
        let ending = self.books().rein_in(&call, &overdrawn, &mut decision);
        // A refusal that a person has lifted has not been saved for yet.
        let goes_ahead = decision.verdict() < Verdict::Deny;
        let saved = if goes_ahead {
            saved.unwrap_or_else(|| save(&call, &analysis))
        } else {
            Saved::default()
        };
        decision.notices = saved.notices;
        let record = Record { saved: saved.files, ..Record::new(&decision) };
        if record.verdict < Verdict::Deny {
            browser::note_opened(self.system, &call, &analysis.effects);
            if decision.warnings().next().is_some()
                && !self.host.protocol.tells_agent_before_a_call()
            {
                warnings::keep(self.system, &call, &record.report);
            }
        }
        let rewritten = decision.rewritten.as_ref().filter(|_| record.verdict < Verdict::Deny);
        let rewrite = rewritten.map(|after| (&call.action, after));
        let ends_agent = ending.as_deref();
        self.send(&Reply { verdict: record.verdict, report: &record.report, rewrite, ends_agent });

        if self.host.repeats_calls && delivery::is_repeat(self.system, &call, record.verdict) {
            return;
        }
        let fingerprint = fingerprint.filter(|_| decision.code.is_some() || approved.is_some());
        let record = Record { rule: record.rule.or(lifted), fingerprint, approved, ..record };
        let record =
            record.with_shown_call(call, saved.shown_command, &analysis.effects, self.system);
        record.append(self.system.state());
        if record.verdict == Verdict::Ask
            && let Some((asker, AskNews::Proposed(id))) =
                self.host.protocol.ask_news(self.payload, self.system)
        {
            asker.await_answer(self.system, &id, &record);
        }
        // Ending here saves freeing everything above.
        process::exit(0)
    }

    /// Tells the agent at once what a retry would be told.
    fn browser_lost(&self, mut call: Call) {
        browser::note_disconnected(self.system, &call);
        let Action::Browser(browsing) = &mut call.action else { return self.send(&Reply::SILENT) };
        browsing.disconnected = true;
        let mut request = Request::new(call, Abilities::ALL, None);
        let report = request.judge(&request.policy(self.system), self.system).decision.report();
        self.send(&Reply { report: &report, ..Reply::SILENT });
    }

    fn encode(&self, reply: &Reply) -> String {
        let protocol = self.host.protocol;
        let Some(masking) = &self.masking else { return protocol.encode(self.payload, reply) };
        match protocol.outputs().zip(masking.replacement(reply.report)) {
            Some((outputs, replacement)) => outputs.replace(self.payload, &replacement),
            None => {
                let report = [&masking.report, reply.report].join(" ");
                protocol.encode(self.payload, &Reply { report: report.trim_end(), ..Reply::SILENT })
            }
        }
    }

    fn send(&self, reply: &Reply) {
        let text = self.encode(reply);
        // With stdout gone, only the status can still stop the call.
        if process::reply(&text).is_err() && reply.verdict > Verdict::Warn {
            process::refuse(format_args!("{}", reply.report));
        }
    }
}
