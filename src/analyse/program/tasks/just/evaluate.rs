//! The values of a justfile's expressions. What is not listed here is unknown.

use super::parse::{split, words};
use super::{DEEPEST, Invocation, Justfile, Values};
use crate::analyse::program::tasks::with_arguments;
use crate::text::marked::{Marked, MarkedStr};

fn between(text: &str, open: char, close: char) -> Option<&str> {
    text.strip_prefix(open)?.strip_suffix(close)
}

impl Invocation<'_, '_> {
    /// A variable may be used above its assignment.
    pub(super) fn just_variable(
        &mut self,
        just: &mut Justfile,
        name: &str,
        depth: usize,
    ) -> Marked {
        if let Some(value) = just.values.get(name) {
            return value.clone();
        }
        let Some(text) = just.item("let", name).map(str::to_owned) else {
            return Marked::unknown();
        };
        just.values.insert(name.into(), Marked::unknown());
        let value = self.evaluate(just, &Values::new(), &text, depth + 1);
        just.values.insert(name.into(), value.clone());
        value
    }

    pub(super) fn evaluate(
        &mut self,
        just: &mut Justfile,
        own: &Values,
        text: &str,
        depth: usize,
    ) -> Marked {
        if depth >= DEEPEST || !self.world.spend(1 + text.len() / 16) {
            return Marked::unknown();
        }
        if let ["if", left, sign @ ("==" | "!="), right, chosen, "else", other @ ..] =
            &words(text)[..]
        {
            let [left, right] = [left, right].map(|side| self.evaluate(just, own, side, depth + 1));
            if !left.is_known() || !right.is_known() {
                return Marked::unknown();
            }
            let taken =
                if (left == right) == (*sign == "==") { (*chosen).into() } else { other.join(" ") };
            return self.evaluate(just, own, &taken, depth + 1);
        }
        let mut value = Marked::new();
        let mut end = 0;
        for term in split(text, "+/") {
            if text[..end].ends_with('/') {
                value.push_char('/');
            }
            end += term.len() + 1;
            let term = term.trim();
            let literal = between(term, '"', '"').or(between(term, '\'', '\''));
            value += &match (literal, term.strip_suffix(')').and_then(|it| it.split_once('('))) {
                _ if term.starts_with("if ") => return Marked::unknown(),
                _ if term.is_empty() => Marked::new(),
                (Some(literal), _) => {
                    let quotes = &term[..1].repeat(2);
                    let inside =
                        literal.strip_prefix(quotes).and_then(|it| it.strip_suffix(quotes));
                    Marked::from_view(inside.unwrap_or(literal).into())
                }
                _ if term.starts_with('`') => self.output_of(term.trim_matches('`')),
                _ if let Some(inner) = between(term, '{', '}') => {
                    self.evaluate(just, own, inner, depth + 1)
                }
                (_, Some((function, inside))) => {
                    let arguments = split(inside, ",");
                    let arguments: Vec<_> =
                        arguments.map(|text| self.evaluate(just, own, text, depth + 1)).collect();
                    self.just_function(just, function, &arguments)
                }
                _ => {
                    own.get(term).cloned().unwrap_or_else(|| self.just_variable(just, term, depth))
                }
            };
        }
        if self.world.spend(value.len() / 16) { value } else { Marked::unknown() }
    }

    fn just_function(&mut self, just: &Justfile, name: &str, arguments: &[Marked]) -> Marked {
        match (name.trim_end_matches("ectory"), arguments) {
            ("", [inner]) => inner.clone(),
            ("trim", [inner]) => inner.trim().into(),
            ("quote", [inner]) => with_arguments("", std::slice::from_ref(inner)),
            ("join", parts) => Marked::joined(parts, "/"),
            ("absolute_path" | "canonicalize", [inner]) => self.world.absolute(inner),
            ("parent_dir", [inner]) => inner.parent().unwrap_or(MarkedStr::UNKNOWN).into(),
            ("shell", [code]) => self.output_of(code.view()),
            ("os", _) => std::env::consts::OS.into(),
            ("justfile_dir", _) => just.root.as_str().into(),
            ("invocation_dir", _) => just.start.as_str().into(),
            ("home_dir", _) => self.world.facts.home().into(),
            ("just_executable", _) => "just".into(),
            ("env" | "env_var", [name]) => self.world.value_named(name),
            ("env" | "env_var_or_default", [name, default]) => {
                self.world.environment(name.view()).unwrap_or_else(|| default.clone())
            }
            _ => Marked::unknown(),
        }
    }
}
