//! The parts of a decision that remember: ownership and milestones.

use super::decide::Judge;
use super::matching::Matcher;
use super::scopes::{Ledger, Objection};
use super::wording::LONGEST_DETAIL;
use super::{Placed, Policy, hand_off};
use crate::data::format::condition::{self, Condition, Place};
use crate::data::format::policy::Rule;
use crate::data::format::team::{Milestone, Owned, TeamRole};
use crate::model::browser;
use crate::model::budget::{Per, Stage};
use crate::model::call::{Action, Call, Dispatch, Model, Route};
use crate::model::decision::{Finding, Verdict};
use crate::model::effect::{Effect, Kind};
use crate::secrets::redact;
use crate::store;
use crate::text::path;
use std::collections::BTreeMap;

impl Policy {
    /// Without team rules, none of this costs anything.
    pub fn is_for_a_team(&self) -> bool {
        self.files().any(|(_, file)| file.is_for_a_team)
    }

    pub fn roles(&self) -> impl Iterator<Item = &'static TeamRole> {
        self.files().flat_map(|(_, file)| file.roles.0)
    }

    pub fn placed_roles(&self) -> impl Iterator<Item = Placed<TeamRole>> {
        self.placed(|file| file.roles)
    }

    pub fn milestones(&self) -> impl Iterator<Item = Placed<Milestone>> {
        self.placed(|file| file.milestones)
    }

    /// How many levels of agents the rules allow below the root.
    pub fn max_depth(&self) -> Option<u32> {
        let mut depths = Vec::new();
        let is_about_starts = |one: &Condition| matches!(one, Condition::Starts(_));
        for rule in self.rules().filter(|rule| rule.item.when.iter().any(is_about_starts)) {
            condition::for_each(&rule.item.when, &mut |one| {
                if let Condition::Depth(depth) = one {
                    depths.push(*depth);
                }
            });
        }
        depths.into_iter().min()
    }

    /// Fills in what `[dispatch]` knows and the host does not. The highest layer's word counts.
    pub fn name_dispatch(&self, call: &mut Call) {
        let trusted = || {
            self.files()
                .filter(|(layer, _)| self.layers[*layer].trusted)
                .map(|(_, file)| file.dispatch)
        };
        if let Some(model) = trusted().find_map(|names| names.models.get(&call.tool)) {
            if call.action.dispatches().is_empty() {
                let prompt = call.input.text("prompt").unwrap_or_default();
                call.action = Action::Start(vec![Dispatch { prompt, ..Dispatch::default() }]);
            }
            for dispatch in call.action.dispatches_mut() {
                (dispatch.model, dispatch.route) = (Model::Known(model.to_string()), Route::Fixed);
            }
        }
        let Some(label) = trusted().find_map(|names| names.role_label) else { return };
        for dispatch in
            call.action.dispatches_mut().iter_mut().filter(|dispatch| dispatch.role.is_none())
        {
            dispatch.role = hand_off::role(&dispatch.prompt, &label).map(str::to_owned);
        }
    }
}

impl Judge<'_> {
    pub(super) fn team(&mut self, effects: &[Effect]) {
        self.milestones(effects);
        // Where all agents look alike, each would be refused its own scope.
        if !self.scene.call.caller.anonymous {
            self.ownership(effects);
        }
    }

    fn milestones(&mut self, effects: &[Effect]) {
        let scene = self.scene;
        let mut wanted = BTreeMap::new();
        for milestone in scene.policy.milestones() {
            let Milestone { name, undo, when, origin } = *milestone.item;
            let matcher = |effect| Matcher {
                scene,
                effect,
                layer: milestone.layer,
                origin,
                is_exception: false,
            };
            if let Some(met) = effects.iter().map(matcher).find(|matcher| matcher.all(&when)) {
                // If one call does both, taking it back wins.
                *wanted.entry((met.milestone_file(milestone), name)).or_insert(true) &= !undo;
            }
        }
        for ((file, name), is_reached) in wanted {
            if scene.facts.exists(&file) != is_reached {
                let verb = if is_reached { "reaches" } else { "takes back" };
                self.decision.notes.push(format!("{verb} the milestone {name}"));
                self.decision.team.milestones.push((file, is_reached));
            }
        }
    }

    fn ownership(&mut self, effects: &[Effect]) {
        let scene = self.scene;
        let rules: Vec<_> = scene.policy.rules().filter(|rule| rule.item.owns.is_some()).collect();
        let is_concerned = |effect: &Effect| {
            matches!(
                effect.kind,
                Kind::Start(_) | Kind::Write { .. } | Kind::Delete { .. } | Kind::Run
            )
        };
        if rules.is_empty()
            || scene.call.caller.agent.is_none() && !effects.iter().any(is_concerned)
        {
            return;
        }
        let before = store::team::scopes(scene.facts);
        let mut ledger = Ledger { table: before.clone(), call: scene.call, now: scene.facts.now() };
        ledger.note_alive();
        if matches!(scene.call.action, Action::End(_)) {
            ledger.end();
        }
        for effect in effects {
            for &rule in &rules {
                self.own(&mut ledger, rule, effect);
            }
        }
        self.decision.team.scopes = Some(ledger.table).filter(|after| *after != before);
    }

    fn own(&mut self, ledger: &mut Ledger, rule: Placed<Rule>, effect: &Effect) {
        let ruling = self.ruling(rule, effect);
        if ruling.action == Verdict::Allow || !self.matcher(rule, effect).all(&rule.item.when) {
            return;
        }
        let scene = self.scene;
        let root = scene.root();
        let is_scratch = |file: &str| {
            file.starts_with("/dev/")
                || path::below_temp(file).is_some() && path::below(root, file).is_none()
        };
        let written = effect.kind.target().filter(|target| {
            !matches!(effect.kind, Kind::Reveal { .. })
                && effect.place == Place::ThisMachine
                && !is_scratch(target.resolved())
        });
        let outcome = match (rule.item.owns, &effect.kind, written) {
            (Some(Owned::DeclaredScope), Kind::Start(dispatch), _) => {
                let resolved = |entry: &&str| {
                    scene.facts.real_path(&path::normalise(&path::join(root, entry)))
                };
                let paths = hand_off::declared_paths(&dispatch.prompt);
                let paths = paths.map(|paths| Vec::from_iter(paths.iter().map(resolved)));
                let tally = store::budget::tally(scene.facts, &scene.call.session, Per::Live);
                for unanswered in tally.iter().filter(|charge| charge.stage == Stage::Asked) {
                    ledger.supersede(unanswered, dispatch, paths.as_deref().unwrap_or_default());
                }
                self.follow_dispatch(effect);
                ledger.dispatch(dispatch, paths)
            }
            (Some(Owned::DeclaredScope), _, Some(target)) => {
                // An agent in a worktree of its own has its scope from the session's checkout.
                let in_checkout = || {
                    let [checkout, worktree] = &scene.policy.projects[..] else { return None };
                    Some(path::join(checkout, path::below(worktree, target.resolved())?))
                };
                match (ledger.write(target.resolved(), target.tree), in_checkout()) {
                    (Err(Objection::Outside(_)), Some(file)) => ledger.write(&file, target.tree),
                    (outcome, _) => outcome,
                }
            }
            // `mkdir` would claim all that others put into the folder.
            (Some(Owned::WrittenFile), _, Some(target))
                if target.is_known
                    && effect.by.as_ref().is_none_or(|run| run.program != "mkdir")
                    && (target.tree || !scene.facts.is_folder(target.resolved())) =>
            {
                ledger.use_first(target.resolved(), target.tree)
            }
            (Some(Owned::BrowserSession), Kind::Run, _) => {
                let run = effect.by.as_ref().filter(|run| run.program == browser::PROGRAM);
                let name = run.and_then(|run| run.values("-s").last());
                name.map_or(Ok(()), |name| {
                    ledger.use_first(&format!("browser session {}", name.plain()), false)
                })
            }
            _ => Ok(()),
        };
        let Err(objection) = outcome else { return };
        let detail = objection.explained(root, ledger.now);
        let finding = self.finding(rule, ruling, effect);
        self.add(Finding {
            reason: format!("{} {}", finding.reason, redact::excerpt(&detail, LONGEST_DETAIL)),
            ..finding
        });
    }
}
