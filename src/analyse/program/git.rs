//! The parts of git that a table cannot describe: aliases, refspecs, and what a discard takes.

use super::Step;
use super::network::{host_of, remote_location};
use crate::analyse::Analyser;
use crate::data::format::condition::PushKind;
use crate::data::format::program::{Handler, Selectors};
use crate::machine::git;
use crate::model::effect::{Data, Discard, Discarded, Kind, Push, Target};
use crate::model::run::{Run, Word};
use crate::text::{marks, path};

/// Notes on what the call has put out of harm's way.
const SAVED_EDITS: &str = "git saved edits";
const SAVED_FILES: &str = "git saved files";
const STASHED: &str = "git stashed";
const WHOLE_REPOSITORY: &str = ":/";

impl Analyser<'_> {
    pub(super) fn git_handler(&mut self, step: &Step, handler: Handler, printed: &mut String) {
        let run = step.run;
        let operands: Vec<_> = run.arguments().map(|word| word.text.as_str()).collect();
        match (handler, operands.as_slice()) {
            (Handler::GitAlias, [name, ..]) => self.git_alias(step, name, printed),
            (Handler::GitConfig, [.., key, value]) => self.set_note(&format!("git {key}"), value),
            (Handler::GitRemote, [name, url, ..]) => {
                self.set_note(&format!("git remote {name}"), url)
            }
            (Handler::GitPush, _) => self.git_push(run, &operands),
            (Handler::GitShow, _) => {
                let root = git::root(self.facts, self.cwd()).unwrap_or(self.cwd()).to_owned();
                for (_, file) in operands.iter().filter_map(|object| object.split_once(':')) {
                    let target = Target::file(path::normalise(&path::join(&root, file)));
                    printed.push(self.mark_data(Data::File(target), None));
                }
            }
            (Handler::GitSave, _) => {
                let is_stash = run.match_command("git stash").is_some();
                let stages_all = self
                    .earlier_git("git add")
                    .any(|add| add.has_flag("--all") || add.has_argument("."));
                if is_stash {
                    self.set_note(STASHED, "yes");
                }
                if operands.is_empty() && (is_stash || stages_all || run.has_flag("--all")) {
                    self.set_note(&self.about_repository(SAVED_EDITS), "yes");
                }
                if operands.is_empty()
                    && (stages_all || is_stash && run.has_flag("--include-untracked"))
                {
                    self.set_note(&self.about_repository(SAVED_FILES), "yes");
                }
            }
            (Handler::GitUnsave, _) => {
                [SAVED_EDITS, SAVED_FILES]
                    .iter()
                    .for_each(|note| self.set_note(&self.about_repository(note), ""));
            }
            (Handler::GitDropStash, _) => {
                self.discard(Discarded::Stash { made_here: self.note(STASHED).is_some() })
            }
            (Handler::GitDeleteBranch, names) => {
                names
                    .iter()
                    .for_each(|name| self.discard(Discarded::Branch(marks::plain(name).into())));
            }
            (Handler::GitRemoveWorktree, _) if self.facts.exists(self.cwd()) => {
                let pathspecs = vec![".".to_owned()];
                self.discard(Discarded::Edits { pathspecs: pathspecs.clone(), staged_too: true });
                self.discard(Discarded::Files { pathspecs, untracked: true, ignored: false });
            }
            _ => {}
        }
    }

    fn about_repository(&self, note: &str) -> String {
        format!("{note} in {}", git::root(self.facts, self.cwd()).unwrap_or_default())
    }

    fn has_saved(&self, note: &str) -> bool {
        self.note(&self.about_repository(note)) == Some("yes")
    }

    /// The last few runs of a git command in this call.
    fn earlier_git(&self, command: &str) -> impl Iterator<Item = &Run> {
        let effects = self.analysis.effects.iter().rev().take(64);
        let runs = effects
            .filter(|effect| matches!(effect.kind, Kind::Run))
            .filter_map(|effect| effect.by.as_deref());
        runs.filter(move |run| run.match_command(command).is_some())
    }

    /// A new folder inside an old repository is no repository of its own, unless it is cloned into.
    fn is_new_repository(&self) -> bool {
        let is_cloned = self.earlier_git("git {clone,init,worktree}").next().is_some();
        is_cloned && self.is_new_folder(self.cwd())
    }

    fn discard(&mut self, what: Discarded) {
        if self.is_new_repository() {
            return;
        }
        self.emit(Kind::Discard(Discard { folder: self.cwd().to_owned(), what }));
    }

    fn pathspecs(&mut self, step: &Step, from: Selectors) -> Vec<String> {
        let words = self
            .select(step, from)
            .into_iter()
            .map(|word| self.origins.resolve(&word).into_owned());
        words
            .map(|word| {
                if marks::is_known(&word) {
                    marks::plain(&word).into()
                } else {
                    WHOLE_REPOSITORY.into()
                }
            })
            .collect()
    }

    pub(super) fn discard_edits(&mut self, step: &Step, from: Selectors) {
        let mut pathspecs = self.pathspecs(step, from);
        let named = pathspecs.len();
        // A branch name, or a file that is already gone, has no edits to lose.
        pathspecs.retain(|spec| {
            !self.is_local()
                || !marks::is_known(self.cwd())
                || spec.starts_with(':')
                || spec.contains(['*', '?', '['])
                || self.facts.exists(&self.absolute(spec))
        });
        if pathspecs.is_empty() || self.has_saved(SAVED_EDITS) {
            return;
        }
        let run = step.run;
        let from_index = run.match_command("git {checkout,restore}").is_some()
            && named == pathspecs.len()
            && !["--force", "--source", "--staged"].iter().any(|flag| run.has_flag(flag));
        let staged_too = !from_index
            || self
                .earlier_git("git {reset,restore,rm}")
                .any(|earlier| !std::ptr::eq(earlier, run));
        self.discard(Discarded::Edits { pathspecs, staged_too });
    }

    pub(super) fn discard_files(&mut self, step: &Step, from: Selectors) {
        let pathspecs = self.pathspecs(step, from);
        let run = step.run;
        let untracked = !run.has_flag("-X") && !self.has_saved(SAVED_FILES);
        let kept =
            run.values("--exclude").map(|pattern| format!(":(exclude){}", marks::plain(pattern)));
        let pathspecs = pathspecs.into_iter().chain(kept).collect();
        self.discard(Discarded::Files {
            pathspecs,
            untracked,
            ignored: run.has_flag("-x") || run.has_flag("-X"),
        });
    }

    fn git_push(&mut self, run: &Run, operands: &[&str]) {
        let (remote, refspecs) =
            operands.split_first().map_or(("origin", &[][..]), |(first, rest)| (*first, rest));
        let url = self.note(&format!("git remote {remote}")).unwrap_or(remote).to_owned();
        let folder = self.cwd().to_owned();
        if remote_location(&url).is_some() && !git::is_remote_url(self.facts, &folder, &url) {
            let repository = self.mark_data(Data::File(Target::file(folder.clone())), None);
            self.send(&repository.to_string(), &host_of(&url));
        }
        let kind = if run.has_flag("--force") || run.has_flag("--mirror") {
            PushKind::Force
        } else if run.has_flag("--delete") {
            PushKind::Delete
        } else if run.has_flag("--force-with-lease") {
            PushKind::Lease
        } else {
            PushKind::Plain
        };
        let implied = [if run.has_flag("--all") { "*" } else { "HEAD" }];
        for refspec in if refspecs.is_empty() { &implied } else { refspecs } {
            let (source, branch) = refspec.split_once(':').unwrap_or((refspec, refspec));
            let kind = if refspec.starts_with('+') || branch.starts_with('+') {
                PushKind::Force
            } else if source.is_empty() && !branch.is_empty() {
                PushKind::Delete
            } else {
                kind
            };
            let branch = git::pushed_branch(refspec);
            // An unknown name is nearly always `$(git branch --show-current)`.
            let is_current =
                matches!(branch, "HEAD" | "@" | "") || branch.starts_with(marks::is_unknown);
            let branch = if is_current {
                self.branch_switched_to()
            } else {
                Some(marks::plain(branch).into())
            };
            self.emit(Kind::Push(Push {
                folder: folder.clone(),
                remote: marks::plain(remote).into(),
                branch,
                kind,
            }));
        }
    }

    fn branch_switched_to(&self) -> Option<String> {
        let switch = self.earlier_git("git {checkout,switch}").find(|run| !run.has_flag("--"))?;
        let name = switch
            .values("--create")
            .next()
            .or_else(|| switch.arguments().next().map(|word| &*word.text))?;
        Some(marks::plain(name).into())
    }

    fn git_alias(&mut self, step: &Step, name: &str, printed: &mut String) {
        let run = step.run;
        let Some(definition) = self.alias_definition(run, &format!("alias.{name}")) else { return };
        let at = run.operands[0];
        let arguments = &run.words[at + 1..];
        if let Some(code) = definition.strip_prefix('!') {
            let arguments: Vec<_> =
                ["git"].into_iter().chain(arguments.iter().map(|word| &*word.text)).collect();
            return self.child_shell(&format!("{code} \"$@\""), &arguments, step.input, printed);
        }
        let expansion = shlex::split(&definition).unwrap_or_default();
        if expansion.first().is_some_and(|first| first != name) {
            // The folder has been entered already, so only the settings are passed on.
            let settings = run.values("--git-config").flat_map(|setting| ["-c", setting]);
            let words = ["git"]
                .into_iter()
                .chain(settings)
                .map(str::to_owned)
                .chain(expansion)
                .map(Word::from);
            self.command(words.chain(arguments.iter().cloned()).collect(), step.input, printed);
        }
    }

    fn alias_definition(&mut self, run: &Run, key: &str) -> Option<String> {
        let value_in = |pair: &str| {
            pair.split_once('=')
                .filter(|(name, _)| name.eq_ignore_ascii_case(key))
                .map(|(_, value)| value.to_owned())
        };
        if let Some(value) = run.values("--git-config").filter_map(value_in).last() {
            return Some(value);
        }
        let numbered = run.exports.iter().find_map(|pair| {
            let (number, name) = pair.strip_prefix("GIT_CONFIG_KEY_")?.split_once('=')?;
            name.eq_ignore_ascii_case(key).then(|| format!("GIT_CONFIG_VALUE_{number}"))
        });
        if let Some(variable) = run.values("--config-env").find_map(value_in).or(numbered) {
            return self.environment(&variable);
        }
        let parameters =
            self.environment("GIT_CONFIG_PARAMETERS").and_then(|all| shlex::split(&all));
        let inherited = parameters.and_then(|all| all.iter().find_map(|pair| value_in(pair)));
        inherited
            .or_else(|| self.note(&format!("git {key}")).map(str::to_owned))
            .or_else(|| git::config(self.facts, self.cwd(), key))
    }
}
