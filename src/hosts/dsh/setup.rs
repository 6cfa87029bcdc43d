//! DeepSeek Harness: a hooks file of our own, and the patch that loads the bridge with it.

use super::Dsh;
use crate::data::format::condition::HostName;
use crate::setup::HostSetup;
use crate::setup::checkup::Checkup;
use crate::setup::contract::{Contract, TIMEOUT_SECONDS, saving};
use crate::setup::edit::{Plan, TextFile};
use crate::setup::hook_file::HookFile;
use crate::setup::json_file::JsonFile;
use crate::setup::machine::{Machine, folder_from_env};
use crate::setup::marked_block::Markers;
use crate::text::without_bom;
use anyhow::{Context, Result, ensure};
use serde_json::json;
use std::path::PathBuf;

const CONTRACT: Contract = Contract {
    host: "dsh",
    event: "PreToolUse",
    informing_events: ["UserPromptSubmit", "PostToolUse"],
    start_events: &[],
    shell_tool: "bash",
    rewrite_field: None,
};
const BRIDGE: &str = "@deepseek-ai/dsh-hooks-claude-code";
const BRIDGE_PROTOCOL: &str = "@deepseek-ai/dsh-hook-protocol";
const MARKERS: Markers = Markers { begin: "# hx-hook:begin", end: "# hx-hook:end" };
const EMPTY_LIST: &str = "[]";

impl HostSetup for Dsh {
    fn host(&self) -> HostName {
        HostName::Dsh
    }

    /// A program called `dsh` is as likely to be the distributed shell.
    fn is_present(&self, machine: &Machine) -> bool {
        config_folder(machine).is_dir()
    }

    fn install(&self, machine: &Machine) -> Result<Plan> {
        let file = JsonFile::open(hooks_file(machine))?;
        let command = machine.hook_command(self.name())?;
        let entry = json!({ "type": "command", "command": command, "timeout": TIMEOUT_SECONDS });
        CONTRACT.hooks(&file, machine).register(&CONTRACT.events(), &entry)?;
        let mut plan = saving(file);
        let patch = patch_file(machine)?;
        let text = with_bridge(&patch, machine)?;
        plan.add(patch.replace_with(text));
        if !plan.changes_nothing() {
            plan.warn(bridge_advice());
        }
        Ok(plan)
    }

    fn uninstall(&self, machine: &Machine) -> Result<Plan> {
        let mut plan = Plan::default();
        let patch = patch_file(machine)?;
        if MARKERS.place(&patch)?.is_some() {
            let rest = MARKERS.without_block(&patch)?;
            // A file of comments alone is no list.
            let list = if content_lines(&rest).next().is_none() { "[]\n" } else { "" };
            plan.add(patch.replace_with(rest + list));
        }
        let file = JsonFile::open(hooks_file(machine))?;
        CONTRACT.hooks(&file, machine).remove()?;
        if file.root().properties().is_empty() {
            plan.add(TextFile::read(hooks_file(machine))?.remove())
        } else {
            plan.add(file.into_edit())
        }
        Ok(plan)
    }

    fn examine(&self, machine: &Machine, checkup: &mut Checkup) -> Result<()> {
        let file = HookFile::read(hooks_file(machine), checkup);
        if CONTRACT.examine(&file, machine, checkup).is_none() {
            return Ok(());
        }
        let patch = patch_file(machine)?;
        if patch.text != Some(with_bridge(&patch, machine)?) {
            let problem = format!("{} does not load the hook", patch.path.display());
            checkup.needs_install(self.name(), problem);
        }
        checkup.note(bridge_advice());
        Ok(())
    }

    fn instruction_file(&self, machine: &Machine) -> Option<PathBuf> {
        Some(config_folder(machine).join("AGENTS.md"))
    }
}

fn bridge_advice() -> String {
    format!(
        "DSH runs unguarded unless each profile has the bridge at DSH's own exact version: run \
         `dsh plugin --profile <name> add <package>@<version>` for {BRIDGE} and {BRIDGE_PROTOCOL}, \
         and again after each upgrade"
    )
}

fn with_bridge(patch: &TextFile, machine: &Machine) -> Result<String> {
    let text = patch.text.as_deref().unwrap_or_default();
    let is_item = |line: &str| line.starts_with("- ") || line == "-";
    let text = match content_lines(text).collect::<Vec<_>>()[..] {
        [EMPTY_LIST] => {
            let is_kept = |line: &&str| content_lines(line).next().is_none();
            text.split_inclusive('\n').filter(is_kept).collect()
        }
        [first, ..] => {
            let path = patch.path.display();
            ensure!(is_item(first), "{path} is not a list of unindented `- ` items to add to");
            text.to_owned()
        }
        [] => text.to_owned(),
    };
    // A JSON string is a YAML one too.
    let path = json!(hooks_file(machine).to_str().context("DSH's folder is not valid UTF-8")?);
    let block = format!(
        "- insert:\n    - id: hx-hook\n      name: '{BRIDGE}'\n      \
         config:\n        configPath: {path}"
    );
    MARKERS.with_block(&TextFile { path: patch.path.clone(), text: Some(text) }, &block)
}

fn content_lines(yaml: &str) -> impl Iterator<Item = &str> {
    let lines = without_bom(yaml).lines().map(str::trim_end);
    lines.filter(|line| !matches!(*line, "" | "---") && !line.trim_start().starts_with('#'))
}

fn config_folder(machine: &Machine) -> PathBuf {
    folder_from_env("DSH_HOME").unwrap_or_else(|| machine.home().join(".dsh"))
}

fn hooks_file(machine: &Machine) -> PathBuf {
    config_folder(machine).join("hx-hooks.json")
}

fn patch_file(machine: &Machine) -> Result<TextFile> {
    TextFile::read(config_folder(machine).join("cordis.patch.yml"))
}
