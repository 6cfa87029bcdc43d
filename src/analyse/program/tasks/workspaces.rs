//! Which packages of a monorepo a command is run in.

use super::package::{MANIFEST, Package};
use super::{Invocation, texts, with_arguments};
use crate::machine::{FileKind, Tree};
use crate::model::run::Word;
use crate::text::marked::Marked;
use crate::text::{path, wildcard, yaml};
use yaml_rust2::YamlLoader;

/// How many folders deep `**` looks for packages.
const DEEPEST: usize = 4;

impl Invocation<'_, '_> {
    /// The packages that the options before the word at `options_end` choose.
    /// Without any, an install is for the root and all of its members.
    pub(super) fn selected_packages(
        &mut self,
        nearest: Package,
        options_end: usize,
        is_install: bool,
    ) -> Vec<Package> {
        let options = || self.run.options.iter().filter(|option| option.word < options_end);
        let has = |name| options().any(|option| option.is_named(name));
        let filters = options().filter(|option| option.is_named("--filter"));
        let filters: Vec<_> =
            filters.filter_map(|option| Some(option.value.as_ref()?.plain())).collect();
        let wants_root = has("--workspace-root") || is_install && filters.is_empty();
        let wants_members =
            has("--recursive") || self.is_pnpm_recursive() || is_install || !filters.is_empty();
        if !wants_members && !wants_root {
            return vec![nearest];
        }
        let Some((root, patterns)) = self.workspace_root() else { return vec![nearest] };
        let mut packages = if wants_members { self.members(&root, &patterns) } else { Vec::new() };
        let folder = self.known_folder().unwrap_or_default();
        packages.retain(|package| is_selected(package, &filters, &folder));
        let run = self.run;
        let is_wanted = |root: &Package| {
            let name = root.manifest["name"].as_str().unwrap_or_default();
            wants_root
                || run.program == "pnpm" && filters.iter().any(|it| wildcard::matches(it, name))
        };
        packages.extend(self.task_file(&root, &[MANIFEST]).map(Package::new).filter(is_wanted));
        packages
    }

    /// `pnpm recursive` is the older spelling of `pnpm -r`.
    pub(super) fn is_pnpm_recursive(&self) -> bool {
        self.run.is("pnpm {recursive,multi,m}")
    }

    /// `yarn workspace name command`.
    pub fn yarn_workspace(&mut self) {
        let mut operands = self.run.arguments();
        let Some(name) = operands.next() else { return };
        let members = self.workspace_root().map(|(root, patterns)| self.members(&root, &patterns));
        let is_named = |package: &&Package| package.manifest["name"] == name.text.view();
        if let Some(package) = members.iter().flatten().find(is_named) {
            self.world.change_folder(&Marked::from(package.file.folder()));
        }
        let words = [Word::from(Marked::from("yarn"))].into_iter().chain(operands.cloned());
        self.launch(words.collect(), self.input);
    }

    /// `turbo run a b`, `lerna run a` and `yarn workspaces foreach run a`, or `exec` with a command.
    pub fn in_every_workspace(&mut self) {
        let Some((root, mut patterns)) = self.workspace_root() else { return };
        // Yarn's `foreach` counts the root among the workspaces.
        patterns.extend(self.run.words.iter().any(|it| it.text == "foreach").then(|| ".".into()));
        let mut names = self.select_before_dashes();
        names.retain(|name| *name != "run");
        let dashes = self.run.options.iter().find(|option| option.is_named("--"));
        let arguments = texts(dashes.map_or(&[], |dashes| self.words_after(dashes.word)));
        let mut filters: Vec<_> =
            self.run.values("--filter").map(|filter| filter.plain()).collect();
        filters.extend(self.run.values("--exclude").map(|it| ["!", &it.plain()].concat().into()));
        let last_subcommand = self.run.operands[..self.run.subcommands].last();
        let is_exec = last_subcommand.is_some_and(|&at| self.run.words[at].text == "exec");
        let first = self.run.operands.get(self.run.subcommands).filter(|_| is_exec);
        let command = first.map(|&at| {
            with_arguments(self.run.words[at].text.view(), &texts(&self.run.words[at + 1..]))
        });
        let run_in_each = |this: &mut Self| {
            for package in this.members(&root, &patterns) {
                match &command {
                    _ if !is_selected(&package, &filters, &root) => {}
                    Some(code) => this.in_folder(package.file.folder(), &|this| {
                        this.launch_shell(code, &[], this.input)
                    }),
                    None => names
                        .iter()
                        .for_each(|name| this.run_script(&package, name.view(), &arguments, false)),
                }
            }
        };
        // A command is the call's own code, and not that of the manifest.
        if is_exec {
            run_in_each(self)
        } else {
            self.follow_file(&path::join(&root, MANIFEST), 0, run_in_each)
        }
    }

    /// The nearest folder that lists workspaces, and its list.
    fn workspace_root(&mut self) -> Option<(String, Vec<String>)> {
        path::ancestors(&self.known_folder()?).find_map(|folder| {
            let patterns = if let Some(file) = self.task_file(folder, &["pnpm-workspace.yaml"]) {
                let documents = YamlLoader::load_from_str(file.text.view()).ok()?;
                documents.first()?["packages"].as_vec()?.iter().filter_map(yaml::scalar).collect()
            } else {
                let package = Package::new(self.task_file(folder, &[MANIFEST])?);
                let listed = &package.manifest["workspaces"];
                let listed = listed.as_array().or(listed["packages"].as_array())?;
                listed.iter().filter_map(|pattern| Some(pattern.as_str()?.to_owned())).collect()
            };
            Some((folder.to_owned(), patterns))
        })
    }

    fn members(&mut self, root: &str, patterns: &[String]) -> Vec<Package> {
        let mut folders = std::collections::BTreeSet::new();
        for pattern in patterns.iter().filter(|pattern| !pattern.starts_with('!')) {
            let mut found = vec![root.to_owned()];
            for part in pattern.split('/').filter(|part| !matches!(*part, "" | ".")) {
                let mut level =
                    if part == "**" { found.clone() } else { std::mem::take(&mut found) };
                for _ in 0..if part == "**" { DEEPEST } else { 1 } {
                    level = level.iter().flat_map(|folder| self.subfolders(folder, part)).collect();
                    found.extend_from_slice(&level);
                }
            }
            folders.extend(found);
        }
        let excluded = patterns.iter().filter_map(|pattern| pattern.strip_prefix('!'));
        for pattern in excluded.map(|pattern| path::normalise(&path::join(root, pattern))) {
            folders.retain(|folder| !wildcard::matches_path(&pattern, folder));
        }
        let files = folders.iter().filter_map(|folder| self.task_file(folder, &[MANIFEST]));
        let packages: Vec<_> = files.map(Package::new).collect();
        self.world.trace.earn(packages.iter().map(|package| package.file.text.len()).sum());
        packages
    }

    fn subfolders(&self, folder: &str, pattern: &str) -> Vec<String> {
        if !pattern.contains(wildcard::SPECIAL) {
            return vec![path::join(folder, pattern)];
        }
        let mut entries = self.world.files().list(folder);
        entries.retain(|(name, kind)| {
            let is_skipped = name == "node_modules" || name.starts_with('.');
            *kind == FileKind::Folder && !is_skipped && wildcard::matches(pattern, name)
        });
        entries.iter().map(|(name, _)| path::join(folder, name)).collect()
    }
}

/// A filter is a name or a folder. One that depends on git or on the graph may choose any package.
fn is_selected(package: &Package, filters: &[impl AsRef<str>], base: &str) -> bool {
    let name = package.manifest["name"].as_str().unwrap_or_default();
    let fits = |filter: &str| {
        let folder = path::normalise(&path::join(base, filter.trim_matches(['{', '}'])));
        filter.contains("...")
            || filter.contains(['[', '…'])
            || [name, path::name(name)].iter().any(|name| wildcard::matches(filter, name))
            || path::ancestors(package.file.folder()).any(|it| wildcard::matches_path(&folder, it))
    };
    let (excluded, wanted): (Vec<_>, Vec<_>) =
        filters.iter().map(AsRef::as_ref).partition(|filter| filter.starts_with('!'));
    (wanted.is_empty() || wanted.into_iter().any(fits))
        && !excluded.iter().any(|filter| !filter.contains("...") && fits(&filter[1..]))
}
