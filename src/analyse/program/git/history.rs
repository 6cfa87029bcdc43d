//! The commands that leave commits behind, or rewrite or prune a repository's history.

use crate::analyse::program::Invocation;
use crate::analyse::state::{GitNote, Key, RepositoryNote, Value};
use crate::machine::git;
use crate::model::effect::Discarded;
use crate::model::run::Run;
use crate::text::marked::Marked;

/// These change neither the index nor which commit is checked out.
const ONLY_LOOKING: [&str; 8] =
    ["status", "log", "show", "diff", "rev-parse", "fetch", "push", "config"];

impl Invocation<'_, '_> {
    pub(super) fn change_history(&mut self, subcommand: &str, operands: &[&str]) {
        let run = self.run;
        let has = |flags| run.has_any(flags);
        let prunes_all = |flag: &str| {
            let is_at_once = |age: &str| {
                matches!(age, "now" | "all" | "0")
                    || age.starts_with("0.")
                    || age.contains("second")
            };
            run.values(flag).any(|age| is_at_once(&age.plain()))
        };
        let rewrites = match subcommand {
            "filter-repo" => !has("--analyze"),
            "filter-branch" | "prune" => true,
            "gc" => prunes_all("--prune"),
            "reflog" => matches!(operands, ["delete" | "drop", ..]),
            _ => false,
        };
        match (subcommand, operands) {
            _ if rewrites => self.discard(Discarded::History),
            ("reset", [to]) if has("--hard --keep --merge") => self.move_current_branch(to),
            ("checkout" | "switch", _) => {
                if let Some(name) = forced_branch(run) {
                    self.move_branch(&name.plain(), operands.first().unwrap_or(&"HEAD"));
                }
            }
            ("branch", _) if has("-D --delete --remotes") => {}
            ("branch", [from @ .., name])
                if has("-M --forced-copy") || has("--force") && has("-m -c") =>
            {
                self.move_branch(name, from.first().unwrap_or(&"HEAD"))
            }
            ("branch", [name, to @ ..]) if has("--force") => {
                self.move_branch(name, to.first().unwrap_or(&"HEAD"))
            }
            ("update-ref", ["HEAD", to, ..]) => self.move_current_branch(to),
            ("update-ref", ["refs/stash", ..]) => {
                self.discard(Discarded::Stash { made_here: false, entry: None })
            }
            ("update-ref", [name, rest @ ..]) => match (name.strip_prefix("refs/heads/"), rest) {
                (Some(name), _) if has("-d") => self.delete_branches(&[&Marked::from(name)]),
                (Some(name), [to, ..]) => self.move_branch(name, to),
                _ => {}
            },
            ("merge" | "rebase" | "cherry-pick" | "revert", []) if has("--abort") => {
                self.abort(subcommand)
            }
            ("commit", []) if self.commits_nothing() => return self.count_empty_commit(),
            ("commit", _) => self.note_commit(),
            _ => {}
        }
        let only_names = has("--create") && operands.is_empty();
        if !ONLY_LOOKING.contains(&subcommand) && !only_names {
            self.world.state.switch(Key::Git(GitNote::MayHaveStaged), true);
            self.note(RepositoryNote::EmptyCommits, false);
        }
    }

    /// It only does something if that kind of step is under way.
    fn abort(&mut self, subcommand: &str) {
        let (facts, folder) = (self.world.facts, self.folder());
        let record = |name: &str| git::record(facts, &folder, name);
        let (under_way, stashed) = match subcommand {
            "rebase" => {
                let either = |name| {
                    record(&format!("rebase-merge/{name}"))
                        .or_else(|| record(&format!("rebase-apply/{name}")))
                };
                (either("head-name"), either("autostash"))
            }
            "merge" => (record("MERGE_HEAD"), record("MERGE_AUTOSTASH")),
            "revert" => (record("REVERT_HEAD"), None),
            _ => (record("CHERRY_PICK_HEAD"), None),
        };
        let Some(under_way) = under_way.filter(|_| self.world.is_local()) else { return };
        self.note(RepositoryNote::Aborted, true);
        if let Some(branch) = under_way.trim().strip_prefix("refs/heads/") {
            let current = self.world.branch_to_change();
            self.world.state.set(current, Marked::from(branch));
        }
        // The edits that were put aside for it come back.
        self.note(RepositoryNote::DroppedAppliedStash, stashed.is_some());
    }

    fn commits_nothing(&self) -> bool {
        let staged = || git::differing(self.world.facts, &self.folder(), "HEAD", &[":/"]);
        self.run.has_flag("--allow-empty")
            && !self.run.has_any("--all --amend --patch --pathspec-from-file")
            && !self.world.state.may_be_on(&Key::Git(GitNote::MayHaveStaged))
            && self.world.is_local()
            && staged().is_some_and(|files| files.is_empty())
    }

    fn count_empty_commit(&mut self) {
        let key = self.about_repository(RepositoryNote::EmptyCommits);
        let count = Marked::from("+".repeat(self.fewest_empty_commits() + 1));
        self.world.state.set(key, count);
        self.may_fail();
    }

    fn fewest_empty_commits(&self) -> usize {
        let counts = self.world.state.values(&self.about_repository(RepositoryNote::EmptyCommits));
        let count = |value: &Value| value.text().map_or(0, |text| text.view().matches('+').count());
        counts.iter().map(count).min().unwrap_or(0)
    }

    /// What a commit such as `HEAD~2` was called before the call made empty ones.
    fn before_empty_commits(&self, name: &str) -> String {
        let steps = name.strip_prefix("HEAD").or_else(|| name.strip_prefix('@'));
        let steps = steps.and_then(|steps| match steps.strip_prefix('~').map(str::parse) {
            Some(Ok(count)) => Some(count),
            _ => steps.bytes().all(|step| b"~^".contains(&step)).then_some(steps.len()),
        });
        match (steps, self.fewest_empty_commits()) {
            (None, _) | (_, 0) => name.into(),
            (Some(steps), empty) if steps <= empty => "HEAD".into(),
            (Some(steps), empty) => format!("HEAD~{}", steps - empty),
        }
    }

    fn move_current_branch(&mut self, to: &str) {
        let to = &*self.before_empty_commits(to);
        if matches!(to, "HEAD" | "@") {
            return;
        }
        for switched in self.branches_checked_out() {
            let relative = to.strip_prefix("HEAD").or_else(|| to.strip_prefix('@'));
            let kept = match (&switched, relative) {
                (Some(branch), Some(steps)) if steps.starts_with('{') => {
                    format!("{branch}@{steps}")
                }
                (Some(branch), Some(steps)) => format!("{branch}{steps}"),
                _ => to.to_owned(),
            };
            let branch = switched.or_else(|| git::current_branch(self.world.facts, &self.folder()));
            self.leave_commits(branch, kept);
        }
    }

    fn move_branch(&mut self, name: &str, to: &str) {
        // These commands mostly make a new branch, so one that cannot be looked up is taken as new.
        if self.world.is_local() && git::root(self.world.facts, &self.folder()).is_some() {
            self.leave_commits(Some(name.to_owned()), to.to_owned());
        }
    }

    /// A branch, or else a detached `HEAD`, goes to the commit `kept`.
    pub(super) fn leave_commits(&mut self, branch: Option<String>, kept: String) {
        if !self.leave_to_keeper(branch.as_deref()) {
            let made_here = self.may_have_committed_to(branch.as_deref());
            self.discard(Discarded::Commits { branch, kept, made_here });
        }
    }
}

/// The branch that a checkout or a switch makes even if it is there already.
pub(super) fn forced_branch(run: &Run) -> Option<&Marked> {
    let is_forced =
        |written: &str| matches!(written, "-B" | "-C") || written.starts_with("--force-c");
    let option = run.options.iter().rfind(|it| it.is_named("--create") && is_forced(&it.written));
    option?.value.as_ref()
}
