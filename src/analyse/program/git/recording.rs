//! What the call stages, and which of it a commit or a push would record.

use crate::analyse::program::Invocation;
use crate::analyse::state::{GitNote, Key};
use crate::machine::git;
use crate::model::effect::Kind;
use crate::model::recording::{GitStep, Recording, Staging, Taking};
use crate::text::marked::{Marked, MarkedStr};
use crate::text::path;
use std::rc::Rc;

impl Invocation<'_, '_> {
    pub(super) fn follow_index(&mut self, subcommand: &str) {
        let run = self.run;
        let has = |flags| run.has_any(flags);
        if matches!(subcommand, "merge" | "rebase" | "cherry-pick")
            || subcommand == "reset" && has("--hard")
        {
            self.note_merged(subcommand == "cherry-pick");
        }
        let takes = match subcommand {
            "init" => {
                let folder = run.arguments().next().map_or(MarkedStr::EMPTY, |word| &word.text);
                let root = self.world.absolute(folder).normalised().plain().into_owned();
                return self.world.new_repositories.push(root);
            }
            "commit" => return self.commit(),
            "add" | "stage" if has("--update --patch") => Taking::Tracked,
            "add" | "stage" if has("--force") => Taking::Everything,
            "add" | "stage" => Taking::Unignored,
            "update-index" if has("--add") => Taking::Everything,
            "rm" => Taking::Nothing,
            "reset" if !has("--soft") => Taking::Nothing,
            "restore" if has("--staged") => Taking::Nothing,
            _ => return,
        };
        let Some((root, _)) = self.repository() else { return };
        let (mut pathspecs, mut takes) = (self.named_paths(&root), takes);
        // A commit is no path, and a plain `git reset` takes everything.

        pathspecs.iter_mut().for_each(|all| all.retain(|spec| !is_head(path::name(spec))));
        match (&pathspecs, takes) {
            (None, Taking::Nothing) => return,
            (None, Taking::Everything) => takes = Taking::Unignored,
            _ => {}
        }
        self.stage(root, takes, pathspecs.unwrap_or_default());
    }

    /// A later push takes along the commits that the run names.
    fn note_merged(&mut self, without_parents: bool) {
        let Some((root, false)) = self.repository() else { return };
        for word in self.run.arguments() {
            let word = self.likely(&word.text);
            let Some(name) = word.known().filter(|name| *name == "-" || !name.starts_with('-'))
            else {
                continue;
            };
            let name = if name == "-" { "@{-1}" } else { &name };
            let alone = if without_parents && !name.contains("..") { "^!" } else { "" };
            self.world.merged.push((root.clone(), [name, alone].concat()));
        }
    }

    /// Opening a pull request pushes its branch, unless that is named.
    pub(super) fn follow_pull_request(&mut self) {
        if self.run.is("{gh,glab} {pr,mr} create") && !self.run.has_any("--head -H") {
            self.record_push(MarkedStr::EMPTY);
        }
    }

    /// With no pathspecs, the step takes the whole repository.
    fn stage(&mut self, root: String, takes: Taking, mut pathspecs: Vec<String>) {
        if pathspecs.is_empty() {
            pathspecs.push(root.clone());
        }
        let written = self.world.written_below(&root);
        self.world.staging.push(Rc::new(Staging { root, takes, pathspecs, written }));
    }

    fn commit(&mut self) {
        let Some((root, is_new)) = self.repository() else { return };
        let run = self.run;
        let named = self.named_paths(&root);
        if run.has_flag("--all") || named.as_ref().is_none_or(|paths| !paths.is_empty()) {
            self.stage(root.clone(), Taking::Tracked, named.clone().unwrap_or_default());
        }
        let pathspecs = named.filter(|_| !run.has_flag("--include")).unwrap_or_default();
        let mut parts: Vec<_> = run.values("--message").map(Marked::from).collect();
        for file in run.values("--file") {
            let content = self.content_or_input(file, false);
            parts.push(self.world.spelled_out(&content));
        }
        let message = self.world.with_values(&Marked::joined(parts, "\n"));
        let steps: Vec<_> =
            self.world.staging.iter().filter(|step| step.root == root).cloned().collect();
        self.world.spend(steps.len());
        let what = GitStep::Commit { steps, pathspecs, message, is_new };
        self.world.trace.emit(Kind::Record(Box::new(Recording { root, what })));
    }

    /// `source` is the left side of a refspec.
    pub(super) fn record_push(&mut self, source: &MarkedStr) {
        let Some((root, false)) = self.repository() else { return };
        let source = self.likely(source.strip_prefix('+').unwrap_or(source));
        let mut revisions = match source.known() {
            Some(name) if name.contains('*') => vec![Some("--branches".to_owned())],
            Some(name) if name == "--tags" => vec![Some(name.into_owned())],
            Some(name) if !matches!(&*name, "" | "HEAD") && !name.starts_with('-') => {
                vec![Some(name.into_owned())]
            }
            _ => self.branches_checked_out(),
        };
        let merged = self.world.merged.iter().filter(|(own, _)| *own == root);
        revisions.extend(merged.map(|(_, name)| Some(name.clone())));
        self.world.spend(revisions.len());
        for revision in revisions {
            let revision = revision.filter(|name| name != "-");
            let what = GitStep::Push(revision.unwrap_or("HEAD".into()));
            self.world.trace.emit(Kind::Record(Box::new(Recording { root: root.clone(), what })));
        }
    }

    /// The root of the repository that the run works in, and whether the call itself makes it.
    fn repository(&self) -> Option<(String, bool)> {
        let (world, folder) = (&*self.world, self.folder());
        if !world.is_local() || !world.cwd().is_known() || self.run.has_flag("--git-dir") {
            return None;
        }
        let may_be_cloned = world.state.may_be_on(&Key::Git(GitNote::Created));
        path::ancestors(&folder).find_map(|root| {
            let is_old = git::is_root(world.facts, root);
            let is_new = world.new_repositories.iter().any(|new| new == root)
                || may_be_cloned && world.new_repositories.is_empty() && !world.facts.exists(root);
            (is_old || is_new).then(|| (root.to_owned(), !is_old))
        })
    }

    /// `None` if some are only known when the call runs.
    fn named_paths(&mut self, root: &str) -> Option<Vec<String>> {
        let mut paths = Vec::new();
        for word in self.run.arguments() {
            let word = self.likely(&word.text);
            let text = word.known()?;
            match text.strip_prefix(":/") {
                Some(from_root) => paths.push(path::normalise(&path::join(root, from_root))),
                None if text.starts_with(':') => paths.push(text.into_owned()),
                None => {
                    let found = self.world.locate(&word);
                    paths.extend(found.iter().map(|path| path.normalised().plain().into_owned()));
                }
            }
        }
        (!self.run.has_flag("--pathspec-from-file")).then_some(paths)
    }
}

/// `HEAD` or a commit that is counted from it, but not `HEADER.md`.
fn is_head(word: &str) -> bool {
    word.strip_prefix("HEAD")
        .is_some_and(|rest| rest.is_empty() || rest.starts_with(['~', '^', '@']))
}
