//! A call in inline code, performed as its entry in the program table says.

use super::{Arguments, Reader};
use crate::analyse::program::{Invocation, acts_for, parse};
use crate::analyse::provenance::Provenance;
use crate::data::built_in::PROGRAMS;
use crate::data::format::program::Act;
use crate::model::effect::Data;
use crate::model::run::{Opt, Word};
use crate::text::marked::{Marked, MarkedStr};
use std::collections::BTreeSet;

impl Reader<'_, '_> {
    /// The table's name for a call, and whether the receiver is its first operand.
    pub(super) fn listed(&self, path: &str, has_receiver: bool) -> Option<(String, bool)> {
        let method = path.rsplit('.').next().unwrap_or(path);
        let qualified = path.rmatch_indices('.').nth(1).map_or(path, |(at, _)| &path[at + 1..]);
        let own =
            if has_receiver { (format!(".{method}"), true) } else { (format!("^{path}"), false) };
        let names = [own, (qualified.into(), false), (method.into(), false)].into_iter();
        let mut names = names.map(|(name, is_method)| {
            (format!("{:?}:{name}", self.language).to_lowercase(), is_method)
        });
        names.find(|(name, _)| PROGRAMS.get(name).is_some())
    }

    pub(super) fn call(
        &mut self,
        path: &str,
        receiver: Option<Marked>,
        arguments: Arguments,
    ) -> Marked {
        let Arguments { mut values, named } = arguments;
        let inputs: Marked =
            receiver.iter().chain(&values).chain(named.iter().map(|(_, value)| value)).collect();
        let Some((name, is_method)) = self.listed(path, receiver.is_some()) else {
            return inputs.blurred();
        };
        values.splice(..0, receiver.filter(|_| is_method));
        let (mut run, entries) =
            parse([name.into(), "--".into()].into_iter().chain(values).map(Word::from).collect());
        let option = |(name, value)| Opt {
            written: format!("--{name}"),
            names: "-",
            value: Some(value),
            word: 1,
        };
        run.options.extend(named.into_iter().map(option));
        let acts = acts_for(&mut run, &entries);
        let mut result = Marked::new();
        let before = self.world.state.checkpoint();
        let call = Invocation::new(self.world, self.launcher, &run, &acts, MarkedStr::UNKNOWN);
        call.perform(&mut result);
        if self.branches {
            self.world.state.widen(before);
        }

        let carried: BTreeSet<_> = result.marks().collect();
        self.account_for(&Marked::from_iter(inputs.marks().filter(|mark| !carried.contains(mark))));
        if acts.iter().any(|act| matches!(act, Act::Prints(_) | Act::Code(_) | Act::Runs(_))) {
            let data = |mark| self.world.provenances.of(mark).and_then(Provenance::data);
            let is_content =
                |&mark: &_| data(mark).is_some_and(|data| !matches!(data, Data::Variable(_)));
            self.unaccounted.extend(carried.into_iter().filter(is_content));
        }
        result
    }

    /// From here on the value's flow is understood, so only a real print reveals it.
    pub(super) fn account_for(&mut self, value: &MarkedStr) {
        for mark in value.marks() {
            self.unaccounted.remove(&mark);
        }
    }
}
