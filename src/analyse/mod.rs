//! From a call to its effects. It knows no policy and no host.

mod files;
mod inline;
mod origin;
mod program;
mod shell;

pub use inline::tokens;
pub use program::network::host_of;

use crate::data::format::condition::{Place, Unknown};
use crate::machine::{Facts, git};
use crate::model::call::{Action, Call, Change, Dispatch};
use crate::model::effect::{Effect, Kind};
use crate::model::fault::{COMMAND_LIMIT, EFFECT_LIMIT, Fault, NESTING_LIMIT};
use crate::model::run::Run;
use crate::text::{marks, path};
use std::{ops::Range, rc::Rc};

#[derive(Debug, Default)]
pub struct Analysis {
    pub effects: Vec<Effect>,
    /// Words of the command that become a file's content, which the log leaves out.
    pub file_text: Vec<Range<usize>>,
}

pub fn analyse(call: &Call, facts: &dyn Facts) -> Result<Analysis, Fault> {
    let mut analyser = Analyser::new(call, facts);
    analyser.emit(Kind::Call);
    analyser.action(&call.action);
    analyser.fault.map_or(Ok(analyser.analysis), Err)
}

/// Loops and functions multiply the work, so it is budgeted:
/// this much, and more for each byte read.
const BASE_BUDGET: usize = 400_000;
const BUDGET_A_BYTE: usize = 32;
/// Enough for an ordinary script of the greatest length, and within the memory of a small machine.
const MOST_BUDGET: usize = 8_000_000;

struct Analyser<'a> {
    call: &'a Call,
    facts: &'a dyn Facts,
    analysis: Analysis,
    fault: Option<Fault>,
    budget: usize,
    depth: usize,
    shell: shell::Shell,
    origins: origin::Provenances,
    made: files::MadeFiles,
    context: Context,
}

/// Where the analysis stands, saved and restored round anything nested.
#[derive(Clone, Default)]
struct Context {
    by: Option<Rc<Run>>,
    place: Place,
    code: Code,
}

#[derive(Clone, Default)]
enum Code {
    /// The call's own shell code.
    #[default]
    Call,
    /// A script on disk.
    Script(Rc<str>),
    /// Python, Node and the like.
    Inline,
}

impl<'a> Analyser<'a> {
    fn new(call: &'a Call, facts: &'a dyn Facts) -> Self {
        Self {
            call,
            facts,
            analysis: Analysis::default(),
            fault: None,
            budget: BASE_BUDGET,
            depth: 0,
            shell: shell::Shell::default(),
            origins: origin::Provenances::default(),
            made: files::MadeFiles::default(),
            context: Context::default(),
        }
    }

    fn action(&mut self, action: &Action) {
        let home = self.facts.home();
        let mut output = String::new();
        match action {
            Action::Shell(command) if command.len() > COMMAND_LIMIT => {
                self.fault = Some(Fault::CommandTooLarge);
            }
            Action::Shell(command) => self.run_call(command, &mut output),
            Action::Powershell(_) => self.emit(Kind::Unknown(Unknown::Powershell)),
            Action::Read(file) => output = self.content(&path::expand_home(home, file), false),
            Action::Search(search) => {
                let roots = search.roots.iter().map(|root| path::expand_home(home, root));
                output = self.search(search.clone(), &roots.collect::<Vec<_>>(), true);
            }
            Action::Change(changes) => {
                for change in changes {
                    let file = path::expand_home(home, &change.path);
                    match change.how {
                        Change::Delete => self.delete(&file, self.facts.is_folder(&file)),
                        how => self.write(&file, None, how == Change::Replace),
                    }
                }
            }
            Action::End(_) => self.emit(Kind::End),
            Action::Fetch(urls) => output = urls.lines().map(|url| self.connect(url)).collect(),
            Action::Start(starts) | Action::Skill { starts, .. } => {
                self.emit_starts(starts);
            }
            Action::Orchestrate(tool) if tool.command.len() > COMMAND_LIMIT => {
                self.fault = Some(Fault::CommandTooLarge);
            }
            Action::Orchestrate(tool) => {
                self.emit_starts(&tool.starts);
                self.earn(&tool.command);
                self.child_shell(&tool.command, &[], &unknown(), &mut output);
            }
            Action::Browser(browsing) => {
                self.emit(Kind::Browse(browsing.clone()));
                output = browsing.url.iter().map(|url| self.connect(url)).collect();
            }
            Action::Mcp(_) | Action::Other => {}
        }
        self.reveal(&output, None);
    }

    fn emit_starts(&mut self, starts: &[Dispatch]) {
        for start in starts {
            self.emit(Kind::Start(Box::new(start.clone())));
        }
    }

    fn emit(&mut self, kind: Kind) {
        let is_doubt = match &kind {
            Kind::Delete { target, .. } => !target.is_known(),
            Kind::Unknown(unknown) => matches!(unknown, Unknown::Syntax | Unknown::TooComplex),
            _ => false,
        };
        if is_doubt && self.only_certain_harm_counts() {
            return;
        }
        let Context { by, place, .. } = self.context.clone();
        self.analysis.effects.push(Effect { kind, by, place });
    }

    /// Established scripts are full of values that only they can know,
    /// and are not the agent's work.
    fn only_certain_harm_counts(&self) -> bool {
        match &self.context.code {
            Code::Call => false,
            Code::Inline => self.budget > 0,
            Code::Script(file) if git::root(self.facts, file).is_some() => {
                git::state_of(self.facts, file)
                    .is_some_and(|state| state.is_none_or(|state| state == git::State::Ignored))
            }
            Code::Script(file) => {
                path::below_temp(file).is_none() && path::below(&self.call.cwd, file).is_none()
            }
        }
    }

    /// Returns whether the analysis may go on.
    fn spend(&mut self, cost: usize) -> bool {
        if self.analysis.effects.len() > EFFECT_LIMIT {
            self.fault = Some(Fault::TooManyEffects);
        }
        if self.budget > 0 && self.budget <= cost {
            self.budget = 0;
            self.emit(Kind::Unknown(Unknown::TooComplex));
        }
        self.budget = self.budget.saturating_sub(cost);
        self.budget > 0 && self.fault.is_none()
    }

    fn earn(&mut self, code: &str) {
        if self.budget > 0 {
            self.budget = MOST_BUDGET.min(self.budget + code.len() * BUDGET_A_BYTE);
        }
    }

    /// Runs `inner` one level deeper, and restores the context afterwards.
    fn nested<T: Default>(&mut self, inner: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth == NESTING_LIMIT {
            self.fault = Some(Fault::NestedTooDeep);
            return T::default();
        }
        let outer = self.context.clone();
        self.depth += 1;
        let result = inner(self);
        self.depth -= 1;
        self.context = outer;
        result
    }

    fn is_local(&self) -> bool {
        self.context.place == Place::ThisMachine
    }
}

fn unknown() -> String {
    marks::UNKNOWN.into()
}
