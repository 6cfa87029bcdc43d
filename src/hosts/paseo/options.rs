//! Keeps a capped Claude agent's options valid. An alias such as `sonnet` is not in Paseo's
//! catalogue, so it has only the thinking options that Claude Code itself knows, and no features.

use super::providers::CLAUDE_IDS;
use crate::model::call::Dispatch;

const THINKING_OF_AN_ALIAS: [&str; 4] = ["low", "medium", "high", "max"];

/// Has a cap choose from the catalogue where an alias would be rejected.
/// `base` is the built-in provider.
pub fn fit(mut dispatch: Dispatch, base: Option<&str>, has_features: bool) -> Dispatch {
    let is_rare = |option: &str| !THINKING_OF_AN_ALIAS.contains(&option);
    let needs_catalogue = has_features || dispatch.effort.as_deref().is_some_and(is_rare);
    if needs_catalogue && base == Some("claude") && dispatch.choices.is_empty() {
        dispatch.choices = CLAUDE_IDS.map(String::from).into();
    }
    dispatch
}

pub fn lacks_fast_mode(model: &str) -> bool {
    model.contains("haiku")
}
