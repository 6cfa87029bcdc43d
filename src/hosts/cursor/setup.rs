//! Cursor: flat entries in `~/.cursor/hooks.json`.

use super::Cursor;
use super::protocol::{PROMPT_EVENT, RESULT_EVENT, START_EVENT};
use crate::data::format::condition::HostName;
use crate::setup::HostSetup;
use crate::setup::checkup::Checkup;
use crate::setup::contract::{Contract, TIMEOUT_SECONDS, saving};
use crate::setup::edit::Plan;
use crate::setup::hook_file::HookFile;
use crate::setup::json_file::{JsonFile, member, to_node};
use crate::setup::machine::Machine;
use anyhow::Result;
use serde_json::json;
use std::path::PathBuf;

const CONTRACT: Contract = Contract {
    host: "cursor",
    event: "preToolUse",
    informing_events: [PROMPT_EVENT, RESULT_EVENT],
    start_events: &[START_EVENT],
    shell_tool: "Shell",
    rewrite_field: Some("updated_input"),
};
const EVENTS: [&str; 2] = [CONTRACT.event, "beforeMCPExecution"];

impl HostSetup for Cursor {
    fn host(&self) -> HostName {
        HostName::Cursor
    }

    fn is_present(&self, machine: &Machine) -> bool {
        machine.home().join(".cursor").is_dir() || machine.has_program("cursor-agent")
    }

    fn install(&self, machine: &Machine) -> Result<Plan> {
        let file = JsonFile::open(hooks_file(machine))?;
        if member(&file.root(), "version")?.is_none() {
            file.root().insert(0, "version", to_node(&json!(1)));
        }
        let command = machine.hook_command(self.name())?;
        let entry = json!({ "command": command, "timeout": TIMEOUT_SECONDS, "failClosed": true });
        CONTRACT.hooks(&file, machine).flat().register(&EVENTS, &entry)?;
        let informant = json!({ "command": command, "timeout": TIMEOUT_SECONDS });
        CONTRACT.hooks(&file, machine).flat().register(&CONTRACT.informing_events, &informant)?;
        CONTRACT.hooks(&file, machine).flat().register(CONTRACT.start_events, &informant)?;
        Ok(saving(file))
    }

    fn gets_instructions_by_hook(&self) -> bool {
        true
    }

    fn uninstall(&self, machine: &Machine) -> Result<Plan> {
        let file = JsonFile::open(hooks_file(machine))?;
        let had_hooks = file.root().get("hooks").is_some();
        CONTRACT.hooks(&file, machine).flat().remove()?;
        // Cursor's format requires the key.
        if had_hooks && file.root().get("hooks").is_none() {
            file.root().append("hooks", to_node(&json!({})));
        }
        Ok(saving(file))
    }

    fn examine(&self, machine: &Machine, checkup: &mut Checkup) -> Result<()> {
        let file = HookFile::read(hooks_file(machine), checkup);
        if CONTRACT.examine(&file, machine, checkup).is_none() {
            return Ok(());
        }
        for event in EVENTS {
            let flaw = match file.ours(event, machine, self.name()) {
                None => "is not hooked",
                Some(hook) if hook.entry["failClosed"] != true => "goes on if the hook fails",
                Some(_) => continue,
            };
            checkup.needs_install(self.name(), format!("{event} {flaw}"));
        }
        if file.settings["version"] != 1 {
            let problem = format!("{} lacks `\"version\": 1`", file.path.display());
            checkup.fault(problem, "add it at the top");
        }
        Ok(())
    }
}

fn hooks_file(machine: &Machine) -> PathBuf {
    machine.home().join(".cursor/hooks.json")
}
