//! Lets through what the repository has committed in its tests, fixtures, docs and examples.

use super::Found;
use super::runs::head;
use crate::data::built_in::SECRETS;
use crate::machine::{Facts, git};
use std::cell::{Cell, RefCell};

/// Beyond these, git is not asked and the secrets stay masked.
const MOST_QUESTIONS: u8 = 8;
const MOST_SECRETS: usize = 256;
const LONGEST_CLUE: usize = 4;

#[derive(Default)]
pub struct Committed {
    /// Each secret that was asked about, and whether it is committed.
    answers: RefCell<Vec<(String, bool)>>,
    questions: Cell<u8>,
}

impl Committed {
    pub fn excuse(&self, facts: &dyn Facts, cwd: &str, text: &str, found: &mut Vec<Found>) {
        let mut answers = self.answers.borrow_mut();
        let first_new = answers.len();
        for one in found.iter().filter(|one| one.may_be_committed) {
            let secret = &text[one.start..one.end];
            if answers.len() < MOST_SECRETS && !answers.iter().any(|(asked, _)| asked == secret) {
                answers.push((secret.to_owned(), false));
            }
        }
        if answers.len() > first_new && self.questions.get() < MOST_QUESTIONS {
            self.questions.update(|count| count + 1);
            let lines = lines_like(facts, cwd, &answers[first_new..]).unwrap_or_default();
            for (secret, is_committed) in &mut answers[first_new..] {
                *is_committed = lines.contains(secret.as_str());
            }
        }
        if answers.iter().any(|(_, is_committed)| *is_committed) {
            found.retain(|one| {
                let is_it = |(secret, is_committed): &(String, bool)| {
                    *is_committed && *secret == text[one.start..one.end]
                };
                !one.may_be_committed || !answers.iter().any(is_it)
            });
        }
    }
}

/// The committed lines that share a few bytes with one of the secrets.
fn lines_like(facts: &dyn Facts, cwd: &str, secrets: &[(String, bool)]) -> Option<String> {
    let root = git::root(facts, cwd)?;
    let mut clues = Vec::new();
    for (secret, _) in secrets {
        let middle = &secret[secret.floor_char_boundary(secret.len() / 2)..];
        clues.push(head(middle, (secret.len() / 4).clamp(2, LONGEST_CLUE)));
    }
    let places: Vec<_> =
        SECRETS.scan.samples.iter().map(|place| [":(glob,icase)**/", place].concat()).collect();
    let places: Vec<_> = places.iter().map(String::as_str).collect();
    Some(git::grep::lines_with(facts, root, "HEAD", &clues, &places))
}
