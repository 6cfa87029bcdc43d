//! Questions for git. They cost milliseconds, so only rare paths ask them.

use super::Facts;
use crate::text::path;

/// The root of the repository or worktree that holds `folder`.
pub fn root<'a>(facts: &dyn Facts, folder: &'a str) -> Option<&'a str> {
    path::ancestors(folder).find(|folder| facts.exists(&path::join(folder, ".git")))
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FileStatus {
    /// Differs from the index.
    Edited,
    /// Differs from the last commit, in the index only.
    Staged,
    Conflicted,
    Untracked,
    Ignored,
}

/// The files under `pathspecs` that exist nowhere else, by absolute path. `None` if git cannot say.
pub fn unsaved(
    facts: &dyn Facts,
    folder: &str,
    pathspecs: &[&str],
) -> Option<Vec<(String, FileStatus)>> {
    let root = root(facts, folder)?;
    let options = [
        "status",
        "--porcelain",
        "-z",
        "--no-renames",
        "--untracked-files=all",
        "--ignored=matching",
        // Looking inside a submodule would run that repository's configured programs.
        "--ignore-submodules=dirty",
        "--",
    ];
    let report = facts.git(folder, &[&options, pathspecs].concat())?;
    let entries = report.split_terminator('\0').filter_map(|entry| {
        let state = match entry.as_bytes() {
            [b'?', ..] => FileStatus::Untracked,
            [b'!', ..] => FileStatus::Ignored,
            [b'U', ..] | [_, b'U', ..] | [b'A', b'A', ..] => FileStatus::Conflicted,
            // Bringing back a deleted file loses nothing.
            [b'D', ..] | [b' ', b'D', ..] => return None,
            [_, b' ' | b'D', ..] => FileStatus::Staged,
            _ => FileStatus::Edited,
        };
        Some((path::join(root, entry.get(3..)?.trim_end_matches('/')), state))
    });
    Some(entries.collect())
}

/// The state of one file: `Some(None)` if it is as committed.
pub fn state_of(facts: &dyn Facts, file: &str) -> Option<Option<FileStatus>> {
    let pathspec = format!(":(literal){}", path::name(file));
    let entries = unsaved(facts, path::parent(file)?, &[&pathspec])?;
    Some(entries.first().map(|&(_, state)| state))
}

pub fn is_committed(facts: &dyn Facts, file: &str) -> bool {
    facts.exists(file) && state_of(facts, file) == Some(None)
}

/// The remote's branch that a refspec such as `+HEAD:refs/heads/main` pushes to.
pub fn pushed_branch(refspec: &str) -> &str {
    let target = refspec.split_once(':').map_or(refspec, |(_, target)| target);
    target.trim_start_matches('+').trim_start_matches("refs/").trim_start_matches("heads/")
}

pub fn config(facts: &dyn Facts, folder: &str, key: &str) -> Option<String> {
    line(facts, folder, &["config", "--get", key])
}

pub fn current_branch(facts: &dyn Facts, folder: &str) -> Option<String> {
    line(facts, folder, &["symbolic-ref", "--short", "HEAD"])
}

/// The branch that `remote` calls its default, if the clone knows it.
pub fn default_branch(facts: &dyn Facts, folder: &str, remote: &str) -> Option<String> {
    let prefix = format!("refs/remotes/{remote}/");
    let head = line(facts, folder, &["symbolic-ref", &format!("{prefix}HEAD")])?;
    head.strip_prefix(&prefix).map(str::to_owned)
}

pub fn is_remote_url(facts: &dyn Facts, folder: &str, url: &str) -> bool {
    let remotes = facts.git(folder, &["config", "--get-regexp", r"^remote\..*url$"]);
    remotes.is_some_and(|remotes| remotes.split_whitespace().any(|known| known == url))
}

pub fn may_have_stash(facts: &dyn Facts, folder: &str) -> bool {
    line(facts, folder, &["for-each-ref", "refs/stash"]).is_none_or(|refs| !refs.is_empty())
}

/// Whether the repository may have commits or stashes that none of its remotes has.
pub fn may_have_unpushed(facts: &dyn Facts, folder: &str) -> bool {
    let query = ["rev-list", "-1", "--branches", "--glob=refs/stas[h]", "--not", "--remotes", "--"];
    line(facts, folder, &query).is_none_or(|commit| !commit.is_empty())
}

/// Whether the branch may have commits that no other branch, tag or remote has.
pub fn may_have_own_commits(facts: &dyn Facts, folder: &str, branch: &str) -> bool {
    let (tip, itself) = (format!("refs/heads/{branch}"), format!("--exclude={branch}"));
    let query =
        ["rev-list", "-1", &tip, "--not", &itself, "--branches", "--tags", "--remotes", "--"];
    line(facts, folder, &query).is_none_or(|commit| !commit.is_empty())
}

fn line(facts: &dyn Facts, folder: &str, arguments: &[&str]) -> Option<String> {
    facts.git(folder, arguments).map(|output| output.trim_end().to_owned())
}
