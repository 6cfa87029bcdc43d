//! Symlinks to the shared skills.

use crate::text::one_line;
use anyhow::{Context, Result};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{fmt, fs};

/// A change to a link that is ours, or that is not there yet.
pub struct Relink {
    pub path: PathBuf,
    /// `None` removes it.
    pub to: Option<PathBuf>,
}

impl Relink {
    pub fn apply(&self, out: &mut impl Write) -> Result<()> {
        self.change().with_context(|| format!("cannot {self}"))?;
        let done = if self.to.is_some() { "linked" } else { "removed" };
        Ok(writeln!(out, "{done} {}", shown(&self.path))?)
    }

    fn change(&self) -> io::Result<()> {
        if self.path.is_symlink() {
            fs::remove_file(&self.path)?;
        }
        let Some(to) = &self.to else { return Ok(()) };
        self.path.parent().map_or(Ok(()), fs::create_dir_all)?;
        std::os::unix::fs::symlink(to, &self.path)
    }
}

impl fmt::Display for Relink {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.to {
            Some(to) => write!(f, "link {} to {}", shown(&self.path), shown(to)),
            None => write!(f, "remove the link {}", shown(&self.path)),
        }
    }
}

fn shown(path: &Path) -> String {
    one_line(&path.to_string_lossy())
}
