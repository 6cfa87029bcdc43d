//! A worktree is work, even in a folder with the name of a cache or of build output.

use super::Judge;
use crate::data::format::condition::{Patterns, Place};
use crate::data::format::list::{List, Text};
use crate::machine::git;
use crate::model::effect::{Discard, Discarded, Effect, Kind};
use crate::policy::matching::Matcher;
use crate::text::path;

const TEMPORARY: Patterns = List(&[Text("$TEMP/**")]);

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
}
