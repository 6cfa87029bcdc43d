//! An option that the table does not list may or may not take the next word as its value. Where
//! that decides what a program does, both readings are judged.

use super::{Entries, acts_for, parse_with_values};
use crate::analyse::program::Invocation;
use crate::data::built_in::PROGRAMS;
use crate::data::format::program::Act;
use crate::model::run::Run;
use crate::text::marked::Marked;
use std::collections::BTreeSet;

/// By convention these take no value, in whatever program.
const SWITCHES: [&str; 11] = [
    "-y",
    "--yes",
    "-q",
    "--quiet",
    "--silent",
    "--verbose",
    "--force",
    "--frozen",
    "--locked",
    "--offline",
    "--bun",
];
const SWITCH_PREFIXES: [&str; 2] = ["--no-", "--skip-"];

/// The operands whose place gives them their meaning.
#[derive(Clone, Copy)]
pub enum Deciding {
    /// A wrapped command, and what stands before it.
    First,
    /// A copy's destination.
    Last,
}

impl Invocation<'_, '_> {
    /// Finds the effects of the other readings. What follows in the call sees the usual one only.
    pub(in crate::analyse::program) fn judge_other_readings(&mut self, deciding: Deciding) {
        if !self.run.operands.iter().any(|&at| is_doubtful(self.run, at)) {
            return;
        }
        let mut seen = BTreeSet::new();
        let mut waiting = vec![Vec::new()];
        while let Some(values) = waiting.pop() {
            if !self.world.spend(self.run.words.len()) {
                return;
            }
            let (run, entries) = parse_with_values(self.run.words.clone(), &values);
            for &at in deciding.among(&run, &entries).iter().filter(|&&at| is_doubtful(&run, at)) {
                let mut more = values.clone();
                if let Err(place) = more.binary_search(&at) {
                    more.insert(place, at);
                }
                if seen.insert(more.clone()) {
                    waiting.push(more);
                }
            }
            if !values.is_empty() && run.arguments().next().is_some() {
                self.judge_reading(run, &entries);
            }
        }
    }

    fn judge_reading(&mut self, mut run: Run, entries: &Entries) {
        // Within one reading nothing is in doubt.
        let unlisted = run.options.iter_mut().filter(|option| option.names.is_empty());
        unlisted.for_each(|option| option.names = "-");
        run.exports = self.run.exports.clone();
        let mut acts = acts_for(&mut run, entries);
        // The usual reading has changed the folder already.
        acts.retain(|act| !matches!(act, Act::Chdir(_)));
        let before = self.world.state.checkpoint();
        let mut printed = Marked::new();
        Invocation::new(self.world, self.launcher, &run, &acts, self.input).perform(&mut printed);
        self.world.state.roll_back(before);
        let carried = printed.marks().filter(|&mark| self.world.provenances.of(mark).is_some());
        self.printed.push(&Marked::from_iter(carried));
    }
}

impl Deciding {
    fn among<'r>(self, run: &'r Run, entries: &Entries) -> &'r [usize] {
        let arguments = &run.operands[run.subcommands..];
        match self {
            Self::First => {
                let own = entries.last().copied().flatten();
                let count = own.and_then(|entry| entry.options_until).unwrap_or(1);
                &arguments[..count.min(arguments.len())]
            }
            // A source and a destination must remain.
            Self::Last if arguments.len() > 2 => &arguments[arguments.len() - 1..],
            Self::Last => &[],
        }
    }
}

fn is_doubtful(run: &Run, at: usize) -> bool {
    let is_switch = |name: &str| {
        SWITCHES.contains(&name)
            || SWITCH_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
            || name.bytes().skip(1).all(|byte| byte.is_ascii_digit())
    };
    // `vercel env` is a program and its subcommand, not a value and then `env`.
    let has_subcommand = || {
        at + 2 == run.words.len()
            && run.words[at + 1].text.view().bytes().all(|byte| byte.is_ascii_lowercase())
            && PROGRAMS.get(run.words[at].text.view()).is_some()
    };
    run.may_be_a_value(at) && !is_switch(run.words[at - 1].text.view()) && !has_subcommand()
}
