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
    if let [b'/', ..] = path.as_bytes() {
        path.to_owned()
    } else {
        [without_last_slashes(folder), "/", path].concat()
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
    let path = without_last_slashes(path);
    last_slash(path).map_or(path, |at| &path[at + 1..])
}

/// Few paths have any, and `trim_end_matches` takes long to find that out.
fn without_last_slashes(path: &str) -> &str {
    if let [.., b'/'] = path.as_bytes() { path.trim_end_matches('/') } else { path }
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
    let rest = path.strip_prefix(without_last_slashes(folder))?;
    match rest.as_bytes() {
        [] => Some(rest),
        [b'/', ..] => Some(&rest[1..]),
        _ => None,
    }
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

/// The reverse of [`expand_home`].
pub fn shorten_home(home: &str, path: &str) -> String {
    match below(home, path) {
        None => path.to_owned(),
        Some("") => "~".to_owned(),
        Some(inside) => ["~/", inside].concat(),
    }
}

/// Like `split_once('/')`, which takes longer to start than to search a short name.
pub fn split_first(path: &str) -> Option<(&str, &str)> {
    let (bytes, mut at) = (path.as_bytes(), 0);
    while at < bytes.len() && bytes[at] != b'/' {
        at += 1;
    }
    let (first, rest) = path.split_at(at);
    Some((first, rest.split_at_checked(1)?.1))
}
