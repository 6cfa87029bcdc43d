//! Archives, patches and copies in which the call keeps what it then destroys.

use super::{Certainty, World};
use crate::analyse::files::Shape;
use crate::analyse::provenance::{Diff, Provenance};
use crate::analyse::state::{Arrival, Held, Original, Value};
use crate::machine::git;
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
    pub(super) fn count_archive_as_copy(&mut self, real: &MarkedStr) {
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
