//! A session may delete what it has made itself, since that is saved first.

use super::Placed;
use super::decide::Judge;
use super::loss::Loss;
use super::precedence::Ruling;
use crate::data::format::condition::Place;
use crate::data::format::policy::Rule;
use crate::machine::{FileKind, tree};
use crate::model::decision::Verdict;
use crate::model::effect::{Discard, Discarded, Effect, Kind, Target};
use crate::store::undo::{Register, session_key};

impl Judge<'_> {
    /// Whether the rule is a built-in ask about a delete, and all that is at stake is the session's.
    pub(super) fn takes_only_own_work(
        &self,
        rule: Placed<Rule>,
        ruling: Ruling,
        effect: &Effect,
    ) -> bool {
        let (policy, facts, call) = (self.scene.policy, self.scene.facts, self.scene.call);
        let may_be_lifted = ruling.action == Verdict::Ask
            && rule.item.action == Verdict::Ask
            && rule.item.origin.is_built_in()
            && !ruling.sealed
            && effect.place == Place::ThisMachine
            && !call.session.is_empty()
            && policy.undo().enabled;
        let matcher = self.matcher(rule, effect);
        let work_in = |mut lost: Vec<(String, Loss)>| {
            lost.retain(|(path, loss)| {
                !matches!(loss, Loss::Untracked | Loss::Ignored) || !matcher.is_disposable(path)
            });
            lost
        };
        let lost = match &effect.kind {
            _ if !may_be_lifted => return false,
            Kind::Delete { target, .. } if target.is_known => {
                match policy.project_of(target.resolved(), facts) {
                    Some(_) => work_in(matcher.survey(|survey| survey.deleted(target.resolved()))),
                    None => vec![(target.resolved().to_owned(), Loss::Untracked)],
                }
            }
            Kind::Discard(Discard { what: Discarded::Files { .. }, .. }) => {
                work_in(matcher.survey(|survey| survey.of(effect)))
            }
            _ => return false,
        };
        let Some((first, _)) = lost.first() else { return false };
        let register = Register::read(facts.state(), &policy.register_root(first, facts));
        let (session, skipped) = (session_key(call), policy.undo().skip);
        let is_own = |file: &str| {
            register.is_made_by(&session, file)
                && !matcher.path(skipped, &Target::file(file.to_owned()))
        };
        let holds_only_own = |(path, loss): &(String, Loss)| {
            if *loss == Loss::Unanswered || facts.kind(path) != Some(FileKind::Folder) {
                return *loss != Loss::Unanswered && is_own(path);
            }
            let (mut files, mut are_own) = (0, true);
            let is_complete = tree::walk(facts, path, |entry| {
                if entry.kind != FileKind::Folder && are_own {
                    files += 1;
                    are_own = is_own(entry.path);
                }
                are_own
            });
            is_complete && are_own && files > 0
        };
        lost.iter().all(holds_only_own)
    }
}
