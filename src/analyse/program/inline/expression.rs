//! Reads expressions loosely, for the literal text and the origins of their values.

use super::sources::elements_from;
use super::tokens;
use super::tokens::Token::{self, Command, Name, Symbol, Text};
use super::{Arguments, Reader, listing};
use crate::data::format::program::Language;
use crate::secrets::HARMLESS_PREFIX;
use crate::text::marked::{Mark, Marked, MarkedStr};

/// Expressions nest no deeper in real code; beyond it they are read flat.
const DEEPEST: usize = 64;

pub type Tokens<'s, 't> = &'s [Token<'t>];

impl Reader<'_, '_> {
    fn code(&mut self, code: &MarkedStr) -> Marked {
        self.statements(&tokens::without_positions(self.language, code))
    }

    /// Returns the value of the last one.
    pub(super) fn statements(&mut self, mut rest: Tokens) -> Marked {
        let mut last = Marked::new();
        while !rest.is_empty() {
            let before = rest.len();
            let value = self.expression(&mut rest);
            if before == rest.len() {
                rest = &rest[1..];
            } else {
                last = value;
            }
        }
        last
    }

    /// Reads up to a separator or a closing bracket.
    fn expression(&mut self, rest: &mut Tokens) -> Marked {
        if self.depth == DEEPEST {
            return Marked::new();
        }
        self.depth += 1;
        let mut value = Marked::new();
        let mut is_a_test = false;
        while let [token, after @ ..] = *rest {
            if matches!(token, Symbol(',' | ';' | '\n' | ')' | ']' | '}')) {
                break;
            }
            *rest = after;
            if matches!(token, Name("if" | "elif")) {
                self.narrow_entries(after);
            }
            match (token, after) {
                (Name("return"), _) if self.hidden.is_some() => {
                    let returned = self.expression(rest);
                    self.returned.push(returned);
                }
                (Symbol('<'), [Symbol('>'), ..]) if self.language == Language::Perl => {
                    value += &self.standard_input()
                }
                // Either side may be the value, and a default is no sure path.
                (Name("or" | "and") | Symbol('|' | '&'), _) if self.is_file => {
                    value = Marked::unknown()
                }
                (Name(name), [Symbol(sign @ ('+' | '/')), Symbol('='), more @ ..]) => {
                    *rest = more;
                    let old = self.variables.get(*name).cloned().unwrap_or_else(Marked::unknown);
                    let between = Marked::from(if *sign == '/' { "/" } else { "" });
                    let added = self.expression(rest);
                    self.world.spend(old.len() / 16);
                    self.bind(name, old + &between + &added);
                }
                (
                    Name("async" | "const" | "let" | "var" | "my" | "await" | "new" | "return"),
                    _,
                )
                | (Name("with" | "try" | "else" | "do" | "then"), _) => {}
                (Name("for"), _) => value = self.bind_loop(rest) + &value,
                (Name("as"), [Name(name), ..]) => self.bind(name, value.clone()),
                (Name("in" | "is" | "not" | "typeof" | "defined") | Symbol('!'), _)
                | (Symbol('='), [Symbol('='), ..]) => is_a_test = true,
                (Name("if"), _) | (Symbol('?'), [Text { .. }, ..]) if !value.is_empty() => {
                    let tested = self.expression(rest);
                    value = if *token == Symbol('?') { &tested } else { &value }.blurred();
                }
                (Symbol('='), [Symbol('>'), ..]) if self.language == Language::Node => {
                    *rest = &after[1..];
                    value = Marked::new();
                }
                (
                    Symbol('['),
                    [Name(_), Symbol(','), Name(last), Symbol(']'), Symbol('='), more @ ..],
                ) if more.first() != Some(&Symbol('>')) => {
                    *rest = more;
                    let assigned = self.expression(rest);
                    self.bind(last, assigned.blurred());
                }
                (Symbol(':'), _) => (value, is_a_test) = (Marked::new(), false),
                (Name(name), [Symbol('='), next, ..])
                    if !matches!(next, Symbol('=' | '>' | '~')) =>
                {
                    *rest = &after[1..];
                    let assigned = self.expression(rest);
                    self.bind(name, assigned);
                }
                (Symbol('/'), _) => value.push_char('/'),
                (Symbol('+' | '.'), _) => {}
                (Symbol('%'), [Name("ENV"), ..]) => {}
                (Symbol(other), _) if !matches!(other, '(' | '[' | '{') => {
                    value.push_mark(Mark::UNKNOWN)
                }
                (Name(name), [Symbol('[' | '.'), ..]) if self.variables.contains_key(*name) => {
                    value += &self.use_or_fill(name, token, rest)
                }
                _ => value += &self.term(token, rest),
            }
        }
        self.depth -= 1;
        self.world.spend(value.len() / 16);
        if is_a_test {
            self.account_for(&value);
        }
        if is_a_test || value.len() > 1 << 20 { Marked::unknown() } else { value }
    }

    /// After `x[k] = v` or `x.append(v)`, `x` holds whatever `v` came from.
    fn use_or_fill(&mut self, name: &str, token: &Token, rest: &mut Tokens) -> Marked {
        let mut fills =
            matches!(rest, [_, Name("append" | "push" | "add" | "extend" | "update" | "set"), ..]);
        let mut value = self.term(token, rest);
        if let [Symbol('='), next, ..] = *rest
            && !matches!(next, Symbol('=' | '>'))
        {
            *rest = &rest[1..];
            value += &self.expression(rest);
            fills = true;
        }
        if fills {
            self.bind(name, value.blurred());
        }
        value
    }

    /// A value with the calls and look-ups that follow it.
    pub(super) fn term(&mut self, first: &Token, rest: &mut Tokens) -> Marked {
        // `path` is a dotted name that is not yet known to be a call.
        let (mut value, mut path) = match first {
            Text { text, interpolates: true } => (Some(self.interpolate(text)), String::new()),
            Text { text, .. } => (Some(text.clone()), String::new()),
            Command(code) => {
                let code = self.interpolate(code);
                (
                    Some(self.call(
                        "system",
                        None,
                        Arguments { values: vec![code], ..Arguments::default() },
                    )),
                    String::new(),
                )
            }
            Name("0") => (Some("0".into()), String::new()),
            Name(name) => match self.variables.get(*name) {
                Some(value) if value.starts_with(Mark::MODULE) => {
                    (None, value.plain().into_owned())
                }
                Some(value) if !value.is_empty() => (Some(value.clone()), String::new()),
                _ => (None, (*name).to_owned()),
            },
            Symbol(open) => {
                let Arguments { values, named } = self.arguments(rest, true);
                let is_list = *open != '(' || values.len() > 1;
                let mut all = values;
                all.extend(named.into_iter().map(|(name, value)| {
                    Marked::from(Mark::NAMED) + &Marked::from(name + "=") + &value
                }));
                (
                    Some(if is_list {
                        Marked::joined(all, Mark::SEPARATOR)
                    } else {
                        Marked::from_iter(all)
                    }),
                    String::new(),
                )
            }
        };
        // The names that have been called so far, each with a dot after it.
        let mut chain = String::new();
        loop {
            if value.is_none()
                && let Some(given) = self.given(&path, rest)
            {
                (value, path) = (Some(given), String::new());
            }
            let takes_bare_arguments = matches!(
                self.language,
                Language::Ruby | Language::Perl | Language::Php | Language::Awk
            );
            match *rest {
                [Symbol('('), Text { text, .. }, Symbol(')'), after @ ..]
                    if matches!(&*path, "require" | "__import__") =>
                {
                    *rest = after;
                    path = text.plain().trim_start_matches("node:").to_owned();
                    if after.first() != Some(&Symbol('.')) {
                        return Marked::from(Mark::MODULE) + &Marked::from(path);
                    }
                }
                // What comes before the `=` of a line is a name.
                [Symbol('.'), Name("split" | "partition"), Symbol('('), Text { text, .. }, ..]
                    if *text == "=" && path.is_empty() =>
                {
                    *rest = &rest[3..];
                    self.arguments(rest, true);
                    let line = value.unwrap_or_default();
                    self.account_for(&line);
                    value = Some(if rest.starts_with(&[Symbol('['), Name("0")]) {
                        Marked::unknown()
                    } else {
                        line.blurred()
                    });
                }
                [
                    Symbol('.'),
                    Name("slice" | "substring" | "substr"),
                    Symbol('('),
                    Name("0"),
                    Symbol(','),
                    Name(end),
                    Symbol(')'),
                    after @ ..,
                ]
                | [Symbol('['), Symbol(':'), Name(end), Symbol(']'), after @ ..]
                | [Symbol('['), Name("0"), Symbol(':'), Name(end), Symbol(']'), after @ ..]
                    if path.is_empty()
                        && end.parse().is_ok_and(|end: usize| end <= HARMLESS_PREFIX)
                        && value.as_ref().is_some_and(|it| self.world.is_one_variable(it)) =>
                {
                    self.account_for(&value.unwrap_or_default());
                    (*rest, value) = (after, Some(Marked::unknown()));
                }
                [Symbol('?'), Symbol('.'), ..] => *rest = &rest[1..],
                [Symbol('.'), Name("slice"), Symbol('('), Name(index), Symbol(')'), after @ ..]
                    if let Some(list) = value.as_ref().filter(|_| path.is_empty())
                        && let Some(tail) = elements_from(list, index, usize::MAX) =>
                {
                    (*rest, value) = (after, Some(tail));
                }
                [Symbol('.'), Name("filter"), Symbol('('), after @ ..]
                    if let Some(entry) = value.as_ref().filter(|it| it.has_wildcards()) =>
                {
                    let test = listing::test_in(after, "");
                    let body = test.iter().position(|it| *it == Symbol('>')).map_or(0, |at| at + 1);
                    value = Some(listing::narrowed(entry, &test[body..], false));
                    *rest = after;
                    self.arguments(rest, true);
                }
                [Symbol('['), Name(count), Symbol(']'), after @ ..]
                    if path == "parents"
                        && let Ok(count) = count.parse::<u8>() =>
                {
                    for _ in 0..=count {
                        value = Some(self.call("parent", value, Arguments::default()));
                    }
                    (*rest, path) = (after, String::new());
                }
                // A property is worked out before whatever is asked of it.
                [Symbol('.'), ..] if matches!(&*path, "parent" | "name") && value.is_some() => {
                    (value, path) =
                        (Some(self.call(&path, value, Arguments::default())), String::new());
                }
                [Symbol('\n'), Symbol('.'), ..] => *rest = &rest[1..],
                [Symbol('.'), Name(name), after @ ..]
                | [Symbol(':'), Symbol(':'), Name(name), after @ ..]
                    if !name.starts_with('$') =>
                {
                    path.extend([if path.is_empty() { "" } else { "." }, name]);
                    *rest = after;
                }
                [Symbol('['), after @ ..] if !takes_bare_arguments || path.is_empty() => {
                    *rest = after;
                    let whole = value.unwrap_or_default();
                    let whole = if path.is_empty() { whole } else { whole.blurred() };
                    (value, path) = (Some(self.subscript(whole, rest)), String::new());
                }
                [next, after @ ..]
                    if !path.is_empty()
                        && (*next == Symbol('(')
                            || takes_bare_arguments && self.listed(&path, false).is_some()) =>
                {
                    if let Some(list) = &value {
                        self.bind_callback(list, rest);
                    }
                    let is_bracketed = *next == Symbol('(');
                    *rest = if is_bracketed { after } else { *rest };
                    // A function that is handed over alone, as in `.then(main)`, will be called.
                    if let [Name(handed), Symbol(')'), ..] = *rest
                        && self.is_defined(handed, false)
                    {
                        self.call_defined(handed, Arguments::default());
                    }
                    let arguments = self.arguments(rest, is_bracketed);
                    chain += &path;
                    let result = if self.is_defined(&path, value.is_some()) {
                        self.call_defined(&path, arguments)
                    } else {
                        self.database_call(&chain, &arguments);
                        self.call(&path, value, arguments)
                    };
                    chain.push('.');
                    (value, path) = (Some(result), String::new());
                }
                _ if path.is_empty() => return value.unwrap_or_else(Marked::unknown),
                _ if value.is_none()
                    && ["true", "false"].iter().any(|word| path.eq_ignore_ascii_case(word)) =>
                {
                    return path.into();
                }
                _ => {
                    // Ruby needs no brackets for a call, nor does a template with a tag.
                    let values = match *rest {
                        [Text { text, .. }, ..] => vec![text.clone()],
                        _ => Vec::new(),
                    };
                    if self.language == Language::Ruby || !values.is_empty() {
                        let arguments = Arguments { values, named: Vec::new() };
                        self.database_call(&(chain + &path), &arguments);
                    }
                    return self.call(&path, value, Arguments::default());
                }
            }
        }
    }

    pub(super) fn arguments(&mut self, rest: &mut Tokens, is_bracketed: bool) -> Arguments {
        if self.language == Language::Python {
            self.bind_ahead(rest);
        }
        let mut arguments = Arguments::default();
        loop {
            let name = match *rest {
                [Name(name), Symbol('=' | ':'), next, ..]
                    if !matches!(next, Symbol('=' | ':' | '>')) =>
                {
                    Some(*name)
                }
                [Text { text, .. }, Symbol(':'), ..] => Some(text.view()),
                _ => None,
            };
            // A block in braces is read as arguments are, so this may be an assignment.
            let may_assign = !self.is_file
                || self.language == Language::Node && rest.get(1) == Some(&Symbol('='));
            *rest = &rest[name.map_or(0, |_| 2)..];
            let before = rest.len();
            let value = self.expression(rest);
            if let Some(name) = name {
                if may_assign {
                    self.bind(name, value.clone());
                }
                arguments.named.push((name.into(), value));
            } else if before != rest.len() {
                for part in value.split(Mark::SEPARATOR) {
                    match part.strip_prefix(Mark::NAMED).and_then(|pair| pair.split_once('=')) {
                        Some((name, value)) => {
                            arguments.named.push((name.plain().into(), value.into()))
                        }
                        None => arguments.values.push(part.into()),
                    }
                }
            }
            match rest.first() {
                Some(Symbol(',')) => *rest = &rest[1..],
                _ if !is_bracketed => return arguments,
                _ => {
                    if matches!(rest.split_off_first(), None | Some(Symbol(')' | ']' | '}'))) {
                        return arguments;
                    }
                }
            }
        }
    }

    fn interpolate(&mut self, text: &MarkedStr) -> Marked {
        let open = match self.language {
            Language::Python => "{",
            Language::Node => "${",
            Language::Ruby => "#{",
            _ => "$",
        };
        let mut value = Marked::new();
        let mut rest = text;
        while let Some((literal, inside)) = rest.split_once(open) {
            let end = match open {
                "$" => inside.view().find(|c: char| !c.is_alphanumeric() && !"_{}".contains(c)),
                _ => inside.view().find('}'),
            };
            let (code, after) = inside.split_at(end.unwrap_or(inside.len()));
            value += literal;
            value +=
                &if open == "$" { self.code(&(Marked::from("$") + code)) } else { self.code(code) };
            rest = after.strip_prefix('}').unwrap_or(after);
        }
        value + rest
    }
}
