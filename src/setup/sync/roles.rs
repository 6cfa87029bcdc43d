//! The policy's roles as agent definitions.

use super::{AgentsFolder, Content, Piece};
use crate::data::format::condition::{HostName, Patterns};
use crate::data::format::team::{ROLE_PREFIX, TeamRole};
use crate::data::format::tiers::{Seat, Tier};
use crate::policy::briefing::Passage;
use crate::policy::tiers::Tiers;
use crate::policy::{LayerKind, Placed, Policy};
use serde_json::Value;
use std::collections::BTreeSet;
use std::path::Path;

pub const SIGNATURE: &str = "# Written by `hx-hook sync`. Once you edit it, sync leaves it alone.";
const CAP: &str = "model.cap";

/// What one host's definitions are made from.
pub struct Roster {
    host: HostName,
    pub policy: Policy,
    pub tiers: Tiers,
    is_for_a_project: bool,
}

impl Roster {
    pub fn new(agents: &AgentsFolder, host: HostName) -> Self {
        let (policy, tiers) = (agents.policy(host), Tiers::load(agents.facts));
        Self { host, policy, tiers, is_for_a_project: agents.project.is_some() }
    }

    /// The roles that can be started and are not built in. Of two with one name, the higher layer's.
    pub fn lacking(&self, built_in: &[&str], notes: &mut Vec<String>) -> Vec<Placed<TeamRole>> {
        let mut seen: BTreeSet<_> = built_in.iter().map(|&name| name.to_owned()).collect();
        let is_wanted = |role: &Placed<TeamRole>| {
            (self.policy.layers[role.layer].kind == LayerKind::Project) == self.is_for_a_project
                && !role.item.names().1.iter().any(|name| name.0 == "main")
                && seen.insert(role.item.name.to_lowercase())
        };
        let is_file_name = |role: &Placed<TeamRole>| {
            let name = role.item.name;
            let fits =
                !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
            let note = format!("the role `{name}` gets no definition: its name is no file name");
            notes.extend(Some(note).filter(|note| !fits && !notes.contains(note)));
            fits
        };
        self.policy.placed_roles().filter(is_wanted).filter(is_file_name).collect()
    }

    /// The tier or the side of a pair that the role names, within its own ceiling and the cap.
    pub fn seat(&self, role: &TeamRole, usual_provider: Option<&'static str>) -> Option<Seat> {
        let seat = self.tiers.seat(&role.model?, usual_provider)?;
        let own = format!("{ROLE_PREFIX}{}.ceiling", role.name);
        let caps = self.policy.rules().filter(|rule| [CAP, &own].contains(&rule.item.id.0));
        let ceilings = caps.filter_map(|rule| {
            self.policy.ruling(rule, Tier::High, |entry| entry.item.when.is_empty()).ceiling
        });
        Some(Seat { tier: ceilings.fold(seat.tier, Tier::min), ..seat })
    }

    pub fn note_unused_model(&self, role: &TeamRole, used: Option<&str>, notes: &mut Vec<String>) {
        let Some(model) = role.model.filter(|_| used.is_none() && !role.names_a_seat()) else {
            return;
        };
        let (host, name) = (self.host.name(), role.name);
        notes.push(format!("{host} has no model called {model}, so its {name} inherits one"));
    }

    /// `None` if it has none, or if that waits for trust.
    pub fn prompt(&self, role: Placed<TeamRole>) -> Option<String> {
        let passage = Passage::of_role(role.item);
        let is_heard = self.policy.layers[role.layer].trusted || !passage.waits_for_trust();
        Some(self.policy.worded(passage, role.layer)).filter(|text| is_heard && !text.is_empty())
    }

    /// What the agent is for, and then what it may do.
    pub fn body(&self, role: Placed<TeamRole>) -> String {
        let purpose = self.prompt(role).unwrap_or_else(|| description(role.item));
        match self.limits(role) {
            limits if limits.is_empty() => format!("{purpose}\n"),
            limits => format!("{purpose}\n\nA hook enforces these limits:\n\n{limits}"),
        }
    }

    fn limits(&self, Placed { layer, item: role }: Placed<TeamRole>) -> String {
        let or_none = |own: Option<Patterns>| own.or(role.read_only.then(Patterns::default));
        let reading = if role.read_only { ", apart from those that only read" } else { "" };
        let limits = [
            ("starts", role.starts, "start", "agents", ""),
            ("reads", role.reads, "read", "files", ""),
            ("writes", or_none(role.writes), "change", "files", ", apart from temp files"),
            ("commands", or_none(role.commands), "run", "commands", reading),
            ("skills", role.skills, "load", "skills", ""),
            ("mcp", role.mcp, "call", "MCP tools", ""),
            ("hosts", role.hosts, "contact", "network hosts", ", apart from this machine"),
        ];
        let mut lines = String::new();
        for (key, allowed, verb, things, apart) in limits {
            let Some(allowed) = allowed else { continue };
            lines += &match self.policy.in_words(allowed, layer, role.origin).as_str() {
                "none" => format!("- You may {verb} no {things}{apart}."),
                names => format!("- You may {verb} only these {things}{apart}: {names}."),
            };
            let id = format!("{ROLE_PREFIX}{}.{key}", role.name);
            let is_overridden = self.policy.overrides().any(|entry| entry.item.rule.0 == id);
            lines += if is_overridden { " The policy makes exceptions.\n" } else { "\n" };
        }
        lines
    }
}

pub fn description(role: &TeamRole) -> String {
    match role.description.trim() {
        "" => format!("The {} role.", role.name),
        text => text.to_owned(),
    }
}

/// Each value is written as JSON, which YAML reads too.
pub fn definition(folder: &Path, role: &TeamRole, fields: &Value, body: &str) -> Piece {
    let fields = fields.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    let lines: String = fields.map(|(key, value)| format!("{key}: {value}\n")).collect();
    Piece {
        path: folder.join(format!("agents/{}.md", role.name)),
        content: Content::File(format!("---\n{SIGNATURE}\n{lines}---\n{body}")),
    }
}
