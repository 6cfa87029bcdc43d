//! While a file's rules are unknown, every call needs a person, except a look at that file.

use super::wording::LONGEST_DETAIL;
use super::{Policy, Problem};
use crate::model::decision::{Finding, Verdict};
use crate::model::effect::{Data, Effect, Kind};
use crate::secrets::redact;

const RULE: &str = "policy.broken";
const ADVICE: &str = "Fix that file; `hx-hook check` shows the place.";

pub fn finding(problem: &Problem) -> Finding {
    let cause = redact::excerpt(&problem.to_string(), LONGEST_DETAIL);
    let reason = format!("{}, so its rules are unknown.", cause.trim_end_matches('.'));
    let reason = reason.replace("?, so its", "? Until then its");
    Finding { origin: problem.origin, ..Finding::fixed(Verdict::Ask, RULE, reason, ADVICE) }
}

pub fn is_only_read(policy: &Policy, effects: &[Effect]) -> bool {
    let is_broken = |file: &str| policy.broken.iter().any(|problem| *problem.origin.file == *file);
    let reads = |effect: &Effect| match &effect.kind {
        Kind::Reveal { data: Data::File(file), to: None } => is_broken(&file.path),
        _ => false,
    };
    let is_harmless =
        |effect: &Effect| reads(effect) || matches!(effect.kind, Kind::Call | Kind::Run);
    let runs = effects.iter().filter(|effect| matches!(effect.kind, Kind::Run)).count();
    runs <= 1 && effects.iter().any(reads) && effects.iter().all(is_harmless)
}
