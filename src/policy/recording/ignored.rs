//! Ignore rules that git cannot be asked about, because the call itself writes them or makes the
//! repository.

use super::Survey;
use crate::model::recording::Written;
use crate::text::{path, wildcard};

pub const IGNORE_FILE: &str = ".gitignore";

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

impl Survey<'_> {
    /// The rules of the account and of the clone, which hold in every folder.
    pub fn general_rules(&self) -> Ignored {
        let mut rules = Ignored::default();
        for (folder, name) in
            [(self.facts.home(), ".config/git/ignore"), (self.root, ".git/info/exclude")]
        {
            rules.add(self.root, &self.facts.read(&path::join(folder, name)).unwrap_or_default());
        }
        rules
    }

    /// Adds the folder's own rules, as they are after these writes.
    pub fn add_rules(&self, rules: &mut Ignored, folder: &str, written: &[Written]) {
        let file = path::join(folder, IGNORE_FILE);
        let (originals, text) = match written.iter().find(|written| written.path == file) {
            Some(Written { is_gone: true, .. }) => return,
            Some(Written { originals, text, .. }) => (&originals[..], &**text),
            None => (std::slice::from_ref(&file), ""),
        };
        // The text holds an editor's code too, such as sed's `/^\.env$/d`.
        let deleted = text.lines().filter_map(|code| code.strip_prefix('/')?.strip_suffix("/d"));
        let deleted: Vec<_> =
            deleted.map(|part| part.trim_matches(['^', '$']).replace('\\', "")).collect();
        for original in originals {
            for line in self.facts.read(original).unwrap_or_default().lines() {
                if !deleted.iter().any(|part| line.contains(&**part)) {
                    rules.add(folder, line);
                }
            }
        }
        rules.add(folder, text);
    }

    /// Whether the writes take away the rules by which git ignores the file now.
    pub fn is_no_longer_ignored(&self, file: &str, written: &[Written]) -> bool {
        let is_ignored = |written| {
            let above = path::ancestors(file).skip(1);
            let folders: Vec<_> =
                above.take_while(|folder| folder.len() >= self.root.len()).collect();
            let mut rules = self.general_rules();
            folders.iter().rev().for_each(|folder| self.add_rules(&mut rules, folder, written));
            rules.has(file) == Some(true)
        };
        written.iter().any(|written| path::name(&written.path) == IGNORE_FILE)
            && !is_ignored(written)
            && is_ignored(&[])
    }
}
