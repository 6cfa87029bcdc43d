//! Where unknown text comes from, so that it can be followed to the output or the network.

use super::program::find::Selection;
use super::{Analyser, Context};
use crate::data::format::condition::{Place, Unknown};
use crate::model::effect::{Data, Effect, Kind};
use crate::secrets::redact;
use crate::text::marks;
use std::{borrow::Cow, collections::BTreeMap, rc::Rc};

#[derive(Clone)]
pub enum Provenance {
    Data {
        data: Data,
        context: Context,
        /// A variable's likely value, good for finding a path or a database.
        hint: Option<String>,
    },
    Download,
    Decoded,
    /// The paths that `find` lists.
    Found(Rc<Selection>),
}

#[derive(Default)]
pub struct Provenances {
    all: Vec<Provenance>,
    inherited: BTreeMap<(String, Place), char>,
}

impl Provenances {
    pub fn of(&self, mark: char) -> Option<&Provenance> {
        self.all.get(marks::number(mark)?)
    }

    pub fn within<'a>(&'a self, text: &'a str) -> impl Iterator<Item = &'a Provenance> {
        let marked = if marks::any_in(text) { text } else { "" };
        marked.chars().filter_map(|mark| self.of(mark))
    }

    /// The origin of a text that is one mark and nothing else.
    pub fn sole(&self, text: &str) -> Option<&Provenance> {
        let mut chars = text.trim_ascii().chars();
        chars.next().filter(|_| chars.next().is_none()).and_then(|mark| self.of(mark))
    }

    /// Puts each variable's likely value in its place.
    pub fn resolve<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if !marks::any_in(text) {
            return text.into();
        }
        let mut resolved = String::new();
        for c in text.chars() {
            match self.of(c) {
                Some(Provenance::Data { hint: Some(hint), .. }) => resolved.push_str(hint),
                _ => resolved.push(c),
            }
        }
        resolved.into()
    }
}

impl Analyser<'_> {
    pub(super) fn mark(&mut self, origin: Provenance) -> char {
        let Some(mark) = marks::numbered(self.origins.all.len()) else {
            self.spend(usize::MAX);
            return marks::UNKNOWN;
        };
        self.origins.all.push(origin);
        mark
    }

    pub(super) fn mark_data(&mut self, data: Data, hint: Option<String>) -> char {
        let hint = hint.map(|hint| self.origins.resolve(&hint).into_owned());
        self.mark(Provenance::Data { data, context: self.context.clone(), hint })
    }

    /// A hint may end up in a report, so it keeps a secret's place but never the secret.
    pub(super) fn hint_for(&self, name: &str, value: &str) -> Option<String> {
        if value.contains("://") {
            return Some(redact::secrets(value));
        }
        let is_file = || self.facts.exists(&self.absolute(value));
        (!redact::is_secret_name(name) || is_file()).then(|| value.to_owned())
    }

    /// The value of a variable that the call has not set.
    pub(super) fn inherited(&mut self, name: &str) -> char {
        let key = (name.to_owned(), self.context.place);
        if let Some(&mark) = self.origins.inherited.get(&key) {
            return mark;
        }
        let hint = self.facts.env(name).filter(|value| self.is_local() && !value.is_empty());
        let hint = hint.and_then(|value| self.hint_for(name, &value));
        let hint = hint.or_else(|| (name == "TMPDIR").then(|| "/tmp".into()));
        // Whatever its file is called, and whether or not the hook is given the variable.
        let hint = (name == "PASEO_CLI").then(|| "paseo".into()).or(hint);
        let mark = self.mark_data(Data::Variable(name.to_owned()), hint);
        self.origins.inherited.insert(key, mark);
        mark
    }

    /// `text` reaches the agent or, with `to`, a network host.
    pub(super) fn reveal(&mut self, text: &str, to: Option<&str>) {
        if !marks::any_in(text) {
            return;
        }
        for mark in marks::blur(text).chars() {
            let Some(Provenance::Data { data, context, hint }) = self.origins.of(mark) else {
                continue;
            };
            let by = match to {
                Some(_) => self.context.by.clone(),
                None => context.by.clone(),
            };
            let kind = Kind::Reveal { data: data.clone(), to: to.map(str::to_owned) };
            self.analysis.effects.push(Effect { kind, by, place: context.place });
            if let Some(hint) = hint.clone() {
                self.reveal(&hint, to);
            }
        }
    }

    /// `code` is about to be run, and its unknown parts may be anything.
    pub(super) fn note_unknown_code(&mut self, code: &str) {
        let foreign = self.origins.within(code).find_map(|origin| match origin {
            Provenance::Download => Some(Unknown::DownloadedCode),
            Provenance::Decoded => Some(Unknown::DecodedCode),
            _ => None,
        });
        self.emit(Kind::Unknown(foreign.unwrap_or(Unknown::ComputedCode)));
    }
}
