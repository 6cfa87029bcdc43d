//! Which branches a deletion may take, when a listing feeds it or the forge names them.

use crate::analyse::program::Invocation;
use crate::analyse::state::RepositoryNote;
use crate::machine::git::{self, history::Upstream};
use crate::model::effect::Discarded;
use crate::model::run::Run;
use crate::text::marked::MarkedStr;

/// What stands between a list of branches and their deletion, and brings no names of its own.
const PASSING_ON: [&str; 5] = [
    "{grep,egrep,rg,sed,awk,cut,tr,sort,uniq,head,tail,xargs,read,mapfile,echo,printf,test,true,continue}",
    r"{\[,\[\[}",
    "git branch -D",
    "git branch --delete",
    "git branch --show-current",
];

/// The branches that a call has just listed.
enum Listed {
    MergedInto(String),
    /// Those whose upstream is gone, or may be after a fetch.
    Stale(Upstream),
}

impl Invocation<'_, '_> {
    pub(super) fn delete_branches(&mut self, words: &[&MarkedStr]) {
        let mut names: Vec<_> = words.iter().flat_map(|word| self.branches_behind(word)).collect();
        names.retain(|name| !self.leave_to_keeper(Some(name)));
        self.discard_branches(names);
    }

    /// With `--force`, the local branch of a pull request is reset to what the forge has.
    pub(super) fn reset_to_pull_request(&mut self, operands: &[&MarkedStr]) {
        let is_branch = |name: &&MarkedStr| {
            let text = name.view().trim_start_matches('#');
            name.is_known() && !text.contains(':') && text.parse::<u32>().is_err()
        };
        let named = operands.first().copied().filter(is_branch);
        let mut names = match self.run.values("--branch").last().or(named) {
            Some(name) => vec![name.plain().into()],
            None => self.branches_with(Upstream::Set),
        };
        names.retain(|name| !git::is_main_line(name) && !self.leave_to_keeper(Some(name)));
        self.discard_branches(names);
    }

    fn branches_behind(&mut self, written: &MarkedStr) -> Vec<String> {
        if written.is_known() {
            return vec![written.plain().into()];
        }
        let is_listed =
            written.starts_unknown() && self.world.provenances.within(written).next().is_none();
        let mut names = match is_listed.then(|| self.listed_branches()).flatten() {
            Some(Listed::MergedInto(base)) => {
                let is_settled = git::is_main_line(&base) || base == "HEAD" || base.contains('…');
                // A branch is listed as merged into itself.
                return Vec::from_iter((!is_settled).then_some(base));
            }
            Some(Listed::Stale(upstream)) => self.branches_with(upstream),
            None => {
                // That may have been on a branch which is not there yet.
                if self.world.state.may_be_on(&self.about_repository(RepositoryNote::Committed)) {
                    self.discard(Discarded::History);
                }
                self.branches_with(Upstream::Any)
            }
        };
        // git refuses to delete the one that is checked out.
        if let [Some(current)] = &self.current_branches()[..] {
            names.retain(|name| name != current);
        }
        names
    }

    /// If git does not say, an unknown name stands for them.
    fn branches_with(&self, upstream: Upstream) -> Vec<String> {
        let listed = || git::history::branches(self.world.facts, &self.folder(), upstream);
        self.world.is_local().then(listed).flatten().unwrap_or_else(|| vec!["…".into()])
    }

    /// `None` if the call may have listed any others too.
    fn listed_branches(&mut self) -> Option<Listed> {
        if !self.world.spend(self.world.trace.effects.len() / 8) {
            return None;
        }
        let runs = self.world.runs().map(|run| &**run);
        let passes_on = |run: &Run| PASSING_ON.iter().any(|command| run.is(command));
        let mut sources = runs.clone().filter(|run| !passes_on(run));
        let lists = |run: &Run| run.is("git {branch,for-each-ref}");
        let lists_local = |run: &Run| lists(run) && !run.has_any("--remotes -a --all");
        let latest = sources.next_back().filter(|run| lists_local(run))?;
        if let Some(base) = latest.has_flag("--merged").then(|| latest.values("--merged").last()) {
            let base = base.map_or("HEAD".into(), MarkedStr::plain);
            let is_alike = |run: &Run| lists_local(run) && run.has_flag("--merged");
            return sources
                .all(|run| !lists(run) || is_alike(run))
                .then(|| Listed::MergedInto(base.into()));
        }
        let picks_gone = |run: &Run| {
            let is_plain = run.arguments().all(|word| !word.text.contains(['!', '|']));
            let inverts = run.has_flag("-v") || run.has_argument("*next*");
            run.is("{grep,egrep,rg,awk} *gone*") && is_plain && !inverts
        };
        let is_picked = runs.rev().take_while(|run| passes_on(run)).any(picks_gone);
        let may_prune = sources.clone().any(|run| run.is("git {fetch,pull,remote,push}"));
        let upstream = if may_prune { Upstream::Set } else { Upstream::Gone };
        (is_picked && !sources.any(lists)).then_some(Listed::Stale(upstream))
    }
}
