//! What a call would do. Rules match these, never the call's text.

use super::browser::Browsing;
use super::call::{Dispatch, Search};
use super::recording::{HistoryEntry, Recording};
use super::run::{Run, Word};
use super::site::Site;
use crate::data::format::condition::{Database, Place, PushKind, Secret, Unknown, topic};
use std::{fmt, rc::Rc};

#[derive(Clone, Debug)]
pub struct Effect {
    pub kind: Kind,
    /// The program that causes it, when a shell runs one.
    pub by: Option<Rc<Run>>,
    pub place: Place,
    pub site: Option<Rc<Site>>,
}

impl Effect {
    /// One that the call has by itself, with no program.
    pub fn bare(kind: Kind) -> Self {
        Self { kind, by: None, place: Place::ThisMachine, site: None }
    }
}

#[derive(Clone, Debug)]
pub enum Kind {
    /// The call itself, for rules that only ask who calls which tool.
    Call,
    /// The words that the call types or writes, or gives to a program as a secret.
    /// It comes before any effect but `Call`.
    Withhold(Rc<[Word]>),
    /// The program in `by` runs.
    Run,
    /// Data reaches the agent or, with `to`, a network host.
    Reveal {
        data: Data,
        to: Option<String>,
    },
    Connect(String),
    Write {
        target: Target,
        replaces: bool,
    },
    Delete {
        target: Target,
        recursive: bool,
        /// The real paths in it whose whole content the call has first moved elsewhere, sorted.
        moved_out: Vec<String>,
    },
    Discard(Discard),
    Push(Push),
    /// A commit or a push. Rules see it as its entries.
    Record(Box<Recording>),
    Entry(Box<HistoryEntry>),
    Wipe {
        database: Database,
        name: String,
    },
    Start(Box<Dispatch>),
    Browse(Box<Browsing>),
    /// The caller ends.
    End,
    Unknown(Unknown),
    /// Shell code does not parse, for this reason.
    Unparsed(String),
}

#[derive(Clone, Debug)]
pub enum Data {
    File(Target),
    Variable(String),
    Secret(Secret),
    /// The lines that a recursive search prints.
    Search(Rc<Search>),
}

#[derive(Clone, Debug)]
pub struct Target {
    /// Absolute, with `…` for each unknown part.
    pub path: String,
    pub is_known: bool,
    /// For a report: the path with the names of the variables that it is not known for.
    pub spelled: Option<Box<str>>,
    /// Where it leads through symlinks, if elsewhere.
    pub real: Option<String>,
    /// Whether everything below the path is affected too.
    pub tree: bool,
    /// Whether the code that writes the file has read it too.
    pub is_written_back: bool,
    /// Only the lines that this finds are affected.
    pub filter: Option<Rc<Search>>,
    /// Whether an earlier program of the call may have put something else into the file.
    pub may_have_changed: bool,
    /// Whether it is only made as a folder, and so gets no text.
    pub is_new_folder: bool,
}

impl Target {
    pub fn file(path: String) -> Self {
        Self {
            path,
            is_known: true,
            spelled: None,
            real: None,
            tree: false,
            is_written_back: false,
            filter: None,
            may_have_changed: false,
            is_new_folder: false,
        }
    }

    pub fn resolved(&self) -> &str {
        self.real.as_deref().unwrap_or(&self.path)
    }
}

/// Work that a git command throws away.
#[derive(Clone, Debug)]
pub struct Discard {
    pub folder: String,
    pub what: Discarded,
}

#[derive(Clone, Debug)]
pub enum Discarded {
    Edits {
        pathspecs: Vec<String>,
        staged_too: bool,
        /// The paths whose edits the call has first put into a copy or a patch, each with whether
        /// those are the staged ones.
        kept: Vec<(String, bool)>,
    },
    Files {
        pathspecs: Vec<String>,
        untracked: bool,
        ignored: bool,
        /// Whether other repositories among them go too.
        repositories: bool,
    },
    /// `made_here` if the call itself stashes first.
    Stash {
        made_here: bool,
        /// Its number, or else any of them may go.
        entry: Option<usize>,
    },
    /// They go together, so that none keeps the commits of another.
    Branches(Vec<String>),
    /// The folder is a linked worktree, and goes with a cache or build output around it.
    Worktree,
    /// A branch, or else a detached `HEAD`, is moved to the commit `kept`.
    Commits {
        branch: Option<String>,
        kept: String,
        /// Whether the call itself commits first.
        made_here: bool,
    },
    /// All commits are rewritten, or the means of getting lost ones back are pruned.
    History,
}

#[derive(Clone, Debug)]
pub struct Push {
    pub folder: String,
    pub remote: String,
    /// `None` for the branch that is checked out.
    pub branch: Option<String>,
    pub kind: PushKind,
    /// git gave no answer about its settings, which may force the push or send it elsewhere.
    pub is_unsure: bool,
}

/// The words of a call's [`Kind::Withhold`].
pub fn withheld(effects: &[Effect]) -> &[Word] {
    let words = effects.iter().take(2).find_map(|effect| match &effect.kind {
        Kind::Withhold(words) => Some(&**words),
        _ => None,
    });
    words.unwrap_or_default()
}

impl Kind {
    /// The key that the rules about this kind of effect are filed under.
    pub fn topic(&self) -> &'static str {
        match self {
            Self::Call => topic::CALL,
            Self::Run => topic::RUN,
            Self::Reveal { data: Data::File(_) | Data::Search(_), .. } => topic::FILE,
            Self::Reveal { data: Data::Variable(_), .. } => topic::VARIABLE,
            Self::Reveal { data: Data::Secret(_), .. } => topic::SECRET,
            Self::Connect(_) => topic::CONNECT,
            Self::Write { .. } => topic::WRITE,
            Self::Delete { .. } => topic::DELETE,
            Self::Discard(_) => topic::DISCARD,
            Self::Push(_) => topic::PUSH,
            Self::Entry(_) => topic::RECORD,
            Self::Record(_) | Self::Withhold(_) => "",
            Self::Wipe { .. } => topic::WIPE,
            Self::Start(_) => topic::START,
            Self::Browse(_) => topic::BROWSE,
            Self::End => topic::END,
            Self::Unknown(_) | Self::Unparsed(_) => topic::UNKNOWN,
        }
    }

    pub fn target(&self) -> Option<&Target> {
        match self {
            Self::Reveal { data: Data::File(target), .. }
            | Self::Write { target, .. }
            | Self::Delete { target, .. } => Some(target),
            _ => None,
        }
    }
}

impl fmt::Display for Data {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::File(target) => f.write_str(&target.path),
            Self::Variable(name) => write!(f, "${name}"),
            Self::Secret(Secret::Environment) => f.write_str("the environment"),
            Self::Secret(Secret::Credential) => f.write_str("a stored credential"),
            Self::Search(search) => write!(f, "lines under {}", search.roots.join(", ")),
        }
    }
}

impl fmt::Display for Effect {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let by = self.by.as_ref().map(|run| run.to_string()).unwrap_or_default();
        match &self.kind {
            Kind::Call => f.write_str("call a tool"),
            Kind::Withhold(_) => f.write_str("pass on text that is not logged"),
            Kind::Record(recording) => write!(f, "record changes of {}", recording.root),
            Kind::Entry(entry) => write!(f, "record {}", entry.subject),
            Kind::End => f.write_str("end"),
            Kind::Run => write!(f, "run {by}"),
            Kind::Reveal { data, to: None } => write!(f, "reveal {data}"),
            Kind::Reveal { data, to: Some(host) } => write!(f, "send {data} to {}", host),
            Kind::Connect(host) => write!(f, "connect to {}", host),
            Kind::Write { target, .. } => write!(f, "write {}", target.path),
            Kind::Delete { target, recursive, .. } => {
                let extent = if *recursive { " recursively" } else { "" };
                write!(f, "delete {}{extent}", target.path)
            }
            Kind::Discard(discard) => write!(f, "discard work in {}", discard.folder),
            Kind::Push(push) => {
                let branch = push.branch.as_deref().unwrap_or("the current branch");
                write!(f, "push {} ({})", branch, lowercase(push.kind))
            }
            Kind::Wipe { database, name } => {
                write!(f, "wipe {} database {}", lowercase(database), name)
            }
            Kind::Start(dispatch) => write!(f, "start {dispatch}"),
            Kind::Browse(browsing) => write!(f, "use the native browser ({})", browsing.tool),
            Kind::Unparsed(cause) => write!(f, "run code that does not parse ({cause})"),
            Kind::Unknown(unknown) => write!(f, "do something unknown ({unknown:?})"),
        }
    }
}

fn lowercase(variant: impl fmt::Debug) -> String {
    format!("{variant:?}").to_lowercase()
}
