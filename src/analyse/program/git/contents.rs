//! The commands that print what a repository holds.

use crate::analyse::program::Invocation;
use crate::analyse::world::target;
use crate::machine::git;
use crate::model::effect::Data;
use crate::text::marked::{Marked, MarkedStr};

/// The folder itself stands for the files past these, and sending that is an upload all the same.
const MOST_PACKED: usize = 2_000;

impl Invocation<'_, '_> {
    pub(super) fn git_show(&mut self, objects: &[&MarkedStr]) {
        let folder = self.folder();
        let root = Marked::from(git::root(self.world.facts, &folder).unwrap_or(&folder));
        for (_, file) in objects.iter().filter_map(|object| object.split_once(':')) {
            self.print_stored(&root.join(file));
        }
    }

    /// An archive or a bundle holds the files of a commit, whatever else is in the folder.
    pub(super) fn pack_commit(&mut self, commit: &str, paths: &[&str]) {
        let (facts, folder) = (self.world.facts, self.folder());
        if !self.world.is_local() || self.run.has_flag("--remote") {
            return;
        }
        let listed = git::files_of(facts, &folder, commit, paths).unwrap_or_default();
        let folder = Marked::from(folder);
        self.print_stored(&folder);
        for file in listed.split_terminator('\0').take(MOST_PACKED) {
            self.print_stored(&folder.join(&Marked::from(file)));
        }
        self.printed = self.printed.blurred();
    }

    fn print_stored(&mut self, file: &MarkedStr) {
        let file = file.normalised();
        self.printed.push_mark(self.world.mark_data(Data::File(target(&file, &file, false)), None));
    }
}
