//! Our lines inside a text file that is otherwise the user's.

use super::edit::TextFile;
use crate::text::{line_end, without_bom};
use anyhow::{Context, Result, bail, ensure};
use std::ops::Range;

/// The two lines that enclose the block.
pub struct Markers {
    pub begin: &'static str,
    pub end: &'static str,
}

impl Markers {
    /// The file's text with `body` as its block, which goes last if it is new.
    pub fn with_block(&self, file: &TextFile, body: &str) -> Result<String> {
        let text = file.text.as_deref().unwrap_or_default();
        ensure!(
            !body.lines().any(|line| [self.begin, self.end].contains(&line.trim())),
            "the text for {} has one of hx-hook's marker lines in it; take that line out",
            file.path.display()
        );
        let line_end = line_end(text);
        let lines = [self.begin].into_iter().chain(body.lines()).chain([self.end]);
        let block: String = lines.flat_map(|line| [line, line_end]).collect();
        if let Some(old) = self.place(file)? {
            return Ok([&text[..old.start], &block, &text[old.end..]].concat());
        }
        let gap = match text {
            "" => 0,
            _ if text.ends_with('\n') => 1,
            _ => 2,
        };
        Ok([text, &line_end.repeat(gap), &block].concat())
    }

    /// The file's text without the block and the blank line that was put before it.
    pub fn without_block(&self, file: &TextFile) -> Result<String> {
        let text = file.text.as_deref().unwrap_or_default();
        let Some(old) = self.place(file)? else { return Ok(text.to_owned()) };
        let (before, after) = (&text[..old.start], &text[old.end..]);
        let shorter = before.strip_suffix("\r\n").or_else(|| before.strip_suffix('\n'));
        let shorter = shorter.filter(|rest| rest.ends_with('\n') && after.is_empty());
        Ok([shorter.unwrap_or(before), after].concat())
    }

    /// The bytes of the block, its markers included.
    pub fn place(&self, file: &TextFile) -> Result<Option<Range<usize>>> {
        self.find(file.text.as_deref().unwrap_or_default())
            .with_context(|| format!("cannot edit {}, so nothing was changed", file.path.display()))
    }

    fn find(&self, text: &str) -> Result<Option<Range<usize>>> {
        let (mut begins, mut ends) = (Vec::new(), Vec::new());
        let mut at = text.len() - without_bom(text).len();
        for line in text[at..].split_inclusive('\n') {
            if line.trim() == self.begin {
                begins.push(at);
            } else if line.trim() == self.end {
                ends.push(at + line.len());
            }
            at += line.len();
        }
        match (&begins[..], &ends[..]) {
            ([], []) => Ok(None),
            (&[begin], &[end]) if begin < end => Ok(Some(begin..end)),
            _ => bail!("it needs one line `{}` and then one line `{}`", self.begin, self.end),
        }
    }
}
