//! Containers' named volumes. Rules see what is found out here as further options of the run.

use super::Invocation;
use crate::analyse::state::{Key, Value};
use crate::text::marked::MarkedStr;

impl Invocation<'_, '_> {
    pub(super) fn create_volume(&mut self) {
        if let Some(name) = self.run.arguments().next() {
            self.world.state.set(self.volume_key(&name.text), Value::On);
            self.may_fail();
        }
    }

    pub(super) fn remove_volumes(&mut self) {
        if self.run.arguments().next().is_some()
            && self.run.arguments().all(|name| self.is_new_volume(&name.text))
        {
            self.show_option("--new-volumes", None, self.world.trace.effects.len());
        }
    }

    /// The container has emptied a volume, and its effects start at `first`.
    pub(super) fn empty_volume(&mut self, name: &MarkedStr, first: usize) {
        if !self.is_new_volume(name) {
            self.show_option("--emptied-volume", Some(name), first);
        }
    }

    fn is_new_volume(&self, name: &MarkedStr) -> bool {
        !name.contains(MarkedStr::UNKNOWN)
            && self.world.is_local()
            && self.world.state.is_on(&self.volume_key(name))
    }

    fn volume_key(&self, name: &MarkedStr) -> Key {
        let daemon = self.run.values("--host").chain(self.run.values("--context")).last();
        Key::Made([&*self.run.program, daemon.map_or("", |it| it.view()), name.view()].join(" "))
    }
}
