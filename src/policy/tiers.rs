//! Which tier a model is in: the user's `model-tiers.json` over the built-in one.

use super::Problem;
use crate::data::built_in::TIERS;
use crate::data::format::list::{Table, Text};
use crate::data::format::parse::{ParseError, expect_utf8, with_suggestion};
use crate::data::format::policy::Origin;
use crate::data::format::tiers::{Models, Pair, Tier, TiersFile};
use crate::machine::Facts;
use crate::text::order;
use crate::text::path;
use std::io::ErrorKind;

pub fn tiers_file(home: &str) -> String {
    path::join(home, ".agents/model-tiers.json")
}

pub struct Tiers {
    pub own: TiersFile,
    pub problem: Option<Problem>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Class {
    pub provider: &'static str,
    pub tier: Tier,
}

impl Tiers {
    pub fn load(facts: &dyn Facts) -> Self {
        let file = tiers_file(facts.home());
        let parsed = match facts.read(&file) {
            Ok(text) => parse(&text),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(TiersFile::default()),
            Err(error) => Err(ParseError { line: 1, message: format!("cannot read it: {error}") }),
        };
        let ParseError { line, message } = match parsed {
            Ok(own) => return Self { own, problem: None },
            Err(error) => error,
        };
        Self {
            own: TiersFile::default(),
            problem: Some(Problem { origin: Origin { file: file.into(), line }, message }),
        }
    }

    /// The user's entries first, each with whether it is theirs.
    pub fn entries(&self) -> impl Iterator<Item = (Class, Models, bool)> {
        [(self.own, true), (TIERS, false)].into_iter().flat_map(|(file, is_own)| {
            file.providers.entries().iter().flat_map(move |(provider, tiers)| {
                tiers.tiers().map(move |(tier, models)| {
                    (Class { provider: provider.0, tier }, models, is_own)
                })
            })
        })
    }

    /// The most specific family wins; then the user's, then the higher tier.
    pub fn classify(&self, model: &str) -> Option<Class> {
        let id = words(model);
        let scored = self.entries().filter_map(|(class, models, is_own)| {
            let is_exact = words(&models.model) == id;
            let families = models
                .families
                .iter()
                .chain(is_own.then_some(&models.model))
                .map(|family| words(family));
            let best = families
                .filter(|family| holds_in_order(&id, family))
                .map(|family| family.len())
                .max();
            Some(((is_exact && is_own, best.or(is_exact.then_some(0))?, is_own, class.tier), class))
        });
        scored.max_by_key(|(score, _)| *score).map(|(_, class)| class)
    }

    /// The provider's model of this tier, or of the next lower one that it has.
    pub fn best_of(&self, provider: &str, tier: Tier) -> Option<Text> {
        let fit = self.entries().filter(|(it, ..)| it.provider == provider && it.tier <= tier);
        Some(fit.max_by_key(|&(class, _, is_own)| (class.tier, is_own))?.1.model)
    }

    /// What an alias stands for. Any other name stays.
    pub fn full_id(&self, model: Text) -> Text {
        let mut alike = self.entries().filter(|(_, models, _)| models.model == model);
        alike.find_map(|(_, models, _)| models.id).unwrap_or(model)
    }

    /// As `route/id`, for a client that reaches several providers. A model may name its own route.
    pub fn reference(&self, route: &str, model: Text) -> String {
        let id = self.full_id(model);
        if id.contains('/') { id.to_string() } else { format!("{route}/{id}") }
    }

    /// The same provider's best model at or under `ceiling`, out of `choices` if there are any.
    pub fn capped(
        &self,
        model: &str,
        provider: &str,
        ceiling: Tier,
        choices: &[String],
    ) -> Option<(String, Tier)> {
        let mut entries: Vec<_> = self
            .entries()
            .filter(|(class, ..)| class.provider == provider && class.tier <= ceiling)
            .collect();
        order::sort_by_key(&mut entries, |(class, ..)| std::cmp::Reverse(class.tier));
        // A gateway's or an account's prefix selects who pays, so it is kept.
        let prefix = model.rfind('/').map_or("", |slash| &model[..=slash]);
        entries.into_iter().find_map(|(class, models, _)| {
            let preferred = if models.model.contains('/') {
                models.model.to_string()
            } else {
                [prefix, &models.model].concat()
            };
            let is_fit = |choice: &&String| {
                self.classify(choice) == Some(class)
                    && (choice.starts_with(prefix) || !choice.contains('/'))
            };
            // `anthropic/claude-fable-5` is a full id, and an alias cannot take its place.
            let is_alias = |id: &str| words(path::name(id)).len() == 1;
            if choices.is_empty()
                && preferred.contains('/')
                && is_alias(&preferred)
                && !is_alias(model)
                && !models.model.contains('/')
            {
                return None;
            }
            let chosen = if choices.is_empty() || choices.contains(&preferred) {
                preferred
            } else {
                choices.iter().filter(is_fit).max_by_key(|choice| version(choice))?.clone()
            };
            Some((chosen, class.tier)).filter(|(chosen, _)| {
                self.classify(chosen).is_some_and(|found| found.tier <= ceiling)
            })
        })
    }
}

fn parse(text: &str) -> Result<TiersFile, ParseError> {
    expect_utf8(text)?;
    let own: TiersFile = serde_json::from_str(text).map_err(|error| ParseError {
        line: error.line().max(1),
        message: if error.is_data() {
            with_suggestion(&error.to_string(), &[])
        } else {
            format!("it is not plain JSON, without comments: {error}")
        },
    })?;
    match own.version {
        None | Some(1) => Ok(TiersFile { routing: in_written_order(own.routing, text), ..own }),
        _ => Err(ParseError { line: 1, message: "this hx-hook reads only version 1".into() }),
    }
}

/// A table is sorted, but a role may name the first pair.
fn in_written_order(pairs: Table<Pair>, text: &str) -> Table<Pair> {
    if pairs.entries().len() < 2 {
        return pairs;
    }
    let file: serde_json::Value = serde_json::from_str(text).unwrap_or_default();
    let names = file["routing"].as_object().into_iter().flat_map(|routing| routing.keys());
    let entry = |name: &String| pairs.entries().iter().find(|(own, _)| own.0 == name).copied();
    Table(names.filter_map(entry).collect())
}

fn words(id: &str) -> Vec<String> {
    id.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}

fn holds_in_order(id: &[String], family: &[String]) -> bool {
    let mut rest = id.iter();
    let fits = |found: &str, wanted: &str| {
        found == wanted || found.trim_end_matches(|c: char| c.is_ascii_digit()) == wanted
    };
    !family.is_empty() && family.iter().all(|wanted| rest.any(|found| fits(found, wanted)))
}

/// The numbers in an id, without dates, and then plainer ids first.
fn version(id: &str) -> (Vec<u16>, std::cmp::Reverse<usize>) {
    (
        words(id)
            .iter()
            .filter_map(|word| word.parse().ok())
            .filter(|&number| number < 1000)
            .collect(),
        std::cmp::Reverse(id.len()),
    )
}
