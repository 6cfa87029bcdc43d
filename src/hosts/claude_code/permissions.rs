//! Rules as entries of Claude Code's own `permissions`, where an entry can stop just what the rule
//! does. `command` cannot: `Bash(…)` misses wrappers and stops `--help`. Nor can `reads`: `Read(…)`
//! also hides a file from listings.

use crate::data::format::condition::{Condition, HostName};
use crate::model::decision::Verdict;
use crate::policy::Policy;
use crate::setup::sync::{AgentsFolder, Content, Piece};
use std::path::Path;

pub(super) fn pieces(agents: &AgentsFolder, folder: &Path, notes: &mut Vec<String>) -> Vec<Piece> {
    let policy = agents.policy(HostName::ClaudeCode);
    let mut entries = projected(&policy);
    entries.sort_unstable();
    entries.dedup();
    if entries.is_empty() {
        notes.push("no rule can be written exactly as one of Claude Code's permissions".into());
    }
    let piece = |(list, entry): (&'static [&'static str], String)| Piece {
        path: folder.join("settings.json"),
        content: Content::Entry(list, entry.into()),
    };
    entries.into_iter().map(piece).collect()
}

fn projected(policy: &Policy) -> Vec<(&'static [&'static str], String)> {
    let mut entries = Vec::new();
    for rule in policy.rules().filter(|&rule| policy.overrides_of(rule).next().is_none()) {
        let list: &[&str] = match rule.item.action {
            Verdict::Deny => &["permissions", "deny"],
            Verdict::Ask => &["permissions", "ask"],
            Verdict::Allow | Verdict::Warn | Verdict::Rewrite => continue,
        };
        let found = entries_for(&rule.item.when).unwrap_or_default();
        entries.extend(found.into_iter().map(|entry| (list, entry)));
    }
    entries
}

/// `None` unless all of the rule can be said.
fn entries_for(conditions: &[Condition]) -> Option<Vec<String>> {
    let always_holds = |condition: &&Condition| match condition {
        Condition::Host(hosts) => hosts.contains(&HostName::ClaudeCode),
        _ => false,
    };
    let others: Vec<_> = conditions.iter().filter(|one| !always_holds(one)).collect();
    let (patterns, entry): (_, fn(&str) -> Option<String>) = match others[..] {
        [one] if let Some(choices) = one.choices() => {
            let each = choices.iter().map(|choice| entries_for(choice));
            return each.collect::<Option<Vec<_>>>().map(|all| all.concat());
        }
        [Condition::Tool(all)] => (all, |name| tool(name).map(str::to_owned)),
        [Condition::Skill(all)] => (all, |name| Some(format!("Skill({})", plain(name)?))),
        [Condition::Starts(all)] => (all, |name| Some(format!("Agent({})", plain(name)?))),
        [Condition::Mcp(all)] => (all, mcp),
        [Condition::Writes(all)] => (all, edit),
        _ => return None,
    };
    patterns.iter().map(|pattern| entry(pattern)).collect()
}

/// With no wildcard, exception, list or sign that means something in an entry.
fn plain(text: &str) -> Option<&str> {
    let is_plain = |c: char| c.is_alphanumeric() || "-_./".contains(c);
    Some(text).filter(|text| !text.is_empty() && text.chars().all(is_plain))
}

/// The client lets `Read` and `Edit` stand for several tools, and warns of names it does not know.
fn tool(name: &str) -> Option<&str> {
    let is_its_own = name.starts_with(char::is_uppercase) || name.starts_with("mcp__");
    plain(name).filter(|_| is_its_own && !matches!(name, "Read" | "Edit"))
}

fn mcp(pattern: &str) -> Option<String> {
    Some(match pattern.split_once('/')? {
        (server, "*") => format!("mcp__{}", plain(server)?),
        (server, tool) => format!("mcp__{}__{}", plain(server)?, plain(tool)?),
    })
}

/// Only a whole tree under the home or the root means the same in both.
fn edit(pattern: &str) -> Option<String> {
    let folder = pattern.strip_suffix("/**")?;
    match folder.strip_prefix("~/") {
        Some(inside) => plain(inside).map(|_| format!("Edit({pattern})")),
        None => plain(folder.strip_prefix('/')?).map(|_| format!("Edit(/{pattern})")),
    }
}
