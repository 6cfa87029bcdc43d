//! mise's tasks: those in its configuration, and those that are files.

use super::{Invocation, TaskFile, texts, with_arguments, with_interpreter};
use crate::machine::{FileKind, tree};
use crate::text::marked::{Marked, MarkedStr};
use crate::text::{path, wildcard};
use std::collections::BTreeSet;
use toml::de::{DeTable, DeValue};

/// The first that defines a task wins.
const CONFIGURATIONS: [&str; 8] = [
    "mise.local.toml",
    ".mise.local.toml",
    "mise.toml",
    ".mise.toml",
    "mise/config.toml",
    ".mise/config.toml",
    ".config/mise.toml",
    ".config/mise/config.toml",
];
/// Every TOML file in these is one more configuration.
const FRAGMENT_FOLDERS: [&str; 3] = ["mise/conf.d", ".mise/conf.d", ".config/mise/conf.d"];
const TASK_FOLDERS: [&str; 5] =
    ["mise-tasks", ".mise-tasks", "mise/tasks", ".mise/tasks", ".config/mise/tasks"];
const DEEPEST: usize = 64;

struct Configuration<'t> {
    root: &'t str,
    file: &'t str,
    table: DeValue<'t>,
}

struct Project<'t> {
    /// The working folder and those above it.
    roots: Vec<&'t str>,
    /// Each task that is a file: its name, its root and its path. They are looked up once.
    files: Option<Vec<(String, &'t str, String)>>,
    configurations: &'t [Configuration<'t>],
    done: BTreeSet<String>,
}

fn table_of(text: &str) -> Option<DeValue<'_>> {
    Some(DeValue::Table(DeTable::parse(text).ok()?.into_inner()))
}

fn setting<'v, 't>(configuration: &'v Configuration<'t>, key: &str) -> Option<&'v DeValue<'t>> {
    field(field(&configuration.table, "task_config")?, key)
}

fn field<'v, 't>(table: &'v DeValue<'t>, key: &str) -> Option<&'v DeValue<'t>> {
    table.get(key).map(toml::Spanned::get_ref)
}

/// A value that may be one item or a list of them.
fn items<'v, 't>(value: Option<&'v DeValue<'t>>) -> Vec<&'v DeValue<'t>> {
    match value {
        Some(DeValue::Array(all)) => all.iter().map(toml::Spanned::get_ref).collect(),
        other => Vec::from_iter(other),
    }
}

fn entries<'v, 't>(table: Option<&'v DeValue<'t>>) -> Vec<(&'v str, &'v DeValue<'t>)> {
    let all = table.and_then(DeValue::as_table).into_iter().flatten();
    all.map(|(name, value)| (&**name.get_ref(), value.get_ref())).collect()
}

impl Invocation<'_, '_> {
    pub fn mise(&mut self) {
        let Some(start) = self.known_folder() else { return };
        let run = self.run;
        let words = match run.operands.get(run.subcommands) {
            Some(&first) => texts(&run.words[first..]),
            None if run.subcommands > 0 => vec!["default".into()],
            None => return,
        };
        let roots: Vec<_> = path::ancestors(&start).collect();
        let mut files: Vec<(&str, TaskFile)> = Vec::new();
        let chosen = run.values("--env").last().map(Marked::from);
        let chosen = chosen.or_else(|| self.world.environment("MISE_ENV"));
        let chosen = chosen.map(|name| format!("mise.{}.toml", name.plain()));
        for root in &roots {
            let mut names = Vec::from_iter(chosen.clone());
            names.extend(CONFIGURATIONS.map(String::from));
            for folder in FRAGMENT_FOLDERS {
                let folder = Marked::from(path::join(root, folder));
                let pattern = folder.join(&MarkedStr::ascii("*.toml").unquoted());
                names.append(&mut tree::expand(&self.world.files(), &pattern));
            }
            let found = names.iter().filter_map(|name| self.task_file(root, &[name]));
            files.extend(found.map(|file| (*root, file)));
        }
        let parsed = files.iter().filter_map(|(root, file)| {
            Some(Configuration { root, file: &file.path, table: table_of(file.text.view())? })
        });
        let configurations: Vec<_> = parsed.collect();
        let mut project =
            Project { roots, files: None, configurations: &configurations, done: BTreeSet::new() };
        self.world.export("MISE_ORIGINAL_CWD", start.as_str().into());
        let file = files.first().map_or(&start, |(_, file)| &file.path);
        self.follow_file(file, files.iter().map(|(_, file)| file.text.len()).sum(), |this| {
            for configuration in configurations.iter().rev() {
                this.export_table(configuration, field(&configuration.table, "env"));
            }
            for task in words.split(|word| *word == ":::") {
                this.mise_task(&mut project, task, 0);
            }
        });
    }

    /// `words` are a pattern of names, and arguments.
    fn mise_task(&mut self, project: &mut Project, words: &[Marked], depth: usize) {
        let Some((pattern, arguments)) = words.split_first() else { return };
        let arguments = arguments.strip_prefix(&["--".into()]).unwrap_or(arguments);
        if depth == DEEPEST {
            return self.world.trace.give_up();
        }
        let pattern = pattern.plain();
        let key = |name: &str| [name, "\n", Marked::joined(arguments, "\n").view()].concat();
        for configuration in project.configurations {
            let tasks = entries(field(&configuration.table, "tasks"));
            self.world.spend(tasks.len() / 16);
            for (name, task) in tasks {
                let aliases = items(field(task, "alias")).into_iter().filter_map(DeValue::as_str);
                let is_meant = aliases.chain([name]).any(|name| wildcard::matches(&pattern, name));
                if is_meant && project.done.insert(key(name)) {
                    self.mise_run(project, configuration, name, task, arguments, depth);
                }
            }
        }
        let files = project.files.take().unwrap_or_else(|| self.mise_files(project));
        self.world.spend(files.len() / 16);
        let meant =
            Vec::from_iter(files.iter().filter(|it| wildcard::matches(&pattern, &it.0)).cloned());
        project.files = Some(files);
        for (name, root, file) in meant {
            if !project.done.insert(key(&name)) {
                continue;
            }
            // Its settings stand in comments, as in `#MISE depends=["build"]`.
            let text = self.file_text(&Marked::from(&*file));
            let lines = text.view().lines().map(|line| line.trim_start_matches(['#', '/', ' ']));
            let settings =
                lines.filter_map(|line| line.strip_prefix("MISE ").or(line.strip_prefix("[MISE]")));
            let own = format!("file = {}\n", serde_json::Value::from(&*file));
            let all = own.clone() + &Vec::from_iter(settings).join("\n");
            let Some(table) = table_of(&all).or_else(|| table_of(&own)) else { continue };
            let configuration = Configuration { root, file: &file, table };
            self.mise_run(project, &configuration, &name, &configuration.table, arguments, depth);
        }
    }

    fn mise_files<'t>(&mut self, project: &Project<'t>) -> Vec<(String, &'t str, String)> {
        let mut files = Vec::new();
        for &root in &project.roots {
            let own = project.configurations.iter().filter(|it| it.root == root);
            let included =
                own.flat_map(|it| items(setting(it, "includes"))).filter_map(DeValue::as_str);
            for folder in
                included.chain(TASK_FOLDERS).map(|it| path::normalise(&path::join(root, it)))
            {
                tree::walk(&self.world.files(), &folder, |entry| {
                    let inside = path::below(&folder, entry.path).unwrap_or_default();
                    let name = inside.rsplit_once('.').map_or(inside, |it| it.0);
                    if entry.kind != FileKind::Folder {
                        let name = name.trim_end_matches("/_default").replace('/', ":");
                        files.push((name, root, entry.path.into()));
                    }
                    true
                });
            }
        }
        files
    }

    fn mise_run(
        &mut self,
        project: &mut Project,
        configuration: &Configuration,
        name: &str,
        task: &DeValue,
        arguments: &[Marked],
        depth: usize,
    ) {
        let has_dependencies = !self.run.has_flag("--skip-deps");
        self.mise_dependencies(project, field(task, "depends").filter(|_| has_dependencies), depth);
        self.follow_task(configuration.file, name, |this| {
            this.mise_steps(project, configuration, task, arguments, depth);
        });
        self.mise_dependencies(
            project,
            field(task, "depends_post").filter(|_| has_dependencies),
            depth,
        );
    }

    fn mise_dependencies(&mut self, project: &mut Project, all: Option<&DeValue>, depth: usize) {
        for dependency in items(all) {
            let named = field(dependency, "task").unwrap_or(dependency).as_str();
            let words = Marked::from_view(named.unwrap_or_default().into()).shell_words();
            let mut words = words.unwrap_or_default();
            let arguments =
                items(field(dependency, "args")).into_iter().filter_map(DeValue::as_str);
            words.extend(arguments.map(|it| Marked::from_view(it.into())));
            self.mise_task(project, &words, depth + 1);
        }
    }

    fn mise_steps(
        &mut self,
        project: &mut Project,
        configuration: &Configuration,
        task: &DeValue,
        arguments: &[Marked],
        depth: usize,
    ) {
        self.world.change_folder(&Marked::from(configuration.root));
        for name in ["MISE_PROJECT_ROOT", "MISE_CONFIG_ROOT"] {
            self.world.export(name, configuration.root.into());
        }
        if let Some(folder) =
            field(task, "dir").or(setting(configuration, "dir")).and_then(DeValue::as_str)
        {
            let folder = self.render(configuration, folder);
            self.world.change_folder(&folder.with_home(self.world.facts.home()));
        }
        self.export_table(configuration, field(task, "env"));
        if let Some(file) = field(task, "file").and_then(DeValue::as_str) {
            let file = Marked::from(configuration.root).join(&self.render(configuration, file));
            let words = [file].into_iter().chain(arguments.iter().cloned());
            return self.launch(words.map(Into::into).collect(), self.input);
        }
        let usage = field(task, "usage").and_then(DeValue::as_str);
        self.export_usage(usage.unwrap_or_default(), arguments);
        let shell = field(task, "shell").and_then(DeValue::as_str).unwrap_or_default();
        let steps = items(field(task, "run").or(Some(task)));
        for (at, step) in steps.iter().enumerate() {
            let Some(code) = step.as_str() else {
                self.mise_dependencies(
                    project,
                    field(step, "tasks").or(field(step, "task")),
                    depth,
                );
                continue;
            };
            let rendered = self.render(configuration, code);
            if code.trim_start().starts_with("#!") {
                self.run_body(rendered.trim(), &[&["mise".into()], arguments].concat());
            } else {
                let takes_arguments =
                    at + 1 == steps.len() && usage.is_none() && !code.contains("arg(");
                let added = if takes_arguments { arguments } else { &[] };
                self.run_body(
                    &with_interpreter(shell, &with_arguments(rendered.view(), added)),
                    &[],
                );
            }
        }
    }

    /// `arg "<folder>" default="build"` sets `$usage_folder`. With options, the order is not known.
    fn export_usage(&mut self, usage: &str, arguments: &[Marked]) {
        let declared = usage.lines().filter_map(|line| line.trim().strip_prefix("arg "));
        for (at, line) in
            declared.enumerate().filter(|_| !arguments.iter().any(|it| it.starts_with('-')))
        {
            let name = line.split(['<', '>', '[', ']']).nth(1).unwrap_or_default();
            let default = line.split_once("default=").and_then(|it| it.1.split('"').nth(1));
            if let Some(value) = arguments.get(at).cloned().or(default.map(Marked::from)) {
                self.world.export(&format!("usage_{}", name.replace('-', "_")), value);
            }
        }
    }

    fn export_table(&mut self, configuration: &Configuration, table: Option<&DeValue>) {
        for (name, value) in entries(table) {
            if let Some(value) = value.as_str() {
                let value = self.render(configuration, value);
                self.world.export(name, value);
            }
        }
    }

    /// Fills in a template. What is more than a name in it is unknown.
    fn render(&mut self, configuration: &Configuration, mut text: &str) -> Marked {
        let mut rendered = Marked::new();
        while let Some((before, after)) = text.split_once("{{")
            && let Some((name, after)) = after.split_once("}}")
        {
            rendered += &Marked::from_view(before.into());
            let variable = |name| field(field(&configuration.table, "vars")?, name)?.as_str();
            rendered += &match name.trim().split_once('.').unwrap_or((name.trim(), "")) {
                ("config_root", _) => configuration.root.into(),
                ("cwd", _) => self.world.value_of("MISE_ORIGINAL_CWD"),
                ("usage", name) => self.world.value_of(&format!("usage_{name}")),
                ("env", name) => self.world.value_of(name),
                ("vars", name)
                    if let Some(value) = variable(name).filter(|it| !it.contains("{{")) =>
                {
                    Marked::from_view(value.into())
                }
                _ => MarkedStr::UNKNOWN.into(),
            };
            text = after;
        }
        rendered + &Marked::from_view(text.into())
    }
}
