//! Inline Python, Node, Perl, Ruby, PHP and awk: follows literal values into the calls that the
//! program table lists as `python:shutil.rmtree` and the like. Everything else passes.

pub mod tokens;

use super::program::{acts_for, parse};
use super::{Analyser, Code, unknown};
use crate::built_in::PROGRAMS;
use crate::effect::Data;
use crate::format::condition::Secret;
use crate::format::program::Language;
use crate::marks::{self, SEPARATOR};
use crate::run::{Opt, Word};
use std::collections::BTreeMap;
use tokens::Token::{self, Command, Name, Symbol, Text};

const ENVIRONMENTS: [&str; 7] =
    ["os.environ", "environ", "process.env", "ENV", "$ENV", "$_ENV", "ENVIRON"];
const KEYWORDS: [&str; 12] =
    ["const", "let", "var", "my", "await", "new", "return", "with", "try", "else", "do", "then"];
/// Expressions nest no deeper in real code; beyond it they are read flat.
const DEEPEST: usize = 64;

impl Analyser<'_> {
    pub(super) fn inline(&mut self, language: Language, code: &str, printed: &mut String) {
        self.context.code = Code::Inline;
        self.spend(code.len() / 2);
        let prefix = format!("{language:?}:").to_lowercase();
        let mut reader = Reader {
            analyser: self,
            language,
            prefix,
            variables: BTreeMap::new(),
            printed,
            depth: 0,
        };
        let last = reader.code(code);
        let prints_result = self.context.by.as_ref().is_some_and(|run| run.has_flag("--print"));
        printed.push_str(&if prints_result { marks::blur(&last) } else { unknown() });
    }
}

struct Reader<'r, 'a> {
    analyser: &'r mut Analyser<'a>,
    language: Language,
    prefix: String,
    variables: BTreeMap<String, String>,
    printed: &'r mut String,
    depth: usize,
}

type Tokens<'s, 't> = &'s [Token<'t>];

/// Positional values, with lists flattened, and named ones.
#[derive(Default)]
struct Arguments {
    values: Vec<String>,
    named: Vec<(String, String)>,
}

impl Reader<'_, '_> {
    /// Returns the value of the last statement.
    fn code(&mut self, code: &str) -> String {
        let tokens: Vec<_> =
            tokens::scan(self.language, code).into_iter().map(|(token, _)| token).collect();
        let mut rest = tokens.as_slice();
        let mut last = String::new();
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
    fn expression(&mut self, rest: &mut Tokens) -> String {
        if self.depth == DEEPEST {
            return String::new();
        }
        self.depth += 1;
        let mut value = String::new();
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
                    value = marks::blur(if *token == Symbol('?') { &tested } else { &value });
                }
                (Symbol(':'), _) => (value, is_a_test) = (String::new(), false),
                (Name(name), [Symbol('='), next, ..])
                    if !matches!(next, Symbol('=' | '>' | '~')) =>
                {
                    *rest = &after[1..];
                    let assigned = self.expression(rest);
                    self.variables.insert((*name).into(), assigned);
                }
                (Symbol('/'), _) => value.push('/'),
                (Symbol('+' | '.'), _) => {}
                (Symbol('%'), [Name("ENV"), ..]) => {}
                (Symbol(other), _) if !"([{".contains(*other) => value.push(marks::UNKNOWN),
                _ => value += &self.term(token, rest),
            }
        }
        self.depth -= 1;
        self.analyser.spend(value.len() / 16);
        if is_a_test || value.len() > 1 << 20 { unknown() } else { value }
    }

    /// `for a, b in source`: the last name takes the values, the others only keys.
    fn bind_loop(&mut self, rest: &mut Tokens) -> String {
        let Some(end) = rest.iter().take(8).position(|token| matches!(token, Name("in" | "of")))
        else {
            return unknown();
        };
        let name = rest[..end].iter().rfind(|token| matches!(token, Name(_)));
        let takes_values = rest[..end].contains(&Symbol(','));
        *rest = &rest[end + 1..];
        let Some(first) = rest.split_off_first() else { return unknown() };
        let source = self.term(first, rest);
        if let Some(Name(name)) = name {
            let value = if takes_values || marks::is_known(&source) { source } else { unknown() };
            self.variables.insert((*name).into(), value);
        }
        unknown()
    }

    /// A value with the calls and look-ups that follow it.
    fn term(&mut self, first: &Token, rest: &mut Tokens) -> String {
        // `path` is a dotted name that is not yet known to be a call.
        let (mut value, mut path) = match first {
            Text { text, interpolates: true } => (Some(self.interpolate(text)), String::new()),
            Text { text, .. } => (Some(text.clone()), String::new()),
            Command(code) => {
                let code = self.interpolate(code);
                (
                    self.call(
                        "system",
                        None,
                        Arguments { values: vec![code], ..Arguments::default() },
                    ),
                    String::new(),
                )
            }
            Name(name) => match self.variables.get(*name) {
                Some(value) if !value.is_empty() => (Some(value.clone()), String::new()),
                _ => (None, (*name).to_owned()),
            },
            Symbol(open) => {
                let Arguments { values, named } = self.arguments(rest, true);
                let is_list = *open != '(' || values.len() > 1;
                let mut all = values;
                all.extend(named.into_iter().map(|(name, value)| format!("\u{1}{name}={value}")));
                (
                    Some(if is_list { all.join(&SEPARATOR.to_string()) } else { all.concat() }),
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
                    (value, path) = (Some(marks::blur(&value.unwrap_or_default())), String::new());
                }
                [next, after @ ..]
                    if !path.is_empty()
                        && (*next == Symbol('(')
                            || takes_bare_arguments && self.listed(&path, false).is_some()) =>
                {
                    let is_bracketed = *next == Symbol('(');
                    *rest = if is_bracketed { after } else { *rest };
                    let arguments = self.arguments(rest, is_bracketed);
                    (value, path) = (self.call(&path, value, arguments), String::new());
                }
                _ if path.is_empty() => return value.unwrap_or_else(unknown),
                _ if value.is_none() && matches!(&*path.to_lowercase(), "true" | "false") => {
                    return path;
                }
                _ => return self.call(&path, value, Arguments::default()).unwrap_or_else(unknown),
            }
        }
    }

    /// One variable if a key follows, else all of them.
    fn environment(&mut self, rest: &mut Tokens) -> String {
        let (name, used) = match *rest {
            [Symbol('[' | '{'), Text { text, .. }, _, ..] => (text.as_str(), 3),
            [Symbol('{'), Name(name), _, ..] => (*name, 3),
            [Symbol('.'), Name("get" | "fetch"), Symbol('('), ..] => {
                *rest = &rest[3..];
                let name = self.arguments(rest, true).values.into_iter().next().unwrap_or_default();
                return self.analyser.value_of(&name);
            }
            [Symbol('.'), Name(name), ..] if name.starts_with(char::is_uppercase) => (*name, 2),
            [Symbol('['), ..] => return unknown(),
            _ => return self.analyser.mark_data(Data::Secret(Secret::Environment), None).into(),
        };
        *rest = &rest[used..];
        self.analyser.value_of(name)
    }

    fn arguments(&mut self, rest: &mut Tokens, is_bracketed: bool) -> Arguments {
        let mut arguments = Arguments::default();
        loop {
            let name = match *rest {
                [Name(name), Symbol('=' | ':'), next, ..]
                    if !matches!(next, Symbol('=' | ':' | '>')) =>
                {
                    Some(*name)
                }
                [Text { text, .. }, Symbol(':'), ..] => Some(text.as_str()),
                _ => None,
            };
            *rest = &rest[name.map_or(0, |_| 2)..];
            let before = rest.len();
            let value = self.expression(rest);
            if let Some(name) = name {
                self.variables.insert(name.into(), value.clone());
                arguments.named.push((name.into(), value));
            } else if before != rest.len() {
                for part in value.split(SEPARATOR) {
                    match part.strip_prefix('\u{1}').and_then(|pair| pair.split_once('=')) {
                        Some((name, value)) => arguments.named.push((name.into(), value.into())),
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

    /// The table's name for a call, and whether the receiver is its first operand.
    fn listed(&self, path: &str, has_receiver: bool) -> Option<(String, bool)> {
        let method = path.rsplit('.').next().unwrap_or(path).to_lowercase();
        let qualified =
            path.rmatch_indices('.').nth(1).map_or(path, |(at, _)| &path[at + 1..]).to_lowercase();
        let on_receiver = has_receiver.then(|| (format!(".{method}"), true));
        let names = on_receiver.into_iter().chain([(qualified, false), (method, false)]);
        names
            .map(|(name, is_method)| (self.prefix.clone() + &name, is_method))
            .find(|(name, _)| PROGRAMS.get(name).is_some())
    }

    fn call(
        &mut self,
        path: &str,
        receiver: Option<String>,
        arguments: Arguments,
    ) -> Option<String> {
        let Arguments { mut values, named } = arguments;
        let Some((name, is_method)) = self.listed(path, receiver.is_some()) else {
            let inputs =
                receiver.into_iter().chain(values).chain(named.into_iter().map(|(_, value)| value));
            return Some(marks::blur(&inputs.collect::<String>()));
        };
        values.splice(..0, receiver.filter(|_| is_method));
        let words = [name, "--".into()].into_iter().chain(values).map(Word::from);
        let (mut run, entries) = parse(words.collect());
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
        // A file's or a command's text is as good as printed; a variable's is followed further.
        let is_shown = |origin: &super::origin::Origin| matches!(origin, super::origin::Origin::Data { data, .. } if !matches!(data, Data::Variable(_)));
        let produces = acts.iter().any(|act| {
            use crate::format::program::Act::{Code, Prints, Runs};
            matches!(act, Prints(_) | Code(_) | Runs(_))
        });
        if produces && self.analyser.origins.within(&result).any(is_shown) {
            self.printed.push_str(&result);
        }
        Some(result)
    }

    fn interpolate(&mut self, text: &str) -> String {
        let open = match self.language {
            Language::Python => "{",
            Language::Node => "${",
            Language::Ruby => "#{",
            _ => "$",
        };
        let mut value = String::new();
        let mut rest = text;
        while let Some((literal, inside)) = rest.split_once(open) {
            let end = match open {
                "$" => inside.find(|c: char| !c.is_alphanumeric() && !"_{}".contains(c)),
                _ => inside.find('}'),
            };
            let (code, after) = inside.split_at(end.unwrap_or(inside.len()));
            value += literal;
            value += &if open == "$" { self.code(&format!("${code}")) } else { self.code(code) };
            rest = after.strip_prefix('}').unwrap_or(after);
        }
        value + rest
    }
}
