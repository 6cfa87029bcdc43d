//! `break` and `continue`, which carry the state to the end of a loop or of its round.

use super::syntax::Node;
use super::{Exit, Shell};
use crate::analyse::state::{Checkpoint, Delta};
use crate::text::marked::{Marked, MarkedStr};

/// A loop that is running, with what had changed in it at each jump.
pub struct Loop {
    start: Checkpoint,
    /// How many functions deep it is.
    frames: usize,
    broken: Vec<Delta>,
    continued: Vec<Delta>,
}

impl Shell<'_, '_> {
    pub(super) fn in_loop(&mut self, rounds: impl FnOnce(&mut Self)) {
        let (start, frames) = (self.world.state.checkpoint(), self.frames.len());
        let landing = self.landing();
        let (broken, continued) = Default::default();
        self.departures.loops.push(Loop { start, frames, broken, continued });
        rounds(self);
        self.land(landing);
        let mut ends = self.departures.loops.pop().map(|own| own.broken).unwrap_or_default();
        if !ends.is_empty() {
            let state = &mut self.world.state;
            ends.push(state.changes_since(start));
            state.roll_back(start);
            state.join(&ends);
        }
    }

    pub(super) fn round(&mut self, body: &Node, input: &MarkedStr, output: &mut Marked) {
        let (before, departed) = (self.world.state.checkpoint(), self.departures.count());
        let exit = self.node(body, input, output);
        let Some(own) = self.departures.loops.last_mut() else { return };
        let mut ends = std::mem::take(&mut own.continued);
        if !ends.is_empty() || exit.ends_shell && !own.broken.is_empty() {
            ends.extend(self.end_branch(before, departed, exit).map(|(changes, _)| changes));
            self.world.state.join(&ends);
        }
    }

    /// If it is not plain where the jump leads, any state so far may arrive there.
    pub(super) fn jump(&mut self, breaks: bool, levels: Option<&MarkedStr>) -> Exit {
        let levels = levels.map_or(Some(1), |levels| levels.view().parse::<usize>().ok());
        let loops = &mut self.departures.loops;
        let target = levels.and_then(|levels| loops.len().checked_sub(levels));
        let target = target.and_then(|at| loops.get_mut(at));
        let Some(target) = target.filter(|target| target.frames == self.frames.len()) else {
            self.departures.jumps += 1;
            return Exit::success();
        };
        let ends = if breaks { &mut target.broken } else { &mut target.continued };
        ends.push(self.world.state.changes_since(target.start));
        Exit { ends_shell: true, ..Exit::success() }
    }
}
