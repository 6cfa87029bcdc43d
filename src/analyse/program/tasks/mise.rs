//! mise's tasks: those in its configuration, and those that are files.

use super::{Invocation, TaskFile, texts, with_arguments};
use crate::analyse::world::Actor;
use crate::machine::Tree;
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
    configurations: &'t [Configuration<'t>],
    done: BTreeSet<String>,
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
        for root in &roots {
            let found = CONFIGURATIONS.iter().filter_map(|name| self.task_file(root, &[name]));
            files.extend(found.map(|file| (*root, file)));
        }
        let parsed = files.iter().filter_map(|(root, file)| {
            let table = DeValue::Table(DeTable::parse(file.text.view()).ok()?.into_inner());
            Some(Configuration { root, file: &file.path, table })
        });
        let configurations: Vec<_> = parsed.collect();
        let mut project = Project { roots, configurations: &configurations, done: BTreeSet::new() };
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
        for configuration in project.configurations {
            let tasks = entries(field(&configuration.table, "tasks"));
            self.world.spend(tasks.len() / 16);
            for (name, task) in tasks {
                let aliases = items(field(task, "alias")).into_iter().filter_map(DeValue::as_str);
                let is_meant = aliases.chain([name]).any(|name| wildcard::matches(&pattern, name));
                if is_meant && project.done.insert(name.into()) {
                    self.mise_dependencies(project, field(task, "depends"), depth);
                    self.follow_task(configuration.file, name, |this| {
                        this.mise_steps(project, configuration, task, arguments, depth);
                    });
                    self.mise_dependencies(project, field(task, "depends_post"), depth);
                }
            }
        }
        if project.done.insert(pattern.to_string()) {
            self.mise_file_task(project, &pattern, arguments);
        }
    }

    fn mise_dependencies(&mut self, project: &mut Project, all: Option<&DeValue>, depth: usize) {
        for dependency in items(all) {
            let named = field(dependency, "task").unwrap_or(dependency).as_str();
            let words = Marked::from_view(named.unwrap_or_default().into()).shell_words();
            self.mise_task(project, &words.unwrap_or_default(), depth + 1);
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
        if let Some(folder) = field(task, "dir").and_then(DeValue::as_str) {
            let folder = self.render(configuration, folder);
            self.world.change_folder(&folder.with_home(self.world.facts.home()));
        }
        self.export_table(configuration, field(task, "env"));
        let steps = items(field(task, "run").or(field(task, "file")).or(Some(task)));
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
                let takes_arguments = at + 1 == steps.len() && !code.contains("arg(");
                let added = if takes_arguments { arguments } else { &[] };
                self.run_body(&with_arguments(rendered.view(), added), &[]);
            }
        }
    }

    fn mise_file_task(&mut self, project: &Project, name: &str, arguments: &[Marked]) {
        let inside = name.replace(':', "/");
        for root in &project.roots {
            let files =
                TASK_FOLDERS.iter().map(|folder| path::join(root, &format!("{folder}/{inside}")));
            let mut files = files.flat_map(|file| [format!("{file}.sh"), file]);
            if let Some(file) = files.find(|file| self.world.files().exists(file)) {
                let words = [Marked::from(file)].into_iter().chain(arguments.iter().cloned());
                return self.in_process(|this| {
                    this.world.change_folder(&Marked::from(*root));
                    this.launch(words.map(Into::into).collect(), this.input);
                });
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
