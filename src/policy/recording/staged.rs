//! What the index would hold after the call's own steps.

use super::ignored::{IGNORE_FILE, Ignored};
use super::{Change, Survey};
use crate::machine::git::{self, FileStatus};
use crate::machine::{FileKind, tree};
use crate::model::fault::FILE_LIMIT;
use crate::model::recording::{Staging, Taking, Written};
use crate::text::{path, wildcard};
use std::collections::BTreeMap;
use std::rc::Rc;

/// As for git, a file is no text if it has a NUL this early.
pub const SNIFFED: usize = 8000;
/// With more, the list may be too long for a command line, so git is asked about everything.
pub const MOST_PATHSPECS: usize = 500;

/// A file that the index has changed.
#[derive(Clone, Copy)]
struct Slot<'s> {
    is_new: bool,
    /// The step of the call that stages it, if one does.
    step: Option<&'s Staging>,
}

impl Survey<'_> {
    pub fn staged(&mut self, steps: &[Rc<Staging>], only: &[String], is_new: bool) -> Vec<Change> {
        let staged = if is_new { Vec::new() } else { self.in_index() };
        let root = self.root;
        let mut index = BTreeMap::new();
        for change in &staged {
            index.insert(
                path::join(root, &change.file),
                Some(Slot { is_new: change.is_new, step: None }),
            );
        }
        for step in steps {
            let is_removal = step.takes == Taking::Nothing;
            for (file, is_untracked) in
                if is_removal { Vec::new() } else { self.taken(step, is_new) }
            {
                let was_new = index.get(&file).copied().flatten().map(|slot| slot.is_new);
                if !is_untracked || step.takes != Taking::Tracked || was_new.is_some() {
                    let is_new = was_new.unwrap_or(is_untracked);
                    index.insert(file, Some(Slot { is_new, step: Some(step) }));
                }
            }
            let gone: Vec<_> = step.written.iter().filter(|written| written.is_gone).collect();
            for (file, slot) in &mut index {
                let leaves =
                    is_removal || gone.iter().any(|it| path::below(&it.path, file).is_some());
                slot.take_if(|_| leaves && covers(root, &step.pathspecs, file));
            }
        }
        for (file, slot) in &mut index {
            slot.take_if(|_| !covers(root, only, file));
        }
        let mut changes = staged;
        changes.retain(|change| {
            matches!(
                index.get(&path::join(root, &change.file)),
                Some(Some(Slot { step: None, .. }))
            )
        });
        for (file, slot) in &index {
            let Some(Slot { is_new, step: Some(step) }) = slot.filter(|_| self.room > 0) else {
                continue;
            };
            let written = step.written.iter().find(|written| written.path == *file);
            if written.is_some() || self.facts.kind(file) == Some(FileKind::File) {
                let text = self.content(file, written);
                let file = path::below(root, file).unwrap_or(file).to_owned();
                changes.push(Change { file, is_new, text, commit: String::new() });
            }
        }
        changes
    }

    /// The changed files that the step names and may take, and whether each is untracked.
    fn taken(&mut self, step: &Staging, is_new: bool) -> Vec<(String, bool)> {
        let (facts, root) = (self.facts, self.root);
        let is_forced = step.takes == Taking::Everything;
        let mut ignored = Ignored::default();
        let mut found = if is_new { self.in_folder(step, &mut ignored) } else { self.listed(step) };
        for Written { path, text, .. } in &step.written {
            if path::name(path) == IGNORE_FILE {
                ignored.add(path::parent(path).unwrap_or(root), text);
            }
        }
        let written = step.written.iter().filter(|written| !written.is_gone);
        let written = written.filter(|it| covers(root, &step.pathspecs, &it.path));
        let written: Vec<_> = written.map(|written| &*written.path).collect();
        let excluded = (!is_new && !is_forced && !written.is_empty()).then(|| {
            facts.git(
                root,
                &[&["-c", "core.quotePath=false", "check-ignore", "--"], &*written].concat(),
            )
        });
        let excluded = excluded.flatten().unwrap_or_default();
        for file in written {
            let is_ignored = excluded.lines().any(|line| line == file)
                && !self.is_no_longer_ignored(file, &step.written);
            if !found.contains_key(file) && !is_ignored {
                found.insert(file.to_owned(), is_new || !facts.exists(file));
            }
        }
        let mut found: Vec<_> = found.into_iter().collect();
        found.retain(|(file, is_untracked)| {
            covers(root, &step.pathspecs, file)
                && (is_forced || !*is_untracked || ignored.has(file) != Some(true))
        });
        found
    }

    fn listed(&mut self, step: &Staging) -> BTreeMap<String, bool> {
        let inside = step.pathspecs.iter().filter_map(|spec| path::below(self.root, spec));
        let mut pathspecs: Vec<_> = inside.map(|it| if it.is_empty() { "." } else { it }).collect();
        if pathspecs.len() > MOST_PATHSPECS {
            pathspecs.clear();
        }
        let unsaved = git::unsaved(self.facts, self.root, &pathspecs);
        self.is_incomplete |= unsaved.is_none();
        let (mut found, mut has_ignored, mut freed) = (BTreeMap::new(), false, Vec::new());
        for (file, status) in unsaved.unwrap_or_default() {
            match status {
                FileStatus::Ignored if step.takes == Taking::Everything => has_ignored = true,
                FileStatus::Ignored if self.is_no_longer_ignored(&file, &step.written) => {
                    freed.push([":(literal)", &file].concat())
                }
                FileStatus::Ignored | FileStatus::Staged => {}
                _ => drop(found.insert(file, status == FileStatus::Untracked)),
            }
        }
        // A status names an ignored folder, but not what is in it.
        if has_ignored || !freed.is_empty() {
            if !has_ignored {
                self.is_incomplete |= freed.len() > MOST_PATHSPECS;
                pathspecs = freed.iter().take(MOST_PATHSPECS).map(String::as_str).collect();
            }
            let all = self.ask(&[&["ls-files", "-z", "--others", "--"], &*pathspecs].concat());
            for file in all.split_terminator('\0') {
                found.insert(path::join(self.root, file), true);
            }
        }
        found
    }

    /// The files of a folder that is no repository yet.
    fn in_folder(&mut self, step: &Staging, ignored: &mut Ignored) -> BTreeMap<String, bool> {
        let (facts, is_forced) = (self.facts, step.takes == Taking::Everything);
        *ignored = self.general_rules();
        self.add_rules(ignored, self.root, &step.written);
        let mut found = BTreeMap::new();
        self.is_incomplete |= !tree::walk_far(facts, self.root, |entry| {
            let is_taken = is_forced || ignored.has_itself(entry.path) != Some(true);
            match entry.kind {
                FileKind::File if is_taken => drop(found.insert(entry.path.to_owned(), true)),
                FileKind::Folder if is_taken => self.add_rules(ignored, entry.path, &step.written),
                _ => {}
            }
            is_taken && !git::is_root(facts, entry.path)
        });
        found
    }

    fn content(&mut self, file: &String, written: Option<&Written>) -> Option<Rc<str>> {
        let mut text = String::new();
        for original in written.map_or(std::slice::from_ref(file), |written| &written.originals) {
            let mut bytes = self.facts.head(original, SNIFFED).unwrap_or_default();
            if bytes.contains(&0) {
                return None;
            } else if bytes.len() == SNIFFED {
                bytes = self.facts.head(original, FILE_LIMIT).unwrap_or_default();
            }
            self.afford(bytes.len());
            text.extend([crate::text::without_bom(&String::from_utf8_lossy(&bytes)), "\n"]);
        }
        text.extend(written.map(|written| &*written.text));
        // A program's output is all unknown, and so only the file's name can tell.
        (text.trim() != "…").then(|| text.into())
    }
}

/// Whether the pathspecs take the file. One that leaves files out is read from the root.
fn covers(root: &str, pathspecs: &[String], file: &str) -> bool {
    let fits = |spec: &str| {
        path::below(spec, file).is_some()
            || spec.contains(['*', '?']) && wildcard::matches(spec, file)
    };
    let leaves_out = |spec: &String| {
        let rest = [":!", ":^", ":(exclude)"].iter().find_map(|sign| spec.strip_prefix(sign));
        rest.is_some_and(|rest| fits(&path::normalise(&path::join(root, rest))))
    };
    let mut plain = pathspecs.iter().filter(|spec| !spec.starts_with(':')).peekable();
    (plain.peek().is_none() || plain.any(|spec| fits(spec))) && !pathspecs.iter().any(leaves_out)
}
