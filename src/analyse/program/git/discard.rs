//! Which uncommitted work a git command throws away.

use crate::analyse::program::Invocation;
use crate::analyse::state::{GitNote, Key, RepositoryNote};
use crate::data::format::selector::Selectors;
use crate::machine::git;
use crate::model::effect::{Discard, Discarded, Kind};
use crate::text::marked::Marked;
use crate::text::path;

const WHOLE_REPOSITORY: &str = ":/";

impl Invocation<'_, '_> {
    pub(super) fn discard(&mut self, what: Discarded) {
        // A new folder inside an old repository is no repository of its own, unless it is cloned into.
        let files = self.world.files();
        let is_only_history = !matches!(
            what,
            Discarded::Edits { .. }
                | Discarded::Files { .. }
                | Discarded::Stash { made_here: true }
        );
        let had_no_history = |real: &Marked| {
            real.is_known()
                && git::root(files.facts, &real.plain()).is_none()
                && !files.facts.exists(&path::join(&real.plain(), "HEAD"))
        };
        let is_new = self.world.state.may_be_on(&Key::Git(GitNote::Created))
            && (files.reals(&self.world.cwd(), true).paths.iter())
                .all(|real| files.is_new(real) || is_only_history && had_no_history(real));
        if !is_new {
            self.world.trace.emit(Kind::Discard(Discard { folder: self.folder(), what }));
        }
    }

    pub(super) fn discard_worktree(&mut self) {
        if self.world.facts.exists(&self.folder()) {
            self.discard_all_edits();
            let (pathspecs, repositories) = (vec![".".to_owned()], true);
            self.discard(Discarded::Files {
                pathspecs,
                untracked: true,
                ignored: false,
                repositories,
            });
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
        if pathspecs.is_empty() {
            return;
        }
        self.discard_in_submodules(&pathspecs);
        if self.surely(RepositoryNote::SavedEdits) {
            return;
        }
        let from_index = run.match_command("git {checkout,restore}").is_some()
            && named == pathspecs.len()
            && !["--force", "--source", "--staged"].iter().any(|flag| run.has_flag(flag));
        let staged_too = !from_index
            || self.world.state.may_be_on(&self.about_repository(RepositoryNote::Unstaged));
        self.discard(Discarded::Edits { pathspecs, staged_too });
    }

    pub(in crate::analyse::program) fn discard_files(&mut self, from: Selectors) {
        let run = self.run;
        let kept = run.values("--exclude").map(|pattern| format!(":(exclude){}", pattern.plain()));
        let pathspecs = self.pathspecs(from).into_iter().chain(kept).collect();
        let untracked = !run.has_flag("-X") && !self.surely(RepositoryNote::SavedFiles);
        let ignored = run.has_flag("-x") || run.has_flag("-X");
        let repositories = run.options.iter().filter(|one| one.is_named("--force")).count() > 1;
        self.discard(Discarded::Files { pathspecs, untracked, ignored, repositories });
    }
}
