//! The fields at the top of a Markdown file that defines an agent or a skill.

use super::{Facts, FileKind};
use crate::text::{path, without_bom, yaml};
use yaml_rust2::YamlLoader;

/// Front matter is at the top, so the rest of a long file is not read.
const LIMIT: usize = 32 << 10;

pub struct FrontMatter(String);

impl FrontMatter {
    pub fn read(facts: &dyn Facts, file: &str) -> Option<Self> {
        Some(Self(crate::text::lossy(facts.head(file, LIMIT).ok()?)))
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

    /// Whether the text below the fields holds these words.
    pub fn says(&self, words: &str) -> bool {
        self.0
            .replace("\r\n", "\n")
            .split_once("\n---")
            .is_some_and(|(_, body)| body.contains(words))
    }

    pub fn get(&self, key: &str) -> Option<String> {
        let mut lines = without_bom(&self.0).trim_start().lines().map(str::trim_end);
        lines.next().filter(|&first| first == "---")?;
        // Hosts accept a description that is no valid YAML, so each field is parsed by itself.
        let is_its_start = |line: &&str| {
            let name = line.split(':').next().unwrap_or_default();
            name.trim_end().trim_matches(['"', '\'']) == key
        };
        let mut field =
            lines.take_while(|&line| line != "---").skip_while(|line| !is_its_start(line));
        let first = field.next()?;
        let more = field.take_while(|line| line.is_empty() || line.starts_with([' ', '\t']));
        let text = [first].into_iter().chain(more).collect::<Vec<_>>().join("\n");
        let value = yaml::scalar(&YamlLoader::load_from_str(&text).ok()?.first()?[key])?;
        Some(value.trim().to_owned()).filter(|value| !value.is_empty())
    }
}
