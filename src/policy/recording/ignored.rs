//! Ignore rules that git cannot be asked about, because the call itself writes them or makes the
//! repository.

use crate::text::{path, wildcard};

/// Each pattern with its folder, in the order of reading.
#[derive(Default)]
pub struct Ignored(Vec<(String, String)>);

impl Ignored {
    pub fn add(&mut self, folder: &str, text: &str) {
        let lines = text.lines().map(str::trim);
        for line in lines.filter(|line| !line.is_empty() && !line.starts_with('#')) {
            self.0.push((folder.to_owned(), line.trim_end_matches('/').to_owned()));
        }
    }

    /// `None` if no pattern is about the path or a folder above it.
    pub fn has(&self, file: &str) -> Option<bool> {
        path::ancestors(file).map(|path| self.has_itself(path)).max().flatten()
    }

    pub fn has_itself(&self, path: &str) -> Option<bool> {
        self.0.iter().rev().find_map(|(folder, line)| {
            let inside = path::below(folder, path).filter(|inside| !inside.is_empty())?;
            let pattern = line.trim_start_matches('!');
            let subject = if pattern.contains('/') { inside } else { path::name(inside) };
            wildcard::matches_path(pattern.trim_start_matches('/'), subject)
                .then_some(!line.starts_with('!'))
        })
    }
}
