//! What a person can do to quiet a rule.

use crate::data::format::policy::{Rule, Verdict};
use crate::policy::precedence::Ruling;
use crate::policy::{LayerKind, Placed, Policy, as_toml};
use crate::text::{one_line, shell_word};

/// What to do, and any lines to paste. `short` words the name of a file.
pub fn advice(
    policy: &Policy,
    rule: Placed<Rule>,
    ruling: Ruling,
    reason: &str,
    short: &dyn Fn(&str) -> String,
) -> (String, String) {
    let layer = &policy.layers[rule.layer];
    let file = short(&layer.file);
    if ruling.sealed {
        let text = format!(
            "It is sealed, as it is meant to be decided case by case. If the cases are alike, \
             give those alone an [[override]] with conditions in {file}; \
             `hx-hook log --rule {}` lists them.",
            one_line(&shell_word(&rule.item.id))
        );
        return (text, String::new());
    }
    // Of two overrides the stricter or the lower one wins, so a new one would change nothing.
    let stricter = policy.overrides_of(rule).rfind(|entry| {
        entry.item.always_holds()
            && entry.item.action > Some(Verdict::Allow)
            && policy.refusal_of(*entry).is_none()
    });
    if let Some(origin) = stricter.map(|entry| entry.item.origin) {
        let place = format!("{}:{}", short(origin.file.0), origin.line);
        return (format!("To quiet it, change the override at {place}."), String::new());
    }
    let trust =
        if layer.kind == LayerKind::Project { ", and run `hx-hook trust` there" } else { "" };
    let id = as_toml::value(&rule.item.id.0.into());
    let table = format!("[[override]]\nrule = {id}\naction = \"allow\"\nreason = \"{reason}\"\n");
    (format!("To quiet it, add this to {file}{trust}:"), table)
}
