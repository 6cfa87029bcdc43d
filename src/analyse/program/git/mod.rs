//! The parts of git that a table cannot describe: aliases, refspecs, and what a discard takes.

mod alias;
mod arrivals;
mod backups;
mod branches;
mod checkouts;
mod contents;
mod discard;
mod history;
mod push;
mod recording;
mod refs;
mod refusals;
mod saving;
mod settings;
mod submodules;
mod writes;

use super::Invocation;
use crate::analyse::state::{GitNote, Key, RepositoryNote};
use crate::data::format::program::Handler;
use crate::machine::git;
use crate::text::marked::Marked;

impl Invocation<'_, '_> {
    pub(super) fn git_handler(&mut self, handler: Handler) {
        let operands = self.run.argument_texts();
        let state = &mut self.world.state;
        match (handler, operands.as_slice()) {
            (Handler::GitAlias, [name, ..]) => self.git_alias(&name.plain()),
            (Handler::GitConfig, [.., key, value]) => {
                state.set(
                    Key::Git(GitNote::Config(key.plain().to_lowercase())),
                    Marked::from(*value),
                );
            }
            (Handler::GitRemote, [name, url, ..]) => {
                state.set(Key::Git(GitNote::Remote(name.plain().into())), Marked::from(*url));
            }
            (Handler::GitPush, _) => self.git_push(&operands),
            (Handler::GitShow, _) => self.git_show(&operands),
            (Handler::GitSave, _) => self.git_save(operands.is_empty()),
            (Handler::GitUnsave, _) => self.apply_stash(),
            (Handler::GitDropStash, _) => self.drop_stash(),
            (Handler::GitDeleteBranch, names) => self.delete_branches(names),
            (Handler::GitResetToPullRequest, _) => self.reset_to_pull_request(&operands),
            (Handler::GitCheckOutPullRequest, _) => {
                self.check_out(self.run.values("--branch").last().map(Marked::from))
            }
            (Handler::GitRemoveWorktree, _) => self.discard_worktree(),
            _ => {}
        }
    }

    /// Follows what a command does beyond its acts, and remembers the steps that change what later
    /// git commands would take.
    pub(super) fn follow_git(&mut self) {
        let run = self.run;
        if run.program == "patch" {
            self.apply_with_patch();
        }
        if matches!(&*run.program, "gh" | "glab") {
            self.follow_pull_request();
        }
        if run.program != "git" {
            return;
        }
        let operands: Vec<_> = run.arguments().map(|word| self.likely(&word.text)).collect();
        let operands: Vec<_> = operands.iter().map(|word| word.plain()).collect();
        let operands: Vec<_> = operands.iter().map(|word| &**word).collect();
        let subcommand = run.operands[..run.subcommands].first();
        let subcommand = subcommand.map_or("", |&at| run.words[at].text.view());
        self.follow_index(subcommand);
        self.change_history(subcommand, &operands);
        self.follow_refs(subcommand, &operands);
        self.follow_checkouts(subcommand, &operands);
        self.bring_settings(subcommand, &operands);
        match (subcommand, &operands[..]) {
            ("archive", [commit, paths @ ..]) => self.pack_commit(commit, paths),
            ("bundle", _) if run.is("git bundle create") => self.pack_commit("HEAD", &[]),
            ("diff", _) => self.print_diff(&operands),
            ("submodule", _) => self.git_submodule(&operands),
            ("checkout" | "restore", _) => self.check_out_files(subcommand, &operands),
            ("apply" | "am", _) => self.apply_patches(),
            ("clone", [url]) => {
                let folder = checkouts::folder_of_clone(url);
                self.certainty = self.certainty.min(self.world.make_folder(&folder, true));
            }
            _ => {}
        }
        self.follow_staging(subcommand, &operands);
        if run.is("git {reset,restore,rm}") {
            self.note(RepositoryNote::Unstaged, true);
        } else if run.is("git {clone,init,worktree}") {
            self.world.state.switch(Key::Git(GitNote::Created), true);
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

    /// `None` is the branch that was checked out when the call began.
    fn branches_checked_out(&self) -> Vec<Option<String>> {
        let switched = self.world.state.values(&self.world.about_checkout(RepositoryNote::Branch));
        switched.iter().map(|branch| Some(branch.text()?.plain().into())).collect()
    }
}
