//! Reads a Makefile's lines into variables and rules.

use super::expand::{find_outside, split_outside, unknown};
use super::{Make, Recipe, Rule, Variable, functions};
use crate::analyse::program::tasks::TaskFile;
use crate::model::effect::Data;
use crate::text::marked::Marked;
use crate::text::path;
use std::rc::Rc;

/// One `ifeq` with its `else`s. `None` stands for an outcome that cannot be known.
struct Conditional {
    holds: Option<bool>,
    has_held: Option<bool>,
}

/// The lines, each with those that a backslash joins to it.
pub fn logical_lines(text: &str) -> impl Iterator<Item = &str> {
    let mut backslashes = 0;
    text.split(move |c| {
        let ends_line = c == '\n' && backslashes % 2 == 0;
        backslashes = if c == '\\' { backslashes + 1 } else { 0 };
        ends_line
    })
}

fn first_word(line: &str) -> (&str, &str) {
    let (word, rest) = line.split_at(line.find([' ', '\t', '(']).unwrap_or(line.len()));
    (word, rest.trim_start())
}

fn without_comment(line: &str) -> String {
    let start = line.match_indices('#').find(|&(at, _)| !line[..at].ends_with('\\'));
    let line = &line[..start.map_or(line.len(), |(at, _)| at)];
    // A value keeps the blanks at its end, which can split `$(OUT)/*` into two words.
    let blank = if line.ends_with([' ', '\t']) && is_assignment(line) { " " } else { "" };
    Vec::from_iter(line.split("\\\n").map(str::trim)).join(" ").replace("\\#", "#") + blank
}

/// Whether the first `:` or `=` outside a reference belongs to an assignment's sign.
fn is_assignment(line: &str) -> bool {
    find_outside(line, &[':', '=', ';'])
        .is_some_and(|at| line[at..].trim_start_matches(':').starts_with('='))
}

impl Make<'_, '_, '_> {
    pub(super) fn read_file(&mut self, file: &TaskFile) {
        self.call.world.trace.earn(file.text.len());
        let is_env_file = path::name(&file.path).contains(".env");
        // The list is what `make help` searches for comments, of which an env file gives none.
        if !is_env_file {
            let list =
                [&self.value("MAKEFILE_LIST"), " ", Marked::from(&*file.path).view()].concat();
            self.set("MAKEFILE_LIST", list.trim_start());
        }
        self.read(file.text.view(), &file.path.as_str().into());
        if is_env_file {
            self.conceal(file);
        }
    }

    /// Hides an env file's values behind their names, as if they were inherited.
    fn conceal(&mut self, file: &TaskFile) {
        for (name, value) in crate::text::dotenv::entries(file.text.view()) {
            if !self.given.contains(name) {
                let hint = self.call.world.hint_for(name, value);
                let mark = self.call.world.mark_data(Data::Variable(name.into()), hint);
                self.set(name, Marked::from(mark).view());
            }
        }
    }

    pub(super) fn read(&mut self, text: &str, file: &Rc<str>) {
        if !self.descend() {
            return;
        }
        let mut conditionals: Vec<Conditional> = Vec::new();
        let mut recipe: Option<usize> = None;
        let mut lines = logical_lines(text);
        while let Some(raw) = lines.next().filter(|_| self.call.world.spend(1)) {
            let is_active = conditionals.iter().all(|it| it.holds != Some(false));
            let is_sure = conditionals.iter().all(|it| it.holds.is_some());
            let prefix = self.variables.get(".RECIPEPREFIX").and_then(|it| it.text.chars().next());
            if let (Some(command), Some(recipe)) =
                (raw.strip_prefix(prefix.unwrap_or('\t')), recipe)
            {
                self.recipes[recipe].lines.extend(is_active.then(|| command.to_owned()));
                continue;
            }
            let line = without_comment(raw);
            let bare = line.trim_start_matches("override ").trim_start_matches("export ");
            match first_word(&line) {
                ("", "") => {}
                ("ifeq" | "ifneq" | "ifdef" | "ifndef", _) => {
                    let holds = if is_active { self.condition(&line) } else { Some(false) };
                    conditionals.push(Conditional { holds, has_held: holds });
                }
                ("else", test) => self.enter_else(&mut conditionals, test),
                ("endif", _) => drop(conditionals.pop()),
                _ if let ("define", header) = first_word(bare) => {
                    let mut open = 1;
                    let body = lines.by_ref().take_while(|line| {
                        let word = first_word(line.trim()).0;
                        open += i32::from(word == "define") - i32::from(word == "endef");
                        open > 0
                    });
                    let body = Vec::from_iter(body).join("\n");
                    if is_active {
                        let sign = if header.ends_with('=') { "" } else { "=" };
                        self.assign(&[header, sign, &body].concat(), is_sure);
                    }
                }
                _ if !is_active => {}
                _ if is_assignment(&line) => {
                    self.assign(&line, is_sure);
                    recipe = None;
                }
                ("include" | "-include" | "sinclude", names) => self.include(names),
                ("export", "") | (".EXPORT_ALL_VARIABLES:", _) => self.exports_all = true,
                ("export", names) => {
                    let names = self.expand(names);
                    self.exported.extend(names.split_whitespace().map(str::to_owned));
                }
                _ => recipe = self.rule(&line, raw, file),
            }
        }
        self.depth -= 1;
    }

    fn enter_else(&mut self, conditionals: &mut [Conditional], test: &str) {
        let Some((last, outer)) = conditionals.split_last_mut() else { return };
        if last.has_held == Some(true) || outer.iter().any(|it| it.holds == Some(false)) {
            last.holds = Some(false);
            return;
        }
        let own = if test.is_empty() { Some(true) } else { self.condition(test) };
        last.holds = if own == Some(false) { own } else { last.has_held.and(own) };
        last.has_held = if own == Some(false) { last.has_held } else { own };
    }

    fn condition(&mut self, line: &str) -> Option<bool> {
        let (keyword, test) = first_word(line.trim_end());
        let holds = if keyword.ends_with("def") {
            !self.settled(&format!("$({test})"))?.is_empty()
        } else {
            let sides = match test.strip_prefix('(').and_then(|test| test.strip_suffix(')')) {
                Some(inside) => split_outside(inside, 2),
                None => test.split(['"', '\'']).skip(1).step_by(2).collect(),
            };
            self.settled(sides.first()?)? == self.settled(sides.get(1)?)?
        };
        Some(holds != keyword.starts_with("ifn"))
    }

    fn include(&mut self, names: &str) {
        let names = self.expand(names);
        for name in names.split_whitespace() {
            self.included.push(name.into());
            let mut found = self.matching_files(name);
            for folder in self.call.run.values("--include-dir") {
                if found.is_empty() {
                    found = self.matching_files(&path::join(folder.view(), name));
                }
            }
            // An earlier step may make the file. A compiler's list of headers sets no variable.
            self.unset_is_empty &= !found.is_empty() || name.ends_with(".d") || name.contains('*');
            for name in found {
                let folder = self.folder.clone();
                if let Some(file) = self.call.task_file(&folder, &[&name]) {
                    self.read_file(&file);
                }
            }
        }
    }

    /// Returns the variable's name and what it was. One that `is_sure` does not hold for may keep
    /// its old value, so it becomes unknown.
    pub(super) fn assign(
        &mut self,
        line: &str,
        is_sure: bool,
    ) -> Option<(String, Option<Variable>)> {
        let (left, text) = line.split_at(find_outside(line, &['='])?);
        let (text, sign) = (text[1..].trim_start(), left.chars().last());
        let left = self.expand(left.trim_end_matches([':', '+', '?', '!']));
        let name = left.split_whitespace().last()?.to_owned();
        let has = |modifier| left.split_whitespace().any(|word| word == modifier);
        let inherited = self.call.world.environment(&name);
        self.exported.extend((has("export") || inherited.is_some()).then(|| name.clone()));
        self.unset_is_empty &= functions::is_known(&name);
        let is_given = self.given.contains(&name)
            || inherited.is_some() && self.call.run.has_flag("--environment-overrides");
        let inherited = inherited.map(|it| Variable { text: it.view().into(), is_expanded: false });
        let old = self.variables.get(&name).cloned().or(inherited);
        if is_given && !has("override") || sign == Some('?') && old.is_some() {
            return None;
        }
        let (mut text, is_expanded) = match (sign, &old) {
            (Some(':'), _) => (self.expand(text), true),
            (Some('!'), _) => (self.expand(&format!("$(shell {text})")), true),
            (Some('+'), Some(old)) => {
                let added = if old.is_expanded { self.expand(text) } else { text.into() };
                self.call.world.spend(old.text.len() / 256);
                ([&old.text, " ", &added].concat(), old.is_expanded)
            }
            _ => (text.to_owned(), false),
        };
        if !is_sure && sign != Some('+') && old.as_ref().is_some_and(|old| *old.text != text) {
            text = unknown();
        }
        self.variables.insert(name.clone(), Variable { text: text.into(), is_expanded });
        Some((name, old))
    }

    /// Returns the recipe that the next lines belong to.
    fn rule(&mut self, line: &str, raw: &str, file: &Rc<str>) -> Option<usize> {
        let Some(colon) = find_outside(line, &[':']) else {
            // It may be `$(eval …)` or `$(shell …)`.
            let rest = self.expand(line);
            self.unset_is_empty &= functions::is_known(&rest);
            return None;
        };
        let targets = self.expand(line[..colon].trim_end_matches('&'));
        let targets = targets.split_whitespace().map(|name| name.trim_start_matches("./"));
        let rest = line[colon..].trim_start_matches(':');
        if is_assignment(rest) {
            if self.call.world.spend(targets.clone().count() * (1 + rest.len() / 16)) {
                self.own_variables.extend(targets.map(|it| (it.into(), rest.into())));
            }
            return None;
        }
        let end = find_outside(rest, &[';']);
        let command = end.and_then(|_| Some(raw[find_outside(raw, &[';'])? + 1..].to_owned()));
        let needed = self.expand(&rest[..end.unwrap_or(rest.len())]).replace('|', " | ");
        let (pattern, needed) = needed.split_once(':').unwrap_or(("", &needed));
        let recipe = self.recipes.len();
        self.recipes.push(Recipe { file: Rc::clone(file), lines: Vec::from_iter(command) });
        for target in targets {
            if !self.call.world.spend(1 + needed.len() / 16) {
                break;
            }
            let stem = functions::stem(pattern.trim(), target);
            let names = needed.split_whitespace().map(|name| name.trim_start_matches("./"));
            let prerequisites = names.map(|name| name.replacen('%', stem.unwrap_or("%"), 1));
            let stem = stem.unwrap_or_default().into();
            let rule = Rule { prerequisites: prerequisites.collect(), stem, recipe };
            if target == ".PHONY" {
                self.phony.extend(rule.prerequisites);
            } else if target.contains('%') {
                self.patterns.push((target.into(), rule));
            } else {
                let may_be_default = !target.starts_with('.') || target.contains('/');
                if may_be_default && self.value(".DEFAULT_GOAL").is_empty() {
                    self.set(".DEFAULT_GOAL", target);
                }
                self.rules.entry(target.into()).or_default().push(rule);
            }
        }
        Some(recipe)
    }
}
