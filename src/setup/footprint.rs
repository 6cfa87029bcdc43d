//! What `install` made, and the files that register the hook. From these `uninstall` knows what
//! it may remove, even when a variable such as `CODEX_HOME` has changed since.

use super::HostSetup;
use super::edit::draft_for;
use super::kept_copy;
use super::machine::Machine;
use anyhow::Result;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// Below the home. Each path in it ends with a zero byte.
const RECORD: &str = ".local/share/hx-hook/footprint";
/// Stands before the path of a file that `install` created.
const CREATED: &[u8] = b"+";

pub struct Footprint {
    record: PathBuf,
    as_read: Vec<u8>,
    /// A folder comes before those inside it.
    paths: Vec<PathBuf>,
    created: Vec<PathBuf>,
}

impl Footprint {
    pub fn read(machine: &Machine) -> Self {
        let record = machine.home().join(RECORD);
        let as_read = fs::read(&record).unwrap_or_default();
        let (mut paths, mut created) = (Vec::new(), Vec::new());
        for entry in as_read.split(|byte| *byte == 0) {
            let path = Path::new(OsStr::from_bytes(entry.strip_prefix(CREATED).unwrap_or(entry)));
            if !entry.starts_with(CREATED) {
                paths.extend((path.is_absolute() && path.exists()).then(|| path.to_owned()));
            } else if !path.is_symlink() && mentions(path, "hx-hook") {
                // Otherwise it has become the user's.
                created.push(path.to_owned());
            }
        }
        Self { record, as_read, paths, created }
    }

    /// To be told before the file is written.
    pub fn add_if_missing(&mut self, file: &Path) {
        self.add_missing_folders(file);
        if file.symlink_metadata().is_err() {
            self.created.extend(std::path::absolute(file).ok());
        }
    }

    pub fn has_created(&self, file: &Path) -> bool {
        std::path::absolute(file).is_ok_and(|file| self.created.contains(&file))
    }

    pub fn add_missing_folders(&mut self, file: &Path) {
        if let Some(folder) = file.parent().filter(|folder| !folder.exists()) {
            self.add_missing_folders(folder);
            self.add(folder);
        }
    }

    /// A host has the hook in just those files that uninstalling would change.
    pub fn add_registrations(&mut self, hosts: &[&dyn HostSetup], machine: &Machine) {
        for plan in hosts.iter().filter_map(|host| host.uninstall(machine).ok()) {
            plan.paths().for_each(|file| self.add(file));
        }
    }

    fn add(&mut self, path: &Path) {
        if let Ok(path) = std::path::absolute(path)
            && !self.paths.contains(&path)
        {
            self.paths.push(path);
        }
    }

    pub fn forget(&mut self, file: &Path) {
        let file = std::path::absolute(file).unwrap_or_default();
        self.paths.retain(|path| *path != file);
    }

    pub fn needs_kept_copy(&self) -> bool {
        self.mentions(kept_copy::PLACE)
    }

    fn mentions(&self, word: &str) -> bool {
        self.paths.iter().any(|file| mentions(file, word))
    }

    /// Removes the folders that are empty, and with the last registration the record itself.
    pub fn tidy(mut self) -> Result<()> {
        let is_last = !self.mentions("hx-hook");
        if is_last {
            let _ = fs::remove_file(&self.record);
        }
        self.paths.iter().rev().for_each(|folder| drop(fs::remove_dir(folder)));
        if is_last {
            self.paths.clear();
        }
        self.save()
    }

    pub fn save(mut self) -> Result<()> {
        self.paths.retain(|path| path.exists());
        if self.paths.is_empty() {
            return Ok(());
        }
        let record = self.record.clone();
        self.add_missing_folders(&record);
        let mut bytes = Vec::new();
        for (mark, paths) in [(&[][..], &self.paths), (CREATED, &self.created)] {
            for path in paths {
                bytes.extend([mark, path.as_os_str().as_bytes(), &[0]].concat());
            }
        }
        if bytes != self.as_read {
            draft_for(&record, &bytes)?.persist(&record)?;
        }
        Ok(())
    }
}

fn mentions(file: &Path, word: &str) -> bool {
    // JSON may escape a slash.
    fs::read_to_string(file).is_ok_and(|text| text.replace('\\', "").contains(word))
}
