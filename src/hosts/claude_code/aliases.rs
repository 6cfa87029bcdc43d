//! What the client's environment makes its model aliases stand for.

use crate::machine::Facts;
use crate::policy::tiers::Tiers;

/// The only values that a dispatch's `model` may have.
pub const ALIASES: [&str; 4] = ["haiku", "sonnet", "opus", "fable"];

/// Each alias that stands for a model of a higher tier, with that model.
pub struct RaisedAliases(Vec<(&'static str, String)>);

impl RaisedAliases {
    pub fn read(facts: &dyn Facts, variable: &mut dyn FnMut(&str) -> Option<String>) -> Self {
        let raised = |alias: &'static str| {
            let target = variable(&format!("ANTHROPIC_DEFAULT_{}_MODEL", alias.to_uppercase()))?;
            let tiers = Tiers::load(facts);
            (tiers.classify(&target)?.tier > tiers.classify(alias)?.tier).then_some((alias, target))
        };
        Self(ALIASES.into_iter().filter_map(raised).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn target(&self, model: &str) -> Option<String> {
        let name = model.split('[').next()?.trim_end_matches("plan");
        let (_, target) = self.0.iter().find(|(alias, _)| alias.eq_ignore_ascii_case(name))?;
        Some(target.clone())
    }

    /// The aliases that a cap can still choose from.
    pub fn others(&self) -> Vec<String> {
        let others = ALIASES.into_iter().filter(|alias| self.target(alias).is_none());
        others.map(str::to_owned).collect()
    }
}
