//! OpenCode: one plugin file in the user's configuration folder, which both 2.x and 1.x load.

use super::OpenCode;
use crate::data::format::condition::HostName;
use crate::setup::HostSetup;
use crate::setup::checkup::{Checkup, PROBE_COMMAND};
use crate::setup::edit::{Plan, TextFile};
use crate::setup::import::Permissions;
use crate::setup::inventory::Places;
use crate::setup::machine::{Machine, folder_from_env};
use crate::setup::plugin::Plugin;
use crate::setup::sync::{Piece, SyncRun};
use crate::text::without_bom;
use anyhow::{Result, ensure};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

const NAME: &str = HostName::Opencode.name();
const PLUGIN: Plugin = Plugin {
    host: NAME,
    source: concat!(
        include_str!("../../../adapters/opencode/hx-hook.js"),
        include_str!("../../../adapters/opencode/binary.js"),
        include_str!("../../../adapters/opencode/recent.js"),
        include_str!("../../../adapters/opencode/sessions.js"),
        include_str!("../../../adapters/opencode/history.js"),
        include_str!("../../../adapters/opencode/v2.js"),
        include_str!("../../../adapters/opencode/v1.js"),
    ),
};
/// How every version of the plugin starts.
const SIGNATURE: &str = "// hx-hook's plugin for OpenCode";
/// The entry of a 2.x `plugins` list that switches ours off.
const SWITCHED_OFF: &str = "-hx-hook";

impl HostSetup for OpenCode {
    fn host(&self) -> HostName {
        HostName::Opencode
    }

    fn is_present(&self, machine: &Machine) -> bool {
        config_folder(machine).is_dir() || machine.has_program("opencode")
    }

    fn install(&self, machine: &Machine) -> Result<Plan> {
        let file = plugin_file(machine)?;
        ensure!(
            file.text.is_none() || is_ours(&file),
            "{} is not hx-hook's plugin, so nothing was changed; rename it",
            file.path.display()
        );
        let mut plan = Plan::default();
        plan.add(file.replace_with(PLUGIN.text(machine)?));
        for config in configs_that_switch_it_off(machine) {
            let config = config.display();
            plan.warn(format!(
                "the plugin will not run until \"{SWITCHED_OFF}\" is removed from {config}"
            ));
        }
        Ok(plan)
    }

    fn uninstall(&self, machine: &Machine) -> Result<Plan> {
        let mut plan = Plan::default();
        plan.add(Some(plugin_file(machine)?).filter(is_ours).and_then(TextFile::remove));
        Ok(plan)
    }

    fn permissions(&self, machine: &Machine, found: &mut Permissions) {
        super::import::read(&config_folder(machine), found);
    }

    fn instruction_file(&self, machine: &Machine) -> Option<PathBuf> {
        Some(config_folder(machine).join("AGENTS.md"))
    }

    fn examine(&self, machine: &Machine, checkup: &mut Checkup) -> Result<()> {
        let file = plugin_file(machine)?;
        let Some(command) = PLUGIN.examine(&file, machine, checkup) else { return Ok(()) };
        let probe = json!({ "tool": "shell", "input": { "command": PROBE_COMMAND } });
        checkup.registered(&file.path, command, probe);
        for config in configs_that_switch_it_off(machine) {
            checkup.fault(
                format!("{} switches the plugin off", config.display()),
                format!("remove \"{SWITCHED_OFF}\" from its `plugins`"),
            );
        }
        Ok(())
    }

    fn places(&self) -> Places {
        Places {
            built_in_agents: &["build", "plan", "general", "explore"],
            agents: &["@/agents", "@/agent", ".opencode/agents", ".opencode/agent"],
            skills: &[
                "@/skills",
                "@/skill",
                ".opencode/skills",
                ".claude/skills",
                ".agents/skills",
                "~/.claude/skills",
                "~/.agents/skills",
            ],
            configs: &[
                "@/opencode.json",
                "@/opencode.jsonc",
                "opencode.json",
                "opencode.jsonc",
                ".opencode/opencode.json",
                ".opencode/opencode.jsonc",
            ],
            agent_tables: &["/agents", "/agent"],
            server_tables: &["/mcp/servers", "/mcp"],
        }
    }

    fn pieces(&self, run: &mut SyncRun) -> Result<Vec<Piece>> {
        super::sync::pieces(run)
    }

    fn gets_roles(&self) -> bool {
        true
    }

    fn allows_comments(&self, file: &Path) -> bool {
        file.file_stem().is_some_and(|name| name == NAME)
    }
}

fn config_folder(machine: &Machine) -> PathBuf {
    folder_from_env("XDG_CONFIG_HOME").unwrap_or_else(|| machine.home().join(".config")).join(NAME)
}

fn plugin_file(machine: &Machine) -> Result<TextFile> {
    TextFile::read(config_folder(machine).join("plugins/hx-hook.js"))
}

fn is_ours(file: &TextFile) -> bool {
    file.text.as_ref().is_some_and(|text| text.contains(SIGNATURE))
}

/// Of the user's files and those that apply in the current folder.
fn configs_that_switch_it_off(machine: &Machine) -> Vec<PathBuf> {
    let here = std::env::current_dir().unwrap_or_default();
    let projects = here.ancestors().flat_map(|folder| [folder.into(), folder.join(".opencode")]);
    let folders = [config_folder(machine)].into_iter().chain(projects);
    let files = folders
        .flat_map(|folder| ["opencode.json", "opencode.jsonc"].map(|name| folder.join(name)));
    files.filter(|file| switches_it_off(file).unwrap_or(false)).collect()
}

fn switches_it_off(config: &Path) -> Option<bool> {
    let text = std::fs::read_to_string(config).ok()?;
    let text = without_bom(&text);
    let config: Value = jsonc_parser::parse_to_serde_value(text, &Default::default()).ok()?;
    let mut entries =
        ["plugins", "plugin"].iter().filter_map(|key| config[key].as_array()).flatten();
    Some(entries.any(|entry| entry == SWITCHED_OFF))
}
