//! The model cap, and a role's default effort.

use super::decide::Judge;
use super::matching::Matcher;
use super::precedence::Ruling;
use super::rewrite;
use crate::data::format::policy::{Ceiling, Rule};
use crate::data::format::tiers::Tier;
use crate::model::call::{Dispatch, Model, Route};
use crate::model::decision::{Edit, Finding, Rewrite, Verdict};
use crate::secrets::redact;

/// As a report quotes it.
const LONGEST_MODEL: usize = 80;

impl Matcher<'_> {
    /// A model that cannot be found out may be of any tier, and one in no tier is of none.
    pub(super) fn runs_on(self, wanted: &[Ceiling], dispatch: &Dispatch) -> bool {
        let tier_of = |model: &str| Some(self.scene.tiers().classify(model)?.tier);
        let caller = self.scene.call.caller.model.as_deref().and_then(tier_of);
        let tier = match &dispatch.model {
            Model::Known(model) => tier_of(model),
            Model::Exempt => caller,
            Model::Hidden => return !self.is_exception,
        };
        wanted.iter().any(|one| Some(one.tier(caller.unwrap_or(Tier::High))) == tier)
    }
}

impl Judge<'_> {
    /// `None` if the dispatch stays within the ceiling.
    pub(super) fn cap(
        &mut self,
        finding: Finding,
        ruling: Ruling,
        dispatch: &Dispatch,
    ) -> Option<Finding> {
        let ceiling = ruling.ceiling.filter(|&ceiling| ceiling < Tier::Top)?;
        let asks_too = ruling.rewrites && finding.verdict == Verdict::Ask;
        let model = match &dispatch.model {
            Model::Exempt => return None,
            Model::Hidden if asks_too => {
                let finding = Finding { verdict: Verdict::Deny, ..finding };
                return Some(self.hidden_model(finding, dispatch, ceiling));
            }
            Model::Hidden => return Some(self.hidden_model(finding, dispatch, ceiling)),
            Model::Known(model) => model,
        };
        let shown = redact::excerpt(model, LONGEST_MODEL);
        let Some(class) = self.tiers().classify(model) else {
            self.decision
                .notes
                .push(format!("the model {shown} is in no tier, so it is not capped"));
            return None;
        };
        if class.tier <= ceiling {
            return None;
        }
        let reason = format!("{shown} is above the {ceiling} ceiling. {}", finding.reason);
        let Some((capped, tier)) =
            self.tiers().capped(model, class.provider, ceiling, &dispatch.choices)
        else {
            let instead = format!("Name a model of the {ceiling} tier or lower.");
            return Some(Finding {
                verdict: if finding.verdict == Verdict::Warn {
                    Verdict::Warn
                } else {
                    Verdict::Deny
                },
                subject: shown,
                reason,
                instead,
                ..finding
            });
        };
        let instead = format!("Start the agent with the model {capped}.");
        let finding = Finding { subject: shown, reason, instead, ..finding };
        let edits = match &dispatch.route {
            _ if finding.verdict != Verdict::Rewrite && !asks_too => return Some(finding),
            Route::Input => Some(vec![Edit::Model(self.dispatches, capped.clone())]),
            Route::Command(slots) => {
                let models = slots.iter().map(|slot| rewrite::fill(self.scene.call, slot, &capped));
                models.chain(refit_effort(dispatch, &capped).map(Some)).collect()
            }
            Route::Fixed => None,
        };
        let told = format!("It runs on {capped}.");
        let rewrite = edits.map(|edits| Rewrite { edits, told, tier: Some(tier) });
        let least = finding.verdict;
        let capped = rewrite::or_stop(finding, rewrite);
        Some(Finding { verdict: capped.verdict.max(least), ..capped })
    }

    fn hidden_model(&self, finding: Finding, dispatch: &Dispatch, ceiling: Tier) -> Finding {
        let tiers = self.tiers();
        let permitted = dispatch
            .choices
            .iter()
            .filter_map(|choice| Some((tiers.classify(choice)?.tier, choice)));
        let instead = match permitted.filter(|&(tier, _)| tier <= ceiling).max() {
            Some((_, model)) => format!("Name the model: {model} or a lighter one."),
            None => format!("Name a model of the {ceiling} tier or lower."),
        };
        let reason = format!(
            "The model of {} cannot be found out, and may be above the {ceiling} ceiling.",
            finding.subject
        );
        let verdict =
            if finding.verdict == Verdict::Rewrite { Verdict::Deny } else { finding.verdict };
        Finding { verdict, reason, instead, ..finding }
    }

    /// A default is not worth stopping a dispatch for,
    /// so it is left out where it cannot be written.
    pub(super) fn fill_effort(
        &self,
        finding: Finding,
        rule: &Rule,
        dispatch: &Dispatch,
    ) -> Option<Finding> {
        let effort = rule.effort.filter(|_| dispatch.effort.is_none() && dispatch.takes_effort)?;
        let edits = vec![Edit::Effort(self.dispatches, effort.to_string())];
        let rewrite = Rewrite { edits, told: format!("It runs at {effort} effort."), tier: None };
        Some(Finding { rewrite: Some(rewrite), ..finding })
    }
}

/// The edit that keeps a command's effort valid for its new model.
fn refit_effort(dispatch: &Dispatch, model: &str) -> Option<Edit> {
    let (option, effort) = dispatch.effort_option.clone().zip(dispatch.effort.as_deref())?;
    Some(Edit::Splice(option.words, (option.refit)(model, effort)?))
}
