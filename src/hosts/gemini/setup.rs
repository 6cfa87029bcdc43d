//! Gemini CLI: an entry in the user's `settings.json`, which may have comments.

use super::Gemini;
use super::protocol::{EVENT, PROMPT_EVENT, RESULT_EVENT, SHELL_TOOL, START_EVENT};
use crate::data::format::condition::HostName;
use crate::setup::HostSetup;
use crate::setup::checkup::Checkup;
use crate::setup::contract::{Contract, TIMEOUT_SECONDS, saving};
use crate::setup::edit::Plan;
use crate::setup::hook_file::HookFile;
use crate::setup::json_file::JsonFile;
use crate::setup::machine::{Machine, folder_from_env};
use anyhow::Result;
use serde_json::{Value, json};
use std::path::PathBuf;

const CONTRACT: Contract = Contract {
    host: "gemini",
    event: EVENT,
    informing_events: [PROMPT_EVENT, RESULT_EVENT],
    start_events: &[START_EVENT],
    shell_tool: SHELL_TOOL,
    rewrite_field: Some("hookSpecificOutput"),
};
/// What the client calls the hook, in messages and in its list of disabled ones.
const HOOK_NAME: &str = "hx-hook";

impl HostSetup for Gemini {
    fn host(&self) -> HostName {
        HostName::Gemini
    }

    fn is_present(&self, machine: &Machine) -> bool {
        config_folder(machine).is_dir() || machine.has_program("gemini")
    }

    fn install(&self, machine: &Machine) -> Result<Plan> {
        let file = JsonFile::open_with_comments(settings_file(machine))?;
        let entry = json!({
            "name": HOOK_NAME,
            "type": "command",
            "command": machine.hook_command(self.name())?,
            "timeout": TIMEOUT_SECONDS * 1000,
        });
        CONTRACT.hooks(&file, machine).register(&CONTRACT.events(), &entry)?;
        CONTRACT.hooks(&file, machine).register(CONTRACT.start_events, &entry)?;
        Ok(saving(file))
    }

    fn uninstall(&self, machine: &Machine) -> Result<Plan> {
        CONTRACT.uninstall(JsonFile::open_with_comments(settings_file(machine))?, machine)
    }

    fn examine(&self, machine: &Machine, checkup: &mut Checkup) -> Result<()> {
        let user = HookFile::read_with_comments(settings_file(machine), checkup);
        let Some(entry) = CONTRACT.examine(&user, machine, checkup) else { return Ok(()) };
        if entry["timeout"].as_f64().is_some_and(|timeout| timeout < 1000.0) {
            let problem = "the hook's `timeout` is under a second, and a call runs when it is up";
            checkup.fault(problem, "write it in milliseconds, as 10000");
        }
        switches(&user, entry, checkup);
        let project = std::env::current_dir()?.join(".gemini/settings.json");
        if project != user.path {
            switches(&HookFile::read_with_comments(project, checkup), entry, checkup);
        }
        checkup.note("Gemini CLI loads no hook in a folder that you have not trusted");
        Ok(())
    }

    fn instruction_file(&self, machine: &Machine) -> Option<PathBuf> {
        Some(config_folder(machine).join("GEMINI.md"))
    }

    fn project_instructions(&self) -> &'static [&'static str] {
        &["GEMINI.md"]
    }
}

fn switches(file: &HookFile, entry: &Value, checkup: &mut Checkup) {
    let (path, config) = (file.path.display(), &file.settings["hooksConfig"]);
    if config["enabled"] == false {
        checkup.fault(format!("{path} sets `hooksConfig.enabled` to false"), "remove that setting");
    }
    let mut disabled = config["disabled"].as_array().into_iter().flatten();
    if disabled.any(|name| *name == entry["name"] || *name == entry["command"]) {
        let problem = format!("{path} lists the hook in `hooksConfig.disabled`");
        checkup.fault(problem, "take it off that list");
    }
}

fn config_folder(machine: &Machine) -> PathBuf {
    folder_from_env("GEMINI_CLI_HOME").unwrap_or_else(|| machine.home().into()).join(".gemini")
}

fn settings_file(machine: &Machine) -> PathBuf {
    config_folder(machine).join("settings.json")
}
