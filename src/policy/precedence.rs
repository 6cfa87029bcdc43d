//! Precedence among the layers: any may tighten, and only a proper override loosens.

use super::{LayerKind, Placed, Policy, Problem};
use crate::data::format::condition::Condition;
use crate::data::format::parse::closest;
use crate::data::format::policy::{Ceiling, Origin, Override, Rule, Verdict};
use crate::data::format::tiers::Tier;

/// What a rule amounts to once its overrides are applied.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ruling {
    pub action: Verdict,
    pub ceiling: Option<Tier>,
    pub sealed: bool,
    /// The rule is a rewrite, which an override that makes it ask must not take away.
    pub rewrites: bool,
    /// An override that fitted but was not allowed to loosen it.
    pub refused: Option<(Origin, Barrier)>,
}

/// What keeps an override from loosening its rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Barrier {
    #[error("it gives no `reason`")]
    NoReason,
    #[error("the rule is sealed by a higher layer")]
    Sealed,
    #[error("the project's policy is not trusted; a person can run `hx-hook trust`")]
    Untrusted,
    #[error("a rule cannot redefine another; use [[override]] with a reason")]
    ReusedId,
}

impl Ceiling {
    pub(super) fn tier(self, caller: Tier) -> Tier {
        match self {
            Self::Light => Tier::Light,
            Self::Standard => Tier::Standard,
            Self::High => Tier::High,
            Self::Top => Tier::Top,
            Self::Caller => caller,
        }
    }
}

impl Rule {
    /// A rewrite changes a call with nobody asked, even if it only lowers a model.
    pub fn waits_for_trust(&self) -> bool {
        self.action == Verdict::Rewrite
    }

    /// Whether an override can give it this verdict.
    pub fn can(&self, verdict: Verdict) -> bool {
        match verdict {
            Verdict::Rewrite => self.action == Verdict::Rewrite || self.ceiling.is_some(),
            Verdict::Warn => {
                self.mask.is_empty()
                    && !self.narrow_search
                    && !self.has_condition(|one| matches!(one, Condition::Ends(_)))
            }
            _ => true,
        }
    }
}

impl Override {
    pub fn always_holds(&self) -> bool {
        self.when.is_empty() && self.budget.is_none()
    }
}

impl Policy {
    pub fn overrides_of(&self, rule: Placed<Rule>) -> std::vec::IntoIter<Placed<Override>> {
        let mut own = Vec::new();
        for (layer, file) in self.files().filter(|(layer, _)| *layer >= rule.layer) {
            own.extend(
                Placed::each(layer, file.overrides).filter(|it| it.item.rule == rule.item.id),
            );
        }
        own.into_iter()
    }

    /// Applies the overrides that `fit`, from the highest layer down. Within a layer the
    /// strictest wins, so their order never matters.
    pub fn ruling(
        &self,
        rule: Placed<Rule>,
        caller: Tier,
        fit: impl Fn(Placed<Override>) -> bool,
    ) -> Ruling {
        self.ruling_by(rule, caller, &fit)
    }

    /// Not generic, so that the binary holds it only once.
    fn ruling_by(
        &self,
        rule: Placed<Rule>,
        caller: Tier,
        fit: &dyn Fn(Placed<Override>) -> bool,
    ) -> Ruling {
        let Rule { action, sealed, .. } = *rule.item;
        let waits = rule.item.waits_for_trust() && !self.layers[rule.layer].trusted;
        let ceiling = rule.item.ceiling.map(|ceiling| ceiling.tier(caller));
        let mut ruling = Ruling {
            action: if waits { Verdict::Allow } else { action },
            ceiling,
            sealed,
            rewrites: action == Verdict::Rewrite && !waits,
            refused: None,
        };
        let fitting: Vec<_> = self.overrides_of(rule).filter(|&entry| fit(entry)).collect();
        for entries in fitting.chunk_by(|a, b| a.layer == b.layer) {
            let before = ruling;
            let (mut action, mut ceiling) = (None, None);
            for entry in entries {
                let wanted_action = entry.item.action.filter(|&wanted| rule.item.can(wanted));
                let wanted_ceiling = entry.item.ceiling.map(|ceiling| ceiling.tier(caller));
                let loosens = wanted_action.is_some_and(|wanted| wanted < before.action)
                    || wanted_ceiling > before.ceiling;
                let is_sealed = before.sealed && entry.layer > rule.layer;
                let starts_rewriting =
                    wanted_action == Some(Verdict::Rewrite) && before.action < Verdict::Rewrite;
                if let Some(refusal) =
                    self.bar_to_loosening(*entry, is_sealed).filter(|_| loosens || starts_rewriting)
                {
                    ruling.refused = Some((entry.item.origin, refusal));
                    continue;
                }
                let lowers_unasked = wanted_ceiling.is_some_and(|tier| Some(tier) < before.ceiling)
                    && wanted_action.unwrap_or(before.action) == Verdict::Rewrite;
                if lowers_unasked && !self.layers[entry.layer].trusted {
                    ruling.refused = Some((entry.item.origin, Barrier::Untrusted));
                    continue;
                }
                action = action.max(wanted_action);
                ceiling = ceiling.into_iter().chain(wanted_ceiling).min();
                ruling.sealed |= entry.item.sealed;
            }
            ruling.action = action.unwrap_or(before.action);
            ruling.ceiling = before.ceiling.map(|before| ceiling.unwrap_or(before));
        }
        // Not even a trusted layer's override starts a rewrite that nobody has been shown.
        if waits && ruling.action == Verdict::Rewrite {
            ruling.action = Verdict::Allow;
        }
        if let Some(impostor) = self.impostor_of(rule) {
            ruling.refused.get_or_insert((impostor.item.origin, Barrier::ReusedId));
        }
        ruling
    }

    fn bar_to_loosening(&self, entry: Placed<Override>, is_sealed: bool) -> Option<Barrier> {
        if is_sealed {
            Some(Barrier::Sealed)
        } else if entry.item.reason.trim().is_empty() {
            Some(Barrier::NoReason)
        } else {
            (!self.layers[entry.layer].trusted).then_some(Barrier::Untrusted)
        }
    }

    /// A later rule with the same id. It may still tighten, but never replaces the first.
    fn impostor_of(&self, rule: Placed<Rule>) -> Option<Placed<Rule>> {
        let is_project = |layer: usize| self.layers[layer].kind == LayerKind::Project;
        let rank = |rule: Placed<Rule>| {
            let origin = rule.item.origin;
            (rule.layer, !origin.is_built_in(), origin.file, origin.line)
        };
        let written = self.files().filter(|(_, file)| !file.is_shipped());
        let mut others = written.flat_map(|(layer, file)| Placed::each(layer, file.rules));
        others.find(|&other| {
            // Two checkouts of one project naturally share their ids.
            let are_checkouts =
                other.layer != rule.layer && is_project(other.layer) && is_project(rule.layer);
            other.item.id == rule.item.id
                && !are_checkouts
                && (rank(other) > rank(rule)
                    || other.layer == rule.layer && rule.item.origin.file.starts_with("preset:"))
        })
    }

    /// Everything in the layers that is refused, whichever call comes.
    pub fn contradictions(&self) -> Vec<Problem> {
        let mut problems = Vec::new();
        for rule in self.rules() {
            let Rule { id, origin, .. } = *rule.item;
            if let Some(impostor) = self.impostor_of(rule) {
                let message = format!(
                    "the id `{id}` is already used at {origin}; rename this rule, or use \
                     [[override]] with a reason"
                );
                problems.push(Problem { origin: impostor.item.origin, message });
            }
            if rule.item.action == Verdict::Allow {
                let message = format!(
                    "rule `{id}` cannot allow; to loosen a rule, use [[override]] with a reason"
                );
                problems.push(Problem { origin, message });
            }
        }
        let faults = self.overrides().filter_map(|entry| {
            let message = format!(
                "the override of `{}` is refused: {}",
                entry.item.rule,
                self.override_fault(entry)?
            );
            Some(Problem { origin: entry.item.origin, message })
        });
        problems.extend(faults);
        problems
    }

    /// Why the override has no effect, if it has none.
    pub fn refusal_of(&self, entry: Placed<Override>) -> Option<String> {
        self.override_fault(entry).or_else(|| {
            let rule = self.rules().find(|rule| rule.item.id == entry.item.rule)?;
            self.bar_to(entry, rule).map(|refusal| refusal.to_string())
        })
    }

    /// What stops the override in a call that it fits, below those that fit every call.
    fn bar_to(&self, entry: Placed<Override>, rule: Placed<Rule>) -> Option<Barrier> {
        let ruling = self.ruling(rule, Tier::High, |other| {
            std::ptr::eq(other.item, entry.item)
                || other.layer < entry.layer && other.item.always_holds()
        });
        ruling.refused.filter(|(origin, _)| *origin == entry.item.origin).map(|found| found.1)
    }

    /// What is wrong with the override, trusted or not.
    pub fn override_fault(&self, entry: Placed<Override>) -> Option<String> {
        let Override { rule: id, action, ceiling, sealed, .. } = *entry.item;
        let visible = || self.rules().filter(|rule| rule.layer <= entry.layer);
        let Some(rule) = visible().find(|rule| rule.item.id == id) else {
            let likely = closest(&id, visible().map(|rule| rule.item.id.0));
            return Some(match likely {
                Some(likely) => format!("there is no such rule; did you mean `{likely}`?"),
                None => "there is no such rule; `hx-hook rules` lists them".into(),
            });
        };
        Some(match self.bar_to(entry, rule) {
            Some(Barrier::Sealed) => Barrier::Sealed.to_string(),
            _ if entry.item.reason.trim().is_empty() => Barrier::NoReason.to_string(),
            _ if action.is_none() && ceiling.is_none() && !sealed => {
                "it changes nothing; add `action`".into()
            }
            _ if ceiling.is_some() && rule.item.ceiling.is_none() => {
                "that rule has no ceiling".into()
            }
            _ if action == Some(Verdict::Rewrite) && !rule.item.can(Verdict::Rewrite) => {
                "that rule has no rewrite".into()
            }
            _ if action == Some(Verdict::Warn) && !rule.item.can(Verdict::Warn) => {
                "that rule cannot warn; use `allow`".into()
            }
            _ => return self.budget_fault(entry, rule).map(Into::into),
        })
    }
}
