//! The commands that leave commits behind, or rewrite or prune a repository's history.

use crate::analyse::program::Invocation;
use crate::analyse::state::RepositoryNote;
use crate::machine::git;
use crate::model::effect::Discarded;
use crate::text::marked::MarkedStr;

impl Invocation<'_, '_> {
    pub(super) fn change_history(&mut self, subcommand: &str, operands: &[&str]) {
        let run = self.run;
        let has = |flag| run.has_flag(flag);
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
            ("reset", [to]) if has("--hard") || has("--keep") || has("--merge") => {
                self.move_current_branch(to)
            }
            ("checkout" | "switch", _) => {
                let is_forced = |written: &str| {
                    matches!(written, "-B" | "-C") || written.starts_with("--force-c")
                };
                let option = run
                    .options
                    .iter()
                    .rfind(|option| option.is_named("--create") && is_forced(&option.written));
                if let Some(name) = option.and_then(|option| option.value.as_ref()) {
                    self.move_branch(&name.plain(), operands.first().unwrap_or(&"HEAD"));
                }
            }
            ("branch", _) if has("-D") || has("--delete") || has("--remotes") => {}
            ("branch", [from @ .., name])
                if has("-M") || has("-C") || has("--force") && (has("-m") || has("-c")) =>
            {
                self.move_branch(name, from.first().unwrap_or(&"HEAD"))
            }
            ("branch", [name, to @ ..]) if has("--force") => {
                self.move_branch(name, to.first().unwrap_or(&"HEAD"))
            }
            ("update-ref", ["HEAD", to, ..]) => self.move_current_branch(to),
            ("update-ref", ["refs/stash", ..]) => {
                self.discard(Discarded::Stash { made_here: false })
            }
            ("update-ref", [name, rest @ ..]) => match (name.strip_prefix("refs/heads/"), rest) {
                (Some(name), _) if has("-d") => self.discard(Discarded::Branch(name.into())),
                (Some(name), [to, ..]) => self.move_branch(name, to),
                _ => {}
            },
            ("branch" | "tag", [_] | [_, "HEAD"]) if !has("-d") && !has("--list") && !has("-m") => {
                self.note(RepositoryNote::KeptCommits, true)
            }
            ("push", _) if has("--delete") => {}
            ("push", [] | [_] | [_, "HEAD"]) => self.note(RepositoryNote::KeptCommits, true),
            ("push", [_, name]) if self.branch_named(MarkedStr::EMPTY).as_deref() == Some(name) => {
                self.note(RepositoryNote::KeptCommits, true)
            }
            ("commit", _) => {
                self.note(RepositoryNote::KeptCommits, false);
                self.note(RepositoryNote::Committed, true);
            }
            _ => {}
        }
    }

    fn move_current_branch(&mut self, to: &str) {
        if matches!(to, "HEAD" | "@") || self.surely(RepositoryNote::KeptCommits) {
            return;
        }
        let made_here =
            self.world.state.may_be_on(&self.about_repository(RepositoryNote::Committed));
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
            self.discard(Discarded::Commits { branch, kept, made_here });
        }
    }

    fn move_branch(&mut self, name: &str, to: &str) {
        // These commands mostly make a new branch, so one that cannot be looked up is taken as new.
        if self.world.is_local() && git::root(self.world.facts, &self.folder()).is_some() {
            let branch = Some(name.to_owned());
            self.discard(Discarded::Commits { branch, kept: to.to_owned(), made_here: false });
        }
    }
}
