//! The policy's roles as agent definitions.

use super::manifest::{Claim, Part};
use super::{AgentsFolder, Content, Piece};
use crate::data::format::condition::{HostName, Patterns};
use crate::data::format::list::Text;
use crate::data::format::team::{ROLE_PREFIX, TeamRole};
use crate::data::format::tiers::{Seat, Tier};
use crate::machine::FileKind;
use crate::model::call::ROOT_ROLE;
use crate::policy::briefing::Passage;
use crate::policy::tiers::Tiers;
use crate::policy::{LayerKind, Placed, Policy};
use serde_json::Value;
use std::path::Path;

pub const SIGNATURE: &str = "# Written by `hx-hook sync`. Once you edit it, sync leaves it alone.";
/// With a digest of the rest, so that any checkout can tell whether the file has been edited.
const DIGEST_LABEL: &str = "# digest: ";
const DIGEST_LENGTH: usize = 16;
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

    /// The roles that can be started and are not built in, each with its agent's name. Of two with
    /// one name, the higher layer's.
    pub fn lacking(
        &self,
        built_in: &[&str],
        notes: &mut Vec<String>,
    ) -> Vec<(Placed<TeamRole>, &'static str)> {
        let mut seen = Vec::from_iter(built_in.iter().map(|&name| name.to_owned()));
        let mut lacking = Vec::new();
        for role in self.policy.placed_roles() {
            let layer = &self.policy.layers[role.layer];
            let is_wanted = (layer.kind == LayerKind::Project) == self.is_for_a_project
                && (layer.trusted || !Passage::of_role(role.item).waits_for_trust())
                && !self.policy.is_named(role.item, role.layer, ROOT_ROLE);
            let name = self
                .policy
                .agent_name(role)
                .filter(|name| is_wanted && !seen.contains(&name.to_lowercase()));
            let Some(name) = name else { continue };
            seen.push(name.to_lowercase());
            let note = format!("the role `{name}` gets no definition: its name is no file name");
            if is_file_name(name) {
                lacking.push((role, name));
            } else if !notes.contains(&note) {
                notes.push(note);
            }
        }
        lacking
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

    /// `None` if it has none.
    pub fn prompt(&self, role: Placed<TeamRole>) -> Option<String> {
        let passage = Passage::of_role(role.item);
        let is_trusted = self.policy.layers[role.layer].trusted;
        Some(self.policy.worded(passage, role.layer, is_trusted)).filter(|text| !text.is_empty())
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
        let agent = |name: &Text| {
            let list = format!("{ROLE_PREFIX}{name}");
            self.policy.agent_of_list(&list, layer, role.origin).map_or(*name, Text)
        };
        let limits = [
            (
                "starts",
                role.starts.map(|roles| roles.iter().map(agent).collect()),
                "start",
                "agents",
                "",
            ),
            ("reads", role.reads, "read", "files", ""),
            ("writes", or_none(role.writes), "change", "files", ", apart from temp files"),
            ("commands", or_none(role.commands), "run", "commands", reading),
            ("skills", role.skills, "load", "skills", ""),
            ("mcp", role.mcp, "call", "MCP tools", ""),
            ("hosts", role.hosts, "contact", "network hosts", ", apart from this machine"),
        ];
        let is_trusted = self.policy.layers[layer].trusted;
        let mut lines = String::new();
        for (key, allowed, verb, things, apart) in limits {
            let Some(allowed) = allowed else { continue };
            lines += &match self.policy.in_words(allowed, layer, role.origin, is_trusted).as_str() {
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

pub fn is_file_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c))
}

pub fn description(role: &TeamRole) -> String {
    match role.description.trim() {
        "" => format!("The {} role.", role.name),
        text => text.to_owned(),
    }
}

/// Each value is written as JSON, which YAML reads too.
pub fn definition(folder: &Path, name: &str, fields: &Value, body: &str) -> Piece {
    let fields = fields.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    let lines: String = fields.map(|(key, value)| format!("{key}: {value}\n")).collect();
    Piece {
        path: folder.join(format!("agents/{name}.md")),
        content: Content::File(signed(&format!("{lines}---\n{body}").replace("\r\n", "\n"))),
    }
}

fn signed(rest: &str) -> String {
    let digest = &crate::text::digest([rest])[..DIGEST_LENGTH];
    format!("---\n{SIGNATURE}\n{DIGEST_LABEL}{digest}\n{rest}")
}

/// Whether this text, with LF line ends, is a definition as `sync` wrote it.
pub(super) fn is_unedited(text: &str) -> bool {
    text.splitn(4, '\n').nth(3).is_some_and(|rest| signed(rest) == text)
}

/// The unedited definitions beside these pieces whose role is gone. Another checkout may have
/// written them.
pub(super) fn left_over(agents: &AgentsFolder, pieces: &[Piece]) -> Vec<Claim> {
    let definitions = pieces.iter().filter(|piece| matches!(piece.content, Content::File(_)));
    let mut folders = Vec::from_iter(definitions.filter_map(|piece| piece.path.parent()));
    folders.dedup();
    let policy = agents.policy(HostName::ALL[0]);
    let names = Vec::from_iter(policy.placed_roles().filter_map(|role| policy.agent_name(role)));
    let mut claims = Vec::new();
    for folder in folders {
        for (name, kind) in agents.facts.list(&folder.to_string_lossy()) {
            let has_role = name.strip_suffix(".md").is_some_and(|name| names.contains(&name));
            let path = folder.join(name);
            let text = agents
                .facts
                .read(&path.to_string_lossy())
                .unwrap_or_default()
                .replace("\r\n", "\n");
            if kind == FileKind::File && !has_role && is_unedited(&text) {
                claims.push(Claim { path, part: Part::file(&text) });
            }
        }
    }
    claims
}
