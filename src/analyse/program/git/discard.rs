//! Which uncommitted work a git command throws away.

use crate::analyse::program::Invocation;
use crate::analyse::state::{GitNote, Key, RepositoryNote};
use crate::analyse::trace::Code;
use crate::data::format::selector::Selectors;
use crate::machine::git;
use crate::model::effect::{Discard, Discarded, Kind};
use crate::text::marked::{Marked, MarkedStr};
use crate::text::{path, wildcard};

pub(super) const WHOLE_REPOSITORY: &str = ":/";

impl Invocation<'_, '_> {
    pub(super) fn discard(&mut self, what: Discarded) {
        // A new folder inside an old repository is no repository of its own, unless it is cloned into.
        let files = self.world.files();
        let is_only_history = !matches!(
            what,
            Discarded::Edits { .. }
                | Discarded::Files { .. }
                | Discarded::Stash { made_here: true, .. }
        );
        let had_no_history = |real: &Marked| {
            real.is_known()
                && git::root(files.facts, &real.plain()).is_none()
                && !files.facts.exists(&path::join(&real.plain(), "HEAD"))
        };
        let is_new = self.world.state.may_be_on(&Key::Git(GitNote::Created))
            && (files.reals(&self.world.cwd(), true).paths.iter())
                .all(|real| files.is_new(real) || is_only_history && had_no_history(real));
        // The copy of a linked worktree still shares its branches.
        let is_copy = || {
            let is_linked = || git::main_checkout(files.facts, &self.world.call.cwd).is_some();
            self.world.is_in_own_copy() && !(is_only_history && is_linked())
        };
        if !is_new && !is_copy() {
            self.world.trace.emit(Kind::Discard(Discard { folder: self.folder(), what }));
        }
    }

    pub(super) fn discard_all_edits(&mut self) {
        self.discard_edits_below(".");
    }

    fn discard_edits_below(&mut self, pathspec: &str) {
        let pathspecs = vec![pathspec.to_owned()];
        self.discard(Discarded::Edits { pathspecs, staged_too: true, kept: Vec::new() });
    }

    /// The worktrees that the run names go, or else the submodule that it has come to.
    pub(super) fn discard_worktree(&mut self) {
        if !self.run.is("git worktree remove") {
            return self.discard_checkout(true);
        }
        let Some(word) = self.run.arguments().next() else { return };
        for root in self.worktrees_named(&word.text) {
            self.in_folder(&root, &|this| {
                this.discard_checkout(this.run.has_flag("--force"));
                if git::current_branch(this.world.facts, &root).is_none() {
                    this.leave_commits(None, git::MAIN_HEAD.into());
                }
            });
        }
    }

    /// Without force, git refuses to lose edits and new files, but not ignored ones.
    fn discard_checkout(&mut self, is_forced: bool) {
        if is_forced && !self.surely(RepositoryNote::SavedEdits) {
            self.discard_all_edits();
        }
        self.discard(Discarded::Files {
            pathspecs: vec![".".to_owned()],
            untracked: is_forced && !self.surely(RepositoryNote::SavedFiles),
            ignored: true,
            repositories: true,
        });
    }

    /// git takes a worktree's path, or an end of it that no other has. An unknown part fits anything.
    fn worktrees_named(&self, word: &MarkedStr) -> Vec<String> {
        let (world, word) = (&*self.world, self.likely(word));
        let is_established = || matches!(&world.trace.context.code, Code::Script(file) if world.trace.is_established(file));
        if !world.is_local() || !word.is_known() && is_established() {
            return Vec::new();
        }
        let all = git::worktrees(world.facts, &self.folder());
        let fitting = |pattern: &MarkedStr| {
            let glob = pattern.to_glob().replace('…', "*");
            let mut roots = all.clone();
            roots.retain(|root| wildcard::matches(&glob, root));
            roots
        };
        let by_end = fitting(&MarkedStr::UNKNOWN.join(&word));
        let location = world.absolute(&word).normalised();
        match location.literal() {
            Some(_) if by_end.len() == 1 => by_end,
            Some(path) if git::is_root(world.facts, &path) => vec![world.facts.real_path(&path)],
            Some(_) => Vec::new(),
            None if by_end.is_empty() => fitting(&location),
            None => by_end,
        }
    }

    fn pathspecs(&mut self, from: Selectors) -> Vec<String> {
        let words = self.select(from).into_iter().map(|word| self.likely(&word));
        words.map(|word| word.known().unwrap_or(WHOLE_REPOSITORY.into()).into_owned()).collect()
    }

    pub(in crate::analyse::program) fn discard_edits(&mut self, from: Selectors) {
        let mut pathspecs = self.pathspecs(from);
        let (named, world, run) = (pathspecs.len(), &*self.world, self.run);
        // A branch name, or a file that is already gone, has no edits to lose.
        pathspecs.retain(|spec| {
            !world.is_local()
                || !world.cwd().is_known()
                || spec.starts_with(':')
                || spec.contains(['*', '?', '['])
                || world.facts.exists(&world.absolute(&Marked::from(&**spec)).plain())
        });
        if pathspecs.is_empty() || !world.is_local() && self.only_names_branch(&pathspecs) {
            return;
        }
        self.discard_in_submodules(&pathspecs);
        let from_index = run.is("git {checkout,restore}")
            && named == pathspecs.len()
            && !run.has_any("--force --source --staged");
        let staged_too = !from_index
            || self.world.state.may_be_on(&self.about_repository(RepositoryNote::Unstaged));
        self.discard_paths(pathspecs, staged_too);
    }

    pub(super) fn discard_paths(&mut self, pathspecs: Vec<String>, staged_too: bool) {
        self.note(RepositoryNote::AppliedStash, false);
        if self.surely(RepositoryNote::SavedEdits) {
            return;
        }
        let takes_all = pathspecs.iter().any(|spec| spec == "." || spec == WHOLE_REPOSITORY);
        let unstashed = self.about_repository(RepositoryNote::DroppedAppliedStash);
        if takes_all && self.world.state.may_be_on(&unstashed) {
            self.discard(Discarded::Stash { made_here: true, entry: None });
        }
        let staged_too = staged_too && !self.surely(RepositoryNote::Aborted);
        let kept = self.kept_edits(&pathspecs);
        self.discard(Discarded::Edits { pathspecs, staged_too, kept });
    }

    /// Where the files cannot be seen, `git checkout x` is taken to switch unless `x` looks like a path.
    fn only_names_branch(&self, pathspecs: &[String]) -> bool {
        let [name] = pathspecs else { return false };
        let ending = name.rsplit_once('.').map(|(_, ending)| ending);
        self.run.is("git checkout * $")
            && !self.run.has_flag("--")
            && !name.contains([':', '*', '?', '['])
            && !name.ends_with('/')
            && ending.is_none_or(|it| it == "x" || it.starts_with(|c: char| c.is_ascii_digit()))
            && !self.world.facts.exists(&path::join(&self.world.call.cwd, name))
    }

    pub(in crate::analyse::program) fn discard_files(&mut self, from: Selectors) {
        let run = self.run;
        let pathspecs = self.pathspecs(from);
        // With `-X`, a pattern adds to what is ignored, and so to what goes.
        let takes_new = !run.has_flag("-X") || run.has_flag("--exclude");
        let untracked = takes_new && !self.surely(RepositoryNote::SavedFiles);
        if untracked {
            self.note(RepositoryNote::Cleaned, true);
            self.note(RepositoryNote::AppliedStash, false);
            if self.world.state.may_be_on(&self.about_repository(RepositoryNote::NeedsUntracked)) {
                self.discard_edits_below(WHOLE_REPOSITORY);
            }
        }
        let ignored = run.has_any("-x -X");
        let repositories = run.options.iter().filter(|one| one.is_named("--force")).count() > 1;
        self.discard(Discarded::Files { pathspecs, untracked, ignored, repositories });
    }
}
