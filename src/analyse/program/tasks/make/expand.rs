//! References such as `$(NAME)` and `$(NAME:.c=.o)`.

use super::{Make, functions};
use crate::secrets::names;
use crate::text::marked::{Mark, Marked, MarkedStr};
use crate::text::wildcard;

/// Make's own variables, and those that say which server is meant.
const SET_ELSEWHERE: &str = "{MAKE*,SHELL,CC,CXX,CPP,AR,AS,LD,*URL,*URI,*DSN,*HOST*,*DATABASE*}";

/// The position of the first of `wanted` that is not inside brackets.
pub fn find_outside(text: &str, wanted: &[char]) -> Option<usize> {
    let mut open = 0_usize;
    text.find(|c| {
        let is_found = open == 0 && wanted.contains(&c);
        match c {
            '(' | '{' => open += 1,
            ')' | '}' => open = open.saturating_sub(1),
            _ => {}
        }
        is_found
    })
}

/// A function's arguments, of which the last takes all further commas.
pub fn split_outside(mut text: &str, most: usize) -> Vec<&str> {
    let mut parts = Vec::new();
    while let Some(at) = find_outside(text, &[',']).filter(|_| parts.len() + 1 < most) {
        parts.push(&text[..at]);
        text = &text[at + 1..];
    }
    parts.push(text);
    parts
}

/// The reference that follows a `$`, and the rest.
fn split_reference(text: &str) -> (&str, &str) {
    let (open, close) = match text.chars().next() {
        Some('(') => ('(', ')'),
        Some('{') => ('{', '}'),
        other => return text.split_at(other.map_or(0, char::len_utf8)),
    };
    let mut depth = 0;
    let end = text.find(|c| {
        depth += i32::from(c == open) - i32::from(c == close);
        depth == 0
    });
    end.map_or((&text[1..], ""), |end| (&text[1..end], &text[end + 1..]))
}

pub fn unknown() -> String {
    MarkedStr::UNKNOWN.view().into()
}

impl Make<'_, '_, '_> {
    pub(super) fn expand(&mut self, mut text: &str) -> String {
        if !text.contains('$') {
            return text.into();
        }
        if !self.descend() {
            return unknown();
        }
        let mut expanded = String::new();
        while let Some((before, after)) = text.split_once('$') {
            let reference;
            (reference, text) = split_reference(after);
            let value = if reference == "$" { "$".into() } else { self.reference(reference) };
            if !self.call.world.spend(1 + value.len() / 16) {
                break;
            }
            expanded.extend([before, &value]);
        }
        self.depth -= 1;
        expanded + text
    }

    fn reference(&mut self, inside: &str) -> String {
        if let Some((name, arguments)) = inside.split_once([' ', '\t'])
            && name.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-')
        {
            return self.function(name, arguments.trim_start());
        }
        let inside = self.expand(inside);
        let substitution =
            inside.split_once(':').and_then(|(name, rest)| Some((name, rest.split_once('=')?)));
        let Some((name, (from, to))) = substitution else { return self.value(&inside) };
        let any = if from.contains('%') { "" } else { "%" };
        functions::substitute(&[any, from].concat(), &[any, to].concat(), &self.value(name))
    }

    pub(super) fn value(&mut self, name: &str) -> String {
        match self.variables.get(name).cloned() {
            Some(variable) if variable.is_expanded => variable.text.to_string(),
            Some(_) if self.expanding.iter().any(|outer| outer == name) => unknown(),
            Some(variable) => {
                self.expanding.push(name.into());
                let value = self.expand(&variable.text);
                self.expanding.pop();
                value
            }
            None if name.starts_with(['@', '<', '*', '^']) && name.len() == 2 => {
                let part =
                    if name.ends_with('D') { "patsubst %/,%,$(dir" } else { "strip $(notdir" };
                self.expand(&format!("$({part} ${}))", &name[..1]))
            }
            None if name.bytes().all(|byte| byte.is_ascii_digit()) => String::new(),
            None if self.is_empty_by_default(name) => String::new(),
            None => self.call.world.value_of(name).view().into(),
        }
    }

    /// The agent's shell may have secrets and addresses that the hook's own environment lacks.
    fn is_empty_by_default(&mut self, name: &str) -> bool {
        self.unset_is_empty
            && crate::text::is_variable_name(name)
            && !wildcard::matches(SET_ELSEWHERE, name)
            && !names::is_suspect(name)
            && self.call.world.facts.env(name).is_none()
            && self.call.world.environment(name).is_none()
    }

    /// What a condition sees, if that is known. A variable that nobody has set is empty there.
    pub(super) fn settled(&mut self, text: &str) -> Option<String> {
        let expanded = Marked::from_view(self.expand(text));
        let world = &self.call.world;
        let is_unset = |c| {
            let name = Mark::in_view(c).and_then(|mark| world.provenances.variable(mark));
            name.is_some_and(|name| {
                world.facts.env(name).is_none() && !self.variables.contains_key(name)
            })
        };
        let value =
            Marked::from_view(world.provenances.resolve(&expanded).view().replace(is_unset, ""));
        value.is_known().then(|| value.view().trim().to_owned())
    }
}
