//! Saves what a call could destroy, so that `hx-hook undo` can bring it back.

mod after;
mod before;
mod doomed;
mod finder;
mod news;
mod scan;
mod undo_effects;

pub use after::after_call;
pub use undo_effects::add_effects_of_undo;

use crate::data::format::policy::UndoSettings;
use crate::machine::git::{self, FileStatus};
use crate::machine::system::System;
use crate::machine::{Facts, Tree};
use crate::model::call::{Call, ROOT_ROLE};
use crate::model::decision::Finding;
use crate::policy::{Appraiser, Policy};
use crate::store::undo::{self, Cause, Purge, Sharing, Tracker, Unsavable};
use crate::text::path;
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::time::{Duration, Instant};

/// A scan may take this long, and so may saving a call's own targets.
const BUDGET: Duration = Duration::from_secs(3);
const MOST_NAMED: usize = 3;

pub struct Saver<'a> {
    system: &'a System,
    policy: &'a Policy,
    call: &'a Call,
    settings: UndoSettings,
    appraiser: Appraiser<'a>,
    /// The files that the call's code reads and writes back, once its effects have been looked at.
    written_back: RefCell<BTreeSet<String>>,
}

#[derive(Default)]
pub struct Saved {
    /// For the agent and the user.
    pub notices: Vec<String>,
    /// Unsaved work that the call would destroy could not be saved.
    pub objection: Option<Finding>,
    /// How many files that it destroys have been saved.
    pub files: usize,
    /// The call's command as the log shows it, if that was needed here.
    pub shown_command: Option<String>,
}

impl<'a> Saver<'a> {
    /// `None` if the account has switched undo off.
    pub fn new(system: &'a System, policy: &'a Policy, call: &'a Call) -> Option<Self> {
        // A broken policy may have said so. Then there is no store.
        let was_on = || !policy.is_account_broken() || system.exists(&undo::folder(system.state()));
        let settings = Some(policy.undo()).filter(|settings| settings.enabled && was_on())?;
        Some(Self {
            system,
            policy,
            call,
            settings,
            appraiser: Appraiser::new(policy, call, system),
            written_back: RefCell::default(),
        })
    }

    /// Does `work` on a project's register, and again after making room if the store was full.
    fn with_room<T>(
        &self,
        root: &str,
        sharing: Sharing,
        deadline: Instant,
        work: &mut dyn FnMut(&mut Tracker) -> Result<T, Unsavable>,
    ) -> Result<T, Unsavable> {
        let state = self.system.state();
        let mut attempt = || {
            let mut tracker = Tracker::open(state, root, self.settings, sharing, deadline)?;
            Ok::<_, Unsavable>((work(&mut tracker), tracker.copies.lacking.get()))
        };
        let (outcome, room) = attempt()?;
        let fits = room <= u64::from(self.settings.store_mib) << 20;
        let purge = Purge { room, is_urgent: sharing == Sharing::Shared, ..Purge::default() };
        if room == 0 || !fits || undo::purge(state, self.settings, &purge, deadline).is_err() {
            return outcome;
        }
        attempt()?.0
    }

    fn cause(&self, call: String) -> Cause {
        let host = self.call.host.name();
        let role = self.call.caller.role.as_deref().filter(|&role| role != ROOT_ROLE);
        let role = role.or(self.call.caller.agent.as_ref().map(|_| "sub-agent"));
        let agent = role.map_or(host.to_owned(), |role| format!("{host} ({role})"));
        Cause { agent, session: self.call.session.clone(), call }
    }

    fn is_never_saved(&self, path: &str) -> bool {
        self.appraiser.has_path("not-files", path)
            || path::ancestors(path).any(|above| self.appraiser.fits(self.settings.skip, above))
    }

    /// Build output and temporary files are saved if that is cheap, and are no work to ask about.
    fn is_spare(&self, path: &str) -> bool {
        ["caches", "temp-folders"].iter().any(|list| self.appraiser.has_path(list, path))
            || self.appraiser.is_build_output(path) && !self.is_vital(path)
    }

    /// The same for one file, of which git is asked whether it only lies in a folder of such a name.
    fn is_surely_spare(&self, file: &str) -> bool {
        let is_work_to_git = || {
            !self.appraiser.has_name("build-output", path::name(file))
                && !self.appraiser.has_path("caches", file)
                && git::root(self.system, file).is_some()
                && git::state_of(self.system, file)
                    .flatten()
                    .is_some_and(|it| it != FileStatus::Ignored)
        };
        self.is_spare(file) && !is_work_to_git()
    }

    fn is_vital(&self, file: &str) -> bool {
        self.appraiser.has_name("vital-files", path::name(file))
    }

    /// As `a.md, b.md, c.md and 4 more files`.
    fn named(&self, files: &[String]) -> String {
        let cwd = self.system.real_path(&self.call.cwd);
        let names = files.iter().take(MOST_NAMED).map(|file| shortest(file, &cwd, self.system));
        let names = crate::secrets::redact::excerpt(&names.collect::<Vec<_>>().join(", "), 300);
        match files.len().saturating_sub(MOST_NAMED) {
            0 => names,
            more => format!("{names} and {more} more"),
        }
    }
}

/// From this real folder, or else from the home.
pub fn shortest(file: &str, folder: &str, facts: &dyn Facts) -> String {
    let inside = path::below(folder, file).filter(|inside| !inside.is_empty()).map(str::to_owned);
    inside.unwrap_or_else(|| path::shorten_home(facts.home(), file))
}

/// Each project as the call names it. With none, there is one register under the empty name.
fn roots(projects: &[String]) -> impl Iterator<Item = &str> {
    projects.iter().map(String::as_str).chain(projects.is_empty().then_some(""))
}

fn real_root(system: &System, root: &str) -> String {
    if root.is_empty() { String::new() } else { system.real_path(root) }
}

/// The same before and after a call.
fn call_key(call: &Call) -> String {
    let input = call.input.fields().filter(|_| call.id.is_none()).map(|(_, value)| value.raw());
    undo::key([&*call.session, call.id.as_deref().unwrap_or_default()].into_iter().chain(input))
}

fn way_back(files: &[String], id: &str) -> String {
    format!("`hx-hook undo {id}` brings {} back.", if files.len() == 1 { "it" } else { "them" })
}
