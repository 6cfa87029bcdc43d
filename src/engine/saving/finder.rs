//! Lists the files below a folder that are worth saving.

use super::Saver;
use crate::machine::git::{self, FileStatus};
use crate::machine::{FileKind, Tree};
use crate::store::undo::{FoundAs, Status};
use crate::text::{order, path};
use std::collections::VecDeque;
use std::time::Instant;

/// A folder that is deleted is saved whole up to this many files. Beyond that, what git has is
/// left to git, and build output and temporary files are left out.
const MOST_SPARE_FILES: usize = 256;
pub const MOST_SPARE_BYTES: u64 = 8 << 20;
const CACHE_SIGN: &str = "CACHEDIR.TAG";
const VENV_SIGN: &str = "pyvenv.cfg";

pub struct Finder<'s> {
    saver: &'s Saver<'s>,
    deadline: Instant,
    pub work: Vec<(String, FoundAs)>,
    /// Build output and the like.
    spare: Vec<String>,
    pub is_complete: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Walk {
    /// What git ignores. Its build output is left out.
    Ignored,
    /// A project outside git. A repository in it is asked what is unsaved.
    Plain,
    /// A folder that is deleted, with any repositories in it, up to this many files.
    Doomed(usize),
}

impl<'s> Finder<'s> {
    pub fn new(saver: &'s Saver, deadline: Instant) -> Self {
        Self { saver, deadline, work: Vec::new(), spare: Vec::new(), is_complete: true }
    }

    /// The smallest, as far as the limits for such files allow.
    pub fn take_spare(&mut self) -> Vec<(String, FoundAs)> {
        let size = |file: &str| Status::at(file).ok().flatten().map_or(0, |found| found.size);
        let mut sizes: Vec<(u64, usize)> =
            self.spare.iter().map(|file| size(file)).zip(0..).collect();
        order::sort_by(&mut sizes, Ord::cmp);
        let mut total = 0;
        let fitting = sizes.into_iter().take(MOST_SPARE_FILES).take_while(|(size, _)| {
            total += size;
            total <= MOST_SPARE_BYTES
        });
        let mut spare = std::mem::take(&mut self.spare);
        fitting.map(|(_, at)| (std::mem::take(&mut spare[at]), FoundAs::Other)).collect()
    }

    /// What git cannot give back.
    pub fn unsaved_below(&mut self, folder: &str) {
        let system = self.saver.system;
        let Some(root) = git::root(system, folder) else { return self.walk(folder, Walk::Plain) };
        let Some(unsaved) = git::unsaved_below(system, root, folder) else {
            return self.walk(folder, Walk::Plain);
        };
        let mut last_folder = (String::new(), false);
        for (found, status) in unsaved {
            let found =
                if path::below(&found, folder).is_some() { folder.to_owned() } else { found };
            let above = path::parent(&found).unwrap_or("/");
            if status == FileStatus::Untracked && above != last_folder.0 {
                last_folder = (above.to_owned(), self.is_left_out(above));
            }
            match status {
                FileStatus::Untracked
                    if last_folder.1
                        || self.saver.appraiser.has_name("caches", path::name(&found)) => {}
                FileStatus::Ignored => self.ignored(found),
                FileStatus::Untracked if found != root && git::is_root(system, &found) => {
                    self.unsaved_below(&found)
                }
                FileStatus::Untracked => self.add(found, Some(FoundAs::Untracked)),
                _ => self.add(found, Some(FoundAs::Vital)),
            }
        }
        if system.exists(&path::join(root, ".gitmodules")) {
            git::submodules(system, folder, &[])
                .iter()
                .flatten()
                .for_each(|inner| self.unsaved_below(inner));
        }
    }

    fn ignored(&mut self, found: String) {
        let Saver { system, appraiser, .. } = self.saver;
        if system.kind(&found) != Some(FileKind::Folder) {
            let is_built = appraiser.is_build_output(&found) && !self.saver.is_vital(&found);
            if !is_built && !appraiser.has_path("caches", &found) {
                self.add(found, Some(FoundAs::Ignored));
            }
        } else if git::is_root(*system, &found) {
            self.unsaved_below(&found);
        } else if self.is_left_out(&found) {
        } else if self.is_built(&found, Walk::Ignored) {
            self.vital_in(&found);
        } else {
            self.walk(&found, Walk::Ignored);
        }
    }

    /// Such as `tmp/dev.sqlite3`. Build output is too large to be searched further down.
    fn vital_in(&mut self, folder: &str) {
        for (name, kind) in self.saver.system.list(folder) {
            if kind == FileKind::File && self.saver.is_vital(&name) {
                self.add(path::join(folder, &name), Some(FoundAs::Vital));
            }
        }
    }

    /// What deleting the folder takes.
    pub fn doomed_below(&mut self, folder: &str) {
        let system = self.saver.system;
        let is_in_git = path::parent(folder).and_then(|above| git::root(system, above)).is_some();
        let is_temporary = self.saver.appraiser.has_path("temp-folders", folder);
        let most = if is_in_git || is_temporary { MOST_SPARE_FILES } else { usize::MAX };
        let mut small = Self::new(self.saver, self.deadline);
        small.walk(folder, Walk::Doomed(most));
        if small.is_complete || most == usize::MAX {
            self.is_complete &= small.is_complete;
            self.work.append(&mut small.work);
            self.spare.append(&mut small.spare);
        } else if !is_temporary {
            self.unsaved_below(folder);
        }
    }

    fn walk(&mut self, folder: &str, walk: Walk) {
        let (system, appraiser) = (self.saver.system, &self.saver.appraiser);
        let is_spare = matches!(walk, Walk::Doomed(_)) && self.saver.is_spare(folder);
        let mut waiting = VecDeque::from([(folder.to_owned(), is_spare)]);
        while let Some((folder, is_spare)) = waiting.pop_front() {
            let is_too_large =
                matches!(walk, Walk::Doomed(most) if self.work.len() + self.spare.len() > most);
            if is_too_large || Instant::now() >= self.deadline {
                self.is_complete = false;
                return;
            }
            if is_spare && self.spare.len() > MOST_SPARE_FILES {
                continue;
            }
            let entries = system.list(&folder);
            let has = |sign: &str| entries.iter().any(|(name, _)| name == sign);
            let is_venv = has(VENV_SIGN);
            let is_project =
                || self.saver.policy.project_of(&folder, system) == Some(folder.clone());
            let is_mixed = (is_venv || has(CACHE_SIGN)) && is_project();
            if has(CACHE_SIGN) && !is_venv && !is_mixed {
                continue;
            }
            let found_as =
                if walk == Walk::Ignored { FoundAs::IgnoredWithFolder } else { FoundAs::Other };
            for (name, kind) in entries {
                let is_installed = is_venv && appraiser.has_name("venv-parts", &name);
                if is_installed && !is_mixed {
                    continue;
                }
                let is_spare = is_spare || is_installed;
                let found = path::join(&folder, &name);
                let looks_into_git = matches!(walk, Walk::Doomed(_));
                match kind {
                    FileKind::Special => {}
                    _ if name == ".git" && !looks_into_git => {}
                    FileKind::Folder if self.is_left_out(&found) => {}
                    FileKind::Folder if !looks_into_git && git::is_root(system, &found) => {
                        self.unsaved_below(&found)
                    }
                    FileKind::Folder => {
                        let is_built = self.is_built(&found, walk);
                        if !is_built || walk != Walk::Ignored {
                            waiting.push_back((found, is_spare || is_built));
                        }
                    }
                    _ if appraiser.has_name("caches", &name) => {}
                    _ if !is_spare && !appraiser.has_name("build-output", &name) => {
                        self.add(found, Some(found_as))
                    }
                    _ if self.saver.is_vital(&name) && !self.saver.is_spare(&found) => {
                        self.add(found, Some(FoundAs::Vital))
                    }
                    _ if walk != Walk::Ignored => self.add(found, None),
                    _ => {}
                }
            }
        }
        self.is_complete &=
            !matches!(walk, Walk::Doomed(most) if self.work.len() + self.spare.len() > most);
    }

    /// With `None`, it is spare.
    fn add(&mut self, file: String, found: Option<FoundAs>) {
        let (Saver { appraiser, settings, .. }, name) = (self.saver, path::name(&file));
        match found {
            _ if appraiser.fits(settings.skip, &file) || appraiser.has_name("not-files", name) => {}
            Some(found) if found.is_ignored() && self.saver.is_vital(name) => {
                self.work.push((file, FoundAs::Vital))
            }
            Some(found) => self.work.push((file, found)),
            None => self.spare.push(file),
        }
    }

    fn is_left_out(&self, folder: &str) -> bool {
        self.saver.appraiser.has_path("caches", folder) || self.saver.is_never_saved(folder)
    }

    fn is_built(&self, folder: &str, walk: Walk) -> bool {
        self.saver.appraiser.is_build_output(folder)
            || walk == Walk::Ignored
                && self.saver.appraiser.has_name("installed", path::name(folder))
    }
}
