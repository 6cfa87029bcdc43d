//! Puts a rule's objection into words.

use super::decide::Judge;
use super::matching::Scene;
use super::precedence::Ruling;
use super::{Placed, Policy, browser};
use crate::data::format::policy::{Origin, Rule};
use crate::model::browser::{Browsing, Step};
use crate::model::call::Action;
use crate::model::decision::{Decision, Finding};
use crate::model::effect::{Effect, Kind};
use crate::model::run::Task;
use crate::secrets::redact::{self, Redactor};
use crate::text::path;

const LONGEST_SUBJECT: usize = 120;
/// Of what a reason quotes from a file or from the team's state.
pub const LONGEST_DETAIL: usize = 400;
const LONGEST_LIST: usize = 600;

impl<'a> Judge<'a> {
    pub fn redactor(&self) -> &Redactor<'a> {
        let Scene { call, effects, facts, .. } = *self.scene;
        self.redactor.get_or_init(|| Redactor::new(&call.cwd, effects, facts))
    }

    /// Many parts of the policy quote the call, so known values are taken out here, once.
    pub fn into_decision(mut self) -> Decision {
        let mut decision = std::mem::take(&mut self.decision);
        decision.team.add_budgets(self.spending.take().update);
        let findings = decision.findings.iter_mut().flat_map(|finding| {
            let told = finding.rewrite.iter_mut().map(|rewrite| &mut rewrite.told);
            [&mut finding.subject, &mut finding.reason, &mut finding.instead]
                .into_iter()
                .chain(told)
        });
        for text in findings.chain(&mut decision.notes) {
            *text = self.redactor().without_known(text);
        }
        decision
    }

    /// The command that runs has the typed text, and the one that is quoted has a blank for it.
    pub fn switch_browser(&self, finding: Finding, browsing: &Browsing) -> Finding {
        let real = browser::switch(finding.clone(), browsing, self.scene);
        let mut blank = browsing.clone();
        blank.steps.iter_mut().for_each(Step::leave_out_text);
        let mut shown = browser::switch(finding, &blank, self.scene);
        if let Some((shown, real)) = shown.rewrite.as_mut().zip(real.rewrite) {
            shown.edits = real.edits;
        }
        shown
    }

    pub fn finding(&self, rule: Placed<Rule>, ruling: Ruling, effect: &Effect) -> Finding {
        let redactor = self.redactor();
        let subject = redactor.excerpt(&self.subject(effect), LONGEST_SUBJECT);
        let Rule { id, origin, reason, instead, .. } = *rule.item;
        let reason = if reason.is_empty() { "{subject} matches this rule." } else { &reason };
        let mut reason = reason.replace("{subject}", &subject);
        if let Some(task) = effect.by.as_ref().and_then(|run| run.task.as_ref()) {
            reason +=
                &format!(" It comes from {}.", redact::excerpt(&self.source(task), LONGEST_DETAIL));
        }
        let is_its = |(by, ..): &&(Origin, _, _)| (by.file, by.line) == (origin.file, origin.line);
        if let Some((_, file, line)) = self.scene.unparsed_evidence.borrow().iter().find(is_its) {
            reason += &format!(
                " {} does not parse at line {line}, so none of its records count until it is \
                 repaired. A value that holds `: ` needs quotes.",
                redact::excerpt(&self.brief(file), LONGEST_SUBJECT)
            );
        }
        reason += &self.spending.borrow().explanation(id.0);
        if let Some((origin, refusal)) = ruling.refused {
            reason += &format!(" ({origin} is refused: {refusal}.)");
        }
        let instead =
            browser::with_session(&instead, self.scene.call).replace("{subject}", &subject);
        let instead = self.scene.policy.spell_out_lists(&instead, rule);
        Finding {
            verdict: ruling.action,
            rule: id.0,
            sealed: ruling.sealed,
            origin,
            subject,
            reason,
            instead,
            rewrite: None,
        }
    }

    /// The task that holds the step, and the nearest named one if that is a script.
    fn source(&self, task: &Task) -> String {
        let file = self.brief(&task.file);
        match (&task.name, &task.caller) {
            (Some(name), _) => format!("the task `{name}` in {file}"),
            (None, Some(caller)) => format!("{file}, run by {}", self.source(caller)),
            (None, None) => file,
        }
    }

    fn brief(&self, full: &str) -> String {
        let Scene { call, facts, .. } = *self.scene;
        match path::below(&call.cwd, full) {
            Some(inside) if !inside.is_empty() && call.cwd != "/" => inside.to_owned(),
            _ => path::shorten_home(facts.home(), full),
        }
    }

    /// What matched, as briefly as the agent would write it.
    fn subject(&self, effect: &Effect) -> String {
        let call = self.scene.call;
        let brief = |full| self.brief(full);
        match (&effect.kind, effect.kind.target(), &effect.by) {
            (Kind::Reveal { to: Some(host), .. }, Some(target), _) => {
                format!("{} to {host}", brief(&target.path))
            }
            (Kind::Reveal { to: Some(host), data }, ..) => format!("{data} to {host}"),
            (_, Some(target), _) => brief(target.spelled.as_deref().unwrap_or(&target.path)),
            (Kind::Reveal { data, .. }, ..) => data.to_string(),
            (Kind::Connect(host), ..) => host.clone(),
            (Kind::Unparsed(cause), ..) => self.redactor().quotation(cause),
            (Kind::Entry(entry), ..) => entry.subject.clone(),
            (Kind::Start(dispatch), ..) => {
                dispatch.role.clone().unwrap_or_else(|| "the agent".into())
            }
            (_, _, Some(run)) => {
                let shown = self.redactor().run(run).to_string();
                shown.lines().next().unwrap_or_default().to_owned()
            }
            _ => match &call.action {
                Action::Skill { name, .. } => name.clone(),
                action => action.mcp_tool().unwrap_or(&call.tool).to_owned(),
            },
        }
    }
}

impl Policy {
    /// A role's advice names its lists, and the agent needs what is in them.
    pub fn spell_out_lists(&self, advice: &str, rule: Placed<Rule>) -> String {
        let origin = rule.item.origin;
        let mut parts = advice.split("list:");
        let mut spelled = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let name = part.split([',', ' ', ')']).next().unwrap_or(part).trim_end_matches('.');
            spelled += &match self.list(name, rule.layer, origin) {
                _ if let Some(agent) = self.agent_of_list(name, rule.layer, origin) => agent.into(),
                Some(list) => {
                    redact::excerpt(&self.in_words(list, rule.layer, origin, true), LONGEST_LIST)
                }
                None => format!("list:{name}"),
            };
            spelled += &part[name.len()..];
        }
        spelled
    }
}
