//! Budgets: whether one is spent, and what a call that goes ahead is charged.

mod account;
mod wording;

use super::decide::Judge;
use super::needs::Need;
use super::precedence::Ruling;
use super::{Placed, Policy};
use crate::data::built_in;
use crate::data::format::condition::Condition;
use crate::data::format::policy::{Budget, Override, Per, Rule, Verdict};
use crate::data::format::tiers::Tier;
use crate::model::budget::Charge;
use crate::model::call::{Action, BACKSTOP_TOOL, Call, Model};
use crate::model::decision::TeamUpdate;
use crate::model::effect::{Effect, Kind};
use crate::store::budget::SLOT_LIFETIME;
use crate::text::digest;
use account::{Account, Balance};
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

/// What the budgets that a call has met come to.
#[derive(Default)]
pub(super) struct Spending {
    pub update: TeamUpdate,
    /// For the report: each rule with how one of its budgets is spent.
    spent: Vec<(&'static str, String)>,
    /// Each budget with each command or dispatch that it has been charged for.
    counted: BTreeSet<String>,
}

impl Spending {
    pub fn explanation(&self, rule: &str) -> String {
        let own = self.spent.iter().filter(|(id, _)| *id == rule);
        own.flat_map(|(_, words)| [" ", words]).collect()
    }

    fn note_spent(&mut self, rule: &'static str, words: String) {
        if !self.spent.iter().any(|known| known.0 == rule && known.1 == words) {
            self.spent.push((rule, words));
        }
    }

    fn add(&mut self, charge: Charge, binds_to_a_budget: bool) {
        let charges = vec![charge];
        self.update.add_budgets(TeamUpdate { charges, binds_to_a_budget, ..TeamUpdate::default() });
    }
}

impl Budget {
    pub fn need(self) -> Option<Need> {
        let live = (self.per == Per::Live).then_some(Need::End);
        self.tokens.map(|_| Need::Tokens).or(live)
    }
}

fn is_listed(list: &str, name: &str) -> bool {
    built_in::list(list).iter().any(|listed| listed.0 == name)
}

fn hands_back(call: &Call) -> bool {
    let to = call.input.text("to").unwrap_or_default();
    let wakes_an_ancestor =
        matches!(call.action, Action::Start(_)) && call.caller.ancestors.contains(&to);
    wakes_an_ancestor
        || is_listed("hand-back-calls", &call.tool)
        || is_listed("hand-back-calls", &[&*call.tool, &to].join(" "))
}

impl Policy {
    /// Why the override's budget does not fit its rule.
    pub(super) fn budget_fault(
        &self,
        entry: Placed<Override>,
        rule: Placed<Rule>,
    ) -> Option<&'static str> {
        let budget = entry.item.budget?;
        Some(if !rule.item.is_countable() {
            "that rule stops no single calls that a budget could count; take `budget` out"
        } else if !self.only_loosens(entry, rule) {
            "a budget only limits what an override lets through; give a [[rule]] the budget instead"
        } else if budget.per == Per::Live && !rule.item.is_about_dispatches() {
            "that rule matches no dispatch; count per `turn`, `session` or `day`"
        } else {
            return None;
        })
    }

    /// Measured against the strictest that the rule can be, for any caller, above the override.
    fn only_loosens(&self, entry: Placed<Override>, rule: Placed<Rule>) -> bool {
        let mut action = rule.item.action;
        let mut ceiling = rule.item.ceiling.map_or(Tier::Top, |it| it.tier(Tier::Light));
        for above in self.overrides_of(rule).filter(|other| other.layer < entry.layer) {
            action = action.max(above.item.action.unwrap_or(action));
            ceiling = ceiling.min(above.item.ceiling.map_or(ceiling, |it| it.tier(Tier::Light)));
        }
        let wanted_action = entry.item.action.unwrap_or(action);
        let wanted_ceiling = entry.item.ceiling.map_or(ceiling, |it| it.tier(Tier::Top));
        wanted_action <= action
            && wanted_ceiling >= ceiling
            && (wanted_action, wanted_ceiling) != (action, ceiling)
    }

    /// Whether one of the user's budgets fits, of those that may concern this caller.
    fn follows(&self, call: &Call, fits: fn(Budget) -> bool) -> bool {
        let concerns = |budget: Option<Budget>, when: &[Condition]| {
            let is_for_others = when.contains(&Condition::Subagent(call.caller.agent.is_none()));
            budget.is_some_and(|it| fits(it) && (it.per != Per::Agent || !is_for_others))
        };
        self.files().filter(|(_, file)| file.is_for_a_team).any(|(_, file)| {
            file.rules.iter().any(|rule| concerns(rule.budget, &rule.when))
                || file.overrides.iter().any(|entry| concerns(entry.budget, &entry.when))
        })
    }

    pub fn counts_tokens_of(&self, call: &Call) -> bool {
        self.follows(call, |budget| budget.tokens.is_some())
    }

    /// Whether the caller's calls must keep its slot from lapsing. No built-in budget asks for that.
    pub fn keeps_slot_of(&self, call: &Call) -> bool {
        call.caller.agent.is_some() && self.follows(call, |budget| budget.per == Per::Live)
    }
}

impl Judge<'_> {
    /// The ruling on an effect that the rule matches, with the budgets of the rule and its overrides.
    pub(super) fn ruling_within_budgets(&self, rule: Placed<Rule>, effect: &Effect) -> Ruling {
        let (id, budgeted) = (rule.item.id.0, RefCell::new(Vec::new()));
        let plain = self.ruling_where(rule, effect, &|entry| {
            budgeted.borrow_mut().extend(entry.item.budget.map(|budget| (entry, budget)));
            entry.item.budget.is_none()
        });
        let unhindered = Ruling { action: Verdict::Allow, ..plain };
        if let Some(budget) = rule.item.budget.filter(|_| plain.action > Verdict::Allow) {
            if self.is_exempt(rule.item, budget, effect) {
                return unhindered;
            }
            let account = Account::of_rule(self.scene, rule.item, budget);
            let Some(balance) = self.balance(&account, effect) else { return unhindered };
            // Even a spent budget is charged, since a person may let the call through.
            self.charge(&account, &balance, effect);
            if !balance.is_spent() {
                return unhindered;
            }
            let mut spending = self.spending.borrow_mut();
            spending.note_spent(id, format!("The budget is spent: {}", balance.explained()));
            let is_overdrawn = budget.tokens.is_some()
                && plain.action == Verdict::Deny
                && !balance.is_lost
                && rule.item.is_only_about_the_caller();
            spending.update.overdrawn.extend(is_overdrawn.then_some(id));
        }
        let budgeted = budgeted.into_inner();
        if budgeted.is_empty() || !self.hinders(plain, effect) {
            return plain;
        }
        let mut open: Vec<(Placed<Override>, Account, Balance)> = Vec::new();
        for (entry, budget) in budgeted {
            if self.scene.policy.budget_fault(entry, rule).is_some() {
                continue;
            }
            let place = entry.item.origin;
            if matches!(effect.kind, Kind::Start(_)) && self.is_a_workflow() {
                let words = format!(
                    "The override at {place} has a budget, which cannot count a workflow's agents."
                );
                self.spending.borrow_mut().note_spent(id, words);
                continue;
            }
            let account = Account::of_override(self.scene, entry.item, budget);
            // What cannot be counted is not let through.
            let Some(balance) = self.balance(&account, effect) else { continue };
            // The parent's own hook has just paid for the dispatch that a backstop sees.
            if !balance.is_spent() || self.scene.call.tool == BACKSTOP_TOOL && balance.is_fresh() {
                open.push((entry, account, balance));
            } else {
                let words = format!("The override at {place} is spent: {}", balance.explained());
                self.spending.borrow_mut().note_spent(id, words);
            }
        }
        let ruling = self.ruling_where(rule, effect, &|entry| {
            entry.item.budget.is_none() || open.iter().any(|it| std::ptr::eq(it.0.item, entry.item))
        });
        if ruling.action >= plain.action && ruling.ceiling <= plain.ceiling {
            return Ruling { refused: ruling.refused, ..plain };
        }
        open.iter().for_each(|(_, account, balance)| self.charge(account, balance, effect));
        ruling
    }

    /// Handing back needs no tokens, and waking is no start, unless the rule is about waking.
    fn is_exempt(&self, rule: &Rule, budget: Budget, effect: &Effect) -> bool {
        if budget.tokens.is_some() {
            return hands_back(self.scene.call);
        }
        budget.per != Per::Live
            && matches!(&effect.kind, Kind::Start(dispatch) if dispatch.resumes.is_some())
            && !rule.has_condition(|one| matches!(one, Condition::Resumes(_)))
    }

    fn is_a_workflow(&self) -> bool {
        is_listed("workflow-tools", &self.scene.call.tool)
    }

    /// Names the command or dispatch that the effect is part of, for one budget.
    fn item(&self, account: &Account, effect: &Effect) -> String {
        let Some(run) = &effect.by else {
            // A workflow's dispatches are the kinds of agent that it may start.
            let is_one_agent = matches!(effect.kind, Kind::Start(_)) && !self.is_a_workflow();
            return format!("{} {}", account.key, if is_one_agent { self.dispatches } else { 0 });
        };
        // A command that is followed once for each possible folder is still one command.
        let written = run.words.first().and_then(|word| word.span.as_ref());
        let place = written.map_or(Rc::as_ptr(run) as usize, |span| span.start);
        let words = Vec::from_iter(run.words.iter().map(|word| word.text.plain()));
        format!("{} {place} {}", account.key, digest(words.iter().map(|word| &**word)))
    }

    fn balance(&self, account: &Account, effect: &Effect) -> Option<Balance> {
        let mut balance = account.balance(effect)?;
        let spending = self.spending.borrow();
        if let Some(own) = spending.update.charges.iter().find(|it| it.budget == account.key) {
            let is_counted = spending.counted.contains(&self.item(account, effect));
            balance.pending = own.count - u64::from(is_counted);
        }
        Some(balance)
    }

    /// An override is charged only for a call that needs it, which one within a ceiling does not.
    fn hinders(&self, ruling: Ruling, effect: &Effect) -> bool {
        let is_above = |ceiling, model: &Model| match model {
            Model::Known(id) => self.tiers().classify(id).is_some_and(|class| class.tier > ceiling),
            Model::Hidden => true,
            Model::Exempt => false,
        };
        ruling.action > Verdict::Allow
            && match (ruling.ceiling, &effect.kind) {
                (Some(ceiling), Kind::Start(dispatch)) => is_above(ceiling, &dispatch.model),
                _ => true,
            }
    }

    fn charge(&self, account: &Account, balance: &Balance, effect: &Effect) {
        let mut spending = self.spending.borrow_mut();
        if account.budget.tokens.is_some() {
            spending.update.relies_on_tokens = true;
        } else if !balance.is_paid && self.scene.call.tool != BACKSTOP_TOOL {
            let mut charge = account::charge(self.scene, &account.key, account.budget.per, effect);
            (charge.count, charge.is_built_in) = (balance.pending + 1, account.is_built_in);
            if account.is_built_in {
                // An older registration may never report that the user has spoken.
                charge.until = charge.until.min(charge.since + SLOT_LIFETIME);
            }
            spending.counted.insert(self.item(account, effect));
            spending.add(charge, !account.is_built_in);
        }
    }

    /// A slot in no budget, so that the dispatch's scope is freed whenever a slot would be.
    pub(super) fn follow_dispatch(&self, effect: &Effect) {
        if account::followed(self.scene, effect).is_some() {
            let charge = account::charge(self.scene, "", Per::Live, effect);
            self.spending.borrow_mut().add(charge, false);
        }
    }
}
