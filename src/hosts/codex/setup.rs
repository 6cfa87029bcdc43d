//! Codex: an entry in `hooks.json`, which runs once the user has trusted it.

use super::protocol::RESULT_EVENT;
use super::{Codex, trust};
use crate::data::format::condition::HostName;
use crate::hosts::common::START_EVENTS;
use crate::setup::HostSetup;
use crate::setup::checkup::Checkup;
use crate::setup::contract::{Contract, TIMEOUT_SECONDS, saving};
use crate::setup::edit::{Plan, TextFile};
use crate::setup::hook_file::HookFile;
use crate::setup::import::Permissions;
use crate::setup::inventory::Places;
use crate::setup::json_file::JsonFile;
use crate::setup::machine::{Machine, folder_from_env};
use anyhow::{Context, Result};
use serde_json::json;
use std::path::PathBuf;

const PROMPT_EVENT: &str = "UserPromptSubmit";

pub const CONTRACT: Contract = Contract {
    host: "codex",
    event: "PreToolUse",
    informing_events: [PROMPT_EVENT, RESULT_EVENT],
    start_events: &START_EVENTS,
    shell_tool: "Bash",
    rewrite_field: Some("updatedInput"),
};

impl HostSetup for Codex {
    fn host(&self) -> HostName {
        HostName::Codex
    }

    fn is_present(&self, machine: &Machine) -> bool {
        config_folder(machine).is_dir() || machine.has_program("codex")
    }

    fn install(&self, machine: &Machine) -> Result<Plan> {
        let file = JsonFile::open(hooks_file(machine))?;
        let entry = json!({
            "type": "command",
            "command": machine.hook_command(self.name())?,
            "timeout": TIMEOUT_SECONDS,
            "onFailure": "block",
        });
        CONTRACT.hooks(&file, machine).register(&[CONTRACT.event, RESULT_EVENT], &entry)?;
        // A failure in these must not hold up a prompt, or keep a child from ending.
        let entry =
            json!({ "type": "command", "command": entry["command"], "timeout": TIMEOUT_SECONDS });
        CONTRACT.hooks(&file, machine).register(&["SubagentStop", PROMPT_EVENT], &entry)?;
        // With no limit, a long briefing is not cut down to a preview.
        let mut entry = entry;
        entry["additionalContextLimit"] = 0.into();
        CONTRACT.hooks(&file, machine).register(CONTRACT.start_events, &entry)?;
        let mut plan = saving(file);
        if !plan.changes_nothing() {
            plan.warn(format!("Codex skips a new or changed hook until you {}", trust::STEP));
        }
        Ok(plan)
    }

    fn uninstall(&self, machine: &Machine) -> Result<Plan> {
        CONTRACT.uninstall(JsonFile::open(hooks_file(machine))?, machine)
    }

    fn examine(&self, machine: &Machine, checkup: &mut Checkup) -> Result<()> {
        let file = HookFile::read(hooks_file(machine), checkup);
        let Some(entry) = CONTRACT.examine(&file, machine, checkup) else { return Ok(()) };
        if entry["onFailure"] != "block" {
            checkup.needs_install(self.name(), "a call goes on if the hook fails");
        }
        let after = file.ours(RESULT_EVENT, machine, self.name());
        if after.is_some_and(|hook| hook.entry["onFailure"] != "block") {
            checkup.needs_install(self.name(), "an output goes unmasked if the hook fails");
        }
        let keys = file.settings.as_object().into_iter().flat_map(|settings| settings.keys());
        for key in keys.filter(|key| !matches!(key.as_str(), "hooks" | "description")) {
            let problem = format!("the key `{key}` makes Codex drop {}", file.path.display());
            checkup.fault(problem, "remove that key");
        }
        let TextFile { path, text } = TextFile::read(config_folder(machine).join("config.toml"))?;
        let config = text.unwrap_or_default().parse::<toml::Table>();
        let config = config.with_context(|| format!("cannot parse {}", path.display()))?;
        let hooks_feature = config.get("features").and_then(|features| features.get("hooks"));
        if hooks_feature.and_then(toml::Value::as_bool) == Some(false) {
            let problem = format!("{} sets `features.hooks` to false", path.display());
            checkup.fault(problem, "remove that setting");
        } else {
            trust::examine(&file, entry, &config, machine, checkup);
        }
        Ok(())
    }

    fn permissions(&self, machine: &Machine, found: &mut Permissions) {
        super::import::read(&config_folder(machine), found);
    }

    fn instruction_file(&self, machine: &Machine) -> Option<PathBuf> {
        Some(config_folder(machine).join("AGENTS.md"))
    }

    fn places(&self) -> Places {
        Places {
            built_in_agents: &["default", "explorer", "worker"],
            agents: &["@/agents", ".codex/agents"],
            skills: &["@/skills", ".codex/skills", ".agents/skills", "~/.agents/skills"],
            configs: &["@/config.toml", ".codex/config.toml"],
            agent_tables: &["/agents"],
            server_tables: &["/mcp_servers"],
        }
    }

    fn project_instructions(&self) -> &'static [&'static str] {
        &["AGENTS.override.md"]
    }
}

fn config_folder(machine: &Machine) -> PathBuf {
    folder_from_env("CODEX_HOME").unwrap_or_else(|| machine.home().join(".codex"))
}

fn hooks_file(machine: &Machine) -> PathBuf {
    config_folder(machine).join("hooks.json")
}
