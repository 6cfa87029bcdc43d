//! The recipes of a justfile. Texts here are views of marked text.

use super::{Invocation, TaskFile};
use crate::text::marked::{Marked, MarkedStr};
use crate::text::path;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

const NAMES: [&str; 4] = ["justfile", "Justfile", ".justfile", "JUSTFILE"];
/// Of dependencies and imports.
const DEEPEST: usize = 64;

type Values = BTreeMap<String, Marked>;

#[derive(Default)]
struct Recipe {
    file: String,
    attributes: String,
    parameters: Vec<String>,
    dependencies: Vec<String>,
    lines: Vec<String>,
}

#[derive(Default)]
struct Justfile {
    folder: String,
    recipes: Vec<Rc<Recipe>>,
    /// Each name and alias of a recipe.
    positions: BTreeMap<String, usize>,
    aliases: BTreeMap<String, String>,
    modules: BTreeSet<String>,
    values: Values,
    exports_all: bool,
    imported: BTreeSet<String>,
    done: BTreeSet<(usize, Vec<Marked>)>,
}

/// Splits at the characters that `is_end` takes, outside quotes and brackets.
fn split(text: &str, is_end: fn(char) -> bool) -> impl Iterator<Item = &str> {
    let (mut quote, mut open) = (None, 0);
    text.split(move |c| {
        match (quote, c) {
            (Some(closing), _) if c == closing => quote = None,
            (Some(_), _) => {}
            (_, '"' | '\'' | '`') => quote = Some(c),
            (_, '(') => open += 1,
            (_, ')') => open -= 1,
            _ => return open == 0 && is_end(c),
        }
        false
    })
}

fn words(text: &str) -> Vec<String> {
    split(text, char::is_whitespace).filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

fn between(text: &str, open: char, close: char) -> Option<&str> {
    text.strip_prefix(open)?.strip_suffix(close)
}

impl Invocation<'_, '_> {
    pub fn just(&mut self) {
        let Some(start) = self.known_folder() else { return };
        let file = match self.run.values("--justfile").last() {
            Some(name) => self.task_file(&start, &[&name.plain()]),
            None => self.nearest_task_file(&NAMES),
        };
        let Some(file) = file else { return };
        let folder = self.run.values("--working-directory").last();
        let folder = folder.map_or(file.folder().into(), |it| path::join(&start, &it.plain()));
        let mut words: Vec<_> = self.run.arguments().map(|word| word.text.clone()).collect();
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
        self.run_justfile(&file, folder, given, &words);
    }

    fn run_justfile(&mut self, file: &TaskFile, folder: String, values: Values, words: &[Marked]) {
        self.follow_file(&file.path, 0, |this| {
            let mut just = Justfile { folder, values, ..Justfile::default() };
            this.read_justfile(&mut just, file, 0);
            let marked = just.recipes.iter().position(|it| it.attributes.contains("[default]"));
            let first = just.recipes.iter().position(|recipe| recipe.file == file.path);
            if let Some(default) = marked.or(first).filter(|_| words.is_empty()) {
                this.run_recipe(&mut just, default, &[], 0);
            }
            let mut rest = words;
            while let [name, after @ ..] = rest {
                let (module, inner) = name.split_around("::");
                if just.modules.contains(module.view()) {
                    let names = [".just", "/mod.just", "/justfile"]
                        .map(|end| [module.view(), end].concat());
                    let names = names.each_ref().map(String::as_str);
                    let Some(file) = this.task_file(file.folder(), &names) else { return };
                    let inner = Some(inner.to_owned()).filter(|inner| !inner.is_empty());
                    let words: Vec<_> = inner.into_iter().chain(after.iter().cloned()).collect();
                    return this.run_justfile(&file, file.folder().into(), Values::new(), &words);
                }
                let name = just.aliases.get(name.view()).map_or(name.view(), String::as_str);
                let Some(&position) = just.positions.get(name) else { return };
                let parameters = &just.recipes[position].parameters[1..];
                let takes_all = parameters.last().is_some_and(|last| last.starts_with(['*', '+']));
                let arguments;
                let count = if takes_all { after.len() } else { parameters.len().min(after.len()) };
                (arguments, rest) = after.split_at(count);
                this.run_recipe(&mut just, position, arguments, 0);
            }
        });
    }

    fn read_justfile(&mut self, just: &mut Justfile, file: &TaskFile, depth: usize) {
        if depth == DEEPEST || !just.imported.insert(file.path.clone()) {
            return;
        }
        self.world.trace.earn(file.text.len());
        let (mut attributes, mut assignments) = (String::new(), Vec::new());
        let mut lines = file.text.view().lines().peekable();
        while let Some(line) = lines.next() {
            let line = split(line, |c| c == '#').next().unwrap_or_default().trim_end();
            let mut halves = split(line, |c| c == ':');
            let (left, right) = (words(halves.next().unwrap_or_default()), halves.next());
            match (&Vec::from_iter(left.iter().map(String::as_str))[..], right) {
                _ if line.starts_with([' ', '\t']) => {}
                _ if line.starts_with('[') => attributes += line,
                (["import" | "import?", name], None) => {
                    let name = name.trim_matches(['"', '\'']);
                    if let Some(imported) = self.task_file(file.folder(), &[name]) {
                        self.read_justfile(just, &imported, depth + 1);
                    }
                }
                (["mod" | "mod?", name, ..], None) => drop(just.modules.insert((*name).into())),
                (["set", "export"], _) => just.exports_all = !line.ends_with("false"),
                ([kind @ .., name], Some(right)) if let Some(value) = right.strip_prefix('=') => {
                    let value = value.trim();
                    match kind {
                        ["alias"] => drop(just.aliases.insert((*name).into(), value.into())),
                        ["set"] if *name == "working-directory" => {
                            just.folder = path::join(&just.folder, value.trim_matches(['"', '\'']));
                        }
                        ["set"] => {}
                        _ => assignments.push((name.to_string(), value, kind == ["export"])),
                    }
                }
                ([name, ..], Some(right)) => {
                    let is_inside = |line: &&str| line.is_empty() || line.starts_with([' ', '\t']);
                    let body = std::iter::from_fn(|| lines.next_if(is_inside));
                    let recipe = Recipe {
                        file: file.path.clone(),
                        attributes: std::mem::take(&mut attributes),
                        dependencies: words(right),
                        lines: body
                            .filter(|line| !line.trim().is_empty())
                            .map(str::to_owned)
                            .collect(),
                        parameters: left.clone(),
                    };
                    if recipe.attributes != "[windows]" {
                        just.positions
                            .insert(name.trim_start_matches('@').into(), just.recipes.len());
                        just.recipes.push(Rc::new(recipe));
                    }
                }
                _ => {}
            }
        }
        for (name, expression, is_exported) in assignments {
            let value = match just.values.get(&name) {
                Some(given) => given.clone(),
                None => self.evaluate(just, &Values::new(), expression, 0),
            };
            if is_exported || just.exports_all {
                self.world.export(&name, value.clone());
            }
            just.values.insert(name, value);
        }
    }

    /// Strings, names, `+`, `/`, backticks and the commonest functions. The rest is unknown.
    fn evaluate(&mut self, just: &Justfile, own: &Values, text: &str, depth: usize) -> Marked {
        let mut value = Marked::new();
        let mut end = 0;
        for term in split(text, |c| c == '+' || c == '/') {
            if text[..end].ends_with('/') {
                value.push_char('/');
            }
            end += term.len() + 1;
            let term = term.trim();
            let literal = between(term, '"', '"').or(between(term, '\'', '\''));
            value += &match (literal, term.strip_suffix(')').and_then(|it| it.split_once('('))) {
                _ if depth == DEEPEST || term.starts_with("if ") => return Marked::unknown(),
                _ if term.is_empty() => Marked::new(),
                (Some(literal), _) => Marked::from_view(literal.into()),
                _ if let Some(code) = between(term, '`', '`') => {
                    let (code, mut output) = (Marked::from_view(code.into()), Marked::new());
                    self.launcher.shell(self.world, &code, &[], MarkedStr::UNKNOWN, &mut output);
                    output.trim().into()
                }
                (_, Some((function, inside))) => {
                    let arguments = split(inside, |c| c == ',');
                    let arguments: Vec<_> =
                        arguments.map(|text| self.evaluate(just, own, text, depth + 1)).collect();
                    self.just_function(just, function, &arguments)
                }
                _ => {
                    own.get(term).or(just.values.get(term)).cloned().unwrap_or_else(Marked::unknown)
                }
            };
        }
        if self.world.spend(1 + value.len() / 16) { value } else { Marked::unknown() }
    }

    fn just_function(&mut self, just: &Justfile, name: &str, arguments: &[Marked]) -> Marked {
        match (name, arguments) {
            ("", [inner]) => inner.clone(),
            ("quote", [inner]) => super::with_arguments("", std::slice::from_ref(inner)),
            ("justfile_directory" | "justfile_dir", _) => just.folder.as_str().into(),
            ("invocation_directory" | "invocation_dir", _) => self.world.cwd().into_owned(),
            ("home_directory" | "home_dir", _) => self.world.facts.home().into(),
            ("just_executable", _) => "just".into(),
            ("env" | "env_var", [name]) => self.world.value_named(name),
            ("env" | "env_var_or_default", [name, default]) => {
                self.world.environment(name.view()).unwrap_or_else(|| default.clone())
            }
            _ => Marked::unknown(),
        }
    }

    fn run_recipe(&mut self, just: &mut Justfile, position: usize, given: &[Marked], depth: usize) {
        if depth == DEEPEST {
            self.world.trace.give_up();
        }
        if !self.world.spend(1) || !just.done.insert((position, given.into())) {
            return;
        }
        let recipe = Rc::clone(&just.recipes[position]);
        let mut own = Values::new();
        for (at, parameter) in recipe.parameters[1..].iter().enumerate() {
            let (name, default) = parameter.split_once('=').unwrap_or((parameter, ""));
            let value = match given.get(at) {
                Some(_) if name.starts_with(['*', '+']) => Marked::joined(&given[at..], " "),
                Some(value) => value.clone(),
                None => self.evaluate(just, &own, default, 0),
            };
            let bare = name.trim_start_matches(['*', '+', '$']);
            if name.contains('$') || just.exports_all {
                self.world.export(bare, value.clone());
            }
            own.insert(bare.into(), value);
        }
        let mut stages = recipe.dependencies.split(|word| word == "&&");
        self.run_dependencies(just, &own, stages.next().unwrap_or_default(), depth);
        self.run_lines(just, &recipe, &own, given);
        self.run_dependencies(just, &own, stages.next().unwrap_or_default(), depth);
    }

    fn run_dependencies(
        &mut self,
        just: &mut Justfile,
        own: &Values,
        all: &[String],
        depth: usize,
    ) {
        for dependency in all.iter().filter(|_| !self.run.has_flag("--no-deps")) {
            let words = words(between(dependency, '(', ')').unwrap_or(dependency));
            let Some(&position) = words.first().and_then(|it| just.positions.get(it)) else {
                continue;
            };
            let arguments: Vec<_> =
                words[1..].iter().map(|it| self.evaluate(just, own, it, 0)).collect();
            self.run_recipe(just, position, &arguments, depth + 1);
        }
    }

    fn run_lines(&mut self, just: &Justfile, recipe: &Recipe, own: &Values, given: &[Marked]) {
        let Some(first) = recipe.lines.first() else { return };
        let indent = &first[..first.len() - first.trim_start().len()];
        let name = recipe.parameters[0].trim_start_matches('@');
        self.follow_task(&recipe.file, name, |this| {
            let mut body = Marked::new();
            for line in &recipe.lines {
                let mut rest = line.strip_prefix(indent).unwrap_or(line);
                while let Some((before, after)) = rest.split_once("{{")
                    && let Some((expression, after)) = after.split_once("}}")
                {
                    body += &(Marked::from_view(before.into())
                        + &this.evaluate(just, own, expression, 0));
                    rest = after;
                }
                body += &Marked::from_view([rest, "\n"].concat());
            }
            if !recipe.attributes.contains("no-cd") {
                this.world.change_folder(&Marked::from(&*just.folder));
            }
            if let Some((_, after)) = recipe.attributes.split_once("working-directory") {
                let folder = after.split(['"', '\'']).nth(1).unwrap_or(".");
                this.world.change_folder(&Marked::from_view(folder.into()));
            }
            let arguments = [&[Marked::from(name)], given].concat();
            if body.starts_with("#!") || recipe.attributes.contains("script") {
                return this.run_body(&body, &arguments);
            }
            for line in super::make::logical_lines(body.view()) {
                let line = Marked::from_view(line.trim_start_matches(['@', '-']).into());
                this.run_body(&line, &arguments);
            }
        });
    }
}
