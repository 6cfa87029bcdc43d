//! What a delete or a discard would take that exists nowhere else. No answer means that it would.

use crate::data::format::condition::Place;
use crate::machine::Facts;
use crate::machine::git::{self, FileStatus};
use crate::model::effect::{Discard, Discarded, Effect, Kind};
use crate::text::path;
use std::cell::RefCell;
use std::collections::BTreeMap;

#[derive(Clone, Copy, PartialEq)]
pub enum Loss {
    Edits,
    Untracked,
    Ignored,
}

type Unsaved = Option<BTreeMap<String, FileStatus>>;

/// git is asked once for each top-level folder, however many paths in it are deleted.
#[derive(Default)]
pub struct Losses(RefCell<BTreeMap<String, Unsaved>>);

impl Losses {
    pub fn of(&self, facts: &dyn Facts, effect: &Effect) -> Vec<(String, Loss)> {
        match &effect.kind {
            Kind::Discard(discard) if effect.place != Place::ThisMachine => {
                vec![(discard.folder.clone(), Loss::Edits)]
            }
            Kind::Discard(discard) => discarded(facts, discard),
            Kind::Delete { target, moved_out, .. }
                if target.tree && effect.place == Place::ThisMachine =>
            {
                let is_moved_out = |lost: &str| {
                    path::ancestors(lost).any(|above| {
                        moved_out.binary_search_by(|moved| (**moved).cmp(above)).is_ok()
                    })
                };
                let mut lost = self.deleted(facts, target.resolved());
                lost.retain(|(lost, _)| !is_moved_out(lost));
                lost
            }
            _ => Vec::new(),
        }
    }

    fn deleted(&self, facts: &dyn Facts, target: &str) -> Vec<(String, Loss)> {
        if !facts.exists(target) || facts.is_folder(target) && facts.list(target).is_empty() {
            return Vec::new();
        }
        let no_answer = || vec![(target.to_owned(), Loss::Untracked)];
        let Some(root) = git::root(facts, target) else { return no_answer() };
        let history = path::join(root, ".git");
        if (target == root || target == history)
            && facts.is_folder(&history)
            && git::may_have_unpushed(facts, root)
        {
            return vec![(target.to_owned(), Loss::Edits)];
        }
        let top = path::below(root, target)
            .and_then(|inside| inside.split('/').next())
            .unwrap_or_default();
        let mut known = self.0.borrow_mut();
        let unsaved = known.entry(path::join(root, top)).or_insert_with(|| {
            Some(git::unsaved(facts, root, &[&format!(":(literal)./{top}")])?.into_iter().collect())
        });
        let Some(unsaved) = unsaved else { return no_answer() };
        let inside = unsaved
            .get_key_value(target)
            .into_iter()
            .chain(unsaved.range(format!("{target}/")..format!("{target}0")));
        inside.map(|(path, &state)| (path.clone(), loss_of(state))).collect()
    }
}

fn loss_of(state: FileStatus) -> Loss {
    match state {
        FileStatus::Untracked => Loss::Untracked,
        FileStatus::Ignored => Loss::Ignored,
        FileStatus::Edited | FileStatus::Staged | FileStatus::Conflicted => Loss::Edits,
    }
}

fn discarded(facts: &dyn Facts, Discard { folder, what }: &Discard) -> Vec<(String, Loss)> {
    let all_if = |loses: bool| Vec::from_iter(loses.then(|| (folder.clone(), Loss::Edits)));
    let pathspecs = match what {
        Discarded::Stash { made_here } => {
            return all_if(*made_here || git::may_have_stash(facts, folder));
        }
        Discarded::Branch(name) => return all_if(git::may_have_own_commits(facts, folder, name)),
        Discarded::Edits { pathspecs, .. } | Discarded::Files { pathspecs, .. } => pathspecs,
    };
    let is_taken = |state| match (what, state) {
        (Discarded::Edits { .. }, FileStatus::Edited) => true,
        (Discarded::Edits { staged_too, .. }, FileStatus::Staged | FileStatus::Conflicted) => {
            *staged_too
        }
        (Discarded::Files { untracked, .. }, FileStatus::Untracked) => *untracked,
        (Discarded::Files { ignored, .. }, FileStatus::Ignored) => *ignored,
        _ => false,
    };
    let pathspecs: Vec<_> = pathspecs.iter().map(String::as_str).collect();
    let Some(unsaved) = git::unsaved(facts, folder, &pathspecs) else { return all_if(true) };
    unsaved
        .into_iter()
        .filter(|&(_, state)| is_taken(state))
        .map(|(path, state)| (path, loss_of(state)))
        .collect()
}
