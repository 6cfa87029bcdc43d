//! Inline Python, Node, Perl, Ruby, PHP and awk: follows literal values into the calls that the
//! program table lists as `python:shutil.rmtree` and the like. Everything else passes.

mod calls;
mod expression;
pub mod tokens;

use super::{Invocation, Launcher};
use crate::analyse::trace::Code;
use crate::analyse::world::World;
use crate::data::format::program::Language;
use crate::text::marked::{Mark, Marked, MarkedStr};
use std::collections::{BTreeMap, BTreeSet};
use tokens::Token;

/// The code is read once for each element of its longest literal list, up to this many.
const MOST_ROUNDS: usize = 32;

/// With one of these, not all of the code need run, nor in the order that it is read in.
const BRANCHING: [&str; 12] = [
    "if", "unless", "try", "for", "while", "def", "function", "sub", "lambda", "and", "or", "case",
];

impl Invocation<'_, '_> {
    pub(super) fn inline(&mut self, language: Language, code: &MarkedStr) {
        self.world.trace.context.code = Code::Inline;
        let prints_result = self.run.has_flag("--print");
        let tokens = tokens::without_positions(language, code);
        let branches = tokens.iter().any(|token| match token {
            Token::Name(name) => BRANCHING.contains(name),
            other => matches!(other, Token::Symbol('&' | '|' | '?' | '>')),
        });
        let mut rounds = 1;
        for round in 0..MOST_ROUNDS {
            if round == rounds || !self.world.spend(code.len() / 2) {
                break;
            }
            let (variables, unaccounted) = Default::default();
            let (world, launcher) = (&mut *self.world, &mut *self.launcher);
            let mut reader = Reader {
                world,
                launcher,
                language,
                branches,
                variables,
                unaccounted,
                depth: 0,
                round,
                rounds,
            };
            let last = reader.statements(&tokens);
            rounds = reader.rounds;
            self.printed += &Marked::from_iter(reader.unaccounted);
            self.printed += &if prints_result { last.blurred() } else { Marked::unknown() };
        }
    }
}

struct Reader<'r, 'a> {
    world: &'r mut World<'a>,
    launcher: &'r mut dyn Launcher,
    /// Whether the code has branches, which this reader does not follow.
    branches: bool,
    language: Language,
    variables: BTreeMap<String, Marked>,
    /// Files and command output that were read. This reader can lose track of a value, so they
    /// count as printed unless it sees them reduced to names, tested or stored.
    unaccounted: BTreeSet<Mark>,
    depth: usize,
    /// Which element of a list its loop variable holds, and how many rounds the lists need.
    round: usize,
    rounds: usize,
}

/// Positional values, with lists flattened, and named ones.
#[derive(Default)]
struct Arguments {
    values: Vec<Marked>,
    named: Vec<(String, Marked)>,
}
