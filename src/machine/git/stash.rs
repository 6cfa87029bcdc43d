//! Whether a stash entry holds changes that are nowhere else. `None` means that git gave no answer.

use super::history::{PLAIN_PATCH, has_stash};
use crate::machine::Facts;
use crate::text::path;

/// Of the entry with this number, or else of any.
pub fn has_own_work(facts: &dyn Facts, folder: &str, entry: Option<usize>) -> Option<bool> {
    if !has_stash(facts, folder)? {
        return Some(false);
    }
    let root = super::root(facts, folder)?;
    let commits = facts.git(root, &["rev-list", "--walk-reflogs", "refs/stash", "--"])?;
    for (_, commit) in commits.lines().enumerate().filter(|(at, _)| entry.is_none_or(|n| n == *at))
    {
        let log = ["log", "--no-walk", "--ignore-missing", "--no-show-signature", "--format="];
        let untracked = format!("{commit}^3");
        let rest =
            ["-U3", "--no-prefix", "--root", "-m", "--first-parent", commit, &untracked, "--"];
        let patch = facts.git(root, &[&log[..], &PLAIN_PATCH, &rest].concat())?;
        if !patch.split("\ndiff --git ").all(|file| is_applied(facts, root, file)) {
            return Some(true);
        }
    }
    Some(false)
}

/// Whether the working file or the last commit has all that one file's patch brings.
fn is_applied(facts: &dyn Facts, root: &str, patch: &str) -> bool {
    let mut hunks = patch.split("\n@@ ");
    let header = hunks.next().unwrap_or_default();
    let Some((_, name)) = header.split_once("\n+++ ") else {
        return !header.contains("\nGIT binary patch");
    };
    let name = name.trim_end_matches('\t');
    let has_all = |text: String| {
        let text = joined(text.lines());
        let mut rest = &*text;
        hunks.clone().all(|hunk| {
            let side = |sign| {
                joined(hunk.lines().skip(1).filter_map(|line| line.strip_prefix([' ', sign])))
            };
            let (old, new) = (side('-'), side('+'));
            let Some(at) = rest.find(&new) else { return false };
            // Lines that go at the start or the end of a file leave their context as it was.
            let is_undone = old.contains(&new) && old != new && rest.contains(&old);
            rest = &rest[at + new.len() - 1..];
            old != new && !is_undone
        })
    };
    name == "/dev/null"
        || facts.read(&path::join(root, name)).is_ok_and(has_all)
        || super::committed_text(facts, root, name).is_some_and(has_all)
}

/// With a line break on both sides of each line, so that only whole lines match.
fn joined<'t>(lines: impl Iterator<Item = &'t str>) -> String {
    lines.fold("\n".into(), |text, line| text + line.trim_end_matches('\r') + "\n")
}
