//! The answer to a call, and the one line that reports it.

pub use crate::data::format::policy::Verdict;

use super::budget::Charge;
use super::call::Action;
use super::scopes::Scopes;
use crate::data::format::policy::Origin;
use crate::data::format::tiers::Tier;
use std::cmp::Reverse;
use std::{fmt, ops::Range};

/// What stands before the code in a report.
pub const CODE_LABEL: &str = "[approve: ";

/// One rule's objection to one effect.
#[derive(Clone, Debug)]
pub struct Finding {
    pub verdict: Verdict,
    pub rule: &'static str,
    pub sealed: bool,
    pub origin: Origin,
    /// What matched, already redacted.
    pub subject: String,
    pub reason: String,
    /// What to do if the call is stopped.
    pub instead: String,
    pub rewrite: Option<Rewrite>,
}

#[derive(Clone, Debug)]
pub struct Rewrite {
    pub edits: Vec<Edit>,
    /// Tells the agent what has changed.
    pub told: String,
    /// Of two caps on one dispatch, the lower wins.
    pub tier: Option<Tier>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    /// Replaces bytes of the shell command.
    Splice(Range<usize>, String),
    /// Makes the call this shell command.
    Shell(String),
    /// For the call's nth dispatch.
    Model(usize, String),
    Effort(usize, String),
    /// A file name glob for a search to skip.
    LeaveOut(String),
}

#[derive(Clone, Debug, Default)]
pub struct Decision {
    pub findings: Vec<Finding>,
    /// What the call becomes, if any finding rewrites it.
    pub rewritten: Option<Action>,
    /// Lines for the agent and the user that are no objection, such as how to undo the call.
    pub notices: Vec<String>,
    /// For the log only.
    pub notes: Vec<String>,
    pub team: TeamUpdate,
    /// What a person passes to `approve`.
    pub code: Option<String>,
}

/// What a decision wants remembered if its call goes ahead.
#[derive(Clone, Debug, Default)]
pub struct TeamUpdate {
    /// Each milestone's file, and whether it is reached or taken back.
    pub milestones: Vec<(String, bool)>,
    pub scopes: Option<Scopes>,
    pub charges: Vec<Charge>,
    /// Whether one of the charges is to a budget of the user's own.
    pub binds_to_a_budget: bool,
    /// Whether a budget of tokens has let the call pass.
    pub relies_on_tokens: bool,
    /// The rules that deny because the caller has used too many tokens.
    pub overdrawn: Vec<&'static str>,
}

impl TeamUpdate {
    pub fn is_empty(&self) -> bool {
        self.milestones.is_empty() && self.scopes.is_none()
    }

    /// Adds another judgement of the same call, by another project's policy or after a rewrite.
    pub fn add_budgets(&mut self, other: Self) {
        for charge in other.charges {
            match self.charges.iter_mut().find(|known| known.budget == charge.budget) {
                Some(known) => known.count = known.count.max(charge.count),
                None => self.charges.push(charge),
            }
        }
        self.binds_to_a_budget |= other.binds_to_a_budget;
        self.relies_on_tokens |= other.relies_on_tokens;
        self.overdrawn.extend(other.overdrawn);
    }
}

impl Finding {
    /// One that no policy file declares, and so none can override.
    pub fn fixed(verdict: Verdict, rule: &'static str, reason: String, instead: &str) -> Self {
        let (origin, subject) = Default::default();
        Self {
            verdict,
            rule,
            sealed: false,
            origin,
            subject,
            reason,
            instead: instead.into(),
            rewrite: None,
        }
    }

    /// Its verdict and rule, why, and what to do instead.
    fn sentences(&self) -> [String; 3] {
        let seal = if self.sealed { " (sealed)" } else { "" };
        let instead = if self.verdict == Verdict::Rewrite { "" } else { &self.instead };
        let head = format!("hx-hook: {} {}{seal}:", self.verdict, self.rule);
        [head, self.reason.clone(), instead.into()]
    }
}

impl Decision {
    pub fn verdict(&self) -> Verdict {
        self.deciding().map_or(Verdict::Allow, |finding| finding.verdict)
    }

    /// The strictest finding, whatever the order of the rules.
    pub fn deciding(&self) -> Option<&Finding> {
        self.findings
            .iter()
            .min_by_key(|finding| (Reverse(finding.verdict), !finding.sealed, finding.rule))
    }

    pub fn warnings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.verdict == Verdict::Warn)
    }

    /// Empty when there is nothing to say.
    pub fn report(&self) -> String {
        let Some(finding) = self.deciding() else {
            return crate::text::one_line(&self.notices.join(" "));
        };
        let mut parts = Vec::from(finding.sentences());
        if finding.verdict < Verdict::Deny {
            parts.extend(
                self.findings.iter().filter_map(|one| Some(one.rewrite.as_ref()?.told.clone())),
            );
            let others = self.warnings().filter(|&other| !std::ptr::eq(other, finding));
            parts.extend(others.flat_map(Finding::sentences));
        }
        parts.extend_from_slice(&self.notices);
        parts.extend(self.code.iter().map(|code| format!("{CODE_LABEL}{code}]")));
        parts.retain(|part| !part.is_empty());
        parts.dedup();
        crate::text::one_line(&parts.join(" "))
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Self::Allow => "allow",
            Self::Warn => "warn",
            Self::Rewrite => "rewrite",
            Self::Ask => "ask",
            Self::Deny => "deny",
        })
    }
}
