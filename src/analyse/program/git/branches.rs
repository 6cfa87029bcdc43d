//! Deleting branches, and the steps of a call after which that loses nothing.

use crate::analyse::program::Invocation;
use crate::analyse::state::{GitNote, Key, RepositoryNote};
use crate::analyse::world::Certainty;
use crate::machine::git;
use crate::model::effect::{Discarded, Kind};
use crate::model::run::Run;
use crate::text::marked::{Marked, MarkedStr};

/// What stands between a list of branches and their deletion, and brings no names of its own.
const PASSING_ON: [&str; 4] = [
    "{grep,egrep,rg,sed,awk,cut,tr,sort,uniq,head,tail,xargs,read,mapfile,echo,printf,test,true,continue}",
    r"{\[,\[\[}",
    "git branch -D",
    "git branch --show-current",
];

impl Invocation<'_, '_> {
    pub(super) fn delete_branch(&mut self, written: &MarkedStr) {
        let name = written.plain().into_owned();
        if self.world.state.is_on(&self.kept_branch(&name)) {
            return;
        }
        if self.world.state.may_be_on(&Key::Git(GitNote::CommittedTo(name.clone()))) {
            return self.discard(Discarded::History);
        }
        let is_listed =
            written.starts_unknown() && self.world.provenances.within(written).next().is_none();
        match is_listed.then(|| self.listed_as_merged_into()).flatten() {
            Some(base) if git::is_main_line(&base) || base == "HEAD" || base.contains('…') => {}
            // A branch is listed as merged into itself.
            Some(base) => self.discard(Discarded::Branch(base)),
            None => self.discard(Discarded::Branch(name)),
        }
    }

    /// The commit that has all the branches that the call has just listed, if it lists no others.
    fn listed_as_merged_into(&mut self) -> Option<String> {
        if !self.world.spend(self.world.trace.effects.len() / 8) {
            return None;
        }
        let runs = self.world.trace.effects.iter().filter(|one| matches!(one.kind, Kind::Run));
        let is = |run: &Run, command: &str| run.match_command(command).is_some();
        let passes_on = |run: &Run| {
            PASSING_ON.iter().any(|command| is(run, command)) || is(run, "git branch --delete")
        };
        let mut sources = runs.filter_map(|one| one.by.as_deref()).filter(|run| !passes_on(run));
        let lists = |run: &Run| is(run, "git {branch,for-each-ref}");
        let lists_merged = |run: &Run| {
            let has_remotes = ["--remotes", "-a", "--all"].iter().any(|flag| run.has_flag(flag));
            lists(run) && run.has_flag("--merged") && !has_remotes
        };
        let latest = sources.next_back().filter(|run| lists_merged(run))?;
        let base = latest.values("--merged").last().map_or("HEAD".into(), MarkedStr::plain);
        sources.all(|run| !lists(run) || lists_merged(run)).then(|| base.into())
    }

    pub(super) fn keep_branches(&mut self, subcommand: &str, operands: &[&str]) {
        let run = self.run;
        match (subcommand, operands) {
            ("merge", [name]) if run.has_flag("--squash") || run.has_flag("--no-commit") => {
                self.world
                    .state
                    .set(self.about_repository(RepositoryNote::Merging), Marked::from(*name));
                self.certainty = self.certainty.min(Certainty::MayFail);
            }
            ("merge", [name]) | ("push", [_, name]) if !run.has_flag("--delete") => {
                self.keep_branch(name)
            }
            ("commit", paths) => {
                let merging =
                    self.world.state.certain(&self.about_repository(RepositoryNote::Merging));
                if let Some(name) = merging.filter(|_| paths.is_empty()).map(Marked::from) {
                    self.keep_branch(&name.plain());
                }
                for name in self.branches_checked_out().into_iter().flatten() {
                    self.world.state.switch(self.kept_branch(&name), false);
                    self.world.state.switch(Key::Git(GitNote::CommittedTo(name)), true);
                }
            }
            ("merge" | "reset" | "restore" | "checkout" | "switch" | "stash" | "rm", _) => {
                self.note(RepositoryNote::Merging, false)
            }
            _ => {}
        }
    }

    fn keep_branch(&mut self, name: &str) {
        if !name.contains('…') {
            self.world.state.switch(self.kept_branch(name), true);
            self.certainty = self.certainty.min(Certainty::MayFail);
        }
    }

    fn kept_branch(&self, name: &str) -> Key {
        Key::Git(GitNote::KeptBranch(self.folder(), name.into()))
    }
}
