//! Where a push goes, and what it does to each branch there.

use crate::analyse::program::Invocation;
use crate::analyse::state::{GitNote, Key};
use crate::analyse::world::network::{host_of, remote_location, split_address};
use crate::data::format::condition::PushKind;
use crate::machine::git::{self, Settings};
use crate::model::effect::{Data, Kind, Push, Target};
use crate::text::marked::{Marked, MarkedStr};

impl Invocation<'_, '_> {
    pub(super) fn git_push(&mut self, operands: &[&MarkedStr]) {
        let run = self.run;
        let stored = self.stored_settings();
        let (is_unsure, stored) = (stored.is_none(), &stored.unwrap_or_default());
        let named = operands.first().copied().or_else(|| run.values("--repo").last());
        let remote = &named.map_or_else(|| self.default_remote(stored), Marked::from);
        let refspecs = operands.get(1..).unwrap_or_default();
        self.send_repository(remote);
        let is_mirror = self.is_set(stored, &format!("remote.{}.mirror", remote.plain()));
        let kind = if run.has_any("--force --mirror") || is_mirror {
            PushKind::Force
        } else if run.has_flag("--delete") {
            PushKind::Delete
        } else if run.has_flag("--force-with-lease") {
            PushKind::Lease
        } else {
            PushKind::Plain
        };
        let is_only_tags = run.has_flag("--tags");
        let is_everything = run.has_flag("--mirror") || is_mirror;
        if is_only_tags || is_everything {
            self.record_push(MarkedStr::ascii(if is_everything { "*" } else { "--tags" }));
        }
        for refspec in &self.completed(stored, remote, refspecs) {
            let refspec: &MarkedStr = refspec;
            let (source, branch) = refspec.split_once(':').unwrap_or((refspec, refspec));
            let kind = if refspec.starts_with('+') || branch.starts_with('+') {
                PushKind::Force
            } else if source.is_empty() && !branch.is_empty()
                || kind == PushKind::Plain && run.has_flag("--prune") && branch.contains('*')
            {
                PushKind::Delete
            } else {
                kind
            };
            if kind != PushKind::Delete && !(is_only_tags && source.is_empty()) {
                self.record_push(source);
            }
            if !(is_only_tags && refspec.is_empty()) {
                self.note_pushed(source, refspec, kind);
            }
            for branch in self.branches_meant(refspec.part(git::pushed_branch)) {
                let (folder, remote) = (self.folder(), remote.plain().into());
                self.world.trace.emit(Kind::Push(Push { folder, remote, branch, kind, is_unsure }));
            }
        }
    }

    /// The remote's branch keeps the commits that it is given, until it is deleted.
    fn note_pushed(&mut self, source: &MarkedStr, refspec: &MarkedStr, kind: PushKind) {
        let pushed = format!("remotes/{}", self.branch_named(refspec).unwrap_or_default());
        if kind != PushKind::Plain {
            self.remove_ref(&pushed);
        }
        if kind != PushKind::Delete {
            let source = source.part(git::pushed_branch);
            let is_current = source.is_empty() || source.starts_unknown() || source == "*";
            self.keep(&if is_current { "HEAD".into() } else { source.plain() }, &pushed);
            self.may_fail();
        }
    }

    fn branch_named(&self, written: &MarkedStr) -> Option<String> {
        let branch = self.branches_meant(written.part(git::pushed_branch)).pop()?;
        branch.or_else(|| git::current_branch(self.world.facts, &self.folder()))
    }

    fn default_remote(&mut self, stored: &Settings) -> Marked {
        let branch = self.branch_named(MarkedStr::EMPTY).unwrap_or_default();
        let keys = [
            format!("branch.{branch}.pushRemote"),
            "remote.pushDefault".into(),
            format!("branch.{branch}.remote"),
        ];
        keys.iter().find_map(|key| self.last_setting(stored, key)).unwrap_or("origin".into()).into()
    }

    /// The refspecs, with what git's settings say where the command names no destination.
    fn completed(
        &mut self,
        stored: &Settings,
        remote: &MarkedStr,
        written: &[&MarkedStr],
    ) -> Vec<Marked> {
        let configured = self.git_setting(stored, &format!("remote.{}.push", remote.plain()));
        let mode = self.last_setting(stored, "push.default").unwrap_or_default();
        let written = match written {
            [] if self.run.has_flag("--all") => return vec!["*".into()],
            [] if !configured.is_empty() => return configured,
            [] if mode == "matching" => return vec!["*".into()],
            [] => &[MarkedStr::EMPTY],
            _ => written,
        };
        let mut complete = |refspec: &MarkedStr| {
            let is_whole = refspec.contains(':') || matches!(refspec.view(), "HEAD" | "@");
            if is_whole || refspec.starts_with('+') || self.run.has_flag("--delete") {
                return (refspec == ":").then(|| "*".into());
            }
            let branch = self.branch_named(refspec)?;
            let is_for_branch =
                |one: &&Marked| git::pushed_branch(&one.split_before(':').0.plain()) == branch;
            if let Some(mapped) = configured.iter().find(is_for_branch) {
                return Some(mapped.clone());
            }
            let follows_upstream = matches!(&*mode, "upstream" | "tracking");
            let upstream = follows_upstream
                .then(|| self.last_setting(stored, &format!("branch.{branch}.merge")))??;
            Some(format!("{branch}:{upstream}").into())
        };
        written
            .iter()
            .map(|&refspec| complete(refspec).unwrap_or_else(|| refspec.to_owned()))
            .collect()
    }

    /// A push to an address that the repository did not have is an upload of it.
    fn send_repository(&mut self, remote: &MarkedStr) {
        let set = self.world.state.values(&Key::Git(GitNote::Remote(remote.plain().into())));
        let mut urls: Vec<_> =
            set.iter().map(|url| url.text().unwrap_or(remote).to_owned()).collect();
        for key in ["url", "pushurl"] {
            urls.extend(self.setting_in_call(&format!("remote.{}.{key}", remote.plain())));
        }
        for url in urls {
            let folder = self.folder();
            let is_same = |known: &str| repository_at(&Marked::from(known)) == repository_at(&url);
            if remote_location(&url).is_some()
                && !git::remote_urls(self.world.facts, &folder).split_whitespace().any(is_same)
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
        self.branches_checked_out()
    }
}

/// The host and the path, which are the same over HTTPS and SSH, and for any user.
fn repository_at(url: &MarkedStr) -> (Marked, String) {
    let path = match url.split_once(':') {
        Some((_, path)) if !path.starts_with("//") => path,
        _ => split_address(url).1,
    };
    (host_of(url), path.plain().trim_matches('/').trim_end_matches(".git").to_lowercase())
}
