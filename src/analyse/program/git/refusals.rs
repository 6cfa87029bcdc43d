//! The switches of branch that git would refuse, as far as the files of its refs show.

use super::history::forced_branch;
use crate::analyse::program::Invocation;
use crate::machine::{Facts, git};
use crate::model::run::Run;
use crate::model::site::UNKNOWN;

/// After these, there may be other repositories or refs than the files show.
const BRINGS_REFS: &str = "{git,gh,glab} {clone,init,worktree,update-ref,repo,pr,mr}";
const FETCHES: &str = "git {fetch,pull,remote}";
/// With a branch's name, these ask whether it exists, or change that.
const SETTLES: [&str; 6] = [
    "git {show-ref,rev-parse,for-each-ref,tag,stash}",
    "git branch --list",
    "git branch --delete",
    "git branch -D",
    "git branch --move",
    "git branch -M",
];

impl Invocation<'_, '_> {
    /// Keeps the old branch possible if the switch to `name` fails. A new branch may have a `start`.
    pub(super) fn doubt_switch(&mut self, name: &str, start: Option<&str>) {
        let (run, facts, folder) = (self.run, self.world.facts, self.folder());
        let main = git::main_checkout(facts, &folder);
        let main = main.as_deref().or(git::root(facts, &folder)).unwrap_or_default();
        // A reftable is not made of such files.
        let is_readable = |head: String| !head.contains("/.invalid");
        if !self.world.is_local() || !git::record(facts, main, "HEAD").is_some_and(is_readable) {
            return;
        }
        let packed = git::record(facts, main, "packed-refs").unwrap_or_default();
        let has = |kind: &str, name: &str| {
            let full = ["refs/", kind, name].concat();
            git::record(facts, main, &full).is_some()
                || packed.lines().any(|line| line.ends_with(&full))
                || kind == "heads/" && self.may_have_made(name)
        };
        let is_commit = |name: &str| {
            name.contains(['~', '^', '@', '…'])
                || name.ends_with("HEAD")
                || name.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
                || ["heads/", "remotes/", "tags/", ""]
                    .iter()
                    .any(|kind| has(kind, name.trim_start_matches("refs/")))
        };
        let is_on_a_remote = |name: &str| {
            let settings = git::record(facts, main, "config").unwrap_or_default();
            let mut remotes = settings.split("[remote \"").filter_map(|it| it.split_once('"'));
            remotes.any(|(remote, _)| has("remotes/", &[remote, "/", name].concat()))
        };
        let is_missing = |name: &str| !is_commit(name) && !is_on_a_remote(name);
        let is_forced = forced_branch(run).is_some();
        let is_detached = run.has_any("--detach -d");
        let (name, is_lacking) = match start.filter(|start| is_missing(start)) {
            Some(start) => (start, true),
            None if name.contains(UNKNOWN) || name.starts_with(['-', '@']) => return,
            None if creates(run) && !is_forced && has("heads/", name) => (name, false),
            None if creates(run) => return,
            None if has("heads/", name) => {
                if is_detached || !is_checked_out_elsewhere(facts, main, &folder, name) {
                    return;
                }
                (name, false)
            }
            None if is_on_a_remote(name) => return,
            None if (is_detached || run.is("git checkout")) && is_commit(name) => return,
            None => (name, true),
        };
        let may_settle = |earlier: &Run| {
            let names_it = || earlier.words.iter().any(|word| word.text.plain().ends_with(name));
            // `git switch a || git switch -c a` works either way.
            let is_other_way =
                earlier.is("git {checkout,switch}") && creates(earlier) != creates(run);
            earlier.is(BRINGS_REFS)
                || is_lacking && earlier.is(FETCHES)
                || (is_other_way || SETTLES.iter().any(|one| earlier.is(one))) && names_it()
        };
        self.world.spend(self.world.trace.effects.len() / 8);
        if !self.world.trace.effects.iter().filter_map(|one| one.by.as_deref()).any(may_settle) {
            self.may_fail();
        }
    }
}

fn creates(run: &Run) -> bool {
    run.has_any("--create --track")
}

fn is_checked_out_elsewhere(facts: &dyn Facts, main: &str, folder: &str, name: &str) -> bool {
    let is_on_it = |root: &str| git::head_name(facts, root).as_deref() == Some(name);
    !is_on_it(folder)
        && (is_on_it(main) || git::worktrees(facts, folder).iter().any(|root| is_on_it(root)))
}
