//! The commands that reach into submodules, whose work the top repository's status does not show.

use crate::analyse::program::Invocation;
use crate::analyse::world::Actor;
use crate::machine::git;
use crate::text::marked::Marked;

impl Invocation<'_, '_> {
    pub(super) fn git_submodule(&mut self, operands: &[&str]) {
        let run = self.run;
        let is_deep = run.has_flag("--recursive");
        if run.is("git submodule foreach") {
            let code = Marked::joined(run.argument_texts(), " ");
            let launch = |this: &mut Self| this.launch_shell(&code, &[], this.input);
            // The call itself may yet fetch some.
            if self.in_submodules(&[":/"], is_deep, &launch) == 0 {
                launch(self);
            }
        } else if run.has_flag("--force") {
            let paths = if operands.is_empty() { &[":/"] } else { operands };
            if run.is("git submodule update") {
                self.in_submodules(paths, is_deep, &Self::discard_all_edits);
            } else if run.is("git submodule deinit") {
                self.in_submodules(paths, true, &Self::discard_worktree);
            }
        }
    }

    /// What a checkout, a reset or a removal of these paths takes from the submodules among them.
    pub(super) fn discard_in_submodules(&mut self, pathspecs: &[String]) {
        let (run, facts, folder) = (self.run, self.world.facts, self.folder());
        let pathspecs: Vec<_> = pathspecs.iter().map(String::as_str).collect();
        let modules = |root| crate::text::path::join(root, ".gitmodules");
        if !git::root(facts, &folder).is_some_and(|root| facts.exists(&modules(root))) {
            return;
        }
        if run.is("git rm") {
            self.in_submodules(&pathspecs, true, &Self::discard_worktree);
        } else if run.has_flag("--recurse-submodules")
            || !run.has_flag("--no-recurse-submodules")
                && self
                    .stored_settings()
                    .is_none_or(|stored| self.is_set(&stored, "submodule.recurse"))
        {
            self.in_submodules(&pathspecs, true, &Self::discard_all_edits);
        }
    }

    /// Returns how many there are. If git does not say, the repository itself stands in.
    fn in_submodules(&mut self, paths: &[&str], is_deep: bool, act: &dyn Fn(&mut Self)) -> usize {
        let (facts, folder) = (self.world.facts, self.folder());
        if !self.world.is_local() || git::root(facts, &folder).is_none() {
            return 0;
        }
        let Some(submodules) = git::submodules(facts, &folder, paths) else {
            act(self);
            return 1;
        };
        for submodule in &submodules {
            self.in_folder(submodule, &|this| {
                this.nested(|this| {
                    act(this);
                    if is_deep {
                        this.in_submodules(&[], true, act);
                    }
                })
            });
        }
        submodules.len()
    }
}
