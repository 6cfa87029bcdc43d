//! A policy file.

use super::condition::{self, Condition, Conditions, Patterns, index_keys, topic};
use super::index::Index;
use super::list::{Keys, List, Table, Text};
use super::parse::{Document, ParseError, Section};
use super::team::{DispatchNames, Milestone, Owned, Resumed, TeamRole};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Allow,
    Rewrite,
    Ask,
    Deny,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize, PartialEq, Eq)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Ceiling {
    Light,
    Standard,
    High,
    Top,
    /// The tier of the agent that dispatches.
    Caller,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct PolicyFile {
    /// The format's version: 1.
    pub version: Option<u32>,
    /// Other policy files, relative to this one, and presets as `preset:<name>`.
    #[serde(default)]
    pub include: List<Text>,
    /// Named lists of patterns, used in a condition as `list:<name>`.
    #[serde(default)]
    pub lists: Table<Patterns>,
    #[serde(default, rename = "rule")]
    pub rules: List<Rule>,
    #[serde(default, rename = "override")]
    pub overrides: List<Override>,
    #[serde(default, rename = "role")]
    pub roles: List<TeamRole>,
    #[serde(default, rename = "milestone")]
    pub milestones: List<Milestone>,
    #[serde(default)]
    pub dispatch: DispatchNames,
    /// Whether it needs to know how agents are related.
    #[serde(skip)]
    pub is_for_a_team: bool,
    #[serde(skip)]
    pub index: Index,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Rule {
    /// Unique across all layers.
    pub id: Text,
    pub action: Verdict,
    /// No lower layer may loosen it.
    #[serde(default)]
    pub sealed: bool,
    /// Why the call is stopped. `{subject}` stands for what matched.
    #[serde(default)]
    pub reason: Text,
    /// What the agent should do instead.
    #[serde(default)]
    pub instead: Text,
    /// Rewrite: the words that replace those matched by `command`.
    pub to: Option<Text>,
    /// Rewrite: arguments to add to the command.
    #[serde(default)]
    pub add: List<Text>,
    /// Rewrite: the highest model tier that a started agent may run on.
    pub ceiling: Option<Ceiling>,
    /// Rewrite: the effort of a started agent whose dispatch names none.
    pub effort: Option<Text>,
    /// Rewrite: a recursive search leaves out the files that other rules forbid reading.
    #[serde(default)]
    pub narrow_search: bool,
    /// Rewrite: a call of the native browser goes to playwright-cli.
    #[serde(default)]
    pub switch_browser: bool,
    /// It objects when another live agent holds what the call uses.
    pub owns: Option<Owned>,
    /// It objects only when at least this many commands of one call match.
    pub times: Option<usize>,
    #[serde(default)]
    pub examples: Examples,
    #[serde(default)]
    pub when: Conditions,
    #[serde(skip)]
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Override {
    /// The id of a rule in this layer or a higher one.
    pub rule: Text,
    pub action: Option<Verdict>,
    /// A new ceiling for a rule that has one.
    pub ceiling: Option<Ceiling>,
    /// Seals the rule against the layers below this one.
    #[serde(default)]
    pub sealed: bool,
    /// Required: why the rule does not fit here.
    #[serde(default)]
    pub reason: Text,
    #[serde(default)]
    pub when: Conditions,
    #[serde(skip)]
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Origin {
    pub file: Text,
    pub line: usize,
}

/// Calls that `hx-hook check` judges.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Examples {
    /// Calls that the rule must match.
    #[serde(rename = "match")]
    pub matching: List<Example>,
    /// Calls that it must leave alone.
    #[serde(rename = "pass")]
    pub passing: List<Example>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged, expecting = "a shell command, or a table with the keys of an example call")]
#[allow(clippy::large_enum_variant, reason = "a static table cannot hold a box")]
pub enum Example {
    Shell(Text),
    Described(ExampleCall),
}

/// A call of any kind, with who makes it and the files that exist.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct ExampleCall {
    pub command: Option<Text>,
    pub powershell: Option<Text>,
    pub read: Option<Text>,
    pub write: Option<Text>,
    pub fetch: Option<Text>,
    pub skill: Option<Text>,
    /// As `server/tool`.
    pub mcp: Option<Text>,
    /// An address to open in the native browser.
    pub browse: Option<Text>,
    /// Whether that browser has failed as not connected.
    pub disconnected: bool,
    /// The role to dispatch, or "" for a dispatch that names none.
    pub start: Option<Text>,
    /// The dispatch's prompt, or the text that is written.
    pub text: Option<Text>,
    /// The model that the dispatch names.
    pub model: Option<Text>,
    /// The effort that the dispatch names.
    pub effort: Option<Text>,
    pub tool: Option<Text>,
    /// The caller's role.
    pub role: Option<Text>,
    /// The caller's id, where two agents of one role take part.
    pub agent: Option<Text>,
    /// How far below the root the caller is.
    pub depth: Option<u32>,
    /// Whom the dispatch wakes.
    pub resumes: Option<Resumed>,
    /// The last message of the caller, who ends.
    pub ends: Option<Text>,
    /// Calls that the session has made before.
    pub after: List<Example>,
    /// Files to put in the sample project first, by relative path.
    pub files: Table<Text>,
}

const NO_CONDITION: &str =
    "has no condition; add one such as `command`, or `tool = \"*\"` for every call";
const NEVER_TOGETHER: &str =
    "has conditions that never hold together; list them as `any = [{ … }, { … }]`";

const NESTED: &[&str] = &["any", "unless"];
const RULE: Section = Section {
    name: "rule",
    own_keys: &[
        "id",
        "action",
        "sealed",
        "reason",
        "instead",
        "to",
        "add",
        "ceiling",
        "effort",
        "narrow_search",
        "switch_browser",
        "owns",
        "times",
        "examples",
    ],
    rest: "when",
    nested: NESTED,
};
const OVERRIDE: Section = Section {
    name: "override",
    own_keys: &["rule", "action", "ceiling", "sealed", "reason"],
    rest: "when",
    nested: NESTED,
};

const MILESTONE: Section =
    Section { name: "milestone", own_keys: &["name", "undo"], rest: "when", nested: NESTED };

impl PolicyFile {
    pub fn parse(text: &str, file: Text) -> Result<Self, ParseError> {
        let mut document = Document::parse(text)?;
        let origins = |lines: Vec<usize>| lines.into_iter().map(move |line| Origin { file, line });
        let rule_origins = origins(document.gather(&RULE));
        let override_origins = origins(document.gather(&OVERRIDE));
        let milestone_origins = origins(document.gather(&MILESTONE));
        let role_origins = origins(document.lines_of("role"));
        let version_line = document.line_of("version");
        let parsed: Self = document.finish()?;
        if let Some(version) = parsed.version.filter(|&version| version != 1) {
            let message =
                format!("version {version} is not supported; this hx-hook reads version 1");
            return Err(ParseError { line: version_line, message });
        }
        let rules = parsed.rules.iter().zip(rule_origins);
        let overrides = parsed.overrides.iter().zip(override_origins);
        let milestones = parsed.milestones.iter().zip(milestone_origins);
        let roles: List<_> = parsed
            .roles
            .iter()
            .zip(role_origins)
            .map(|(&role, origin)| TeamRole { origin, ..role })
            .collect();
        let rules = rules.map(|(&rule, origin)| Rule { origin, ..rule });
        Self {
            rules: rules.chain(roles.iter().flat_map(|role| role.rules(&roles))).collect(),
            lists: Table(
                parsed
                    .lists
                    .entries()
                    .iter()
                    .copied()
                    .chain(roles.iter().map(TeamRole::names))
                    .collect(),
            ),
            milestones: milestones.map(|(&entry, origin)| Milestone { origin, ..entry }).collect(),
            roles,
            overrides: overrides.map(|(&entry, origin)| Override { origin, ..entry }).collect(),
            ..parsed
        }
        .indexed()
    }

    pub fn indexed(self) -> Result<Self, ParseError> {
        let mut entries = Vec::new();
        for (at, rule) in self.rules.iter().enumerate() {
            let fault = |problem| ParseError {
                line: rule.origin.line,
                message: format!("rule `{}` {problem}", rule.id),
            };
            let keys = rule.index_keys().map_err(fault)?;
            entries.extend(keys.into_iter().map(|key| (key, at)));
        }
        for Milestone { name, when, origin, .. } in self.milestones.iter() {
            let problem = match () {
                () if when.is_empty() => NO_CONDITION,
                () if index_keys(when).is_empty() => NEVER_TOGETHER,
                () => continue,
            };
            return Err(ParseError {
                line: origin.line,
                message: format!("milestone `{name}` {problem}"),
            });
        }
        Ok(Self {
            index: Index::new(entries.into_iter()),
            is_for_a_team: self.uses_team_features(),
            ..self
        })
    }

    /// Of every rule, override and milestone.
    pub fn conditions(&self) -> impl Iterator<Item = (Origin, Conditions)> {
        let rules = self.rules.iter().map(|rule| (rule.origin, rule.when));
        let overrides = self.overrides.iter().map(|entry| (entry.origin, entry.when));
        rules.chain(overrides).chain(self.milestones.iter().map(|entry| (entry.origin, entry.when)))
    }

    /// Whether it is a preset or the built-in rules.
    pub fn is_shipped(&self) -> bool {
        self.rules.first().is_some_and(|rule| !rule.origin.file.starts_with('/'))
    }

    fn uses_team_features(&self) -> bool {
        let names_dispatches =
            !self.dispatch.models.entries().is_empty() || self.dispatch.role_label.is_some();
        let mut uses = names_dispatches || !self.milestones.is_empty() || !self.roles.is_empty();
        for rule in self.rules.iter() {
            uses |= rule.owns.is_some();
            condition::for_each(&rule.when, &mut |one| {
                uses |= matches!(one, Condition::Depth(_) | Condition::Resumes(_))
            });
        }
        uses
    }
}

impl Rule {
    pub const BLANK: Self = Self {
        id: Text(""),
        action: Verdict::Rewrite,
        sealed: false,
        reason: Text(""),
        instead: Text(""),
        to: None,
        add: List(&[]),
        ceiling: None,
        effort: None,
        narrow_search: false,
        switch_browser: false,
        owns: None,
        times: None,
        examples: Examples { matching: List(&[]), passing: List(&[]) },
        when: Keys(List(&[])),
        origin: Origin { file: Text(""), line: 0 },
    };
    pub fn edits_command(&self) -> bool {
        self.to.is_some() || !self.add.is_empty()
    }

    /// Where the rule is filed, or why it could never work.
    fn index_keys(&self) -> Result<Vec<String>, &'static str> {
        let edits_dispatch = self.ceiling.is_some() || self.effort.is_some();
        let rewrites =
            self.edits_command() || edits_dispatch || self.narrow_search || self.switch_browser;
        let keys = index_keys(&self.when);
        if self.action == Verdict::Rewrite && !rewrites {
            Err("does not say how to rewrite; add `to`, `add`, `ceiling` or `effort`")
        } else if edits_dispatch {
            Ok(vec![topic::START.to_owned()])
        } else if self.switch_browser {
            Ok(vec![topic::BROWSE.to_owned()])
        } else if self.narrow_search || self.owns.is_some() {
            Ok(Vec::new())
        } else if self.when.is_empty() {
            Err(NO_CONDITION)
        } else if keys.is_empty() {
            Err(NEVER_TOGETHER)
        } else {
            Ok(keys)
        }
    }
}
