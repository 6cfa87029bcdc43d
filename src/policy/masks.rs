//! The rules that mask: what they find in a text, and for which calls they hold.

use super::decide::Judge;
use super::expression::compiled;
use super::matching::Scene;
use super::{Placed, Policy};
use crate::data::format::condition::topic;
use crate::data::format::policy::{Rule, Verdict};
use crate::data::format::tiers::Tier;
use crate::machine::Facts;
use crate::model::call::Call;
use crate::model::effect::{Data, Effect, Kind, Target};
use crate::secrets::detector::{Detector, PLACEHOLDER_START, Sign};
use crate::text::clues;
use crate::text::{loopback, path};
use std::ops::Range;
use std::rc::Rc;

/// In place of a regular expression, this stands for all that the detector finds.
const DETECTOR_PATTERN: &str = "built-in:secret";
const FILTERS: &str = "output-filters";

/// A secret in a text.
pub struct Hit {
    pub range: Range<usize>,
    /// The detector's name for it, or else the rule's id.
    pub name: String,
    pub rule: Placed<Rule>,
    /// Only what stands around it tells, as with a token that the agent's own server has made.
    is_by_context: bool,
}

impl Hit {
    pub fn placeholder(&self) -> String {
        [PLACEHOLDER_START, &self.name, "]"].concat()
    }
}

#[derive(Debug, thiserror::Error)]
#[error("the `mask` of rule `{0}` is invalid, which `hx-hook check` explains")]
pub struct InvalidMask(&'static str);

/// Adds what the detector finds. The session's project counts even after the agent has left it.
fn detect(
    call: &Call,
    facts: &dyn Facts,
    text: &str,
    found: &mut dyn FnMut(Range<usize>, String, Sign),
) {
    let left = call.started_in.iter().filter(|start| path::below(start, &call.cwd).is_none());
    for folder in [&call.cwd].into_iter().chain(left) {
        for sighting in Detector::new(facts, folder).find(text) {
            let is_placeholder = text[sighting.range.start..].starts_with(PLACEHOLDER_START);
            if !is_placeholder {
                found(sighting.range, sighting.name, sighting.sign);
            }
        }
    }
}

impl Policy {
    /// What any rule might mask in the text. It needs no analysis of the call, which a clean
    /// output is thus spared.
    pub fn secrets_in(
        &self,
        text: &str,
        call: &Call,
        facts: &dyn Facts,
    ) -> Result<Vec<Hit>, InvalidMask> {
        let mut hits = Vec::new();
        for rule in self.mask_rules() {
            let id = rule.item.id.0;
            for pattern in rule.item.mask.iter() {
                if pattern.0 == DETECTOR_PATTERN {
                    detect(call, facts, text, &mut |range, name, sign| {
                        hits.push(Hit { range, name, rule, is_by_context: sign == Sign::Context })
                    });
                    continue;
                }
                if !clues::may_match(pattern, text) {
                    continue;
                }
                for groups in compiled(pattern).ok_or(InvalidMask(id))?.captures_iter(text) {
                    let group = groups.name("secret").or(groups.get(0));
                    let range = group.map(|found| found.range()).unwrap_or_default();
                    if !range.is_empty() && !text[range.start..].starts_with(PLACEHOLDER_START) {
                        hits.push(Hit { range, name: id.into(), rule, is_by_context: false });
                    }
                }
            }
        }
        Ok(hits)
    }

    /// Without those that are off for every call.
    fn mask_rules(&self) -> Vec<Placed<Rule>> {
        let mut rules = Vec::new();
        for (layer, file) in self.files() {
            for at in file.index.find(topic::MASK) {
                let rule = Placed { layer, item: &file.rules.0[at] };
                rules.extend(self.may_mask(rule).then_some(rule));
            }
        }
        rules
    }

    fn may_mask(&self, rule: Placed<Rule>) -> bool {
        self.layers[rule.layer].trusted
            && (self.overrides_of(rule).any(|entry| !entry.item.when.is_empty())
                || self.ruling(rule, Tier::High, |_| true).action > Verdict::Allow)
    }

    /// Those of the hits that are masked after a call with these effects, in order and without
    /// overlaps.
    pub fn to_mask(
        &self,
        mut hits: Vec<Hit>,
        call: &Call,
        effects: &[Effect],
        facts: &dyn Facts,
    ) -> Vec<Hit> {
        let scene = Scene::new(self, call, effects, &[], facts);
        let judge = Judge::new(&scene);
        for rule in self.mask_rules() {
            let (masks, is_local) = (judge.masks(rule), judge.shows_only_a_local_server(rule));
            hits.retain(|hit| {
                !std::ptr::eq(hit.rule.item, rule.item) || masks && !(is_local && hit.is_by_context)
            });
        }
        // Sorting positions shares its code with other sorts of numbers.
        let mut order: Vec<_> = hits.iter().map(|hit| hit.range.start as u32).zip(0u32..).collect();
        order.sort_unstable();
        let mut hits: Vec<_> = hits.into_iter().map(Some).collect();
        let mut merged: Vec<Hit> = Vec::new();
        for hit in order.into_iter().filter_map(|(_, at)| hits[at as usize].take()) {
            match merged.last_mut().filter(|last| hit.range.start < last.range.end) {
                Some(last) => last.range.end = last.range.end.max(hit.range.end),
                None => merged.push(hit),
            }
        }
        merged
    }
}

impl Judge<'_> {
    /// An output cannot be split by where its parts come from, so overrides must cover them all.
    fn masks(&self, rule: Placed<Rule>) -> bool {
        let effects = self.scene.effects;
        let is_lifted = |effect: &Effect| self.ruling(rule, effect).action == Verdict::Allow;
        if !effects.iter().any(|effect| self.matcher(rule, effect).all(&rule.item.when)) {
            return false;
        }
        let is_own_source = |effect: &Effect| match &effect.by {
            // A task's steps go with the command that names the task.
            Some(run) if run.task.is_some() => false,
            _ => brings_text(effect) || self.prints_by_itself(rule, effect, brings_text),
        };
        !effects.iter().any(is_lifted)
            || effects.iter().any(|effect| !is_lifted(effect) && is_own_source(effect))
    }

    /// Whether this runs a program that is no filter, and has no effect that `explains` its output.
    fn prints_by_itself(
        &self,
        rule: Placed<Rule>,
        effect: &Effect,
        explains: fn(&Effect) -> bool,
    ) -> bool {
        let Scene { policy, effects, .. } = *self.scene;
        let (Kind::Run, Some(run)) = (&effect.kind, &effect.by) else { return false };
        let filters = policy.list(FILTERS, 0, rule.item.origin).unwrap_or_default();
        let is_its_own = |other: &&Effect| other.by.iter().any(|by| Rc::ptr_eq(by, run));
        !filters.iter().any(|filter| run.is(filter))
            && !effects.iter().filter(is_its_own).any(explains)
    }

    /// The agent must be able to log in to its own server, and use the token that it gets.
    fn shows_only_a_local_server(&self, rule: Placed<Rule>) -> bool {
        let effects = self.scene.effects;
        let shows_more = |effect: &Effect| match &effect.kind {
            Kind::Reveal { data: Data::File(file), to: None } => !is_download(file, effects),
            Kind::Connect(host) => !loopback::is_loopback(host),
            Kind::Reveal { to: None, .. } | Kind::Unknown(_) | Kind::Unparsed(_) => true,
            _ => self.prints_by_itself(rule, effect, connects),
        };
        effects.iter().any(connects) && !effects.iter().any(shows_more)
    }
}

fn brings_text(effect: &Effect) -> bool {
    matches!(effect.kind, Kind::Reveal { to: None, .. } | Kind::Connect(_))
}

fn connects(effect: &Effect) -> bool {
    matches!(effect.kind, Kind::Connect(_))
}

/// As in `curl -o token.json … && cat token.json`.
fn is_download(file: &Target, effects: &[Effect]) -> bool {
    let writes_it = |effect: &Effect| matches!(&effect.kind, Kind::Write { target, .. } if target.path == file.path);
    effects
        .chunk_by(|a, b| a.by.as_ref().map(Rc::as_ptr) == b.by.as_ref().map(Rc::as_ptr))
        .any(|own| own.iter().any(connects) && own.iter().any(writes_it))
}
