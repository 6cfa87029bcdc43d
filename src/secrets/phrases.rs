//! Finds given texts in another, however they are quoted there and wherever they are cut.
//! It compares words, which are runs of letters and digits, and ignores what stands between them.

use std::collections::BTreeSet;
use std::ops::Range;

/// A word this long is telling by itself. A shorter one counts only beside its neighbour.
const LONG_WORD: usize = 8;
const SHORT_WORD: usize = 3;
/// Any other sign at either end of a phrase is taken as part of it.
const DELIMITERS: &str = "'\"`=;|&<>()[]{}/,:\\";

/// Pairs of words that follow each other. A word that counts alone has an empty partner.
#[derive(Default)]
pub struct Phrases<'t>(BTreeSet<(&'t str, &'t str)>);

impl<'t> Phrases<'t> {
    pub fn add(&mut self, text: &'t str) {
        let words: Vec<_> = words(text).into_iter().map(|word| &text[word]).collect();
        for (at, &word) in words.iter().enumerate() {
            if word.len() >= LONG_WORD || words.len() == 1 {
                self.0.insert((word, ""));
            }
            if let Some(next) = words.get(at + 1) {
                self.0.insert((word, next));
            }
        }
    }

    /// Adds each word that `text` has and `other` lacks, unless it is a very short one.
    pub fn add_beyond(&mut self, text: &'t str, other: &str) {
        let known: BTreeSet<_> = words(other).into_iter().map(|word| (&other[word], "")).collect();
        for word in words(text).into_iter().filter(|word| word.len() > SHORT_WORD) {
            let alone = (&text[word], "");
            if !known.contains(&alone) {
                self.0.insert(alone);
            }
        }
    }

    /// The ranges may overlap.
    pub fn find(&self, text: &str) -> Vec<Range<usize>> {
        let words = if self.0.is_empty() { Vec::new() } else { words(text) };
        let is_sign = |c: char| c.is_ascii_punctuation() && !DELIMITERS.contains(c);
        let mut found = Vec::new();
        for (at, word) in words.iter().enumerate() {
            let precedes = |next: &str| self.0.contains(&(&text[word.clone()], next));
            let next = words.get(at + 1).filter(|&next| precedes(&text[next.clone()]));
            if let Some(last) = next.or(precedes("").then_some(word)) {
                let start = text[..word.start].trim_end_matches(is_sign).len();
                found.push(start..text.len() - text[last.end..].trim_start_matches(is_sign).len());
            }
        }
        found
    }
}

/// `\n` separates words as the line break does that it may stand for.
fn words(text: &str) -> Vec<Range<usize>> {
    let mut words: Vec<Range<usize>> = Vec::new();
    for (at, c) in text.char_indices().filter(|(_, c)| c.is_alphanumeric()) {
        match words.last_mut() {
            _ if matches!(c, 'n' | 'r' | 't') && text[..at].ends_with('\\') => {}
            Some(word) if word.end == at => word.end += c.len_utf8(),
            _ => words.push(at..at + c.len_utf8()),
        }
    }
    words
}
