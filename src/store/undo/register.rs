//! What is known of one project's files: which version each has, and who made it.

use super::history::Incident;
use super::version::{CLOCK_TICK, FileVersion, Status};
use super::{folder, key, lines};
use crate::model::call::is_default;
use crate::text::{order, path};
use once_cell::unsync::OnceCell;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;

/// What the last scan found, sorted by path.
pub(super) const INDEX: &str = "index";
/// What has been learnt since. The last line about a path counts.
pub(super) const RECENT: &str = "recent";
/// The calls since then that ran programs with unknown effects.
pub(super) const SPANS: &str = "spans";
pub(super) const HISTORY: &str = "history";
pub(super) const ROOT: &str = "root";

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Watched {
    /// It comes first, so that a line can be found by its start.
    pub path: String,
    pub version: Option<FileVersion>,
    /// The session to which all that is unsaved in it is owed.
    #[serde(skip_serializing_if = "is_default")]
    pub author: Option<Author>,
    /// Whether the history has this version already.
    #[serde(skip_serializing_if = "is_default")]
    pub is_listed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub due: Option<Due>,
    #[serde(skip_serializing_if = "is_default")]
    pub found: FoundAs,
}

/// How the last scan came upon a file. It saves them in this order.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FoundAs {
    /// An edit of a tracked file, a secret file or a database.
    Vital,
    Untracked,
    /// Outside git, or not by a scan.
    #[default]
    Other,
    Ignored,
    IgnoredWithFolder,
}

impl FoundAs {
    pub const ALL: [Self; 5] =
        [Self::Vital, Self::Untracked, Self::Other, Self::Ignored, Self::IgnoredWithFolder];

    /// Whether it is work even in a folder that is named like build output.
    pub fn is_surely_work(self) -> bool {
        self < Self::Other
    }

    pub fn is_ignored(self) -> bool {
        self > Self::Other
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Author {
    pub session: String,
    /// Whether it has also created the file.
    pub is_maker: bool,
}

impl Watched {
    pub fn is_work_of(&self, session: &str) -> bool {
        self.author.as_ref().is_some_and(|author| author.session == session)
    }
}

/// A known write that is about to happen.
#[derive(Clone, Serialize, Deserialize)]
pub struct Due {
    /// By which the event after the call finds it.
    pub call: String,
    pub since: u64,
    /// Of the version that it will leave.
    pub author: Option<Author>,
}

/// The time in which a call ran. A later line with the same incident replaces an earlier one.
#[derive(Clone, Serialize, Deserialize)]
pub struct Span {
    /// By which the event after the call finds it.
    pub call: String,
    pub session: String,
    /// It has no files here.
    pub incident: Incident,
    pub ended: Option<u64>,
    /// Whether it puts files elsewhere, as `git stash` does, and whether it does nothing else.
    pub moves_files: bool,
    pub only_moves: bool,
}

pub struct Register {
    pub root: String,
    pub(super) folder: String,
    recent: OnceCell<String>,
    spans: OnceCell<Vec<Span>>,
}

impl Register {
    /// It reads only what it is asked for, and takes no lock.
    pub fn read(state: &str, root: &str) -> Self {
        Self::in_folder([state, "/undo/projects/", &key([root])].concat(), root.to_owned())
    }

    fn in_folder(folder: String, root: String) -> Self {
        Self { root, folder, recent: OnceCell::new(), spans: OnceCell::new() }
    }

    pub fn all(state: &str) -> Vec<Self> {
        let folders = fs::read_dir(folder(state) + "/projects").into_iter().flatten().flatten();
        let folders = folders.map(|entry| entry.path().to_string_lossy().into_owned());
        let register = |folder: String| {
            let root = lines::read(&path::join(&folder, ROOT));
            Self::in_folder(folder, root)
        };
        folders.map(register).collect()
    }

    pub(super) fn file(&self, name: &str) -> String {
        [&self.folder, "/", name].concat()
    }

    /// When the last scan began.
    pub fn scanned(&self) -> u64 {
        Status::at(&self.file(INDEX)).ok().flatten().map_or(0, |index| index.modified)
    }

    fn recent_text(&self) -> &str {
        self.recent.get_or_init(|| lines::read(&self.file(RECENT)))
    }

    pub fn find(&self, path: &str) -> Watched {
        let start = ["{\"path\":", &serde_json::Value::from(path).to_string()].concat();
        let own = self.recent_text().lines().rev().filter(|line| line.starts_with(&start));
        let found = lines::parse(own).next();
        found
            .or_else(|| lines::bisect(&self.file(INDEX), |line: &Watched| (*line.path).cmp(path)))
            .unwrap_or_else(|| Watched { path: path.to_owned(), ..Watched::default() })
    }

    /// The files that calls have touched since the last scan.
    pub fn recent(&self) -> Vec<Watched> {
        let mut seen = BTreeSet::new();
        let path_end = memchr::memmem::Finder::new(",\"version\":");
        let whole = self.recent_text().lines().rev().filter(|line| line.ends_with('}'));
        let length = |line: &str| path_end.find(line.as_bytes()).unwrap_or(0);
        lines::parse(whole.filter(|line| seen.insert(&line[..length(line)]))).collect()
    }

    /// The recent files, and of the others up to about `most` in ignored folders and as many
    /// elsewhere, evenly spread. The flag tells whether those are all.
    pub fn sample(&self, most: usize) -> (BTreeMap<String, Watched>, bool) {
        let index = lines::read(&self.file(INDEX));
        let (mut kinds, mut all) = ([Vec::new(), Vec::new()], BTreeMap::new());
        for line in index.lines() {
            kinds[usize::from(line.ends_with("ignored-with-folder\"}"))].push(line);
        }
        let spread = kinds.iter().flat_map(|kind| kind.iter().step_by(kind.len() / most + 1));
        for one in lines::parse::<Watched>(spread.copied()).chain(self.recent()) {
            all.insert(one.path.clone(), one);
        }
        (all, kinds.iter().all(|kind| kind.len() < most))
    }

    pub fn watched(&self) -> BTreeMap<String, Watched> {
        self.sample(usize::MAX).0
    }

    /// Those whose lines `may_matter`. No other line is decoded.
    pub(super) fn watched_among(
        &self,
        may_matter: &dyn Fn(&str) -> bool,
    ) -> BTreeMap<String, Watched> {
        let (index, mut all) = (lines::read(&self.file(INDEX)), BTreeMap::new());
        let texts = index.lines().chain(self.recent_text().lines());
        for one in lines::parse::<Watched>(texts.filter(|line| may_matter(line))) {
            all.insert(one.path.clone(), one);
        }
        all
    }

    /// The files that this call was about to write.
    pub fn due_from(&self, call: &str) -> Vec<Watched> {
        let mentions = if self.recent_text().contains(call) { self.recent() } else { Vec::new() };
        mentions
            .into_iter()
            .filter(|one| one.due.as_ref().is_some_and(|due| due.call == call))
            .collect()
    }

    /// Newest first.
    pub(super) fn spans(&self) -> &[Span] {
        self.spans.get_or_init(|| self.spans_with(""))
    }

    fn spans_with(&self, part: &str) -> Vec<Span> {
        let (text, mut seen) = (lines::read(&self.file(SPANS)), BTreeSet::new());
        let all = lines::parse::<Span>(text.lines().rev().filter(|line| line.contains(part)));
        let mut spans: Vec<_> = all.filter(|span| seen.insert(span.incident.id.clone())).collect();
        order::sort_by_key(&mut spans, |span| std::cmp::Reverse(span.incident.time));
        spans
    }

    /// The span of this call, if it has not ended.
    pub fn open_span(&self, call: &str) -> Option<Span> {
        self.spans_with(call).into_iter().find(|span| span.call == call && span.ended.is_none())
    }

    /// The call that most likely changed a file at this time.
    pub(super) fn span_at(&self, time: u64) -> Option<&Span> {
        let covers = |slack: u64| {
            move |span: &&Span| {
                span.incident.time <= time + slack && span.ended.is_none_or(|ended| time <= ended)
            }
        };
        let spans = || self.spans().iter();
        // A file's clock lags, so a call that starts just after this time may have been running.
        // That is likelier than a call with no known end, which may have been declined.
        let next = spans().rfind(|span| span.incident.time > time && covers(CLOCK_TICK)(span));
        spans().find(covers(0)).filter(|span| span.ended.is_some() || next.is_none()).or(next)
    }

    /// The session whose call was surely running at this time.
    fn session_at(&self, time: u64) -> Option<&str> {
        let covers = |span: &&Span| {
            span.ended.is_some_and(|ended| (span.incident.time..ended).contains(&time))
        };
        self.spans().iter().find(covers).map(|span| &*span.session)
    }

    /// The author of a file that has this status now.
    pub(super) fn author(&self, known: &Watched, status: &Status) -> Option<Author> {
        if known.version.as_ref().is_some_and(|version| version.status == *status) {
            return known.author.clone();
        }
        if let Some(Due { since, author, .. }) = &known.due {
            // A file that was moved here keeps its times, and is still somebody else's work.
            let is_fresh = status.modified.max(status.born) + CLOCK_TICK >= *since;
            return author.clone().filter(|_| is_fresh);
        }
        if known.version.is_some() {
            let session = self.session_at(status.changed);
            return known.author.clone().filter(|author| Some(&*author.session) == session);
        }
        let session = self.session_at(status.modified.max(status.born))?;
        Some(Author {
            session: session.to_owned(),
            is_maker: self.session_at(status.born) == Some(session),
        })
    }

    pub fn is_made_by(&self, session: &str, path: &str) -> bool {
        let author = Status::at(path)
            .ok()
            .flatten()
            .and_then(|status| self.author(&self.find(path), &status));
        author.is_some_and(|author| author.is_maker && author.session == session)
    }
}
