//! Which branch each command leaves checked out, here or in a checkout that it makes.

use super::refs::head;
use crate::analyse::program::Invocation;
use crate::analyse::state::{RepositoryNote, Value};
use crate::text::marked::Marked;
use crate::text::path;

impl Invocation<'_, '_> {
    pub(super) fn follow_checkouts(&mut self, subcommand: &str, operands: &[&str]) {
        let run = self.run;
        let option = |name| run.values(name).last().map(|value| self.likely(value));
        let operand = |at| run.arguments().nth(at).map(|word| self.likely(&word.text));
        let is_detached = run.has_flag("--detach");
        let (folder, branch) = match (subcommand, operands) {
            ("checkout" | "switch", _) => return self.switch_branch(operands),
            ("branch", [from @ .., _]) if run.has_any("--move -M") => {
                let is_other =
                    |name: &&str| !self.current_branches().contains(&Some((*name).into()));
                if from.iter().any(is_other) {
                    return;
                }
                (None, operand(from.len()))
            }
            ("rebase", [_, _]) => (None, operand(1)),
            ("stash", [_, ..]) if run.is("git stash branch") => (None, operand(0)),
            ("symbolic-ref", ["HEAD", name]) => {
                (None, name.strip_prefix("refs/heads/").map(Marked::from))
            }
            ("worktree", [folder, ..]) if run.is("git worktree add") => {
                let named = option("-b").or_else(|| is_detached.then(|| "HEAD".into()));
                (operand(0), named.or(operand(1)).or_else(|| Some(path::name(folder).into())))
            }
            ("clone", [url, ..]) => {
                (operand(1).or_else(|| Some(folder_of_clone(url))), option("--branch"))
            }
            ("init", _) => (operand(0).or_else(|| Some(".".into())), option("--initial-branch")),
            _ => return,
        };
        let Some(folder) = folder else { return self.check_out(branch) };
        let root = self.world.absolute(&folder).normalised().plain().into_owned();
        if !crate::machine::git::is_root(self.world.facts, &root) {
            let key = self.world.follow_checkout(root);
            self.world.state.set(key, branch.map_or(Value::On, Value::from));
        }
    }

    fn switch_branch(&mut self, operands: &[&str]) {
        let run = self.run;
        let created = run.values("--create").next().map(|name| self.likely(name));
        let is_orphan = run.has_spelling("--orphan");
        let dashes = run.words.iter().position(|word| word.text == "--");
        let names_files = run.is("git checkout");
        let name = match (created, operands) {
            (Some(name), _) => {
                self.doubt_switch(&name.plain(), operands.first().copied());
                if !is_orphan {
                    self.keep(operands.first().unwrap_or(&"HEAD"), &head(Some(&name.plain())));
                }
                return self.check_out(Some(name));
            }
            (None, [] | [_]) if run.has_flag("--detach") => {
                operands.iter().for_each(|name| self.doubt_switch(name, None));
                return self.check_out(Some("HEAD".into()));
            }
            _ if names_files && dashes.is_some_and(|at| at + 1 < run.words.len()) => return,
            (None, [name]) if !matches!(*name, "." | "HEAD" | "@") && !run.has_flag("--patch") => {
                *name
            }
            _ => return,
        };
        let written = self.likely(&run.words[run.operands[run.subcommands]].text);
        let previous = self.world.about_checkout(RepositoryNote::PreviousBranch);
        if names_files && self.may_be_a_file(name) {
            let current = self.world.branch_to_change();
            self.world.state.allow(current, vec![written.into()]);
        } else if matches!(name, "-" | "@{-1}") && self.world.state.get(&previous).is_some() {
            self.change_branch(self.world.state.values(&previous).to_vec());
        } else if run.has_flag("--track") {
            let local = written.split_once('/').map(|(_, local)| local.to_owned());
            self.doubt_switch(&local.as_ref().unwrap_or(&written).plain(), Some(name));
            self.check_out(local);
        } else {
            self.doubt_switch(name, None);
            self.check_out(Some(written));
        }
    }

    /// A file that was deleted earlier is known only by its ending.
    pub(super) fn may_be_a_file(&self, name: &str) -> bool {
        let ending = path::name(name).rsplit_once('.').map_or("", |(_, ending)| ending);
        name.contains(['*', ':'])
            || ending.len() > 1 && ending.bytes().all(|byte| byte.is_ascii_alphabetic())
            || self.world.facts.exists(&path::join(&self.folder(), name))
    }

    /// `None` is a branch that is only known when the call runs.
    pub(super) fn check_out(&mut self, branch: Option<Marked>) {
        self.change_branch(vec![branch.map_or(Value::On, Value::from)]);
    }

    fn change_branch(&mut self, to: Vec<Value>) {
        let previous = self.world.about_checkout(RepositoryNote::PreviousBranch);
        let current = self.world.branch_to_change();
        let state = &mut self.world.state;
        state.set_any_of(previous, state.values(&current).to_vec());
        state.set_any_of(current, to);
    }
}

pub(super) fn folder_of_clone(url: &str) -> Marked {
    let name = path::name(url).rsplit(':').next().unwrap_or(url);
    name.trim_end_matches(".git").into()
}
