//! `sync`: renders `~/.agents` into each host's own files.
//!
//! Each renderer says which [`Piece`]s should exist. `reconcile` holds them against the disk and
//! the manifest of what earlier runs wrote, and plans the edits.

mod agents_folder;
mod documents;
mod instructions;
mod json_parts;
mod links;
mod manifest;
mod markdown;
pub mod models;
pub mod override_lines;
mod reconcile;
pub mod roles;

pub use agents_folder::AgentsFolder;
pub use documents::Documents;
pub use models::tier_problems;

use anyhow::{Result, ensure};
use manifest::Manifest;
use reconcile::Reconciliation;
use serde_json::Value;
use std::io::Write;
use std::path::{Path, PathBuf};

/// Something that should be in a file, or be the file.
pub struct Piece {
    pub path: PathBuf,
    pub content: Content,
}

pub enum Content {
    /// The text of the file's marked block.
    Block(String),
    /// The whole file.
    File(String),
    /// Where the symlink points.
    Link(PathBuf),
    /// The members that the JSON file starts with, if it has none yet. They stay the user's.
    Preamble(Vec<(&'static str, Value)>),
    /// An element of the JSON list under these keys.
    Entry(&'static [&'static str], Value),
    /// The JSON value under these keys.
    Setting(&'static [&'static str], Value),
}

/// What a host's renderer works from.
pub struct SyncRun<'a> {
    pub agents: &'a AgentsFolder<'a>,
    /// Whether the user wants rules copied into a host's own permissions.
    pub copies_rules: bool,
    pub notes: Vec<String>,
}

impl SyncRun<'_> {
    fn pieces_of_account(&mut self) -> Result<Vec<Piece>> {
        let mut pieces = instructions::pieces(self.agents, &mut self.notes);
        pieces.extend(models::piece(self.agents));
        for host in &self.agents.hosts {
            pieces.extend(host.pieces(self)?);
        }
        Ok(pieces)
    }

    fn pieces_of_project(&mut self, root: &str) -> Result<Vec<Piece>> {
        let mut pieces = Vec::new();
        for host in self.agents.hosts.iter().filter(|host| host.gets_roles()) {
            pieces.extend(host.pieces(self)?);
        }
        // A cloned project's folder may be a link to the user's own.
        let real = |path: &str| PathBuf::from(self.agents.facts.real_path(path));
        for Piece { path, .. } in &pieces {
            ensure!(
                real(&path.to_string_lossy()).starts_with(real(root)),
                "a link leads {} out of the project, so nothing was changed",
                path.display()
            );
        }
        Ok(pieces)
    }
}

/// The entries that earlier runs have put into lists, each with its file.
pub fn written_entries(agents: &AgentsFolder) -> Result<Vec<(PathBuf, String)>> {
    let entry = |claim: &manifest::Claim| match &claim.part {
        manifest::Part::Entry { id, .. } => Some((claim.path.clone(), id.clone())),
        _ => None,
    };
    Ok(Manifest::load(agents)?.claims.iter().filter_map(entry).collect())
}

/// All that one run would do.
pub struct Update<'a> {
    agents: &'a AgentsFolder<'a>,
    changes: Reconciliation,
    before: Manifest,
    after: Manifest,
    pub notes: Vec<String>,
}

impl<'a> Update<'a> {
    /// Without a word on `permissions`, the last one holds.
    pub fn plan(agents: &'a AgentsFolder<'a>, permissions: Option<bool>) -> Result<Self> {
        let before = Manifest::load(agents)?;
        let permissions = permissions.unwrap_or(before.permissions);
        let mut run = SyncRun { agents, copies_rules: permissions, notes: agents.notes.clone() };
        let pieces = match &agents.project {
            Some(root) => run.pieces_of_project(root)?,
            None => run.pieces_of_account()?,
        };
        let mut claims = before.claims.clone();
        if agents.project.is_some() {
            claims.extend(roles::left_over(agents, &pieces));
        }
        let mut changes = Reconciliation::plan(pieces, &claims, &agents.hosts)?;
        let mut notes = run.notes;
        notes.append(&mut changes.notes);
        let after = Manifest { permissions, claims: std::mem::take(&mut changes.claims) };
        Ok(Self { agents, changes, before, after, notes })
    }

    /// What would change.
    pub fn paths(&self) -> Vec<&Path> {
        let links = self.changes.links.iter().map(|link| link.path.as_path());
        self.changes.edits.paths().chain(links).collect()
    }

    pub fn show(&self, out: &mut impl Write) -> Result<()> {
        self.changes.edits.show(out)?;
        Ok(self.changes.links.iter().try_for_each(|link| writeln!(out, "would {link}"))?)
    }

    /// Returns further notes.
    pub fn apply(&self, out: &mut impl Write) -> Result<Vec<String>> {
        let machine = &self.agents.machine;
        // Claimed before it is written, so that the next run finishes what a killed one began.
        let mut claims = self.before.claims.clone();
        claims.extend(self.after.claims.clone());
        Manifest { claims, ..self.after }.save(self.agents)?;
        self.changes.edits.apply(out)?;
        for link in &self.changes.links {
            link.apply(out)?;
        }
        self.after.save(self.agents)?;
        let changed = self.paths();
        Ok(self.agents.hosts.iter().filter_map(|host| host.reload(machine, &changed)).collect())
    }
}
