//! Shell variables. One that depends on which branch ran holds each value it might have.

use crate::text::marks;
use std::collections::BTreeMap;
use std::rc::Rc;

/// Beyond this many possible values, a variable is simply unknown.
const MOST_VALUES: usize = 8;

/// `None` is whatever the environment provides.
pub type Value = Option<Rc<str>>;

#[derive(Clone, PartialEq)]
pub struct Variable {
    pub values: Vec<Value>,
    pub exported: bool,
    /// Only some branches export it.
    pub may_be_unexported: bool,
    /// How many shells deep it was set. A child shell sees only exported variables.
    pub level: usize,
}

impl Default for Variable {
    fn default() -> Self {
        Self { values: vec![None], exported: false, may_be_unexported: false, level: 0 }
    }
}

impl Variable {
    fn merge(&mut self, other: &Self) {
        self.may_be_unexported |= other.may_be_unexported || self.exported != other.exported;
        self.exported |= other.exported;
        self.level = self.level.max(other.level);
        for value in &other.values {
            if !self.values.contains(value) {
                self.values.push(value.clone());
            }
        }
        if self.values.len() > MOST_VALUES {
            self.values = vec![Some(self.blurred().into())];
        }
    }

    pub fn blurred(&self) -> String {
        marks::blur(&self.values.iter().flatten().map(|value| &**value).collect::<String>())
    }
}

/// Variables with their new states.
pub type Changes = BTreeMap<Rc<str>, Variable>;

/// A point that the scope can return to.
#[derive(Clone, Copy)]
pub struct Checkpoint(usize);

#[derive(Default)]
pub struct Scope {
    variables: Changes,
    /// Each change, with the state it replaced. A branch costs what it changes, not a copy.
    journal: Vec<(Rc<str>, Variable)>,
    pub level: usize,
}

impl Scope {
    pub fn get(&self, name: &str) -> Option<&Variable> {
        self.variables.get(name).filter(|found| found.exported || found.level == self.level)
    }

    /// The value, if the call has set it and it has only one.
    pub fn certain(&self, name: &str) -> Option<&str> {
        match self.get(name)?.values.as_slice() {
            [value] => value.as_deref(),
            _ => None,
        }
    }

    pub fn put(&mut self, name: &str, variable: Variable) {
        let name = Rc::<str>::from(name);
        let replaced = self.variables.insert(Rc::clone(&name), variable);
        self.journal.push((name, replaced.unwrap_or_default()));
    }

    pub fn variable(&self, name: &str, values: Vec<Value>, export: bool) -> Variable {
        let exported = export || self.get(name).is_some_and(|found| found.exported);
        let may_be_unexported =
            !export && self.get(name).is_some_and(|found| found.may_be_unexported);
        Variable { values, exported, may_be_unexported, level: self.level }
    }

    pub fn set(&mut self, name: &str, value: &str, export: bool) {
        self.put(name, self.variable(name, vec![Some(value.into())], export));
    }

    pub fn apply(&mut self, changes: Changes) {
        changes.into_iter().for_each(|(name, variable)| self.put(&name, variable));
    }

    pub fn state(&self, name: &str) -> Variable {
        self.variables.get(name).cloned().unwrap_or_default()
    }

    /// What a parent shell has not exported is, here, as if it had never been set.
    fn as_seen(&self, variable: &Variable) -> Variable {
        if variable.exported || variable.level == self.level {
            variable.clone()
        } else {
            Variable::default()
        }
    }

    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint(self.journal.len())
    }

    pub fn changes_since(&self, since: Checkpoint) -> Changes {
        self.journal[since.0..]
            .iter()
            .map(|(name, _)| (Rc::clone(name), self.state(name)))
            .collect()
    }

    pub fn roll_back(&mut self, to: Checkpoint) {
        self.variables.extend(self.journal.drain(to.0..).rev());
    }

    /// Execution may have left at any point since then, so every value since then is possible.
    pub fn widen(&mut self, since: Checkpoint) {
        let mut changes = self.changes_since(since);
        for (name, earlier) in &self.journal[since.0..] {
            changes
                .entry(Rc::clone(name))
                .and_modify(|variable| variable.merge(&self.as_seen(earlier)));
        }
        self.roll_back(since);
        self.apply(changes);
    }

    /// One of these branches has run.
    pub fn join(&mut self, branches: &[Changes]) {
        let mut joined = BTreeMap::<_, (Variable, usize)>::new();
        for (name, variable) in branches.iter().flatten() {
            let entry = joined.entry(name).or_insert_with(|| (variable.clone(), 0));
            entry.0.merge(variable);
            entry.1 += 1;
        }
        for (name, (mut variable, count)) in joined {
            if count < branches.len() {
                variable.merge(&self.as_seen(&self.state(name)));
            }
            self.put(name, variable);
        }
    }

    /// What changed in one round of a loop may be anything in a later one.
    pub fn generalise(&mut self, since: Checkpoint) {
        for (name, mut variable) in self.changes_since(since) {
            let anything = vec![Some(variable.blurred().into())];
            variable.merge(&Variable { values: anything, ..variable.clone() });
            self.put(&name, variable);
        }
    }
}
