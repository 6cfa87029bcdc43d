//! Which commits exist in one place only. `None` means that git gave no answer.

use super::line;
use crate::machine::Facts;

/// A merged copy of a branch is looked for among this many commits to the same files.
const MOST_CANDIDATES: &str = "--max-count=200";
const MOST_FILES: usize = 500;
/// Patches that can be compared, made without any of the repository's own programs.
pub(super) const PLAIN_PATCH: [&str; 7] = [
    "--patch",
    "--unified=0",
    "--binary",
    "--no-renames",
    "--no-color",
    "--no-ext-diff",
    "--no-textconv",
];

#[derive(Clone, Copy)]
pub enum Upstream {
    Any,
    Set,
    Gone,
}

pub fn branches(facts: &dyn Facts, folder: &str, wanted: Upstream) -> Option<Vec<String>> {
    let format = "--format=%(refname:lstrip=2) %(upstream)%(upstream:track)";
    let all = facts.git(folder, &["for-each-ref", format, "refs/heads"])?;
    let all = all.lines().filter_map(|line| line.split_once(' '));
    let fitting = all.filter(|(_, upstream)| match wanted {
        Upstream::Any => true,
        Upstream::Set => !upstream.is_empty(),
        Upstream::Gone => upstream.ends_with("[gone]"),
    });
    Some(fitting.map(|(name, _)| name.into()).collect())
}

pub fn has_stash(facts: &dyn Facts, folder: &str) -> Option<bool> {
    Some(!line(facts, folder, &["for-each-ref", "refs/stash"])?.is_empty())
}

/// Whether the repository has commits or stashes that none of its remotes has.
pub fn has_unpushed(facts: &dyn Facts, folder: &str) -> Option<bool> {
    let tips = ["--ignore-missing", "HEAD", "--branches", "--glob=refs/stas[h]"];
    let query = [&["rev-list", "-1"][..], &tips, &["--not", "--remotes", "--"]].concat();
    Some(!line(facts, folder, &query)?.is_empty())
}

pub fn is_commit(facts: &dyn Facts, folder: &str, name: &str) -> Option<bool> {
    let query = ["rev-list", "-1", "--ignore-missing", "--end-of-options", name, "--"];
    Some(!line(facts, folder, &query)?.is_empty())
}

/// Whether `branch`, or else a detached `HEAD`, holds changes that are neither in the commit `kept`
/// nor on any other branch, tag or remote. The branches that are `going` too do not count.
pub fn has_own_work(
    facts: &dyn Facts,
    folder: &str,
    branch: Option<&str>,
    kept: Option<&str>,
    going: &[String],
) -> Option<bool> {
    let tip = branch.map_or("HEAD".into(), |name| format!("refs/heads/{name}"));
    let itself = format!("--exclude={}", branch.unwrap_or("HEAD"));
    let going: Vec<_> = going.iter().map(|name| format!("--exclude={name}")).collect();
    let mut others: Vec<_> = going.iter().map(String::as_str).collect();
    others.extend([&*itself, "--branches", "--tags", "--remotes"]);
    others.extend(kept);
    let own = [&[&*tip, "--not"][..], &others, &["--"]].concat();
    let commits =
        line(facts, folder, &[&["rev-list", "--boundary", "--ignore-missing"][..], &own].concat())?;
    if commits.is_empty() {
        return Some(false);
    }
    let Some(base) = commits.lines().find_map(|commit| commit.strip_prefix('-')) else {
        return Some(true);
    };
    let files = facts.git(folder, &["diff-tree", "-r", "-z", "--name-only", base, &tip])?;
    let files: Vec<_> =
        files.split_terminator('\0').map(|file| format!(":(top,literal){file}")).collect();
    let mut elsewhere = [&[MOST_CANDIDATES][..], &others, &["--not", &tip, "--"]].concat();
    elsewhere.extend(files.iter().map(String::as_str).filter(|_| files.len() <= MOST_FILES));
    let merged = patches(facts, folder, &elsewhere)?;
    if merged.is_empty() {
        return Some(true);
    }
    // A squash leaves one commit with the whole change, and a rebase one for each commit.
    let whole = facts.git(folder, &[&["diff"][..], &PLAIN_PATCH, &[base, &tip, "--"]].concat())?;
    if merged.contains(&changes_in(&whole)) {
        return Some(false);
    }
    let each = patches(facts, folder, &own)?;
    Some(each.is_empty() || !each.iter().all(|patch| merged.contains(patch)))
}

fn patches(facts: &dyn Facts, folder: &str, commits: &[&str]) -> Option<Vec<String>> {
    let log = ["log", "--no-merges", "--no-show-signature", "--format=%x00"];
    let text = facts.git(folder, &[&log[..], &PLAIN_PATCH, commits].concat())?;
    Some(text.split('\0').map(changes_in).filter(|patch| !patch.is_empty()).collect())
}

/// A patch without the positions and ids that differ between two copies of it.
fn changes_in(patch: &str) -> String {
    let is_change = |line: &&str| !line.starts_with("@@") && !line.starts_with("index ");
    patch.trim().split_inclusive('\n').filter(is_change).collect()
}
