//! Which model a child session would run on, and which the client could give it instead.

use super::protocol::{Version, fact};
use crate::model::call::{Call, Dispatch, Model, Route};
use crate::text::json::Object;
use serde::Deserialize;
use std::collections::BTreeMap;

/// The usual variants, least effort first.
const EFFORTS: [&str; 7] = ["none", "minimal", "low", "medium", "high", "xhigh", "max"];
/// The variant that means none.
const NO_VARIANT: &str = "default";

/// What the plugin adds to a dispatch. Each model is `provider/id`, perhaps with `#variant`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Child {
    /// The one that the child's agent is configured with.
    agent_model: Option<String>,
    /// The one that it gets from its parent's session, or else from the client's default.
    inherited_model: Option<String>,
    resumed_agent: Option<String>,
    resumed_model: Option<String>,
    /// Every model that the client has, with its variants.
    models: BTreeMap<String, Vec<String>>,
}

pub fn decode(call: &Call, payload: &Object) -> Dispatch {
    let input = &call.input;
    let child = Child::of(payload);
    let is_old = Version::of(payload) == Version::One;
    let (role, resumes, named) = if is_old {
        (input.text("subagent_type"), input.text("task_id"), None)
    } else {
        (input.text("agent"), input.text("sessionID"), input.text("model"))
    };
    // A slash command of 1.x may name one, which shows only as the agent's.
    let names_no_model = named.is_none() && input.get("command").is_none();
    // 2.x keeps a resumed child's model, and 1.x does not.
    let names_no_model = names_no_model && (is_old || resumes.is_none());
    let stored = child.resumed_model.clone();
    let kept = stored.clone().filter(|_| child.resumed_agent == role);
    let chosen = (named.or(kept).or(child.agent_model.clone()).or(stored))
        .or(child.inherited_model.clone())
        .or_else(|| payload.text("model"));
    let (model, variant) = chosen.as_deref().map(split_variant).unzip();
    Dispatch {
        role,
        resumes,
        model: match model {
            Some(model) => Model::Known(model.to_owned()),
            None if is_old => Model::Exempt,
            None => Model::Hidden,
        },
        effort: variant.flatten().map(str::to_owned),
        takes_effort: model.is_some_and(|model| !child.variants(model).is_empty()),
        choices: model.map(|model| child.models_beside(model)).unwrap_or_default(),
        offered: child.models.keys().cloned().collect(),
        names_no_model,
        route: Route::Input,
        prompt: input.text("prompt").unwrap_or_default(),
        ..Dispatch::default()
    }
}

pub fn split_variant(reference: &str) -> (&str, Option<&str>) {
    let (model, variant) = reference.split_once('#').unwrap_or((reference, NO_VARIANT));
    (model, Some(variant).filter(|&variant| variant != NO_VARIANT))
}

impl Child {
    pub fn of(payload: &Object) -> Self {
        fact(payload, "child").unwrap_or_default()
    }

    /// The dispatch's model with a variant that the client has for it, since any other fails.
    pub fn reference(&self, dispatch: &Dispatch) -> Option<String> {
        let Model::Known(model) = &dispatch.model else { return None };
        let variant = dispatch.effort.as_deref().and_then(|wanted| {
            let lower = EFFORTS.into_iter().rev().skip_while(|&effort| effort != wanted);
            let is_offered = |effort: &&str| self.variants(model).iter().any(|id| id == effort);
            [wanted].into_iter().chain(lower).find(is_offered)
        });
        Some(variant.map_or_else(|| model.clone(), |variant| format!("{model}#{variant}")))
    }

    fn variants(&self, model: &str) -> &[String] {
        self.models.get(model).map_or(&[], Vec::as_slice)
    }

    /// A cap stays with the provider, and behind a gateway with the vendor.
    fn models_beside(&self, model: &str) -> Vec<String> {
        let prefix = model.rfind('/').map_or("", |slash| &model[..=slash]);
        self.models.keys().filter(|other| other.starts_with(prefix)).cloned().collect()
    }
}
