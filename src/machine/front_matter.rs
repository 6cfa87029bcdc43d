//! The fields at the top of a Markdown file that defines an agent or a skill.

use super::{Facts, FileKind};
use crate::text::{path, without_bom};

/// Front matter is at the top, so the rest of a long file is not read.
const LIMIT: usize = 32 << 10;

pub struct FrontMatter(String);

impl FrontMatter {
    pub fn read(facts: &dyn Facts, file: &str) -> Option<Self> {
        Some(Self(String::from_utf8_lossy(&facts.head(file, LIMIT).ok()?).into_owned()))
    }

    /// The first definition with this `name` under `agents/` in one of the folders.
    pub fn of_agent(facts: &dyn Facts, folders: &[String], name: &str) -> Option<Self> {
        let is_named =
            |found: &Self| found.get("name").is_some_and(|own| own.eq_ignore_ascii_case(name));
        folders.iter().find_map(|folder| {
            let mut found = None;
            let mut folders = vec![format!("{folder}/agents")];
            while let Some(folder) = folders.pop().filter(|folder| folder.len() < 512) {
                for (entry, kind) in facts.list(&folder) {
                    let file = path::join(&folder, &entry);
                    if entry.ends_with(".md") {
                        found = found.or_else(|| Self::read(facts, &file).filter(is_named));
                    } else if kind != FileKind::File {
                        folders.push(file);
                    }
                }
            }
            found
        })
    }

    pub fn has_line(&self, line: &str) -> bool {
        self.0.lines().any(|own| own == line)
    }

    pub fn get(&self, key: &str) -> Option<String> {
        let mut lines = without_bom(&self.0).trim_start().lines().map(str::trim_end);
        lines.next().filter(|&first| first == "---")?;
        let mut fields =
            lines.take_while(|&line| line != "---").filter_map(|line| line.split_once(':'));
        let (_, value) = fields.find(|(name, _)| name.trim_end() == key)?;
        Some(value.split(" #").next()?.trim().trim_matches(['"', '\'']).to_owned())
            .filter(|value| !value.is_empty())
    }
}
