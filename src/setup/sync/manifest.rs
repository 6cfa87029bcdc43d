//! What `sync` has written. It changes and deletes nothing else.

use super::AgentsFolder;
use crate::setup::edit::{TextFile, write_atomically};
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    /// Whether the user has asked for rules in Claude Code's `permissions`.
    pub permissions: bool,
    pub claims: BTreeSet<Claim>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Claim {
    pub path: PathBuf,
    pub part: Part,
}

/// A file, a link or a setting is ours only for as long as it is what we wrote.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Part {
    Block,
    File { digest: String },
    Link { target: PathBuf },
    Entry { keys: Vec<String>, id: String },
    Setting { keys: Vec<String>, json: String },
}

impl Part {
    pub fn file(text: &str) -> Self {
        Self::File { digest: crate::text::digest([text]) }
    }
}

impl Manifest {
    pub fn load(agents: &AgentsFolder) -> Result<Self> {
        let TextFile { path, text } = TextFile::read(file(agents))?;
        let Some(text) = text else { return Ok(Self::default()) };
        serde_json::from_str(&text).with_context(|| {
            format!("cannot read {}; delete it, and what `sync` wrote is yours", path.display())
        })
    }

    /// Writes nothing if the file says the same.
    pub fn save(&self, agents: &AgentsFolder) -> Result<()> {
        if *self == Self::load(agents)? {
            return Ok(());
        }
        let path = file(agents);
        let text = serde_json::to_string_pretty(self).map_err(io::Error::other)?;
        crate::store::make_folder(Path::new(agents.facts.state()))?;
        write_atomically(&path, &text, None)
            .with_context(|| format!("cannot write {}", path.display()))
    }
}

/// Each project has its own, so that no run takes back what another wrote.
fn file(agents: &AgentsFolder) -> PathBuf {
    let project = agents.project.as_ref().map(|root| agents.facts.real_path(root));
    let own = project.map(|root| format!("-{}", crate::text::digest([&*root]))).unwrap_or_default();
    Path::new(agents.facts.state()).join(format!("sync{own}.json"))
}
