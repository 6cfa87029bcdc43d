//! What is in `~/.agents`.

use super::reconcile::{MARKERS, real_path};
use super::{Documents, tier_problems};
use crate::data::format::condition::HostName;
use crate::data::format::parse::closest;
use crate::data::format::policy::Origin;
use crate::machine::Facts;
use crate::policy::tiers::{Tiers, tiers_file};
use crate::policy::{self, Policy, Problem};
use crate::setup::HostSetup;
use crate::setup::edit::TextFile;
use crate::setup::machine::Machine;
use crate::text::{order, without_bom};
use anyhow::{Context, Result};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub struct AgentsFolder<'a> {
    pub facts: &'a dyn Facts,
    pub machine: Machine,
    pub hosts: Vec<&'static dyn HostSetup>,
    pub folder: PathBuf,
    /// The root of the project whose roles are synced, in place of all that is here.
    pub project: Option<String>,
    /// `core.md` and `adapters/<host>.md`, by path.
    pub texts: BTreeMap<PathBuf, String>,
    pub skills: Vec<PathBuf>,
    /// `None` if the user has no such file.
    pub tiers: Option<Tiers>,
    /// What is there but will not be used.
    pub notes: Vec<String>,
}

impl<'a> AgentsFolder<'a> {
    pub fn load(facts: &'a dyn Facts, hosts: Vec<&'static dyn HostSetup>) -> Result<Self> {
        let machine = Machine::this_one()?;
        let mut agents = Self {
            facts,
            folder: machine.home().join(".agents"),
            machine,
            project: None,
            hosts,
            texts: BTreeMap::new(),
            skills: Vec::new(),
            tiers: facts.exists(&tiers_file(facts.home())).then(|| Tiers::load(facts)),
            notes: Vec::new(),
        };
        let adapters = HostName::ALL.map(|host| agents.adapter_file(host.name()));
        for path in [agents.core_file()].into_iter().chain(adapters) {
            let TextFile { path, text } = TextFile::read(path)?;
            let text = text.map(|text| without_bom(&text).to_owned());
            agents.texts.extend(text.map(|text| (path, text)));
        }
        agents.note_unread_adapters();
        agents.note_unfollowed_includes();
        agents.find_skills();
        Ok(agents)
    }

    pub fn for_project(self, cwd: &str) -> Result<Self> {
        let situation = policy::Situation::in_folder(HostName::ALL[0], cwd);
        let root = situation.projects(self.facts).pop().context("this folder is in no project")?;
        let file = policy::project_file(&root);
        let mut agents = Self { project: Some(root), notes: Vec::new(), ..self };
        let layers = agents.policy(situation.host).layers;
        if !agents.facts.exists(&file) {
            agents.notes.push(format!("there is no {file}, so the project has no roles"));
        } else if layers.iter().any(|layer| !layer.trusted) {
            agents.notes.push(format!(
                "{file} is not trusted: its own roles and lists are left out until you run \
                 `hx-hook trust`"
            ));
        }
        Ok(agents)
    }

    /// Faults that would make `sync` write, or delete, the wrong thing.
    pub fn problems(&self) -> Vec<Problem> {
        let readers = self.hosts.iter().filter(|host| host.gets_roles());
        let mut problems: Vec<_> =
            readers.flat_map(|host| self.policy(host.host()).broken).collect();
        order::sort_by_key(&mut problems, Problem::to_string);
        problems.dedup_by_key(|problem| problem.to_string());
        problems.extend(self.tiers.iter().flat_map(|tiers| tier_problems(tiers, self.facts)));
        for (path, text) in &self.texts {
            let is_marker = |line: &str| [MARKERS.begin, MARKERS.end].contains(&line.trim());
            problems.extend(text.lines().position(is_marker).map(|at| Problem {
                origin: Origin { file: path.display().to_string().into(), line: at + 1 },
                message: "this line marks what `sync` writes; take it out of the source".into(),
            }));
        }
        problems
    }

    /// The layers that hold in every folder, and the project's if that is being synced.
    pub fn policy(&self, host: HostName) -> Policy {
        let folder = self.project.as_deref().unwrap_or(self.facts.home());
        Policy::load(&policy::Situation::in_folder(host, folder), self.facts)
    }

    /// A host's folder of this name in the project that is being synced.
    pub fn in_project(&self, name: &str) -> Option<PathBuf> {
        Some(Path::new(self.project.as_ref()?).join(name))
    }

    /// The host's own folder, if the host is on this machine.
    pub fn folder_of(&self, host: &dyn HostSetup) -> Option<PathBuf> {
        let setup = Some(host).filter(|setup| setup.is_present(&self.machine))?;
        setup.instruction_file(&self.machine)?.parent().map(Path::to_owned)
    }

    pub fn core_file(&self) -> PathBuf {
        self.folder.join("core.md")
    }

    pub fn adapter_file(&self, host: &str) -> PathBuf {
        self.folder.join(format!("adapters/{host}.md"))
    }

    pub fn is_source(&self, file: &Path) -> bool {
        self.texts.keys().any(|source| real_path(source) == real_path(file))
    }

    fn entries(&self, folder: &str) -> Vec<PathBuf> {
        let entries = self.folder.join(folder).read_dir().into_iter().flatten().flatten();
        let mut paths: Vec<_> = entries
            .filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'))
            .map(|entry| entry.path())
            .collect();
        order::sort_by(&mut paths, Ord::cmp);
        paths
    }

    fn note_unread_adapters(&mut self) {
        for path in self.entries("adapters") {
            let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
            let is_read = self.is_source(&path) || name == "readme.md";
            if let Some(stem) = name.strip_suffix(".md").filter(|_| !is_read) {
                let hosts = HostName::ALL.map(HostName::name);
                let hint = closest(stem, hosts.into_iter()).map_or_else(
                    || format!("the hosts are {}", hosts.join(", ")),
                    |host| format!("did you mean {host}.md?"),
                );
                self.notes.push(format!("{} is for no host; {hint}", path.display()));
            }
        }
    }

    fn note_unfollowed_includes(&mut self) {
        let mut documents = Documents::new(self.facts);
        let own = [self.core_file()].into_iter().chain(self.entries("adapters"));
        for file in own.chain(self.entries("orchestrators")) {
            if file.extension().is_some_and(|extension| extension == "md") {
                documents.text(&file.to_string_lossy());
            }
        }
        self.notes.append(&mut documents.notes);
    }

    fn find_skills(&mut self) {
        for folder in self.entries("skills").into_iter().filter(|path| path.is_dir()) {
            if folder.join("SKILL.md").is_file() {
                self.skills.push(folder)
            } else {
                self.notes.push(format!("{} has no SKILL.md", folder.display()))
            }
        }
    }
}
