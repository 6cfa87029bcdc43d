//! What the files of branches tell without a question for git.

use super::{current_branch, stores};
use crate::machine::{Facts, FileKind, tree};
use crate::text::path;

/// Whether a branch, or `HEAD`, is plainly at the same commit as some remote's branch.
pub fn is_on_a_remote(facts: &dyn Facts, folder: &str, name: &str) -> bool {
    let branch = if name == "HEAD" { current_branch(facts, folder) } else { Some(name.to_owned()) };
    let Some((branch, (_, shared))) = branch.zip(stores(facts, folder)) else { return false };
    let Ok(tip) = facts.read(&format!("{shared}/refs/heads/{branch}")) else { return false };
    let mut is_found = false;
    tree::walk(facts, &path::join(&shared, "refs/remotes"), |entry| {
        is_found = is_found
            || entry.kind == FileKind::File && facts.read(entry.path).is_ok_and(|one| one == tip);
        !is_found
    });
    is_found
}
