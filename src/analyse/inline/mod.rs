//! Inline Python, Node, Perl, Ruby, PHP and awk: follows literal values into the calls that the
//! program table lists as `python:shutil.rmtree` and the like. Everything else passes.

mod calls;
mod expression;
pub mod tokens;

use super::{Analyser, Code, unknown};
use crate::data::format::program::Language;
use crate::text::marks;
use std::collections::{BTreeMap, BTreeSet};

/// The code is read once for each element of its longest literal list, up to this many.
const MOST_ROUNDS: usize = 32;

/// It starts a value that stands for each of the environment's names.
pub const EVERY_NAME: char = '\u{3}';

impl Analyser<'_> {
    pub(super) fn inline(&mut self, language: Language, code: &str, printed: &mut String) {
        self.context.code = Code::Inline;
        let prints_result = self.context.by.as_ref().is_some_and(|run| run.has_flag("--print"));
        let mut rounds = 1;
        for round in 0..MOST_ROUNDS {
            if round == rounds || !self.spend(code.len() / 2) {
                break;
            }
            let (variables, unaccounted) = Default::default();
            let mut reader = Reader {
                analyser: self,
                language,
                variables,
                unaccounted,
                depth: 0,
                round,
                rounds,
            };
            let last = reader.code(code);
            rounds = reader.rounds;
            printed.extend(reader.unaccounted);
            printed.push_str(&if prints_result { marks::blur(&last) } else { unknown() });
        }
    }
}

struct Reader<'r, 'a> {
    analyser: &'r mut Analyser<'a>,
    language: Language,
    variables: BTreeMap<String, String>,
    /// Files and command output that were read. This reader can lose track of a value, so they
    /// count as printed unless it sees them reduced to names, tested or stored.
    unaccounted: BTreeSet<char>,
    depth: usize,
    /// Which element of a list its loop variable holds, and how many rounds the lists need.
    round: usize,
    rounds: usize,
}

/// Positional values, with lists flattened, and named ones.
#[derive(Default)]
struct Arguments {
    values: Vec<String>,
    named: Vec<(String, String)>,
}
