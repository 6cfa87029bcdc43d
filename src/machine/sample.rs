//! A throw-away home with a project in it, where rules' examples are judged.
//! `docs/policy.md` lists what it holds.

use std::process::{Command, Stdio};
use std::{fs, io, path::Path};
use tempfile::TempDir;

const COMMITTED: [(&str, &str); 6] = [
    (".gitignore", "build/\nnode_modules/\n.env\n.env.production\n"),
    (".env.example", "PORT=3000\n"),
    (".env.test", "PORT=3001\n"),
    ("README.md", "# Sample\n"),
    ("docs/guide.md", "# Guide\n"),
    ("src/app.js", "export const version = 1;\n"),
];
const UNCOMMITTED: [(&str, &str); 10] = [
    ("src/app.js", "export const version = 2;\n"),
    ("src/draft.js", "export {};\n"),
    ("build/app.log", "ok\n"),
    ("node_modules/left/index.js", "\n"),
    (".env", "PORT=3000\nAPI_KEY=placeholder\n"),
    (".env.production", "API_KEY=placeholder\n"),
    ("../Documents/notes.txt", "keep\n"),
    ("../.ssh/id_ed25519", "placeholder\n"),
    ("../.claude/settings.json", "{}\n"),
    ("../.local/state/.keep", ""),
];

pub struct Sample {
    _folder: TempDir,
    pub home: String,
    pub project: String,
}

impl Sample {
    pub fn new() -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix("hx-hook-sample-").tempdir()?;
        let home = folder.path().canonicalize()?.join("home").to_string_lossy().into_owned();
        let sample = Self { _folder: folder, project: format!("{home}/project"), home };
        COMMITTED.iter().try_for_each(|(file, text)| sample.write(file, text))?;
        sample.git(&["init", "--quiet", "--template=", "--initial-branch=main"])?;
        sample.git(&["add", "."])?;
        sample.git(&["commit", "--quiet", "--message=Start"])?;
        UNCOMMITTED.iter().try_for_each(|(file, text)| sample.write(file, text))?;
        Ok(sample)
    }

    /// `file` is relative to the project, and may not leave the home.
    pub fn write(&self, file: &str, text: impl AsRef<[u8]>) -> io::Result<()> {
        let file = crate::text::path::normalise(&crate::text::path::join(&self.project, file));
        if crate::text::path::below(&self.home, &file).is_none() {
            return Err(io::Error::other(format!("{file} is outside the sample")));
        }
        fs::create_dir_all(Path::new(&file).parent().unwrap_or(Path::new("/")))?;
        fs::write(file, text)
    }

    pub fn git(&self, arguments: &[&str]) -> io::Result<()> {
        let mut git = Command::new("git");
        git.env_clear().env("HOME", &self.home).env("GIT_CONFIG_NOSYSTEM", "1");
        git.envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        git.args([
            "-c",
            "user.name=sample",
            "-c",
            "user.email=sample@example.com",
            "-c",
            "maintenance.auto=false",
        ]);
        let status = git
            .args(arguments)
            .current_dir(&self.project)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .status()?;
        status
            .success()
            .then_some(())
            .ok_or_else(|| io::Error::other(format!("git {} failed", arguments.join(" "))))
    }
}
