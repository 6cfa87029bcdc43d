//! The tiers and routing pairs as a table for agents to read.

use super::{AgentsFolder, Content, Piece};
use crate::data::format::list::Text;
use crate::data::format::policy::Origin;
use crate::data::format::tiers::{Seat, Tier, TiersFile};
use crate::machine::Facts;
use crate::policy::Problem;
use crate::policy::tiers::{Tiers, tiers_file};
use crate::text::one_line;
use std::cmp::Reverse;
use std::collections::BTreeMap;

pub(super) const TABLE: &str = "model-tiers.md";

/// The model of each provider and tier, highest tier first.
pub type Lineup = BTreeMap<(&'static str, Reverse<Tier>), Text>;

pub fn lineup(tiers: &Tiers) -> Lineup {
    let mut lineup = Lineup::new();
    for (class, models, _) in tiers.entries() {
        lineup.entry((class.provider, Reverse(class.tier))).or_insert(models.model);
    }
    lineup
}

pub fn model_of(lineup: &Lineup, seat: Seat) -> Option<Text> {
    lineup.get(&(seat.provider.0, Reverse(seat.tier))).copied()
}

/// A file that does not parse, or names what it does not define.
pub fn tier_problems(tiers: &Tiers, facts: &dyn Facts) -> Vec<Problem> {
    let (file, lineup) = (tiers_file(facts.home()), lineup(tiers));
    let text = facts.read(&file).unwrap_or_default();
    let at = |section: &str, key: Text, message| {
        let inside = (1..).zip(text.lines());
        let mut inside = inside.skip_while(|(_, line)| !line.contains(&format!("\"{section}\"")));
        let found = inside.find(|(_, line)| line.contains(&format!("\"{key}\"")));
        let line = found.map_or(1, |(number, _)| number);
        Problem { origin: Origin { file: file.clone().into(), line }, message }
    };
    let mut problems = Vec::from_iter(tiers.problem.clone());
    for &(name, pair) in tiers.own.routing.entries() {
        for seat in [pair.lead, pair.work] {
            if model_of(&lineup, seat).is_none() {
                let Seat { provider, tier, .. } = seat;
                let message = format!(
                    "the pair `{name}` needs the {tier} model of `{provider}`, which `providers` \
                     lacks"
                );
                problems.push(at("routing", name, message));
            }
        }
    }
    for &(name, _) in tiers.own.orchestrator_ids.entries() {
        if lineup.keys().all(|(provider, _)| *provider != name.0) {
            let key = TiersFile::ORCHESTRATOR_IDS_KEY;
            problems.push(at(
                key,
                name,
                format!("`{key}` names `{name}`, which `providers` lacks"),
            ));
        }
    }
    problems
}

pub(super) fn piece(agents: &AgentsFolder) -> Option<Piece> {
    let content = Content::Block(table(agents.tiers.as_ref()?));
    Some(Piece { path: agents.folder.join(TABLE), content })
}

pub(super) fn table(tiers: &Tiers) -> String {
    let lineup = lineup(tiers);
    let mut rows = header(["Provider", "Tier", "Model"]);
    for (&(provider, Reverse(tier)), model) in &lineup {
        rows += &row([provider, &tier.to_string(), model]);
    }
    let pairs = tiers.own.routing.entries();
    if !pairs.is_empty() {
        rows = rows + "\n" + &header(["Pair", "Leads", "Does the work", "Notes"]);
    }
    let describe = |seat: Seat| {
        let model = model_of(&lineup, seat).unwrap_or_default();
        let effort = seat.effort.map(|effort| format!(" at {effort} effort")).unwrap_or_default();
        format!("{model} ({}, {}){effort}", seat.provider, seat.tier)
    };
    for (name, pair) in pairs {
        rows += &row([name, &describe(pair.lead), &describe(pair.work), &pair.notes]);
    }
    rows
}

fn header<const N: usize>(titles: [&str; N]) -> String {
    row(titles) + &row(["---"; N])
}

fn row<const N: usize>(cells: [&str; N]) -> String {
    format!("| {} |\n", cells.map(|cell| one_line(cell).replace('|', "\\|")).join(" | "))
}
