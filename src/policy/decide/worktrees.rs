//! A worktree is work, even in a folder with the name of a cache or of build output. A clean one is
//! none, even outside the project.

use super::Judge;
use crate::data::format::condition::{Patterns, Place};
use crate::data::format::list::{List, Text};
use crate::data::format::policy::{Rule, Verdict};
use crate::machine::git;
use crate::model::effect::{Discard, Discarded, Effect, Kind};
use crate::policy::matching::Matcher;
use crate::policy::precedence::Ruling;
use crate::policy::{Placed, loss::Loss};
use crate::text::path;

const TEMPORARY: Patterns = List(&[Text("$TEMP/**")]);
const OUTSIDE_RULE: &str = "files.delete-outside";

impl Judge<'_> {
    pub(super) fn hidden_worktrees(&mut self, effects: &[Effect]) {
        let mut worktrees = None;
        for effect in effects.iter().filter(|effect| effect.place == Place::ThisMachine) {
            let Kind::Delete { target, moved_out, .. } = &effect.kind else { continue };
            if !target.tree || !moved_out.is_empty() {
                continue;
            }
            let listed = || git::worktrees(self.scene.facts, &self.scene.call.cwd);
            for root in worktrees.get_or_insert_with(listed) {
                if path::below(target.resolved(), root).is_some()
                    && let matcher = Matcher::built_in(self.scene, effect)
                    && matcher.is_disposable(root)
                    && !matcher.path(TEMPORARY, target)
                {
                    let discard = Discard { folder: root.clone(), what: Discarded::Worktree };
                    self.effect(&Effect { kind: Kind::Discard(discard), ..effect.clone() });
                }
            }
        }
    }

    /// Whether the rule only asks because one of the repository's worktrees lies outside the project,
    /// and git can give back all that is in it but caches and build output.
    pub(super) fn takes_only_a_clean_worktree(
        &self,
        rule: Placed<Rule>,
        ruling: Ruling,
        effect: &Effect,
    ) -> bool {
        let Kind::Delete { target, .. } = &effect.kind else { return false };
        let (matcher, root) = (self.matcher(rule, effect), target.resolved());
        let is_made_again = |(file, loss): &(String, Loss)| {
            let inside = path::join("/", path::below(root, file).unwrap_or_default());
            *loss == Loss::Ignored && matcher.is_disposable(&inside)
        };
        rule.item.id.0 == OUTSIDE_RULE
            && rule.item.origin.is_built_in()
            && ruling.action == Verdict::Ask
            && !ruling.sealed
            && effect.place == Place::ThisMachine
            && git::worktrees(self.scene.facts, &self.scene.call.cwd).iter().any(|one| one == root)
            && matcher.survey(|survey| survey.deleted(root)).iter().all(is_made_again)
    }
}
