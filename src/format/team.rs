//! What a policy says about a team of agents: roles, milestones and ownership.

use super::condition::{Condition, Conditions, Patterns, Unknown};
use super::list::{Keys, List, Table, Text};
use super::policy::{Ceiling, Examples, Origin, Rule, Verdict};
use serde::{Deserialize, Serialize};

pub const ROLE_PREFIX: &str = "role.";

/// Each limit that is set becomes a rule with the id `role.<name>.<limit>`.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct TeamRole {
    pub name: Text,
    /// Other names that hosts have for it.
    #[serde(default)]
    pub also: List<Text>,
    /// For the agent definition that `sync` writes.
    #[serde(default)]
    pub description: Text,
    /// For the agent definition that `sync` writes.
    pub model: Option<Text>,
    /// Filled in when its dispatch names none.
    pub effort: Option<Text>,
    /// The highest model tier that it may be started on.
    pub ceiling: Option<Ceiling>,
    /// The only roles that it may start.
    pub starts: Option<Patterns>,
    /// It writes nothing but `writes`, and runs only reading commands and `commands`.
    #[serde(default)]
    pub read_only: bool,
    /// The only files that it may read.
    pub reads: Option<Patterns>,
    /// The only files that it may change, apart from temp files.
    pub writes: Option<Patterns>,
    /// The only commands that it may run.
    pub commands: Option<Patterns>,
    /// The only skills that it may load.
    pub skills: Option<Patterns>,
    /// The only MCP tools that it may call, as `server/tool`.
    pub mcp: Option<Patterns>,
    /// The only network hosts that it may contact, apart from this machine.
    pub hosts: Option<Patterns>,
    #[serde(default)]
    pub sealed: bool,
    /// Calls that this role makes.
    #[serde(default)]
    pub examples: Examples,
    #[serde(skip)]
    pub origin: Origin,
}

/// A point that a session reaches when a call meets the conditions.
#[derive(Clone, Copy, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Milestone {
    pub name: Text,
    /// Such a call takes the milestone back.
    #[serde(default)]
    pub undo: bool,
    #[serde(default)]
    pub when: Conditions,
    #[serde(skip)]
    pub origin: Origin,
}

/// For hosts whose dispatches name neither model nor role.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct DispatchNames {
    /// The model that each dispatch tool runs its agents on.
    pub models: Table<Text>,
    /// The label, such as `role`, before the role's name on a prompt's first line.
    pub role_label: Option<Text>,
}

/// What one agent at a time may hold.
#[derive(Clone, Copy, Debug, Deserialize, Serialize, PartialEq)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Owned {
    /// The paths on its dispatch's `write_set:` line.
    DeclaredScope,
    /// Each file that it is the first to write.
    WrittenFile,
    /// Each `playwright-cli` session that it is the first to use.
    BrowserSession,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Resumed {
    /// The dispatch starts a new agent.
    Nobody,
    /// An agent above the caller.
    Ancestor,
    /// Any other earlier agent.
    Other,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Mark {
    /// Of several matching files, the latest counts.
    pub file: Patterns,
    /// A regular expression.
    pub text: Patterns,
}

fn list<S: Into<String>>(items: impl IntoIterator<Item = S>) -> Patterns {
    items.into_iter().map(|item| Text::from(item.into())).collect()
}

fn all(conditions: impl IntoIterator<Item = Condition>) -> Conditions {
    let mut sorted = Vec::from_iter(conditions);
    sorted.sort_unstable();
    Keys(sorted.into_iter().collect())
}

impl TeamRole {
    /// The list `role.<name>` of its names, which an including file can redefine.
    pub fn names(&self) -> (Text, Patterns) {
        (
            format!("{ROLE_PREFIX}{}", self.name).into(),
            [self.name].into_iter().chain(self.also.iter().copied()).collect(),
        )
    }

    /// `team` is every role of the same file.
    pub fn rules(&self, team: &[Self]) -> Vec<Rule> {
        use Condition::*;
        let mut rules = Vec::new();
        let anything = || list(["*"]);
        let unless = |allowed| Unless(List::from_iter([all([allowed])]));
        let only = |allowed: Patterns| match allowed.is_empty() {
            true => "Hand that work back.".to_owned(),
            false => format!(
                "It may use: {}.",
                allowed.iter().map(|one| one.0).collect::<Vec<_>>().join(", ")
            ),
        };
        let mut limit = |key: &str, verb: &str, instead: String, forbidden: Vec<Conditions>| {
            rules.push(Rule {
                action: Verdict::Deny,
                reason: format!("The {} role may not {verb} {{subject}}.", self.name).into(),
                instead: instead.into(),
                ..self
                    .rule(key, all([Role(self.reference()), Any(forbidden.into_iter().collect())]))
            });
        };
        if let Some(allowed) = self.starts {
            let named = |name: &Text| {
                team.iter()
                    .find(|role| role.name == *name)
                    .map_or(*name, |role| role.reference()[0])
            };
            let is_fresh = Resumes(List::from_iter([Resumed::Nobody]));
            let forbidden = all([
                Starts(anything()),
                is_fresh,
                unless(Starts(allowed.iter().map(named).collect())),
            ]);
            limit(
                "starts",
                "start",
                only(allowed)
                    .replace("Hand that work back", "Do the work yourself, or hand it back"),
                vec![forbidden],
            );
        }
        if let Some(allowed) = self.reads {
            limit(
                "reads",
                "read",
                only(allowed),
                vec![all([Reads(list(["/**"])), unless(Reads(allowed))])],
            );
        }
        if let Some(allowed) = self.writes.or(self.read_only.then(List::default)) {
            let forbidden =
                all([Writes(list(["/**", "!/dev/**", "!$TEMP/**"])), unless(Writes(allowed))]);
            limit("writes", "change", self.who_may_write(allowed, team), vec![forbidden]);
        }
        if let Some(own) = self.commands.or(self.read_only.then(List::default)) {
            let allowed = own
                .iter()
                .copied()
                .chain(self.read_only.then_some(Text("list:read-only-commands")))
                .collect();
            let computed =
                all([Condition::Unknown(List::from_iter([self::Unknown::ComputedCode]))]);
            limit(
                "commands",
                "run",
                only(allowed),
                vec![all([Command(anything()), unless(Command(allowed))]), computed],
            );
        }
        if let Some(allowed) = self.skills {
            limit(
                "skills",
                "load",
                only(allowed),
                vec![all([Skill(anything()), unless(Skill(allowed))])],
            );
        }
        if let Some(allowed) = self.mcp {
            limit("mcp", "call", only(allowed), vec![all([Mcp(anything()), unless(Mcp(allowed))])]);
        }
        if let Some(allowed) = self.hosts {
            let contact = all([Hosts(list(["!list:trusted-hosts"])), unless(Hosts(allowed))]);
            limit(
                "hosts",
                "reach",
                only(allowed),
                vec![contact, all([Tool(list(["list:web-search-tools"]))])],
            );
        }
        let started = |key, what| Rule {
            reason: format!("The {} role has {what}.", self.name).into(),
            ..self.rule(key, all([Starts(self.reference())]))
        };
        rules.extend(
            self.ceiling
                .map(|_| Rule { ceiling: self.ceiling, ..started("ceiling", "its own ceiling") }),
        );
        rules.extend(
            self.effort
                .map(|_| Rule { effort: self.effort, ..started("effort", "a default effort") }),
        );
        // `check` judges them by all of the role's rules.
        rules.iter_mut().take(1).for_each(|first| first.examples = self.examples);
        rules
    }

    fn reference(&self) -> Patterns {
        list([format!("list:{ROLE_PREFIX}{}", self.name)])
    }

    fn rule(&self, key: &str, when: Conditions) -> Rule {
        let id = format!("{ROLE_PREFIX}{}.{key}", self.name).into();
        Rule { id, sealed: self.sealed, when, origin: self.origin, ..Rule::BLANK }
    }

    fn who_may_write(&self, allowed: Patterns, team: &[Self]) -> String {
        let writes = |role: &&Self| {
            role.name != self.name
                && !role.read_only
                && role.writes.is_none_or(|own| !own.is_empty())
        };
        let others: Vec<_> = team.iter().filter(writes).map(|role| role.name.0).collect();
        let own: Vec<_> = allowed.iter().map(|pattern| pattern.0).collect();
        let own = if own.is_empty() {
            "It is read-only.".to_owned()
        } else {
            format!("It may change: {}.", own.join(", "))
        };
        if others.is_empty() {
            own
        } else {
            format!("{own} Hand the change to one of: {}.", others.join(", "))
        }
    }
}
