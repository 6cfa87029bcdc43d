//! The tests and actions of a `find` command.

use crate::analyse::selection::{Expression, Truth};
use crate::model::run::Word;
use crate::text::marked::MarkedStr;

pub enum FindAction<'w> {
    Print,
    Describe,
    Delete,
    Run(&'w [Word]),
}

/// Of the words that take no value, these are always true, and those may go either way.
const ALWAYS_TRUE: &str = "-a -and -true -d -depth -xdev -mount -follow -daystart -noleaf -warn -nowarn \
    -ignore_readdir_race -noignore_readdir_race";
const UNKNOWABLE: &str =
    "-readable -writable -executable -nouser -nogroup -quit -acl -xattr -sparse";

pub struct FindParser<'w> {
    words: &'w [Word],
    nesting: usize,
    pub expression: Expression,
    pub actions: Vec<FindAction<'w>>,
    pub depths: (usize, usize),
}

impl<'w> FindParser<'w> {
    pub fn parse(words: &'w [Word]) -> Self {
        let expression = Expression::Fixed(Truth::Yes);
        let mut parser =
            Self { words, nesting: 0, expression, actions: Vec::new(), depths: (0, usize::MAX) };
        let mut parts = vec![parser.any()];
        while parser.next().is_some() {
            parts.push(parser.any());
        }
        if parser.actions.is_empty() {
            parts.push(parser.action(FindAction::Print, Truth::Yes));
        }
        Self { expression: Expression::All(parts), ..parser }
    }

    fn peek(&self) -> Option<&'w str> {
        self.words.first().map(|word| word.text.view())
    }

    fn next(&mut self) -> Option<&'w str> {
        self.words.split_off_first().map(|word| word.text.view())
    }

    fn any(&mut self) -> Expression {
        let mut choices = vec![self.all()];
        let mut steps = Vec::new();
        while let Some(sign @ ("-o" | "-or" | ",")) = self.peek() {
            // What follows a comma runs whatever came of the rest.
            if sign == "," {
                choices.push(Expression::Fixed(Truth::Yes));
                steps.push(Expression::Any(std::mem::take(&mut choices)));
            }
            self.next();
            choices.push(self.all());
        }
        steps.push(Expression::Any(choices));
        Expression::All(steps)
    }

    fn all(&mut self) -> Expression {
        let mut parts = Vec::new();
        while !matches!(self.peek(), None | Some("-o" | "-or" | "," | ")")) {
            parts.push(self.term());
        }
        Expression::All(parts)
    }

    fn action(&mut self, action: FindAction<'w>, truth: Truth) -> Expression {
        self.actions.push(action);
        Expression::Action(self.actions.len() - 1, truth)
    }

    fn term(&mut self) -> Expression {
        let word = self.next().unwrap_or_default();
        let is_among = |words: &str| words.split(' ').any(|known| known == word);
        match word {
            "(" | "!" | "-not" if self.nesting < crate::model::fault::NESTING_LIMIT => {
                self.nesting += 1;
                let inner =
                    if word == "(" { self.any() } else { Expression::Not(Box::new(self.term())) };
                self.nesting -= 1;
                if word == "(" {
                    self.next();
                }
                inner
            }
            "-exec" | "-execdir" | "-ok" | "-okdir" => {
                let end = self.words.iter().position(|word| word.text == ";" || word.text == "+");
                let command;
                (command, self.words) = self.words.split_at(end.unwrap_or(self.words.len()));
                self.next();
                self.action(FindAction::Run(command), Truth::Maybe)
            }
            "-print" | "-print0" => self.action(FindAction::Print, Truth::Yes),
            "-ls" => self.action(FindAction::Describe, Truth::Yes),
            "-delete" => self.action(FindAction::Delete, Truth::Yes),
            "-prune" => Expression::Prune,
            "-empty" => Expression::Empty,
            "-false" => Expression::Fixed(Truth::No),
            _ if is_among(UNKNOWABLE) => Expression::Fixed(Truth::Maybe),
            _ if is_among(ALWAYS_TRUE) || !word.starts_with('-') => Expression::Fixed(Truth::Yes),
            _ => {
                let value =
                    self.words.split_off_first().map_or(MarkedStr::EMPTY, |word| &word.text);
                self.test(word, value)
            }
        }
    }

    fn test(&mut self, test: &str, marked: &MarkedStr) -> Expression {
        let value = marked.plain();
        let glob = || value.replace('{', "\\{");
        match test {
            "-maxdepth" => self.depths.1 = value.parse().unwrap_or(usize::MAX),
            "-mindepth" => self.depths.0 = value.parse().unwrap_or(0),
            "-regextype" => {}
            "-printf" if matches!(&*value, r"%p\n" | r"%p\0" | r"%P\n" | r"%P\0") => {
                return self.action(FindAction::Print, Truth::Yes);
            }
            "-printf" | "-fprint" | "-fprint0" | "-fls" => {
                return self.action(FindAction::Describe, Truth::Yes);
            }
            _ if !marked.is_known() => return Expression::Fixed(Truth::Maybe),
            "-name" | "-iname" => return Expression::Name(glob()),
            "-path" | "-ipath" | "-wholename" | "-iwholename" => return Expression::Path(glob()),
            "-type" | "-xtype" => return Expression::Type(value.into_owned()),
            "-size" if value.trim_end_matches(['c', 'k']) == "0" => return Expression::Empty,
            _ => return Expression::Fixed(Truth::Maybe),
        }
        Expression::Fixed(Truth::Yes)
    }
}
