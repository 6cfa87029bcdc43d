//! What `permission` (1.x) and `permissions` (2.x) mean. The last entry that matches a call decides.

use crate::data::format::policy::Verdict;
use crate::setup::import::{Aim, BLANKET, Permissions, Stop, is_everything};
use crate::text::leading_assignment;
use crate::text::wildcard::{escaped, matches_command};
use serde_json::Value;
use std::path::Path;

const FILES: [&str; 3] = ["config.json", "opencode.json", "opencode.jsonc"];
const EVERYDAY_TOOLS: [&str; 8] =
    ["shell", "read", "edit", "glob", "grep", "list", "execute", "external_directory"];
/// Each star within a name doubles the patterns that a path needs.
const MOST_PATTERNS: usize = 16;

struct Entry {
    file: &'static str,
    written: String,
    tool: String,
    pattern: String,
    /// `None` for a word that the client does not know.
    action: Option<Verdict>,
}

pub fn read(folder: &Path, found: &mut Permissions) {
    let (mut entries, mut servers) = (Vec::<Entry>::new(), Vec::new());
    for file in FILES {
        let path = folder.join(file);
        let config = found.json(&path);
        let of_earlier_files = entries.len();
        for entry in entries_of(&config, file) {
            // 1.x merges its files, so a key that comes again keeps its place.
            let is_same = |old: &Entry| old.tool == entry.tool && old.pattern == entry.pattern;
            match entries[..of_earlier_files].iter().position(is_same) {
                Some(place) => entries[place] = entry,
                None => entries.push(entry),
            }
        }
        let named = members(&config["mcp"]).chain(members(&config["mcp"]["servers"]));
        servers.extend(named.map(|(name, _)| name.clone()));
        for (name, agent) in members(&config["agent"]).chain(members(&config["agents"])) {
            let strictest = entries_of(agent, file).iter().filter_map(|entry| entry.action).max();
            if let Some(action) = strictest.filter(|&action| action != Verdict::Allow) {
                let why = "They hold for one agent. A rule with `role` can say the same.";
                found.add(&path, format!("the permissions of the agent {name}"), action, Err(why));
            }
        }
    }
    for (at, entry) in entries.iter().enumerate() {
        let meaning = match entry.action {
            Some(Verdict::Allow) => continue,
            Some(action) => entry.meaning(action, &entries[at + 1..], &servers),
            None => Err("It says neither allow, ask nor deny."),
        };
        let action = entry.action.unwrap_or(Verdict::Ask);
        found.add(&folder.join(entry.file), entry.written.clone(), action, meaning);
    }
}

fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

fn entries_of(config: &Value, file: &'static str) -> Vec<Entry> {
    let mut entries = Vec::new();
    let mut add = |tool: &str, pattern: &str, effect: &Value| {
        let written = format!("{tool}: {pattern}");
        let tool = match tool {
            "bash" => "shell",
            "write" | "patch" | "apply_patch" | "multiedit" => "edit",
            "task" => "subagent",
            other => other,
        };
        let action = match (effect.as_str(), effect.as_bool()) {
            (Some("allow"), _) | (_, Some(true)) => Some(Verdict::Allow),
            (Some("deny"), _) | (_, Some(false)) => Some(Verdict::Deny),
            (Some("ask"), _) => Some(Verdict::Ask),
            _ => None,
        };
        entries.push(Entry { file, written, tool: tool.into(), pattern: pattern.into(), action });
    };
    if config["permission"].is_string() {
        add("*", "*", &config["permission"]);
    }
    for (tool, value) in members(&config["tools"]).chain(members(&config["permission"])) {
        match value.as_object() {
            Some(patterns) => patterns.iter().for_each(|(text, effect)| add(tool, text, effect)),
            None => add(tool, "*", value),
        }
    }
    for entry in config["permissions"].as_array().into_iter().flatten() {
        let text = |key: &str| entry[key].as_str().unwrap_or("*");
        add(text("action"), text("resource"), &entry["effect"]);
    }
    entries
}

impl Entry {
    fn meaning(
        &self,
        action: Verdict,
        later: &[Entry],
        servers: &[String],
    ) -> Result<Stop, &'static str> {
        let mut stop = self.stop(action, servers, false)?;
        let is_milder = |other: &&Entry| other.action.is_some_and(|other| other < action);
        for other in later.iter().filter(is_milder) {
            let is_for_the_tool = covers(&other.tool, &self.tool);
            if is_for_the_tool && covers(&other.pattern, &self.pattern) {
                return Err("A later entry overrides all of it.");
            }
            let exception = if is_for_the_tool && may_overlap(&other.pattern, &self.pattern) {
                if is_everything(&self.pattern) {
                    return Err(BLANKET);
                }
                let (tool, pattern) = (self.tool.clone(), other.pattern.clone());
                Entry { tool, pattern, written: String::new(), ..*other }
                    .stop(action, servers, true)
            } else if stop.aim == Aim::Mcp && may_overlap(&other.tool, &self.tool) {
                other.stop(action, servers, true)
            } else {
                continue;
            };
            let exception = exception.ok().filter(|exception| exception.aim == stop.aim);
            // `typed` sees no assignment, so such an exception would never hold.
            let may_hold =
                |it: &String| stop.aim != Aim::Command || leading_assignment(it).is_none();
            stop.exceptions
                .extend(exception.into_iter().flat_map(|it| it.patterns).filter(may_hold));
        }
        Ok(stop)
    }

    fn stop(
        &self,
        action: Verdict,
        servers: &[String],
        is_exception: bool,
    ) -> Result<Stop, &'static str> {
        let (tool, pattern) = (self.tool.as_str(), glob(&self.pattern));
        let paths = |aim| Ok(Stop::of_any(aim, paths(&pattern, is_exception)?));
        let is_server = |start: &str| servers.iter().any(|server| server == start);
        let is_of_a_server = tool.contains('_') || tool.strip_suffix('*').is_some_and(is_server);
        match tool {
            _ if self.pattern.contains("{env:") || self.pattern.contains("{file:") => {
                Err("Its text comes from a variable or a file.")
            }
            "doom_loop" => Err("It is about repeated calls, which a `budget` can limit."),
            _ if is_everything(&pattern) && EVERYDAY_TOOLS.contains(&tool) => Err(BLANKET),
            _ if is_everything(&pattern) && is_of_a_server => {
                Ok(Stop::new(Aim::Mcp, &mcp_tool(&glob(tool), servers)))
            }
            _ if is_everything(&pattern) => Stop::of_tool(&glob(tool), action),
            "shell" => Ok(Stop::new(Aim::Command, &pattern)),
            "read" => paths(Aim::Reads),
            "edit" => paths(Aim::Writes),
            "external_directory" => {
                let mut stop: Stop = paths(Aim::ReadsAndWrites)?;
                stop.exceptions.push("$PROJECT/**".into());
                Ok(stop)
            }
            "subagent" => Ok(Stop::new(Aim::Starts, &pattern)),
            "skill" => Ok(Stop::new(Aim::Skill, &pattern)),
            "webfetch" => {
                let address = pattern.split_once("://").map_or(&*pattern, |(_, rest)| rest);
                let (host, path) = address.split_once('/').unwrap_or((address, ""));
                if !is_everything(path) || is_everything(host) || host.contains(':') {
                    return Err("A policy matches an address only by its host.");
                }
                Ok(Stop::new(Aim::Hosts, host))
            }
            _ => Err("A policy has no condition for this tool's patterns."),
        }
    }
}

/// Only `*` and `?` are wildcards, and `**` is no more than `*`.
fn glob(pattern: &str) -> String {
    let mut signs: Vec<char> = pattern.chars().collect();
    signs.dedup_by(|a, b| *a == '*' && *b == '*');
    escaped(&String::from_iter(signs), &['[', '{', '\\'])
}

fn covers(wide: &str, narrow: &str) -> bool {
    wide == narrow || !wide.contains(['?', '!']) && matches_command(&glob(wide), narrow)
}

/// False only if their fixed starts or ends rule it out.
fn may_overlap(one: &str, other: &str) -> bool {
    fn ends(pattern: &str) -> (&str, &str) {
        let mut parts = pattern.split(['*', '?']);
        let start = parts.next().unwrap_or_default();
        (start.trim_end(), parts.next_back().unwrap_or(start))
    }
    let ((start, end), (other_start, other_end)) = (ends(one), ends(other));
    (start.starts_with(other_start) || other_start.starts_with(start))
        && (end.ends_with(other_end) || other_end.ends_with(end))
}

/// The client joins server and tool with `_`, which either name may hold too.
fn mcp_tool(name: &str, servers: &[String]) -> String {
    let name = if name.contains('_') { name.to_owned() } else { name.replace('*', "*_*") };
    let first = name.split('_').next().unwrap_or_default();
    let mut alike = servers.iter().filter(|server| server.starts_with(first));
    match (alike.next(), alike.next()) {
        (Some(only), None) if only == first => name.replacen('_', "/", 1),
        _ => name.replace('_', "[/_.]"),
    }
}

/// The client's `*` also matches slashes, and its paths start at the project.
fn paths(pattern: &str, is_exception: bool) -> Result<Vec<String>, &'static str> {
    if pattern.split('/').any(|part| part == "..") {
        return Err("A policy's paths cannot lead up from the project.");
    }
    let pattern = match pattern.strip_prefix("$HOME/") {
        Some(inside) => format!("~/{inside}"),
        None if pattern.starts_with(['*', '/']) || pattern.starts_with("~/") => pattern.to_owned(),
        None => format!("./{}", pattern.trim_start_matches("./")),
    };
    let parts: Vec<&str> = pattern.split('*').collect();
    let mut paths = vec![parts[0].to_owned()];
    for at in 1..parts.len() {
        let (before, after) = (parts[at - 1], parts[at]);
        let starts_a_name = before.is_empty() || before.ends_with('/');
        let stars: &[&str] = match (starts_a_name, after.chars().next()) {
            (true, Some('/')) if is_exception => &["*/**"],
            (true, None | Some('/')) => &["**"],
            (true, _) => &["**/*"],
            (false, None) => &["*/"],
            (false, Some('/')) => &["*/**"],
            (false, _) => &["*", "*/**/*"],
        };
        let longer = |path: String| stars.iter().map(move |star| [&path, *star, after].concat());
        paths = paths.into_iter().flat_map(longer).collect();
        if paths.len() > MOST_PATTERNS {
            return Err("It has too many wildcards.");
        }
    }
    Ok(paths)
}
