//! Whether a host has what the policy's roles name, and reveals what its team rules need.

use crate::data::format::condition::{Condition, Patterns};
use crate::data::format::policy::Rule;
use crate::data::format::team::{ROLE_PREFIX, TeamRole};
use crate::hosts::Host;
use crate::machine::Facts;
use crate::machine::system::System;
use crate::policy::needs::Need;
use crate::policy::{LayerKind, Placed, Policy};
use crate::setup::HostSetup;
use crate::setup::checkup::Checkup;
use crate::setup::inventory::{Inventory, Names};
use crate::setup::machine::Machine;
use crate::setup::sync::roles::is_file_name;
use crate::text::wildcard;
use std::collections::{BTreeMap, BTreeSet};

pub fn examine(setup: &dyn HostSetup, machine: &Machine, checkup: &mut Checkup) {
    let host = Host::named(setup.host());
    // An orchestrator's agents are examined with their own hosts.
    if !setup.has_own_agents() {
        return;
    }
    let system = System::new();
    let cwd = std::env::current_dir()
        .map_or(system.home().into(), |cwd| cwd.to_string_lossy().into_owned());
    let policy = Policy::load(&host.situation_in(&cwd), &system);
    note_unenforced(&policy, host, checkup);
    let instructions = setup.instruction_file(machine);
    if let Some(folder) = instructions.as_deref().and_then(|file| file.parent()?.to_str())
        && host.shows.contains(&Need::Caller)
        && policy.roles().next().is_some()
    {
        let inventory = Inventory::of(&setup.places(), folder, &cwd, &system);
        report_missing_roles(&policy, host, &inventory.agents, folder, checkup);
        note_missing_tools(&policy, &inventory, checkup);
    }
}

fn joined<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    Vec::from_iter(BTreeSet::from_iter(names)).join(", ")
}

fn note_unenforced(policy: &Policy, host: &Host, checkup: &mut Checkup) {
    let is_for_host = |rule: &Rule| {
        rule.when
            .iter()
            .all(|one| !matches!(one, Condition::Host(hosts) if !hosts.contains(&host.name)))
    };
    let mut unenforced = BTreeMap::<_, Vec<_>>::new();
    let is_the_users = |&rule: &Placed<Rule>| {
        !rule.item.origin.is_built_in()
            || policy.overrides_of(rule).any(|entry| entry.item.budget.is_some())
    };
    let mut unended = Vec::new();
    for rule in policy.rules().filter(|rule| is_the_users(rule) && is_for_host(rule.item)) {
        let id = rule.item.id.0;
        if let Some(need) = policy.needs(rule).into_iter().find(|&need| !host.shows.contains(&need))
        {
            let shown = if id.starts_with(ROLE_PREFIX) { "every role's limits" } else { id };
            unenforced.entry(need).or_default().push(shown);
        } else if rule.item.budget.is_some_and(|budget| budget.tokens.is_some())
            && rule.item.is_only_about_the_caller()
        {
            unended.push(id);
        }
    }
    if !unended.is_empty() && !host.protocol.followed().can_end_agents() {
        checkup.note(format!(
            "an agent over its tokens has its calls refused, but this host cannot end it: {}",
            joined(unended)
        ));
    }
    for (need, rules) in unenforced {
        let hidden = match need {
            Need::Caller | Need::UnloggedContext => "which agent makes a call",
            Need::Depth => "an agent's depth",
            Need::Waking => "whom a message wakes",
            Need::Said => "what an agent has said",
            Need::End => "an agent's end",
            Need::Tokens => "the tokens that an agent uses",
        };
        checkup.note(format!(
            "not enforced, as this host does not reveal {hidden}: {}",
            joined(rules)
        ));
    }
}

fn report_missing_roles(
    policy: &Policy,
    host: &Host,
    agents: &Names,
    folder: &str,
    checkup: &mut Checkup,
) {
    let spelled = |role: Placed<TeamRole>, patterns| literals(policy, role, patterns);
    let mut missing = BTreeMap::<_, Vec<_>>::new();
    for role in policy.placed_roles() {
        let names = spelled(role, role.item.reference());
        // The top-level agent needs no definition.
        if let Some(&name) =
            names.first().filter(|_| !names.iter().any(|&name| name == "main" || agents.has(name)))
        {
            let by_sync = host.setup.gets_roles()
                && policy.layers[role.layer].kind != LayerKind::Project
                && policy.agent_name(role).is_some_and(is_file_name);
            missing.entry(by_sync).or_default().push(name);
        }
        let is_role = |name: &str| policy.roles().any(|role| role.name.eq_ignore_ascii_case(name));
        let started = spelled(role, role.item.starts.unwrap_or_default());
        let unknown = started.into_iter().filter(|name| !is_role(name) && !agents.has(name));
        unknown.for_each(|name| missing.entry(false).or_default().push(name));
    }
    if missing.is_empty() {
        checkup.fine("it has an agent for each role of the policy");
    }
    for (by_sync, names) in missing {
        let fix = if by_sync {
            "run `hx-hook sync`".to_owned()
        } else {
            format!(
                "define each in {folder}/agents or in the project, or correct the name in the \
                 policy"
            )
        };
        checkup.fault(format!("it has no agent for the policy's roles: {}", joined(names)), fix);
    }
}

/// A role works without them, so these are no faults.
fn note_missing_tools(policy: &Policy, inventory: &Inventory, checkup: &mut Checkup) {
    let (mut skills, mut servers) = (Vec::new(), Vec::new());
    for role in policy.placed_roles() {
        skills.extend(literals(policy, role, role.item.skills.unwrap_or_default()));
        let tools = wanted(policy, role, role.item.mcp.unwrap_or_default());
        servers
            .extend(tools.into_iter().filter_map(|tool| tool.split('/').next()).filter(is_literal));
    }
    // A name with a colon is a plugin's, whose files are not looked for.
    skills.retain(|name| !name.contains(':') && !inventory.skills.has(name));
    servers.retain(|name| !inventory.servers.has(name));
    let kinds = [
        ("skills", skills, "put each in ~/.agents/skills and run `hx-hook sync`"),
        ("MCP servers", servers, "add each to the host's configuration"),
    ];
    for (kind, names, fix) in kinds.into_iter().filter(|(_, names, _)| !names.is_empty()) {
        checkup.note(format!(
            "it lacks {kind} that roles may use: {}; {fix}, or take it out of the policy",
            joined(names)
        ));
    }
}

fn is_literal(pattern: &&str) -> bool {
    !pattern.contains(wildcard::SPECIAL)
}

fn literals(policy: &Policy, role: Placed<TeamRole>, patterns: Patterns) -> Vec<&'static str> {
    wanted(policy, role, patterns).into_iter().filter(is_literal).collect()
}

/// The patterns with their lists spelled out, apart from those that exclude.
fn wanted(policy: &Policy, role: Placed<TeamRole>, patterns: Patterns) -> Vec<&'static str> {
    if policy.spelled_out(patterns, role.layer, role.item.origin).is_err() {
        return Vec::new();
    }
    let spelled = |pattern: &'static str| match pattern.strip_prefix("list:") {
        Some(name) => wanted(
            policy,
            role,
            policy.list(name, role.layer, role.item.origin).unwrap_or_default(),
        ),
        None => vec![pattern],
    };
    patterns
        .0
        .iter()
        .map(|one| one.0)
        .filter(|one| !one.starts_with('!'))
        .flat_map(spelled)
        .collect()
}
