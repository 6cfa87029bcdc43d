//! Reads a justfile's lines into variables, settings and recipes.

use super::{DEEPEST, Invocation, Justfile, Recipe, TaskFile};
use crate::text::marked::Marked;
use crate::text::path;
use std::rc::Rc;

const SYSTEMS: [&str; 5] = ["linux", "macos", "unix", "windows", "openbsd"];

/// Splits at the characters in `ends`, outside quotes, brackets and comments.
pub fn split<'t>(text: &'t str, ends: &'t str) -> impl Iterator<Item = &'t str> {
    let (mut quote, mut open, mut is_escaped) = (None, 0, false);
    text.split(move |c| {
        let was_escaped = std::mem::take(&mut is_escaped);
        quote = quote.filter(|&closing| closing != '\n' || c != '\n');
        match (quote, c) {
            _ if was_escaped => {}
            (None | Some('"'), '\\') => is_escaped = true,
            (Some(closing), _) if c == closing => quote = None,
            (Some(_), _) => {}
            _ if open == 0 && ends.contains(c) => return true,
            (_, '"' | '\'' | '`') => quote = Some(c),
            (_, '#') => quote = Some('\n'),
            (_, '(' | '{' | '[') => open += 1,
            (_, ')' | '}' | ']') => open -= 1,
            _ => {}
        }
        false
    })
}

pub fn words(text: &str) -> Vec<&str> {
    split(text, " \t\n").filter(|word| !word.is_empty()).collect()
}

pub fn unquoted(text: &str) -> &str {
    text.trim().trim_matches(['"', '\''])
}

impl Recipe {
    /// What follows the attribute's name, if the recipe has it.
    pub(super) fn attribute(&self, name: &str) -> Option<&str> {
        let mut all = split(&self.attributes, ",");
        all.find_map(|it| Some(it.trim().strip_prefix(name)?.trim_matches([':', '(', ')'])))
    }

    fn is_for_this_system(&self) -> bool {
        let has = |system: &str| self.attribute(system).is_some();
        has("unix") || has(std::env::consts::OS) || !SYSTEMS.into_iter().any(has)
    }
}

impl Invocation<'_, '_> {
    pub(super) fn read_justfile(&mut self, just: &mut Justfile, file: &TaskFile, depth: usize) {
        if depth == DEEPEST || !just.done.insert(file.path.clone()) {
            return;
        }
        self.world.trace.earn(file.text.len());
        let (mut attributes, mut imports) = (String::new(), Vec::new());
        let mut rest = file.text.view();
        while let Some(item) = split(rest, "\n").next().filter(|_| !rest.is_empty()) {
            rest = rest.get(item.len() + 1..).unwrap_or_default();
            let line = split(item, "#").next().unwrap_or_default().trim_end().replace("\\\n", " ");
            let left = split(&line, ":").next().unwrap_or_default();
            match (&words(left)[..], line.get(left.len() + 1..)) {
                _ if let Some(list) = line.strip_prefix('[') => {
                    attributes.extend([list.trim_end_matches(']'), ","]);
                    continue;
                }
                ([], _) => continue,
                (["import" | "import?", name], None) => imports.push(unquoted(name).to_owned()),
                (["mod" | "mod?", name, place @ ..], None) => {
                    let place = path::join(file.folder(), unquoted(place.first().unwrap_or(name)));
                    just.note("mod", name, &place);
                }
                (["set", name], None) => just.note("set", name, "true"),
                ([kind @ .., name], Some(right)) if let Some(value) = right.strip_prefix('=') => {
                    if kind == ["export"] {
                        just.note("export", name, "");
                    }
                    let kind = kind.first().filter(|kind| **kind != "export");
                    just.note(kind.unwrap_or(&"let"), name, value.trim());
                }
                ([name, ..], Some(right)) => {
                    let lines = rest.split_inclusive('\n');
                    let inside = lines.take_while(|line| line.starts_with([' ', '\t', '\n']));
                    let body;
                    (body, rest) = rest.split_at(inside.map(str::len).sum());
                    let recipe = Recipe {
                        name: name.trim_start_matches('@').into(),
                        file: file.path.clone(),
                        attributes: attributes.clone(),
                        header: left.into(),
                        dependencies: right.into(),
                        body: body.trim_start_matches('\n').into(),
                    };
                    if recipe.is_for_this_system() {
                        just.note("recipe", &recipe.name, &just.recipes.len().to_string());
                        just.recipes.push(Rc::new(recipe));
                    }
                }
                _ => {}
            }
            attributes.clear();
        }
        for name in imports {
            let name = path::expand_home(self.world.facts.home(), &Marked::from_view(name).plain());
            if let Some(imported) = self.task_file(file.folder(), &[&name]) {
                self.read_justfile(just, &imported, depth + 1);
            }
        }
    }
}
