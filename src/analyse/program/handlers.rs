//! Programs with a grammar of their own, which the table names but cannot describe.

use super::{Invocation, find};
use crate::analyse::provenance::Provenance;
use crate::analyse::world::{Actor, Certainty, Writing};
use crate::data::format::program::Handler;
use crate::model::call::Change;
use crate::model::patch;
use crate::text::marked::{Mark, Marked, MarkedStr};
use crate::text::path;

impl Invocation<'_, '_> {
    pub(super) fn handle(&mut self, handler: Handler) {
        let operands = self.run.argument_texts();
        let first = self.world.provenances.resolve(operands.first().unwrap_or(&MarkedStr::EMPTY));
        let printed = match handler {
            Handler::Find => return self.find(&self.run.words),
            Handler::Fd => return self.find(&find::fd::as_find(self.run)),
            Handler::ListEntries => return self.note_listing(Self::listed_entries),
            Handler::ListMatches => return self.note_listing(Self::listed_matches),
            Handler::ListByGit => return self.note_listing(Self::listed_by_git),
            Handler::Xargs => return self.xargs(),
            Handler::Parallel => return self.parallel(),
            Handler::PackageScripts => return self.run_tasks(Self::package_manager),
            Handler::Workspace => return self.run_tasks(Self::yarn_workspace),
            Handler::EveryWorkspace => return self.run_tasks(Self::in_every_workspace),
            Handler::RunAll => return self.run_tasks(Self::run_all),
            Handler::Concurrently => return self.run_tasks(Self::concurrently),
            Handler::Make => return self.run_tasks(Self::make),
            Handler::Just => return self.run_tasks(Self::just),
            Handler::Mise => return self.run_tasks(Self::mise),
            Handler::CreateDatabase
            | Handler::OpenDatabase
            | Handler::SetUpDatabase
            | Handler::ChangeRows
            | Handler::BorrowDatabase => return self.database_handler(handler),
            Handler::CreateVolume => return self.create_volume(),
            Handler::RemoveVolume => return self.remove_volumes(),
            Handler::StopListed => return self.stop_listed(),
            Handler::ReplaceCrontab => return self.replace_crontab(),
            Handler::GnuAndBsd => return self.judge_as_gnu_and_bsd(),
            Handler::PythonModule => return self.python_module(),
            Handler::PythonOrProgram => {
                let is_python =
                    first.ends_with(".py") || first.view() == "-" || self.run.has_flag("--script");
                let python = is_python.then(|| Marked::from("python").into());
                let words = python.into_iter().chain(self.run.arguments().cloned()).collect();
                return self.in_process(|this| this.launch(words, this.input));
            }
            Handler::ChangeFolder => return self.world.change_folder(&first),
            Handler::ApplyPatch => {
                return self.apply_patch(operands.first().unwrap_or(&self.input));
            }
            Handler::Dirname => self.each_path(&operands, &parent_of),
            Handler::Basename => {
                let (paths, suffix) = match &operands[..] {
                    [_, suffix] if !self.run.has_flag("--multiple") => (&operands[..1], *suffix),
                    all => (all, self.run.values("--suffix").last().unwrap_or(MarkedStr::EMPTY)),
                };
                self.each_path(paths, &|path| name_of(path, suffix))
            }
            Handler::Realpath => self.each_path(&operands, &|path| self.real_path(path)),
            Handler::MappingKeys => Marked::from_iter([Mark::EVERY_NAME, Mark::UNKNOWN]),
            Handler::JoinPath if operands.is_empty() => Marked::unknown(),
            Handler::JoinPath => Marked::joined(operands, "/"),
            Handler::ExpandHome => first.with_home(self.world.facts.home()),
            Handler::Which => self.which(&first),
            Handler::Printenv => operands.iter().map(|name| self.world.value_named(name)).collect(),
            _ => return self.git_handler(handler),
        };
        self.printed += &printed;
    }

    /// A line for each path.
    fn each_path(&self, paths: &[&MarkedStr], change: &dyn Fn(&MarkedStr) -> Marked) -> Marked {
        let is_content =
            |mark| self.world.provenances.of(mark).and_then(Provenance::data).is_some();
        let changed = |path: &&MarkedStr| match change(&self.likely(path)) {
            // A part of a secret is a secret too.
            unknown if unknown == Marked::unknown() => {
                Marked::from_iter(path.marks().filter(|&mark| is_content(mark))) + &unknown
            }
            changed => changed,
        };
        Marked::joined(paths.iter().map(changed), "\n")
    }

    fn real_path(&self, path: &MarkedStr) -> Marked {
        if !path.is_literal() {
            return path.to_owned();
        }
        let location = self.world.absolute(path);
        match &self.world.files().reals(&location, true).paths[..] {
            [only] => only.clone(),
            _ => location,
        }
    }

    fn apply_patch(&mut self, patch: &MarkedStr) {
        for change in patch::changes(patch.view()) {
            let file = Marked::from_view(change.path).with_home(self.world.facts.home());
            match change.how {
                Change::Replace => {
                    _ = self.world.write(&file, MarkedStr::UNKNOWN, Writing::Replace)
                }
                Change::Edit => _ = self.world.write(&file, MarkedStr::UNKNOWN, Writing::Edit),
                Change::Delete => self.world.change(&file, Change::Delete),
            }
        }
        // One hunk that does not fit stops the rest.
        self.changes_files(Certainty::Doubtful);
    }

    /// Where the shell finds a program.
    fn which(&mut self, name: &MarkedStr) -> Marked {
        let facts = self.world.facts;
        if name == "hx-hook" {
            return facts.binary().into();
        }
        let folders = self.world.environment("PATH").unwrap_or_default();
        let mut places =
            folders.split(':').map(|folder| path::join(&folder.plain(), &name.plain()));
        places
            .find(|place| facts.exists(place))
            .map_or_else(|| MarkedStr::UNKNOWN.join(name), Marked::from)
    }
}

fn parent_of(path: &MarkedStr) -> Marked {
    if !path.name().is_known() {
        return Marked::unknown();
    }
    path.part(|path| path.trim_end_matches('/')).parent().map_or(".".into(), Marked::from)
}

fn name_of(path: &MarkedStr, suffix: &MarkedStr) -> Marked {
    let name = path.name();
    if name.is_known() {
        name.strip_suffix(suffix).unwrap_or(name).into()
    } else {
        Marked::unknown()
    }
}
