//! Where an effect happens, as far as the call itself has settled that. What is left to files, such
//! as `.git/HEAD`, is read only if a rule asks. In each text, `…` stands for an unknown part.

use std::rc::Rc;

pub const UNKNOWN: &str = "…";

#[derive(Clone, Debug, Default)]
pub struct Site {
    /// `None` for the folder that the call starts in.
    pub folder: Option<String>,
    pub checkouts: Vec<Checkout>,
    pub kube: Option<Rc<KubeUse>>,
}

/// A repository or a worktree that the call has made, or in which it has changed branches.
#[derive(Clone, Debug)]
pub struct Checkout {
    pub root: String,
    pub branches: Candidates,
}

/// What a program that talks to a cluster is pointed at.
#[derive(Debug)]
pub struct KubeUse {
    pub contexts: Candidates,
    /// The first of these that names a current context counts.
    pub files: Vec<String>,
}

/// Each name that something may have by now. `None` is the one that it had before the call.
pub type Candidates = Vec<Option<String>>;
