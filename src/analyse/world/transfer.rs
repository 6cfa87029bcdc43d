//! Copies, moves and links.

use super::delivery::Cargo;
use super::locate::target;
use super::{Certainty, World, Writing};
use crate::analyse::files::{Reals, Shape};
use crate::analyse::state::{Arrival, Held, Original, Value};
use crate::model::effect::{Data, Kind, Target};
use crate::text::marked::{Mark, Marked, MarkedStr};
use crate::text::path;
use std::collections::BTreeSet;
use std::rc::Rc;

const MANY_FILES: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub enum TransferKind {
    Copy,
    Move,
    Symlink,
    HardLink,
}

/// How the path that things are transferred to is read.
#[derive(Clone, Copy, PartialEq)]
pub enum Destination {
    Folder,
    /// As a folder if it is one, and otherwise as the new name.
    FolderOrName,
    /// The same, but a link to a folder is a name.
    UnlinkedFolderOrName,
    Name,
}

#[derive(Clone, Copy)]
pub struct Transfer {
    pub kind: TransferKind,
    pub destination: Destination,
    /// Whether it replaces a file that is in the way.
    pub replaces: bool,
    /// Whether a copy takes folders, and links as they are.
    pub recursive: bool,
}

/// One file or folder that is transferred.
pub(super) struct Source<'w> {
    word: &'w MarkedStr,
    location: Marked,
}

impl World<'_> {
    pub fn transfer(&mut self, how: Transfer, words: &[Marked], to: &MarkedStr) -> Certainty {
        if let [word] = words
            && self.moves_each_to_one_name(how, word, to)
        {
            self.move_each(how, word, to);
            return Certainty::Doubtful;
        }
        let mut sources: Vec<_> = words.iter().flat_map(|word| self.sources(word)).collect();
        let mut destinations = self.sources(to);
        // A loop's variable that stands for many files is a pattern in both words.
        let is_looped = to.has_wildcards() && words.iter().any(|word| word.has_wildcards());
        let is_each_replaced =
            words.len() == 1 && sources.len() == 1 && destinations.len() > MANY_FILES;
        if let ([word], Some(folder)) = (words, self.absolute(to).parent())
            && is_looped
            && word.name() == to.name()
            && !folder.has_wildcards()
        {
            let _ = self.transfer_to(
                Transfer { destination: Destination::Folder, ..how },
                &sources,
                folder,
            );
            return Certainty::Doubtful;
        }
        // Unless `$f.tmp` goes back to `$f`, the new names are not those that the pattern matches.
        if is_looped && !words.iter().any(|word| word.view().contains(to.view())) {
            let wildcards = [Mark::STAR, Mark::ANY_CHAR, Mark::CLASS, Mark::SOME_NAMES];
            let vague = wildcards
                .into_iter()
                .fold(to.to_owned(), |word, mark| word.replace(mark, MarkedStr::UNKNOWN));
            destinations = vec![Source { word: to, location: self.absolute(&vague) }];
        }
        if is_looped || is_each_replaced || self.is_found(to) {
            // The program runs once for each result, which the source usually names too.
            let is_paired = sources.len() == destinations.len() && words.len() == 1;
            for (at, destination) in destinations.iter().enumerate() {
                let own = if is_paired { &sources[at..=at] } else { &sources[..] };
                let _ = self.transfer_to(how, own, &destination.location);
            }
            return Certainty::Doubtful;
        }
        let Some(last) = destinations.pop() else { return Certainty::Sure };
        // If the last word is a glob, its other matches are sources too.
        sources.extend(destinations);
        let is_exact = words.iter().all(|word| self.locates_exactly(word)) && !to.has_wildcards();
        self.transfer_to(how, &sources, &last.location).min(Certainty::doubtful_unless(is_exact))
    }

    pub(super) fn sources<'w>(&mut self, word: &'w MarkedStr) -> Vec<Source<'w>> {
        self.locate(word).into_iter().map(|location| Source { word, location }).collect()
    }

    pub(super) fn transfer_to(
        &mut self,
        how: Transfer,
        sources: &[Source],
        to: &MarkedStr,
    ) -> Certainty {
        self.reveal_saved_copies(sources);
        if sources.len() > MANY_FILES && !to.is_known() {
            self.scatter(how, sources, to);
            return Certainty::Doubtful;
        }
        let (as_folder, as_name, mut certainty) = self.destination_readings(how, sources, to);
        let mut made = BTreeSet::new();
        for source in sources {
            if !self.spend(0) {
                return Certainty::Doubtful;
            }
            let inside = as_folder.then(|| to.join(source.location.name()));
            let places = inside.into_iter().chain(as_name.then(|| to.to_owned()));
            // Programs refuse to replace what they have just made, but a loop runs one for each.
            let is_own_run = self.is_each_in_turn(source.word);
            let places = places.map(|place| {
                let replaces = (made.insert(place.normalised()) || is_own_run) && how.replaces;
                (place, Transfer { replaces, ..how })
            });
            certainty = certainty.min(self.transfer_one(how, source, &Vec::from_iter(places)));
        }
        certainty
    }

    /// Undo's copies have no names by which a later call could tell the secret ones.
    fn reveal_saved_copies(&mut self, sources: &[Source]) {
        let store = path::join(self.facts.state(), "undo");
        let takes_it = |source: &Source| {
            let from = source.location.normalised();
            from.view() == self.facts.state() || path::below(&store, from.view()).is_some()
        };
        if self.is_local() && sources.iter().any(takes_it) {
            self.trace.emit(Kind::Reveal { data: Data::File(Target::file(store)), to: None });
        }
    }

    /// Many files go to places that cannot be told apart, so one place stands for all of them.
    fn scatter(&mut self, how: Transfer, sources: &[Source], to: &MarkedStr) {
        let content: Marked =
            sources.iter().map(|source| self.content_at(&source.location, true)).collect();
        let _ = self.write(
            to,
            &content.blurred(),
            if how.replaces { Writing::Replace } else { Writing::Append },
        );
        let mut folders = BTreeSet::new();
        for Source { location, .. } in sources.iter().filter(|_| how.kind == TransferKind::Move) {
            for real in self.files().reals(location, false).paths {
                self.report_tree_write(location, &real);
                self.hold(&real, vec![Held::Nothing], false);
                folders.extend(real.parent().map(Marked::from));
            }
        }
        // Deleting that place loses some of what these folders held.
        let moved = |folder: &Marked| {
            Held::Original(Original { arrival: Arrival::Moved, ..Original::at(folder) })
        };
        for real in self.files().reals(to, false).paths {
            self.hold(&real, folders.iter().take(MANY_FILES).map(moved).collect(), false);
        }
    }

    /// Whether `to` may be taken as a folder, whether as a name, and whether that surely works.
    fn destination_readings(
        &self,
        how: Transfer,
        sources: &[Source],
        to: &MarkedStr,
    ) -> (bool, bool, Certainty) {
        let files = self.files();
        let reals = files.reals(to, how.destination != Destination::UnlinkedFolderOrName).paths;
        let may_be_folder = reals.iter().any(|real| files.may_be(real, Shape::Folder));
        let is_folder = reals.iter().all(|real| files.must_be(real, Shape::Folder));
        let is_counted = |source: &&Source| {
            !source.word.has_wildcards() && !self.is_found(source.word)
                || self.surely_exists(&source.location)
        };
        let needs_folder =
            how.destination == Destination::Folder || sources.iter().filter(is_counted).count() > 1;
        // `mv folder new/` renames it, and `mv file new/` fails.
        let has_slash = to.ends_with('/');
        let may_rename =
            !has_slash || sources.iter().any(|source| files.may_be_folder(&source.location));
        match how.destination {
            Destination::Name => (false, true, Certainty::sure_if(sources.len() == 1)),
            _ if is_folder => (true, false, Certainty::Sure),
            _ if needs_folder || !may_rename => (true, false, Certainty::MayFail),
            _ if sources.len() > 1 => (may_be_folder, true, Certainty::Doubtful),
            // A name that is wholly unknown may be empty.
            _ => (
                may_be_folder,
                true,
                Certainty::sure_if(!to.name().starts_unknown() || how.kind != TransferKind::Move),
            ),
        }
    }

    pub fn surely_exists(&self, location: &MarkedStr) -> bool {
        let files = self.files();
        let is_there = |held: &Held| match held {
            Held::Original(copy) => files.first_shape(&copy.real) != Shape::Nothing,
            held => *held != Held::Nothing,
        };
        files.reals(location, false).paths.iter().all(|real| files.held(real).iter().all(is_there))
    }

    /// It ends up at one of `places`, each with the way that it would get there.
    fn transfer_one(
        &mut self,
        how: Transfer,
        source: &Source,
        places: &[(Marked, Transfer)],
    ) -> Certainty {
        let Source { location, .. } = source;
        let is_move = how.kind == TransferKind::Move;
        let from = self.files().reals(location, how.kind == TransferKind::Copy);
        let carried = self.carried(how, source, &from);
        let mut inside = Vec::new();
        for real in from
            .paths
            .iter()
            .filter(|_| matches!(how.kind, TransferKind::Copy | TransferKind::Move))
        {
            let changed =
                self.state.files_below(self.place(), real).map(|(path, _)| Rc::clone(path));
            for path in changed.collect::<Vec<_>>() {
                let Some(relative) = path.below(real) else { continue };
                let held =
                    self.arriving(self.files().held(&path), &location.join(relative), how.kind);
                inside.push((relative.to_owned(), held));
            }
        }
        self.spend(inside.len() * 4);
        let is_folder = |held: &Held| self.files().shape(held) == Shape::Folder;
        let may_be_folder = carried.iter().any(is_folder);
        let can_take = how.kind == TransferKind::Symlink
            || from.paths.iter().all(|real| self.surely_exists(real))
                && (is_move || how.recursive || !may_be_folder);
        // Success does not prove that a glob had this match.
        let may_be_no_match = source.word.has_wildcards() && !self.surely_exists(location);
        let mut certainty =
            Certainty::sure_if(can_take).min(Certainty::doubtful_unless(!may_be_no_match));
        let followed = self.files().reals(location, true).paths;

        if is_move {
            for real in &followed {
                self.report_tree_write(location, real);
            }
        }
        let mut is_delivered = places.len() == 1 && from.is_sure;
        let mut backups = Vec::new();
        for &(ref place, how) in places {
            if may_be_folder && how.kind == TransferKind::Copy {
                self.merge_into(location, place, how.replaces);
            }
            let to = self.files().reals(place, how.kind == TransferKind::Copy);
            is_delivered &= to.is_one_path();
            for real in &to.paths {
                let cargo = Cargo { held: &carried, inside: &inside, may_be_folder };
                // Programs refuse to put a file onto itself, or a folder into itself.
                let is_into = |source: &Marked| real.below(source).is_some();
                if from.paths.iter().chain(&followed).any(is_into) {
                    certainty = Certainty::Doubtful;
                }
                if from.paths.iter().all(is_into) && how.kind != TransferKind::Symlink {
                    self.report_write(place, real, false);
                    continue;
                }
                certainty = certainty.min(self.deliver(how, &cargo, place, real, is_delivered));
                backups.push(Value::from(real.clone()));
            }
        }
        if is_move && !backups.is_empty() {
            from.paths
                .iter()
                .for_each(|real| self.hold(real, vec![Held::Nothing], from.is_one_path()));
        }
        if let ([Held::Original(original)], [place]) = (&carried[..], &backups[..])
            && how.kind == TransferKind::Copy
            && is_delivered
            && inside.is_empty()
            && place.text() == Some(&original.real)
        {
            // It is restored, and its backup is a mere copy again.
            self.count_as(Arrival::Copied, &from.paths, &original.real);
            self.state.set(self.backup_key(&original.real), from.paths[0].clone());
        } else if matches!(how.kind, TransferKind::Copy | TransferKind::Move) && !backups.is_empty()
        {
            self.note_backups(&carried, &inside, &backups);
        }
        certainty
    }

    /// What the destination may hold afterwards.
    fn carried(
        &mut self,
        how: Transfer,
        Source { word, location }: &Source,
        from: &Reals,
    ) -> Vec<Held> {
        let link = |target: &MarkedStr| Held::Link(Rc::new(target.to_owned()));
        if how.kind == TransferKind::Symlink {
            let written = self.provenances.resolve(word);
            return vec![link(if word.has_wildcards() || self.is_found(word) {
                location
            } else {
                &written
            })];
        }
        let mut held: Vec<_> = from.paths.iter().flat_map(|real| self.present(real)).collect();
        if how.kind == TransferKind::Copy && how.recursive {
            let files = self.files();
            let unfollowed =
                files.reals(location, false).paths.into_iter().flat_map(|real| files.held(&real));
            held.extend(unfollowed.filter(|held| files.shape(held) == Shape::Link));
        }
        for unseen in &mut held {
            match unseen {
                Held::SomeFolder => *unseen = Held::Original(Original::at(&from.paths[0])),
                // Some program must have made it anew, and it is still judged by its name.
                Held::Nothing => {
                    let content =
                        self.mark_data(Data::File(target(location, &from.paths[0], true)), None);
                    *unseen = Held::Text(self.state.texts.add(None, content.into()));
                }
                _ => {}
            }
        }
        let mut held = self.arriving(held, location, how.kind);
        // A hard link is a copy that also changes with its source.
        held.extend((how.kind == TransferKind::HardLink).then(|| link(location)));
        held
    }

    fn arriving(&self, held: Vec<Held>, location: &MarkedStr, kind: TransferKind) -> Vec<Held> {
        let arrive = |held| match held {
            Held::Original(Original { real, named, arrival }) => {
                let is_only_one = kind == TransferKind::Move && arrival != Arrival::Copied;
                let named = if arrival == Arrival::InPlace {
                    Rc::new(location.normalised())
                } else {
                    named
                };
                let arrival = if is_only_one { Arrival::Moved } else { Arrival::Copied };
                Held::Original(Original { real, named, arrival })
            }
            other => other,
        };
        let mut arriving: Vec<_> = held.into_iter().map(arrive).collect();
        arriving.dedup();
        arriving
    }
}
