//! From what should exist, and what earlier runs wrote, to the edits.

use super::links::Relink;
use super::manifest::{Claim, Part};
use super::{Content, Piece, json_parts, roles};
use crate::setup::HostSetup;
use crate::setup::edit::{Plan, TextFile};
use crate::setup::marked_block::Markers;
use crate::text::without_bom;
use anyhow::Result;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

pub const MARKERS: Markers = Markers {
    begin: "<!-- hx-hook:begin (`hx-hook sync` writes this block from ~/.agents; \
            edit it there) -->",
    end: "<!-- hx-hook:end -->",
};

#[derive(Default)]
pub struct Reconciliation {
    pub edits: Plan,
    pub links: Vec<Relink>,
    /// What is ours afterwards.
    pub claims: BTreeSet<Claim>,
    pub notes: Vec<String>,
}

/// One path, with what should be there and what was ours.
#[derive(Default)]
pub struct SyncedFile {
    pub path: PathBuf,
    pub wanted: Vec<Content>,
    pub owned: Vec<Part>,
}

impl Reconciliation {
    pub fn plan(
        pieces: Vec<Piece>,
        claims: &BTreeSet<Claim>,
        hosts: &[&dyn HostSetup],
    ) -> Result<Self> {
        // Two names for one file get one edit.
        let mut targets: BTreeMap<PathBuf, SyncedFile> = BTreeMap::new();
        for Piece { path, content } in pieces {
            let is_link = matches!(content, Content::Link(_));
            target_for(&mut targets, &path, is_link).wanted.push(content);
        }
        for Claim { path, part } in claims {
            let is_link = matches!(part, Part::Link { .. });
            target_for(&mut targets, path, is_link).owned.push(part.clone());
        }
        let mut changes = Self::default();
        for target in targets.values() {
            match (target.wanted.first(), target.owned.first()) {
                (Some(Content::Block(body)), _) => changes.block(target, Some(body))?,
                (None, Some(Part::Block)) => changes.block(target, None)?,
                (Some(Content::File(text)), _) => changes.file(target, Some(text))?,
                (None, Some(Part::File { .. })) => changes.file(target, None)?,
                (Some(Content::Link(to)), _) => changes.link(target, Some(to)),
                (None, Some(Part::Link { .. })) => changes.link(target, None),
                _ => {
                    let allows_comments =
                        hosts.iter().any(|host| host.allows_comments(&target.path));
                    json_parts::reconcile(target, allows_comments, &mut changes)?
                }
            }
        }
        Ok(changes)
    }

    pub fn claim(&mut self, target: &SyncedFile, part: Part) {
        self.claims.insert(Claim { path: target.path.clone(), part });
    }

    pub fn leave(&mut self, what: impl std::fmt::Display) {
        self.notes
            .push(format!("{what} is yours, so it stays; remove it to get the generated one"));
    }

    fn block(&mut self, target: &SyncedFile, body: Option<&str>) -> Result<()> {
        let file = TextFile::read(target.path.clone())?;
        let text = match body {
            Some(body) => {
                self.claim(target, Part::Block);
                MARKERS.with_block(&file, body)?
            }
            None if MARKERS.place(&file)?.is_none() => return Ok(()),
            None => MARKERS.without_block(&file)?,
        };
        let was_only_ours = text.is_empty() && !file.path.is_symlink();
        self.edits.add(if was_only_ours { file.remove() } else { file.replace_with(text) });
        Ok(())
    }

    fn file(&mut self, target: &SyncedFile, text: Option<&str>) -> Result<()> {
        let file = TextFile::read(target.path.clone())?;
        // Git or an editor may have changed its line ends.
        let old = file.text.as_deref().map(|old| without_bom(old).replace("\r\n", "\n"));
        let is_claimed = |old: &str| target.owned.contains(&Part::file(old));
        let is_ours = |old: &str| Some(old) == text || is_claimed(old) || roles::is_unedited(old);
        match (
            old.as_deref().is_none_or(is_ours) || file.text.as_deref().is_some_and(is_claimed),
            text,
        ) {
            (true, Some(text)) => {
                self.claim(target, Part::file(text));
                if old.as_deref() != Some(text) {
                    self.edits.add(file.replace_with(text.to_owned()));
                }
            }
            (true, None) => self.edits.add(file.remove()),
            (false, Some(_)) => self.leave(target.path.display()),
            (false, None) => {}
        }
        Ok(())
    }

    fn link(&mut self, target: &SyncedFile, to: Option<&Path>) {
        let path = &target.path;
        let old = path.read_link().ok();
        let is_ours =
            old.clone().is_some_and(|old| target.owned.contains(&Part::Link { target: old }));
        if !is_ours && path.symlink_metadata().is_ok() {
            if to.is_some_and(|to| to.canonicalize().ok() != path.canonicalize().ok()) {
                self.leave(path.display());
            }
            return;
        }
        if let Some(to) = to {
            self.claim(target, Part::Link { target: to.to_owned() });
        }
        if old.as_deref() != to {
            self.links.push(Relink { path: path.clone(), to: to.map(Path::to_owned) });
        }
    }
}

fn target_for<'t>(
    targets: &'t mut BTreeMap<PathBuf, SyncedFile>,
    path: &Path,
    is_link: bool,
) -> &'t mut SyncedFile {
    let key = if is_link { path.to_owned() } else { real_path(path) };
    targets
        .entry(key)
        .or_insert_with(|| SyncedFile { path: path.to_owned(), ..SyncedFile::default() })
}

/// Also for a file that does not exist yet.
pub fn real_path(path: &Path) -> PathBuf {
    let path = crate::setup::edit::follow_symlinks(path).unwrap_or_else(|_| path.to_owned());
    let folder = path.parent().and_then(|folder| folder.canonicalize().ok());
    folder.zip(path.file_name()).map_or(path.clone(), |(folder, name)| folder.join(name))
}
