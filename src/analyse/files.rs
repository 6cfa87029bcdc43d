//! The files as the call has left them so far: the disk, under what the state says has changed.

use super::state::{Arrival, Held, Key, Original, State, Value};
use crate::data::format::condition::Place;
use crate::machine::{Facts, FileKind, Tree};
use crate::text::marked::{Marked, MarkedStr};
use crate::text::order;
use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

/// Following one path takes at most this many steps, through all of its links and branches.
const MOST_STEPS: usize = 4096;
const MOST_LINKS: u8 = 16;
const LOOKUPS_A_UNIT: usize = 4;
/// A single step that needs more ends the analysis as too complex.
const MOST_UNPAID: usize = 1_000_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Nothing,
    File,
    Folder,
    Link,
    /// It cannot be looked up.
    Unknown,
}

#[derive(Default)]
pub struct Lookups {
    /// The disk does not change during an analysis, so each path is looked up once.
    kinds: RefCell<BTreeMap<String, Option<FileKind>>>,
    /// The latest folder that has no link along its path. Most paths are near it.
    real_folder: RefCell<Marked>,
    /// How often the state was consulted since that was last charged to the budget.
    unpaid: Cell<usize>,
}

impl Lookups {
    pub fn take_cost(&self) -> usize {
        let unpaid = self.unpaid.replace(self.unpaid.get() % LOOKUPS_A_UNIT);
        if unpaid > MOST_UNPAID { usize::MAX } else { unpaid / LOOKUPS_A_UNIT }
    }

    fn count(&self) {
        self.unpaid.set(self.unpaid.get() + 1);
    }
}

/// Where a path may lead.
pub struct Reals {
    /// With no link in them. There is at least one.
    pub paths: Vec<Marked>,
    /// Whether it leads to one path, and to that for certain.
    pub is_sure: bool,
}

#[derive(Clone, Copy)]
pub struct Files<'s> {
    pub state: &'s State,
    pub facts: &'s dyn Facts,
    pub lookups: &'s Lookups,
    pub place: Place,
    /// Whether a program has run that may have made files unseen.
    pub is_disturbed: bool,
}

impl Files<'_> {
    pub fn key(self, real: &MarkedStr) -> Key {
        Key::File(self.place, Rc::new(real.to_owned()))
    }

    /// The path as the disk spells it, if it can be looked up there.
    fn on_disk(self, path: &MarkedStr) -> Option<Cow<'_, str>> {
        path.literal().filter(|_| self.place == Place::ThisMachine)
    }

    /// What the path was when the call began.
    pub fn first_shape(self, real: &MarkedStr) -> Shape {
        let Some(path) = self.on_disk(real) else { return Shape::Unknown };
        let mut kinds = self.lookups.kinds.borrow_mut();
        let known = kinds.get(&*path).copied();
        let look_up =
            || *kinds.entry(path.into_owned()).or_insert_with_key(|path| self.facts.kind(path));
        match known.unwrap_or_else(look_up) {
            None => Shape::Nothing,
            Some(FileKind::Folder) => Shape::Folder,
            Some(FileKind::Symlink) => Shape::Link,
            Some(FileKind::File | FileKind::Special) => Shape::File,
        }
    }

    pub fn shape(self, held: &Held) -> Shape {
        match held {
            Held::Nothing => Shape::Nothing,
            Held::NewFolder | Held::SomeFolder => Shape::Folder,
            Held::Text(_) => Shape::File,
            Held::Link(_) => Shape::Link,
            Held::Original(original) => match self.first_shape(&original.real) {
                // If it was copied or moved, some program must have made it.
                Shape::Nothing if original.arrival != Arrival::InPlace => Shape::Unknown,
                shape => shape,
            },
        }
    }

    /// All that a path with no link before its last part may hold. There is at least one.
    pub fn held(self, real: &MarkedStr) -> Vec<Held> {
        let mut found = Vec::new();
        for above in self.state.touched_above(real) {
            let inside = real.below(above).unwrap_or(MarkedStr::EMPTY);
            let mut is_open = false;
            self.lookups.count();
            for value in self.state.values(&self.key(above)) {
                let held = match value {
                    Value::File(held) if inside.is_empty() => Some(held.clone()),
                    Value::File(Held::Original(folder)) => {
                        Some(Held::Original(folder.child(inside)))
                    }
                    Value::File(Held::NewFolder | Held::Nothing | Held::Text(_)) => {
                        Some(Held::Nothing)
                    }
                    // On that branch the path leads elsewhere.
                    Value::File(Held::Link(_)) => continue,
                    _ => None,
                };
                is_open |= held.is_none();
                found.extend(held.filter(|held| !found.contains(held)));
            }
            if !is_open && !found.is_empty() {
                return found;
            }
        }
        let untouched = Held::Original(Original::at(real));
        found.extend((!found.contains(&untouched)).then_some(untouched));
        found
    }

    pub fn may_be(self, real: &MarkedStr, shape: Shape) -> bool {
        self.held(real).iter().any(|held| self.shape(held) == shape)
    }

    pub fn must_be(self, real: &MarkedStr, shape: Shape) -> bool {
        self.held(real).iter().all(|held| self.shape(held) == shape)
    }

    /// Whether a new file or folder could be made at the path.
    pub fn has_parent(self, real: &MarkedStr) -> bool {
        let is_fit = |held: &Held| matches!(self.shape(held), Shape::Folder | Shape::Unknown);
        real.parent().is_none_or(|parent| self.held(parent).iter().all(is_fit))
    }

    pub fn may_be_folder(self, location: &MarkedStr) -> bool {
        self.reals(location, true).paths.iter().any(|real| self.may_be(real, Shape::Folder))
    }

    pub fn must_be_folder(self, location: &MarkedStr) -> bool {
        self.reals(location, true).paths.iter().all(|real| self.must_be(real, Shape::Folder))
    }

    /// Whether the path is in a folder that the call itself makes, and so is nothing older.
    pub fn is_new(self, real: &MarkedStr) -> bool {
        self.state.touched_above(real).any(|folder| {
            self.state.values(&self.key(folder)).contains(&Value::File(Held::NewFolder))
                && self.first_shape(folder) == Shape::Nothing
        })
    }

    /// Whether what the path held at the start is in some other place too, or was nothing.
    pub fn is_backed_up(self, real: &MarkedStr) -> bool {
        self.backups(real).is_some()
    }

    /// The places of which one surely has what the path held at the start.
    pub fn backups(self, real: &MarkedStr) -> Option<Vec<Marked>> {
        real.ancestors().take_while(|_| self.state.has_files()).find_map(|above| {
            let inside = real.below(above)?;
            let noted = self.state.values(&Key::Backup(self.place, Rc::new(above.to_owned())));
            let places: Vec<_> = noted
                .iter()
                .filter_map(Value::text)
                .map(|place| place.join(inside).normalised())
                .collect();
            let is_it = |held: &Held| matches!(held, Held::Original(kept) if **kept.real == *real);
            let is_kept = !noted.contains(&Value::Initial)
                && places.iter().all(|place| self.held(place).iter().any(is_it));
            is_kept.then_some(places)
        })
    }

    /// Follows the links in an absolute path: those on disk, and those that the call has made.
    pub fn reals(self, location: &MarkedStr, follows_last: bool) -> Reals {
        let path = location.normalised();
        // `/proc/self` and `/dev/stdout` would lead to the hook's own.
        let is_virtual = path.starts_with("/proc/") || path.starts_with("/dev/");
        if is_virtual || !self.state.has_files() && self.on_disk(&path).is_none() {
            return Reals { paths: vec![path], is_sure: true };
        }
        if !self.state.has_files() && follows_last && !location.contains("..") {
            return Reals {
                paths: vec![self.facts.real_path(&path.plain()).into()],
                is_sure: true,
            };
        }
        if !self.state.may_have_links && !location.contains("..") && self.has_no_link(&path) {
            return Reals { paths: vec![path], is_sure: true };
        }
        let mut reals = self.follow(location, follows_last);
        if reals.paths.is_empty() {
            reals = Reals { paths: vec![path], is_sure: false };
        }
        reals
    }

    /// Whether the disk has no link anywhere along the path.
    fn has_no_link(self, path: &MarkedStr) -> bool {
        let mut checked = self.lookups.real_folder.borrow_mut();
        let unchecked = path.ancestors().take_while(|above| checked.below(above).is_none());
        for above in Vec::from_iter(unchecked).into_iter().rev() {
            match self.first_shape(above) {
                Shape::Folder => *checked = above.to_owned(),
                shape => return shape != Shape::Link,
            }
        }
        true
    }

    fn follow(self, location: &MarkedStr, follows_last: bool) -> Reals {
        let mut paths = BTreeSet::new();
        let mut is_sure = true;
        // Each is a real folder, the rest of the path, and the links followed so far.
        let mut waiting = vec![(Marked::from("/"), location.to_owned(), 0)];
        for _ in (0..MOST_STEPS).take_while(|_| self.lookups.unpaid.get() <= MOST_UNPAID) {
            let Some((folder, rest, links)) = waiting.pop() else { break };
            let (name, after) = rest.part(|rest| rest.trim_start_matches('/')).split_before('/');
            if name.is_empty() {
                paths.insert(folder);
                continue;
            }
            is_sure &= name != ".." || self.must_be(&folder, Shape::Folder);
            let path = folder.join(name).normalised();
            let is_followed = links < MOST_LINKS && (follows_last || !after.is_empty());
            let mut is_no_link = false;
            for held in self.held(&path) {
                match is_followed.then(|| self.link_target(&held)).flatten() {
                    Some(target) if target.starts_with('/') || target.starts_unknown() => {
                        waiting.push((Marked::from("/"), target + after, links + 1));
                    }
                    Some(target) => waiting.push((folder.clone(), target + after, links + 1)),
                    None => is_no_link = true,
                }
            }
            waiting.extend(is_no_link.then(|| (path, after.to_owned(), links)));
        }
        // What could not be followed to its end may lead anywhere.
        paths.extend((!waiting.is_empty()).then(|| Marked::from("/") + MarkedStr::UNKNOWN));
        Reals { is_sure: is_sure && paths.len() == 1, paths: paths.into_iter().collect() }
    }

    fn link_target(self, held: &Held) -> Option<Marked> {
        match held {
            Held::Link(target) => Some(Marked::clone(target)),
            Held::Original(link) if self.first_shape(&link.real) == Shape::Link => {
                self.facts.link_target(&link.real.plain()).map(Marked::from)
            }
            _ => None,
        }
    }

    /// Each kind that a real path may be.
    fn kinds_of(self, real: &MarkedStr) -> Vec<FileKind> {
        let mut held = self.held(real);
        // An unseen program may have put it back.
        held.extend(self.is_disturbed.then(|| Held::Original(Original::at(real))));
        let is = |shape| held.iter().any(|held| self.shape(held) == shape);
        let kinds = [
            is(Shape::Folder).then_some(FileKind::Folder),
            is(Shape::Link).then_some(FileKind::Symlink),
            (is(Shape::File) || is(Shape::Unknown)).then_some(FileKind::File),
        ];
        kinds.into_iter().flatten().collect()
    }

    fn list_real(self, folder: &MarkedStr, entries: &mut Vec<(String, FileKind)>) {
        let mut sources = Vec::from_iter(self.is_disturbed.then(|| folder.to_owned()));
        sources.extend(self.held(folder).into_iter().filter_map(|held| match held {
            Held::Original(original) => Some(Marked::clone(&original.real)),
            Held::SomeFolder => Some(folder.to_owned()),
            _ => None,
        }));
        sources.dedup();
        let changed = self.state.files_below(self.place, folder).inspect(|_| self.lookups.count());
        let changed =
            changed.filter_map(|(path, _)| path.below(folder)?.split_before('/').0.literal());
        let changed: BTreeSet<String> = order::inserted(changed.map(String::from));
        let on_disk = sources.iter().filter_map(|source| self.on_disk(source));
        let listed = on_disk.flat_map(|source| self.facts.list(&source));
        entries.extend(listed.filter(|(name, _)| !changed.contains(name.as_str())));
        for name in changed {
            let kinds = self.kinds_of(&folder.join(&Marked::from(&*name)));
            entries.extend(kinds.into_iter().map(|kind| (name.to_string(), kind)));
        }
    }
}

/// It shows whatever may be there.
impl Tree for Files<'_> {
    fn kind(&self, path: &str) -> Option<FileKind> {
        if !self.state.has_files() {
            return self.facts.kind(path);
        }
        let reals = self.reals(&Marked::from(path), false).paths;
        reals.iter().find_map(|real| self.kinds_of(real).first().copied())
    }

    fn list(&self, folder: &str) -> Vec<(String, FileKind)> {
        if !self.state.has_files() {
            return self.facts.list(folder);
        }
        let mut entries = Vec::new();
        for real in self.reals(&Marked::from(folder), true).paths {
            self.list_real(&real, &mut entries);
        }
        entries
    }
}
