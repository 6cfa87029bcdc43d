//! Where a push goes, and what it does to each branch there.

use crate::analyse::program::Invocation;
use crate::analyse::state::{GitNote, Key, RepositoryNote};
use crate::analyse::world::network::{host_of, remote_location};
use crate::data::format::condition::PushKind;
use crate::machine::git;
use crate::model::effect::{Data, Kind, Push, Target};
use crate::text::marked::{Marked, MarkedStr};

impl Invocation<'_, '_> {
    pub(super) fn git_push(&mut self, operands: &[&MarkedStr]) {
        let run = self.run;
        let (remote, refspecs) = operands
            .split_first()
            .map_or((MarkedStr::ascii("origin"), &[][..]), |(first, rest)| (*first, rest));
        self.send_repository(remote);
        let kind = if run.has_flag("--force") || run.has_flag("--mirror") {
            PushKind::Force
        } else if run.has_flag("--delete") {
            PushKind::Delete
        } else if run.has_flag("--force-with-lease") {
            PushKind::Lease
        } else {
            PushKind::Plain
        };
        let implied = [MarkedStr::ascii(if run.has_flag("--all") { "*" } else { "HEAD" })];
        for &refspec in if refspecs.is_empty() { &implied } else { refspecs } {
            let (source, branch) = refspec.split_once(':').unwrap_or((refspec, refspec));
            let kind = if refspec.starts_with('+') || branch.starts_with('+') {
                PushKind::Force
            } else if source.is_empty() && !branch.is_empty() {
                PushKind::Delete
            } else {
                kind
            };
            for branch in self.branches_meant(refspec.part(git::pushed_branch)) {
                let (folder, remote) = (self.folder(), remote.plain().into());
                self.world.trace.emit(Kind::Push(Push { folder, remote, branch, kind }));
            }
        }
    }

    /// A push to an address that the repository did not have is an upload of it.
    fn send_repository(&mut self, remote: &MarkedStr) {
        let set = self.world.state.values(&Key::Git(GitNote::Remote(remote.plain().into())));
        let urls: Vec<_> = set.iter().map(|url| url.text().unwrap_or(remote).to_owned()).collect();
        for url in urls {
            let folder = self.folder();
            if remote_location(&url).is_some()
                && !git::is_remote_url(self.world.facts, &folder, &url.plain())
            {
                let repository = self.world.mark_data(Data::File(Target::file(folder)), None);
                self.world.send(&Marked::from(repository), &host_of(&url));
            }
        }
    }

    /// `None` is the branch that was checked out when the call began.
    fn branches_meant(&self, written: &MarkedStr) -> Vec<Option<String>> {
        // An unknown name is nearly always `$(git branch --show-current)`.
        if !matches!(written.view(), "HEAD" | "@" | "") && !written.starts_unknown() {
            return vec![Some(written.plain().into())];
        }
        let switched = self.world.state.values(&self.about_repository(RepositoryNote::Branch));
        switched.iter().map(|branch| Some(branch.text()?.plain().into())).collect()
    }
}
