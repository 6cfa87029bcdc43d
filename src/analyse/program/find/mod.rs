//! `find`: which paths each of its actions would get.

mod expression;
pub mod fd;

use crate::analyse::Analyser;
use crate::analyse::origin::Provenance;
use crate::machine::{Facts, FileKind, tree};
use crate::model::run::Word;
use crate::text::{marks, path};
use expression::{Action, Candidate, Expression, Parser, Truth};
use std::rc::Rc;

/// The paths that reach one action. They are looked up only if something is done to them.
pub struct Selection {
    roots: Vec<String>,
    expression: Rc<Expression>,
    action: usize,
    depths: (usize, usize),
    is_local: bool,
}

impl Selection {
    fn reaches(&self, candidate: &Candidate) -> (Truth, bool) {
        let (reached, pruned) = self.expression.reaches(self.action, candidate);
        let in_range = (self.depths.0..=self.depths.1).contains(&candidate.depth);
        (if in_range { reached } else { Truth::No }, !pruned && candidate.depth < self.depths.1)
    }

    /// Whether it takes a path that no test of names singles out.
    fn takes_any(&self, root: &str, kinds: &[FileKind]) -> Truth {
        let path = path::join(root, "\u{1}");
        let candidates = kinds.iter().map(|&kind| Candidate {
            root,
            path: &path,
            kind,
            depth: self.depths.0.max(1),
            facts: None,
        });
        candidates.map(|candidate| self.reaches(&candidate).0).max().unwrap_or(Truth::No)
    }

    pub fn is_by_name(&self) -> bool {
        self.takes_any("/", &[FileKind::File, FileKind::Folder]) == Truth::No
    }

    /// The matches under `root`, and whether those are all of them.
    fn matches(&self, facts: &dyn Facts, root: &str) -> (Vec<String>, bool) {
        if !self.is_local || marks::any_in(root) {
            return (Vec::new(), false);
        }
        let mut found = Vec::new();
        let mut visit = |path: &str, kind, depth| {
            let (reached, enter) =
                self.reaches(&Candidate { root, path, kind, depth, facts: Some(facts) });
            found.extend((reached != Truth::No).then(|| path.to_owned()));
            enter
        };
        let kind = if facts.is_folder(root) { Some(FileKind::Folder) } else { facts.kind(root) };
        let Some(kind) = kind else { return (Vec::new(), false) };
        let complete = !visit(root, kind, 0)
            || tree::walk(facts, root, |entry| visit(entry.path, entry.kind, entry.depth));
        (found, complete)
    }

    /// Paths named after the `-name` patterns, for what cannot be looked up.
    fn likely(&self, root: &str) -> Vec<String> {
        let named = self.expression.names().into_iter().map(|name| path::join(root, name));
        let is_taken = |path: &String| {
            [FileKind::File, FileKind::Folder].into_iter().any(|kind| {
                self.reaches(&Candidate {
                    root,
                    path,
                    kind,
                    depth: self.depths.0.max(1),
                    facts: None,
                })
                .0 != Truth::No
            })
        };
        named.filter(is_taken).collect()
    }

    fn listed(&self, facts: &dyn Facts) -> Vec<String> {
        let under = |root: &String| match self.matches(facts, root) {
            (found, true) => found,
            (found, false) => [found, self.likely(root)].concat(),
        };
        self.roots.iter().flat_map(under).collect()
    }

    /// What is deleted if the matches are. Taking everything in a folder is deleting that folder.
    pub fn deleted(&self, facts: &dyn Facts, recursive: bool) -> Vec<String> {
        let kinds: &[_] =
            if recursive { &[FileKind::File, FileKind::Folder] } else { &[FileKind::File] };
        let mut deleted = Vec::new();
        for root in &self.roots {
            let is_deep = recursive || self.depths.1 == usize::MAX;
            match self.takes_any(root, kinds) {
                Truth::Yes if is_deep => deleted.push(format!("{root}/")),
                Truth::Maybe => deleted.push(path::join(root, &crate::analyse::unknown())),
                _ => {
                    let (found, complete) = self.matches(facts, root);
                    deleted.extend(
                        found.into_iter().filter(|path| recursive || !facts.is_folder(path)),
                    );
                    deleted.extend((!complete).then(|| self.likely(root)).into_iter().flatten());
                }
            }
        }
        deleted
    }
}

impl Analyser<'_> {
    pub(super) fn find(&mut self, words: &[Word], printed: &mut String) {
        let is_global = |word: &&Word| {
            matches!(&*word.text, "-H" | "-L" | "-P" | "-E" | "-x" | "-X" | "-s" | "-d" | "--")
        };
        let words = &words[1..];
        let words = &words[words.iter().take_while(is_global).count()..];
        let named = words.iter().take_while(|word| !word.text.starts_with(['-', '(', '!'])).count();
        let mut roots: Vec<_> =
            words[..named].iter().flat_map(|word| self.locate(&word.text)).collect();
        if named == 0 {
            roots.push(self.cwd().to_owned());
        }
        let roots: Vec<_> = roots.iter().map(|root| path::normalise(root)).collect();
        let Parser { actions, depths, expression, .. } = Parser::parse(&words[named..]);
        let expression = Rc::new(expression);
        for (action, what) in actions.into_iter().enumerate() {
            let (roots, expression) = (roots.clone(), Rc::clone(&expression));
            let selection =
                Selection { roots, expression, action, depths, is_local: self.is_local() };
            let found = self.mark(Provenance::Found(Rc::new(selection))).to_string();
            match what {
                Action::Print => printed.extend([&found, "\n"]),
                Action::Describe => printed.push(marks::UNKNOWN),
                Action::Delete => self.delete(&found, false),
                Action::Run(command) => self.run_with(command, "{}", &found, printed),
            }
        }
    }

    /// The paths that a word stands for, if it holds a result of `find`.
    pub(in crate::analyse) fn locate_found(&mut self, word: &str) -> Option<Vec<String>> {
        if !marks::any_in(word) {
            return None;
        }
        let (mark, selection) = word.chars().find_map(|mark| match self.origins.of(mark)? {
            Provenance::Found(selection) => Some((mark, Rc::clone(selection))),
            _ => None,
        })?;
        let is_whole = word.starts_with(mark) && marks::is_known(&word[mark.len_utf8()..]);
        if !is_whole {
            return Some(vec![self.absolute(&word.replace(mark, &crate::analyse::unknown()))]);
        }
        let found = selection.listed(self.facts);
        self.spend(found.len());
        Some(found.iter().map(|path| word.replace(mark, path)).collect())
    }
}
