//! What the variable of a loop, or of a callback over a list, holds.

use super::Reader;
use super::expression::Tokens;
use super::listing::test_in;
use super::tokens::Token::{self, Name, Symbol};
use crate::analyse::provenance::Provenance;
use crate::data::format::condition::Secret;
use crate::model::effect::Data;
use crate::text::marked::{Mark, Marked, MarkedStr};

impl Reader<'_, '_> {
    /// A comprehension uses its variable before the `for` that binds it.
    pub(super) fn bind_ahead(&mut self, bracketed: Tokens) {
        let mut depth = 0;
        let is_own_loop = |token: &Token| {
            depth += i32::from(matches!(token, Symbol('(' | '[' | '{')))
                - i32::from(matches!(token, Symbol(')' | ']' | '}')));
            depth < 0 || depth == 0 && *token == Name("for")
        };
        if let Some(at) = bracketed.iter().take(64).position(is_own_loop)
            && bracketed[at] == Name("for")
            && self.depth < 4
        {
            self.bind_loop(&mut &bracketed[at + 1..]);
        }
    }

    /// `for a, b in source`: the last name takes the values.
    pub(super) fn bind_loop(&mut self, rest: &mut Tokens) -> Marked {
        let end = rest.iter().take(8).position(|token| matches!(token, Name("in" | "of")));
        let Some((names, [_, Name("await"), first, after @ ..] | [_, first, after @ ..])) =
            end.map(|end| rest.split_at(end))
        else {
            return Marked::unknown();
        };
        *rest = after;
        let source = self.term(first, rest);
        if source.ends_with(Mark::SOME_NAMES) && names.len() > 1 {
            // `for folder, folders, files in os.walk(…)`.
            let mut value = source;
            for token in names {
                if let Name(name) = token {
                    self.bind_element(name, &std::mem::replace(&mut value, Mark::STAR.into()));
                }
            }
        } else if let Some(Name(name)) = names.iter().rfind(|token| matches!(token, Name(_))) {
            self.bind_element(name, &source);
        }
        if let [Name("if"), test @ ..] = *rest {
            self.narrow_entries(test);
        }
        Marked::unknown()
    }

    /// `list.forEach(([a, b]) => …)` likewise.
    pub(super) fn bind_callback(&mut self, list: &MarkedStr, call: Tokens) {
        let arrow = call.windows(2).take(10).position(|pair| pair == [Symbol('='), Symbol('>')]);
        let parameters = &call[..arrow.unwrap_or(0)];
        let mut names = parameters.iter().filter(|token| matches!(token, Name(_)));
        if let Some(Name(name)) =
            if parameters.contains(&Symbol('[')) { names.next_back() } else { names.next() }
        {
            self.bind_element(name, list);
            // In `entry => test && step`, the test chooses entries as an `if` would.
            let body = test_in(&call[arrow.map_or(0, |at| at + 2)..], "&?");
            if matches!(call.get(arrow.unwrap_or(0) + 2 + body.len()), Some(Symbol('&' | '?'))) {
                self.narrow_entries(body);
            }
        }
    }

    fn bind_element(&mut self, name: &str, list: &MarkedStr) {
        let elements: Vec<_> = list.split(Mark::SEPARATOR).collect();
        self.rounds = self.rounds.max(elements.len());
        let element = match self.world.provenances.sole(list) {
            // Looping over the environment itself gives only its names.
            Some(Provenance::Data { data: Data::Secret(Secret::Environment), .. }) => {
                Marked::from_iter([Mark::EVERY_NAME, Mark::UNKNOWN])
            }
            _ => elements[self.round % elements.len()].to_owned(),
        };
        self.entries.extend(element.has_wildcards().then(|| name.to_owned()));
        self.bind(name, element);
    }
}
