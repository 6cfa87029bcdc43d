//! A trap's code may run at any later point, so it is judged where it is set and as the shell ends.

use super::Shell;
use crate::analyse::state::{Key, lasting};
use crate::analyse::world::Actor;
use crate::model::effect::{Effect, Kind};
use crate::text::marked::{Marked, MarkedStr};

const NUMBERED: [(&str, &str); 5] =
    [("0", "EXIT"), ("1", "HUP"), ("2", "INT"), ("3", "QUIT"), ("15", "TERM")];

pub struct Trap {
    code: Marked,
    /// One for each of its conditions.
    resets: Vec<Key>,
}

fn reset_of(condition: &MarkedStr) -> Key {
    let name = condition.view().to_ascii_uppercase();
    let named = NUMBERED.iter().find(|(number, _)| *number == name).map(|(_, name)| *name);
    Key::TrapReset(named.unwrap_or(name.trim_start_matches("SIG")).into())
}

impl Shell<'_, '_> {
    pub(super) fn trap(&mut self, operands: &[&MarkedStr], input: &MarkedStr, output: &mut Marked) {
        let [code, conditions @ ..] = operands else { return };
        let has_no_code = conditions.is_empty() || code.view().parse::<u8>().is_ok();
        let is_reset = has_no_code || *code == "-" || code.is_empty();
        let named = if has_no_code { operands } else { conditions };
        let resets: Vec<_> = named.iter().map(|condition| reset_of(condition)).collect();
        resets.iter().for_each(|reset| self.world.state.switch(reset.clone(), is_reset));
        // A lone operand may also be a list of words that is not known.
        if is_reset && code.is_known() {
            return;
        }
        let before = self.world.state.checkpoint();
        self.perhaps(|this| this.subshell(|this| this.evaluate(code, input, output)));
        if !conditions.iter().any(|condition| matches!(condition.view(), "DEBUG" | "RETURN")) {
            self.departures.changes.push(lasting(self.world.state.changes_since(before)));
            self.departures.exits += 1;
            self.departures.traps.push(Trap { code: Marked::from(*code), resets });
            self.world.state.roll_back(before);
        }
    }

    pub(super) fn run_traps(&mut self) {
        for Trap { code, resets } in std::mem::take(&mut self.departures.traps) {
            if resets.iter().all(|reset| self.world.state.is_on(reset)) {
                continue;
            }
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
