//! Inline Python, Node, Perl, Ruby, PHP and awk: follows literal values into the calls that the
//! program table lists as `python:shutil.rmtree` and the like. Everything else passes.

mod calls;
mod databases;
mod expression;
mod file;
mod functions;
mod listing;
mod loops;
mod outline;
mod sources;
pub mod tokens;
mod written;

pub use file::{SHELLS, interpreter};

use super::{Invocation, Launcher};
use crate::analyse::state::Key;
use crate::analyse::trace::Code;
use crate::analyse::world::{Databases, World};
use crate::data::format::program::{Act, Language};
use crate::text::marked::{Mark, Marked, MarkedStr};
use crate::text::order;
use outline::Outline;
use std::collections::{BTreeMap, BTreeSet};
use tokens::Token;

/// The code is read once for each element of its longest literal list, up to this many.
const MOST_ROUNDS: usize = 32;
const SHORT_FILE: usize = 4096;
/// No further round of a file starts once this many bytes have been read.
const MOST_REREAD: usize = 1 << 20;

/// With one of these, not all of the code need run, nor in the order that it is read in.
const BRANCHING: [&str; 12] = [
    "if", "unless", "try", "for", "while", "def", "function", "sub", "lambda", "and", "or", "case",
];

impl Invocation<'_, '_> {
    /// Code that stands in the call itself. All of it is meant to run.
    pub(super) fn inline(&mut self, language: Language, code: &MarkedStr) {
        let main = tokens::without_positions(language, code);
        let mut words: Vec<_> = self.run.arguments().map(|word| word.text.clone()).collect();
        let has_script = self.acts.iter().any(|act| matches!(act, Act::Script(_)));
        if has_script && !words.is_empty() {
            words.remove(0);
        }
        let before = match language {
            Language::Node => 1 + usize::from(has_script),
            Language::Python | Language::Php => 1,
            _ => 0,
        };
        words.splice(..0, vec![Marked::unknown(); before]);
        let mut variables = BTreeMap::new();
        for (name, value) in self.run.values("--assign").filter_map(|pair| pair.split_once('=')) {
            variables.insert(name.view().to_owned(), value.to_owned());
        }
        let outline = Outline { main, ..Outline::default() };
        let source = Source { language, code, outline, is_file: false, words, variables };
        let first_effect = self.world.trace.effects.len();
        self.read(&source);
        // A heredoc is left out whole.
        let is_heredoc = code == self.input && code.view().trim_end().contains('\n');
        if !is_heredoc {
            written::note_strings(self.world, &source.outline.main, first_effect);
        }
    }

    /// The text of a file, of which only what is called runs. `words` are its path and arguments.
    pub(super) fn source_code(
        &mut self,
        language: Language,
        code: &MarkedStr,
        words: Option<&[Marked]>,
    ) {
        let mut words = words.map_or_else(|| vec![Marked::unknown()], <[_]>::to_vec);
        let outline = Outline::of(language, code, &words[1..]);
        let folder = words[0].parent().unwrap_or(MarkedStr::UNKNOWN);
        let places = [("__file__", &*words[0]), ("__filename", &words[0]), ("__dirname", folder)];
        let variables = order::inserted(places.map(|(name, path)| (name.into(), path.into())));
        words.splice(..0, (language == Language::Node).then(Marked::unknown));
        self.read(&Source { language, code, outline, is_file: true, words, variables });
    }

    fn read(&mut self, source: &Source) {
        let Source { language, code, ref outline, is_file, .. } = *source;
        let file = match &self.world.trace.context.code {
            Code::Script(file) if is_file => Some(file.clone()),
            _ => None,
        };
        self.world.trace.context.code = Code::Inline(file);
        let prints_result = self.run.has_flag("--print");
        let branches = !outline.functions.is_empty()
            || outline.main.iter().any(|token| match token {
                Token::Name(name) => BRANCHING.contains(name),
                other => matches!(other, Token::Symbol('&' | '|' | '?' | '>')),
            });
        let input = if code == self.input { MarkedStr::UNKNOWN } else { self.input };
        let outer = std::mem::replace(&mut self.world.databases, Databases::of(code.view()));
        let (first_mark, first_effect) =
            (self.world.provenances.all().len(), self.world.trace.effects.len());
        let mut rounds = 1;
        for round in 0..MOST_ROUNDS {
            if round == rounds || !self.world.spend(code.len() / 2) {
                break;
            }
            let (unaccounted, hidden, running, returned, results) = Default::default();
            let (folder, effects) =
                (self.world.state.saved(&Key::Folder), self.world.trace.effects.len());
            let mut reader = Reader {
                world: self.world,
                launcher: self.launcher,
                language,
                prefix: format!("{language:?}:"),
                outline,
                is_file,
                input,
                command_line: &source.words,
                branches,
                variables: source.variables.clone(),
                hidden,
                running,
                returned,
                results,
                unaccounted,
                listed_folders: Vec::new(),
                entries: BTreeSet::new(),
                depth: 0,
                round,
                rounds,
            };
            let last = reader.statements(&outline.main);
            rounds = reader.rounds;
            self.printed += &Marked::from_iter(reader.unaccounted);
            self.printed += &if prints_result { last.blurred() } else { Marked::unknown() };
            if self.world.state.saved(&Key::Folder).values != folder.values {
                self.world.state.put(Key::Folder, folder);
            }
            // A long file that does nothing with the first element does nothing with the rest.
            let is_idle = code.len() > SHORT_FILE && self.world.trace.effects.len() == effects;
            if is_file && (is_idle || code.len() * (round + 1) > MOST_REREAD) {
                break;
            }
        }
        self.world.databases = outer;
        written::note_written_back(self.world, first_mark, first_effect);
    }
}

struct Source<'s> {
    language: Language,
    code: &'s MarkedStr,
    outline: Outline<'s>,
    is_file: bool,
    /// Its command line, as the language lists it.
    words: Vec<Marked>,
    variables: BTreeMap<String, Marked>,
}

struct Reader<'r, 'a> {
    world: &'r mut World<'a>,
    launcher: &'r mut dyn Launcher,
    /// Whether the code has branches, which this reader does not follow.
    branches: bool,
    language: Language,
    /// What the language's calls start with in the program table.
    prefix: String,
    outline: &'r Outline<'r>,
    /// A file is long and does much, so a value counts as printed only where that is seen.
    is_file: bool,
    input: &'r MarkedStr,
    command_line: &'r [Marked],
    variables: BTreeMap<String, Marked>,
    /// The values that the present function's own variables hide, and what it may return.
    hidden: Option<Vec<(String, Option<Marked>)>>,
    returned: Vec<Marked>,
    /// The functions that are being read, and what each name and its arguments has given.
    running: Vec<String>,
    results: BTreeMap<String, Marked>,
    /// Files and command output that were read. This reader can lose track of a value, so they
    /// count as printed unless it sees them reduced to names, tested or stored.
    unaccounted: BTreeSet<Mark>,
    /// The folders whose entries were listed, and the variables of loops that may hold one.
    listed_folders: Vec<Marked>,
    entries: BTreeSet<String>,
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
