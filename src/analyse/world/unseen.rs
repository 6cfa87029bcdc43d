//! What the programs that the analysis cannot follow may have done to files.

use super::World;
use crate::model::run::Run;
use crate::text::marked::MarkedStr;
use std::rc::Rc;

const LATEST_RUNS: usize = 32;
/// A program that fills an env file is called with a word that starts so, as in `vercel env pull`
/// and `artisan key:generate`. Tests, builds and servers only read it.
const FILLING_WORDS: &str = "env dotenv vars secret key token cred passw vault decrypt unseal init \
    setup config gen bootstrap provision login link pull tar unzip patch";

#[derive(Default)]
pub struct Unseen {
    runs: Vec<Rc<Run>>,
    /// How many of them have been asked whether they may fill an env file.
    asked: usize,
    pub may_have_written_secrets: bool,
}

impl World<'_> {
    /// A program runs that may make files unseen.
    pub fn disturb(&mut self) {
        self.is_disturbed = true;
        self.unseen.runs.extend(self.trace.context.by.clone());
    }
}

impl Unseen {
    /// Whether one of the latest was told of such a file, as in `tool env pull`.
    pub fn may_have_made(&self, real: &MarkedStr) -> bool {
        let stem = real.name().view().trim_start_matches('.').split('.').next().unwrap_or_default();
        let latest = self.runs.iter().rev().take(LATEST_RUNS);
        latest.flat_map(|run| &run.words).any(|word| word.text.view().contains(stem))
    }

    pub fn may_have_filled_env_files(&mut self) -> bool {
        let new = &self.runs[std::mem::replace(&mut self.asked, self.runs.len())..];
        self.may_have_written_secrets |= new.iter().any(|run| may_fill_env_files(run));
        self.may_have_written_secrets
    }
}

fn may_fill_env_files(run: &Run) -> bool {
    let is_telling = |word: &str| {
        // A message or a program's text has all kinds of words.
        if word.contains(char::is_whitespace) || run.program == "git" {
            return word.contains(".env") || word.contains(".vars");
        }
        word.to_ascii_lowercase()
            .split(|c: char| !c.is_ascii_alphabetic())
            .any(|part| FILLING_WORDS.split(' ').any(|start| part.starts_with(start)))
    };
    run.words.iter().any(|word| is_telling(word.text.view()))
}
