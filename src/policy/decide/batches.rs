//! A glob or a loop that takes several unsaved files is judged as the delete of a folder would be.

use super::Judge;
use crate::data::format::condition::{Patterns, Place, topic};
use crate::data::format::list::{List, Text};
use crate::model::effect::{Effect, Kind, Target};
use crate::model::run::Run;
use crate::policy::loss::Loss;
use crate::text::{path, wildcard};
use std::collections::BTreeMap;
use std::rc::Rc;

const SEVERAL: usize = 2;
const SCRATCH_FILES: Patterns = List(&[Text("list:scratch-files")]);

/// What the deletes of one batch have in common.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Source {
    /// The command at this place in the call, which a loop may run many times.
    Place(usize),
    Run(*const Run),
}

impl Judge<'_> {
    pub(super) fn batches(&mut self, effects: &[Effect]) {
        let mut batches = BTreeMap::<_, BTreeMap<_, _>>::new();
        for effect in effects.iter().filter(|effect| effect.place == Place::ThisMachine) {
            if let (Kind::Delete { target, recursive, moved_out }, Some(run)) =
                (&effect.kind, &effect.by)
                && target.is_known
                && moved_out.is_empty()
                && !(*recursive && target.tree)
            {
                let place = run.words[0].span.as_ref().map(|span| Source::Place(span.start));
                let batch = batches.entry(place.unwrap_or(Source::Run(Rc::as_ptr(run))));
                batch.or_default().entry(target.resolved()).or_insert((effect, target, run));
            }
        }
        for batch in batches.into_values().filter(|batch| batch.len() >= SEVERAL) {
            let runs = || batch.values().map(|&(.., run)| run);
            let is_loop = runs().zip(runs().skip(1)).any(|(one, next)| !Rc::ptr_eq(one, next));
            let has_glob = |run: &Rc<Run>| run.arguments().any(|word| word.text.has_wildcards());
            if !is_loop && !runs().next().is_some_and(has_glob) {
                continue;
            }
            let unsaved = batch.values().filter(|(effect, file, _)| self.is_unsaved(effect, file));
            let unsaved: Vec<_> = unsaved.collect();
            for &&(effect, file, _) in unsaved.iter().filter(|_| unsaved.len() >= SEVERAL) {
                let target = Target { tree: true, ..file.clone() };
                let kind = Kind::Delete { target, recursive: true, moved_out: Vec::new() };
                self.effect(&Effect { kind, ..effect.clone() });
            }
        }
    }

    fn is_unsaved(&self, effect: &Effect, file: &Target) -> bool {
        let Some(rule) = self.scene.policy.rules_under(topic::DELETE).next() else { return false };
        let (matcher, file) = (self.matcher(rule, effect), file.resolved());
        let is_scratch = matcher
            .any(SCRATCH_FILES, &|pattern| wildcard::matches_path(pattern, path::name(file)));
        let is_work = |&(_, loss): &(String, Loss)| {
            loss == Loss::Edits || loss == Loss::Untracked && !is_scratch
        };
        !matcher.is_disposable(file)
            && !self.scene.facts.is_folder(file)
            && matcher.survey(|survey| survey.deleted(file)).iter().any(is_work)
    }
}
