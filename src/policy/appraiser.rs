//! What the built-in lists and git say of a file, for code that has no rule to match.

use super::Policy;
use super::loss::Loss;
use super::matching::{Matcher, Scene};
use crate::data::built_in;
use crate::data::format::condition::Patterns;
use crate::machine::Facts;
use crate::model::call::Call;
use crate::model::effect::{Effect, Kind, Target};
use crate::text::wildcard;

pub struct Appraiser<'a> {
    scene: Scene<'a>,
    effect: Effect,
}

impl<'a> Appraiser<'a> {
    pub fn new(policy: &'a Policy, call: &'a Call, facts: &'a dyn Facts) -> Self {
        let effect = Effect::bare(Kind::Call);
        Self { scene: Scene::new(policy, call, &[], &[], facts), effect }
    }

    fn matcher(&self) -> Matcher<'_> {
        Matcher::built_in(&self.scene, &self.effect)
    }

    pub fn fits(&self, patterns: Patterns, path: &str) -> bool {
        !patterns.is_empty() && self.matcher().path(patterns, &Target::file(path.to_owned()))
    }

    pub fn has_path(&self, list: &str, path: &str) -> bool {
        self.fits(built_in::list(list), path)
    }

    /// Outside the project, a folder's name does not make it build output.
    pub fn is_build_output(&self, path: &str) -> bool {
        let Scene { policy, facts, .. } = self.scene;
        self.has_name("build-output", crate::text::path::name(path))
            || self.has_path("build-output", path) && policy.project_of(path, facts).is_some()
    }

    /// Only by the patterns that hold in any folder, which is much quicker.
    pub fn has_name(&self, list: &str, name: &str) -> bool {
        let fits = |pattern: &str| !pattern.contains('/') && wildcard::matches_path(pattern, name);
        self.matcher().any(built_in::list(list), &fits)
    }

    /// Whether git could not give the file back, or does not say.
    pub fn is_unsaved(&self, file: &str) -> bool {
        !self.matcher().survey(|survey| survey.deleted(file)).is_empty()
    }

    /// The files and folders that a git command would throw away, as far as git tells.
    pub fn discarded(&self, effect: &Effect) -> Vec<String> {
        let lost = self.matcher().survey(|survey| survey.of(effect)).into_iter();
        lost.filter(|(_, loss)| *loss != Loss::Unanswered).map(|(path, _)| path).collect()
    }

    pub fn has_program(&self, list: &str, effect: &Effect) -> bool {
        let run = effect.by.as_ref();
        run.is_some_and(|run| built_in::list(list).iter().any(|one| run.is(one)))
    }
}
