//! Archives, patches and copies in which the call keeps what it then destroys.

use super::locate::target;
use super::{Certainty, World};
use crate::analyse::files::Shape;
use crate::analyse::provenance::{Diff, Provenance};
use crate::analyse::state::{Arrival, Held, Key, Original, Value};
use crate::machine::git;
use crate::model::effect::Kind;
use crate::text::marked::{Marked, MarkedStr};
use std::rc::Rc;

impl World<'_> {
    /// All of `sources` has been packed into the file `archive`, unless that has failed.
    pub fn note_archive(&mut self, sources: &[Marked], archive: &MarkedStr) -> Certainty {
        let Some(archive) = self.only_real(&self.absolute(archive)) else {
            return Certainty::Sure;
        };
        for location in sources.iter().flat_map(|word| self.locate(word)).collect::<Vec<_>>() {
            if let Some(real) = self.only_real(&location)
                && !self.files().is_backed_up(&real)
            {
                self.state.set(self.backup_key(&real), archive.clone());
            }
        }
        Certainty::MayFail
    }

    fn only_real(&self, location: &MarkedStr) -> Option<Marked> {
        let mut paths = self.files().reals(location, false).paths;
        paths.pop().filter(|_| paths.is_empty())
    }

    /// `real` is about to go, so from now on an archive that still holds it counts as its copy.
    fn count_archive_as_copy(&mut self, real: &MarkedStr) {
        for packed in real.ancestors() {
            let Some(archive) = self.state.certain(&self.backup_key(packed)).map(Marked::from)
            else {
                continue;
            };
            let held = self.files().held(&archive);
            let text: Marked = held.iter().map(|held| self.text_of(held)).collect();
            if archive.below(packed).is_none() && self.sources_in(&text, packed).next().is_some() {
                let copy = Original { arrival: Arrival::Copied, ..Original::at(packed) };
                self.state
                    .allow(self.files().key(&archive), vec![Value::File(Held::Original(copy))]);
            }
        }
    }

    /// `old` is gone from `place`. It is no backup any more, and whatever the call had moved there
    /// is deleted from where it first was.
    pub(super) fn lose_copies(&mut self, place: &MarkedStr, old: &[Held], swept: bool) {
        for held in old {
            if let Held::Original(copy) = held
                && copy.arrival != Arrival::InPlace
            {
                self.forget_backup(&copy.real, place);
            }
        }
        let files = self.files();
        let moved = old.iter().filter_map(|held| held.original(Arrival::Moved));
        let lost: Vec<_> = moved.filter(|original| !files.is_backed_up(&original.real)).collect();
        let deletes = lost.iter().map(|original| {
            let was_last_of_folder = || {
                original.real.parent().is_some_and(|folder| files.may_be(folder, Shape::Nothing))
            };
            let recursive = swept
                || lost.len() > 1
                || files.first_shape(&original.real) == Shape::Folder
                || was_last_of_folder();
            let target = target(&original.named, &original.real, recursive);
            Kind::Delete { target, recursive, moved_out: Vec::new() }
        });
        Vec::from_iter(deletes).into_iter().for_each(|delete| self.trace.emit(delete));
    }

    fn forget_backup(&mut self, real: &MarkedStr, place: &MarkedStr) {
        for above in real.ancestors() {
            let (key, inside) =
                (self.backup_key(above), real.below(above).unwrap_or(MarkedStr::EMPTY));
            let mut backups = self.state.values(&key).iter().filter_map(Value::text);
            if backups.any(|backup| backup.join(inside).normalised().below(place).is_some()) {
                self.state.set(key, Value::Initial);
            }
        }
    }

    /// `real` is about to go. Returns the paths at or below it that live on in a copy outside it.
    pub(super) fn leave_to_copies(&mut self, real: &MarkedStr, recursive: bool) -> Vec<Marked> {
        if !self.state.has_files() || !recursive && self.files().may_be(real, Shape::Folder) {
            return Vec::new();
        }
        let mut paths = self.state.copied_below(self.place(), real);
        self.spend(paths.len());
        paths.push(real.to_owned());
        paths.retain(|path| {
            self.count_archive_as_copy(path);
            let copies = self.files().backups(path).unwrap_or_default();
            let is_outside = |copy: &Marked| copy.below(real).is_none();
            let lives_on = !copies.is_empty() && copies.iter().all(is_outside);
            if lives_on {
                self.count_as(Arrival::Moved, &copies, path);
            }
            lives_on
        });
        paths
    }

    /// `old` has just been replaced. Returns whether that loses what the path held at the start,
    /// and reports the loss of anything that the call had moved there.
    pub(super) fn loses(&mut self, real: &MarkedStr, old: &[Held]) -> bool {
        // Two paths with unknown parts look alike, and are seldom the same.
        if real.is_known() {
            self.lose_copies(real, old, false);
        }
        if old.iter().all(|held| held.original(Arrival::InPlace).is_none()) {
            return false;
        }
        let Some(backups) = self.files().backups(real) else { return true };
        self.count_as(Arrival::Moved, &backups, real);
        false
    }

    /// Copies count as moved while they are the only ones, since deleting them deletes the file.
    pub(super) fn count_as(&mut self, arrival: Arrival, backups: &[Marked], real: &MarkedStr) {
        for backup in backups.iter().filter(|backup| ***backup != *real) {
            let recount = |held| match held {
                Held::Original(copy) if **copy.real == *real => {
                    Held::Original(Original { arrival, ..copy })
                }
                other => other,
            };
            let values =
                self.files().held(backup).into_iter().map(recount).map(Value::File).collect();
            self.state.set_any_of(self.files().key(backup), values);
        }
    }

    /// The file lives on in the text that has replaced it.
    pub(super) fn keep_as_edited(&mut self, real: &MarkedStr) {
        self.state
            .allow(self.files().key(real), vec![Value::File(Held::Original(Original::at(real)))]);
        self.state.set(self.backup_key(real), real.to_owned());
    }

    pub(super) fn backup_key(&self, real: &MarkedStr) -> Key {
        Key::Backup(self.place(), Rc::new(real.to_owned()))
    }

    pub(super) fn note_backups(
        &mut self,
        carried: &[Held],
        inside: &[(Marked, Vec<Held>)],
        places: &[Value],
    ) {
        let parts = inside.iter().map(|(relative, held)| (&**relative, &held[..]));
        for (relative, held) in parts.chain([(MarkedStr::EMPTY, carried)]) {
            // Only what it surely holds is surely kept.
            let [Held::Original(original)] = held else { continue };
            let places = places.iter().filter_map(Value::text);
            let places = places.map(|place| place.join(relative).normalised().into()).collect();
            self.state.set_any_of(self.backup_key(&original.real), places);
        }
    }

    pub fn may_have_copies(&self) -> bool {
        !self.state.copied_below(self.place(), MarkedStr::ascii("/")).is_empty()
    }

    /// The file's edits are about to go. Returns the copy in which they live on.
    pub fn leave_to_copy(&mut self, file: &str) -> Option<String> {
        let file = self.leave_to_copies(&Marked::from(file), false).pop()?;
        Some(self.files().backups(&file)?.first()?.plain().into())
    }

    /// The files that surely hold a whole diff of uncommitted work.
    pub fn stored_diffs(&mut self) -> Vec<(String, Rc<Diff>)> {
        let mut diffs = Vec::new();
        for (file, held) in self.held_below(MarkedStr::ascii("/")) {
            let text = self.text_of(&held);
            // A name with an unknown part, such as a date, is never sure to have been written.
            if let Some(Provenance::Diff(diff)) = self.provenances.sole(&text)
                && diff.is_whole
                && !file.starts_with("/dev/")
                && (self.files().held(&file).len() == 1 || !file.is_known())
            {
                diffs.push((file.plain().into(), Rc::clone(diff)));
            }
        }
        diffs
    }

    /// Whether the call has made the working folder outside any repository, and moved none there.
    pub fn is_in_own_copy(&self) -> bool {
        let files = self.files();
        let is_own = |real: &Marked| {
            let has = |path: &MarkedStr, arrival| {
                files.held(path).iter().any(|held| held.original(arrival).is_some())
            };
            files.first_shape(real) == Shape::Nothing
                && (files.is_new(real) || has(real, Arrival::Copied))
                && git::root(self.facts, &real.plain()).is_none()
                && !real
                    .ancestors()
                    .any(|it| has(&it.join(MarkedStr::ascii(".git")), Arrival::Moved))
        };
        self.state.has_files() && files.reals(&self.cwd(), true).paths.iter().all(is_own)
    }
}
