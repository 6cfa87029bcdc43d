//! Slips in roles, milestones and a preset's lists, which would silently switch something off.

use crate::data::format::condition::{self, Condition};
use crate::data::format::parse::closest;
use crate::data::format::policy::{Origin, PolicyFile, Verdict};
use crate::policy::{Policy, Problem};

pub fn problems(policy: &Policy) -> Vec<Problem> {
    let mut problems = policy.invalid_patterns_of_presets();
    let mut report = |origin: Origin, message| problems.push(Problem { origin, message });
    for milestone in policy.milestones() {
        let name = milestone.item.name;
        if policy.milestones_named(&name, milestone.layer).iter().all(|one| one.item.undo) {
            report(
                milestone.item.origin,
                format!(
                    "nothing reaches the milestone `{name}` that this takes back; check its name"
                ),
            );
        }
    }
    for rule in policy.rules() {
        condition::for_each(&rule.item.when, &mut |one| {
            if matches!(one, Condition::Ends(_)) && rule.item.action != Verdict::Deny {
                report(
                    rule.item.origin,
                    "only a deny sends an agent back; give a rule with `ends` that action".into(),
                );
            }
        });
    }
    for layer in &policy.layers {
        let roles: Vec<_> = layer.files.iter().flat_map(|file| file.roles.0).collect();
        for (at, role) in roles.iter().enumerate() {
            let name = role.name;
            if let Some(other) = roles[at + 1..].iter().find(|other| other.name == name) {
                report(
                    role.origin,
                    format!(
                        "the role `{name}` is also defined at {}; adapt it with [lists], \
                         [[override]] or [[rule]]",
                        other.origin
                    ),
                );
            }
            if !role.examples.matching.is_empty() && role.rules(&[]).is_empty() {
                report(
                    role.origin,
                    format!("the role `{name}` has no limit for its examples to match"),
                );
            }
        }
    }
    problems
}

/// Lists that nothing uses, and whose names are close to a preset's.
pub fn misspelt_lists(policy: &Policy) -> Vec<String> {
    let mut notes = Vec::new();
    for layer in &policy.layers {
        let (shipped, own): (Vec<&PolicyFile>, Vec<_>) =
            layer.files.iter().partition(|file| file.is_shipped());
        let presets = shipped.iter().filter(|file| !file.roles.is_empty());
        let known: Vec<_> =
            presets.flat_map(|file| file.lists.entries()).map(|(name, _)| name.0).collect();
        let used = policy.list_names_in_use();
        for (name, _) in own.iter().flat_map(|file| file.lists.entries()) {
            let likely = closest(name, known.iter().copied());
            if let Some(likely) =
                likely.filter(|likely| *likely != name.0 && !used.contains(name.0))
            {
                notes.push(format!(
                    "nothing uses the list `{name}` of {}; did you mean `{likely}`?",
                    layer.file
                ));
            }
        }
    }
    notes
}
