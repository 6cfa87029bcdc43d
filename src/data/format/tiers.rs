//! `model-tiers.json`: which models belong to which tier.

use super::list::{List, Table, Text};
use serde::Deserialize;

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "lowercase")]
pub enum Tier {
    Light,
    Standard,
    High,
    Top,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TiersFile {
    pub version: Option<u32>,
    pub providers: Table<Provider>,
    pub routing: Table<Pair>,
    /// For each provider, the id of the Paseo provider that runs its models.
    #[serde(rename = "paseo")]
    pub orchestrator_ids: Table<Text>,
}

impl TiersFile {
    pub const ORCHESTRATOR_IDS_KEY: &str = "paseo";
}

/// One model that leads, and one that does the work.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pair {
    pub lead: Seat,
    pub work: Seat,
    /// When to choose it.
    #[serde(default)]
    pub notes: Text,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Seat {
    pub provider: Text,
    pub tier: Tier,
    pub effort: Option<Text>,
}

impl std::fmt::Display for Tier {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Provider {
    pub top: Option<Models>,
    pub high: Option<Models>,
    pub standard: Option<Models>,
    pub light: Option<Models>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Models {
    /// The model that a dispatch is capped to.
    pub model: Text,
    /// Where `model` is an alias, its full id, for the clients that know no aliases.
    pub id: Option<Text>,
    /// Words that identify the tier's models in an id.
    #[serde(default)]
    pub families: List<Text>,
}

impl Provider {
    /// Highest tier first.
    pub fn tiers(&self) -> impl Iterator<Item = (Tier, Models)> + use<> {
        [Tier::Top, Tier::High, Tier::Standard, Tier::Light]
            .into_iter()
            .zip([self.top, self.high, self.standard, self.light])
            .filter_map(|(tier, models)| Some((tier, models?)))
    }
}
