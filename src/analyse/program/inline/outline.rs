//! Takes a Python or Node file apart into its functions and the code that runs when it starts.

use super::tokens::{self, Token};
use crate::data::format::program::Language;
use crate::text::marked::{Marked, MarkedStr};
use Token::{Name, Symbol, Text};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// In JavaScript these are followed by `(…) {` without being a function's name.
const STATEMENTS: [&str; 8] =
    ["if", "for", "while", "switch", "catch", "with", "function", "await"];
/// What scripts call their command line, or a word of it.
const COMMAND_LINES: [&str; 8] =
    ["argv", "args", "opts", "options", "cmd", "command", "subcommand", "action"];
/// No header of a function or a branch has more tokens.
const LONGEST_HEADER: usize = 400;

#[derive(Default)]
pub struct Function<'t> {
    pub parameters: Vec<Vec<Token<'t>>>,
    pub body: Vec<Token<'t>>,
    pub is_method: bool,
}

#[derive(Default)]
pub struct Outline<'t> {
    pub main: Vec<Token<'t>>,
    pub functions: BTreeMap<&'t str, Function<'t>>,
}

struct Definition<'t> {
    name: &'t str,
    parameters: Range<usize>,
    body: Range<usize>,
    is_method: bool,
}

struct Source<'s, 't> {
    language: Language,
    code: &'t str,
    tokens: Vec<Token<'t>>,
    ends: Vec<usize>,
    /// For an opening bracket, the position of the one that closes it. For the rest, their own.
    partners: Vec<usize>,
    /// The options that the file names, such as `--force`.
    options: BTreeSet<String>,
    arguments: &'s [Marked],
}

impl<'t> Outline<'t> {
    pub fn of(language: Language, code: &'t MarkedStr, arguments: &[Marked]) -> Self {
        let (tokens, ends) = tokens::scan(language, code);
        let mut partners = Vec::from_iter(0..tokens.len());
        let (mut open, mut options) = (Vec::new(), BTreeSet::new());
        for (at, token) in tokens.iter().enumerate() {
            match token {
                Symbol('(' | '[' | '{') => open.push(at),
                Symbol(')' | ']' | '}') if let Some(start) = open.pop() => partners[start] = at,
                Text { text, .. } if text.starts_with("--") => {
                    options.insert(text.view().into());
                }
                _ => {}
            }
        }
        let source =
            Source { language, code: code.view(), tokens, ends, partners, options, arguments };
        source.outline()
    }
}

impl<'t> Source<'_, 't> {
    fn outline(&self) -> Outline<'t> {
        let mut outline = Outline::default();
        // The functions that the present token is in, each with where it ends.
        let mut open: Vec<(&str, Function, usize)> = Vec::new();
        let (mut at, mut class) = (0, "");
        loop {
            while let Some((name, function, _)) = open.pop_if(|(.., end)| *end <= at) {
                outline.functions.insert(name, function);
            }
            let Some(token) = self.tokens.get(at) else { return outline };
            if let [Name("class"), Name(name), ..] = self.tokens[at..] {
                class = name;
                at += 2;
            } else if let Some(found) = self.definition(at) {
                let is_constructor = matches!(found.name, "__init__" | "constructor");
                let function = Function {
                    parameters: self.parameters(found.parameters),
                    body: Vec::new(),
                    is_method: found.is_method && !is_constructor,
                };
                open.push((
                    if is_constructor { class } else { found.name },
                    function,
                    found.body.end,
                ));
                at = found.body.start;
            } else if let Some(end) = self.ruled_out(at) {
                at = end;
            } else {
                let code =
                    open.last_mut().map_or(&mut outline.main, |(_, inner, _)| &mut inner.body);
                code.push(token.clone());
                at += 1;
            }
        }
    }

    /// The positions from `start` on, leaving out what is in brackets.
    fn outside_brackets(&self, start: usize) -> impl Iterator<Item = usize> {
        let next = |&at: &usize| Some(self.partners.get(at)? + 1);
        std::iter::successors(Some(start), next).take_while(|&at| at < self.tokens.len())
    }

    fn find(&self, start: usize, wanted: char) -> Option<usize> {
        let line = self.outside_brackets(start).take(LONGEST_HEADER);
        line.take_while(|&at| !matches!(self.tokens[at], Symbol('\n' | ';')))
            .find(|&at| self.tokens[at] == Symbol(wanted))
    }

    fn end_of_statement(&self, start: usize) -> usize {
        let ends = |&at: &usize| matches!(self.tokens[at], Symbol('\n' | ';' | ',' | ')' | '}'));
        self.outside_brackets(start).skip(1).find(ends).unwrap_or(self.tokens.len())
    }

    fn parameters(&self, range: Range<usize>) -> Vec<Vec<Token<'t>>> {
        let mut all = vec![Vec::new()];
        for at in self.outside_brackets(range.start).take_while(|&at| at < range.end) {
            match (&self.tokens[at], all.last_mut()) {
                (Symbol('\n') | Name("self" | "cls"), _) | (_, None) => {}
                (Symbol(','), _) => all.push(Vec::new()),
                (_, Some(last)) => last.extend_from_slice(&self.tokens[at..=self.partners[at]]),
            }
        }
        all.retain(|parameter| !parameter.is_empty());
        all
    }

    /// The blanks that start the line after the line break at `at`, or the first line.
    fn indent_after(&self, at: Option<usize>) -> usize {
        let line = &self.code[at.map_or(0, |at| self.ends[at])..];
        line.len() - line.trim_start_matches([' ', '\t']).len()
    }

    /// What follows the colon of the Python statement at `start`, and is indented under it.
    fn python_block(&self, start: usize) -> Option<Range<usize>> {
        let before =
            self.tokens[..start].iter().rev().take_while(|it| **it == Name("async")).count();
        let line_break = (start - before).checked_sub(1);
        if line_break.is_some_and(|at| self.tokens[at] != Symbol('\n')) {
            return None;
        }
        let (indent, colon) = (self.indent_after(line_break), self.find(start, ':')?);
        let ends = |&at: &usize| {
            matches!(self.tokens[at..], [Symbol('\n'), ref next, ..] if *next != Symbol('\n'))
                && self.indent_after(Some(at)) <= indent
        };
        Some(colon + 1..self.outside_brackets(colon).find(ends).unwrap_or(self.tokens.len()))
    }

    fn definition(&self, at: usize) -> Option<Definition<'t>> {
        let inside = |open: usize| open + 1..self.partners[open].max(open + 1);
        let whole = |open: usize| open..self.partners[open] + 1;
        let before = |back: usize| at.checked_sub(back).map(|at| &self.tokens[at]);
        let (name, parameters, body, is_method) = match (self.language, &self.tokens[at..]) {
            (Language::Python, [Name("def"), Name(name), Symbol('('), ..]) => {
                let is_method = matches!(self.tokens.get(at + 3), Some(Name("self" | "cls")))
                    || before(2) == Some(&Name("staticmethod"));
                (name, inside(at + 2), self.python_block(at)?, is_method)
            }
            (Language::Python, _) => return None,
            (_, [Name("function"), Name(name), Symbol('('), ..]) => {
                // One in brackets is called at once, or handed to something that calls it.
                let outer = if before(1) == Some(&Name("async")) { before(2) } else { before(1) };
                if matches!(outer, Some(Symbol('(' | ',' | '!'))) {
                    return None;
                }
                (name, inside(at + 2), whole(self.find(at + 2, '{')?), false)
            }
            (_, [Name(name), Symbol('('), ..]) if !STATEMENTS.contains(name) => {
                let after = self.partners[at + 1] + 1;
                let is_header = self.tokens.get(after) == Some(&Symbol('{'));
                if !is_header || before(1) == Some(&Name("function")) {
                    return None;
                }
                (name, inside(at + 1), whole(after), true)
            }
            (_, [Name(name), Symbol('='), rest @ ..]) => {
                let skipped = rest.iter().take_while(|it| matches!(it, Name("async" | "function")));
                let start = at + 2 + skipped.count();
                let after = self.partners.get(start)? + 1;
                let is_bracketed = self.tokens[start] == Symbol('(');
                let body = match self.tokens[after..] {
                    [Symbol('{'), ..] if is_bracketed => whole(after),
                    [Symbol('='), Symbol('>'), _, ..] => {
                        after + 2..self.end_of_statement(after + 2)
                    }
                    _ => return None,
                };
                let parameters = if is_bracketed { inside(start) } else { start..after };
                (name, parameters, body, before(1) == Some(&Symbol('.')))
            }
            _ => return None,
        };
        Some(Definition { name, parameters, body, is_method })
    }

    /// Where the branch at `at` ends, if it is for a word that the command line does not have.
    fn ruled_out(&self, at: usize) -> Option<usize> {
        let (test, end) = match (self.language, &self.tokens[at..]) {
            (Language::Python, [Name("if" | "elif"), ..]) => {
                let block = self.python_block(at)?;
                (at + 1..block.start - 1, block.end)
            }
            (Language::Node, [Name("if"), Symbol('('), ..]) => {
                let close = self.partners[at + 1];
                let is_block = self.tokens.get(close + 1) == Some(&Symbol('{'));
                let end = if is_block {
                    self.partners[close + 1] + 1
                } else {
                    self.end_of_statement(close + 1)
                };
                (at + 2..close, end)
            }
            _ => return None,
        };
        let test = self.tokens.get(test)?;
        let is_about_arguments =
            test.iter().any(|it| matches!(it, Name(name) if COMMAND_LINES.contains(name)));
        let is_plain = !test.iter().any(|it| matches!(it, Name("not" | "or") | Symbol('!' | '|')));
        if !is_about_arguments || !is_plain || self.arguments.iter().any(|it| !it.is_known()) {
            return None;
        }
        let is_given = |word: &str| self.arguments.iter().any(|given| given.view().contains(word));
        let mut words = test.iter().filter_map(|token| match token {
            Text { text, .. } => Some(text.view()),
            _ => None,
        });
        let is_absent = match test {
            // A short or shortened option may stand for the long one.
            [_, Symbol('.'), Name(flag)] => {
                let option = format!("--{}", flag.replace('_', "-"));
                let may_mean_it = |it: &Marked| {
                    it.starts_with('-')
                        && (!it.starts_with("--")
                            || option.starts_with(it.split_before('=').0.view()))
                };
                self.options.contains(&option) && !self.arguments.iter().any(may_mean_it)
            }
            _ => {
                // Without any word, a default may stand in for it.
                let may_tell = |word: &str| word.starts_with('-') || !self.arguments.is_empty();
                words.clone().next().is_some()
                    && words.all(|word| may_tell(word) && !is_given(word))
            }
        };
        is_absent.then_some(end)
    }
}
