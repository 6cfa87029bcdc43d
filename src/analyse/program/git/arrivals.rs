//! What a switch, a merge or a stash does to the files that configure the guard. Other files are
//! left out, since changing those is what these commands are for.

use crate::analyse::program::Invocation;
use crate::analyse::state::{GitNote, Key};
use crate::machine::git::{self, FileStatus, history};
use crate::text::path;

const POLICY_FOLDER: &str = ".agents";
const POLICIES: &str = ":(glob).agents/**/*.toml";
const HOSTS_SETTINGS: [&str; 3] = [":(glob)*.json*", ":(glob)**/.*/*.json", ":(glob)**/.*/*.toml"];
/// Teams often change their hosts' settings, so only such lines count there.
const SWITCHING_LINES: &str =
    "-Ghx-hook|AllHooks|HooksOnly|hooksConfig|_(SAFE_MODE|RESTRICTED|SIMPLE)|hooks *= *false";

impl Invocation<'_, '_> {
    pub(super) fn bring_settings(&mut self, subcommand: &str, operands: &[&str]) {
        let run = self.run;

        let is_file = |name| self.world.facts.exists(&path::join(&self.folder(), name));
        match (subcommand, operands) {
            _ if !self.world.is_local() => {}
            ("switch", _) if run.has_spelling("--orphan") => self.change_settings(None),
            ("checkout", [name]) if run.has_flag("--") || is_file(name) => {}
            ("checkout" | "switch", [name]) => self.arrive(name, "HEAD..", ""),
            ("reset", [name]) if run.has_any("--hard --keep --merge") => {
                self.arrive(name, "HEAD..", "")
            }
            ("merge" | "rebase", names) | ("pull", [".", names @ ..]) => {
                names.iter().for_each(|name| self.arrive(name, "HEAD...", ""))
            }
            ("cherry-pick" | "revert", names) => names.iter().for_each(|name| {
                self.arrive(name, "", if name.contains("..") { "" } else { "^!" })
            }),
            ("stash", _) => self.stash_settings(operands),
            _ => {}
        }
    }

    fn stash_settings(&mut self, operands: &[&str]) {
        let (run, facts, folder) = (self.run, self.world.facts, self.folder());
        if run.is("git stash {pop,apply}") {
            let name = operands.first().unwrap_or(&"0");
            let is_number = name.parse::<u32>().is_ok();
            let name = if is_number { format!("stash@{{{name}}}") } else { (*name).into() };
            if !self.world.state.may_be_on(&Key::Git(GitNote::Stashed))
                && history::has_stash(facts, &folder) != Some(false)
            {
                self.arrive(&name, "", "^-");
            }
        } else if operands.is_empty()
            && (run.subcommands == 1 || run.is("git stash {push,save}"))
            && let Some(root) = git::root(facts, &folder)
            && facts.exists(&path::join(root, POLICY_FOLDER))
        {
            let is_taken = |(_, state): &(String, FileStatus)| match state {
                FileStatus::Untracked => run.has_flag("--include-untracked"),
                FileStatus::Ignored => run.has_flag("--all"),
                _ => true,
            };
            let unsaved = git::unsaved(facts, root, &[POLICIES]);
            self.change_settings(
                unsaved.map(|all| all.into_iter().filter(is_taken).map(|(file, _)| file).collect()),
            );
        }
    }

    /// The changes that arrive are those of the range that has `before` and `after` round the name.
    fn arrive(&mut self, name: &str, before: &str, after: &str) {
        let (facts, folder) = (self.world.facts, self.folder());
        let name = if name == "-" { "@{-1}" } else { name };
        // What the team has agreed on arrives as it does with a pull.
        let is_shared = git::is_main_line(name) || matches!(name, "@{u}" | "@{upstream}");
        let is_settled = is_shared || matches!(name, "HEAD" | "@");
        let Some(root) = git::root(facts, &folder) else { return };
        if is_settled && after.is_empty() || name.contains('…') {
            return;
        }
        // A branch that only the remote has is checked out by its short name.
        for name in [name.to_owned(), format!("origin/{name}")] {
            let range = [before, &name, after].concat();
            let changed = || {
                let mut files =
                    git::changed(facts, root, &range, &[SWITCHING_LINES], &HOSTS_SETTINGS)?;
                if facts.exists(&path::join(root, POLICY_FOLDER)) {
                    let policies = git::changed(facts, root, &range, &[], &[POLICIES])?;
                    // A new policy takes no rule away.
                    files.extend(policies.into_iter().filter(|file| facts.exists(file)));
                }
                Some(files)
            };
            let files = changed();
            // If git answers this, it has only refused the range.
            if files.is_some() || history::is_commit(facts, root, "HEAD").is_none() {
                return self.change_settings(files);
            }
        }
    }

    /// With `None`, any file of the repository may change.
    pub(super) fn change_settings(&mut self, files: Option<Vec<String>>) {
        let root = git::root(self.world.facts, &self.folder()).map(String::from);
        match files {
            Some(files) => self.git_writes(files, false),
            None => self.git_writes(Vec::from_iter(root), true),
        }
    }
}
