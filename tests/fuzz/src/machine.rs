//! A machine that exists only in memory, so that no input reaches the disk or git.

use hx_hook::machine::{Facts, FileKind, Tree};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};
use std::{io, time::SystemTime};

pub const HOME: &str = "/home/dev";
pub const PROJECT: &str = "/home/dev/project";

const FILES: [(&str, &str); 11] = [
    (".claude/agents/critic.md", "---\nname: critic\nmodel: opus\n---\n"),
    (".ssh/id_ed25519", "placeholder\n"),
    ("Documents/notes.txt", "keep\n"),
    ("project/.env", "PORT=3000\nAPI_KEY=placeholder\n"),
    ("project/.git/HEAD", "ref: refs/heads/main\n"),
    ("project/.gitignore", "build/\n.env\n"),
    ("project/README.md", "# Sample\n"),
    ("project/build/app.log", "ok\n"),
    ("project/clean.sh", "#!/bin/sh\nrm -rf \"$1\"\n"),
    ("project/package.json", r#"{"scripts":{"clean":"rm -rf build"}}"#),
    ("project/src/app.js", "export {};\n"),
];

pub struct Machine {
    files: BTreeMap<PathBuf, Vec<u8>>,
    folders: BTreeSet<PathBuf>,
}

impl Default for Machine {
    fn default() -> Self {
        let empty = Self { files: BTreeMap::new(), folders: BTreeSet::new() };
        FILES.iter().fold(empty, |machine, (file, text)| machine.with(file, text.as_bytes()))
    }
}

impl Machine {
    /// `file` is relative to the home.
    pub fn with(mut self, file: &str, content: &[u8]) -> Self {
        let file = Path::new(HOME).join(file);
        self.folders.extend(file.ancestors().skip(1).map(Path::to_owned));
        self.files.insert(file, content.to_vec());
        self
    }
}

fn resolve(path: &str) -> PathBuf {
    let mut resolved = PathBuf::from("/");
    for part in Path::new(path).components() {
        match part {
            Component::ParentDir => drop(resolved.pop()),
            Component::Normal(name) => resolved.push(name),
            _ => {}
        }
    }
    resolved
}

impl Tree for Machine {
    fn kind(&self, path: &str) -> Option<FileKind> {
        let path = resolve(path);
        let file = self.files.contains_key(&path).then_some(FileKind::File);
        file.or(self.folders.contains(&path).then_some(FileKind::Folder))
    }

    fn list(&self, folder: &str) -> Vec<(String, FileKind)> {
        let folder = resolve(folder);
        let files = self.files.keys().map(|path| (path, FileKind::File));
        files
            .chain(self.folders.iter().map(|path| (path, FileKind::Folder)))
            .filter(|(path, _)| path.parent() == Some(&folder))
            .filter_map(|(path, kind)| Some((path.file_name()?.to_string_lossy().into(), kind)))
            .collect()
    }
}

impl Facts for Machine {
    fn home(&self) -> &str {
        HOME
    }

    fn state(&self) -> &str {
        "/home/dev/.local/state/hx-hook"
    }

    fn binary(&self) -> &str {
        "/home/dev/.cargo/bin/hx-hook"
    }

    fn env(&self, name: &str) -> Option<String> {
        (name == "HOME").then(|| HOME.to_owned())
    }

    fn variables(&self) -> Vec<(String, String)> {
        Vec::new()
    }

    fn real_path(&self, path: &str) -> String {
        resolve(path).to_string_lossy().into()
    }

    fn link_target(&self, _path: &str) -> Option<String> {
        None
    }

    fn head(&self, path: &str, limit: usize) -> io::Result<Vec<u8>> {
        let content = self.files.get(&resolve(path)).ok_or(io::ErrorKind::NotFound)?;
        Ok(content[..limit.min(content.len())].to_vec())
    }

    fn modified(&self, path: &str) -> Option<SystemTime> {
        self.exists(path).then_some(SystemTime::UNIX_EPOCH)
    }

    fn now(&self) -> u64 {
        1_800_000_000
    }

    fn git(&self, _folder: &str, _arguments: &[&str]) -> Option<String> {
        None
    }
}
