//! What a host can do with a call, and what becomes of a decision that asks for more.

use super::decision::{Decision, Finding, Verdict};
use super::fault::FAULT_RULE;

#[derive(Clone, Copy)]
pub struct Abilities {
    pub rewrites: bool,
    pub prompt: Prompt,
}

/// Who would answer if the host were told to ask.
#[derive(Clone, Copy, PartialEq)]
pub enum Prompt {
    Person,
    /// A person, but there may be nobody to show it to.
    Unattended,
    /// Nobody, or a flag or another agent.
    None,
}

impl Abilities {
    pub const ALL: Self = Self { rewrites: true, prompt: Prompt::Person };
    pub const ONLY_DENIES: Self = Self { rewrites: false, prompt: Prompt::None };

    /// What the host cannot do becomes a deny, whose report says what to do instead.
    pub fn limit(self, decision: &mut Decision) {
        for finding in &mut decision.findings {
            let is_possible = match finding.verdict {
                Verdict::Rewrite => self.rewrites,
                Verdict::Ask => {
                    self.prompt != Prompt::None && (self.rewrites || finding.rewrite.is_none())
                }
                Verdict::Allow | Verdict::Warn | Verdict::Deny => true,
            };
            if !is_possible {
                if finding.verdict == Verdict::Ask {
                    finding.instead += " It needs the user's approval.";
                }
                finding.verdict = Verdict::Deny;
            }
        }
    }

    /// Whether a person would need a code to lift the finding.
    pub fn needs_code(self, finding: &Finding) -> bool {
        match finding.verdict {
            Verdict::Ask => self.prompt != Prompt::Person,
            Verdict::Rewrite => finding.rewrite.as_ref().is_some_and(|edit| edit.tier.is_some()),
            Verdict::Warn => false,
            _ => finding.rule != FAULT_RULE,
        }
    }
}
