//! GNU make: which recipes a goal runs. Texts here are views of marked text.

mod expand;
mod functions;
mod parse;

pub use parse::logical_lines;

use super::Invocation;
use crate::machine::Tree;
use crate::text::marked::{Marked, MarkedStr};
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
    rules: BTreeMap<String, Vec<Rule>>,
    patterns: Vec<(String, Rule)>,
    recipes: Vec<Recipe>,
    /// The assignments that hold only while a target is made.
    own_variables: BTreeMap<String, Vec<String>>,
    phony: BTreeSet<String>,
    /// Whether each target that has been looked at is made anew.
    visited: BTreeMap<String, bool>,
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
            files.iter().for_each(|file| make.read_file(file));
            let goals = if goals.is_empty() { make.value(".DEFAULT_GOAL") } else { goals };
            make.export_variables();
            for goal in goals.split_whitespace() {
                make.update(goal);
            }
        });
    }
}

impl<'m, 'i, 'a> Make<'m, 'i, 'a> {
    fn new(call: &'m mut Invocation<'i, 'a>, folder: String) -> Self {
        let (variables, given, exported, rules, patterns, recipes) = Default::default();
        let (own_variables, phony, visited, expanding) = Default::default();
        let mut make = Self {
            call,
            folder,
            variables,
            given,
            exported,
            rules,
            patterns,
            recipes,
            own_variables,
            phony,
            visited,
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

    /// Returns the goals. A make that this one starts gets the same variables.
    fn read_command_line(&mut self) -> String {
        let inherited = self.call.world.environment("MAKEOVERRIDES").unwrap_or_default();
        let words = self.call.run.arguments().map(|word| word.text.view());
        // A number is the value of `-j`.
        let words = words.filter(|word| word.parse::<u32>().is_err());
        let (mut assignments, goals): (Vec<_>, Vec<_>) = words.partition(|word| word.contains('='));
        assignments.splice(..0, inherited.view().lines());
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

    fn export_variables(&mut self) {
        for name in std::mem::take(&mut self.exported) {
            if self.variables.contains_key(&name) {
                let value = Marked::from_view(self.value(&name));
                self.call.world.export(&name, value);
            }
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
                self.rules.contains_key(name) || self.phony.contains(name) || self.exists(name)
            };
            let is_usable = prerequisites.iter().all(is_possible);
            is_usable.then(|| Rule { prerequisites, stem: stem.into(), recipe: rule.recipe })
        });
        rules.splice(..0, fitting.min_by_key(|rule| rule.stem.len()));
        rules
    }

    /// Follows what making the target would run. Returns whether it is made anew.
    fn update(&mut self, target: &str) -> bool {
        if let Some(&is_new) = self.visited.get(target) {
            return is_new;
        }
        self.visited.insert(target.into(), false);
        let rules = self.rules_for(target);
        if rules.is_empty() || !self.descend() {
            return self.phony.contains(target);
        }
        let mut hidden = Vec::new();
        for line in self.own_variables.remove(target).unwrap_or_default() {
            hidden.extend(self.assign(&line, true));
        }
        self.export_variables();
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
        hidden.into_iter().rev().for_each(|(name, old)| self.restore(&name, old));
        self.depth -= 1;
        self.visited.insert(target.into(), is_new);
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
        for line in lines {
            // A variable may hold several lines, each of which has a shell of its own.
            for command in logical_lines(&self.expand(&line)) {
                commands.push(command.trim_start_matches(['@', '-', '+', ' ', '\t']).to_owned());
            }
        }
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
        let (call, mut output) = (&mut *self.call, Marked::new());
        let code = Marked::from_view(code.into());
        call.launcher.shell(call.world, &code, &[], MarkedStr::UNKNOWN, &mut output);
        output.view().trim_end().replace('\n', " ")
    }
}
