//! A search of files' contents, and which files it looks at.

use super::{Route, is_default};
use crate::text::{path, wildcard};
use serde::{Deserialize, Serialize};

/// A search that prints matching lines of the files under some folders.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Search {
    pub roots: Vec<String>,
    /// In the `regex` crate's syntax; a line is printed if any matches.
    pub patterns: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub ignore_case: bool,
    /// File name globs; a leading `!` leaves files out.
    #[serde(skip_serializing_if = "is_default")]
    pub globs: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub skips_hidden: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub skips_ignored: bool,
    pub route: Route,
}

impl Search {
    pub fn includes(&self, file: &str) -> bool {
        let mut wanted = self.globs.iter().filter(|glob| !glob.starts_with('!'));
        (!self.names_files() || wanted.any(|glob| fits(glob, file))) && !self.excludes(file)
    }

    pub fn excludes(&self, file: &str) -> bool {
        // Unlike ours, the search program's matching heeds letter case.
        let is_exact =
            |glob: &str| glob.contains('/') || fast_glob::glob_match(glob, path::name(file));
        let mut unwanted = self.globs.iter().filter_map(|glob| glob.strip_prefix('!'));
        unwanted.any(|glob| fits(glob, file) && is_exact(glob))
    }

    /// ripgrep searches a file that a glob asks for, even a hidden or an ignored one.
    pub fn names_files(&self) -> bool {
        self.globs.iter().any(|glob| !glob.starts_with('!'))
    }
}

fn fits(glob: &str, file: &str) -> bool {
    let glob = glob.trim_start_matches("./").trim_end_matches('/');
    if glob.contains('/') {
        wildcard::matches_path(&format!("**/{}", glob.trim_start_matches('/')), file)
    } else {
        wildcard::matches_path(glob, path::name(file))
    }
}
