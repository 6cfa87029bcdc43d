//! What a program does with its arguments, as the table in `policies/programs/` describes it.

mod arguments;
mod database;
pub mod find;
mod git;
mod names_only;
pub mod network;
mod paseo;
mod search;
mod select;
mod wrappers;

pub use arguments::{acts_for, parse};

use super::files::{Made, Transfer};
use super::origin::Provenance;
use super::shell::Exit;
use super::{Analyser, unknown};
use crate::data::format::condition::{Place, Secret};
use crate::data::format::program::{Act, Emitted, Handler, Selectors};
use crate::machine;
use crate::model::effect::Data;
use crate::model::patch;
use crate::model::run::Run;
use crate::text::{marks, path};

/// Stands for a container's working folder, which is not known.
const CONTAINER_FOLDER: &str = "/workdir";

/// One run, with the acts that apply to it.
pub struct Step<'s> {
    pub run: &'s Run,
    pub acts: &'s [Act],
    pub input: &'s str,
}

/// Looks up one of a step's settings. A case's own comes after the entry's, and wins.
macro_rules! setting {
    ($step:expr, $variant:ident) => {
        $step.acts.iter().rev().find_map(|act| match act {
            $crate::data::format::program::Act::$variant(value) => Some(*value),
            _ => None,
        })
    };
}

pub(crate) use setting;

impl Step<'_> {
    /// Whether a file that it writes loses what it held.
    fn replaces(&self) -> bool {
        setting!(self, Keeps) != Some(true)
    }
}

impl Analyser<'_> {
    pub(super) fn perform(
        &mut self,
        run: &Run,
        acts: &[Act],
        input: &str,
        output: &mut String,
    ) -> Exit {
        let step = Step { run, acts, input };
        let is_scoped = |act: &Act| {
            matches!(act, Act::Place(_) | Act::Chdir(_) | Act::Exports(_) | Act::Runs(_))
        };
        let is_builtin = matches!(&*run.words[0].text, "command" | "builtin");
        if acts.iter().any(is_scoped) && !is_builtin {
            self.subshell(|this| this.nested(|this| this.perform_all(&step, output)));
        } else {
            self.nested(|this| this.perform_all(&step, output));
        }
        match acts {
            [Act::Makes(_)] => Exit::success(),
            _ => Exit::default(),
        }
    }

    fn perform_all(&mut self, step: &Step, output: &mut String) {
        let mut printed = String::new();
        for &act in step.acts {
            self.act(step, act, &mut printed);
        }
        let transfers = |act: &Act| matches!(act, Act::Copies(_) | Act::Moves(_) | Act::Links(_));
        if !step.acts.iter().any(transfers) {
            let replaces = step.replaces();
            let files = self.select_setting(step, setting!(step, To));
            if let Some(file) = files.last() {
                printed = self.output_to(file, printed, replaces);
            }
        }
        if printed.is_empty() {
            output.push(marks::UNKNOWN);
        } else {
            output.push_str(&printed);
        }
    }

    fn act(&mut self, step: &Step, act: Act, printed: &mut String) {
        let replaces = step.replaces();
        match act {
            Act::Chdir(from) => self.each(step, from, |this, folder| this.change_folder(folder)),
            Act::Exports(from) => self.each(step, from, |this, pair| {
                if let Some((name, value)) = pair.split_once('=') {
                    this.export(name, value);
                }
            }),
            Act::Prints(from) => *printed += &self.file_input(step, from, false),
            Act::Packs(from) => *printed += &marks::blur(&self.file_input(step, from, true)),
            Act::Filters(from) => {
                let text = self.file_input(step, from, false);
                *printed += &self.filtered(&text);
            }
            Act::Says(from) => *printed += &self.select(step, from).join(" "),
            Act::Echoes(from) => *printed += &marks::blur(&self.select(step, from).concat()),
            Act::Emits(emitted) => *printed += &self.emitted(emitted),
            Act::Searches(from) => *printed += &self.search_command(step, from),
            Act::Makes(from) => self.each(step, from, |this, folder| this.make_folder(folder)),
            Act::Writes(from) | Act::Edits(from) => {
                let replaces = replaces && matches!(act, Act::Writes(_));
                let text = if printed.is_empty() { unknown() } else { printed.clone() };
                self.each(step, from, |this, file| {
                    drop(this.output_to(file, text.clone(), replaces))
                });
            }
            Act::Copies(from) => self.transfer_all(step, Transfer::Copy, from, printed),
            Act::Moves(from) => self.transfer_all(step, Transfer::Move, from, printed),
            Act::Links(from) => self.transfer_all(step, Transfer::Link, from, printed),
            Act::Deletes(from) => self.each(step, from, |this, file| this.delete(file, false)),
            Act::DeletesTree(from) => self.each(step, from, |this, file| this.delete(file, true)),
            Act::Discards(from) => self.discard_edits(step, from),
            Act::Cleans(from) => self.discard_files(step, from),
            Act::Connects(from) => *printed += &self.connect_all(step, from),
            Act::Sql(_) | Act::SqlFiles(_) | Act::Wipes(_) => self.database_act(step, act),
            Act::Runs(from) => self.run_wrapped(step, from, printed),
            Act::Code(_) | Act::Script(_) => self.run_code_act(step, act, printed),
            Act::Starts(from) => self.start_agents(step, from),
            Act::Handler(handler) => self.handle(step, handler, printed),
            _ => {}
        }
    }

    fn handle(&mut self, step: &Step, handler: Handler, printed: &mut String) {
        let operands: Vec<_> = step.run.arguments().map(|word| word.text.as_str()).collect();
        let first = self.origins.resolve(operands.first().unwrap_or(&"")).into_owned();
        match handler {
            Handler::Find => self.find(&step.run.words, printed),
            Handler::Fd => {
                let words = Vec::from_iter(find::fd::as_find(step.run).into_iter().map(Into::into));
                self.find(&words, printed);
            }
            Handler::Xargs => self.xargs(step, printed),
            Handler::PaseoModels => self.paseo_models(step),
            Handler::PaseoKeys => self.paseo_keys(step),
            Handler::PaseoScript => self.paseo_script(step),
            Handler::PaseoPermit => self.paseo_permit(step),
            Handler::ClaudeSettings => self.claude_settings(step),
            Handler::Parallel => self.parallel(step, printed),
            Handler::Dirname | Handler::Basename if !marks::is_known(path::name(&first)) => {}
            Handler::Dirname => {
                *printed += path::parent(first.trim_end_matches('/')).unwrap_or(".")
            }
            Handler::Basename => {
                let name = path::name(&first);
                *printed += operands.get(1).and_then(|end| name.strip_suffix(end)).unwrap_or(name);
            }
            Handler::Realpath if marks::any_in(&first) => *printed += &first,
            Handler::Realpath => *printed += &self.facts.real_path(&self.absolute(&first)),
            Handler::MappingKeys => printed.extend([super::inline::EVERY_NAME, marks::UNKNOWN]),
            Handler::JoinPath => *printed += &operands.join("/"),
            Handler::ExpandHome => *printed += &path::expand_home(self.facts.home(), &first),
            Handler::ApplyPatch => {
                let changes = patch::changes(operands.first().unwrap_or(&step.input));
                self.action(&crate::model::call::Action::Change(changes));
            }
            Handler::Which => *printed += &self.which(&first),
            Handler::Printenv => {
                for name in operands {
                    *printed += &self.value_of(name);
                }
            }
            _ => self.git_handler(step, handler, printed),
        }
    }

    /// Where the shell finds a program.
    fn which(&mut self, name: &str) -> String {
        if name == "hx-hook" {
            return self.facts.binary().to_owned();
        }
        let folders = self.environment("PATH").unwrap_or_default();
        let mut places = folders.split(':').map(|folder| path::join(folder, name));
        places
            .find(|place| self.facts.exists(place))
            .unwrap_or_else(|| path::join(&unknown(), name))
    }

    fn each(&mut self, step: &Step, from: Selectors, mut apply: impl FnMut(&mut Self, &str)) {
        self.select(step, from).iter().for_each(|value| apply(self, value));
    }

    /// The content of the selected files or, if there are none, standard input.
    fn file_input(&mut self, step: &Step, from: Selectors, deep: bool) -> String {
        let files = self.select(step, from);
        if files.is_empty() {
            return step.input.to_owned();
        }
        files.iter().map(|file| self.content_or_input(step, file, deep)).collect()
    }

    fn content_or_input(&mut self, step: &Step, file: &str, deep: bool) -> String {
        match file {
            "-" | "/dev/stdin" | "/dev/fd/0" => step.input.to_owned(),
            _ => self.content(file, deep),
        }
    }

    /// What is left of a text after a filter.
    /// Part of a `find -name` list is no worse than all of it.
    fn filtered(&self, text: &str) -> String {
        match self.origins.sole(text) {
            Some(Provenance::Found(selection)) if selection.is_by_name() => text.to_owned(),
            _ => marks::blur(text),
        }
    }

    fn emitted(&mut self, emitted: Emitted) -> String {
        match emitted {
            Emitted::AllVariables => self.mark_data(Data::Secret(Secret::Environment), None).into(),
            Emitted::StoredCredential => {
                self.mark_data(Data::Secret(Secret::Credential), None).into()
            }
            Emitted::Download => self.mark(Provenance::Download).into(),
            Emitted::Decoded => self.mark(Provenance::Decoded).into(),
            Emitted::TempFile => self.temp_path(Made::Text(String::new())),
            Emitted::TempFolder => self.temp_path(Made::Folder),
            Emitted::RepositoryRoot => {
                machine::git::root(self.facts, self.cwd()).map_or_else(unknown, str::to_owned)
            }
        }
    }

    fn transfer_all(&mut self, step: &Step, how: Transfer, from: Selectors, printed: &mut String) {
        let folder = self.select_setting(step, setting!(step, Into)).pop();
        let into = folder.is_some();
        let Some(to) = folder.or_else(|| self.select_setting(step, setting!(step, To)).pop())
        else {
            return;
        };
        let is_networked = setting!(step, Networked) == Some(true);
        let remote = |word: &str| network::remote_location(word).filter(|_| is_networked);
        for source in self.select(step, from) {
            let is_device = to == "-" || to.starts_with("/dev/");
            if let Some(host) = remote(&to) {
                self.upload(step, &source, &host);
            } else if remote(&source).is_some() || is_device {
                let text = match remote(&source) {
                    Some(host) => self.connect(&host),
                    None => self.content(&source, false),
                };
                let into = into || self.is_folder(&self.absolute(&to));
                let name = source.rsplit(['/', ':']).next().unwrap_or_default();
                let file = if into { path::join(&to, name) } else { to.clone() };
                *printed += &self.output_to(&file, text, true);
            } else {
                self.transfer(how, &source, &to, into, step.replaces());
            }
        }
    }

    /// Moves the analysis to where the step's inner command runs.
    fn enter_place(&mut self, step: &Step) {
        let Some(place) = setting!(step, Place) else { return };
        if self.context.place != Place::OtherMachine {
            self.context.place = place;
        }
        let is_remote = place == Place::OtherMachine;
        self.change_folder(if is_remote { self.facts.home() } else { CONTAINER_FOLDER });
    }
}
