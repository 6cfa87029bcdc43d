//! Adds up the log's lines, day by day.

use crate::commands::log::clock::{Day, LocalTime};
use crate::commands::log::wording::UNKNOWN_MODEL;
use crate::hosts::situation_of;
use crate::model::decision::{CODE_LABEL, Verdict};
use crate::policy::Situation;
use crate::store::approval::Approval;
use crate::store::asks::{Answered, is_correction};
use crate::store::log::Record;
use crate::text::order;
use serde_json::{Map, Value, json};
use std::collections::{BTreeMap, BTreeSet};

/// Older lines count with the oldest day.
const MOST_DAYS: i64 = 366;
const NO_RULE: &str = "(no rule)";

/// A count for each day, from today backwards.
#[derive(Clone, Default)]
pub struct ByDay(pub Vec<u64>);

impl ByDay {
    pub fn add(&mut self, age: usize, count: u64) {
        self.0.resize(self.0.len().max(age + 1), 0);
        self.0[age] = self.0[age].saturating_add(count);
    }

    pub fn total(&self) -> u64 {
        self.0.iter().copied().fold(0, u64::saturating_add)
    }
}

/// The stops of one rule, or the tokens of one model.
#[derive(Default)]
pub struct Portion {
    pub name: String,
    pub counts: ByDay,
    pub denied: u64,
    pub answered_yes: u64,
    pub declined: u64,
    pub approved_by_code: u64,
    /// Where the rule was last approved, which tells whose rule it is.
    pub approved_in: Option<Situation>,
}

impl Portion {
    pub fn approved(&self) -> u64 {
        self.answered_yes + self.approved_by_code
    }

    /// The asks whose end is not in the log.
    pub fn open(&self) -> u64 {
        self.counts.total().saturating_sub(self.denied + self.approved() + self.declined)
    }

    pub fn take_in(&mut self, other: &Self) {
        other.counts.0.iter().enumerate().for_each(|(age, &count)| self.counts.add(age, count));
        self.denied += other.denied;
        self.answered_yes += other.answered_yes;
        self.declined += other.declined;
        self.approved_by_code += other.approved_by_code;
    }
}

#[derive(Default)]
pub struct Totals {
    pub today: Day,
    /// From the oldest line's day to today. Without a line it is 0.
    pub days: usize,
    pub calls: ByDay,
    pub rules: Vec<Portion>,
    pub warned: ByDay,
    pub saved: ByDay,
    pub restored: ByDay,
    pub masked: ByDay,
    /// Secrets in output that the host lets no hook replace.
    pub unmasked: u64,
    pub capped: ByDay,
    pub models: Vec<Portion>,
    verdicts: BTreeMap<Verdict, usize>,
    outputs_masked: u64,
    approvals_used: u64,
    answers: [u64; 2],
    /// The rule that has refused each fingerprint.
    refused: BTreeMap<String, String>,
    /// Each session with a rule that has been lifted for it.
    lifted: BTreeSet<String>,
}

impl Totals {
    pub fn new(today: Day) -> Self {
        Self { today, ..Self::default() }
    }

    pub fn age(&self, day: Day) -> usize {
        (self.today.0 - day.0).clamp(0, MOST_DAYS) as usize
    }

    /// Returns the time's age in days.
    fn note_time(&mut self, time: &str) -> usize {
        let age = LocalTime::parse(time).map_or(0, |time| self.age(time.day()));
        self.days = self.days.max(age + 1);
        age
    }

    pub fn add_quiet_call(&mut self, time: &str) {
        let age = self.note_time(time);
        self.count_call(age, Verdict::Allow);
    }

    fn count_call(&mut self, age: usize, verdict: Verdict) {
        self.calls.add(age, 1);
        *self.verdicts.entry(verdict).or_default() += 1;
    }

    pub fn add(&mut self, record: Record) {
        let age = self.note_time(&record.time);
        if record.is_call() {
            self.add_call(age, &record);
        } else if let Some(answered) = record.answered {
            self.add_answer(answered, &record);
        } else if let Some(names) = &record.masked {
            let secrets = names.len().max(record.secrets) as u64;
            if record.verdict == Verdict::Rewrite {
                self.outputs_masked += 1;
                self.masked.add(age, secrets);
            } else {
                self.unmasked += secrets;
            }
        } else if record.tokens > 0 {
            let model = record.call.and_then(|call| call.caller.model);
            let portion = portion_of(&mut self.models, model.as_deref().unwrap_or(UNKNOWN_MODEL));
            portion.counts.add(age, record.tokens);
        } else {
            self.saved.add(age, record.rescued as u64);
            self.restored.add(age, record.restored as u64);
        }
    }

    fn add_call(&mut self, age: usize, record: &Record) {
        self.count_call(age, record.verdict);
        self.saved.add(age, record.saved as u64);
        self.warned.add(age, (record.verdict == Verdict::Warn).into());
        // Of all rewrites, only a cap has a code.
        let is_cap = record.verdict == Verdict::Rewrite && record.report.contains(CODE_LABEL);
        self.capped.add(age, is_cap.into());
        let rule = record.rule.as_deref().unwrap_or(NO_RULE);
        if let Some(approval) = record.approved {
            self.add_approval(approval, record);
        }
        if record.verdict >= Verdict::Ask {
            let portion = portion_of(&mut self.rules, rule);
            portion.counts.add(age, 1);
            portion.denied += u64::from(record.verdict == Verdict::Deny);
        }
        if let Some(print) = record.fingerprint.as_ref().filter(|_| record.verdict > Verdict::Allow)
        {
            self.refused.insert(print.clone(), rule.to_owned());
        }
    }

    /// It takes the place of the refusal whose code was approved. One for a session counts once.
    fn add_approval(&mut self, approval: Approval, record: &Record) {
        self.approvals_used += 1;
        let refusing = record.fingerprint.as_ref().and_then(|print| self.refused.remove(print));
        // If another rule still objects, the line names that one.
        let named = record.rule.clone().filter(|_| record.verdict == Verdict::Allow);
        let (Some(rule), Some(call)) = (refusing.or(named), &record.call) else { return };
        let lifting = [&*call.session, " ", &rule].concat();
        if approval == Approval::Session && !self.lifted.insert(lifting) {
            return;
        }
        let portion = portion_of(&mut self.rules, &rule);
        let refusals = if portion.denied > 0 { &mut portion.denied } else { &mut portion.declined };
        *refusals = refusals.saturating_sub(1);
        portion.approved_by_code += 1;
        portion.approved_in = Some(situation_of(call));
    }

    fn add_answer(&mut self, answered: Answered, record: &Record) {
        let portion = portion_of(&mut self.rules, record.rule.as_deref().unwrap_or(NO_RULE));
        let [yes, no] = &mut self.answers;
        if answered == Answered::No {
            (*no, portion.declined) = (*no + 1, portion.declined + 1);
            return;
        }
        if is_correction(record) {
            (*no, portion.declined) = (no.saturating_sub(1), portion.declined.saturating_sub(1));
        }
        (*yes, portion.answered_yes) = (*yes + 1, portion.answered_yes + 1);
        portion.approved_in = record.call.as_ref().map(situation_of);
    }

    pub fn json(&self) -> Value {
        let by_name = |portions: &[Portion], value: &dyn Fn(&Portion) -> Value| {
            let entries = portions.iter().map(|portion| (portion.name.clone(), value(portion)));
            Value::Object(entries.filter(|(_, value)| *value != 0).collect::<Map<_, _>>())
        };
        let stops = |rule: &Portion| rule.counts.total().saturating_sub(rule.answered_yes).into();
        let ends = |rule: &Portion| {
            let (denied, approved, declined) = (rule.denied, rule.approved(), rule.declined);
            json!({ "denied": denied, "approved": approved, "declined": declined, "open": rule.open() })
        };
        let mut all = json!({ "calls": self.calls.total(), "verdicts": self.verdicts });
        all["stops"] = by_name(&self.rules, &stops);
        all["all_stops"] = by_name(&self.rules, &|rule| rule.counts.total().into());
        all["outcomes"] = by_name(&self.rules, &ends);
        all["tokens"] = by_name(&self.models, &|model| model.counts.total().into());
        for (key, count) in [
            ("dispatches_capped", self.capped.total()),
            ("approvals_used", self.approvals_used),
            ("asks_answered_yes", self.answers[0]),
            ("asks_answered_no", self.answers[1]),
            ("outputs_masked", self.outputs_masked),
            ("secrets_masked", self.masked.total()),
            ("secrets_not_masked", self.unmasked),
            ("files_saved", self.saved.total()),
            ("files_restored", self.restored.total()),
        ] {
            all[key] = count.into();
        }
        all
    }
}

fn portion_of<'s>(portions: &'s mut Vec<Portion>, name: &str) -> &'s mut Portion {
    let at = portions.iter().position(|portion| portion.name == name).unwrap_or_else(|| {
        portions.push(Portion { name: name.to_owned(), ..Portion::default() });
        portions.len() - 1
    });
    &mut portions[at]
}

/// Those of which `size` is not 0, largest first.
pub fn ranked(portions: &[Portion], size: fn(&Portion) -> u64) -> Vec<&Portion> {
    let mut ranked = Vec::from_iter(portions.iter().filter(|portion| size(portion) > 0));
    order::sort_by(&mut ranked, |one, other| size(other).cmp(&size(one)));
    ranked
}
