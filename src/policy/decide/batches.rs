//! A glob or a loop that takes several unsaved files is judged as the delete of a folder would be.
//! So is a call that empties several, or puts their committed versions over them.

use super::Judge;
use crate::data::format::condition::{Patterns, Place};
use crate::data::format::list::{List, Text};
use crate::machine::git;
use crate::model::call::Action;
use crate::model::effect::{Effect, Kind, Target};
use crate::model::run::Run;
use crate::policy::loss::Loss;
use crate::policy::matching::Matcher;
use crate::text::marked::Mark;
use crate::text::{path, wildcard};
use std::collections::BTreeMap;
use std::rc::Rc;

const SEVERAL: usize = 2;
const SCRATCH_FILES: Patterns = List(&[Text("list:scratch-files")]);
const DATABASES: Patterns = List(&[Text("list:local-databases")]);
const EMPTYING: Patterns = List(&[Text("list:emptying-commands")]);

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
        for batch in batches.into_values() {
            let runs = || batch.values().map(|&(.., run)| run);
            let is_loop = runs().zip(runs().skip(1)).any(|(one, next)| !Rc::ptr_eq(one, next));
            let words = || runs().take(1).flat_map(|run| run.arguments());
            if !is_loop && !words().any(|word| word.text.has_wildcards()) {
                continue;
            }
            // One database is enough, unless the glob all but names it, as `test.db*` does.
            let takes_any_name = words().any(|word| word.text.name().starts_with(Mark::STAR));
            let is_enough = |files: &[&(&Effect, &Target, _)]| match files {
                [(effect, file, _)] => takes_any_name && self.is_named(DATABASES, effect, file),
                _ => files.len() >= SEVERAL,
            };
            let mut files: Vec<_> = batch.values().collect();
            if is_enough(&files) {
                files.retain(|(effect, file, _)| self.is_unsaved(effect, file));
            }
            if !is_enough(&files) {
                continue;
            }
            files.iter().for_each(|(effect, file, _)| self.judge_as_folder(effect, file));
        }
    }

    pub(super) fn emptied_files(&mut self, effects: &[Effect]) {
        let mut files = Vec::new();
        for effect in effects.iter().filter(|effect| effect.place == Place::ThisMachine) {
            if let Kind::Write { target, replaces: true } = &effect.kind
                && target.is_known
            {
                files.push((effect, target));
            }
        }
        let are_several = |files: &[(_, &Target)]| {
            files.iter().any(|(_, file)| file.resolved() != files[0].1.resolved())
        };
        if are_several(&files) {
            files.retain(|(effect, _)| self.empties(effect));
        }
        if are_several(&files) {
            files.retain(|(effect, file)| self.held_work(effect, file));
        }
        if are_several(&files) {
            files.iter().for_each(|(effect, file)| self.judge_as_folder(effect, file));
        }
    }

    fn empties(&self, effect: &Effect) -> bool {
        // In a shell, that is a redirection with no command.
        let Some(run) = &effect.by else {
            return matches!(self.scene.call.action, Action::Shell(_));
        };
        let fits = |command: &str| run.is(command);
        Matcher::built_in(self.scene, effect).any(EMPTYING, &fits)
    }

    fn held_work(&self, effect: &Effect, target: &Target) -> bool {
        let (facts, file) = (self.scene.facts, target.resolved());
        // What git prints into an untracked file is output, and no restored version.
        let is_output = || {
            effect.by.as_ref().is_some_and(|run| run.program == "git")
                && git::state_of(facts, file) == Some(Some(git::FileStatus::Untracked))
        };
        facts.head(file, 1).is_ok_and(|start| !start.is_empty())
            && git::root(facts, file).is_some()
            && self.is_unsaved(effect, target)
            && !is_output()
    }

    fn judge_as_folder(&mut self, effect: &Effect, file: &Target) {
        let target = Target { tree: true, ..file.clone() };
        let kind = Kind::Delete { target, recursive: true, moved_out: Vec::new() };
        self.effect(&Effect { kind, ..effect.clone() });
    }

    fn is_named(&self, names: Patterns, effect: &Effect, file: &Target) -> bool {
        let fits = |pattern: &str| wildcard::matches_path(pattern, path::name(file.resolved()));
        Matcher::built_in(self.scene, effect).any(names, &fits)
    }

    fn is_unsaved(&self, effect: &Effect, target: &Target) -> bool {
        let matcher = Matcher::built_in(self.scene, effect);
        let file = target.resolved();
        if matcher.is_disposable(file) {
            // A folder of sources may have the name of build output, as `src/target` does.
            return !matcher.is_disposable(&path::join("/", path::name(file)))
                && matcher.survey(|survey| survey.is_edited(file));
        }
        let is_work = |&(_, loss): &(String, Loss)| match loss {
            Loss::Edits => true,
            Loss::Spare => false,
            Loss::Untracked | Loss::Unanswered => !self.is_named(SCRATCH_FILES, effect, target),
            Loss::Ignored => self.is_named(DATABASES, effect, target),
        };
        !self.scene.facts.is_folder(file)
            && matcher.survey(|survey| survey.deleted(file)).iter().any(is_work)
    }
}
