//! Which losses are worth a line to the agent and the user. All of them are saved and listed.

use super::Saver;
use crate::machine::{Facts, git};
use crate::model::call::{Action, edit};
use crate::store::undo::Watched;
use crate::text::{order, path};
use std::collections::BTreeSet;

impl Saver<'_> {
    pub(super) fn is_worth_telling(&self, known: &Watched) -> bool {
        let is_named = |list| self.appraiser.has_name(list, path::name(&known.path));
        let is_program = || known.version.as_ref().is_some_and(|it| it.status.mode & 0o100 != 0);
        let is_product =
            || is_program() || self.appraiser.has_path("ignored-products", &known.path);
        match known.found {
            _ if is_named("passing-files") => false,
            found if found.is_surely_work() && !is_named("build-output") => true,
            found if found.is_ignored() && is_product() => false,
            _ => !self.is_spare(&known.path),
        }
    }

    /// Whether a write only looks like a replacement, and keeps what is unsaved in the file.
    pub(super) fn keeps_the_work_in(&self, file: &str) -> bool {
        let change = match &self.call.action {
            Action::Change(changes) if let [change] = &changes[..] => change,
            _ => return self.written_back.borrow().contains(file),
        };
        let Ok(old) = self.system.read(file) else { return false };
        let new = edit::applied(self.call, change, String::new());
        let kept: BTreeSet<_> = order::inserted(new.lines());
        let mut dropped: BTreeSet<_> =
            order::inserted(old.lines().filter(|line| !line.is_empty() && !kept.contains(line)));
        if dropped.is_empty() {
            return true;
        }
        let committed = git::root(self.system, file)
            .and_then(|root| git::committed_text(self.system, root, path::below(root, file)?));
        for line in committed.iter().flat_map(|text| text.lines()) {
            dropped.remove(line);
        }
        dropped.is_empty()
    }
}
