//! Loops over a folder's entries. An entry is a shell pattern, which only a delete expands.

use super::expression::Tokens;
use super::tokens::Token::{self, Name, Symbol, Text};
use super::{Arguments, Reader};
use crate::data::format::program::Language;
use crate::text::marked::{Mark, Marked, MarkedStr};
use crate::text::wildcard;
use std::rc::Rc;

/// Tests that all entries of a kind pass, whatever their names.
const KIND_TESTS: &str = "{is{,_}{file,dir,link,symlink,directory,symboliclink},exists{,sync}}";
const NAME_TESTS: &str = "{in,{starts,ends}with,includes,has}";
/// No condition has more tokens.
const LONGEST_TEST: usize = 100;

fn any_depth() -> Marked {
    Marked::from_iter([Mark::SOME_NAMES; 2])
}

fn pattern(glob: &MarkedStr) -> Marked {
    glob.replace("**", &any_depth()).unquoted()
}

fn has_name(tokens: Tokens, names: &str) -> bool {
    tokens.iter().any(|token| matches!(token, Name(name) if wildcard::matches(names, name)))
}

/// What is left of an entry after a test. One that spares some entries leaves all the others, and
/// one that picks some by more than a part of their name leaves nothing certain.
pub fn narrowed(entry: &MarkedStr, test: Tokens, skips: bool) -> Marked {
    let mut entry = entry.to_owned();
    for part in test.split(|token| matches!(token, Name("and") | Symbol('&'))) {
        let is_negated = part.iter().any(|token| matches!(token, Name("not") | Symbol('!')));
        let is_by_name = has_name(part, NAME_TESTS)
            || !part.iter().any(|token| matches!(token, Symbol('(' | '<' | '>')));
        if part.is_empty() || has_name(part, KIND_TESTS) || is_by_name && is_negated != skips {
            continue;
        }
        let text = part.iter().find_map(|token| match token {
            Text { text, interpolates: false } if is_by_name => Some(text),
            _ => None,
        });
        let (Some(text), Some(before)) = (text, entry.strip_suffix(Mark::STAR)) else {
            return Marked::unknown();
        };
        let star = Marked::from(Mark::STAR);
        let is_start = has_name(part, "startswith");
        entry =
            Marked::concat(if is_start { [before, text, &star] } else { [before, &star, text] });
    }
    entry
}

/// The tokens up to the first of `ends` outside brackets, or up to a closing bracket.
pub fn test_in<'s, 't>(rest: Tokens<'s, 't>, ends: &str) -> Tokens<'s, 't> {
    let mut depth = 0;
    let is_inside = |token: &&Token| {
        let Symbol(c) = **token else { return true };
        depth += i32::from("([{".contains(c)) - i32::from(")]}".contains(c));
        depth > 0 || depth == 0 && !ends.contains(c)
    };
    &rest[..rest.iter().take(LONGEST_TEST).take_while(is_inside).count()]
}

impl Reader<'_, '_> {
    /// The value of a call that lists entries, or asks for a part of one.
    pub(super) fn listing(
        &mut self,
        path: &str,
        receiver: Option<&Marked>,
        arguments: &Arguments,
    ) -> Option<Marked> {
        let (owner, method) = path.rsplit_once('.').unwrap_or(("", path));
        let (here, star) = (Marked::from("."), Marked::from(Mark::STAR));
        let first = arguments.values.first();
        let folder = receiver.or(first).unwrap_or(&here);
        let is_entry = folder.has_wildcards();
        let entries = match (owner, method) {
            (_, "list" | "sorted" | "reversed" | "path") if is_entry => {
                return Some(folder.clone());
            }
            (_, "name") if is_entry => return Some(folder.name().into()),
            (_, "listdir" | "readdirSync" | "readdir" | "scandir" | "iterdir") => {
                folder.join(&star)
            }
            ("os", "walk") => folder.join(&any_depth()).join(&star),
            (_, "rglob") => folder.join(&any_depth()).join(&pattern(first?)),
            // Other options choose a folder, or leave something out.
            _ if arguments.named.iter().any(|(name, _)| name != "recursive") => return None,
            (_, "glob" | "iglob" | "globSync") | ("glob" | "fg", "sync") => {
                receiver.unwrap_or(&here).join(&pattern(first?))
            }
            _ => return None,
        };
        self.listed_folders.push(self.folder_of(&entries));
        Some(match method {
            "listdir" | "readdirSync" | "readdir" => star,
            "walk" => entries.parent()?.into(),
            _ => entries,
        })
    }

    fn folder_of(&self, entry: &MarkedStr) -> Marked {
        self.world.absolute(entry).normalised().parent().unwrap_or(MarkedStr::EMPTY).into()
    }

    /// Narrows each entry that a variable holds by the `if` whose condition `rest` starts with.
    pub(super) fn narrow_entries(&mut self, rest: Tokens) {
        if self.entries.is_empty() {
            return;
        }
        let (rest, ends) = match rest {
            [Symbol('('), inside @ ..] if self.language != Language::Python => (inside, ""),
            _ => (rest, ":\n"),
        };
        let test = test_in(rest, ends);
        let mut body = rest[test.len()..].iter().take(LONGEST_TEST);
        let skips =
            matches!(body.find(|it| !matches!(it, Symbol(_))), Some(Name("continue" | "return")));
        for name in std::mem::take(&mut self.entries) {
            if let Some(entry) = self.variables.get_mut(&name).filter(|it| it.has_wildcards()) {
                // The folder that a walk has reached stays, unless the test is about it.
                if !entry.ends_with(Mark::SOME_NAMES) || test.contains(&Name(&name)) {
                    *entry = narrowed(entry, test, skips);
                }
                self.entries.insert(name);
            }
        }
        self.world.spend(self.entries.len());
    }

    /// What a call gets in place of an entry. A name that is joined to another folder than the
    /// listed one stands for only some of that folder.
    pub(super) fn entry_as_operand(&mut self, entry: &MarkedStr, is_deleted: bool) -> Marked {
        if !is_deleted
            || !self.world.spend(self.listed_folders.len() / 4)
            || !self.listed_folders.contains(&self.folder_of(entry))
        {
            return entry.blurred();
        }
        let (root, rest) = entry.split_before(Mark::SOME_NAMES);
        let name = rest.split_around('/').1;
        if name.contains('/') || name.is_empty() {
            // Rules know a glob that takes several files by the words of the run.
            if let Some(run) = self.world.trace.context.by.as_mut().map(Rc::make_mut) {
                run.operands.push(run.words.len());
                run.words.push(entry.to_owned().into());
            }
            return entry.into();
        }
        let words = [
            "find".into(),
            self.world.absolute(root),
            "-mindepth".into(),
            "1".into(),
            "-name".into(),
            name.into(),
        ];
        let mut found = Marked::new();
        self.launcher.command(self.world, words.map(Into::into).into(), self.input, &mut found);
        found.trim().into()
    }
}
