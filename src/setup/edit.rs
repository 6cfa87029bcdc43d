//! Planned changes to users' files, which are either shown as a diff or applied.

use anstyle::{AnsiColor, Style};
use anyhow::{Context, Result, bail, ensure};
use std::fs::{self, Metadata, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

const BACKUP_EXTENSION: &str = "hx-hook.bak";
/// What the hosts' files hold, apart from white space, once our entries are out and no others in.
const EMPTY_SETTINGS: [&str; 3] = ["{}", "[]", r#"{"version":1,"hooks":{}}"#];
const MAX_SYMLINK_HOPS: usize = 40;

/// The edits that one host needs, and what its user should know besides.
#[derive(Default)]
pub struct Plan {
    edits: Vec<FileEdit>,
    warnings: Vec<String>,
    is_for_everyone: bool,
    is_left_out: bool,
}

impl Plan {
    pub fn add(&mut self, edit: Option<FileEdit>) {
        self.edits.extend(edit);
    }

    pub fn warn(&mut self, warning: String) {
        self.warnings.push(warning);
    }

    /// The host cannot take the hook, so the plan at most takes out an earlier one.
    pub fn leave_out(&mut self, why: String) {
        self.is_left_out = true;
        self.warn(why);
    }

    pub fn is_left_out(&self) -> bool {
        self.is_left_out
    }

    /// Lets every user read the files and folders that the plan creates, whatever the umask.
    pub fn for_everyone(self) -> Self {
        Self { is_for_everyone: true, ..self }
    }

    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.edits.iter().map(|edit| edit.file.path.as_path())
    }

    /// Removes a file that the plan would leave without a setting, if `is_ours`.
    pub fn remove_emptied(&mut self, is_ours: &dyn Fn(&Path) -> bool) {
        let is_empty = |text: &mut String| {
            EMPTY_SETTINGS.contains(&&*String::from_iter(text.split_ascii_whitespace()))
        };
        for edit in self.edits.iter_mut().filter(|edit| is_ours(&edit.file.path)) {
            edit.new_text.take_if(is_empty);
        }
    }

    pub fn changes_nothing(&self) -> bool {
        self.edits.is_empty()
    }

    pub fn show(&self, out: &mut impl Write) -> io::Result<()> {
        self.edits.iter().try_for_each(|edit| edit.show(out))
    }

    pub fn apply(&self, out: &mut impl Write) -> Result<()> {
        for edit in &self.edits {
            let path = edit.file.path.display();
            let created: Vec<_> = edit.file.path.ancestors().filter(|one| !one.exists()).collect();
            let backup = edit.apply().with_context(|| format!("cannot write {path}"))?;
            for path in created.into_iter().filter(|_| self.is_for_everyone) {
                let mode = if path.is_dir() { 0o755 } else { 0o644 };
                fs::set_permissions(path, Permissions::from_mode(mode))?;
            }
            match backup {
                None if edit.new_text.is_none() => writeln!(out, "removed {path}")?,
                Some(backup) => writeln!(out, "changed {path} (backup: {})", backup.display())?,
                None => writeln!(out, "created {path}")?,
            }
        }
        Ok(())
    }
}

/// A file as it was when the plan was made.
pub struct TextFile {
    pub path: PathBuf,
    /// `None` if there is no such file.
    pub text: Option<String>,
}

impl TextFile {
    pub fn read(path: PathBuf) -> Result<Self> {
        let text =
            read_if_present(&path).with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Self { path, text })
    }

    /// The edit that gives the file this text, unless it has it already.
    pub fn replace_with(self, new_text: String) -> Option<FileEdit> {
        let new_text = Some(new_text);
        (self.text != new_text).then_some(FileEdit { file: self, new_text })
    }

    /// The edit that removes a file which is wholly ours, if it is there.
    pub fn remove(self) -> Option<FileEdit> {
        self.text.is_some().then_some(FileEdit { file: self, new_text: None })
    }
}

pub struct FileEdit {
    file: TextFile,
    /// `None` removes the file.
    new_text: Option<String>,
}

impl FileEdit {
    fn show(&self, out: &mut impl Write) -> io::Result<()> {
        let TextFile { path, text } = &self.file;
        let new_name = path.display().to_string();
        let old_name = if text.is_some() { &new_name } else { "/dev/null" };
        let diff = diffy::DiffOptions::new()
            .set_original_filename(old_name.to_owned())
            .set_modified_filename(new_name.clone())
            .create_patch(
                text.as_deref().unwrap_or_default(),
                self.new_text.as_deref().unwrap_or_default(),
            )
            .to_string();
        for line in diff.lines() {
            let style = match line.chars().next() {
                Some('+') => AnsiColor::Green.on_default(),
                Some('-') => AnsiColor::Red.on_default(),
                Some('@') => AnsiColor::Cyan.on_default(),
                _ => Style::new(),
            };
            writeln!(out, "{style}{line}{style:#}")?;
        }
        Ok(())
    }

    /// Returns the path of the backup, if there was a file to back up.
    fn apply(&self) -> Result<Option<PathBuf>> {
        let TextFile { path, text } = &self.file;
        ensure!(read_if_present(path)? == *text, "another program has just changed it; try again");
        let backup = path.with_added_extension(BACKUP_EXTENSION);
        let Some(new_text) = &self.new_text else {
            fs::remove_file(path)?;
            let _ = fs::remove_file(backup);
            remove_own_empty_folders(path);
            return Ok(None);
        };
        let target = follow_symlinks(path)?;
        let Some(old_text) = text else {
            write_atomically(&target, new_text, None)?;
            return Ok(None);
        };
        let original = fs::metadata(&target)?;
        ensure!(
            !original.permissions().readonly(),
            "it is read-only; `--dry-run` shows the change"
        );
        // Beside the link and not its target, which is often in a dotfiles repository.
        write_atomically(&backup, old_text, Some(&original))?;
        write_atomically(&target, new_text, Some(&original))?;
        Ok(Some(backup))
    }
}

/// From the file's folder up to the one that is named after hx-hook, if there is one.
fn remove_own_empty_folders(file: &Path) {
    let is_ours = |folder: &Path| {
        folder.file_name().is_some_and(|name| name == "hx-hook" || name == "hx-approve")
    };
    let folders = file.ancestors().skip(1).take(2);
    let count = folders.clone().position(is_ours).map_or(0, |last| last + 1);
    folders.take(count).for_each(|folder| drop(fs::remove_dir(folder)));
}

fn read_if_present(path: &Path) -> io::Result<Option<String>> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

/// Unlike `canonicalize`, this also follows a link whose target does not exist yet.
pub fn follow_symlinks(path: &Path) -> Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MAX_SYMLINK_HOPS {
        if !path.is_symlink() {
            return Ok(path);
        }
        let target = fs::read_link(&path)?;
        path.pop();
        path.push(target);
    }
    bail!("too many levels of symbolic links")
}

/// The file takes the owner and mode of `original`; a new file is private to the user.
pub fn write_atomically(path: &Path, text: &str, original: Option<&Metadata>) -> Result<()> {
    let draft = draft_for(path, text.as_bytes())?;
    if let Some(original) = original {
        fchown(draft.as_file(), Some(original.uid()), Some(original.gid()))
            .context("cannot keep its owner and group")?;
        draft.as_file().set_permissions(original.permissions())?;
    }
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    Ok(())
}

/// A private file that one rename can put at `path`.
pub fn draft_for(path: &Path, content: &[u8]) -> Result<NamedTempFile> {
    let folder = path.parent().context("it is not the path of a file")?;
    fs::create_dir_all(folder)?;
    let mut draft = NamedTempFile::with_prefix_in(".hx-hook-", folder)?;
    draft.write_all(content)?;
    Ok(draft)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_changed_since_planning_is_left_alone() -> Result<()> {
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("settings.json");
        fs::write(&path, "old")?;
        let mut plan = Plan::default();
        plan.add(TextFile::read(path.clone())?.replace_with("ours".to_owned()));
        fs::write(&path, "theirs")?;

        let error = plan.apply(&mut io::sink()).unwrap_err();

        assert!(format!("{error:#}").contains("another program"), "{error:#}");
        assert_eq!(fs::read_to_string(&path)?, "theirs");
        Ok(())
    }
}
