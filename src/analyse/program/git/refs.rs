//! What the call has done to each branch and tag, and which of them keeps another's commits.

use crate::analyse::program::Invocation;
use crate::analyse::state::{GitNote, Key, RefNote, RepositoryNote, Value};
use crate::machine::git;
use crate::model::effect::Discarded;
use crate::text::marked::Marked;

/// The ref of a branch, or else of a detached `HEAD`.
pub(super) fn head(branch: Option<&str>) -> String {
    branch.map_or("HEAD".into(), |name| format!("heads/{name}"))
}

impl Invocation<'_, '_> {
    pub(super) fn follow_refs(&mut self, subcommand: &str, operands: &[&str]) {
        let run = self.run;
        let has = |flags| run.has_any(flags);
        let own =
            |name: &str| [if subcommand == "tag" { "tags/" } else { "heads/" }, name].concat();
        match (subcommand, operands) {
            ("branch", _) if has("--remotes -D") || has("--delete") && has("--force") => {}
            ("branch" | "tag", names) if has("--delete") => {
                names.iter().for_each(|name| self.remove_ref(&own(name)))
            }
            ("branch" | "tag", _) if has("--list --contains --merged --no-merged --points-at") => {}
            ("branch", _)
                if has("--move -M --copy --forced-copy -u --unset-upstream --edit-description") => {
            }
            ("tag", _) if has("--verify -v -n") => {}
            ("branch" | "tag", [name, start @ ..]) => {
                self.remove_ref(&own(name));
                self.keep(start.first().unwrap_or(&"HEAD"), &own(name));
            }
            ("update-ref", [name, ..]) if name.starts_with("refs/") => {
                self.remove_ref(name.trim_start_matches("refs/"))
            }
            ("merge", [name]) if has("--squash --no-commit") => {
                let merging = self.about_repository(RepositoryNote::Merging);
                self.world.state.set(merging, Marked::from(*name));
                self.may_fail();
            }
            ("merge", [name]) => self.merge(name),
            ("commit", paths) => {
                let merging = self.about_repository(RepositoryNote::Merging);
                let merging = self.world.state.certain(&merging).filter(|_| paths.is_empty());
                if let Some(name) = merging.map(Marked::from) {
                    self.merge(&name.plain());
                }
            }
            _ => {}
        }
        let unstages = ["reset", "restore", "checkout", "switch", "stash", "rm"];
        if unstages.contains(&subcommand) || subcommand == "merge" && operands.len() != 1 {
            self.note(RepositoryNote::Merging, false);
        }
    }

    fn merge(&mut self, name: &str) {
        if let [current] = &self.current_branches()[..] {
            self.keep(name, &head(current.as_deref()));
            self.may_fail();
        }
    }

    /// Those that may be checked out by now. `None` is a detached `HEAD`.
    pub(super) fn current_branches(&self) -> Vec<Option<String>> {
        let first = || git::current_branch(self.world.facts, &self.folder());
        self.branches_checked_out().into_iter().map(|branch| branch.or_else(first)).collect()
    }

    /// Worktrees share all refs but `HEAD`.
    fn about_ref(&self, name: &str, note: RefNote) -> Key {
        let (facts, folder) = (self.world.facts, self.folder());
        let shared = if name == "HEAD" { None } else { git::main_checkout(facts, &folder) };
        let root = shared.unwrap_or_else(|| git::root(facts, &folder).unwrap_or_default().into());
        Key::Git(GitNote::Ref(root, name.into(), note))
    }

    pub(super) fn note_commit(&mut self) {
        self.note(RepositoryNote::Committed, true);
        for branch in self.current_branches() {
            let name = head(branch.as_deref());
            self.world.state.switch(self.about_ref(&name, RefNote::KeptBy), false);
            self.world.state.switch(self.about_ref(&name, RefNote::Committed), true);
        }
    }

    pub(super) fn may_have_committed_to(&self, branch: Option<&str>) -> bool {
        self.world.state.may_be_on(&self.about_ref(&head(branch), RefNote::Committed))
    }

    pub(super) fn may_have_made(&self, branch: &str) -> bool {
        !self.names_in(&self.about_ref(&head(Some(branch)), RefNote::Holds)).is_empty()
    }

    /// The ref `keeper` now has all the commits of a branch or of `HEAD`.
    pub(super) fn keep(&mut self, source: &str, keeper: &str) {
        let branches = match source {
            "HEAD" | "@" => self.current_branches(),
            _ => vec![Some(source.into())],
        };
        let name = head(branches[0].as_deref());
        if branches.len() == 1 && name != keeper && !source.contains('…') {
            self.add_name(self.about_ref(keeper, RefNote::Holds), &name);
            self.world.state.set(self.about_ref(&name, RefNote::KeptBy), Marked::from(keeper));
        }
    }

    /// The refs of which one surely has all the commits of this one.
    fn keepers(&self, name: &str) -> Option<Vec<String>> {
        let keeper = |value: &Value| Some(value.text()?.plain().into_owned());
        self.world.state.values(&self.about_ref(name, RefNote::KeptBy)).iter().map(keeper).collect()
    }

    /// All that a note with a list of names may hold.
    fn names_in(&self, note: &Key) -> Vec<String> {
        let mut names = Vec::new();
        for list in self.world.state.values(note).iter().filter_map(Value::text) {
            for name in list.plain().split(' ').map(String::from) {
                names.extend((!names.contains(&name)).then_some(name));
            }
        }
        names
    }

    fn add_name(&mut self, note: Key, name: &str) {
        let mut names = self.names_in(&note);
        names.push(name.into());
        self.world.spend(names.len() * names.len() / 16);
        self.world.state.set(note, Marked::from(names.join(" ")));
    }

    /// A branch is moved or deleted. Returns whether the call has put its commits elsewhere.
    pub(super) fn leave_to_keeper(&mut self, branch: Option<&str>) -> bool {
        let name = head(branch);
        let keepers = self.keepers(&name);
        for keeper in keepers.iter().flatten() {
            self.add_name(self.about_ref(keeper, RefNote::Keeps), branch.unwrap_or("HEAD"));
        }
        self.remove_ref(&name);
        keepers.is_some()
    }

    pub(super) fn remove_ref(&mut self, name: &str) {
        let left = self.names_in(&self.about_ref(name, RefNote::Keeps));
        if !left.is_empty() && self.keepers(name).is_none() {
            self.discard_branches(left);
        }
        let holds = self.about_ref(name, RefNote::Holds);
        for held in self.names_in(&holds) {
            if self.keepers(&held).is_none_or(|keepers| keepers.iter().any(|it| it == name)) {
                self.world.state.switch(self.about_ref(&held, RefNote::KeptBy), false);
            }
        }
        self.world.state.switch(holds, false);
    }

    pub(super) fn discard_branches(&mut self, names: Vec<String>) {
        if names.iter().any(|name| name == "HEAD" || self.may_have_committed_to(Some(name))) {
            self.discard(Discarded::History)
        } else if !names.is_empty() {
            self.discard(Discarded::Branches(names))
        }
    }
}
