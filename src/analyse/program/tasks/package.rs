//! The scripts of a `package.json`, as npm, pnpm, yarn, bun and their helpers run them.

use super::{Invocation, TaskFile, texts, with_arguments};
use crate::analyse::world::Actor;
use crate::data::format::program::Language;
use crate::machine::Tree;
use crate::model::run::Run;
use crate::text::marked::{Marked, MarkedStr};
use crate::text::wildcard;
use serde_json::Value;

pub const MANIFEST: &str = "package.json";
const INSTALL: [&str; 3] = ["install", "prepare", "prepublish"];
/// These are the manager's own commands, even where a script has the same name.
const OWN_COMMANDS: [&str; 12] = [
    "add", "audit", "init", "link", "list", "outdated", "publish", "remove", "unlink", "update",
    "upgrade", "why",
];

pub struct Package {
    pub file: TaskFile,
    pub manifest: Value,
}

impl Package {
    pub fn new(file: TaskFile) -> Self {
        // A file that may hold one of several texts gives them one after the other.
        let values = serde_json::Deserializer::from_str(file.text.view()).into_iter::<Value>();
        let manifest = values.map_while(Result::ok).last().unwrap_or_default();
        Self { file, manifest }
    }

    fn script(&self, name: &str) -> Option<&str> {
        self.manifest["scripts"][name].as_str()
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.manifest["scripts"]
            .as_object()
            .into_iter()
            .flat_map(|all| all.keys())
            .map(String::as_str)
    }

    /// In a pattern, `:` divides a name as `/` does a path.
    fn matching(&self, pattern: &str) -> Vec<&str> {
        let pattern = pattern.replace(':', "/");
        let fits = |name: &&str| wildcard::matches_path(&pattern, &name.replace(':', "/"));
        self.names().filter(fits).collect()
    }
}

impl Invocation<'_, '_> {
    pub fn package_manager(&mut self) {
        let run = self.run;
        let operands = &run.operands[usize::from(self.is_pnpm_recursive())..];
        let runs_several = run.program == "bun" && run.has_any("--parallel --sequential");
        let is_exec =
            operands.first().is_some_and(|&at| matches!(run.words[at].text.view(), "exec" | "x"));
        let is_npm = run.program == "npm";
        let Some((scripts, name_at)) = scripts_named(run, operands, runs_several) else { return };
        let is_lifecycle = name_at == 0
            && !runs_several
            && scripts.iter().any(|name| matches!(*name, "install" | "pack" | "version"));
        if scripts.is_empty() || is_lifecycle && run.has_flag("--ignore-scripts") {
            return;
        }
        // npm keeps every option before `--` for itself; the others only those before the name.
        let position = operands.get(name_at).copied().filter(|_| !is_lifecycle && !runs_several);
        let arguments = match position {
            None => Vec::new(),
            Some(_) if is_npm || run.has_flag("--run") => {
                let first = name_at + usize::from(is_npm);
                run.operands[first..].iter().map(|&at| run.words[at].text.clone()).collect()
            }
            Some(position) => texts(self.words_after(position)),
        };
        let options_end = position.filter(|_| !is_npm).unwrap_or(usize::MAX);
        let nearest = self.nearest_task_file(&[MANIFEST]).map(Package::new);
        let is_script = nearest.as_ref().is_some_and(|found| found.script(scripts[0]).is_some());
        if run.program == "bun" && !is_script && scripts[0].contains('.') {
            self.source_file(Language::Node, &Marked::from_view(scripts[0].into()), &arguments);
            return;
        }
        let Some(nearest) = nearest else { return };
        let path = nearest.file.path.clone();
        self.follow_file(&path, nearest.file.text.len(), |this| {
            let is_install = is_lifecycle && scripts[0] == "install";
            for package in this.selected_packages(nearest, options_end, is_install) {
                let installed =
                    format!("{}/node_modules/.bin/{}", package.file.folder(), scripts[0]);
                let is_program = is_exec
                    || !is_npm
                        && !runs_several
                        && !is_lifecycle
                        && package.script(scripts[0]).is_none()
                        && this.world.files().exists(&installed);
                let names = match scripts[0].strip_prefix('/').and_then(|it| it.strip_suffix('/')) {
                    _ if is_program => {
                        let words = &run.words[position.unwrap_or(0)..];
                        this.in_folder(package.file.folder(), &|this| {
                            this.launch(words.to_vec(), this.input)
                        });
                        continue;
                    }
                    _ if runs_several => {
                        scripts.iter().flat_map(|pattern| package.matching(pattern)).collect()
                    }
                    // pnpm takes a regular expression.
                    Some(pattern) if let Ok(pattern) = regex::Regex::new(pattern) => {
                        package.names().filter(|name| pattern.is_match(name)).collect()
                    }
                    _ if is_npm
                        && scripts[0] == "restart"
                        && package.script("restart").is_none() =>
                    {
                        vec!["stop", "start"]
                    }
                    _ => scripts.clone(),
                };
                for name in names {
                    this.run_script(&package, name, &arguments, is_lifecycle);
                }
            }
        });
    }

    /// A lifecycle step runs its `pre` and `post` scripts even if it has none of its own.
    pub(super) fn run_script(
        &mut self,
        package: &Package,
        name: &str,
        arguments: &[Marked],
        is_lifecycle: bool,
    ) {
        if !is_lifecycle && package.script(name).is_none() {
            return;
        }
        let skips_hooks = self.run.program == "npm" && self.run.has_flag("--ignore-scripts")
            || self.run.has_flag("--run");
        for prefix in ["pre", "", "post"].into_iter().filter(|it| it.is_empty() || !skips_hooks) {
            let name = [prefix, name].concat();
            let Some(code) = package.script(&name) else { continue };
            let code = with_arguments(code, if prefix.is_empty() { arguments } else { &[] });
            self.follow_task(&package.file.path, &name, |this| {
                this.export_for_script(package, code.view());
                this.world.change_folder(&Marked::from(package.file.folder()));
                this.run_body(&code, &[]);
            });
        }
    }

    /// Sets those of the manager's variables that the code names.
    fn export_for_script(&mut self, package: &Package, code: &str) {
        for name in code.split(|c: char| !c.is_ascii_alphanumeric() && c != '_') {
            let value = match (name, name.strip_prefix("npm_package")) {
                ("INIT_CWD", _) => self.world.cwd().into_owned(),
                ("npm_execpath", _) => "npm".into(),
                (_, Some(key))
                    if let Some(Value::String(value)) =
                        package.manifest.pointer(&key.replace('_', "/")) =>
                {
                    Marked::from_view(value.clone())
                }
                _ => continue,
            };
            self.world.export(name, value);
        }
    }

    /// `npm-run-all`: each operand is a pattern of names, with arguments after it.
    pub fn run_all(&mut self) {
        let tasks = self.select_before_dashes();
        self.run_matching(&tasks);
    }

    /// Each operand is shell code, or `npm:pattern` for scripts.
    pub fn concurrently(&mut self) {
        for command in self.run.arguments() {
            match command.text.split_once(':') {
                Some((manager, task))
                    if matches!(manager.view(), "npm" | "pnpm" | "yarn" | "bun" | "node") =>
                {
                    // Here `*` matches a colon too.
                    let deeper = task.replace('*', MarkedStr::ascii("{*,*:**}"));
                    self.run_matching(&[deeper]);
                }
                _ => self.perhaps(|this| this.launch_shell(&command.text, &[], this.input)),
            }
        }
    }

    fn run_matching(&mut self, tasks: &[Marked]) {
        let Some(package) = self.nearest_task_file(&[MANIFEST]).map(Package::new) else { return };
        self.follow_file(&package.file.path, package.file.text.len(), |this| {
            for mut words in tasks.iter().filter_map(|task| task.shell_words()) {
                words.retain(|word| *word != "--");
                let Some((pattern, arguments)) = words.split_first() else { continue };
                for name in package.matching(&pattern.plain()) {
                    this.run_script(&package, name, arguments, false);
                }
            }
        });
    }
}

/// The scripts that a manager's command runs, and the number of the operand that names them.
fn scripts_named<'r>(
    run: &'r Run,
    operands: &[usize],
    runs_several: bool,
) -> Option<(Vec<&'r str>, usize)> {
    let word = |number: usize| operands.get(number).map(|&at| run.words[at].text.view());
    let is_npm = run.program == "npm";
    let install = &INSTALL[..if is_npm || run.program == "yarn" { 3 } else { 2 }];
    let scripts = match (&*run.program, word(0)) {
        ("node" | "nodejs", _) => run.values("--run").map(MarkedStr::view).collect(),
        (_, first) if runs_several => {
            (usize::from(first == Some("run"))..).map_while(word).collect()
        }
        (_, Some("run" | "run-script" | "rum" | "urn" | "exec" | "x")) => {
            return Some((vec![word(1)?], 1));
        }
        ("bun", Some("test" | "build")) => return None,
        (_, Some("t" | "tst")) => vec!["test"],
        (_, Some("install-test" | "it")) => vec!["install", "prepare", "test"],
        ("yarn", None) if !run.has_flag("--version") => install.into(),
        (_, Some("install" | "i" | "ci" | "add")) if word(1).is_none() => install.into(),
        (_, Some("rebuild")) if is_npm && word(1).is_none() => vec!["install"],
        (_, Some("pack")) => vec!["pack", "prepare"],
        (_, Some("version")) if word(1).is_some() => vec!["version"],
        (_, Some(name @ ("test" | "start" | "stop" | "restart"))) => vec![name],
        (_, Some("install" | "version")) => return None,
        (_, Some(name)) if !is_npm && !OWN_COMMANDS.contains(&name) => vec![name],
        _ => return None,
    };
    Some((scripts, 0))
}
