//! All that a call changes as it runs: variables, the folder, shell options, files and git's state.
//! It branches and merges as a whole, so nothing that only may have happened counts as done.

mod cell;
mod held;

pub use cell::{Cell, Exported, GitNote, Key, RefNote, RepositoryNote, ShellOption, Value};
pub use held::{Arrival, Held, Original, Texts, ends_in_unknown_line, with_unknown_line};

use crate::data::format::condition::Place;
use crate::text::marked::{Marked, MarkedStr};
use std::collections::BTreeMap;
use std::rc::Rc;

/// Cells with their new values.
pub type Delta = BTreeMap<Key, Cell>;

/// A point that the state can return to.
#[derive(Clone, Copy)]
pub struct Checkpoint(usize);

#[derive(Default)]
pub struct State {
    /// Those that end with their process, and those that last, which can be very many.
    cells: [Delta; 2],
    /// Each change, with what it replaced. A branch costs what it changes, not a copy.
    journal: Vec<(Key, Cell)>,
    pub texts: Texts,
    /// How many shells deep the analysis is.
    pub level: usize,
    /// Goes up whenever an exported variable changes.
    pub exports_version: usize,
    /// Cells that have been handled since the budget was last charged for them.
    pub work: usize,
    /// The length of the shortest path that the call has touched.
    shortest_file: Option<usize>,
    /// Whether the call has made a link, or moved or copied something that may be one.
    pub may_have_links: bool,
}

impl State {
    /// `None` if it has never been set, or only in a shell that has not exported it.
    pub fn get(&self, key: &Key) -> Option<&Cell> {
        self.cells[usize::from(key.is_lasting())].get(key).filter(|cell| self.is_visible(key, cell))
    }

    fn is_visible(&self, key: &Key, cell: &Cell) -> bool {
        cell.exported != Exported::No || cell.level == self.level || key.is_inherited()
    }

    pub fn values(&self, key: &Key) -> &[Value] {
        self.get(key).map_or(&[Value::Initial], |cell| &cell.values)
    }

    /// Whether this shell sees the variable only if some branch has exported it.
    pub fn may_be_unseen(&self, cell: &Cell) -> bool {
        cell.exported == Exported::Maybe && cell.level < self.level
    }

    /// The cell, if it has several values as this shell sees it.
    pub fn undecided(&self, key: &Key) -> Option<Cell> {
        let cell = self.get(key)?;
        if !self.may_be_unseen(cell) {
            return (cell.values.len() > 1).then(|| cell.clone());
        }
        let set = cell.values.iter().filter(|value| **value != Value::Initial).cloned();
        let values = set.chain([Value::Initial]).collect();
        Some(Cell { values, exported: Exported::Yes, level: cell.level })
    }

    /// The text, if the call has set it and it has only one.
    pub fn certain(&self, key: &Key) -> Option<&MarkedStr> {
        self.get(key)?.only()?.text()
    }

    pub fn is_on(&self, key: &Key) -> bool {
        self.values(key) == [Value::On]
    }

    pub fn may_be_on(&self, key: &Key) -> bool {
        self.values(key).contains(&Value::On)
    }

    /// To [`put`](Self::put) back later.
    pub fn saved(&self, key: &Key) -> Cell {
        self.cells[usize::from(key.is_lasting())].get(key).cloned().unwrap_or_default()
    }

    pub fn put(&mut self, key: Key, cell: Cell) {
        self.work += cell.values.len() * cell.values.len() / 16;
        let replaced = self.replace(key.clone(), cell);
        self.journal.push((key, replaced));
    }

    fn replace(&mut self, key: Key, cell: Cell) -> Cell {
        if let Key::File(_, path) = &key {
            self.shortest_file = Some(self.shortest_file.unwrap_or(usize::MAX).min(path.len()));
            self.may_have_links |= cell.values.iter().any(|value| match value {
                Value::File(Held::Original(original)) => original.real != *path,
                other => matches!(other, Value::File(Held::Link(_))),
            });
        }
        let is_exported = cell.exported != Exported::No;
        let replaced =
            self.cells[usize::from(key.is_lasting())].insert(key, cell).unwrap_or_default();
        self.exports_version += usize::from(is_exported || replaced.exported != Exported::No);
        replaced
    }

    /// It stays exported if it was.
    pub fn cell_with(&mut self, key: &Key, values: impl IntoIterator<Item = Value>) -> Cell {
        let exported = self.get(key).map_or(Exported::No, |cell| cell.exported);
        let mut cell = Cell { values: Vec::new(), exported, level: self.level };
        values.into_iter().for_each(|value| cell.add(&value, &mut self.texts));
        cell
    }

    pub fn set(&mut self, key: Key, value: impl Into<Value>) {
        self.set_any_of(key, vec![value.into()]);
    }

    pub fn set_any_of(&mut self, key: Key, values: Vec<Value>) {
        let cell = self.cell_with(&key, values);
        self.put(key, cell);
    }

    /// From now on it may have these values too.
    pub fn allow(&mut self, key: Key, mut values: Vec<Value>) {
        values.extend_from_slice(self.values(&key));
        self.set_any_of(key, values);
    }

    /// It has one of these values from now on or, unless that `is_certain`, one of its earlier ones.
    pub fn set_or_allow(&mut self, key: Key, values: Vec<Value>, is_certain: bool) {
        if is_certain { self.set_any_of(key, values) } else { self.allow(key, values) }
    }

    pub fn switch(&mut self, key: Key, is_on: bool) {
        self.set(key, if is_on { Value::On } else { Value::Initial });
    }

    /// Until the call touches a file, every path is what the disk has.
    pub fn has_files(&self) -> bool {
        self.shortest_file.is_some()
    }

    /// The path and the folders above it, as far up as the call may have touched them.
    pub fn touched_above<'p>(&self, path: &'p MarkedStr) -> impl Iterator<Item = &'p MarkedStr> {
        let shortest = self.shortest_file.unwrap_or(usize::MAX);
        path.ancestors().take_while(move |above| above.len() >= shortest)
    }

    /// The paths below a folder that the call may have changed.
    pub fn files_below(
        &self,
        place: Place,
        folder: &MarkedStr,
    ) -> impl Iterator<Item = (&Rc<Marked>, &Cell)> {
        let start = folder.join(MarkedStr::EMPTY);
        let first = Key::File(place, Rc::new(start.clone()));
        let inside = self.cells[1].range(first..).map_while(move |(key, cell)| match key {
            Key::File(at, path) if *at == place && path.starts_with(&*start) => Some((path, cell)),
            _ => None,
        });
        inside.filter(|(_, cell)| cell.values != [Value::Initial])
    }

    /// The paths below a folder that the call may have put somewhere else too.
    pub fn copied_below(&self, place: Place, folder: &MarkedStr) -> Vec<Marked> {
        let start = folder.join(MarkedStr::EMPTY);
        let first = Key::Backup(place, Rc::new(start.clone()));
        let inside = self.cells[1].range(first..).map_while(|(key, _)| match key {
            Key::Backup(at, path) if *at == place && path.starts_with(&*start) => Some(&**path),
            _ => None,
        });
        inside.cloned().collect()
    }

    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint(self.journal.len())
    }

    pub fn has_changed(&self, since: Checkpoint) -> bool {
        self.journal.len() > since.0
    }

    pub fn changes_since(&mut self, since: Checkpoint) -> Delta {
        self.work += (self.journal.len() - since.0) / 4;
        let mut changes = Delta::new();
        for (key, _) in &self.journal[since.0..] {
            changes.entry(key.clone()).or_insert_with(|| self.saved(key));
        }
        changes
    }

    /// Every value that each changed cell has had since then, the one it had then included.
    pub fn history_since(&mut self, since: Checkpoint) -> Delta {
        let mut history = self.changes_since(since);
        let unseen = Cell::default();
        for (key, earlier) in &self.journal[since.0..] {
            let earlier = if self.is_visible(key, earlier) { earlier } else { &unseen };
            if let Some(cell) = history.get_mut(key) {
                cell.merge(earlier, &mut self.texts);
            }
        }
        history
    }

    pub fn apply(&mut self, changes: Delta) {
        self.work += changes.len() / 4;
        changes.into_iter().for_each(|(key, cell)| self.put(key, cell));
    }

    pub fn roll_back(&mut self, to: Checkpoint) {
        for (key, cell) in self.journal.split_off(to.0).into_iter().rev() {
            self.replace(key, cell);
        }
    }

    /// Execution may have stopped at any point since then, so every value since then is possible.
    pub fn widen(&mut self, since: Checkpoint) {
        let history = self.history_since(since);
        self.roll_back(since);
        self.apply(history);
    }

    /// All that has changed since then has happened, or none of it.
    pub fn make_optional(&mut self, since: Checkpoint) {
        let changes = self.changes_since(since);
        self.roll_back(since);
        self.join_optional(vec![changes]);
    }

    /// A process that began then has ended, so only what lasts is kept.
    pub fn end_process(&mut self, since: Checkpoint) {
        let changes = lasting(self.changes_since(since));
        self.roll_back(since);
        self.apply(changes);
    }

    /// One of these branches has run.
    pub fn join(&mut self, branches: &[Delta]) {
        let mut joined = BTreeMap::<_, (Cell, usize)>::new();
        for (key, cell) in branches.iter().flatten() {
            let entry = joined.entry(key).or_insert_with(|| (cell.clone(), 0));
            entry.0.merge(cell, &mut self.texts);
            entry.1 += 1;
        }
        self.work += joined.len() / 4;
        for (key, (mut cell, count)) in joined {
            if count < branches.len() {
                cell.merge(&self.get(key).cloned().unwrap_or_default(), &mut self.texts);
            }
            self.put(key.clone(), cell);
        }
    }

    /// Any of these branches may have run, or none.
    pub fn join_optional(&mut self, mut branches: Vec<Delta>) {
        branches.push(Delta::new());
        self.join(&branches);
    }

    /// A text that changed in one round of a loop may be anything in a later one.
    pub fn generalise(&mut self, since: Checkpoint) {
        for (key, mut cell) in self.changes_since(since) {
            if !key.is_lasting() && cell.values.iter().any(|value| value.text().is_some()) {
                cell.add(&cell.blurred().into(), &mut self.texts);
                self.put(key, cell);
            }
        }
    }
}

pub fn lasting(mut changes: Delta) -> Delta {
    changes.retain(|key, _| key.is_lasting());
    changes
}
