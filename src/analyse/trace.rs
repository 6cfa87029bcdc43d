//! The effects found so far, where the analysis stands, and how much more work it may do.

use crate::data::format::condition::{Place, Unknown};
use crate::machine::Facts;
use crate::machine::git::{self, FileStatus};
use crate::model::effect::{Effect, Kind};
use crate::model::fault::{EFFECT_LIMIT, Fault, NESTING_LIMIT};
use crate::model::run::{Run, Task};
use crate::model::site::Site;
use crate::text::marked::MarkedStr;
use crate::text::path;
use std::rc::Rc;

/// Loops and functions multiply the work, so it is budgeted:
/// this much, and more for each byte read.
const BASE_BUDGET: usize = 400_000;
const BUDGET_A_BYTE: usize = 32;
/// Enough for an ordinary script of the greatest length, and within the memory of a small machine.
const MOST_BUDGET: usize = 8_000_000;
/// What a script on disk starts with, and what following it costs its caller.
const SCRIPT_BUDGET: usize = 50_000;
const SCRIPT_COST: usize = 2_000;

/// Where the analysis stands, saved and restored round anything nested.
#[derive(Clone, Default)]
pub struct Context {
    pub by: Option<Rc<Run>>,
    pub place: Place,
    pub site: Option<Rc<Site>>,
    pub code: Code,
    pub task: Option<Rc<Task>>,
}

#[derive(Clone, Default)]
pub enum Code {
    /// The call's own shell code.
    #[default]
    Call,
    /// A script on disk.
    Script(Rc<str>),
    /// Python, Node and the like, with its file if it has one.
    Inline(Option<Rc<str>>),
}

/// The caller's budget, while a script is followed on its own.
pub struct SetAside(usize);

pub struct Trace<'a> {
    facts: &'a dyn Facts,
    /// The folder that the call starts in.
    start: &'a str,
    pub effects: Vec<Effect>,
    pub fault: Option<Fault>,
    pub context: Context,
    budget: usize,
    depth: usize,
}

impl<'a> Trace<'a> {
    pub fn new(facts: &'a dyn Facts, start: &'a str) -> Self {
        let (effects, fault, context) = Default::default();
        Self { facts, start, effects, fault, context, budget: BASE_BUDGET, depth: 0 }
    }

    pub fn emit(&mut self, kind: Kind) {
        let is_doubt = match &kind {
            Kind::Delete { target, .. } => !target.is_known,
            // A portable script has a branch for Windows.
            Kind::Unknown(Unknown::Powershell) => self.context.task.is_some(),
            Kind::Unknown(Unknown::TooComplex) | Kind::Unparsed(_) => true,
            _ => false,
        };
        if is_doubt && self.only_certain_harm_counts() {
            return;
        }
        if matches!(kind, Kind::Run) {
            self.note_task_in_run();
        }
        let Context { by, place, site, .. } = &self.context;
        self.effects.push(Effect { kind, by: by.clone(), place: *place, site: site.clone() });
    }

    /// The rounds of a loop over `glob` have made the effects from `first` on. Outside the call's own
    /// command, no place ties them together, so their deletes become those of one run with that glob.
    pub fn gather_deletes(&mut self, first: usize, glob: &MarkedStr) {
        let deletes = self.effects[first..]
            .iter_mut()
            .filter(|effect| matches!(effect.kind, Kind::Delete { .. }));
        let mut runs: Vec<_> = deletes.filter_map(|effect| effect.by.as_mut()).collect();
        runs.retain(|run| run.words[0].span.is_none());
        while let Some(program) = runs.first().map(|run| run.program.clone()) {
            let rounds: Vec<_> = runs.extract_if(.., |run| run.program == program).collect();
            let mut gathered = Run::clone(rounds[0]);
            let later = rounds.windows(2).filter(|pair| !Rc::ptr_eq(pair[0], pair[1]));
            let mut words: Vec<_> = later.flat_map(|pair| pair[1].arguments().cloned()).collect();
            words.extend((!words.is_empty()).then(|| glob.to_owned().into()));
            gathered.operands.extend((gathered.words.len()..).take(words.len()));
            gathered.words.extend(words);
            let gathered = Rc::new(gathered);
            rounds.into_iter().for_each(|run| *run = Rc::clone(&gathered));
        }
    }

    /// What follows is a step of this task. Returns false if it would be calling itself.
    pub fn start_task(&mut self, file: &str, name: Option<&str>) -> bool {
        let callers =
            std::iter::successors(self.context.task.as_deref(), |it| it.caller.as_deref());
        // A task may call itself once with other arguments, as a Makefile's often does.
        if callers.filter(|task| task.file == file && task.name.as_deref() == name).count() > 1 {
            return false;
        }
        let (name, caller) = (name.map(str::to_owned), self.context.task.take());
        self.context.task = Some(Rc::new(Task { file: file.into(), name, caller }));
        self.note_task_in_run();
        true
    }

    fn note_task_in_run(&mut self) {
        if let Context { by: Some(run), task: Some(task), .. } = &mut self.context {
            Rc::make_mut(run).task = Some(Rc::clone(task));
        }
    }

    /// Established scripts are full of values that only they can know,
    /// and are not the agent's work.
    fn only_certain_harm_counts(&self) -> bool {
        match &self.context.code {
            Code::Call => false,
            Code::Inline(_) if self.budget > 0 => true,
            Code::Inline(None) => false,
            Code::Script(file) | Code::Inline(Some(file)) => self.is_established(file),
        }
    }

    /// Whether the file is committed, ignored, or from outside the project and the temp folders.
    pub fn is_established(&self, file: &str) -> bool {
        if git::root(self.facts, file).is_none() {
            return path::below_temp(file).is_none() && path::below(self.start, file).is_none();
        }
        // Git says nothing of a file that only the call itself will make.
        self.facts.exists(file)
            && git::state_of(self.facts, file)
                .is_some_and(|status| status.is_none_or(|status| status == FileStatus::Ignored))
    }

    /// Returns whether the analysis may go on.
    pub fn spend(&mut self, cost: usize) -> bool {
        if self.effects.len() > EFFECT_LIMIT {
            self.fault = Some(Fault::TooManyEffects);
        }
        if self.budget > 0 && self.budget <= cost {
            self.budget = 0;
            self.emit(Kind::Unknown(Unknown::TooComplex));
        }
        self.budget = self.budget.saturating_sub(cost);
        self.budget > 0 && self.fault.is_none()
    }

    pub fn give_up(&mut self) {
        self.spend(usize::MAX);
    }

    pub fn earn(&mut self, bytes: usize) {
        if self.budget > 0 {
            self.budget = MOST_BUDGET.min(self.budget + bytes * BUDGET_A_BYTE);
        }
    }

    /// A script too involved to follow to its end must not cut short the rest of the call.
    pub fn start_script(&mut self, bytes: usize) -> SetAside {
        let callers = SetAside(self.budget);
        self.budget = self.budget.min(SCRIPT_BUDGET);
        self.earn(bytes);
        callers
    }

    /// Returns whether the script was followed to its end.
    pub fn end_script(&mut self, SetAside(callers): SetAside) -> bool {
        let is_complete = std::mem::replace(&mut self.budget, callers) > 0;
        self.spend(SCRIPT_COST);
        is_complete
    }

    /// Goes one level deeper, and returns what to [`leave`](Self::leave) it with.
    pub fn enter(&mut self) -> Option<Context> {
        if self.depth == NESTING_LIMIT {
            self.fault = Some(Fault::NestedTooDeep);
            return None;
        }
        self.depth += 1;
        Some(self.context.clone())
    }

    pub fn leave(&mut self, outer: Context) {
        self.depth -= 1;
        self.context = outer;
    }
}
