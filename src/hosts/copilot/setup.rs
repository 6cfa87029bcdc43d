//! Copilot: a file of our own in the user's `hooks/` folder.

use super::protocol::{END_EVENT, EVENT, FAILURE_EVENT, PROMPT_EVENT, RESULT_EVENT};
use super::{Copilot, HOME_VARIABLE, PROJECT_SETTINGS, USUAL_HOME};
use crate::data::format::condition::HostName;
use crate::hosts::common::START_EVENTS;
use crate::setup::HostSetup;
use crate::setup::checkup::Checkup;
use crate::setup::contract::{Contract, TIMEOUT_SECONDS, saving};
use crate::setup::edit::{Plan, TextFile};
use crate::setup::hook_file::HookFile;
use crate::setup::inventory::Places;
use crate::setup::json_file::JsonFile;
use crate::setup::machine::{Machine, folder_from_env};
use anyhow::Result;
use serde_json::json;
use std::path::PathBuf;

const CONTRACT: Contract = Contract {
    host: "copilot",
    event: EVENT,
    informing_events: [PROMPT_EVENT, RESULT_EVENT],
    start_events: &START_EVENTS,
    shell_tool: "Bash",
    rewrite_field: Some("modifiedArgs"),
};
/// The client obeys a project's settings for Claude Code too.
const BORROWED_SETTINGS: [&str; 2] = [".claude/settings.local.json", ".claude/settings.json"];

impl HostSetup for Copilot {
    fn host(&self) -> HostName {
        HostName::Copilot
    }

    /// A program called `copilot` may be that of AWS.
    fn is_present(&self, machine: &Machine) -> bool {
        config_folder(machine).is_dir()
    }

    fn install(&self, machine: &Machine) -> Result<Plan> {
        let file = JsonFile::open(hooks_file(machine))?;
        let command = machine.hook_command(self.name())?;
        let entry = json!({ "type": "command", "command": command, "timeout": TIMEOUT_SECONDS });
        let events = [&CONTRACT.events()[..], &[FAILURE_EVENT, END_EVENT], &START_EVENTS].concat();
        CONTRACT.hooks(&file, machine).flat().register(&events, &entry)?;
        Ok(saving(file))
    }

    fn uninstall(&self, machine: &Machine) -> Result<Plan> {
        let file = JsonFile::open(hooks_file(machine))?;
        CONTRACT.hooks(&file, machine).flat().remove()?;
        if !file.root().properties().is_empty() {
            return Ok(saving(file));
        }
        let mut plan = Plan::default();
        plan.add(TextFile::read(hooks_file(machine))?.remove());
        Ok(plan)
    }

    fn examine(&self, machine: &Machine, checkup: &mut Checkup) -> Result<()> {
        let own = HookFile::read(hooks_file(machine), checkup);
        if CONTRACT.examine(&own, machine, checkup).is_none() {
            return Ok(());
        }
        let here = std::env::current_dir()?;
        let root = here.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&here);
        let mut paths = vec![config_folder(machine).join("settings.json")];
        if root != machine.home() {
            paths.extend(PROJECT_SETTINGS.iter().chain(&BORROWED_SETTINGS).map(|it| root.join(it)));
        }
        switches(&own, checkup);
        for path in paths {
            switches(&HookFile::read_with_comments(path, checkup), checkup);
        }
        Ok(())
    }

    fn instruction_file(&self, machine: &Machine) -> Option<PathBuf> {
        Some(config_folder(machine).join("copilot-instructions.md"))
    }

    fn project_instructions(&self) -> &'static [&'static str] {
        &[".github/copilot-instructions.md"]
    }

    fn places(&self) -> Places {
        Places {
            built_in_agents: &[
                "general-purpose",
                "explore",
                "task",
                "research",
                "code-review",
                "security-review",
                "rubber-duck",
            ],
            agents: &["@/agents", ".github/agents", ".claude/agents"],
            skills: &[
                "@/skills",
                "~/.agents/skills",
                ".github/skills",
                ".agents/skills",
                ".claude/skills",
            ],
            configs: &["@/mcp-config.json", ".mcp.json", ".github/mcp.json"],
            ..Places::USUAL
        }
    }
}

fn switches(file: &HookFile, checkup: &mut Checkup) {
    let path = file.path.display();
    if file.settings["disableAllHooks"] == true {
        checkup.fault(format!("{path} sets `disableAllHooks`"), "remove that setting");
    }
    if !file.settings["disabledHooks"][0].is_null() {
        checkup.note(format!("{path} has `disabledHooks`; make sure that hx-hook is not one"));
    }
}

fn config_folder(machine: &Machine) -> PathBuf {
    folder_from_env(HOME_VARIABLE).unwrap_or_else(|| machine.home().join(USUAL_HOME))
}

fn hooks_file(machine: &Machine) -> PathBuf {
    config_folder(machine).join("hooks/hx-hook.json")
}
