//! A search of files' contents, and which files it looks at.

use super::{Route, is_default};
use crate::text::clues;
use crate::text::{path, wildcard};
use regex::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};

const LARGEST_REGEX: usize = crate::model::fault::MIB;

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
    /// Whether it surely prints nothing but matching lines, such as those around them.
    #[serde(skip_serializing_if = "is_default")]
    pub is_line_filter: bool,
    pub route: Route,
}

impl Search {
    /// Words of which a file must hold one for a line of it to be printed.
    pub fn clues(&self) -> Option<Vec<String>> {
        let each = self.patterns.iter().map(|pattern| clues::of(&translated(pattern)));
        Some(each.collect::<Option<Vec<_>>>()?.concat()).filter(|all| !all.is_empty())
    }

    /// `None` for a pattern that cannot be compiled here, which may match anything.
    pub fn compiled(&self) -> Option<Vec<Regex>> {
        let build = |pattern: &String| {
            RegexBuilder::new(&translated(pattern))
                .case_insensitive(self.ignore_case)
                .multi_line(true)
                .crlf(true)
                .size_limit(LARGEST_REGEX)
                .build()
                .ok()
        };
        self.patterns.iter().map(build).collect::<Option<Vec<_>>>().filter(|all| !all.is_empty())
    }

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

fn translated(pattern: &str) -> String {
    pattern.replace(r"\<", r"\b").replace(r"\>", r"\b").replace('\n', "|")
}

fn fits(glob: &str, file: &str) -> bool {
    let glob = glob.trim_start_matches("./").trim_end_matches('/');
    if glob.contains('/') {
        wildcard::matches_path(&format!("**/{}", glob.trim_start_matches('/')), file)
    } else {
        wildcard::matches_path(glob, path::name(file))
    }
}
