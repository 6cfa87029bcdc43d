//! Claude Code: entries in the user's `settings.json`.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use super::HostSetup;
use crate::setup::edit::Plan;
use crate::setup::json_file::JsonFile;
use crate::setup::machine::{Machine, folder_from_env};
use crate::setup::nested_hooks::NestedHooks;

const EVENTS: &[&str] = &["PreToolUse", "PreSkillShellCommand"];

/// Well past the hook's own deadline, so that its deny, which names the cause, comes first.
const TIMEOUT_SECONDS: u32 = 10;

pub struct ClaudeCode;

impl HostSetup for ClaudeCode {
    fn name(&self) -> &'static str {
        "claude-code"
    }

    fn is_present(&self, machine: &Machine) -> bool {
        config_folder(machine).is_dir() || machine.has_program("claude")
    }

    fn install(&self, machine: &Machine) -> Result<Plan> {
        let settings = settings(machine)?;
        // No `args`: Cursor imports these entries and would run the bare program.
        let entry = json!({
            "type": "command",
            "command": machine.hook_command(self.name())?,
            "timeout": TIMEOUT_SECONDS,
            "onFailure": "block",
        });
        NestedHooks::new(&settings, machine, self.name()).register(EVENTS, &entry)?;

        let mut plan = Plan::default();
        if settings.is_true("disableAllHooks") {
            let path = settings.path().display();
            plan.warn(format!(
                "the hook will not run until `disableAllHooks` is removed from {path}"
            ));
        }
        plan.add(settings.into_edit());
        Ok(plan)
    }

    fn uninstall(&self, machine: &Machine) -> Result<Plan> {
        let settings = settings(machine)?;
        NestedHooks::new(&settings, machine, self.name()).remove()?;
        let mut plan = Plan::default();
        plan.add(settings.into_edit());
        Ok(plan)
    }
}

fn config_folder(machine: &Machine) -> PathBuf {
    folder_from_env("CLAUDE_CONFIG_DIR").unwrap_or_else(|| machine.home().join(".claude"))
}

fn settings(machine: &Machine) -> Result<JsonFile> {
    JsonFile::open(config_folder(machine).join("settings.json"))
}
