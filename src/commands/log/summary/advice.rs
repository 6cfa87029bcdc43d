//! What to do about the rule that a person has had to approve most often.

use super::totals::{Portion, Totals, ranked};
use crate::commands::{screen, style};
use crate::data::format::tiers::Tier;
use crate::engine::shortest;
use crate::machine::Facts;
use crate::model::decision::Verdict;
use crate::policy::{LayerKind, Policy, as_toml};
use crate::text::one_line;

/// Whole lines, after an empty one. It is empty if no approved rule still objects.
pub fn on_most_approved(totals: &Totals, facts: &dyn Facts) -> String {
    let advice = |portion: &&Portion| {
        let (name, times) =
            (one_line(&portion.name), style::count(portion.approved() as usize, "time"));
        let (remedy, table) = remedy(portion, facts)?;
        let text = format!("You approved {} most often ({times}). {remedy}", style::bold(name));
        Some(format!("\n{}\n{table}", screen::wrapped(&text, 0)))
    };
    ranked(&totals.rules, Portion::approved).iter().find_map(advice).unwrap_or_default()
}

/// What to do, and the lines to paste. `None` if the rule is gone, or is quiet by now.
fn remedy(portion: &Portion, facts: &dyn Facts) -> Option<(String, String)> {
    let policy = Policy::load(portion.approved_in.as_ref()?, facts);
    let rule = policy.rules().find(|rule| *rule.item.id == *portion.name)?;
    let ruling = policy.ruling(rule, Tier::High, |entry| entry.item.always_holds());
    if ruling.action < Verdict::Rewrite {
        return None;
    }
    let (layer, short) =
        (&policy.layers[rule.layer], |file| one_line(&shortest(file, file, facts)));
    let file = short(&layer.file);
    if ruling.sealed {
        let text = format!(
            "It is sealed, as it is meant to be decided case by case. If the cases are alike, \
             give those alone an [[override]] with conditions in {file}; \
             `hx-hook log --rule {}` lists them.",
            one_line(&crate::text::shell_word(&portion.name))
        );
        return Some((text, String::new()));
    }
    // Of two overrides the stricter or the lower one wins, so a new one would change nothing.
    let mut overrides = policy.overrides_of(rule).map(|entry| entry.item);
    let stricter = overrides.rfind(|it| it.always_holds() && it.action > Some(Verdict::Allow));
    if let Some(origin) = stricter.map(|entry| entry.origin) {
        let place = format!("{}:{}", short(origin.file.0), origin.line);
        return Some((
            format!("The override at {place} sets its verdict, so change that."),
            String::new(),
        ));
    }
    let trust =
        if layer.kind == LayerKind::Project { ", and run `hx-hook trust` there" } else { "" };
    let id = as_toml::value(&portion.name.as_str().into());
    let table = format!(
        "[[override]]\nrule = {id}\naction = \"allow\"\nreason = \"I approve it every time.\"\n"
    );
    Some((format!("To quiet it, add this to {file}{trust}:"), table))
}
