//! `find`: each of its actions, on the paths that would reach it.

pub mod fd;
mod parser;

use super::Invocation;
use crate::analyse::provenance::Provenance;
use crate::analyse::selection::Selection;
use crate::analyse::world::Actor;
use crate::model::run::Word;
use crate::text::marked::{Mark, Marked, MarkedStr};
use parser::{FindAction, FindParser};
use std::rc::Rc;

impl Invocation<'_, '_> {
    pub(super) fn find(&mut self, words: &[Word]) {
        let mut words = &words[1..];
        while let [option, rest @ ..] = words {
            words = match option.text.view() {
                "-H" | "-L" | "-P" | "-E" | "-x" | "-X" | "-s" | "-d" | "-f" | "--" => rest,
                "-D" => rest.get(1..).unwrap_or_default(),
                level if level.starts_with("-O") => rest,
                _ => break,
            };
        }
        let named = words.iter().take_while(|word| !word.text.starts_with(['-', '(', '!'])).count();
        let mut roots: Vec<_> =
            words[..named].iter().flat_map(|word| self.world.locate(&word.text)).collect();
        if named == 0 {
            roots.push(self.world.cwd().into_owned());
        }
        let roots: Vec<_> = roots.iter().map(|root| root.normalised()).collect();
        let FindParser { actions, depths, expression, .. } = FindParser::parse(&words[named..]);
        let (expression, is_local) = (Rc::new(expression), self.world.is_local());
        for (action, what) in actions.into_iter().enumerate() {
            let (roots, expression) = (roots.clone(), Rc::clone(&expression));
            let start = self.world.call.cwd.clone();
            let selection = Selection { roots, expression, action, depths, is_local, start };
            let found = Marked::from(self.world.mark(Provenance::Found(Rc::new(selection))));
            match what {
                FindAction::Print => self.printed += &(found + MarkedStr::ascii("\n")),
                FindAction::Describe => self.printed.push_mark(Mark::UNKNOWN),
                FindAction::Delete => {
                    self.certainty = self.certainty.min(self.world.delete(&found, false))
                }
                FindAction::Run(command) => {
                    self.perhaps(|this| this.run_with(command, MarkedStr::ascii("{}"), &found))
                }
            }
        }
    }
}
