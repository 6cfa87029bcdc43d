//! The Markdown in `~/.agents` as an agent reads it: with its includes, the routing table, and a
//! list of the rest.

use super::reconcile::MARKERS;
use super::{markdown, models};
use crate::machine::Facts;
use crate::policy::tiers::{Tiers, tiers_file};
use crate::text::{one_line, path};
use std::collections::BTreeSet;

const CORE: &str = "core.md";
/// What is in these reaches only some agents, or reaches them in another way.
const UNLISTED_FOLDERS: [&str; 4] = ["adapters", "orchestrators", "plugins", "skills"];
const DEEPEST_INCLUDE: usize = 16;

/// Gives out each document once.
pub struct Documents<'a> {
    facts: &'a dyn Facts,
    folder: String,
    /// Real paths.
    given: BTreeSet<String>,
    /// On the includes that were not followed.
    pub notes: Vec<String>,
}

impl<'a> Documents<'a> {
    pub fn new(facts: &'a dyn Facts) -> Self {
        let folder = path::join(facts.home(), ".agents");
        Self { facts, folder, given: BTreeSet::new(), notes: Vec::new() }
    }

    /// What every agent gets, with the adapter of this host.
    pub fn instructions(&mut self, adapter: Option<&str>) -> String {
        let core = self.text(CORE);
        let adapter = adapter.map(|host| self.text(&format!("adapters/{host}.md")));
        let has_file = self.facts.exists(&tiers_file(self.facts.home()));
        let tiers = has_file.then(|| Tiers::load(self.facts));
        let table = tiers
            .filter(|tiers| !core.is_empty() || !tiers.own.routing.entries().is_empty())
            .map(|tiers| format!("## Model tiers\n\n{}", models::table(&tiers).trim_end()));
        let others = (!core.is_empty()).then(|| self.list_of_the_rest());
        let parts = [Some(core), adapter, table, others].into_iter().flatten();
        Vec::from_iter(parts.filter(|part| !part.is_empty())).join("\n\n")
    }

    /// The document of this name in the folder. It is empty if there is none.
    pub fn text(&mut self, name: &str) -> String {
        let file = path::join(&self.folder, name);
        self.with_includes(&file, 0).unwrap_or_default()
    }

    /// The folder's own documents and those one folder down, in the order of their paths.
    pub fn files(&self) -> BTreeSet<String> {
        let inside = |folder: &str| {
            let names = self.facts.list(folder).into_iter().map(|(name, _)| name);
            let shown = names.filter(|name| !name.starts_with('.'));
            Vec::from_iter(shown.map(|name| path::join(folder, &name)))
        };
        let mut files = BTreeSet::new();
        for entry in inside(&self.folder) {
            if markdown::is_file_name(&entry) {
                files.insert(entry);
            } else if !UNLISTED_FOLDERS.contains(&path::name(&entry)) {
                files.extend(inside(&entry).into_iter().filter(|it| markdown::is_file_name(it)));
            }
        }
        files
    }

    fn with_includes(&mut self, file: &str, depth: usize) -> Option<String> {
        let text = self.written(file)?;
        if !self.given.insert(self.facts.real_path(file)) {
            return Some(String::new());
        }
        let mut lines: Vec<_> = text.lines().map(str::to_owned).collect();
        for (number, _) in markdown::prose(&text) {
            let Some(name) = markdown::included(&lines[number - 1]) else { continue };
            let name = path::expand_home(self.facts.home(), name);
            let target = path::normalise(&path::join(path::parent(file)?, &name));
            let outcome = if !self.holds(&target) {
                Err("is outside ~/.agents")
            } else if depth == DEEPEST_INCLUDE {
                Err("is behind too many other includes")
            } else if self.facts.read(&target).is_ok_and(|text| text.contains('\0')) {
                Err("is not UTF-8 text")
            } else {
                // The table comes anyway, also before its file is written.
                let table = (target == path::join(&self.folder, models::TABLE)).then(String::new);
                self.with_includes(&target, depth + 1).or(table).ok_or("cannot be read")
            };
            match outcome {
                Ok(included) => lines[number - 1] = included,
                Err(why) => self
                    .notes
                    .push(format!("{file}:{number}: {target} {why}, so it is not included")),
            }
        }
        Some(lines.join("\n").trim_start_matches('\n').trim_end().to_owned())
    }

    /// A link may lead only to where `core.md` is really kept, as among a user's dotfiles.
    fn holds(&self, file: &str) -> bool {
        let real = |file: &str| self.facts.real_path(file);
        let core = real(&path::join(&self.folder, CORE));
        let beside_core = path::parent(&core).filter(|folder| *folder != real(self.facts.home()));
        let is_in = |folder: &str| path::below(folder, &real(file)).is_some();
        path::below(&self.folder, file).is_some()
            && markdown::is_file_name(&real(file))
            && (is_in(&real(&self.folder)) || beside_core.is_some_and(is_in))
    }

    /// Without the block that `sync` has written into it.
    fn written(&self, file: &str) -> Option<String> {
        let text = self.facts.read(file).ok().filter(|text| !text.contains('\0'))?;
        let around = text.split_once(MARKERS.begin).zip(text.rsplit_once(MARKERS.end));
        Some(around.map(|((before, _), (_, after))| [before, after].concat()).unwrap_or(text))
    }

    fn list_of_the_rest(&self) -> String {
        let row = |file: String| {
            let is_given = self.given.contains(&self.facts.real_path(&file));
            let text = self.written(&file).filter(|text| !is_given && !text.trim().is_empty())?;
            let name = path::below(&self.folder, &file)?;
            let title = markdown::title(&text).unwrap_or(name);
            Some(format!("\n- {}: `~/.agents/{}`", one_line(title), one_line(name)))
        };
        match self
            .files()
            .into_iter()
            .filter(|file| self.holds(file))
            .filter_map(row)
            .collect::<String>()
        {
            rows if rows.is_empty() => rows,
            rows => format!("## Other documents\n\nRead one when the task concerns it.\n{rows}"),
        }
    }
}
