//! A trap's code may run at any later point, so it is judged where it is set and as the shell ends.

use super::Shell;
use crate::analyse::state::lasting;
use crate::analyse::world::Actor;
use crate::model::effect::{Effect, Kind};
use crate::text::marked::{Marked, MarkedStr};

impl Shell<'_, '_> {
    pub(super) fn trap(&mut self, operands: &[&MarkedStr], input: &MarkedStr, output: &mut Marked) {
        let [code, conditions @ ..] = operands else { return };
        if *code == "-" || code.is_empty() {
            return self.departures.traps.clear();
        }
        let before = self.world.state.checkpoint();
        self.perhaps(|this| this.subshell(|this| this.evaluate(code, input, output)));
        if !conditions.iter().any(|condition| matches!(condition.view(), "DEBUG" | "RETURN")) {
            self.departures.changes.push(lasting(self.world.state.changes_since(before)));
            self.departures.exits += 1;
            self.departures.traps.push(Marked::from(*code));
            self.world.state.roll_back(before);
        }
    }

    pub(super) fn run_traps(&mut self) {
        for code in std::mem::take(&mut self.departures.traps) {
            let (seen, mut output) = (self.world.trace.effects.len(), Marked::new());
            self.perhaps(|this| {
                this.subshell(|this| this.evaluate(&code, MarkedStr::UNKNOWN, &mut output))
            });
            self.world.reveal(&output, None);
            // A function's own variables are gone by now, and were judged where the trap was set.
            let is_doubt = |effect: &mut Effect| matches!(&effect.kind, Kind::Delete { target, .. } if !target.is_known);
            self.world.trace.effects.extract_if(seen.., is_doubt).for_each(drop);
        }
    }
}
