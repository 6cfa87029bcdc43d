//! GNU make: which recipes a goal runs. Texts here are views of marked text.

mod expand;
mod functions;
mod parse;

pub use parse::logical_lines;

use super::Invocation;
use crate::machine::Tree;
use crate::text::marked::Marked;
use crate::text::path;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

const NAMES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];
/// Of prerequisites, of includes, and of variables that name variables.
const DEEPEST: usize = 100;

#[derive(Clone)]
struct Variable {
    text: Rc<str>,
    is_expanded: bool,
}

#[derive(Clone, Default)]
struct Rule {
    prerequisites: Vec<String>,
    /// What `%` stands for, in a static pattern rule.
    stem: String,
    /// A position in `Make::recipes`.
    recipe: usize,
}

struct Recipe {
    file: Rc<str>,
    lines: Vec<String>,
}

struct Make<'m, 'i, 'a> {
    call: &'m mut Invocation<'i, 'a>,
    folder: String,
    variables: BTreeMap<String, Variable>,
    /// The variables of the command line, which a file changes only with `override`.
    given: BTreeSet<String>,
    exported: BTreeSet<String>,
    exports_all: bool,
    /// Whether a variable without a known value is surely empty. It is not if part of the Makefile
    /// is unseen, or if a check for it may have ended the run.
    unset_is_empty: bool,
    /// With `-n`, only the lines that start another make, or start with `+`, run.
    is_dry: bool,
    /// The included files, which make brings up to date before anything else.
    included: Vec<String>,
    rules: BTreeMap<String, Vec<Rule>>,
    patterns: Vec<(String, Rule)>,
    recipes: Vec<Recipe>,
    /// The assignments that hold only while a target is made.
    own_variables: Vec<(String, String)>,
    phony: BTreeSet<String>,
    /// The targets that have been looked at, and those of them that are made anew.
    visited: BTreeSet<String>,
    renewed: BTreeSet<String>,
    /// The variables that are being expanded.
    expanding: Vec<String>,
    depth: usize,
}

impl Invocation<'_, '_> {
    pub fn make(&mut self) {
        let Some(folder) = self.known_folder() else { return };
        let named: Vec<_> = self.run.values("--file").collect();
        let mut files = Vec::new();
        for name in &named {
            files.extend(if *name == "-" {
                Some(super::TaskFile {
                    path: path::join(&folder, "-"),
                    text: self.input.to_owned(),
                })
            } else {
                self.task_file(&folder, &[&name.plain()])
            });
        }
        files.extend(named.is_empty().then(|| self.task_file(&folder, &NAMES)).flatten());
        let Some(first) = files.first() else { return };
        self.follow_file(&first.path, 0, |call| {
            let mut make = Make::new(call, folder);
            let goals = make.read_command_line();
            for text in make.call.run.values("--eval") {
                make.read(text.view(), &first.path.as_str().into());
            }
            files.iter().for_each(|file| make.read_file(file));
            let goals = if goals.is_empty() { make.value(".DEFAULT_GOAL") } else { goals };
            let names = Vec::from_iter(make.variables.keys().cloned());
            names.iter().for_each(|name| make.export(name));
            for name in std::mem::take(&mut make.included) {
                if make.rules.contains_key(&name) {
                    make.update(&name);
                }
            }
            for goal in goals.split_whitespace() {
                make.update(goal);
            }
        });
    }
}

impl<'m, 'i, 'a> Make<'m, 'i, 'a> {
    fn new(call: &'m mut Invocation<'i, 'a>, folder: String) -> Self {
        let (variables, given, exported, rules, patterns, recipes) = Default::default();
        let (own_variables, phony, visited, renewed, expanding) = Default::default();
        let mut make = Self {
            call,
            folder,
            variables,
            given,
            exported,
            exports_all: false,
            unset_is_empty: true,
            is_dry: false,
            included: Vec::new(),
            rules,
            patterns,
            recipes,
            own_variables,
            phony,
            visited,
            renewed,
            expanding,
            depth: 0,
        };
        let folder = Marked::from(&*make.folder);
        let built_in = [("MAKE", "make"), ("RM", "rm -f"), ("CURDIR", folder.view())];
        for (name, text) in
            built_in.into_iter().chain([(".DEFAULT_GOAL", ""), ("MAKEFILE_LIST", "")])
        {
            make.set(name, text);
        }
        make
    }

    fn set(&mut self, name: &str, text: &str) -> Option<Variable> {
        self.variables.insert(name.into(), Variable { text: text.into(), is_expanded: true })
    }

    fn restore(&mut self, name: &str, old: Option<Variable>) {
        match old {
            Some(old) => self.variables.insert(name.into(), old),
            None => self.variables.remove(name),
        };
    }

    /// Returns the goals. A make that this one starts gets the same variables, and `-n`.
    fn read_command_line(&mut self) -> String {
        let inherited = self.call.world.environment("MAKEOVERRIDES").unwrap_or_default();
        let words = self.call.run.arguments().map(|word| word.text.view());
        // A number is the value of `-j`.
        let words = words.filter(|word| word.parse::<u32>().is_err());
        let (mut assignments, goals): (Vec<_>, Vec<_>) = words.partition(|word| word.contains('='));
        assignments.splice(..0, inherited.view().lines());
        assignments.extend(self.call.run.has_flag("--just-print").then_some("-n"));
        self.is_dry = assignments.contains(&"-n");
        for (name, text) in assignments.iter().filter_map(|word| word.split_once('=')) {
            let name = name.trim_end_matches([':', '+', '?']);
            self.variables.insert(name.into(), Variable { text: text.into(), is_expanded: false });
            self.given.insert(name.into());
            self.exported.insert(name.into());
        }
        if !assignments.is_empty() {
            self.call.world.export("MAKEOVERRIDES", Marked::from_view(assignments.join("\n")));
        }
        let goals = goals.join(" ");
        self.set("MAKECMDGOALS", &goals);
        goals
    }

    /// Hands the variable to the recipes' shells, if it is exported.
    fn export(&mut self, name: &str) {
        let is_exported = self.exports_all || self.exported.contains(name);
        if is_exported && crate::text::is_variable_name(name) {
            let value =
                if self.variables.contains_key(name) { self.value(name) } else { "".into() };
            self.call.world.export(name, Marked::from_view(value));
        }
    }

    fn path_of(&self, name: &str) -> String {
        path::normalise(&path::join(&self.folder, &Marked::from_view(name.into()).plain()))
    }

    fn exists(&self, name: &str) -> bool {
        self.call.world.files().exists(&self.path_of(name))
    }

    /// The target's own rules, and the first pattern that fits if they have no recipe.
    fn rules_for(&self, target: &str) -> Vec<Rule> {
        let mut rules = self.rules.get(target).cloned().unwrap_or_default();
        let has_recipe = |rule: &Rule| !self.recipes[rule.recipe].lines.is_empty();
        if rules.iter().any(has_recipe) || self.phony.contains(target) {
            return rules;
        }
        let fitting = self.patterns.iter().filter_map(|(pattern, rule)| {
            let stem = functions::stem(pattern, target).filter(|_| has_recipe(rule))?;
            let named = rule.prerequisites.iter().map(|name| name.replacen('%', stem, 1));
            let prerequisites: Vec<_> = named.collect();
            let is_possible = |name: &String| {
                let makes_it = |(other, _): &(String, _)| {
                    other != pattern && other != "%" && functions::stem(other, name).is_some()
                };
                self.rules.contains_key(name)
                    || self.phony.contains(name)
                    || self.exists(name)
                    || self.patterns.iter().any(makes_it)
            };
            let is_usable = prerequisites.iter().all(is_possible);
            is_usable.then(|| Rule { prerequisites, stem: stem.into(), recipe: rule.recipe })
        });
        rules.splice(..0, fitting.min_by_key(|rule| rule.stem.len()));
        if rules.is_empty() {
            rules.extend(self.rules.get(".DEFAULT").into_iter().flatten().cloned());
        }
        rules
    }

    /// Follows what making the target would run. Returns whether it is made anew.
    fn update(&mut self, target: &str) -> bool {
        if !self.visited.insert(target.into()) {
            return self.renewed.contains(target);
        }
        let rules = self.rules_for(target);
        if rules.is_empty() || !self.descend() {
            self.renewed.extend(self.phony.get(target).cloned());
            return self.phony.contains(target);
        }
        let mut hidden = Vec::new();
        self.call.world.spend(self.own_variables.len() / 64);
        for at in 0..self.own_variables.len() {
            let (pattern, line) = &self.own_variables[at];
            if pattern == target || functions::stem(pattern, target).is_some() {
                hidden.extend(self.assign(&line.clone(), true));
            }
        }
        hidden.iter().for_each(|(name, _)| self.export(name));
        let facts = self.call.world.facts;
        let is_forced = self.phony.contains(target) || self.call.run.has_flag("--always-make");
        let mut is_new = is_forced || !self.exists(target);
        let made = if is_new { None } else { facts.modified(&self.path_of(target)) };
        let mut needed = Vec::new();
        for rule in &rules {
            let mut is_order_only = false;
            for name in &rule.prerequisites {
                is_order_only |= name == "|";
                let has_changed = name != "|" && self.update(name);
                if !is_order_only {
                    is_new = is_new || has_changed || facts.modified(&self.path_of(name)) > made;
                    needed.push(name.as_str());
                }
            }
        }
        for rule in rules.iter().filter(|_| is_new) {
            self.run_recipe(target, rule, &needed);
        }
        for (name, old) in hidden.into_iter().rev() {
            self.restore(&name, old);
            self.export(&name);
        }
        self.depth -= 1;
        self.renewed.extend(is_new.then(|| target.to_owned()));
        is_new
    }

    /// Goes one level deeper, if the analysis may go on.
    fn descend(&mut self) -> bool {
        if self.depth == DEEPEST {
            self.call.world.trace.give_up();
        }
        let may_go_on = self.call.world.spend(1);
        self.depth += usize::from(may_go_on);
        may_go_on
    }

    fn run_recipe(&mut self, target: &str, rule: &Rule, needed: &[&str]) {
        let Recipe { file, lines } = &self.recipes[rule.recipe];
        if lines.is_empty() {
            return;
        }
        let (file, lines, all) = (Rc::clone(file), lines.clone(), needed.join(" "));
        let first = rule.prerequisites.first().map(String::as_str).or(needed.first().copied());
        let automatic = [("@", target), ("<", first.unwrap_or_default()), ("*", &rule.stem)];
        for (name, text) in automatic.into_iter().chain(["^", "+", "?"].map(|name| (name, &*all))) {
            self.set(name, text);
        }
        let mut commands = Vec::new();
        // The shell's tests are not worked out, and one may guard against an empty value.
        let is_guarded = lines.iter().any(|line| line.contains("[ ") || line.contains("test -"));
        let unset_is_empty = self.unset_is_empty;
        self.unset_is_empty &= !is_guarded;
        for line in lines {
            let is_recursive = line.contains("$(MAKE)") || line.contains("${MAKE}");
            // A variable may hold several lines, each of which has a shell of its own.
            for whole in logical_lines(&self.expand(&line)) {
                let command = whole.trim_start_matches(['@', '-', '+', ' ', '\t']);
                if !self.is_dry
                    || is_recursive
                    || whole[..whole.len() - command.len()].contains('+')
                {
                    commands.push(command.replace("\\\n\t", "\\\n"));
                }
            }
        }
        self.unset_is_empty |= is_guarded && unset_is_empty;
        if self.rules.contains_key(".ONESHELL") {
            commands = vec![commands.join("\n")];
        }
        self.call.follow_task(&file, &Marked::from_view(target.into()).plain(), |call| {
            for command in commands {
                call.run_body(&Marked::from_view(command), &[]);
            }
        });
    }

    /// What `$(shell code)` gives.
    fn shell_output(&mut self, code: &str) -> String {
        match code.trim() {
            "uname" | "uname -s" if cfg!(target_os = "linux") => "Linux".into(),
            "uname" | "uname -s" if cfg!(target_os = "macos") => "Darwin".into(),
            _ => self.call.output_of(code).view().replace('\n', " "),
        }
    }
}
