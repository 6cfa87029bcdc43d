//! Absolute paths as strings. Nothing here looks at the disk.

const TEMP_FOLDERS: [&str; 7] = [
    "/tmp",
    "/var/tmp",
    "/dev/shm",
    "/var/folders",
    "/private/tmp",
    "/private/var/tmp",
    "/private/var/folders",
];

pub fn join(folder: &str, path: &str) -> String {
    if path.starts_with('/') {
        path.to_owned()
    } else {
        [folder.trim_end_matches('/'), "/", path].concat()
    }
}

/// Folds `.`, `..` and repeated slashes.
pub fn normalise(path: &str) -> String {
    normalise_where(path, &|_| true)
}

/// A `..` takes back only a name that `is_one_folder`.
pub(super) fn normalise_where(path: &str, is_one_folder: &dyn Fn(&str) -> bool) -> String {
    let is_foldable = |pair: &[u8]| matches!(pair, b"//" | b"/.");
    if path.starts_with('/') && !path.ends_with('/') && !path.as_bytes().windows(2).any(is_foldable)
    {
        return path.to_owned();
    }
    let mut folded = String::with_capacity(path.len());
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." if is_one_folder(name(&folded)) => {
                folded.truncate(folded.rfind('/').unwrap_or(0));
            }
            _ => folded.extend(["/", part]),
        }
    }
    if folded.is_empty() { "/".into() } else { folded }
}

pub fn name(path: &str) -> &str {
    let path = path.trim_end_matches('/');
    last_slash(path).map_or(path, |at| &path[at + 1..])
}

/// Names are so short that this beats `rfind`.
fn last_slash(path: &str) -> Option<usize> {
    path.bytes().rposition(|byte| byte == b'/')
}

pub fn parent(path: &str) -> Option<&str> {
    let at = last_slash(path).filter(|at| at + 1 < path.len())?;
    Some(&path[..at.max(1)])
}

/// The path itself, then each folder above it.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| parent(path))
}

/// The part of `path` below `folder`: empty for the folder itself.
pub fn below<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    let rest = path.strip_prefix(folder.trim_end_matches('/'))?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

/// `folder` and each one above it, short of the home and whatever holds the home.
pub fn possible_projects<'a>(folder: &'a str, home: &str) -> impl Iterator<Item = &'a str> {
    ancestors(folder).take_while(move |above| below(above, home).is_none())
}

pub fn below_temp(path: &str) -> Option<&str> {
    TEMP_FOLDERS.iter().find_map(|folder| below(folder, path))
}

pub fn expand_home(home: &str, path: &str) -> String {
    below("~", path).map_or_else(|| path.to_owned(), |rest| [home, "/", rest].concat())
}

/// Like `split_once('/')`, which takes longer to start than to search a short name.
pub fn split_first(path: &str) -> Option<(&str, &str)> {
    let at = path.bytes().position(|byte| byte == b'/')?;
    Some((&path[..at], &path[at + 1..]))
}
