//! Starts a role on the tier, or the side of a routing pair, that its `model` names.

use super::decide::Judge;
use super::tiers::Tiers;
use crate::data::format::list::Text;
use crate::data::format::policy::Rule;
use crate::data::format::team::{ROUTING_PREFIX, TIER_PREFIX};
use crate::data::format::tiers::{Seat, Tier};
use crate::model::call::{Dispatch, Model, Route};
use crate::model::decision::{Edit, Finding, Rewrite};
use crate::model::effect::Effect;

/// What a role's `model` asks for, if it is no model's own name.
pub enum SeatName<'a> {
    Tier(Tier),
    /// With no name, of the first pair.
    Side {
        pair: Option<&'a str>,
        leads: bool,
    },
}

impl<'a> SeatName<'a> {
    pub fn parse(model: &'a str) -> Option<Self> {
        if let Some(name) = model.strip_prefix(TIER_PREFIX) {
            let tiers = [Tier::Light, Tier::Standard, Tier::High, Tier::Top];
            return tiers.into_iter().find(|tier| tier.to_string() == name).map(Self::Tier);
        }
        let name = model.strip_prefix(ROUTING_PREFIX)?;
        let (pair, side) = name.rsplit_once('.').map_or((None, name), |(a, b)| (Some(a), b));
        matches!(side, "lead" | "work").then_some(Self::Side { pair, leads: side == "lead" })
    }
}

impl Tiers {
    /// A plain tier is one of the provider in use.
    pub fn seat(&self, model: &str, in_use: Option<&'static str>) -> Option<Seat> {
        match SeatName::parse(model)? {
            SeatName::Tier(tier) => Some(Seat { provider: Text(in_use?), tier, effort: None }),
            SeatName::Side { pair, leads } => {
                let mut pairs = self.own.routing.entries().iter();
                let (_, found) = pairs.find(|(name, _)| pair.is_none_or(|pair| pair == name.0))?;
                Some(if leads { found.lead } else { found.work })
            }
        }
    }

    /// The seat's model among those that the host can start, or else that tier of the provider in use.
    fn model_for(&self, seat: Seat, in_use: &str, dispatch: &Dispatch) -> Option<String> {
        let Dispatch { offered, choices, .. } = dispatch;
        let pool = if offered.is_empty() { choices } else { offered };
        let best = |beside: &str, provider: &str| self.capped(beside, provider, seat.tier, pool);
        let beside_it = (!pool.is_empty()).then(|| best(in_use, &seat.provider)).flatten();
        let from_its_maker = || {
            let maker = Some(format!("{}/", seat.provider)).filter(|_| !offered.is_empty())?;
            best(&maker, &seat.provider)
        };
        let same_tier = || best(in_use, self.classify(in_use)?.provider);
        Some(beside_it.or_else(from_its_maker).or_else(same_tier)?.0)
    }
}

impl Judge<'_> {
    /// Like a default effort, it is left out where it cannot be written.
    pub(super) fn fill_model(
        &self,
        finding: Finding,
        rule: &Rule,
        effect: &Effect,
        dispatch: &Dispatch,
    ) -> Option<Finding> {
        let (Model::Known(present), Route::Input, true) =
            (&dispatch.model, &dispatch.route, dispatch.names_no_model)
        else {
            return None;
        };
        let tiers = self.tiers();
        // A definition may name a model that the client lacks.
        let exists = dispatch.offered.is_empty() || dispatch.offered.contains(present);
        let in_use = if exists { present } else { self.scene.call.caller.model.as_ref()? };
        let class = tiers.classify(in_use);
        let seat = tiers.seat(&rule.model?, class.map(|class| class.provider))?;
        let ceilings = self.rulings(effect).into_iter().filter_map(|(_, ruling)| ruling.ceiling);
        let seat = Seat { tier: ceilings.fold(seat.tier, Tier::min), ..seat };
        let model = tiers.model_for(seat, in_use, dispatch)?;
        let model = if exists && tiers.classify(&model) == class { present.clone() } else { model };

        let mut roles = self.scene.policy.roles();
        let has_own_effort = roles.any(|role| role.origin == rule.origin && role.effort.is_some());
        let lacks_effort = dispatch.effort.is_none() && dispatch.takes_effort && !has_own_effort;
        let effort = seat.effort.filter(|_| lacks_effort);
        if model == *present && effort.is_none() {
            return None;
        }
        let at = effort.map(|effort| format!(" at {effort} effort")).unwrap_or_default();
        let told = format!("It runs on {model}{at}.");
        let mut edits = vec![Edit::Model(self.dispatches, model)];
        edits.extend(effort.map(|effort| Edit::Effort(self.dispatches, effort.to_string())));
        // With no tier it goes before a cap, which then judges its result.
        Some(Finding { rewrite: Some(Rewrite { edits, told, tier: None }), ..finding })
    }
}
