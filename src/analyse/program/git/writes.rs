//! The files that git writes from a patch or from another commit.

use crate::analyse::program::Invocation;
use crate::analyse::provenance::Provenance;
use crate::machine::git;
use crate::text::marked::{Marked, MarkedStr};
use crate::text::path;

impl Invocation<'_, '_> {
    pub(super) fn check_out_files(&mut self, subcommand: &str, operands: &[&str]) {
        let (run, facts, folder) = (self.run, self.world.facts, self.folder());
        let is_index_only = run.has_flag("--staged") && !run.has_flag("--worktree");
        if !self.world.is_local() || run.has_flag("--create") || is_index_only {
            return;
        }
        let dashes = run.options.iter().find(|option| option.written == "--");
        let names_source = match (dashes, operands) {
            _ if subcommand == "restore" => false,
            (Some(dashes), [_, ..]) => run.operands[run.subcommands] < dashes.word,
            (None, [first, _, ..]) => !facts.exists(&path::join(&folder, first)),
            _ => false,
        };
        let (source, paths) = match operands {
            [source, paths @ ..] if names_source => (Some((*source).into()), paths),
            _ => (run.values("--source").last().map(|source| source.plain()), operands),
        };
        let brought = source
            .filter(|_| !paths.is_empty())
            .map(|source| git::differing(facts, &folder, &source, paths));
        let mut named: Vec<_> = paths.iter().map(|name| path::join(&folder, name)).collect();
        match brought {
            Some(Some(files)) => self.git_writes(files, false),
            // The commit may be one that the call has yet to fetch.
            Some(None) => self.git_writes(named.clone(), true),
            None => {}
        }
        named.retain(|file| facts.exists(file) && !facts.is_folder(file));
        self.git_writes(named, false);
    }

    pub(super) fn apply_patches(&mut self) {
        let run = self.run;
        let only_looks = run.has_flag("--check") && !run.has_flag("--apply");
        if only_looks || run.has_flag("--cached") {
            return;
        }
        let mut patches: Vec<_> =
            run.arguments().map(|file| self.content_or_input(&file.text, false)).collect();
        if patches.is_empty() {
            patches.push(self.input.to_owned());
        }
        let folder = self.folder();
        let root = git::root(self.world.facts, &folder).unwrap_or(&folder);
        let prefix = run.values("--directory").last().map(|prefix| prefix.plain());
        let stripped = run.values("-p").last().and_then(|count| count.plain().parse().ok());
        for patch in patches {
            let text = self.patch_text(&patch);
            // Paths in git's own format start at the root, and others at the working folder.
            let base = if text.contains("diff --git ") { root } else { &folder };
            let base = path::join(base, prefix.as_deref().unwrap_or_default());
            self.git_writes(patched_files(&text, &base, stripped.unwrap_or(1)), false);
        }
    }

    /// `patch` takes the same files as `git apply`. With no `-p` it keeps only their names.
    pub(super) fn apply_with_patch(&mut self) {
        let run = self.run;
        if run.arguments().next().is_some() {
            return;
        }
        let last = |name| run.values(name).last();
        let patch = self.content_or_input(last("--input").unwrap_or(MarkedStr::ascii("-")), false);
        let text = self.patch_text(&patch);
        let base = self.world.absolute(last("--directory").unwrap_or(MarkedStr::EMPTY));
        let stripped = last("--strip").and_then(|count| count.plain().parse().ok());
        self.git_writes(patched_files(&text, &base.plain(), stripped.unwrap_or(text.len())), false);
    }

    /// A patch that nobody has read may change any file.
    fn patch_text(&mut self, patch: &MarkedStr) -> String {
        self.take_back(patch);
        let is_foreign = |found| matches!(found, &Provenance::Download | &Provenance::Decoded);
        if self.world.provenances.within(patch).any(is_foreign) {
            self.change_settings(None);
        }
        self.world.spelled_out(patch).plain().into_owned()
    }

    pub(super) fn git_writes(&mut self, files: Vec<String>, tree: bool) {
        for file in files.into_iter().map(Marked::from) {
            for real in self.world.files().reals(&file, false).paths {
                if tree {
                    self.world.report_tree_write(&file, &real);
                } else {
                    self.world.report_write(&file, &real, false);
                }
            }
        }
    }
}

/// `stripped` folders come off each name, and the rest starts at `base`.
fn patched_files(patch: &str, base: &str, stripped: usize) -> Vec<String> {
    let mut files = Vec::new();
    for (line, next) in patch.lines().zip(patch.lines().skip(1).chain([""])) {
        let headers = line.strip_prefix("--- ").zip(next.strip_prefix("+++ "));
        let moved = ["rename from ", "rename to ", "copy to "];
        let moved = moved.iter().find_map(|start| line.strip_prefix(start));
        // A binary patch and an empty file have no other header.
        let only = line.strip_prefix("diff --git ").and_then(|both| both.split_once(' '));
        let only = only.filter(|(_, new)| !new.contains(' '));
        let names = headers.or(only).into_iter().flat_map(|(old, new)| [old, new]);
        let names = names.map(|name| (name, stripped));
        for (name, stripped) in names.chain(moved.map(|name| (name, stripped.saturating_sub(1)))) {
            let name = name.split('\t').next().unwrap_or(name).trim_matches('"');
            let rest = name.splitn(stripped.saturating_add(1), '/').last();
            files.extend(rest.filter(|_| name != "/dev/null").map(|rest| path::join(base, rest)));
        }
    }
    files.sort_unstable();
    files.dedup();
    files
}
