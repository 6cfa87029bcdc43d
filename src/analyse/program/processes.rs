//! Commands on processes and jobs whose reach depends on a listing earlier in the call. Rules see
//! what is found out here as further options of the run.

use super::Invocation;
use crate::model::run::Run;
use crate::text::marked::{Marked, MarkedStr};

/// A longer pipeline narrows the listing in some way.
const LONGEST_PIPELINE: usize = 8;

impl Invocation<'_, '_> {
    pub(super) fn stop_listed(&mut self) {
        let is_fed = self.run.arguments().any(|word| !word.text.is_known());
        if let Some(whom) = is_fed.then(|| self.listed_just_before()).flatten() {
            self.show_option("--listed", Some(&whom), self.world.trace.effects.len());
        }
    }

    /// Text that is piped in replaces every job, unless it starts from the present ones.
    pub(super) fn replace_crontab(&mut self) {
        let is_piped = self.run.arguments().all(|word| word.text.view() == "-");
        if is_piped
            && !self.input.is_empty()
            && !self.run.has_flag("-e")
            && !self.world.runs().any(|run| run.is("crontab -l"))
        {
            self.show_option("--replaces-all", None, self.world.trace.effects.len());
        }
    }

    /// The one pattern that picks from `ps`, or `containers` for all of those.
    fn listed_just_before(&self) -> Option<Marked> {
        let mut pattern: Option<&MarkedStr> = None;
        for run in self.world.runs().rev().skip(1).take(LONGEST_PIPELINE) {
            match &*run.program {
                "ps" => return pattern.map(Marked::from),
                "grep" | "egrep" if run.has_flag("--invert-match") => {}
                "grep" | "egrep" if pattern.is_none() => {
                    pattern = Some(&run.arguments().next()?.text)
                }
                "awk" | "cut" | "tr" | "xargs" | "sudo" => {}
                _ => {
                    return (pattern.is_none() && lists_every_container(run))
                        .then(|| "containers".into());
                }
            }
        }
        None
    }
}

fn lists_every_container(run: &Run) -> bool {
    (run.is("* ps") || run.is("* container ls"))
        && !run.is("* compose")
        && !run.has_any("--filter --latest --last")
}
