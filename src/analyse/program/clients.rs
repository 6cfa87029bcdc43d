//! Agents' own programs: the models that they would start, and what a host's code may ask of a run.

use super::{Invocation, parse};
use crate::analyse::world::Actor;
use crate::data::format::condition::HostName;
use crate::data::format::selector::{Selector, Selectors};
use crate::machine::Facts;
use crate::model::call::{Call, Dispatch, Model, Route, Slot};
use crate::model::effect::Kind;
use crate::model::run::{Run, Word};
use crate::text::marked::{Marked, MarkedStr};

/// Hands a run of a host's own program to the code that knows that host.
pub type ClientReader = fn(HostName, &mut Invocation);

impl<'a> Invocation<'_, 'a> {
    /// Each selector names one model that the client would use. Its first choice is the option
    /// that overrides the others.
    pub(super) fn start_agents(&mut self, selectors: Selectors) {
        let mut dispatches = Vec::new();
        for &choices in selectors.iter() {
            let Some(chosen) = self.select_first(choices).pop() else { continue };
            let slot = match choices.0.first() {
                Some(Selector::OptionValues(name)) => slot_for(self.run, name, &chosen),
                _ => None,
            };
            let model = self
                .likely(&chosen.text)
                .known()
                .map_or(Model::Hidden, |model| Model::Known(model.into()));
            let route = slot.map_or(Route::Fixed, |slot| Route::Command(vec![slot]));
            dispatches.push(Dispatch { model, route, ..Dispatch::default() });
        }
        dispatches.extend(dispatches.is_empty().then(Dispatch::default));
        dispatches.into_iter().for_each(|dispatch| self.start(dispatch));
    }

    pub fn facts(&self) -> &'a dyn Facts {
        self.world.facts
    }

    pub fn call(&self) -> &'a Call {
        self.world.call
    }

    pub fn folder(&self) -> String {
        self.world.cwd().plain().into()
    }

    /// With each variable's likely value in its place.
    pub fn likely(&self, text: &MarkedStr) -> Marked {
        self.world.provenances.resolve(text).into_owned()
    }

    /// What the program would find in its environment.
    pub fn variable(&mut self, name: &str) -> Option<Marked> {
        self.world.environment(name)
    }

    /// What the file holds by now.
    pub fn file_text(&mut self, file: &MarkedStr) -> Marked {
        let content = self.world.content(file, false);
        self.world.spelled_out(&content)
    }

    pub fn start(&mut self, dispatch: Dispatch) {
        self.world.trace.emit(Kind::Start(Box::new(dispatch)));
    }

    /// Shows rules the words that the run amounts to.
    pub fn amounts_to(&mut self, words: &[&str]) {
        let (run, _) = parse(words.iter().map(|&word| Marked::from(word).into()).collect());
        self.nested(|this| {
            this.world.trace.context.by = Some(run.into());
            this.world.trace.emit(Kind::Run);
        });
    }

    /// Has a terminal run the code with these variables emptied. The agent can read its screen.
    pub fn run_in_terminal(&mut self, code: &MarkedStr, emptied: &[&str]) {
        let mut screen = Marked::new();
        self.perhaps(|this| {
            this.in_process(|this| {
                emptied.iter().for_each(|name| this.world.export(name, Marked::new()));
                this.launcher.shell(this.world, code, &[], MarkedStr::UNKNOWN, &mut screen);
            })
        });
        self.world.reveal(&screen, None);
    }
}

/// Where the call's own command has `value` for this option, or could be given the option.
fn slot_for(run: &Run, name: &str, value: &Word) -> Option<Slot> {
    let Some(option) = run.options.iter().rfind(|option| option.is_named(name)) else {
        return run.options_end.map(|end| Slot { range: end..end, prefix: format!("{name}=") });
    };
    let prefix = run.words[option.word].text.strip_suffix(&*value.text)?;
    Some(Slot { range: value.span.clone()?, prefix: prefix.plain().into() })
}
