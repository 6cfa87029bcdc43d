//! Reads expressions loosely, for the literal text and the origins of their values.

use super::tokens;
use super::tokens::Token::{self, Command, Name, Symbol, Text};
use super::{Arguments, Reader};
use crate::analyse::provenance::Provenance;
use crate::data::format::condition::Secret;
use crate::data::format::program::Language;
use crate::model::effect::Data;
use crate::text::marked::{Mark, Marked, MarkedStr};

const ENVIRONMENTS: [&str; 7] =
    ["os.environ", "environ", "process.env", "ENV", "$ENV", "$_ENV", "ENVIRON"];
const KEYWORDS: [&str; 12] =
    ["const", "let", "var", "my", "await", "new", "return", "with", "try", "else", "do", "then"];
/// Expressions nest no deeper in real code; beyond it they are read flat.
const DEEPEST: usize = 64;

type Tokens<'s, 't> = &'s [Token<'t>];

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
            match (token, after) {
                (Name(word), _) if KEYWORDS.contains(word) => {}
                (Name("for"), _) => value = self.bind_loop(rest) + &value,
                (Name("as"), [Name(name), ..]) => {
                    drop(self.variables.insert((*name).into(), value.clone()))
                }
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
                    self.variables.insert((*last).into(), assigned.blurred());
                }
                (Symbol(':'), _) => (value, is_a_test) = (Marked::new(), false),
                (Name(name), [Symbol('='), next, ..])
                    if !matches!(next, Symbol('=' | '>' | '~')) =>
                {
                    *rest = &after[1..];
                    let assigned = self.expression(rest);
                    self.variables.insert((*name).into(), assigned);
                }
                (Symbol('/'), _) => value.push_char('/'),
                (Symbol('+' | '.'), _) => {}
                (Symbol('%'), [Name("ENV"), ..]) => {}
                (Symbol(other), _) if !"([{".contains(*other) => value.push_mark(Mark::UNKNOWN),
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
            self.variables.insert(name.into(), value.blurred());
        }
        value
    }

    /// A comprehension uses its variable before the `for` that binds it.
    fn bind_ahead(&mut self, bracketed: Tokens) {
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
    fn bind_loop(&mut self, rest: &mut Tokens) -> Marked {
        let end = rest.iter().take(8).position(|token| matches!(token, Name("in" | "of")));
        let Some((names, [_, first, after @ ..])) = end.map(|end| rest.split_at(end)) else {
            return Marked::unknown();
        };
        *rest = after;
        let source = self.term(first, rest);
        if let Some(Name(name)) = names.iter().rfind(|token| matches!(token, Name(_))) {
            self.bind_element(name, &source);
        }
        Marked::unknown()
    }

    /// `list.forEach(([a, b]) => …)` likewise.
    fn bind_callback(&mut self, list: &MarkedStr, call: Tokens) {
        let arrow = call.windows(2).take(10).position(|pair| pair == [Symbol('='), Symbol('>')]);
        let parameters = &call[..arrow.unwrap_or(0)];
        let mut names = parameters.iter().filter(|token| matches!(token, Name(_)));
        if let Some(Name(name)) =
            if parameters.contains(&Symbol('[')) { names.next_back() } else { names.next() }
        {
            self.bind_element(name, list);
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
        self.variables.insert(name.into(), element);
    }

    /// A value with the calls and look-ups that follow it.
    fn term(&mut self, first: &Token, rest: &mut Tokens) -> Marked {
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
        loop {
            if value.is_none() && ENVIRONMENTS.contains(&path.as_str()) {
                (value, path) = (Some(self.environment(rest)), String::new());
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
                [Symbol('\n'), Symbol('.'), ..] => *rest = &rest[1..],
                [Symbol('.'), Name(name), after @ ..]
                | [Symbol(':'), Symbol(':'), Name(name), after @ ..]
                    if !name.starts_with('$') =>
                {
                    path = if path.is_empty() { (*name).into() } else { format!("{path}.{name}") };
                    *rest = after;
                }
                [Symbol('['), after @ ..] if !takes_bare_arguments || path.is_empty() => {
                    *rest = after;
                    self.arguments(rest, true);
                    (value, path) = (Some(value.unwrap_or_default().blurred()), String::new());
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
                    let arguments = self.arguments(rest, is_bracketed);
                    (value, path) = (Some(self.call(&path, value, arguments)), String::new());
                }
                _ if path.is_empty() => return value.unwrap_or_else(Marked::unknown),
                _ if value.is_none() && matches!(&*path.to_lowercase(), "true" | "false") => {
                    return path.into();
                }
                _ => return self.call(&path, value, Arguments::default()),
            }
        }
    }

    /// One variable if a key follows, else all of them.
    fn environment(&mut self, rest: &mut Tokens) -> Marked {
        let (name, used) = match *rest {
            [Symbol('[' | '{'), Text { text, .. }, _, ..] => (text.view(), 3),
            [Symbol('{'), Name(name), _, ..] => (*name, 3),
            [Symbol('.'), Name("get" | "fetch"), Symbol('('), ..] => {
                *rest = &rest[3..];
                let name = self.arguments(rest, true).values.into_iter().next().unwrap_or_default();
                return self.world.value_named(&name);
            }
            [Symbol('.'), Name(name), ..] if name.starts_with(char::is_uppercase) => (*name, 2),
            [Symbol('['), Name(key), Symbol(']'), ..] => {
                *rest = &rest[3..];
                return match self.variables.get(*key).cloned() {
                    Some(name) if name.starts_with(Mark::EVERY_NAME) => self.whole_environment(),
                    Some(name) => self.world.value_named(&name),
                    None => Marked::unknown(),
                };
            }
            [Symbol('['), ..] => return Marked::unknown(),
            _ => return self.whole_environment(),
        };
        *rest = &rest[used..];
        self.world.value_of(name)
    }

    fn whole_environment(&mut self) -> Marked {
        self.world.mark_data(Data::Secret(Secret::Environment), None).into()
    }

    fn arguments(&mut self, rest: &mut Tokens, is_bracketed: bool) -> Arguments {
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
            *rest = &rest[name.map_or(0, |_| 2)..];
            let before = rest.len();
            let value = self.expression(rest);
            if let Some(name) = name {
                self.variables.insert(name.into(), value.clone());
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
