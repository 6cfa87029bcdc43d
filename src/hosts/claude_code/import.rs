//! What the entries of `permissions.deny` and `permissions.ask` mean.

use crate::data::format::policy::Verdict;
use crate::setup::import::{Aim, BLANKET, Permissions, Stop, is_everything};
use crate::text::path::shorten_home;
use crate::text::wildcard::{escaped, literal};
use std::path::Path;

const EVERYDAY_TOOLS: [&str; 7] = ["Bash", "Read", "Edit", "Write", "MultiEdit", "Glob", "Grep"];
/// `Tool(name:value)` is about one of the tool's own parameters, and is no command or agent's name.
const BASH_PARAMETERS: &[&str] =
    &["dangerouslyDisableSandbox", "description", "run_in_background", "timeout"];
const AGENT_PARAMETERS: &[&str] =
    &["description", "effort", "isolation", "model", "run_in_background", "subagent_type"];
const UNKNOWN_FORM: &str = "A policy has no condition for this form.";

pub fn read(folder: &Path, home: &Path, found: &mut Permissions) {
    let file = folder.join("settings.json");
    let settings = found.json(&file);
    let own_folder = literal(&shorten_home(&home.to_string_lossy(), &folder.to_string_lossy()));
    for action in [Verdict::Deny, Verdict::Ask] {
        let list = &settings["permissions"][action.to_string()];
        let alone = if list.is_null() { &[] } else { std::slice::from_ref(list) };
        for entry in list.as_array().map_or(alone, Vec::as_slice) {
            match entry.as_str() {
                Some(text) => {
                    found.add(&file, text.into(), action, meaning(text.trim(), action, &own_folder))
                }
                None => found.add(&file, entry.to_string(), action, Err(UNKNOWN_FORM)),
            }
        }
    }
}

fn meaning(entry: &str, action: Verdict, own_folder: &str) -> Result<Stop, &'static str> {
    let (tool, inside) = match entry.split_once('(') {
        Some((tool, rest)) => (tool, rest.strip_suffix(')').ok_or("Its bracket is not closed.")?),
        None => (entry, ""),
    };
    if tool.is_empty() || !tool.chars().all(|c| c.is_alphanumeric() || "_-.*".contains(c)) {
        return Err("It does not start with the name of a tool.");
    }
    let inside = inside.trim().replace("\\(", "(").replace("\\)", ")");
    let pattern = inside.strip_suffix(":*").map_or(inside.clone(), |start| format!("{start} *"));
    let path = |aim| Ok(Stop::new(aim, &path(&inside, own_folder)?));
    let parameters = match tool {
        // This one is a program too.
        "Bash" if inside == "timeout:*" => &[],
        "Bash" => BASH_PARAMETERS,
        "Agent" | "Task" => AGENT_PARAMETERS,
        _ => &[],
    };
    match tool {
        _ if is_everything(&pattern) || inside == "domain:*" => whole(tool, action),
        _ if inside.split_once(':').is_some_and(|(name, _)| parameters.contains(&name.trim())) => {
            Err("It is about one of the tool's parameters.")
        }
        "Bash" if inside.ends_with(":*") => {
            let start = inside[..inside.len() - 2].replace("\\\\", "\\");
            Ok(Stop::new(Aim::Command, &(literal(&start) + " *")))
        }
        "Bash" => Ok(Stop::new(Aim::Command, &glob(&pattern))),
        "Read" if action == Verdict::Deny => path(Aim::ReadsAndEdits),
        "Read" => path(Aim::Reads),
        "Edit" => path(Aim::Writes),
        "Write" | "MultiEdit" | "NotebookEdit" | "Glob" | "Grep" => {
            Err("Claude Code takes a path only in Read(…) and Edit(…).")
        }
        "WebFetch" => {
            let host = inside.strip_prefix("domain:").ok_or("It lacks `domain:`.")?;
            Ok(Stop::new(Aim::Hosts, &glob(host.trim().trim_end_matches('.'))))
        }
        "Agent" | "Task" => Ok(Stop::new(Aim::Starts, &glob(&inside))),
        "Skill" => {
            let name = pattern.trim_start_matches('/');
            Ok(Stop::new(Aim::Skill, &glob(&name.replace(" *", "*"))))
        }
        _ => Err(UNKNOWN_FORM),
    }
}

fn whole(tool: &str, action: Verdict) -> Result<Stop, &'static str> {
    match tool.strip_prefix("mcp__").map(|name| name.split_once("__").unwrap_or((name, "*"))) {
        Some(("*", "*")) if action == Verdict::Ask => Err(BLANKET),
        Some((server, name)) => Ok(Stop::new(Aim::Mcp, &format!("{server}/{name}"))),
        None if EVERYDAY_TOOLS.iter().any(|name| name.eq_ignore_ascii_case(tool)) => Err(BLANKET),
        None => Stop::of_tool(tool, action),
    }
}

/// `*` is the only wildcard, and `\*` is a star.
fn glob(pattern: &str) -> String {
    let part = |part: &str| escaped(&part.replace("\\\\", "\\"), &['?', '[', '{', '\\']);
    pattern.split("\\*").map(part).collect::<Vec<_>>().join("\\*")
}

/// As in `.gitignore`, what matches a folder covers all that is in it.
fn path(pattern: &str, own_folder: &str) -> Result<String, &'static str> {
    if pattern.starts_with('!') {
        return Err("It is an exception. Add it to the imported rules with `unless`.");
    }
    if pattern.split('/').any(|part| part == "..") {
        return Err("A policy's paths cannot lead up from the working folder.");
    }
    let pattern = escaped(pattern, &['{']);
    let pattern = pattern.trim_end_matches("/**").trim_end_matches('/');
    Ok(match pattern.strip_prefix('/') {
        Some(absolute) if absolute.starts_with('/') => format!("{absolute}/"),
        Some(beside_settings) => format!("{own_folder}/{beside_settings}/"),
        None if pattern.starts_with("~/") => format!("{pattern}/"),
        // It starts at the session's folder, which may be any in the project.
        None => format!("./**/{}/", pattern.trim_start_matches("./").trim_start_matches("**/")),
    })
}
