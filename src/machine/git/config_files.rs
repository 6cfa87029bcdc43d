//! A glance at git's files of settings, which mostly saves starting git to read them.

use super::root;
use crate::machine::Facts;
use std::io::ErrorKind;

const SYSTEM_FILES: [&str; 3] =
    ["/etc/gitconfig", "/usr/local/etc/gitconfig", "/opt/homebrew/etc/gitconfig"];
const REDIRECTING: [&str; 5] = [
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_SYSTEM",
    "GIT_CONFIG_COUNT",
    "GIT_CONFIG_PARAMETERS",
    "GIT_DIR",
];

/// `false` only if no file that git would read can set the key.
pub fn may_set(facts: &dyn Facts, folder: &str, key: &str) -> bool {
    let key = key.to_ascii_lowercase();
    let (Some(root), Some((section, _)), Some((_, name))) =
        (root(facts, folder), key.split_once('.'), key.rsplit_once('.'))
    else {
        return true;
    };
    let own = format!("{root}/.git/config");
    let users = [
        format!("{}/.gitconfig", facts.home()),
        facts.host_folder("XDG_CONFIG_HOME", ".config") + "/git/config",
    ];
    let may_hold = |file: &str| match facts.read(file) {
        Ok(text) => {
            let text = text.to_ascii_lowercase();
            text.contains(section) && text.contains(name)
                || text.contains("include")
                || text.contains("worktreeconfig")
        }
        Err(error) => error.kind() != ErrorKind::NotFound || file == own,
    };
    REDIRECTING.iter().any(|variable| facts.env(variable).is_some())
        || [&*own, &users[0], &users[1]].into_iter().chain(SYSTEM_FILES).any(may_hold)
}
