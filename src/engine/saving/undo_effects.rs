//! An agent's `hx-hook undo` is judged as the writes that it would make.

use crate::data::format::condition::Unknown;
use crate::machine::Facts;
use crate::model::effect::{Effect, Kind, Target};
use crate::model::run::Run;
use crate::store::undo::wanted;

pub(super) fn is_by_undo(effect: &Effect) -> bool {
    let is_undo = |run: &Run| run.program == "hx-hook" && run.is("hx-hook undo");
    effect.by.as_deref().is_some_and(is_undo)
}

/// The program table gives a write for each operand, which may be an id or a folder.
pub fn add_effects_of_undo(effects: &mut Vec<Effect>, facts: &dyn Facts) {
    for at in 0..effects.len() {
        let effect = &effects[at];
        let Kind::Write { target, .. } = &effect.kind else { continue };
        if !is_by_undo(effect) {
            continue;
        }
        let mut kinds = vec![Kind::Unknown(Unknown::TooComplex)];
        if target.is_known {
            let write = |(file, _): (&str, _)| Kind::Write {
                target: Target::file(file.to_owned()),
                replaces: true,
            };
            kinds = wanted(facts, &target.path).differing().map(write).collect();
        }
        let added: Vec<_> =
            kinds.into_iter().map(|kind| Effect { kind, ..effect.clone() }).collect();
        effects[at].kind = Kind::Run;
        effects.extend(added);
    }
}
