//! From a call to its effects. It knows no policy and no host.
//!
//! As in the crate, each module may use only those that are declared before it.

mod state;

mod files;

mod selection;

mod trace;

mod provenance;

mod world;

mod program;

mod shell;

mod tool_input;

mod tool;

mod action;

mod visits;

pub use program::inline::tokens;
pub use program::{ClientReader, Invocation};
pub use tool::may_run_commands;
pub use world::network::host_of;

use crate::machine::Facts;
use crate::model::call::Call;
use crate::model::effect::{Effect, Kind};
use crate::model::fault::Fault;
use world::World;

#[derive(Debug, Default)]
pub struct Analysis {
    pub effects: Vec<Effect>,
    pub visits: visits::Visits,
    /// Whether a program runs that may change files beyond the effects.
    pub has_unseen_effects: bool,
}

pub fn analyse(call: &Call, facts: &dyn Facts, clients: ClientReader) -> Result<Analysis, Fault> {
    let mut world = World::new(call, facts);
    let mut session = shell::Session::new(clients);
    world.trace.emit(Kind::Call);
    action::perform(&call.action, &mut world, &mut session);
    // The last step may have been the one that was too much.
    world.spend(0);
    let withheld = std::mem::take(&mut world.withheld.words);
    let withholds = !withheld.is_empty();
    if withholds {
        let kind = Kind::Withhold(withheld.into());
        world.trace.effects.insert(1, Effect::bare(kind));
    }
    let mut visits = visits::visits(&world);
    // The rules of a visited project quote the call too.
    visits.values_mut().filter(|_| withholds).for_each(|effects| effects.insert(0, 1));
    let has_unseen_effects = world.files().is_disturbed;
    let analysis = Analysis { effects: world.trace.effects, visits, has_unseen_effects };
    world.trace.fault.map_or(Ok(analysis), Err)
}
