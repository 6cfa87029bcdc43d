//! The parts of git that a table cannot describe: aliases, refspecs, and what a discard takes.

mod alias;
mod discard;
mod push;

use super::Invocation;
use crate::analyse::state::{GitNote, Key, RepositoryNote};
use crate::analyse::world::target;
use crate::data::format::program::Handler;
use crate::machine::git;
use crate::model::effect::{Data, Discarded};
use crate::text::marked::{Marked, MarkedStr};

impl Invocation<'_, '_> {
    pub(super) fn git_handler(&mut self, handler: Handler) {
        let operands: Vec<_> = self.run.arguments().map(|word| &*word.text).collect();
        let state = &mut self.world.state;
        match (handler, operands.as_slice()) {
            (Handler::GitAlias, [name, ..]) => self.git_alias(&name.plain()),
            (Handler::GitConfig, [.., key, value]) => {
                state.set(Key::Git(GitNote::Config(key.plain().into())), Marked::from(*value));
            }
            (Handler::GitRemote, [name, url, ..]) => {
                state.set(Key::Git(GitNote::Remote(name.plain().into())), Marked::from(*url));
            }
            (Handler::GitPush, _) => self.git_push(&operands),
            (Handler::GitShow, _) => self.git_show(&operands),
            (Handler::GitSave, _) => self.git_save(operands.is_empty()),
            (Handler::GitUnsave, _) => {
                self.note(RepositoryNote::SavedEdits, false);
                self.note(RepositoryNote::SavedFiles, false);
            }
            (Handler::GitDropStash, _) => {
                let made_here = state.may_be_on(&Key::Git(GitNote::Stashed));
                self.discard(Discarded::Stash { made_here });
            }
            (Handler::GitDeleteBranch, names) => {
                names.iter().for_each(|name| self.discard(Discarded::Branch(name.plain().into())))
            }
            (Handler::GitRemoveWorktree, _) => self.discard_worktree(),
            _ => {}
        }
    }

    /// Remembers the steps that change what later git commands would take.
    pub(super) fn note_git_progress(&mut self) {
        let run = self.run;
        if run.program != "git" || run.rehearsal {
            return;
        }
        let is = |command| run.match_command(command).is_some();
        if is("git add") && (run.has_flag("--all") || run.has_argument(".")) {
            self.note(RepositoryNote::StagedAll, true);
        } else if is("git {reset,restore,rm}") {
            self.note(RepositoryNote::Unstaged, true);
        } else if is("git {clone,init,worktree}") {
            self.world.state.switch(Key::Git(GitNote::Created), true);
        } else if is("git {checkout,switch}")
            && !run.has_flag("--")
            && let Some(name) =
                run.values("--create").next().or_else(|| Some(&run.arguments().next()?.text))
        {
            self.world.state.set(self.about_repository(RepositoryNote::Branch), name.to_owned());
        }
    }

    fn about_repository(&self, note: RepositoryNote) -> Key {
        let folder = self.folder();
        Key::Git(GitNote::In(git::root(self.world.facts, &folder).unwrap_or_default().into(), note))
    }

    fn note(&mut self, note: RepositoryNote, holds: bool) {
        self.world.state.switch(self.about_repository(note), holds);
    }

    fn surely(&self, note: RepositoryNote) -> bool {
        self.world.state.is_on(&self.about_repository(note))
    }

    fn git_show(&mut self, objects: &[&MarkedStr]) {
        let folder = self.folder();
        let root = Marked::from(git::root(self.world.facts, &folder).unwrap_or(&folder));
        for (_, file) in objects.iter().filter_map(|object| object.split_once(':')) {
            let file = root.join(file).normalised();
            self.printed
                .push_mark(self.world.mark_data(Data::File(target(&file, &file, false)), None));
        }
    }

    /// A commit or a stash puts work out of harm's way.
    fn git_save(&mut self, takes_all_paths: bool) {
        let is_stash = self.run.match_command("git stash").is_some();
        let stages_all = self.surely(RepositoryNote::StagedAll);
        if is_stash {
            self.world.state.switch(Key::Git(GitNote::Stashed), true);
        }
        if takes_all_paths && (is_stash || stages_all || self.run.has_flag("--all")) {
            self.note(RepositoryNote::SavedEdits, true);
        }
        if takes_all_paths && (stages_all || is_stash && self.run.has_flag("--include-untracked")) {
            self.note(RepositoryNote::SavedFiles, true);
        }
    }
}
