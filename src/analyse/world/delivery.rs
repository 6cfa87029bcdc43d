//! What a copy, a move or a link does to the place where it arrives.

use super::{Certainty, Transfer, TransferKind, World};
use crate::analyse::files::Shape;
use crate::analyse::state::{Arrival, Held, Original, Value};
use crate::machine::{FileKind, Tree, tree};
use crate::text::marked::{Marked, MarkedStr};
use crate::text::path;

/// Settings and secrets lie at the top of a folder, or in a hidden folder there.
const SETTINGS_DEPTH: usize = 2;

/// What one transfer brings.
pub struct Cargo<'c> {
    pub held: &'c [Held],
    /// What the call has changed inside it, by relative path.
    pub inside: &'c [(Marked, Vec<Held>)],
    pub may_be_folder: bool,
}

impl World<'_> {
    pub(super) fn deliver(
        &mut self,
        how: Transfer,
        cargo: &Cargo,
        place: &MarkedStr,
        real: &MarkedStr,
        is_certain: bool,
    ) -> Certainty {
        let files = self.files();
        let mut old = files.held(real);
        // A loop's next round may bring the very file that an earlier one has put there.
        let arrives = |moved: &Original| {
            cargo
                .held
                .iter()
                .all(|new| new.original(Arrival::Moved).is_some_and(|new| new.real == moved.real))
        };
        old.retain(|held| !held.original(Arrival::Moved).is_some_and(arrives));
        let is_free = files.must_be(real, Shape::Nothing);
        let meets_folder = files.may_be(real, Shape::Folder);
        let merges = meets_folder && how.kind == TransferKind::Copy;
        let fits =
            is_free || !meets_folder && !cargo.may_be_folder || merges && cargo.may_be_folder;
        let certainty = if !how.replaces && (!is_free || files.is_disturbed) {
            Certainty::Doubtful
        } else {
            Certainty::sure_if(files.has_parent(real) && fits)
        };
        let followed = files.reals(place, true).paths;

        let is_certain = is_certain && !merges;
        self.hold(real, back_in_place(cargo.held, real), is_certain);
        for (relative, held) in cargo.inside {
            let path = real.join(relative);
            let values = back_in_place(held, &path).into_iter().map(Value::File).collect();
            let key = self.files().key(&path);
            self.state.set_or_allow(key, values, is_certain);
        }

        // A file that its own filtered text replaces is only edited.
        let is_from_it = |held: &Held| match held {
            Held::Text(id) => self.state.texts.always_has(*id, |text| self.comes_from(text, real)),
            Held::Original(copy) => **copy.real == *real,
            _ => false,
        };
        let is_edit = cargo.held.iter().any(|held| matches!(held, Held::Text(_)))
            && cargo.held.iter().all(is_from_it);
        let replaces = how.replaces && self.loses(real, &old) && !is_edit;
        if is_edit {
            self.keep_as_edited(real);
        }
        for real in followed {
            self.report_write(place, &real, replaces);
        }
        certainty
    }

    /// A folder that is copied onto another replaces the files that both have.
    pub(super) fn merge_into(&mut self, source: &MarkedStr, place: &MarkedStr, replaces: bool) {
        let files = self.files();
        let Some((from, to)) = source.literal().zip(place.literal()) else { return };
        if !self.is_local() || !files.may_be_folder(place) {
            return;
        }
        let mut written = Vec::new();
        let is_complete = tree::walk(&files, &from, |entry| {
            let inside = path::below(&from, entry.path).unwrap_or_default();
            let counterpart = path::join(&to, inside);
            let may_hold_settings = entry.depth < SETTINGS_DEPTH && inside.starts_with('.');
            let enters = entry.kind == FileKind::Folder
                && (may_hold_settings || files.is_folder(&counterpart));
            written.extend((entry.kind != FileKind::Folder).then(|| Marked::from(counterpart)));
            enters
        });
        written.extend((!is_complete).then(|| place.join(MarkedStr::UNKNOWN)));
        for location in written {
            for real in self.files().reals(&location, true).paths {
                let old = self.files().held(&real);
                let replaces = replaces && self.loses(&real, &old);
                self.report_write(&location, &real, replaces);
            }
        }
    }
}

/// An original that comes back to its own path is as if it had never left.
fn back_in_place(held: &[Held], real: &MarkedStr) -> Vec<Held> {
    let settle = |held: &Held| match held {
        Held::Original(original) if **original.real == *real => Held::Original(Original::at(real)),
        other => other.clone(),
    };
    held.iter().map(settle).collect()
}
