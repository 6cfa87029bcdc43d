//! What a policy says about a team of agents: roles, milestones and ownership.

use super::condition::{Condition, Conditions, Patterns, Unknown};
use super::list::{Keys, List, Table, Text};
use super::policy::{Ceiling, Examples, Origin, Rule, Verdict};
use serde::{Deserialize, Serialize};

pub const ROLE_PREFIX: &str = "role.";
pub const TIER_PREFIX: &str = "tier:";
pub const ROUTING_PREFIX: &str = "routing:";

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
    /// What it is told as it starts. `{list:<name>}` stands for a list's entries.
    #[serde(default)]
    pub prompt: Text,
    /// `tier:<tier>`, `routing:<pair>.work` or `routing:<pair>.lead`, filled in when its dispatch
    /// names no model; `routing:work` is of the first pair. A model's own name is only for `sync`.
    pub model: Option<Text>,
    /// Filled in when its dispatch names none.
    pub effort: Option<Text>,
    /// The highest model tier that it may be started on.
    pub ceiling: Option<Ceiling>,
    /// The only roles that it may start or wake.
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
pub struct MarkedFile {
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

fn unless(allowed: Condition) -> Condition {
    Condition::Unless(List::from_iter([all([allowed])]))
}

/// Holds for what is among `everything`, but not `allowed`.
fn outside(about: fn(Patterns) -> Condition, everything: &[&str], allowed: Patterns) -> Conditions {
    all([about(list(everything.iter().copied())), unless(about(allowed))])
}

const READING: Text = Text("commands that only read, such as ls, cat, grep and git log");
const OTHERWISE: &str = "Do without it, or say in your answer what is needed.";

/// Such as "It may run: npm (except npm publish). ", or nothing if nothing is allowed.
fn permission(verb: &str, allowed: Patterns) -> String {
    let entries = |are_excepted: bool| {
        let chosen = allowed.iter().filter(|one| one.starts_with('!') == are_excepted);
        Vec::from_iter(chosen.map(|one| one.0.trim_start_matches('!'))).join(", ")
    };
    match (&*entries(false), &*entries(true)) {
        ("", "") => String::new(),
        ("", excepted) => format!("It may {verb} anything except {excepted}. "),
        (wanted, "") => format!("It may {verb}: {wanted}. "),
        (wanted, excepted) => format!("It may {verb}: {wanted} (except {excepted}). "),
    }
}

fn advice(verb: &str, allowed: Patterns) -> String {
    permission(verb, allowed) + OTHERWISE
}

impl TeamRole {
    /// The list `role.<name>` of its names, which an including file can redefine.
    pub fn names(&self) -> (Text, Patterns) {
        (
            format!("{ROLE_PREFIX}{}", self.name).into(),
            [self.name].into_iter().chain(self.also.iter().copied()).collect(),
        )
    }

    /// Whether its `model` is a tier or a side of a routing pair.
    pub fn names_a_seat(&self) -> bool {
        self.model.is_some_and(|it| it.starts_with(TIER_PREFIX) || it.starts_with(ROUTING_PREFIX))
    }

    /// `team` is every role of the same file.
    pub fn rules(&self, team: &[Self]) -> Vec<Rule> {
        let started = |key, what| Rule {
            reason: format!("The {} role has {what}.", self.name).into(),
            ..self.rule(key, all([Condition::Starts(self.reference())]))
        };
        let ceiling = self
            .ceiling
            .map(|_| Rule { ceiling: self.ceiling, ..started("ceiling", "its own ceiling") });
        let effort = self
            .effort
            .map(|_| Rule { effort: self.effort, ..started("effort", "a default effort") });
        let model = self
            .names_a_seat()
            .then(|| Rule { model: self.model, ..started("model", "a default model") });
        let rules = self.limits(team).into_iter().chain([ceiling, effort, model]);
        let mut rules: Vec<_> = rules.flatten().collect();
        // `check` judges them by all of the role's rules.
        rules.iter_mut().take(1).for_each(|first| first.examples = self.examples);
        rules
    }

    fn limits(&self, team: &[Self]) -> [Option<Rule>; 7] {
        use Condition::*;
        let or_none = |allowed: Option<Patterns>| allowed.or(self.read_only.then(List::default));
        [
            self.starts.map(|allowed| {
                let named = |name: &Text| {
                    let role = team.iter().find(|role| role.name == *name);
                    role.map_or(*name, |role| role.reference()[0])
                };
                let forbidden = outside(Starts, &["*"], allowed.iter().map(named).collect());
                let shown = |name: &Text| {
                    team.iter().find(|role| role.name == *name).map_or(*name, Self::in_advice)
                };
                let advice = advice("start", allowed.iter().map(shown).collect());
                self.limit("starts", "start", advice, [forbidden])
            }),
            self.reads.map(|allowed| {
                self.limit(
                    "reads",
                    "read",
                    advice("read", allowed),
                    [outside(Reads, &["/**"], allowed)],
                )
            }),
            or_none(self.writes).map(|allowed| {
                let forbidden = outside(Writes, &["/**", "!/dev/**", "!$TEMP/**"], allowed);
                self.limit("writes", "change", self.who_may_write(allowed, team), [forbidden])
            }),
            or_none(self.commands).map(|own| {
                let with = |reading| own.iter().copied().chain(self.read_only.then_some(reading));
                let allowed = with(Text("list:read-only-commands")).collect();
                let computed =
                    all([Condition::Unknown(List::from_iter([self::Unknown::ComputedCode]))]);
                self.limit(
                    "commands",
                    "run",
                    advice("run", with(READING).collect()),
                    [outside(Command, &["*"], allowed), computed],
                )
            }),
            self.skills.map(|allowed| {
                self.limit(
                    "skills",
                    "load",
                    advice("load", allowed),
                    [outside(Skill, &["*"], allowed)],
                )
            }),
            self.mcp.map(|allowed| {
                self.limit("mcp", "call", advice("call", allowed), [outside(Mcp, &["*"], allowed)])
            }),
            self.hosts.map(|allowed| {
                let contact = outside(Hosts, &["!list:trusted-hosts"], allowed);
                let search = all([Tool(list(["list:web-search-tools"])), unless(Hosts(allowed))]);
                self.limit("hosts", "reach", advice("reach", allowed), [contact, search])
            }),
        ]
    }

    fn limit(
        &self,
        key: &str,
        verb: &str,
        instead: String,
        forbidden: impl IntoIterator<Item = Conditions>,
    ) -> Rule {
        let when = all([
            Condition::Role(self.reference()),
            Condition::Any(forbidden.into_iter().collect()),
        ]);
        Rule {
            action: Verdict::Deny,
            reason: format!("The {} role may not {verb} {{subject}}.", self.name).into(),
            instead: instead.into(),
            ..self.rule(key, when)
        }
    }

    pub fn reference(&self) -> Patterns {
        list([format!("list:{ROLE_PREFIX}{}", self.name)])
    }

    /// A report puts the agent's name in place of the list, whose own name must then be one word.
    fn in_advice(&self) -> Text {
        if self.name.contains([' ', ',', ')', '.']) { self.name } else { self.reference()[0] }
    }

    fn rule(&self, key: &str, when: Conditions) -> Rule {
        let id = format!("{ROLE_PREFIX}{}.{key}", self.name).into();
        Rule { id, sealed: self.sealed, when, origin: self.origin, ..Rule::BLANK }
    }

    fn who_may_write(&self, allowed: Patterns, team: &[Self]) -> String {
        let others = |is_fit: fn(&Self) -> bool| {
            let fit = team.iter().filter(|role| role.name != self.name && is_fit(role));
            Some(Vec::from_iter(fit.map(|role| role.in_advice().0)).join(", "))
                .filter(|all| !all.is_empty())
        };
        let own = if allowed.is_empty() {
            "It is read-only. ".into()
        } else {
            permission("change", allowed)
        };
        let unlimited = others(|role| !role.read_only && role.writes.is_none());
        match (unlimited, others(|role| role.writes.is_some_and(|own| !own.is_empty()))) {
            (Some(roles), _) => format!("{own}Hand the change to one of: {roles}."),
            (None, Some(roles)) => format!("{own}Leave other files to one of: {roles}."),
            (None, None) => own + OTHERWISE,
        }
    }
}
