//! Budgets: whether one is spent, and what a call that goes ahead is charged.

mod account;
mod wording;

use super::decide::Judge;
use super::needs::Need;
use super::precedence::Ruling;
use super::{Placed, Policy};
use crate::data::format::condition::Condition;
use crate::data::format::policy::{Budget, Override, Per, Rule, Verdict};
use crate::model::budget::Charge;
use crate::model::call::{BACKSTOP_TOOL, Call, Model};
use crate::model::decision::TeamUpdate;
use crate::model::effect::{Effect, Kind};
use account::{Account, Balance};
use std::cell::RefCell;

/// What the budgets that a call has met come to.
#[derive(Default)]
pub(super) struct Spending {
    pub update: TeamUpdate,
    /// For the report: each rule with how one of its budgets is spent.
    spent: Vec<(&'static str, String)>,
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

/// Why the override's budget does not fit its rule.
pub(super) fn override_fault(entry: &Override, rule: &Rule) -> Option<&'static str> {
    let budget = entry.budget?;
    let loosens =
        entry.action.is_some_and(|action| action < Verdict::Deny) || entry.ceiling.is_some();
    Some(if !rule.is_countable() {
        "that rule stops no single calls that a budget could count; take `budget` out"
    } else if !loosens {
        "a budget only limits what an override lets through; give a [[rule]] the budget instead"
    } else if budget.per == Per::Live && !rule.is_about_dispatches() {
        "that rule matches no dispatch; count per `turn`, `session` or `day`"
    } else {
        return None;
    })
}

impl Policy {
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
            let account = Account::of_rule(self.scene, rule.item, budget);
            let Some(balance) = account.balance(effect) else { return unhindered };
            // Even a spent budget is charged, since a person may let the call through.
            self.charge(&account, &balance, effect);
            if !balance.is_spent() {
                return unhindered;
            }
            let mut spending = self.spending.borrow_mut();
            spending.note_spent(id, format!("The budget is spent: {}", balance.explained()));
            let is_overdrawn = budget.tokens.is_some() && plain.action == Verdict::Deny;
            spending.update.overdrawn.extend(is_overdrawn.then_some(id));
        }
        let budgeted = budgeted.into_inner();
        if budgeted.is_empty() || !self.hinders(plain, effect) {
            return plain;
        }
        let mut open: Vec<(Placed<Override>, Account, Balance)> = Vec::new();
        for (entry, budget) in budgeted {
            let account = Account::of_override(self.scene, entry.item, budget);
            // What cannot be counted is not let through.
            let Some(balance) = account.balance(effect) else { continue };
            // The parent's own hook has just paid for the dispatch that a backstop sees.
            if !balance.is_spent() || self.scene.call.tool == BACKSTOP_TOOL && balance.is_fresh() {
                open.push((entry, account, balance));
            } else {
                let place = entry.item.origin;
                let words = format!("The override at {place} is spent: {}", balance.explained());
                self.spending.borrow_mut().note_spent(id, words);
            }
        }
        let ruling = self.ruling_where(rule, effect, &|entry| {
            entry.item.budget.is_none() || open.iter().any(|it| std::ptr::eq(it.0.item, entry.item))
        });
        if ruling.action < plain.action || ruling.ceiling > plain.ceiling {
            open.iter().for_each(|(_, account, balance)| self.charge(account, balance, effect));
        }
        ruling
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
        let is_due = !balance.is_paid && account.budget.most.is_some();
        if is_due && self.scene.call.tool != BACKSTOP_TOOL {
            let charge = account::charge(self.scene, &account.key, account.budget.per, effect);
            self.spending.borrow_mut().add(charge, !account.is_built_in);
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
