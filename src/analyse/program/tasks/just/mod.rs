//! The recipes of a justfile. Texts here are views of marked text.

mod evaluate;
mod parse;

use super::{Invocation, TaskFile, with_interpreter};
use crate::analyse::world::Actor;
use crate::text::marked::Marked;
use crate::text::path;
use parse::{split, unquoted, words};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

const NAMES: [&str; 4] = ["justfile", "Justfile", ".justfile", "JUSTFILE"];
/// Of dependencies, imports and expressions.
const DEEPEST: usize = 64;

type Values = BTreeMap<String, Marked>;

struct Recipe {
    name: String,
    file: String,
    attributes: String,
    /// Its name and parameters.
    header: String,
    dependencies: String,
    body: String,
}

#[derive(Default)]
struct Justfile {
    /// The folders that just starts in, that the topmost justfile is in, and that recipes run in.
    start: String,
    root: String,
    folder: String,
    recipes: Vec<Rc<Recipe>>,
    /// What the file says of each name, under keys such as `set shell` and `alias b`.
    items: Values,
    values: Values,
    /// The files that were read, and the recipes that have run with their arguments.
    done: BTreeSet<String>,
}

impl Justfile {
    /// What an imported file says comes later, and does not count if the name is taken.
    fn note(&mut self, kind: &str, name: &str, text: &str) {
        if self.item(kind, name).is_none() {
            self.items.insert([kind, " ", name].concat(), Marked::from_view(text.into()));
        }
    }

    fn item(&self, kind: &str, name: &str) -> Option<&str> {
        Some(self.items.get(&[kind, " ", name].concat())?.view())
    }

    fn is_on(&self, setting: &str) -> bool {
        self.item("set", setting) == Some("true")
    }
}

impl Invocation<'_, '_> {
    pub fn just(&mut self) {
        let Some(start) = self.known_folder() else { return };
        let mut words = self.run.owned_arguments();
        let mut given = Values::new();
        for option in self.run.options.iter().filter(|option| option.is_named("--set")) {
            let name = self.run.words[option.word - 1].text.view();
            given.insert(name.into(), option.value.clone().unwrap_or_default());
        }
        let count = words.iter().take_while(|word| word.contains('=')).count();
        for word in words.drain(..count) {
            let (name, value) = word.split_around('=');
            given.insert(name.view().into(), value.into());
        }
        // `just docs/build` looks in `docs`.
        let mut searched = start.clone();
        if let Some((folder, name)) = words.first().and_then(|word| word.rsplit_once('/')) {
            searched = path::normalise(&path::join(&start, &folder.plain()));
            words[0] = name.into();
            words.retain(|word| !word.is_empty());
        }
        let named = self.run.values("--justfile").last().map(|name| name.plain());
        let names = named.as_deref().map_or(NAMES.into(), |name| vec![name]);
        for above in path::ancestors(&searched) {
            let Some(file) = self.task_file(above, &names) else { continue };
            let folder = self.run.values("--working-directory").last();
            let folder = folder.map_or(file.folder().into(), |it| path::join(&start, &it.plain()));
            let (start, root, values) = (start.clone(), file.folder().into(), given.clone());
            let mut just = Justfile { start, root, folder, values, ..Justfile::default() };
            if self.run_justfile(&mut just, &file, &words, 0) || !just.is_on("fallback") {
                return;
            }
        }
    }

    /// Returns whether it had the recipes that `words` name.
    fn run_justfile(
        &mut self,
        just: &mut Justfile,
        file: &TaskFile,
        mut words: &[Marked],
        depth: usize,
    ) -> bool {
        self.follow_file(&file.path, 0, |this| {
            this.read_justfile(just, file, 0);
            let folder = unquoted(just.item("set", "working-directory").unwrap_or("."));
            just.folder = path::join(&just.folder, folder);
            this.world.change_folder(&Marked::from(&*just.folder));
            for key in Vec::from_iter(just.items.keys().cloned()) {
                let Some(name) = key.strip_prefix("let ") else { continue };
                let value = this.just_variable(just, name, 0);
                if just.is_on("export") || just.item("export", name).is_some() {
                    this.world.export(name, value);
                }
            }
            let marked = just.recipes.iter().find(|it| it.attribute("default").is_some());
            if let Some(default) = marked.or(just.recipes.first()).filter(|_| words.is_empty()) {
                this.run_recipe(just, &Rc::clone(default), &[], depth);
            }
            while let Some(rest) = this.run_named(just, words, depth) {
                words = rest;
            }
        });
        words.is_empty()
    }

    /// Runs the recipe that the first word names, and returns the words after its arguments.
    fn run_named<'w>(
        &mut self,
        just: &mut Justfile,
        words: &'w [Marked],
        depth: usize,
    ) -> Option<&'w [Marked]> {
        let (name, after) = words.split_first()?;
        if depth == DEEPEST {
            self.world.trace.give_up();
        }
        let name = just.item("alias", name.view()).unwrap_or(name.view());
        let (module, inner) = name.split_once("::").unwrap_or((name, ""));
        if let Some(place) = just.item("mod", module).filter(|_| self.world.spend(1)) {
            let names = [".just", "/mod.just", "/justfile", ""].map(|end| [place, end].concat());
            let file = self.task_file("/", &names.each_ref().map(String::as_str))?;
            let inner = Some(Marked::from_view(inner.into())).filter(|inner| !inner.is_empty());
            let words: Vec<_> = inner.into_iter().chain(after.iter().cloned()).collect();
            let (start, root, folder) =
                (just.start.clone(), just.root.clone(), file.folder().into());
            let mut module = Justfile { start, root, folder, ..Justfile::default() };
            let is_done =
                self.in_process(|this| this.run_justfile(&mut module, &file, &words, depth + 1));
            // What the module has no recipe for may be one of this file's.
            return Some(if is_done { &[] } else { after });
        }
        let recipe =
            Rc::clone(just.recipes.get(just.item("recipe", name)?.parse::<usize>().ok()?)?);
        let header = self::words(&recipe.header);
        let takes_all = header.last().is_some_and(|last| last.starts_with(['*', '+']));
        let count = if takes_all { after.len() } else { after.len().min(header.len() - 1) };
        self.run_recipe(just, &recipe, &after[..count], depth);
        Some(&after[count..])
    }

    fn run_recipe(&mut self, just: &mut Justfile, recipe: &Recipe, given: &[Marked], depth: usize) {
        let key = [&recipe.name, "\n", Marked::joined(given, "\n").view()].concat();
        if !self.world.spend(1 + recipe.body.len() / 16) || !just.done.insert(key) {
            return;
        }
        let (mut own, mut arguments) = (Values::new(), vec![Marked::from(&*recipe.name)]);
        arguments.extend_from_slice(given);
        for (at, parameter) in words(&recipe.header)[1..].iter().enumerate() {
            let (name, default) = parameter.split_once('=').unwrap_or((parameter, ""));
            let value = match given.get(at) {
                Some(_) if name.starts_with(['*', '+']) => Marked::joined(&given[at..], " "),
                Some(value) => value.clone(),
                None => self.evaluate(just, &own, default, 0),
            };
            arguments.extend((at >= given.len() && !default.is_empty()).then(|| value.clone()));
            let bare = name.trim_start_matches(['*', '+', '$']);
            if name.contains('$') || just.is_on("export") {
                self.world.export(bare, value.clone());
            }
            own.insert(bare.into(), value);
        }
        // Those after `&&` run last.
        for (stage, all) in split(&recipe.dependencies, "&").enumerate() {
            for dependency in words(all).iter().filter(|_| !self.run.has_flag("--no-deps")) {
                let inside = dependency.strip_prefix('(').and_then(|it| it.strip_suffix(')'));
                let mut call = Vec::new();
                for word in words(inside.unwrap_or(dependency)) {
                    let is_name = call.is_empty();
                    call.push(if is_name {
                        word.into()
                    } else {
                        self.evaluate(just, &own, word, 0)
                    });
                }
                self.run_named(just, &call, depth + 1);
            }
            if stage == 0 {
                self.follow_task(&recipe.file, &recipe.name, |this| {
                    this.run_lines(just, recipe, &own, &arguments)
                });
            }
        }
    }

    fn run_lines(
        &mut self,
        just: &mut Justfile,
        recipe: &Recipe,
        own: &Values,
        arguments: &[Marked],
    ) {
        let indent =
            &recipe.body[..recipe.body.len() - recipe.body.trim_start_matches([' ', '\t']).len()];
        let mut body = Marked::new();
        for line in recipe.body.lines() {
            let mut rest = line.strip_prefix(indent).unwrap_or(line);
            while let Some((before, after)) = rest.split_once("{{")
                && let Some((expression, after)) = after.split_once("}}")
            {
                body +=
                    &(Marked::from_view(before.into()) + &self.evaluate(just, own, expression, 0));
                rest = after;
            }
            body += &Marked::from_view([rest, "\n"].concat());
        }
        let folder = match recipe.attribute("working-directory") {
            _ if recipe.attribute("no-cd").is_some() => &just.start,
            folder => unquoted(folder.unwrap_or(".")),
        };
        self.world.change_folder(&Marked::from(folder));
        let script = recipe.attribute("script");
        if body.starts_with("#!") || script.is_some() {
            return self.run_body(&with_interpreter(script.unwrap_or_default(), &body), arguments);
        }
        let shell = just.item("set", "shell").unwrap_or_default();
        for line in super::make::logical_lines(body.view()).filter(|line| !line.is_empty()) {
            let parts = line.trim_start_matches(['@', '-']).split("\\\n").map(str::trim_start);
            let line = Marked::from_view(parts.collect());
            self.run_body(&with_interpreter(shell, &line), arguments);
        }
    }
}
