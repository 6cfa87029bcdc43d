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
mod stash;
mod submodules;
mod writes;

use super::Invocation;
use crate::analyse::state::{GitNote, Key, RepositoryNote};
use crate::data::format::program::Handler;
use crate::machine::git::{self, Settings};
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
    pub(super) fn note_git_progress(&mut self) {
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
        let stages_all = || match operands[..] {
            [] => run.has_flag("--all"),
            _ => {
                operands.contains(&":/")
                    || operands.contains(&".") && git::is_root(self.world.facts, &self.folder())
            }
        };
        if run.is("git add") && !run.has_flag("--update") && stages_all() {
            self.note(RepositoryNote::StagedAll, true);
        } else if run.is("git {reset,restore,rm}") {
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

    /// `None` if git gives no answer. Those of another machine are not known.
    fn stored_settings(&self) -> Option<Settings> {
        if self.world.is_local() {
            git::settings(self.world.facts, &self.folder())
        } else {
            Some(Settings::default())
        }
    }

    /// The values of a setting, as this run, the call so far or git's own files give them.
    fn git_setting(&mut self, stored: &Settings, key: &str) -> Vec<Marked> {
        let set = self.setting_in_call(key);
        if set.is_empty() {
            stored.values(key).into_iter().map(Marked::from).collect()
        } else {
            set
        }
    }

    fn setting_in_call(&mut self, key: &str) -> Vec<Marked> {
        if let Some(value) = self.setting_of_this_run(key) {
            return vec![value];
        }
        let set = self.world.state.values(&Key::Git(GitNote::Config(key.to_lowercase())));
        set.iter().filter_map(|value| value.text().map(Marked::from)).collect()
    }

    fn last_setting(&mut self, stored: &Settings, key: &str) -> Option<String> {
        Some(self.git_setting(stored, key).pop()?.plain().into())
    }

    fn is_set(&mut self, stored: &Settings, key: &str) -> bool {
        let value = self.last_setting(stored, key).unwrap_or_default().to_lowercase();
        matches!(&*value, "true" | "yes" | "on" | "1")
    }

    /// `None` is the branch that was checked out when the call began.
    fn branches_checked_out(&self) -> Vec<Option<String>> {
        let switched = self.world.state.values(&self.world.about_checkout(RepositoryNote::Branch));
        switched.iter().map(|branch| Some(branch.text()?.plain().into())).collect()
    }

    /// A commit or a stash puts work out of harm's way.
    fn git_save(&mut self, takes_all_paths: bool) {
        let is_stash = self.run.is("git stash");
        let stages_all = self.surely(RepositoryNote::StagedAll);
        self.world.state.switch(Key::Git(GitNote::Saved), true);
        if is_stash {
            self.world.state.switch(Key::Git(GitNote::Stashed), true);
            self.note(RepositoryNote::AppliedStash, false);
        }
        if takes_all_paths && (is_stash || stages_all || self.run.has_flag("--all")) {
            self.note(RepositoryNote::SavedEdits, true);
        }
        if takes_all_paths && (stages_all || is_stash && self.run.has_flag("--include-untracked")) {
            self.note(RepositoryNote::SavedFiles, true);
        }
    }
}
