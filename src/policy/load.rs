//! Finds and reads the layers' files.

use super::{Layer, LayerKind, Policy, Problem};
use crate::built_in::{PRESETS, RULES};
use crate::call::Call;
use crate::facts::{Facts, git};
use crate::format::condition::{self, Condition, HostName, Patterns};
use crate::format::parse::closest;
use crate::format::policy::{Origin, PolicyFile, Verdict};
use crate::{path, state, text};
use std::io::ErrorKind;

const MOST_FILES: usize = 64;

pub fn account_file(home: &str) -> String {
    path::join(home, ".agents/policy.toml")
}

pub fn project_file(root: &str) -> String {
    path::join(root, ".agents/policy.toml")
}

/// All that decides which files apply.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Sources {
    pub host: HostName,
    pub orchestrated: bool,
    pub cwd: String,
    pub started_in: Option<String>,
    /// Read in place of the account's file.
    pub candidate: Option<String>,
}

impl Sources {
    pub fn of(call: &Call) -> Self {
        let (cwd, started_in) = (call.cwd.clone(), call.started_in.clone());
        Self {
            host: call.host,
            orchestrated: call.caller.orchestrated,
            cwd,
            started_in,
            candidate: None,
        }
    }

    /// For an agent that a person starts in `cwd`.
    pub fn in_folder(host: HostName, cwd: &str) -> Self {
        let orchestrated = host == HostName::Paseo;
        Self { host, orchestrated, cwd: cwd.to_owned(), started_in: None, candidate: None }
    }

    /// The session's project, then the call's. A home is never one.
    fn projects(&self, facts: &dyn Facts) -> Vec<String> {
        let is_project = |root: &&str| path::below(root, facts.home()).is_none();
        let root_of = |folder| {
            let has_file = |root: &&str| facts.exists(&project_file(root));
            let repository = git::root(facts, folder).filter(is_project);
            repository.or_else(|| path::ancestors(folder).take_while(is_project).find(has_file))
        };
        let start = self.started_in.as_deref().unwrap_or(&self.cwd);
        let mut roots = vec![root_of(start).unwrap_or(start)];
        if start != self.cwd {
            roots.extend(root_of(&self.cwd));
        }
        roots.dedup();
        roots.into_iter().filter(is_project).map(str::to_owned).collect()
    }
}

impl Policy {
    pub fn load(sources: &Sources, facts: &dyn Facts) -> Self {
        let home = facts.home();
        let mut policy =
            Self { layers: Vec::new(), broken: Vec::new(), projects: sources.projects(facts) };
        let account = sources.candidate.clone().unwrap_or_else(|| account_file(home));
        policy.add(LayerKind::Account, &account, facts);
        if sources.orchestrated {
            policy.add(
                LayerKind::Orchestrator,
                &path::join(home, ".agents/orchestrators/paseo.toml"),
                facts,
            );
        }
        for root in policy.projects.clone() {
            policy.add(LayerKind::Project, &project_file(&root), facts);
        }
        policy.add(
            LayerKind::Runtime,
            &[home, "/.agents/adapters/", sources.host.name(), ".toml"].concat(),
            facts,
        );
        policy
    }

    fn add(&mut self, kind: LayerKind, file: &str, facts: &dyn Facts) {
        let mut reader =
            Reader { facts, files: Vec::new(), seen: Vec::new(), broken: &mut self.broken };
        reader.read(file, None);
        let Reader { mut files, seen, .. } = reader;
        let own = files.len();
        if kind == LayerKind::Account {
            files.push(RULES);
        } else if files.is_empty() {
            return;
        }
        let pin = (kind == LayerKind::Project && files.iter().any(needs_trust)).then(|| {
            let repository = repository_of(facts, file);
            text::digest([&*repository].into_iter().chain(seen.iter().map(|(_, text)| &**text)))
        });
        let trusted = pin.as_ref().is_none_or(|pin| facts.exists(&state::trust_record(facts, pin)));
        self.layers.push(Layer { kind, file: file.to_owned(), files, pin, trusted });
        self.check_patterns(own);
    }

    /// The patterns themselves, without `!` and with each known list in place of its name.
    pub fn spelled_out(&self, patterns: Patterns, layer: usize, user: Origin) -> Vec<&'static str> {
        let (mut waiting, mut names, mut found) = (patterns.to_vec(), Vec::new(), Vec::new());
        while let Some(pattern) = waiting.pop() {
            let pattern = pattern.0.trim_start_matches('!');
            match pattern.strip_prefix("list:").map(|name| (name, self.list(name, layer, user))) {
                Some((name, _)) if names.contains(&name) => {}
                Some((name, Some(list))) => {
                    names.push(name);
                    waiting.extend(list.iter());
                }
                _ => found.push(pattern),
            }
        }
        found
    }

    /// A pattern that cannot match would silently switch its rule off.
    fn check_patterns(&mut self, own_files: usize) {
        let layer = self.layers.len() - 1;
        let mut problems = Vec::new();
        for file in &self.layers[layer].files[..own_files] {
            let rules = file.rules.iter().map(|rule| (rule.origin, rule.when));
            let users = rules.chain(file.overrides.iter().map(|entry| (entry.origin, entry.when)));
            for (origin, when) in users.filter(|(origin, _)| !origin.file.starts_with("preset:")) {
                condition::for_each(&when, &mut |condition| {
                    let patterns = condition.patterns().unwrap_or_default();
                    let faults = patterns.iter().filter_map(|pattern| {
                        self.pattern_fault(condition, pattern, layer, origin)
                    });
                    problems.extend(faults.map(|message| Problem { origin, message }));
                });
            }
        }
        self.broken.extend(problems);
    }

    fn pattern_fault(
        &self,
        condition: &Condition,
        pattern: &str,
        layer: usize,
        origin: Origin,
    ) -> Option<String> {
        let pattern = pattern.trim_start_matches('!');
        if let Some(name) = pattern.strip_prefix("list:") {
            if self.list(name, layer, origin).is_some() {
                return None;
            }
            let known =
                self.files().flat_map(|(_, file)| file.lists.entries()).map(|(name, _)| name.0);
            let fix = closest(name, known).map_or("define it under [lists]".into(), |likely| {
                format!("did you mean `{likely}`?")
            });
            return Some(format!("unknown list `{name}`; {fix}"));
        }
        let is_glob = !matches!(condition, Condition::Contains(_));
        let error = fast_glob::validate(pattern).err().filter(|_| is_glob)?;
        Some(format!("the pattern `{pattern}` is invalid: {error}"))
    }
}

fn needs_trust(file: &PolicyFile) -> bool {
    let rewrites = |rule: &crate::format::policy::Rule| {
        rule.action == Verdict::Rewrite && rule.ceiling.is_none()
    };
    !file.overrides.is_empty() || file.rules.iter().any(rewrites)
}

/// The same for all worktrees of a repository, so that they share its trust and no other does.
fn repository_of(facts: &dyn Facts, project_file: &str) -> String {
    let root = path::ancestors(project_file).nth(2).unwrap_or("/");
    let link = facts.read(&path::join(root, ".git")).unwrap_or_default();
    let shared = link.strip_prefix("gitdir: ").and_then(|folder| folder.rsplit_once("/worktrees/"));
    facts.real_path(&path::join(root, shared.map_or(".git", |(folder, _)| folder)))
}

struct Reader<'a> {
    facts: &'a dyn Facts,
    files: Vec<PolicyFile>,
    /// Each name with its text.
    seen: Vec<(String, String)>,
    broken: &'a mut Vec<Problem>,
}

impl Reader<'_> {
    fn read(&mut self, file: &str, included_at: Option<Origin>) {
        let name = || file.to_owned().into();
        let text = match self.facts.read(file) {
            Ok(text) => text,
            Err(error) => {
                let is_absent =
                    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory);
                if !is_absent || included_at.is_some() {
                    let origin = included_at.unwrap_or(Origin { file: name(), line: 1 });
                    self.broken
                        .push(Problem { origin, message: format!("cannot read {file}: {error}") });
                }
                return;
            }
        };
        let parsed = PolicyFile::parse(&text, name());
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
