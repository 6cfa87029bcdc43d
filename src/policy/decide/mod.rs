//! Holds each effect against the rules filed under it.

mod batches;
mod worktrees;

use super::budget::Spending;
use super::matching::{Guessing, Matcher, Scene};
use super::needs::Need;
use super::precedence::Ruling;
use super::tiers::Tiers;
use super::{Placed, Policy, broken, rewrite};
use crate::data::format::condition::{self, Condition, Unknown};
use crate::data::format::policy::{Ceiling, Override, Rule};
use crate::data::format::team::ROLE_PREFIX;
use crate::data::format::tiers::Tier;
use crate::machine::Facts;
use crate::model::call::{BACKSTOP_TOOL, Call};
use crate::model::decision::{Decision, Finding, Verdict};
use crate::model::effect::{Data, Effect, Kind};
use crate::secrets::redact::Redactor;
use crate::text::packed::Row;
use once_cell::unsync::OnceCell;
use std::cell::{LazyCell, RefCell};
use std::collections::BTreeSet;

const UNANSWERED: &str =
    "git gave no answer, or the folder is too large to check, so this cannot be ruled out:";
const UNSETTLED: &str = "is not known before the call runs, so this cannot be ruled out:";

/// Why a rule's match rests on a guess.
fn doubt_about(rule: &Rule) -> String {
    let has_branch = rule.has_condition(|one| matches!(one, Condition::Branch(_)));
    let has_context = rule.has_condition(|one| matches!(one, Condition::KubeContext(_)));
    let what = match (has_branch, has_context) {
        (false, false) => return UNANSWERED.into(),
        (true, false) => "The branch ",
        (false, true) => "The Kubernetes context ",
        (true, true) => "The branch or the Kubernetes context ",
    };
    [what, UNSETTLED].concat()
}

pub(super) struct Judge<'a> {
    pub scene: &'a Scene<'a>,
    pub spending: RefCell<Spending>,
    pub redactor: OnceCell<Redactor<'a>>,
    pub decision: Decision,
    /// How many dispatches have been judged.
    pub dispatches: usize,
    /// The commands that rules with `times` have matched, by their place in the call.
    counted: BTreeSet<(&'static str, usize)>,
}

/// It looks things up only through `facts`, and changes nothing.
pub fn decide(
    policy: &Policy,
    call: &Call,
    effects: &[Effect],
    host_shows: &[Need],
    facts: &dyn Facts,
) -> Decision {
    let scene = Scene::new(policy, call, effects, host_shows, facts);
    let mut judge = Judge::new(&scene);
    for effect in effects {
        match &effect.kind {
            Kind::Reveal { data: Data::Search(search), to } => judge.search(effect, search, to),
            Kind::Record(_) | Kind::Withhold(_) => {}
            _ => judge.effect(effect),
        }
    }
    // These may use up git's time, so they come last.
    for effect in effects {
        if let Kind::Record(recording) = &effect.kind {
            judge.recording(effect, recording);
        }
    }
    judge.batches(effects);
    judge.emptied_files(effects);
    judge.hidden_worktrees(effects);
    if policy.is_for_a_team() {
        judge.team(effects);
    }
    let tiers_problem = scene.tiers.get().and_then(|tiers| tiers.problem.as_ref());
    let problem =
        policy.broken.first().filter(|_| !broken::is_only_read(policy, effects)).or(tiers_problem);
    judge.decision.findings.extend(problem.map(broken::finding));
    judge.into_decision()
}

impl<'a> Judge<'a> {
    pub fn new(scene: &'a Scene<'a>) -> Self {
        let (spending, redactor, decision, counted) = Default::default();
        Self { scene, spending, redactor, decision, dispatches: 0, counted }
    }

    pub fn tiers(&self) -> &Tiers {
        self.scene.tiers()
    }

    pub fn effect(&mut self, effect: &Effect) {
        for (rule, ruling) in self.rulings(effect) {
            if !self.is_often_enough(rule.item, effect)
                || self.takes_only_a_clean_worktree(rule, ruling, effect)
                || self.takes_only_own_work(rule, ruling, effect)
            {
                continue;
            }
            let mut finding = self.finding(rule, ruling, effect);
            if self.rests_on_a_guess(rule, effect) {
                finding.verdict = finding.verdict.min(Verdict::Ask);
                finding.reason = format!("{} {}", doubt_about(rule.item), finding.reason);
            }
            let finding = match &effect.kind {
                Kind::Start(dispatch) if rule.item.ceiling.is_some() => {
                    self.cap(finding, ruling, dispatch)
                }
                Kind::Start(dispatch)
                    if rule.item.model.is_some() && ruling.action == Verdict::Rewrite =>
                {
                    self.fill_model(finding, rule.item, effect, dispatch)
                }
                Kind::Start(dispatch) if ruling.action == Verdict::Rewrite => {
                    self.fill_effort(finding, rule.item, dispatch)
                }
                Kind::Browse(browsing) if rule.item.switch_browser => {
                    Some(self.switch_browser(finding, browsing))
                }
                _ if ruling.action == Verdict::Rewrite => {
                    let by = effect.by.as_deref().map(|run| self.redactor().run(run).into());
                    let shown = Effect { by, ..effect.clone() };
                    rewrite::command(finding, rule.item, self.matcher(rule, &shown))
                }
                _ => Some(finding),
            };
            if let Some(finding) = finding {
                self.add(finding);
            }
        }
        self.dispatches += usize::from(matches!(effect.kind, Kind::Start(_)));
    }

    /// Whether the rule only objects because a question was left unanswered.
    fn rests_on_a_guess(&self, rule: Placed<Rule>, effect: &Effect) -> bool {
        let guessing = &self.scene.guessing;
        if guessing.get() == Guessing::Nothing {
            return false;
        }
        guessing.set(Guessing::Best);
        let objects_anyway = self.matcher(rule, effect).all(&rule.item.when);
        guessing.set(Guessing::Worst);
        !objects_anyway
    }

    /// Objects, as to anything too complex to follow, to a search that could not be checked in full.
    pub fn unfinished_search(&mut self, effect: &Effect, root: &str) {
        let doubt = Effect { kind: Kind::Unknown(Unknown::TooComplex), ..effect.clone() };
        for (rule, ruling) in self.rulings(&doubt) {
            self.add(Finding {
                reason: format!("{root} holds too many files to check them for secrets in time."),
                instead: "Search a smaller folder.".into(),
                ..self.finding(rule, ruling, &doubt)
            });
        }
    }

    fn is_often_enough(&mut self, rule: &Rule, effect: &Effect) -> bool {
        let Some(times) = rule.times else { return true };
        // A command that is followed once for each possible folder is still one command.
        let place = effect.by.as_ref().and_then(|run| Some(run.words[0].span.as_ref()?.start));
        self.counted.insert((rule.id.0, place.unwrap_or(usize::MAX - self.counted.len())));
        self.counted.range((rule.id.0, 0)..=(rule.id.0, usize::MAX)).take(times).count() == times
    }

    /// One objection a rule is enough, but each of its rewrites is needed.
    pub fn add(&mut self, finding: Finding) {
        let is_same = |known: &Finding| {
            known.origin == finding.origin
                && known.rule == finding.rule
                && known.verdict == finding.verdict
                && known.sealed == finding.sealed
        };
        if finding.rewrite.is_some() || !self.decision.findings.iter().any(is_same) {
            self.decision.findings.push(finding);
        }
    }

    pub fn matcher<'m>(&'m self, rule: Placed<Rule>, effect: &'m Effect) -> Matcher<'m> {
        Matcher {
            scene: self.scene,
            effect,
            layer: rule.layer,
            origin: rule.item.origin,
            is_exception: false,
        }
    }

    /// The rules that object to the effect.
    pub fn rulings(&self, effect: &Effect) -> Vec<(Placed<Rule>, Ruling)> {
        let policy = self.scene.policy;
        let program = effect
            .by
            .as_ref()
            .filter(|_| matches!(effect.kind, Kind::Run))
            .map(|run| &*run.program);
        let matcher = Matcher::built_in(self.scene, effect);
        let mut opens =
            |when: &[Condition], layer, origin| Matcher { layer, origin, ..matcher }.all(when);
        let content = LazyCell::new(|| matcher.content());
        let are_there = |clues: Row| {
            matches!(effect.kind, Kind::Entry(_))
                || content.as_ref().is_some_and(|content| content.has_one_of(clues))
        };
        let keys = program.into_iter().chain([effect.kind.topic()]);
        let candidates = keys.flat_map(|key| {
            let shelved = policy.shelved_under(key, self.scene.facts, &mut opens, &are_there);
            policy.rules_under(key).chain(shelved)
        });
        let caps_only = self.scene.call.tool == BACKSTOP_TOOL;
        let candidates = candidates.filter(|rule| !caps_only || rule.item.ceiling.is_some());
        let matching = candidates.filter(|&rule| self.matcher(rule, effect).all(&rule.item.when));
        // A role that may run a task may run its steps, and no rewrite can reach them.
        let is_step = effect.by.as_ref().is_some_and(|run| run.is_in_named_task());
        let is_for_typed_commands = |rule: &Rule| {
            let limits_role = [".commands", ".writes"].iter().any(|key| rule.id.ends_with(key));
            rule.id.starts_with(ROLE_PREFIX) && limits_role
                || rule.to.is_some()
                || !rule.add.is_empty()
        };
        matching
            .filter(|rule| !is_step || !is_for_typed_commands(rule.item))
            .map(|rule| (rule, self.ruling_within_budgets(rule, effect)))
            .filter(|(_, ruling)| ruling.action > Verdict::Allow)
            .collect()
    }

    /// Without the overrides that have a budget.
    pub fn ruling(&self, rule: Placed<Rule>, effect: &Effect) -> Ruling {
        self.ruling_where(rule, effect, &|entry| entry.item.budget.is_none())
    }

    /// `holds` is asked about each override whose conditions fit.
    pub fn ruling_where(
        &self,
        rule: Placed<Rule>,
        effect: &Effect,
        holds: &dyn Fn(Placed<Override>) -> bool,
    ) -> Ruling {
        let Scene { policy, call, .. } = *self.scene;
        let uses_caller = rule.item.ceiling.is_some_and(|ceiling| {
            ceiling == Ceiling::Caller || policy.overrides_of(rule).next().is_some()
        });
        let model = call.caller.model.as_deref().filter(|_| uses_caller);
        let caller = model
            .and_then(|model| self.tiers().classify(model))
            .map_or(Tier::High, |found| found.tier);
        policy.ruling(rule, caller, |entry| {
            let Override { action, ceiling, when, .. } = *entry.item;
            let is_looser = |than: Verdict| action.is_some_and(|action| action < than);
            let may_loosen = || {
                let mut above = policy.overrides_of(rule).filter(|other| other.layer < entry.layer);
                ceiling.is_some() || above.any(|other| other.item.action.is_some_and(is_looser))
            };
            let is_exception = is_looser(rule.item.action)
                || condition::has(&when, Condition::is_about_the_site) && may_loosen();
            Matcher {
                layer: entry.layer,
                origin: entry.item.origin,
                is_exception,
                ..self.matcher(rule, effect)
            }
            .all(&entry.item.when)
                && holds(entry)
        })
    }
}
