//! Finds and reads the layers' files.

use super::{Layer, LayerKind, Policy, Problem, shelf};
use crate::data::built_in::{PRESETS, RULES};
use crate::data::format::condition::HostName;
use crate::data::format::parse;
use crate::data::format::policy::{Origin, PolicyFile, Rule};
use crate::machine::{Facts, cache::CacheEntry, git, is_absent, memo::remembered};
use crate::store;
use crate::text::{self, path};
use std::rc::Rc;

const MOST_FILES: usize = 64;

pub fn account_file(home: &str) -> String {
    project_file(home)
}

pub fn project_file(root: &str) -> String {
    path::join(root, ".agents/policy.toml")
}

/// The reverse of [`project_file`].
pub fn project_root(file: &str) -> Option<&str> {
    path::parent(path::parent(file)?)
}

/// All that decides which files apply.
#[derive(Clone, Debug)]
pub struct Situation {
    pub host: HostName,
    pub orchestrator: Option<HostName>,
    pub cwd: String,
    pub started_in: Option<String>,
    /// Read in place of the account's file.
    pub candidate: Option<String>,
}

impl Situation {
    /// For an agent that a person starts in `cwd`, with no orchestrator.
    pub fn in_folder(host: HostName, cwd: &str) -> Self {
        Self { host, orchestrator: None, cwd: cwd.to_owned(), started_in: None, candidate: None }
    }

    /// The session's project, then the call's. A home is never one.
    pub fn projects(&self, facts: &dyn Facts) -> Vec<String> {
        let is_project = |root: &&str| path::below(root, facts.home()).is_none();
        let root_of = |folder| {
            let has_file = |root: &&str| facts.exists(&project_file(root));
            let repository = git::root(facts, folder).filter(is_project);
            repository.or_else(|| path::possible_projects(folder, facts.home()).find(has_file))
        };
        let start = self.started_in.as_deref().unwrap_or(&self.cwd);
        let mut roots = vec![root_of(start).unwrap_or(start)];
        if start != self.cwd {
            roots.extend(root_of(&self.cwd));
        }
        roots.dedup();
        roots.into_iter().filter(is_project).map(str::to_owned).collect()
    }

    pub fn starts(&self, facts: &dyn Facts) -> Starts {
        let (home, projects) = (facts.home(), self.projects(facts));
        let in_folder = |folder, host: HostName| [home, folder, host.name(), ".toml"].concat();
        let account = self.candidate.clone().unwrap_or_else(|| account_file(home));
        let mut files = vec![(LayerKind::Account, account)];
        if let Some(host) = self.orchestrator {
            files.push((LayerKind::Orchestrator, in_folder("/.agents/orchestrators/", host)));
        }
        files.extend(projects.iter().map(|root| (LayerKind::Project, project_file(root))));
        files.push((LayerKind::Runtime, in_folder("/.agents/adapters/", self.host)));
        let key = files.iter().fold(home.to_owned(), |key, (_, file)| key + "\0" + file);
        Starts { projects, files, key }
    }
}

/// Where a situation's policy comes from.
pub struct Starts {
    pub projects: Vec<String>,
    /// The files that may start a layer, highest first.
    files: Vec<(LayerKind, String)>,
    /// The same for all situations that have the same policy.
    pub key: String,
}

impl Starts {
    /// For the event after a call, whose masking and whose saving both need it.
    pub fn loaded_once(&self, facts: &dyn Facts) -> Rc<Policy> {
        remembered(facts.memo(), ["policy", &self.key], || (self.load(facts), 0))
    }

    pub fn load(&self, facts: &dyn Facts) -> Policy {
        let (cache, projects) = (CacheEntry::new(facts, &self.key), self.projects.clone());
        let stored = cache.as_ref().and_then(|cache| cache.read(facts));
        if let Some(layers) = stored.and_then(|stored| shelf::fetch(stored, &self.files, facts)) {
            return Policy { layers, broken: Vec::new(), projects };
        }
        let mut policy = Policy { layers: Vec::new(), broken: Vec::new(), projects };
        let sources: Vec<_> =
            self.files.iter().map(|(kind, file)| policy.add(*kind, file, facts)).collect();
        if let Some(cache) = cache {
            shelf::stock(&cache, &policy, &sources, facts);
        }
        policy
    }
}

/// The files of a layer: each name with its text.
pub(super) type Sources = Vec<(String, String)>;

impl Layer {
    /// `None` if there is nothing in it.
    pub(super) fn new(
        kind: LayerKind,
        file: &str,
        mut files: Vec<PolicyFile>,
        pin: Option<String>,
        facts: &dyn Facts,
    ) -> Option<Self> {
        files.extend((kind == LayerKind::Account).then_some(RULES));
        let trusted = pin.as_ref().is_none_or(|pin| facts.exists(&store::trust_record(facts, pin)));
        let (file, shelves, paths) = (file.to_owned(), Vec::new(), Vec::new());
        (!files.is_empty()).then_some(Self { kind, file, files, shelves, paths, pin, trusted })
    }
}

impl Policy {
    pub fn load(situation: &Situation, facts: &dyn Facts) -> Self {
        situation.starts(facts).load(facts)
    }

    /// The root of the situation's project, if that has a policy which this one lacks.
    pub fn unread_project(&self, situation: &Situation, facts: &dyn Facts) -> Option<String> {
        let root = situation.projects(facts).pop()?;
        (!self.projects.contains(&root) && facts.exists(&project_file(&root))).then_some(root)
    }

    pub fn with_project(&self, root: &str, facts: &dyn Facts) -> Self {
        let (runtime, layers): (Vec<_>, _) =
            self.layers.iter().cloned().partition(|layer| layer.kind == LayerKind::Runtime);
        let projects = [&self.projects[..], &[root.to_owned()]].concat();
        let mut wider = Self { layers, broken: Vec::new(), projects };
        wider.add(LayerKind::Project, &project_file(root), facts);
        wider.layers.extend(runtime);
        wider
    }

    fn add(&mut self, kind: LayerKind, file: &str, facts: &dyn Facts) -> Sources {
        let mut reader =
            Reader { facts, files: Vec::new(), seen: Vec::new(), broken: &mut self.broken };
        reader.read(file, None);
        let Reader { files, seen, .. } = reader;
        let own = files.len();
        if kind != LayerKind::Account && files.iter().any(|file| file.undo.is_some()) {
            let (file, text) =
                seen.iter().find(|(_, text)| text.contains("undo")).unwrap_or(&seen[0]);
            let line = text
                .lines()
                .position(|line| line.trim_start_matches(['[', ' ']).starts_with("undo"));
            self.broken.push(Problem {
                origin: Origin { file: file.clone().into(), line: line.unwrap_or(0) + 1 },
                message:
                    "only the account's policy may have `[undo]`; move it to ~/.agents/policy.toml"
                        .into(),
            });
        }
        let waits = || files.iter().any(needs_trust) || super::briefing::rewords_a_preset(&files);
        let pin = (kind == LayerKind::Project && own > 0 && waits()).then(|| {
            let repository = repository_of(facts, file);
            text::digest([&*repository].into_iter().chain(seen.iter().map(|(_, text)| &**text)))
        });
        if let Some(layer) = Layer::new(kind, file, files, pin, facts) {
            let paths = seen.iter().map(|(name, _)| name).filter(|name| name.starts_with('/'));
            self.layers.push(Layer { paths: paths.cloned().collect(), ..layer });
            let problems = self.invalid_patterns(own);
            self.broken.extend(problems);
        }
        seen
    }
}

fn needs_trust(file: &PolicyFile) -> bool {
    file.names_dispatches()
        || file.passages().any(|passage| passage.waits_for_trust())
        || !file.overrides.is_empty()
        || file.rules.iter().any(Rule::waits_for_trust)
}

/// The same for all worktrees of a repository, so that they share its trust and no other does.
pub(super) fn repository_of(facts: &dyn Facts, project_file: &str) -> String {
    let root = project_root(project_file).unwrap_or("/");
    let link = facts.read(&path::join(root, ".git")).unwrap_or_default();
    let shared = link.strip_prefix("gitdir: ").and_then(|folder| folder.rsplit_once("/worktrees/"));
    facts.real_path(&path::join(root, shared.map_or(".git", |(folder, _)| folder)))
}

struct Reader<'a> {
    facts: &'a dyn Facts,
    files: Vec<PolicyFile>,
    seen: Sources,
    broken: &'a mut Vec<Problem>,
}

impl Reader<'_> {
    fn read(&mut self, file: &str, included_at: Option<Origin>) {
        let name = || file.to_owned().into();
        let text = match self.facts.read(file) {
            Ok(text) => text,
            Err(error) => {
                if !is_absent(&error) || included_at.is_some() {
                    let origin = included_at.unwrap_or(Origin { file: name(), line: 1 });
                    self.broken
                        .push(Problem { origin, message: format!("cannot read {file}: {error}") });
                }
                return;
            }
        };
        let parsed = parse::expect_utf8(&text).and_then(|()| PolicyFile::parse(&text, name()));
        let line = text.lines().position(|line| line.trim_start().starts_with("include"));
        self.seen.push((file.to_owned(), text));
        match parsed {
            Ok(parsed) => {
                self.files.push(parsed);
                for entry in parsed.include.iter() {
                    self.include(entry, Origin { file: name(), line: line.unwrap_or(0) + 1 });
                }
            }
            Err(error) => {
                self.broken.push(Problem {
                    origin: Origin { file: name(), line: error.line },
                    message: error.message,
                });
            }
        }
    }

    fn include(&mut self, entry: &str, origin: Origin) {
        let folder = path::parent(&origin.file).unwrap_or("/");
        let preset = entry.strip_prefix("preset:");
        let file = match preset {
            Some(_) => entry.to_owned(),
            None => {
                path::normalise(&path::join(folder, &path::expand_home(self.facts.home(), entry)))
            }
        };
        let message = match preset.map(|name| (name, PRESETS.get(name))) {
            _ if self.seen.iter().any(|(seen, _)| *seen == file) => return,
            _ if self.seen.len() == MOST_FILES => {
                format!("a layer may have at most {MOST_FILES} files")
            }
            Some((_, Some(&preset))) => {
                self.seen.push((file, String::new()));
                self.files.push(preset);
                return preset.include.iter().for_each(|entry| self.include(entry, origin));
            }
            Some((name, None)) => {
                let known: Vec<_> = PRESETS.entries().iter().map(|(name, _)| name.0).collect();
                format!("unknown preset `{name}`; use one of: {}", known.join(", "))
            }
            // An error quotes its file, so a cloned project must not be able to point at a secret.
            None if !file.to_lowercase().ends_with(".toml") => {
                format!("`{entry}` is not a .toml file")
            }
            None => return self.read(&file, Some(origin)),
        };
        self.broken.push(Problem { origin, message });
    }
}
