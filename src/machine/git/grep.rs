//! Searches what a commit holds.

use crate::machine::Facts;

/// The lines with one of the clues, in the commit's text files under `pathspecs`. Other users can read
/// a command line, so a clue must be only a few bytes of a secret.
pub fn lines_with(
    facts: &dyn Facts,
    root: &str,
    commit: &str,
    clues: &[&str],
    pathspecs: &[&str],
) -> String {
    let mut query = vec!["grep", "-FIh", "--no-color", "--no-textconv", "--no-recurse-submodules"];
    clues.iter().for_each(|clue| query.extend(["-e", clue]));
    facts.git(root, &[&query, &[commit, "--"][..], pathspecs].concat()).unwrap_or_default()
}
