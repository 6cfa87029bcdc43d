//! A policy file.

mod budget;
mod example;
mod rule;
mod undo;

pub use budget::{Budget, Per};
pub use example::*;
pub use rule::{Ceiling, NEVER_TOGETHER, Origin, Override, Rule, Verdict};
pub use undo::UndoSettings;

use super::condition::{self, Condition, Conditions, Patterns};
use super::index::Index;
use super::list::{List, Table, Text};
use super::parse::{Document, ParseError, Section};
use super::team::{DispatchNames, Milestone, TeamRole};
use serde::Deserialize;

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct PolicyFile {
    /// The format's version: 1.
    pub version: Option<u32>,
    /// Other policy files, relative to this one, and presets as `preset:<name>`.
    #[serde(default)]
    pub include: List<Text>,
    /// What the top-level agent is told as it starts. `{list:<name>}` stands for a list's entries.
    #[serde(default)]
    pub briefing: Text,
    #[serde(skip)]
    pub briefing_origin: Origin,
    /// Named lists of patterns, used in a condition as `list:<name>`.
    #[serde(default)]
    pub lists: Table<Patterns>,
    /// Named sets of conditions, used in this file as `meets = "<name>"`.
    #[serde(default, rename = "conditions")]
    pub named: Table<Conditions>,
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
    pub undo: Option<UndoSettings>,
    /// Whether it needs to know how agents are related.
    #[serde(skip)]
    pub is_for_a_team: bool,
    #[serde(skip)]
    pub index: Index,
}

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
        "mask",
        "owns",
        "times",
        "budget",
        "examples",
    ],
    rest: "when",
    nested: NESTED,
};
const OVERRIDE: Section = Section {
    name: "override",
    own_keys: &["rule", "action", "ceiling", "sealed", "reason", "budget"],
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
        let briefing_origin = Origin { file, line: document.line_of("briefing") };
        document.gather_named("conditions", NESTED);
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
        let lists = parsed.lists.entries().iter().copied().chain(roles.iter().map(TeamRole::names));
        Self {
            rules: rules.chain(roles.iter().flat_map(|role| role.rules(&roles))).collect(),
            lists: Table(lists.collect()),
            briefing_origin,
            milestones: milestones.map(|(&entry, origin)| Milestone { origin, ..entry }).collect(),
            roles,
            overrides: overrides.map(|(&entry, origin)| Override { origin, ..entry }).collect(),
            ..parsed
        }
        .with_names_filled_in()?
        .indexed()
    }

    fn with_names_filled_in(self) -> Result<Self, ParseError> {
        if !self.conditions().any(|(_, when)| when.use_names()) {
            return Ok(self);
        }
        let fill = |when: &mut Conditions, Origin { line, .. }| {
            self.named.fill_in(when).map_err(|message| ParseError { line, message })
        };
        let (rules, overrides) = (self.rules.to_vec().leak(), self.overrides.to_vec().leak());
        let milestones = self.milestones.to_vec().leak();
        rules.iter_mut().try_for_each(|one| fill(&mut one.when, one.origin))?;
        overrides.iter_mut().try_for_each(|one| fill(&mut one.when, one.origin))?;
        milestones.iter_mut().try_for_each(|one| fill(&mut one.when, one.origin))?;
        Ok(Self {
            rules: List(rules),
            overrides: List(overrides),
            milestones: List(milestones),
            ..self
        })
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
        for entry in self.overrides.iter() {
            if let Some(problem) = entry.budget_fault() {
                let message = format!("the override of `{}` {problem}", entry.rule);
                return Err(ParseError { line: entry.origin.line, message });
            }
        }
        for Milestone { name, when, origin, .. } in self.milestones.iter() {
            rule::filed_under(*when).map_err(|problem| ParseError {
                line: origin.line,
                message: format!("milestone `{name}` {problem}"),
            })?;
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

    /// Whether `[dispatch]` tells anything.
    pub fn names_dispatches(&self) -> bool {
        !self.dispatch.models.entries().is_empty() || self.dispatch.role_label.is_some()
    }

    fn uses_team_features(&self) -> bool {
        let mut uses =
            self.names_dispatches() || !self.milestones.is_empty() || !self.roles.is_empty();
        for rule in self.rules.iter() {
            uses |= rule.owns.is_some();
            uses |= rule.budget.is_some_and(Budget::follows_agents) && !rule.origin.is_built_in();
            condition::for_each(&rule.when, &mut |one| {
                uses |= matches!(one, Condition::Depth(_) | Condition::Resumes(_))
            });
        }
        uses || self.overrides.iter().any(|entry| entry.budget.is_some_and(Budget::follows_agents))
    }
}
