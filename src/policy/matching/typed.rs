//! `typed`: a command by its text, as the hosts' own permissions match it.

use super::Matcher;
use crate::data::format::condition::Patterns;
use crate::model::call::Action;
use crate::model::run::Word;
use crate::text::path;
use crate::text::wildcard::matches_command;

const OPERATORS: [char; 5] = ['|', '&', ';', '<', '>'];

impl Matcher<'_> {
    pub(super) fn is_typed(self, patterns: Patterns) -> bool {
        let run = self.effect.by.as_deref().filter(|run| run.task.is_none());
        let Some((run, first)) = run.and_then(|run| Some((run, run.words.first()?))) else {
            return false;
        };
        let call = if let Action::Shell(text) = &self.scene.call.action { text } else { "" };
        let line = |is_as_written: bool| {
            let text = |word: &Word| {
                let span = word.span.clone().filter(|_| is_as_written);
                let written = span.and_then(|span| call.get(span));
                written.map_or_else(|| word.text.plain().to_string(), str::to_owned)
            };
            run.words.iter().map(text).collect::<Vec<_>>().join(" ")
        };
        let (written, expanded, program) = (line(true), line(false), first.text.plain());
        let without_folder = &expanded[program.len() - path::name(&program).len()..];
        let onwards = || call.get(first.span.as_ref()?.start..)?.lines().next();
        self.any(patterns, &|pattern| {
            let fits = |text| matches_command(pattern, text);
            let starts = |text| fits(text) || matches_command(&[pattern, "[ ;]*"].concat(), text);
            // An exception covers only the spelling that it names.
            fits(&written)
                || !self.is_exception && (fits(&expanded) || fits(without_folder))
                || !self.is_exception
                    && pattern.contains(OPERATORS)
                    && onwards().is_some_and(starts)
        })
    }
}
