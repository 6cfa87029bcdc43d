//! Questions for git. They cost milliseconds, so only rare paths ask them.

pub mod clean;
pub mod grep;
pub mod history;
mod settings;
pub mod stash;
pub mod tips;

pub(super) use settings::ALL_SETTINGS;
pub use settings::{Settings, settings};

use super::Facts;
use crate::text::path;

/// Branches that are taken as default ones even when the clone does not say so.
pub const USUAL_DEFAULTS: [&str; 3] = ["main", "master", "trunk"];
/// What the main checkout is at, in the words of a linked worktree.
pub const MAIN_HEAD: &str = "main-worktree/HEAD";

/// Whether the name is that of a branch where teams gather their work, here or on a remote.
pub fn is_main_line(name: &str) -> bool {
    let own = ["origin/", "upstream/"].iter().find_map(|remote| name.strip_prefix(remote));
    let name = own.unwrap_or(name);
    USUAL_DEFAULTS.contains(&name) || name == "develop" || own == Some("HEAD")
}

/// The root of the repository or worktree that holds `folder`.
pub fn root<'a>(facts: &dyn Facts, folder: &'a str) -> Option<&'a str> {
    path::ancestors(folder).find(|folder| is_root(facts, folder))
}

pub fn is_root(facts: &dyn Facts, folder: &str) -> bool {
    facts.exists(&path::join(folder, ".git"))
}

/// The folder with the `HEAD` of a repository or worktree, and the one that all worktrees share.
fn stores(facts: &dyn Facts, folder: &str) -> Option<(String, String)> {
    let root = root(facts, folder)?;
    let entry = path::join(root, ".git");
    let Ok(link) = facts.read(&entry) else { return Some((entry.clone(), entry)) };
    let own = path::join(root, link.strip_prefix("gitdir:")?.trim());
    let shared = facts.read(&path::join(&own, "commondir")).unwrap_or_default();
    Some((own.clone(), path::join(&own, shared.trim())))
}

/// The root of the main checkout, if `folder` is in a linked worktree.
pub fn main_checkout(facts: &dyn Facts, folder: &str) -> Option<String> {
    let (own, shared) = stores(facts, folder)?;
    let shared = path::normalise(&shared);
    path::parent(&shared).filter(|_| shared != path::normalise(&own)).map(str::to_owned)
}

/// The roots of the repository's linked worktrees.
pub fn worktrees(facts: &dyn Facts, folder: &str) -> Vec<String> {
    let Some((_, shared)) = stores(facts, folder) else { return Vec::new() };
    let all = path::join(&shared, "worktrees");
    let root_of = |(name, _): (String, _)| {
        let own = path::join(&all, &name);
        let entry = path::join(&own, facts.read(&path::join(&own, "gitdir")).ok()?.trim());
        Some(facts.real_path(path::parent(&entry)?)).filter(|root| is_root(facts, root))
    };
    facts.list(&all).into_iter().filter_map(root_of).collect()
}

/// The roots of the checked-out submodules under `pathspecs`, or else under the folder.
pub fn submodules(facts: &dyn Facts, folder: &str, pathspecs: &[&str]) -> Option<Vec<String>> {
    let index = facts.git(folder, &[&["ls-files", "-z", "--stage", "--"], pathspecs].concat())?;
    let links =
        index.split('\0').filter_map(|entry| entry.strip_prefix("160000 ")?.split_once('\t'));
    let roots = links.map(|(_, name)| path::normalise(&path::join(folder, name)));
    Some(roots.filter(|root| root != folder && is_root(facts, root)).collect())
}

/// The files below the folder that git does not ignore, each ended by a NUL.
pub fn unignored(facts: &dyn Facts, folder: &str) -> Option<String> {
    facts.git(folder, &["ls-files", "-z", "--cached", "--others", "--exclude-standard"])
}

/// The files under `pathspecs` that differ between the index and a commit.
pub fn differing(
    facts: &dyn Facts,
    folder: &str,
    commit: &str,
    pathspecs: &[&str],
) -> Option<Vec<String>> {
    let root = root(facts, folder)?;
    let query = ["diff-index", "--cached", "-z", "--name-only", "--end-of-options", commit, "--"];
    let names = facts.git(folder, &[&query, pathspecs].concat())?;
    Some(names.split_terminator('\0').map(|name| path::join(root, name)).collect())
}

/// The files under `pathspecs` that a range of commits changes, as `options` narrow them down.
pub fn changed(
    facts: &dyn Facts,
    root: &str,
    range: &str,
    options: &[&str],
    pathspecs: &[&str],
) -> Option<Vec<String>> {
    let query = ["diff", "-z", "--name-only", "--no-renames", "--no-ext-diff", "--no-textconv"];
    let commits = ["--end-of-options", range, "--"];
    let names = facts.git(root, &[&query, options, &commits, pathspecs].concat())?;
    Some(names.split_terminator('\0').map(|name| path::join(root, name)).collect())
}

/// A commit's files below the folder, each ended by a NUL.
pub fn files_of(facts: &dyn Facts, folder: &str, commit: &str, paths: &[&str]) -> Option<String> {
    let query = ["ls-tree", "-r", "-z", "--name-only", "--end-of-options", commit];
    facts.git(folder, &[&query, paths].concat())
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
    // With one spelling for the whole tree, git's answer serves all who ask.
    let pathspecs = if is_whole_tree(facts, folder, pathspecs) { &["."] } else { pathspecs };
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

/// The same for all that is at or below one absolute path in the repository.
pub fn unsaved_below(
    facts: &dyn Facts,
    root: &str,
    top: &str,
) -> Option<Vec<(String, FileStatus)>> {
    let pathspec = format!(":(literal)./{}", path::below(root, top).unwrap_or_default());
    unsaved(facts, root, &[&pathspec])
}

/// Whether the folder is a repository's root, and `pathspecs` name all that is in it.
pub fn is_whole_tree(facts: &dyn Facts, folder: &str, pathspecs: &[&str]) -> bool {
    matches!(pathspecs, ["." | "./" | ":/" | ":(literal)./"]) && is_root(facts, folder)
}

/// The state of one file: `Some(None)` if it is as committed.
pub fn state_of(facts: &dyn Facts, file: &str) -> Option<Option<FileStatus>> {
    let pathspec = format!(":(literal){}", path::name(file));
    let entries = unsaved(facts, path::parent(file)?, &[&pathspec])?;
    Some(entries.first().map(|&(_, state)| state))
}

/// What the last commit has in a file, which is named from the repository's root.
pub fn committed_text(facts: &dyn Facts, root: &str, name: &str) -> Option<String> {
    facts.git(root, &["cat-file", "blob", &format!("HEAD:{name}")])
}

pub fn is_committed(facts: &dyn Facts, file: &str) -> bool {
    facts.exists(file) && state_of(facts, file) == Some(None)
}

/// The remote's branch that a refspec such as `+HEAD:refs/heads/main` pushes to.
pub fn pushed_branch(refspec: &str) -> &str {
    let target = refspec.split_once(':').map_or(refspec, |(_, target)| target);
    target.trim_start_matches('+').trim_start_matches("refs/").trim_start_matches("heads/")
}

pub fn current_branch(facts: &dyn Facts, folder: &str) -> Option<String> {
    symbolic_ref(facts, folder, "HEAD")?.strip_prefix("refs/heads/").map(str::to_owned)
}

/// The same, with `HEAD` for a detached one. `None` if that cannot be found out.
pub fn head_name(facts: &dyn Facts, folder: &str) -> Option<String> {
    match record(facts, folder, "HEAD")?.trim().strip_prefix("ref: refs/heads/") {
        // A reftable keeps the name where only git can read it.
        Some(".invalid") => current_branch(facts, folder),
        name => Some(name.unwrap_or("HEAD").to_owned()),
    }
}

/// The branch that `remote` calls its default, if the clone knows it.
pub fn default_branch(facts: &dyn Facts, folder: &str, remote: &str) -> Option<String> {
    let prefix = format!("refs/remotes/{remote}/");
    let head = symbolic_ref(facts, folder, &format!("{prefix}HEAD"))?;
    head.strip_prefix(&prefix).map(str::to_owned)
}

/// It is read from its file where there is one, which a slow git cannot hold up.
fn symbolic_ref(facts: &dyn Facts, folder: &str, name: &str) -> Option<String> {
    match stores(facts, folder) {
        Some((own, shared)) if !facts.exists(&path::join(&shared, "reftable")) => {
            let file = path::join(if name == "HEAD" { &own } else { &shared }, name);
            Some(facts.read(&file).ok()?.strip_prefix("ref:")?.trim().to_owned())
        }
        _ => line(facts, folder, &["symbolic-ref", name]),
    }
}

/// The addresses of the remotes, among the names of their settings.
pub fn remote_urls(facts: &dyn Facts, folder: &str) -> String {
    facts.git(folder, &["config", "--get-regexp", r"^remote\..*url$"]).unwrap_or_default()
}

/// One of the files in which git notes what is under way, such as `MERGE_HEAD`.
pub fn record(facts: &dyn Facts, folder: &str, name: &str) -> Option<String> {
    facts.read(&path::join(&stores(facts, folder)?.0, name)).ok()
}

fn line(facts: &dyn Facts, folder: &str, arguments: &[&str]) -> Option<String> {
    facts.git(folder, arguments).map(|output| output.trim_end().to_owned())
}
