//! The table's acts, one after the other.

use super::{Invocation, emptying, output_to, setting};
use crate::analyse::provenance::Provenance;
use crate::analyse::world::{TransferKind, Writing};
use crate::data::format::condition::Secret;
use crate::data::format::program::{Act, Emitted, Handler as Own, Language};
use crate::data::format::selector::Selectors;
use crate::machine::git;
use crate::model::effect::Data;
use crate::model::run::Run;
use crate::text::marked::{Marked, MarkedStr};

/// Whether a program that does only this makes no file that the analysis does not see.
pub fn shows_all_its_changes(act: &Act) -> bool {
    use Act::*;
    matches!(
        act,
        To(_)
            | Into(_)
            | Keeps(_)
            | Plain(_)
            | Parents(_)
            | Pattern(_)
            | Rehearsal(_)
            | Prints(_)
            | Filters(_)
            | Says(_)
            | Echoes(_)
            | Emits(_)
            | Searches(_)
            | Makes(_)
            | Writes(_)
            | Copies(_)
            | Moves(_)
            | Links(_)
            | Deletes(_)
            | DeletesTree(_)
    ) || matches!(
        act,
        Handler(
            Own::Find
                | Own::Fd
                | Own::Dirname
                | Own::Basename
                | Own::Realpath
                | Own::Which
                | Own::Printenv
                | Own::ListEntries
                | Own::ListMatches
        )
    )
}

/// Whether it is a git command that leaves the working files alone.
pub fn is_looking_git(run: &Run) -> bool {
    const LOOKING: &str = "git {status,log,show,diff,blame,grep,shortlog,describe,ls-*,rev-*,cat-file,\
        check-*,merge-base,show-ref,for-each-ref,reflog,branch,tag,remote,fetch,add,version}";
    run.program == "git" && run.is(LOOKING)
}

impl Invocation<'_, '_> {
    pub(super) fn perform_acts(&mut self) {
        for &act in self.acts {
            self.act(act);
        }
        self.follow_git();
        let transfers = |act: &Act| matches!(act, Act::Copies(_) | Act::Moves(_) | Act::Links(_));
        if !self.acts.iter().any(transfers)
            && let Some(file) = self.select_setting(setting!(self, To)).pop()
        {
            let printed = std::mem::take(&mut self.printed);
            self.printed = self.output_to(&file, printed, self.writing());
            // Only a program with plain options is known to leave nothing out.
            if let Some(packed) = setting!(self, Packs).filter(|_| setting!(self, Plain).is_some())
            {
                let packed = self.select(packed);
                self.certainty = self.certainty.min(self.world.note_archive(&packed, &file));
            }
        }
    }

    fn act(&mut self, act: Act) {
        let printed = match act {
            Act::Prints(from) => self.file_input(from, false),
            Act::Packs(from) => self.file_input(from, true).blurred(),
            Act::Filters(from) => {
                let text = self.file_input(from, false);
                self.filtered_listing(&text).unwrap_or_else(|| self.filtered(&text))
            }
            Act::Says(from) => Marked::joined(self.select(from), " "),
            Act::Echoes(from) => Marked::from_iter(self.select(from)).blurred(),
            Act::Emits(emitted) => self.emitted(emitted),
            Act::Searches(from) => self.search(from),
            Act::Connects(from) => self.connect_all(from),
            _ => return self.act_silently(act),
        };
        self.printed += &printed;
    }

    /// These print only through the commands that they run.
    fn act_silently(&mut self, act: Act) {
        match act {
            Act::Chdir(from) => self.each(from, |this, folder| this.world.change_folder(folder)),
            Act::Exports(from) => self.each(from, |this, pair| {
                if let Some((name, value)) = pair.split_once('=') {
                    this.world.export(&name.plain(), value.to_owned());
                }
            }),
            Act::Makes(from) => self.each(from, |this, folder| {
                let certainty =
                    this.world.make_folder(folder, setting!(this, Parents) == Some(true));
                this.certainty = this.certainty.min(certainty);
            }),
            Act::Writes(from) => self.write_all(from, self.writing()),
            Act::Edits(from) if emptying::holds_for(self.run) => {
                self.write_all(from, Writing::Replace)
            }
            Act::Edits(from) => self.write_all(from, Writing::Edit),
            Act::Copies(from) => self.transfer(TransferKind::Copy, from),
            Act::Moves(from) => self.transfer(TransferKind::Move, from),
            Act::Links(from) if self.run.has_flag("--symbolic") => {
                self.transfer(TransferKind::Symlink, from)
            }
            Act::Links(from) => self.transfer(TransferKind::HardLink, from),
            Act::Deletes(from) | Act::DeletesTree(from) => self.each(from, |this, file| {
                let certainty = this.world.delete(file, matches!(act, Act::DeletesTree(_)));
                this.changes_files(certainty);
            }),
            Act::Discards(from) => self.discard_edits(from),
            Act::Cleans(from) => self.discard_files(from),
            Act::Sql(_) | Act::SqlFiles(_) | Act::Wipes(_) => self.database_act(act),
            Act::SwitchesContext(to) => self.switch_context(to),
            Act::Runs(from) => self.run_wrapped(from),
            Act::Script(_)
                if let Some(language @ (Language::Python | Language::Node)) =
                    setting!(self, Language) =>
            {
                self.run_script_operand(act, language)
            }
            Act::Code(_) | Act::Script(_) => self.run_code(act),
            Act::Starts(from) => self.start_agents(from),
            Act::Handler(handler) => self.handle(handler),
            Act::Client(host) => self.launcher.clients()(host, self),
            _ => {}
        }
    }

    fn writing(&self) -> Writing {
        if setting!(self, Keeps) == Some(true) { Writing::Append } else { Writing::Replace }
    }

    fn write_all(&mut self, from: Selectors, writing: Writing) {
        let text = if self.printed.is_empty() { Marked::unknown() } else { self.printed.clone() };
        self.each(from, |this, file| drop(this.output_to(file, text.clone(), writing)));
    }

    pub(super) fn output_to(&mut self, word: &MarkedStr, text: Marked, writing: Writing) -> Marked {
        let (printed, certainty) = output_to(self.world, self.launcher, word, text, writing);
        self.changes_files(certainty);
        printed
    }

    /// The content of the selected files or, if there are none, standard input.
    pub(super) fn file_input(&mut self, from: Selectors, deep: bool) -> Marked {
        let files = self.select(from);
        if files.is_empty() {
            return self.input.to_owned();
        }
        files.iter().map(|file| self.content_or_input(file, deep)).collect()
    }

    pub(super) fn content_or_input(&mut self, file: &MarkedStr, deep: bool) -> Marked {
        match file.view() {
            "-" | "/dev/stdin" | "/dev/fd/0" => self.input.to_owned(),
            _ => self.world.content(file, deep),
        }
    }

    /// What is left of a text after a filter.
    /// Part of a `find -name` list is no worse than all of it.
    pub(super) fn filtered(&self, text: &MarkedStr) -> Marked {
        match self.world.provenances.sole(text) {
            Some(Provenance::Found(selection)) if selection.is_by_name() => text.to_owned(),
            _ => text.blurred(),
        }
    }

    fn emitted(&mut self, emitted: Emitted) -> Marked {
        let world = &mut *self.world;
        match emitted {
            Emitted::AllVariables => {
                world.mark_data(Data::Secret(Secret::Environment), None).into()
            }
            Emitted::StoredCredential => {
                world.mark_data(Data::Secret(Secret::Credential), None).into()
            }
            Emitted::Download => world.mark(Provenance::Download).into(),
            Emitted::Decoded => world.mark(Provenance::Decoded).into(),
            Emitted::TempFile => world.temp_path(false),
            Emitted::TempFolder => world.temp_path(true),
            Emitted::RepositoryRoot => git::root(world.facts, &world.cwd().plain())
                .map_or_else(Marked::unknown, Marked::from),
        }
    }
}
