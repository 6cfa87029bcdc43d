//! The agents, skills and MCP servers that a host has in a folder, as far as its files tell.

use crate::machine::front_matter::FrontMatter;
use crate::machine::{Facts, FileKind};
use crate::text::{path, wildcard};
use serde_json::Value;

/// Where a host looks. A path is below its own folder, after `@/`, or the home, after `~/`; any
/// other is below the current folder or one above it.
pub struct Places {
    pub built_in_agents: &'static [&'static str],
    pub agents: &'static [&'static str],
    pub skills: &'static [&'static str],
    pub configs: &'static [&'static str],
    /// JSON pointers to the tables of a config whose keys are agents, and MCP servers.
    pub agent_tables: &'static [&'static str],
    pub server_tables: &'static [&'static str],
}

impl Places {
    pub const USUAL: Self = Self {
        built_in_agents: &[],
        agents: &[],
        skills: &[],
        configs: &[],
        agent_tables: &[],
        server_tables: &["/mcpServers"],
    };
}

pub struct Inventory {
    pub agents: Names,
    pub skills: Names,
    pub servers: Names,
}

pub struct Names(Vec<String>);

impl Names {
    /// In any letter case, as rules match.
    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|own| wildcard::matches(name, own))
    }
}

impl Inventory {
    pub fn of(places: &Places, own_folder: &str, cwd: &str, facts: &dyn Facts) -> Self {
        let located = |patterns: &[&str]| -> Vec<String> {
            let spelled = |pattern: &&str| match pattern.split_once('/') {
                Some(("@", rest)) => vec![path::join(own_folder, rest)],
                Some(("~", rest)) => vec![path::join(facts.home(), rest)],
                _ => path::ancestors(cwd).map(|folder| path::join(folder, pattern)).collect(),
            };
            patterns.iter().flat_map(spelled).collect()
        };
        let defined =
            |patterns| located(patterns).into_iter().flat_map(|at| definitions(facts, &at, 2));
        let mut configs: Vec<_> =
            located(places.configs).iter().filter_map(|file| config(facts, file)).collect();
        // A host may keep a project's own servers in the user's file.
        let of_project =
            |all: &Value| path::ancestors(cwd).find_map(|root| all["projects"].get(root).cloned());
        configs.extend(Vec::from_iter(configs.iter().filter_map(of_project)));
        let keys = |tables: &[&str]| -> Vec<String> {
            let found = configs
                .iter()
                .flat_map(|all| tables.iter().filter_map(|at| all.pointer(at)?.as_object()));
            found.flat_map(|table| table.keys().cloned()).collect()
        };
        let built_in = places.built_in_agents.iter().map(|&name| name.to_owned());
        Self {
            agents: Names(
                built_in.chain(defined(places.agents)).chain(keys(places.agent_tables)).collect(),
            ),
            skills: Names(defined(places.skills).collect()),
            servers: Names(keys(places.server_tables)),
        }
    }
}

fn config(facts: &dyn Facts, file: &str) -> Option<Value> {
    let text = facts.read(file).ok()?;
    if file.ends_with(".toml") {
        toml::from_str(&text).ok()
    } else {
        jsonc_parser::parse_to_serde_value(&text, &Default::default()).ok()
    }
}

/// Each by the name that it gives itself, or else by that of its file or folder.
fn definitions(facts: &dyn Facts, folder: &str, levels: usize) -> Vec<String> {
    let names = |(entry, kind): (String, FileKind)| {
        let file = path::join(folder, &entry);
        let (stem, own) = match entry.rsplit_once('.') {
            Some((stem, "md")) => {
                (stem, FrontMatter::read(facts, &file).and_then(|top| top.get("name")))
            }
            Some((stem, "toml")) => {
                (stem, config(facts, &file).and_then(|all| all["name"].as_str().map(str::to_owned)))
            }
            _ if facts.exists(&path::join(&file, "SKILL.md")) => (&*entry, None),
            _ if kind != FileKind::File && levels > 0 => {
                return definitions(facts, &file, levels - 1);
            }
            _ => return Vec::new(),
        };
        vec![own.unwrap_or_else(|| stem.to_owned())]
    };
    facts.list(folder).into_iter().flat_map(names).collect()
}
