//! Claude Code: entries in the user's or the machine's settings, and the `/hx-approve` skill.

use super::protocol::APPROVE_SKILL;
use super::settings::MANAGED_SETTINGS;
use super::{ClaudeCode, examine, sync};
use crate::data::format::condition::HostName;
use crate::hosts::common::START_EVENTS;
use crate::setup::HostSetup;
use crate::setup::checkup::Checkup;
use crate::setup::edit::{Plan, TextFile};
use crate::setup::import::Permissions;
use crate::setup::inventory::Places;
use crate::setup::json_file::JsonFile;
use crate::setup::machine::{Machine, folder_from_env};
use crate::setup::nested_hooks::NestedHooks;
use crate::setup::sync::{Piece, SyncRun};
use anyhow::Result;
use serde_json::json;
use std::path::{Path, PathBuf};

pub const NAME: &str = HostName::ClaudeCode.name();
pub const EVENTS: &[&str] = &["PreToolUse", "PreSkillShellCommand", "ConfigChange"];
/// These serve masking, undo, the browser switch, scopes, budgets and the log. A failure blocks
/// nothing, and after a call `onFailure` would not hold the output back either.
pub const INFORMING_EVENTS: &[&str] = &[
    "UserPromptSubmit",
    "SubagentStop",
    "PostToolUse",
    "PostToolUseFailure",
    "Interrupt",
    "Stop",
    "StopFailure",
];
pub const APPROVE_EVENT: &str = "UserPromptExpansion";
const SKILL: &str = include_str!("../../../adapters/claude-code/hx-approve/SKILL.md");

/// Well past the hook's own deadline, so that its deny, which names the cause, comes first.
const TIMEOUT_SECONDS: u32 = 10;

/// The machine's settings, whose hooks no user or project setting switches off.
struct Managed;

impl HostSetup for ClaudeCode {
    fn host(&self) -> HostName {
        HostName::ClaudeCode
    }

    fn is_present(&self, machine: &Machine) -> bool {
        config_folder(machine).is_dir() || machine.has_program("claude")
    }

    fn install(&self, machine: &Machine) -> Result<Plan> {
        Installation::within(&config_folder(machine)).install(machine, machine.hook_command(NAME)?)
    }

    fn uninstall(&self, machine: &Machine) -> Result<Plan> {
        Installation::within(&config_folder(machine)).uninstall(machine)
    }

    fn examine(&self, machine: &Machine, checkup: &mut Checkup) -> Result<()> {
        examine::examine(&config_folder(machine), machine, checkup);
        Ok(())
    }

    fn permissions(&self, machine: &Machine, found: &mut Permissions) {
        super::import::read(&config_folder(machine), machine.home(), found);
    }

    fn instruction_file(&self, machine: &Machine) -> Option<PathBuf> {
        Some(config_folder(machine).join("CLAUDE.md"))
    }

    fn managed(&self) -> Option<&'static dyn HostSetup> {
        Some(&Managed)
    }

    fn places(&self) -> Places {
        Places {
            built_in_agents: &["general-purpose", "Explore", "Plan"],
            agents: &["@/agents", ".claude/agents"],
            skills: &["@/skills", ".claude/skills", "@/commands", ".claude/commands"],
            configs: &["~/.claude.json", "@/.claude.json", ".mcp.json"],
            ..Places::USUAL
        }
    }

    fn pieces(&self, run: &mut SyncRun) -> Result<Vec<Piece>> {
        Ok(sync::pieces(run))
    }

    fn gets_roles(&self) -> bool {
        true
    }

    fn project_instructions(&self) -> &'static [&'static str] {
        &["CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md"]
    }
}

impl HostSetup for Managed {
    fn host(&self) -> HostName {
        HostName::ClaudeCode
    }

    fn is_present(&self, machine: &Machine) -> bool {
        ClaudeCode.is_present(machine)
    }

    fn install(&self, machine: &Machine) -> Result<Plan> {
        let command = machine.hook_command_for_everyone(NAME)?;
        let mut plan = Installation::managed().install(machine, command)?.for_everyone();
        if !machine.binary_is_for_everyone() || !machine.binary_lasts() {
            plan.warn(format!(
                "only root should own {}, it must stay there, and every user must be able to run \
                 it, or their calls are blocked; copy it to /usr/local/bin and install from there",
                machine.binary().display()
            ));
        }
        Ok(plan)
    }

    fn uninstall(&self, machine: &Machine) -> Result<Plan> {
        Installation::managed().uninstall(machine)
    }

    fn examine(&self, machine: &Machine, checkup: &mut Checkup) -> Result<()> {
        ClaudeCode.examine(machine, checkup)
    }
}

/// What one installation changes.
pub struct Installation {
    pub settings: PathBuf,
    pub skill: PathBuf,
}

impl Installation {
    pub fn within(folder: &Path) -> Self {
        let skill = folder.join("skills").join(APPROVE_SKILL).join("SKILL.md");
        Self { settings: folder.join("settings.json"), skill }
    }

    pub fn managed() -> Self {
        let settings = PathBuf::from(MANAGED_SETTINGS);
        Self { skill: Self::within(&settings.with_file_name(".claude")).skill, settings }
    }

    fn install(self, machine: &Machine, command: String) -> Result<Plan> {
        let settings = JsonFile::open(self.settings)?;
        // No `args`: Cursor imports these entries and would run the bare program.
        let entry = json!({
            "type": "command",
            "command": command,
            "timeout": TIMEOUT_SECONDS,
            "onFailure": "block",
        });
        let hooks = NestedHooks::new(&settings, machine, NAME);
        hooks.register(EVENTS, &entry)?;
        hooks.register_matching(APPROVE_EVENT, APPROVE_SKILL, &entry)?;
        let informant =
            json!({ "type": "command", "command": command, "timeout": TIMEOUT_SECONDS });
        hooks.register(INFORMING_EVENTS, &informant)?;
        hooks.register(&START_EVENTS, &informant)?;

        let mut plan = Plan::default();
        if settings.is_true("disableAllHooks") {
            let path = settings.path().display();
            plan.warn(format!(
                "the hook will not run until `disableAllHooks` is removed from {path}"
            ));
        }
        plan.add(settings.into_edit());
        plan.add(TextFile::read(self.skill)?.replace_with(SKILL.to_owned()));
        Ok(plan)
    }

    fn uninstall(self, machine: &Machine) -> Result<Plan> {
        let settings = JsonFile::open(self.settings)?;
        NestedHooks::new(&settings, machine, NAME).remove()?;
        let mut plan = Plan::default();
        plan.add(settings.into_edit());
        plan.add(TextFile::read(self.skill)?.remove());
        Ok(plan)
    }
}

fn config_folder(machine: &Machine) -> PathBuf {
    folder_from_env("CLAUDE_CONFIG_DIR").unwrap_or_else(|| machine.home().join(".claude"))
}
