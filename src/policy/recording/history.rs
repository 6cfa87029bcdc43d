//! The changes that git already has: those in the index, and those in commits.

use super::staged::{MOST_PATHSPECS, SNIFFED};
use super::{Change, Survey};
use crate::machine::git::tips;
use crate::text::path;

/// Patches of added lines, made without any of the repository's own programs. A file that is only
/// moved has none, and neither has one that is too large to be source or settings.
const SETTINGS: [&str; 4] = ["-c", "core.quotePath=false", "-c", "core.bigFileThreshold=4m"];
const LARGEST: usize = 4 << 20;
const PATCH: [&str; 10] = [
    "--patch",
    "--unified=0",
    "--find-renames=100%",
    "--diff-filter=d",
    "--no-prefix",
    "--no-relative",
    "--no-color",
    "--no-ext-diff",
    "--no-textconv",
    "--ignore-submodules",
];
/// Of a longer history, the older commits were not made by mistake a moment ago.
const MOST_COMMITS: usize = 200;
const COMMITS: [&str; 6] = [
    "--max-count=200",
    "--cc",
    "--full-history",
    "--root",
    "--no-show-signature",
    "--format=%x00%x01%h%n%B%x00",
];
const UNPUSHED: [&str; 2] = ["--not", "--remotes"];

impl Survey<'_> {
    pub fn in_index(&mut self) -> Vec<Change> {
        self.with_hidden_text(&|this, last| {
            let patch = this.ask(&[&SETTINGS[..], &["diff", "--cached"], &PATCH, last].concat());
            this.changes_in(&patch, "")
        })
    }

    /// git shows no lines of a text file that is marked `-diff`, so it is asked again about those.
    /// `read` takes the last arguments of its question.
    fn with_hidden_text(
        &mut self,
        read: &dyn Fn(&mut Self, &[&str]) -> Vec<Change>,
    ) -> Vec<Change> {
        let mut changes = read(self, &["--"]);
        let mut hidden: Vec<String> = Vec::new();
        for Change { file, .. } in changes.iter().filter(|change| change.text.is_none()) {
            let is_text = |limit| {
                let start = self.facts.head(&path::join(self.root, file), limit);
                start.is_ok_and(|start| !start.contains(&0) && start.len() < LARGEST)
            };
            if hidden.len() < MOST_PATHSPECS
                && !hidden.contains(file)
                && is_text(SNIFFED)
                && is_text(LARGEST)
            {
                hidden.push(file.clone());
            }
        }
        if !hidden.is_empty() {
            changes.retain(|change| !hidden.contains(&change.file));
            let files: Vec<_> = hidden.iter().map(|file| [":(literal)", file].concat()).collect();
            let mut last = vec!["--text", "--"];
            last.extend(files.iter().map(String::as_str));
            changes.extend(read(self, &last));
        }
        changes
    }

    /// Oldest first, so that a report names the commit that brought the secret in.
    pub fn unpushed(&mut self, revision: &str) -> Vec<Change> {
        if tips::is_on_a_remote(self.facts, self.root, revision) {
            return Vec::new();
        }
        self.with_hidden_text(&|this, last| this.in_commits(revision, last))
    }

    fn in_commits(&mut self, revision: &str, last: &[&str]) -> Vec<Change> {
        let query =
            |tip| [&SETTINGS[..], &["log"], &COMMITS, &PATCH, tip, &UNPUSHED, last].concat();
        // A branch that is not there yet is one that the call makes from the present commit.
        let (named, present) = ([revision], ["--ignore-missing", "HEAD"]);
        let log = self.facts.git(self.root, &query(&named));
        let log = log.unwrap_or_else(|| self.ask(&query(&present)));
        let commits: Vec<_> = log.split("\0\x01").skip(1).collect();
        let mut changes = Vec::new();
        for commit in commits.iter().rev() {
            let (id, rest) = commit.split_once('\n').unwrap_or_default();
            let (message, patch) = rest.split_once('\0').unwrap_or_default();
            if commits.len() == MOST_COMMITS && changes.is_empty() {
                changes = self.left_by_older(id);
            }
            changes.push(Change::message(message, id));
            changes.extend(self.changes_in(patch, id));
        }
        changes
    }

    /// The hidden files that the commits up to this one leave behind, env files among them.
    fn left_by_older(&mut self, commit: &str) -> Vec<Change> {
        let bases = self.pushed_bases(commit);
        let empty = || self.facts.git(self.root, &["hash-object", "-t", "tree", "/dev/null"]);
        let base = Some(bases).filter(|bases| !bases.is_empty()).or_else(empty).unwrap_or_default();
        let range = [base.lines().next().unwrap_or_default(), commit, "--", ":(glob)**/.*"];
        let patch = self.ask(&[&SETTINGS[..], &["diff"], &PATCH, &range].concat());
        self.changes_in(&patch, &format!("{commit} or an older one"))
    }

    /// The latest commits before this one that a remote has, one a line.
    pub fn pushed_bases(&self, commit: &str) -> String {
        let commit = commit.split(' ').next().unwrap_or(commit);
        let query = [&["rev-list", "--boundary", commit][..], &UNPUSHED, &["--"]].concat();
        let listed = self.facts.git(self.root, &query).unwrap_or_default();
        listed.split_inclusive('\n').filter_map(|line| line.strip_prefix('-')).collect()
    }

    fn changes_in(&mut self, patch: &str, commit: &str) -> Vec<Change> {
        let mut changes = Vec::new();
        for part in patch.strip_prefix("diff --").unwrap_or(patch).split("\ndiff --") {
            let (heading, hunks) = part.split_once("\n@@").unwrap_or((part, ""));
            let (form, names) =
                heading.lines().next().and_then(|line| line.split_once(' ')).unwrap_or_default();
            // A merge adds only the lines that neither parent has. Any other patch names its file twice.
            let (mark, length) =
                if form == "cc" { ("++", names.len()) } else { ("+", names.len() / 2) };
            let file = names.get(..length).unwrap_or(names).trim_matches('"');
            let is_new = heading.contains("\nnew file mode 100");
            let is_binary = heading.contains("\nBinary files ");
            let added = hunks.split_inclusive('\n').filter_map(|line| line.strip_prefix(mark));
            let added: String = added.collect();
            if (is_new || is_binary || !added.is_empty()) && self.afford(added.len()) {
                let text = (!is_binary).then(|| added.into());
                changes.push(Change { file: file.into(), is_new, text, commit: commit.into() });
            }
        }
        changes
    }
}
