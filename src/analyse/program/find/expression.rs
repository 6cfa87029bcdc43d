//! The tests and actions of a `find` command. A test of time, size or owner may go either way.

use crate::machine::{Facts, FileKind};
use crate::model::run::Word;
use crate::text::{marks, path, wildcard};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Truth {
    No,
    Maybe,
    Yes,
}

impl Truth {
    fn of(holds: bool) -> Self {
        if holds { Self::Yes } else { Self::No }
    }

    fn not(self) -> Self {
        match self {
            Self::No => Self::Yes,
            Self::Maybe => Self::Maybe,
            Self::Yes => Self::No,
        }
    }
}

pub enum Expression {
    All(Vec<Expression>),
    Any(Vec<Expression>),
    Not(Box<Expression>),
    Name(String),
    Path(String),
    Type(String),
    Empty,
    Prune,
    Fixed(Truth),
    /// Its position among the actions, and what it evaluates to.
    Action(usize, Truth),
}

pub enum Action<'w> {
    Print,
    Describe,
    Delete,
    Run(&'w [Word]),
}

pub struct Candidate<'c> {
    pub root: &'c str,
    pub path: &'c str,
    pub kind: FileKind,
    pub depth: usize,
    /// `None` for an imagined path.
    pub facts: Option<&'c dyn Facts>,
}

struct Trace {
    action: usize,
    reached: Truth,
    pruned: bool,
}

impl Expression {
    /// Whether the candidate gets to the action, and whether it is pruned.
    pub fn reaches(&self, action: usize, candidate: &Candidate) -> (Truth, bool) {
        let mut trace = Trace { action, reached: Truth::No, pruned: false };
        self.evaluate(candidate, Truth::Yes, &mut trace);
        (trace.reached, trace.pruned)
    }

    /// `runs` is whether evaluation gets this far.
    fn evaluate(&self, candidate: &Candidate, runs: Truth, trace: &mut Trace) -> Truth {
        if runs == Truth::No {
            return Truth::No;
        }
        match self {
            Self::All(parts) => parts.iter().fold(Truth::Yes, |so_far, part| {
                so_far.min(part.evaluate(candidate, runs.min(so_far), trace))
            }),
            Self::Any(parts) => parts.iter().fold(Truth::No, |so_far, part| {
                so_far.max(part.evaluate(candidate, runs.min(so_far.not()), trace))
            }),
            Self::Not(inner) => inner.evaluate(candidate, runs, trace).not(),
            Self::Name(glob) => Truth::of(wildcard::matches(glob, path::name(candidate.path))),
            Self::Path(glob) => {
                let inside = path::below(candidate.root, candidate.path).unwrap_or_default();
                let starts = [".", path::name(candidate.root), candidate.root];
                Truth::of(
                    starts.iter().any(|start| wildcard::matches(glob, &path::join(start, inside))),
                )
            }
            Self::Type(letters) => Truth::of(letters.contains(match candidate.kind {
                FileKind::File => 'f',
                FileKind::Folder => 'd',
                FileKind::Symlink => 'l',
                FileKind::Special => 'p',
            })),
            // Whatever it matches holds nothing to lose or leak.
            Self::Empty => Truth::of(candidate.facts.is_some_and(|facts| {
                candidate.kind == FileKind::Folder && facts.list(candidate.path).is_empty()
            })),
            Self::Prune => {
                trace.pruned |= runs == Truth::Yes;
                Truth::Yes
            }
            Self::Fixed(truth) => *truth,
            Self::Action(position, truth) => {
                if *position == trace.action {
                    trace.reached = runs;
                }
                *truth
            }
        }
    }

    pub fn names(&self) -> Vec<&str> {
        match self {
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::names).collect(),
            Self::Name(glob) => vec![glob],
            _ => Vec::new(),
        }
    }
}

const WITHOUT_VALUE: [&str; 7] =
    ["-depth", "-xdev", "-mount", "-follow", "-daystart", "-noleaf", "-true"];
const UNKNOWABLE: [&str; 6] =
    ["-readable", "-writable", "-executable", "-nouser", "-nogroup", "-quit"];

pub struct Parser<'w> {
    words: &'w [Word],
    nesting: usize,
    pub expression: Expression,
    pub actions: Vec<Action<'w>>,
    pub depths: (usize, usize),
}

impl<'w> Parser<'w> {
    pub fn parse(words: &'w [Word]) -> Self {
        let expression = Expression::Fixed(Truth::Yes);
        let mut parser =
            Self { words, nesting: 0, expression, actions: Vec::new(), depths: (0, usize::MAX) };
        let mut parts = vec![parser.any()];
        while parser.next().is_some() {
            parts.push(parser.any());
        }
        if parser.actions.is_empty() {
            parts.push(parser.action(Action::Print, Truth::Yes));
        }
        Self { expression: Expression::All(parts), ..parser }
    }

    fn peek(&self) -> Option<&'w str> {
        self.words.first().map(|word| word.text.as_str())
    }

    fn next(&mut self) -> Option<&'w str> {
        self.words.split_off_first().map(|word| word.text.as_str())
    }

    fn any(&mut self) -> Expression {
        let mut choices = vec![self.all()];
        while matches!(self.peek(), Some("-o" | "-or")) {
            self.next();
            choices.push(self.all());
        }
        Expression::Any(choices)
    }

    fn all(&mut self) -> Expression {
        let mut parts = Vec::new();
        while !matches!(self.peek(), None | Some("-o" | "-or" | ")")) {
            parts.push(self.term());
        }
        Expression::All(parts)
    }

    fn action(&mut self, action: Action<'w>, truth: Truth) -> Expression {
        self.actions.push(action);
        Expression::Action(self.actions.len() - 1, truth)
    }

    fn term(&mut self) -> Expression {
        let word = self.next().unwrap_or_default();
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
                self.action(Action::Run(command), Truth::Maybe)
            }
            "-print" | "-print0" => self.action(Action::Print, Truth::Yes),
            "-ls" => self.action(Action::Describe, Truth::Yes),
            "-delete" => self.action(Action::Delete, Truth::Yes),
            "-prune" => Expression::Prune,
            "-empty" => Expression::Empty,
            "-false" => Expression::Fixed(Truth::No),
            _ if UNKNOWABLE.contains(&word) => Expression::Fixed(Truth::Maybe),
            _ if matches!(word, "-a" | "-and")
                || WITHOUT_VALUE.contains(&word)
                || !word.starts_with('-') =>
            {
                Expression::Fixed(Truth::Yes)
            }
            _ => {
                let value = self.next().unwrap_or_default();
                self.test(word, value)
            }
        }
    }

    fn test(&mut self, test: &str, value: &str) -> Expression {
        let glob = || marks::plain(value).replace('{', "\\{");
        match test {
            "-maxdepth" => self.depths.1 = value.parse().unwrap_or(usize::MAX),
            "-mindepth" => self.depths.0 = value.parse().unwrap_or(0),
            "-regextype" => {}
            "-printf" | "-fprint" | "-fprint0" | "-fls" => {
                return self.action(Action::Describe, Truth::Yes);
            }
            _ if !marks::is_known(value) => return Expression::Fixed(Truth::Maybe),
            "-name" | "-iname" => return Expression::Name(glob()),
            "-path" | "-ipath" | "-wholename" | "-iwholename" => return Expression::Path(glob()),
            "-type" | "-xtype" => return Expression::Type(value.to_owned()),
            "-size" if value.trim_end_matches(['c', 'k']) == "0" => return Expression::Empty,
            _ => return Expression::Fixed(Truth::Maybe),
        }
        Expression::Fixed(Truth::Yes)
    }
}
