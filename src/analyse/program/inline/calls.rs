//! A call in inline code, performed as its entry in the program table says.

use super::{Arguments, Reader};
use crate::analyse::program::{Invocation, acts_for, parse};
use crate::analyse::provenance::Provenance;
use crate::data::built_in::PROGRAMS;
use crate::data::format::program::{Act, Handler};
use crate::model::effect::Data;
use crate::model::run::{Opt, Word};
use crate::text::marked::{Mark, Marked, MarkedStr};
use crate::text::order;
use std::collections::BTreeSet;

/// In a file, only these unlisted calls are taken to return what they are given.
const CONVERSIONS: [&str; 20] = [
    "dumps",
    "dict",
    "repr",
    "format",
    "items",
    "values",
    "copy",
    "join",
    "split",
    "splitlines",
    "readline",
    "lower",
    "upper",
    "replace",
    "stringify",
    "entries",
    "inspect",
    "loads",
    "load",
    "parse",
];
/// The commands that these start print where the code itself does, unless that is redirected.
const SHARING_OUTPUT: [&str; 4] = ["system", "run", "call", "check_call"];

impl Reader<'_, '_> {
    /// The table's name for a call, and whether the receiver is its first operand.
    pub(super) fn listed(&self, path: &str, has_receiver: bool) -> Option<(String, bool)> {
        let (mut method, mut qualified) = (0, 0);
        for (at, &byte) in path.as_bytes().iter().enumerate() {
            if byte == b'.' {
                (method, qualified) = (at + 1, method);
            }
        }
        let own = if has_receiver { (".", method) } else { ("^", 0) };
        let names = [own, ("", qualified), ("", method)];
        let mut name = String::with_capacity(self.prefix.len() + path.len() + 1);
        for &(sign, start) in &names[..if method == qualified { 2 } else { 3 }] {
            name.clear();
            name.extend([&self.prefix, sign, &path[start..]]);
            name.make_ascii_lowercase();
            if PROGRAMS.get(&name).is_some() {
                return Some((name, sign == "."));
            }
        }
        None
    }

    pub(super) fn call(
        &mut self,
        path: &str,
        receiver: Option<Marked>,
        arguments: Arguments,
    ) -> Marked {
        if let Some(value) = self.listing(path, receiver.as_ref(), &arguments) {
            return value;
        }
        match (path, &arguments.values[..]) {
            // A client has the calls of its library.
            (
                "requests.Session" | "httpx.Client" | "httpx.AsyncClient" | "aiohttp.ClientSession",
                _,
            ) => {
                return Marked::from(Mark::MODULE) + MarkedStr::ascii("requests");
            }
            // SQLAlchemy's wrapper for SQL. Without an argument, the name is a response's body.
            ("text" | "sa.text" | "db.text" | "sqlalchemy.text", [sql]) => return sql.clone(),
            ("URL", [relative, base]) if base.starts_with('/') && !relative.contains(':') => {
                return base.parent().unwrap_or(base).join(relative)
                    + &Marked::from(if relative.ends_with('.') { "/" } else { "" });
            }
            _ if let Some(module) =
                receiver.as_ref().and_then(|it| it.strip_prefix(Mark::MODULE)) =>
            {
                return self.call(&format!("{}.{path}", module.view()), None, arguments);
            }
            _ => {}
        }
        let Arguments { mut values, named } = arguments;
        let inputs: Marked =
            receiver.iter().chain(&values).chain(named.iter().map(|(_, value)| value)).collect();
        let method = path.rsplit('.').next().unwrap_or(path);
        let Some((name, is_method)) = self.listed(path, receiver.is_some()) else {
            let is_carried = !self.is_file || CONVERSIONS.contains(&method);
            return if is_carried { inputs.blurred() } else { Marked::unknown() };
        };
        let shares_output = named.iter().any(|(_, value)| *value == "inherit")
            || SHARING_OUTPUT.contains(&method)
                && !named.iter().any(|(name, _)| name == "stdout" || name == "capture_output");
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
        let by = self.world.trace.context.by.clone();
        if !acts.iter().all(|act| matches!(act, Act::Says(_) | Act::Handler(Handler::JoinPath))) {
            let is_deleted = matches!(acts[..], [Act::Deletes(_) | Act::DeletesTree(_)]);
            for word in run.words.iter_mut().filter(|word| word.text.has_wildcards()) {
                word.text = self.entry_as_operand(&word.text, is_deleted);
            }
        }
        let mut result = Marked::new();
        let before = self.world.state.checkpoint();
        let call = Invocation::new(self.world, self.launcher, &run, &acts, self.input);
        call.perform(&mut result);
        self.world.trace.context.by = by;
        if self.branches && acts != [Act::Handler(Handler::ChangeFolder)] {
            self.world.state.widen(before);
        }

        let carried: BTreeSet<_> = order::inserted(result.marks());
        self.account_for(&Marked::from_iter(inputs.marks().filter(|mark| !carried.contains(mark))));
        let reads = |act: &Act| matches!(act, Act::Prints(_) | Act::Code(_) | Act::Runs(_));
        if acts.iter().any(reads) && (!self.is_file || shares_output) {
            self.may_print(&result);
        }
        result
    }

    /// The content in the value counts as printed, until it is accounted for.
    pub(super) fn may_print(&mut self, value: &MarkedStr) {
        let data = |mark| self.world.provenances.of(mark).and_then(Provenance::data);
        let is_content =
            |&mark: &_| data(mark).is_some_and(|data| !matches!(data, Data::Variable(_)));
        self.unaccounted.extend(value.marks().filter(is_content));
    }

    /// From here on the value's flow is understood, so only a real print reveals it.
    pub(super) fn account_for(&mut self, value: &MarkedStr) {
        for mark in value.marks() {
            self.unaccounted.remove(&mark);
        }
    }
}
