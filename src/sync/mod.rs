//! `sync`: renders `~/.agents` into each host's own files.
//!
//! Each renderer says which [`Piece`]s should exist. `reconcile` holds them against the disk and
//! the manifest of what earlier runs wrote, and plans the edits.

mod instructions;
mod json_parts;
mod links;
mod manifest;
mod markdown;
mod models;
pub mod override_lines;
mod paseo;
mod permissions;
mod reconcile;
mod roles;
mod sources;

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use manifest::Manifest;
pub use models::tier_problems;
use reconcile::Changes;
pub use sources::Sources;

/// Something that should be in a file, or be the file.
struct Piece {
    path: PathBuf,
    content: Content,
}

enum Content {
    /// The text of the file's marked block.
    Block(String),
    /// The whole file.
    File(String),
    /// Where the symlink points.
    Link(PathBuf),
    /// An element of the JSON list under these keys.
    Entry(&'static [&'static str], Value),
    /// The JSON value under these keys.
    Setting(&'static [&'static str], Value),
}

/// All that one run would do.
pub struct Update<'a> {
    sources: &'a Sources<'a>,
    changes: Changes,
    before: Manifest,
    after: Manifest,
    pub notes: Vec<String>,
}

impl<'a> Update<'a> {
    /// Without a word on `permissions`, the last one holds.
    pub fn plan(sources: &'a Sources<'a>, permissions: Option<bool>) -> Result<Self> {
        let before = Manifest::load(sources.facts)?;
        let permissions = permissions.unwrap_or(before.permissions);
        let mut notes = sources.notes.clone();
        let mut pieces = instructions::pieces(sources, &mut notes);
        pieces.extend(links::skills(sources));
        pieces.extend(models::table(sources));
        pieces.extend(paseo::profiles(sources, &mut notes));
        pieces.extend(roles::for_claude_code(sources, &mut notes));
        pieces.extend(roles::for_opencode(sources, &mut notes)?);
        if permissions {
            pieces.extend(permissions::pieces(sources, &mut notes));
        }
        let mut changes = Changes::plan(pieces, &before.claims)?;
        notes.append(&mut changes.notes);
        let after = Manifest { permissions, claims: std::mem::take(&mut changes.claims) };
        Ok(Self { sources, changes, before, after, notes })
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
        let Sources { facts, machine, .. } = self.sources;
        // Claimed before it is written, so that the next run finishes what a killed one began.
        let claims = self.before.claims.union(&self.after.claims).cloned().collect();
        Manifest { claims, ..self.after }.save(*facts)?;
        self.changes.edits.apply(out)?;
        for link in &self.changes.links {
            link.apply(out)?;
        }
        self.after.save(*facts)?;
        let has_new_profiles = self.paths().contains(&&*paseo::config_file(machine));
        Ok(Vec::from_iter(has_new_profiles.then(|| paseo::reload(machine)).flatten()))
    }
}
