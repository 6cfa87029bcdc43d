//! A call in inline code, performed as its entry in the program table says.

use super::{Arguments, Reader};
use crate::analyse::origin::Provenance;
use crate::analyse::program::{acts_for, parse};
use crate::analyse::unknown;
use crate::data::built_in::PROGRAMS;
use crate::data::format::program::Act;
use crate::model::effect::Data;
use crate::model::run::{Opt, Word};
use crate::text::marks;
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
        receiver: Option<String>,
        arguments: Arguments,
    ) -> String {
        let Arguments { mut values, named } = arguments;
        let inputs: String = receiver
            .iter()
            .chain(&values)
            .chain(named.iter().map(|(_, value)| value))
            .map(String::as_str)
            .collect();
        let Some((name, is_method)) = self.listed(path, receiver.is_some()) else {
            return marks::blur(&inputs);
        };
        values.splice(..0, receiver.filter(|_| is_method));
        let (mut run, entries) =
            parse([name, "--".into()].into_iter().chain(values).map(Word::from).collect());
        let option = |(name, value)| Opt {
            written: format!("--{name}"),
            names: "-",
            value: Some(value),
            word: 1,
        };
        run.options.extend(named.into_iter().map(option));
        let acts = acts_for(&mut run, &entries);
        let mut result = String::new();
        self.analyser.perform(&run, &acts, &unknown(), &mut result);

        let carried: BTreeSet<char> = result.chars().collect();
        self.account_for(&inputs.replace(|mark| carried.contains(&mark), ""));
        if acts.iter().any(|act| matches!(act, Act::Prints(_) | Act::Code(_) | Act::Runs(_))) {
            let origins = &self.analyser.origins;
            let is_content = |&mark: &char| match origins.of(mark) {
                Some(Provenance::Data { data, .. }) => !matches!(data, Data::Variable(_)),
                _ => false,
            };
            self.unaccounted.extend(result.chars().filter(is_content));
        }
        result
    }

    /// From here on the value's flow is understood, so only a real print reveals it.
    pub(super) fn account_for(&mut self, value: &str) {
        for mark in value.chars().filter(|&c| marks::is_unknown(c)) {
            self.unaccounted.remove(&mark);
        }
    }
}
