//! Variables, and the environment that programs get.

use super::World;
use crate::analyse::state::{Cell, Exported, Key, Value};
use crate::data::built_in::PROGRAMS;
use crate::data::format::condition::{Place, Secret};
use crate::model::call::{Action, Search};
use crate::model::effect::Data;
use crate::model::run::Export;
use crate::secrets::{names, redact, values};
use crate::text::marked::{Mark, Marked, MarkedStr};
use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

#[derive(Default)]
pub struct Environment {
    /// The mark of each variable that was used without being set.
    inherited: BTreeMap<(String, Place), Mark>,
    /// Every name that the call has exported, on any branch.
    names: BTreeSet<Rc<str>>,
    /// What [`World::exports`] gave last, and for which version of the state.
    latest: (usize, Rc<Vec<Export>>),
    /// Whether it may hold variables that neither the hook's own has, nor the call names.
    is_opaque: bool,
    /// Such code may have given any variable any value.
    pub has_met_unknown_code: bool,
}

impl World<'_> {
    pub fn value_of(&mut self, name: &str) -> Marked {
        if let Some(cell) = self.state.get(&Key::variable(name)) {
            match cell.only().filter(|_| !self.state.may_be_unseen(cell)).map(Value::text) {
                None => return cell.blurred(),
                Some(Some(value)) => {
                    let value = value.to_owned();
                    // The state keeps each earlier value too, so `x+=…` costs as much as `x` is long.
                    return if self.spend(value.len() / 32) { value } else { value.blurred() };
                }
                Some(None) => {}
            }
        }
        match name {
            "PWD" => self.cwd().into_owned(),
            "HOME" => self.facts.home().into(),
            "BASH_SOURCE" => self.value_of("0"),
            _ if crate::text::is_variable_name(name) => self.inherited(name).into(),
            _ => Marked::unknown(),
        }
    }

    pub fn value_named(&mut self, name: &MarkedStr) -> Marked {
        name.known().map_or_else(Marked::unknown, |name| self.value_of(&name))
    }

    /// As opposed to a list or a file, of which a few elements are more than a few characters.
    pub fn is_one_variable(&self, value: &MarkedStr) -> bool {
        let mut inherited = self.environment.inherited.values();
        inherited.any(|&mark| *Marked::from(mark) == *value)
    }

    /// The value of a variable that the call has not set.
    fn inherited(&mut self, name: &str) -> Mark {
        let key = (name.to_owned(), self.place());
        if let Some(&mark) = self.environment.inherited.get(&key) {
            return mark;
        }
        // Such a program is known whatever its file is called, and whether or not the hook has the variable.
        let program = PROGRAMS.aliases.get(&["$", name].concat()).map(|program| program.0.into());
        let value = || self.facts.env(name).filter(|value| self.is_local() && !value.is_empty());
        let hint = program.or_else(|| self.hint_for(name, &value()?));
        let hint = hint.or_else(|| (name == "TMPDIR").then(|| "/tmp".into()));
        let mark = self.mark_data(Data::Variable(name.to_owned()), hint);
        self.environment.inherited.insert(key, mark);
        mark
    }

    /// A hint may end up in a report, so it keeps a secret's place but never the secret.
    pub fn hint_for(&self, name: &str, value: &str) -> Option<Marked> {
        if value.contains("://") {
            return Some(redact::secrets(value).into());
        }
        let is_file = || self.facts.exists(&self.absolute(&Marked::from(value)).plain());
        (!names::is_suspect(name) || is_file()).then(|| value.into())
    }

    /// Sets a variable for the programs that are started from here on.
    pub fn export(&mut self, name: &str, value: Marked) {
        let name = Rc::<str>::from(name);
        let cell =
            Cell { values: vec![value.into()], exported: Exported::Yes, level: self.state.level };
        self.environment.names.insert(Rc::clone(&name));
        self.state.put(Key::Variable(name), cell);
    }

    /// The value that a program would find in its environment, if there is any sign of one.
    pub fn environment(&mut self, name: &str) -> Option<Marked> {
        let is_set = self.state.values(&Key::variable(name)) != [Value::Initial];
        let value = self.value_of(name);
        let value = self.provenances.resolve(&value).into_owned();
        Some(value).filter(|value| !value.is_empty() && (is_set || value.is_known()))
    }

    /// The same, but unknown wherever there is doubt, and empty for a variable that is not exported.
    pub fn exported_value(&self, name: &str) -> Marked {
        let cell = self.state.get(&Key::variable(name));
        match cell.map(|cell| (cell.exported, &cell.values[..])) {
            Some((Exported::Yes, [Value::Text(text)])) => {
                self.provenances.resolve(text).into_owned()
            }
            Some((Exported::No, [Value::Text(_)])) => Marked::new(),
            None | Some((_, [Value::Initial])) if !self.environment.has_met_unknown_code => {
                self.facts.env(name).unwrap_or_default().into()
            }
            _ => Marked::unknown(),
        }
    }

    /// From here on, programs may get variables that the analysis does not see.
    pub fn obscure_environment(&mut self) {
        self.environment.is_opaque = true;
    }

    /// What a search of the environment prints, if that can be told.
    pub fn variables_found_by(&mut self, filter: &Search) -> Option<Marked> {
        // The shell's profile may set more than the hook has.
        let is_loose = filter.patterns.iter().any(|pattern| names::may_find_secrets(pattern));
        // A call that goes on to mask `PASSWORD=` expects secrets among its results.
        let Action::Shell(command) = &self.call.action else { return None };
        if !self.spend(command.len() / 16)
            || command.split(|c: char| !c.is_alphanumeric() && c != '_').any(names::is_secret)
        {
            return None;
        }
        let patterns = filter.compiled().filter(|_| !self.environment.is_opaque && !is_loose)?;
        let exports = self.exports();
        let exported = exports
            .iter()
            .map(|export| (export.name.to_string(), export.value.plain().into_owned()));
        let mut printed = Marked::unknown();
        for (name, value) in self.facts.variables().into_iter().chain(exported) {
            let line = format!("{name}={value}");
            if patterns.iter().any(|pattern| pattern.is_match(&line)) {
                printed += &self.value_of(&name).blurred();
                if !names::is_secret(&name) && !values::credentials(&line).is_empty() {
                    printed.push_mark(self.mark_data(Data::Secret(Secret::Credential), None));
                }
            }
        }
        Some(printed)
    }

    /// Each value that the call may have exported to a program that starts now.
    pub fn exports(&mut self) -> Rc<Vec<Export>> {
        if self.environment.latest.0 != self.state.exports_version {
            let mut exports = Vec::new();
            for name in &self.environment.names {
                let cell = self.state.get(&Key::Variable(Rc::clone(name)));
                let exported = cell.filter(|cell| cell.exported != Exported::No);
                for value in exported.into_iter().flat_map(|cell| &cell.values) {
                    let Value::Text(text) = value else { continue };
                    let value = match self.provenances.resolve(text) {
                        Cow::Borrowed(_) => Rc::clone(text),
                        Cow::Owned(resolved) => Rc::new(resolved),
                    };
                    exports.push(Export { name: Rc::clone(name), value });
                }
            }
            self.spend(self.environment.names.len() / 4 + exports.len());
            self.environment.latest = (self.state.exports_version, Rc::new(exports));
        }
        Rc::clone(&self.environment.latest.1)
    }
}
