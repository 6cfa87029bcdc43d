//! A rule, and an override of one.

use super::super::condition::{Condition, Conditions, has, index_keys, topic};
use super::super::list::{Keys, List, Text};
use super::super::team::Owned;
use super::{Budget, Examples, Per};
use serde::{Deserialize, Serialize};

const NO_CONDITION: &str =
    "has no condition; add one such as `command`, or `tool = \"*\"` for every call";
pub const NEVER_TOGETHER: &str = "has conditions that never hold together; \
    take one out, or list them as `any = [{ … }, { … }]`";
const ONLY_MASKS: &str = "has `mask`, so it needs `action = \"rewrite\"` and no other rewrite";

#[derive(Clone, Copy, Debug, Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Allow,
    Warn,
    Rewrite,
    Ask,
    Deny,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord)]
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
    /// Rewrite: a role's `model`.
    #[serde(skip)]
    pub model: Option<Text>,
    /// Rewrite: a recursive search leaves out the files that other rules forbid reading.
    #[serde(default)]
    pub narrow_search: bool,
    /// Rewrite: a call of the native browser goes to playwright-cli.
    #[serde(default)]
    pub switch_browser: bool,
    /// Rewrite: regular expressions for secrets, which are masked in a call's output.
    #[serde(default)]
    pub mask: List<Text>,
    /// It objects when another live agent holds what the call uses.
    pub owns: Option<Owned>,
    /// It objects only when at least this many commands of one call match.
    pub times: Option<usize>,
    /// It objects only once this is spent.
    pub budget: Option<Budget>,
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
    /// It holds only until this is spent.
    pub budget: Option<Budget>,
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

impl Origin {
    pub fn is_built_in(&self) -> bool {
        self.file.starts_with("built-in:")
    }
}

impl Override {
    pub(super) fn budget_fault(&self) -> Option<&'static str> {
        self.budget?.fault().or(self.sealed.then_some(
            "has a budget, so its seal would end; put `sealed` in an override of its own",
        ))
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
        model: None,
        narrow_search: false,
        switch_browser: false,
        mask: List(&[]),
        owns: None,
        times: None,
        budget: None,
        examples: Examples { matching: List(&[]), passing: List(&[]) },
        when: Keys(List(&[])),
        origin: Origin { file: Text(""), line: 0 },
    };

    fn edits_command(&self) -> bool {
        self.to.is_some() || !self.add.is_empty()
    }

    /// Whether its objections are single calls, which a budget can count.
    pub fn is_countable(&self) -> bool {
        self.mask.is_empty()
            && self.owns.is_none()
            && !self.narrow_search
            && !self.has_condition(|one| matches!(one, Condition::Ends(_)))
    }

    pub fn has_condition(&self, fits: fn(&Condition) -> bool) -> bool {
        has(&self.when, fits)
    }

    /// Whether it matches every call of the agents that it concerns.
    pub fn is_only_about_the_caller(&self) -> bool {
        use Condition::{Any, Depth, Host, Meets, Role, Subagent, Tool, Unless};
        !self.has_condition(|one| match one {
            Host(_) | Subagent(_) | Depth(_) | Role(_) | Any(_) | Meets(_) | Unless(_) => false,
            Tool(tools) => tools.iter().any(|tool| tool.0 != "*"),
            _ => true,
        })
    }

    /// Whether all that it matches are dispatches.
    pub fn is_about_dispatches(&self) -> bool {
        self.ceiling.is_some()
            || self.effort.is_some()
            || self.model.is_some()
            || index_keys(&self.when).iter().any(|key| key == topic::START)
    }

    fn budget_fault(&self) -> Option<&'static str> {
        let budget = self.budget?;
        budget.fault().or(if !self.is_countable() {
            Some("cannot have a budget beside `ends`, `mask`, `owns` or `narrow_search`; take one out")
        } else if budget.per == Per::Live && !self.is_about_dispatches() {
            Some("counts live agents, but matches no dispatch; add `starts = \"*\"`")
        } else {
            None
        })
    }

    /// Where the rule is filed, or why it could never work.
    pub fn index_keys(&self) -> Result<Vec<String>, &'static str> {
        self.budget_fault().map_or(Ok(()), Err)?;
        let edits_dispatch =
            self.ceiling.is_some() || self.effort.is_some() || self.model.is_some();
        let rewrites =
            self.edits_command() || edits_dispatch || self.narrow_search || self.switch_browser;
        if !self.mask.is_empty() {
            let only_masks = self.action == Verdict::Rewrite && !rewrites && self.owns.is_none();
            only_masks.then(|| vec![topic::MASK.to_owned()]).ok_or(ONLY_MASKS)
        } else if self.action == Verdict::Rewrite && !rewrites {
            Err("does not say how to rewrite; add `to`, `add`, `ceiling` or `effort`")
        } else if edits_dispatch {
            Ok(vec![topic::START.to_owned()])
        } else if self.switch_browser {
            Ok(vec![topic::BROWSE.to_owned()])
        } else if self.narrow_search || self.owns.is_some() {
            Ok(Vec::new())
        } else {
            filed_under(self.when)
        }
    }
}

/// Where the conditions are filed, or why they could never hold.
pub(super) fn filed_under(when: Conditions) -> Result<Vec<String>, &'static str> {
    if when.is_empty() {
        return Err(NO_CONDITION);
    }
    let keys = index_keys(&when);
    if keys.is_empty() { Err(NEVER_TOGETHER) } else { Ok(keys) }
}
