//! What to do about the rule that a person has had to approve most often.

use super::totals::{Portion, Totals, ranked};
use crate::commands::{quieting, screen, style};
use crate::data::format::tiers::Tier;
use crate::engine::shortest;
use crate::machine::Facts;
use crate::model::decision::Verdict;
use crate::policy::Policy;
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
    let short = |file: &str| one_line(&shortest(file, file, facts));
    (ruling.action >= Verdict::Rewrite)
        .then(|| quieting::advice(&policy, rule, ruling, "I approve it every time.", &short))
}
